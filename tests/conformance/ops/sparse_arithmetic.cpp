// Sums and products of sparse tensors.
#include "sparse.hpp"

namespace conformance {
namespace {

Outputs call_add(Arguments const& a) {
  return with_sparse(a, "other", [&](auto const& other) -> Outputs {
    if (a.is_sparse("input")) return {(sparse_like(other, a.sparse("input")) + other).to_dense()};
    return {dense_like(other, a.input()) + other};
  });
}

Outputs call_mul(Arguments const& a) {
  return with_sparse(a, "input", [&](auto const& x) -> Outputs {
    if (a.given("scalar")) return {a.with_number("scalar", [&](auto factor) { return (x * factor).to_dense(); })};
    if (a.is_sparse("other")) return {(x * sparse_like(x, a.sparse("other"))).to_dense()};
    return {(x * dense_like(x, a.tensor("other"))).to_dense()};
  });
}

Outputs call_matmul(Arguments const& a) {
  return with_sparse(a, "input",
                     [&](auto const& x) -> Outputs { return {tenet::matmul(x, dense_like(x, a.tensor("other")))}; });
}

[[maybe_unused]] bool const has_sparse_arithmetic = Op::add({
    {"sparse_add", call_add},
    {"sparse_mul", call_mul},
    {"sparse_mm", call_matmul},
});

}  // namespace
}  // namespace conformance
