// Comparisons.
#include "../registry.hpp"

namespace conformance {
namespace {

[[maybe_unused]] bool const has_comparison = Op::add({
    OPERAND_PAIR_OP(eq),
    OPERAND_PAIR_OP(ne),
    OPERAND_PAIR_OP(lt),
    OPERAND_PAIR_OP(le),
    OPERAND_PAIR_OP(gt),
    OPERAND_PAIR_OP(ge),
});

}  // namespace
}  // namespace conformance
