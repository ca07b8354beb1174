// Quotients and remainders.
#include "../registry.hpp"

namespace conformance {
namespace {

Value call_div(Arguments const& a) {
  if (!a.given("rounding_mode")) return a.with_operands("input", "other", OVERLOADS_OF(div));
  std::string const mode = a.text("rounding_mode");
  if (mode == "trunc") return a.with_operands("input", "other", OVERLOADS_OF(trunc_divide));
  if (mode == "floor") return a.with_operands("input", "other", OVERLOADS_OF(floor_divide));
  throw Unspellable{"div has no rounding mode " + mode};
}

[[maybe_unused]] bool const has_division = Op::add({
    {"div", call_div},
    OPERAND_PAIR_OP(floor_divide),
    OPERAND_PAIR_OP(remainder),
    OPERAND_PAIR_OP(fmod),
});

}  // namespace
}  // namespace conformance
