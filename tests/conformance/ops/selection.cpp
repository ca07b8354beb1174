// Ops that take each element from one of two operands, and casts.
#include "../registry.hpp"

namespace conformance {
namespace {

Value call_where(Arguments const& a) {
  Value const mask = a.tensor("condition");
  if (!a.is_tensor("input") && !a.is_tensor("other")) return tenet::where(mask, a.scalar("input"), a.scalar("other"));
  return a.with_operands("input", "other",
                         [&](auto const& yes, auto const& no) { return tenet::where(mask, yes, no); });
}

Value call_masked_fill(Arguments const& a) {
  return a.with_operand("value",
                        [&](auto const& value) { return tenet::masked_fill(a.input(), a.tensor("mask"), value); });
}

[[maybe_unused]] bool const has_selection = Op::add({
    {"where", call_where},
    {"masked_fill", call_masked_fill},
    OPERAND_PAIR_OP(copysign),
    {"tril", [](Arguments const& a) { return tenet::tril(a.input(), a.integer("diagonal")); }},
    {"triu", [](Arguments const& a) { return tenet::triu(a.input(), a.integer("diagonal")); }},
    {"to", [](Arguments const& a) { return a.input().to(a.dtype()); }},
});

}  // namespace
}  // namespace conformance
