// Matrix products.
#include "../registry.hpp"

namespace conformance {
namespace {

Value call_addmm(Arguments const& a) {
  return tenet::addmm(a.input(), a.tensor("mat1"), a.tensor("mat2"),
                      {.beta = a.scalar("beta"), .alpha = a.scalar("alpha")});
}

Value call_linear(Arguments const& a) {
  return a.with_optional("bias", [&](auto const& bias) { return tenet::linear(a.input(), a.tensor("weight"), bias); });
}

[[maybe_unused]] bool const has_products = Op::add({
    TENSOR_PAIR_OP(matmul),
    TENSOR_PAIR_OP(outer),
    {"addmm", call_addmm},
    {"linear", call_linear},
    {"einsum", [](Arguments const& a) { return tenet::einsum(a.text("equation"), a.tensors("operands")); }},
});

}  // namespace
}  // namespace conformance
