// Special functions, and the making of complex numbers.
#include "../registry.hpp"

namespace conformance {
namespace {

[[maybe_unused]] bool const has_special = Op::add({
    UNARY_OP(erfinv),
    UNARY_OP(digamma),
    UNARY_OP(sinc),
    UNARY_OP(logit),
    UNARY_OP(i0),
    TENSOR_PAIR_OP(xlogy),
    TENSOR_PAIR_OP(nextafter),
    TENSOR_PAIR_OP(polar),
    {"complex", [](Arguments const& a) { return tenet::make_complex(a.input(), a.tensor("other")); }},
});

}  // namespace
}  // namespace conformance
