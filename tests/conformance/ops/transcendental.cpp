// Roots, exponentials and trigonometry.
#include "../registry.hpp"

namespace conformance {
namespace {

[[maybe_unused]] bool const has_transcendental = Op::add({
    UNARY_OP(sqrt),        UNARY_OP(rsqrt),       UNARY_OP(exp),
    UNARY_OP(exp2),        UNARY_OP(expm1),       UNARY_OP(log),
    UNARY_OP(log2),        UNARY_OP(log10),       UNARY_OP(log1p),
    UNARY_OP(erf),         UNARY_OP(erfc),        UNARY_OP(lgamma),
    UNARY_OP(sin),         UNARY_OP(cos),         UNARY_OP(tan),
    UNARY_OP(asin),        UNARY_OP(acos),        UNARY_OP(atan),
    UNARY_OP(sinh),        UNARY_OP(cosh),        UNARY_OP(tanh),
    UNARY_OP(asinh),       UNARY_OP(acosh),       UNARY_OP(atanh),
    TENSOR_PAIR_OP(atan2), TENSOR_PAIR_OP(hypot), TENSOR_PAIR_OP(logaddexp),
});

}  // namespace
}  // namespace conformance
