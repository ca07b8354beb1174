// The norms over channels, and the losses that are written in other ops.
#include "../registry.hpp"

namespace conformance {
namespace {

/// Calls `f` with two arguments that may be null.
Value with_optionals(Arguments const& a, char const* first, char const* second, auto f) {
  return a.with_optional(first, [&](auto const& one) {
    return a.with_optional(second, [&](auto const& other) { return f(one, other); });
  });
}

Outputs call_batch_norm(Arguments const& a) {
  Value const mean = a.tensor("running_mean"), variance = a.tensor("running_var");
  Value const result = with_optionals(a, "weight", "bias", [&](auto const& weight, auto const& bias) {
    return tenet::batch_norm(a.input(), mean, variance, weight, bias,
                             {a.flag("training"), a.real("momentum"), a.real("eps")});
  });
  return {result, mean, variance};
}

Value call_group_norm(Arguments const& a) {
  return with_optionals(a, "weight", "bias", [&](auto const& weight, auto const& bias) {
    return tenet::group_norm(a.input(), a.integer("num_groups"), weight, bias, {a.real("eps")});
  });
}

Value call_nll_loss(Arguments const& a) {
  return a.with_optional("weight", [&](auto const& weight) {
    return tenet::nll_loss(a.input(), a.tensor("target"), weight, {a.integer("ignore_index"), a.reduction()});
  });
}

Value call_logistic_loss(Arguments const& a) {
  return with_optionals(a, "weight", "pos_weight", [&](auto const& weight, auto const& positive) {
    return tenet::binary_cross_entropy_with_logits(a.input(), a.tensor("target"), weight, positive, {a.reduction()});
  });
}

Value call_kl_div(Arguments const& a) {
  return tenet::kl_div(a.input(), a.tensor("target"), {a.text("reduction"), a.flag("log_target")});
}

[[maybe_unused]] bool const has_training = Op::add({
    {"batch_norm", call_batch_norm},
    {"group_norm", call_group_norm},
    {"nll_loss", call_nll_loss},
    {"binary_cross_entropy_with_logits", call_logistic_loss},
    {"kl_div", call_kl_div},
    {"l1_loss", [](Arguments const& a) { return tenet::l1_loss(a.input(), a.tensor("target"), {a.reduction()}); }},
    {"huber_loss",
     [](Arguments const& a) {
       return tenet::huber_loss(a.input(), a.tensor("target"), {a.reduction(), a.real("delta")});
     }},
    {"normalize",
     [](Arguments const& a) { return tenet::normalize(a.input(), {a.real("p"), a.integer("dim"), a.real("eps")}); }},
    {"cosine_similarity",
     [](Arguments const& a) {
       return tenet::cosine_similarity(a.input(), a.tensor("other"), {a.integer("dim"), a.real("eps")});
     }},
});

}  // namespace
}  // namespace conformance
