// Sums, differences, products and powers of two operands.
#include "../registry.hpp"

namespace conformance {
namespace {

[[maybe_unused]] bool const has_arithmetic = Op::add({
    OPERAND_PAIR_OP(add),
    OPERAND_PAIR_OP(sub),
    OPERAND_PAIR_OP(mul),
    {"pow", [](Arguments const& a) { return a.with_operands("input", "exponent", OVERLOADS_OF(pow)); }},
});

}  // namespace
}  // namespace conformance
