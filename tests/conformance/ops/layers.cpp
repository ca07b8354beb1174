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

Value call_conv1d(Arguments const& a) {
  tenet::detail::Conv1dOptions const options{a.sizes("stride")[0], a.sizes("padding")[0], a.sizes("dilation")[0],
                                             a.integer("groups")};
  return a.with_optional("bias",
                         [&](auto const& bias) { return tenet::conv1d(a.input(), a.tensor("weight"), bias, options); });
}

Value call_conv3d(Arguments const& a) {
  auto const triple = [&](char const* name) {
    tenet::Sizes const all = a.sizes(name);
    return tenet::detail::DepthHeightWidth{all[0], all[1], all[2]};
  };
  tenet::detail::Conv3dOptions const options{triple("stride"), triple("padding"), triple("dilation"),
                                             a.integer("groups")};
  return a.with_optional("bias",
                         [&](auto const& bias) { return tenet::conv3d(a.input(), a.tensor("weight"), bias, options); });
}

Value call_conv_transpose1d(Arguments const& a) {
  tenet::detail::ConvTranspose1dOptions const options{a.sizes("stride")[0], a.sizes("padding")[0],
                                                      a.sizes("output_padding")[0], a.integer("groups"),
                                                      a.sizes("dilation")[0]};
  return a.with_optional(
      "bias", [&](auto const& bias) { return tenet::conv_transpose1d(a.input(), a.tensor("weight"), bias, options); });
}

Value call_conv_transpose2d(Arguments const& a) {
  tenet::detail::ConvTranspose2dOptions const options{pair_of(a, "stride"), pair_of(a, "padding"),
                                                      pair_of(a, "output_padding"), a.integer("groups"),
                                                      pair_of(a, "dilation")};
  return a.with_optional(
      "bias", [&](auto const& bias) { return tenet::conv_transpose2d(a.input(), a.tensor("weight"), bias, options); });
}

Value call_max_pool1d(Arguments const& a) {
  return tenet::max_pool1d(a.input(), a.sizes("kernel_size")[0],
                           {a.sizes("stride")[0], a.sizes("padding")[0], a.sizes("dilation")[0], a.flag("ceil_mode")});
}

Value call_avg_pool1d(Arguments const& a) {
  return tenet::avg_pool1d(
      a.input(), a.sizes("kernel_size")[0],
      {a.sizes("stride")[0], a.sizes("padding")[0], a.flag("ceil_mode"), a.flag("count_include_pad")});
}

Value call_interpolate(Arguments const& a) {
  return tenet::interpolate(a.input(), a.sizes("size"),
                            {.mode = a.text("mode"), .align_corners = a.flag("align_corners")});
}

Value call_grouped_attention(Arguments const& a) {
  return tenet::scaled_dot_product_attention(a.tensor("query"), a.tensor("key"), a.tensor("value"),
                                             {.is_causal = a.flag("is_causal"), .enable_gqa = true});
}

Value call_attention(Arguments const& a) {
  tenet::AttentionOptions const options{.is_causal = a.flag("is_causal"), .scale = a.optional_real("scale")};
  return a.with_optional("attn_mask", [&](auto const& mask) {
    return tenet::scaled_dot_product_attention(a.tensor("query"), a.tensor("key"), a.tensor("value"), mask, options);
  });
}

[[maybe_unused]] bool const has_layers = Op::add({
    {"conv1d", call_conv1d},
    {"conv2d", call_conv2d},
    {"conv3d", call_conv3d},
    {"conv_transpose1d", call_conv_transpose1d},
    {"conv_transpose2d", call_conv_transpose2d},
    {"max_pool1d", call_max_pool1d},
    {"avg_pool1d", call_avg_pool1d},
    {"interpolate", call_interpolate},
    {"grouped_attention", call_grouped_attention},
    {"adaptive_avg_pool2d",
     [](Arguments const& a) { return tenet::adaptive_avg_pool2d(a.input(), pair_of(a, "output_size")); }},
    {"max_pool2d", call_max_pool2d},
    {"avg_pool2d", call_avg_pool2d},
    {"scaled_dot_product_attention", call_attention},
});

}  // namespace
}  // namespace conformance
