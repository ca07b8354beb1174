// Pointwise ops on signs, parts and whole numbers.
#include "../registry.hpp"

namespace conformance {
namespace {

[[maybe_unused]] bool const has_signs = Op::add({
    UNARY_OP(abs),
    UNARY_OP(neg),
    UNARY_OP(sign),
    UNARY_OP(square),
    UNARY_OP(reciprocal),
    UNARY_OP(real),
    UNARY_OP(imag),
    UNARY_OP(conj),
    UNARY_OP(angle),
    UNARY_OP(floor),
    UNARY_OP(ceil),
    UNARY_OP(round),
    UNARY_OP(trunc),
    UNARY_OP(frac),
});

}  // namespace
}  // namespace conformance
