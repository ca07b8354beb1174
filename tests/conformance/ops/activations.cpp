// Activations, and the tests for special values.
#include "../registry.hpp"

namespace conformance {
namespace {

Value call_gelu(Arguments const& a) {
  std::string const formula = a.text("approximate");
  if (formula != "none" && formula != "tanh") throw Unspellable{"gelu has no formula " + formula};
  return tenet::gelu(a.input(),
                     {.approximate = formula == "tanh" ? tenet::Approximate::tanh : tenet::Approximate::none});
}

Value call_nan_to_num(Arguments const& a) {
  return tenet::nan_to_num(
      a.input(), {.nan = a.real("nan"), .posinf = a.optional_real("posinf"), .neginf = a.optional_real("neginf")});
}

Value call_isclose(Arguments const& a) {
  return tenet::isclose(a.input(), a.tensor("other"),
                        {.rtol = a.real("rtol"), .atol = a.real("atol"), .equal_nan = a.flag("equal_nan")});
}

[[maybe_unused]] bool const has_activations = Op::add({
    UNARY_OP(relu),
    UNARY_OP(sigmoid),
    UNARY_OP(silu),
    UNARY_OP(isnan),
    UNARY_OP(isinf),
    UNARY_OP(isfinite),
    UNARY_OP(signbit),
    {"leaky_relu",
     [](Arguments const& a) { return tenet::leaky_relu(a.input(), {.negative_slope = a.real("negative_slope")}); }},
    {"elu", [](Arguments const& a) { return tenet::elu(a.input(), {.alpha = a.real("alpha")}); }},
    {"softplus",
     [](Arguments const& a) {
       return tenet::softplus(a.input(), {.beta = a.real("beta"), .threshold = a.real("threshold")});
     }},
    {"gelu", call_gelu},
    {"nan_to_num", call_nan_to_num},
    {"isclose", call_isclose},
});

}  // namespace
}  // namespace conformance
