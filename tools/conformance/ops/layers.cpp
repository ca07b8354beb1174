// Convolution, pooling and attention.
#include "../registry.hpp"

namespace conformance {
namespace {

tenet::HeightWidth pair_of(Arguments const& a, char const* name) {
  tenet::Sizes const pair = a.sizes(name);
  if (pair.size() != 2) throw std::runtime_error{std::string{name} + " is not a height and a width"};
  return {pair[0], pair[1]};
}

Value call_conv2d(Arguments const& a) {
  tenet::Conv2dOptions const options{.stride = pair_of(a, "stride"),
                                     .padding = pair_of(a, "padding"),
                                     .dilation = pair_of(a, "dilation"),
                                     .groups = a.integer("groups")};
  return a.with_optional("bias",
                         [&](auto const& bias) { return tenet::conv2d(a.input(), a.tensor("weight"), bias, options); });
}

Value call_max_pool2d(Arguments const& a) {
  tenet::MaxPool2dOptions const options{.stride = pair_of(a, "stride"),
                                        .padding = pair_of(a, "padding"),
                                        .dilation = pair_of(a, "dilation"),
                                        .ceil_mode = a.flag("ceil_mode")};
  return tenet::max_pool2d(a.input(), pair_of(a, "kernel_size"), options);
}

Value call_avg_pool2d(Arguments const& a) {
  tenet::AvgPool2dOptions const options{.stride = pair_of(a, "stride"),
                                        .padding = pair_of(a, "padding"),
                                        .ceil_mode = a.flag("ceil_mode"),
                                        .count_include_pad = a.flag("count_include_pad")};
  return tenet::avg_pool2d(a.input(), pair_of(a, "kernel_size"), options);
}

Value call_attention(Arguments const& a) {
  tenet::AttentionOptions const options{.is_causal = a.flag("is_causal"), .scale = a.optional_real("scale")};
  return a.with_optional("attn_mask", [&](auto const& mask) {
    return tenet::scaled_dot_product_attention(a.tensor("query"), a.tensor("key"), a.tensor("value"), mask, options);
  });
}

[[maybe_unused]] bool const has_layers = Op::add({
    {"conv2d", call_conv2d},
    {"max_pool2d", call_max_pool2d},
    {"avg_pool2d", call_avg_pool2d},
    {"scaled_dot_product_attention", call_attention},
});

}  // namespace
}  // namespace conformance
