// Softmax, norms and losses.
#include "../registry.hpp"

namespace conformance {
namespace {

Value call_layer_norm(Arguments const& a) {
  tenet::LayerNormOptions const options{.eps = a.real("eps")};
  return a.with_optional("weight", [&](auto const& weight) {
    return a.with_optional("bias", [&](auto const& bias) {
      return tenet::layer_norm(a.input(), a.sizes("normalized_shape"), weight, bias, options);
    });
  });
}

Value call_rms_norm(Arguments const& a) {
  tenet::RmsNormOptions const options{.eps = a.real("eps")};
  return a.with_optional("weight", [&](auto const& weight) {
    return tenet::rms_norm(a.input(), a.sizes("normalized_shape"), weight, options);
  });
}

Value call_cross_entropy(Arguments const& a) {
  tenet::CrossEntropyOptions const options{.ignore_index = a.integer("ignore_index"),
                                           .reduction = a.reduction(),
                                           .label_smoothing = a.real("label_smoothing")};
  return a.with_optional("weight", [&](auto const& weight) {
    return tenet::cross_entropy(a.input(), a.tensor("target"), weight, options);
  });
}

[[maybe_unused]] bool const has_rows = Op::add({
    {"softmax", [](Arguments const& a) { return tenet::softmax(a.input(), a.integer("dim")); }},
    {"log_softmax", [](Arguments const& a) { return tenet::log_softmax(a.input(), a.integer("dim")); }},
    {"layer_norm", call_layer_norm},
    {"rms_norm", call_rms_norm},
    {"cross_entropy", call_cross_entropy},
    {"mse_loss",
     [](Arguments const& a) { return tenet::mse_loss(a.input(), a.tensor("target"), {.reduction = a.reduction()}); }},
});

}  // namespace
}  // namespace conformance
