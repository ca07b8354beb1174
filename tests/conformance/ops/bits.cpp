// Bitwise and logical ops.
#include "../registry.hpp"

namespace conformance {
namespace {

[[maybe_unused]] bool const has_bits = Op::add({
    OPERAND_PAIR_OP(bitwise_and),
    OPERAND_PAIR_OP(bitwise_or),
    OPERAND_PAIR_OP(bitwise_xor),
    OPERAND_PAIR_OP(bitwise_left_shift),
    OPERAND_PAIR_OP(bitwise_right_shift),
    UNARY_OP(bitwise_not),
    UNARY_OP(logical_not),
    TENSOR_PAIR_OP(logical_and),
    TENSOR_PAIR_OP(logical_or),
    TENSOR_PAIR_OP(logical_xor),
});

}  // namespace
}  // namespace conformance
