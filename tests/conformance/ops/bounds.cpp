// Ops that keep a value between others.
#include "../registry.hpp"

namespace conformance {
namespace {

Value call_clamp(Arguments const& a) {
  Value const x = a.input();
  if (!a.given("min") && !a.given("max")) throw Unspellable{"clamp needs a bound"};
  if (!a.given("max"))
    return a.with_operand("min", [&](auto const& low) { return tenet::clamp(x, low, std::nullopt); });
  if (!a.given("min"))
    return a.with_operand("max", [&](auto const& high) { return tenet::clamp(x, std::nullopt, high); });
  if (a.is_tensor("min")) return tenet::clamp(x, a.tensor("min"), a.tensor("max"));
  return tenet::clamp(x, a.scalar("min"), a.scalar("max"));
}

Value call_lerp(Arguments const& a) {
  return a.with_operand("weight", [&](auto const& weight) { return tenet::lerp(a.input(), a.tensor("end"), weight); });
}

[[maybe_unused]] bool const has_bounds = Op::add({
    TENSOR_PAIR_OP(maximum),
    TENSOR_PAIR_OP(minimum),
    TENSOR_PAIR_OP(fmax),
    TENSOR_PAIR_OP(fmin),
    {"clamp", call_clamp},
    {"lerp", call_lerp},
});

}  // namespace
}  // namespace conformance
