// Making sparse tensors, and rearranging their entries.
#include "sparse.hpp"

namespace conformance {
namespace {

Outputs parts_of(auto const& sparse) { return {sparse.indices(), sparse.values()}; }

Outputs call_sparse_coo_tensor(Arguments const& a) {
  return with_type(a.tensor("values"), [&](auto const& values) -> Outputs {
    if (a.given("size")) return {tenet::sparse_coo_tensor(a.tensor("indices"), values, a.sizes("size")).to_dense()};
    return {tenet::sparse_coo_tensor(a.tensor("indices"), values).to_dense()};
  });
}

Outputs call_coalesce(Arguments const& a) {
  return with_sparse(a, "input", [](auto const& x) { return parts_of(x.coalesce()); });
}

Outputs call_to_sparse(Arguments const& a) {
  return with_type(a.input(), [&](auto const& x) {
    return parts_of(a.given("sparse_dim") ? tenet::to_sparse(x, a.integer("sparse_dim")) : tenet::to_sparse(x));
  });
}

Outputs call_transpose(Arguments const& a) {
  return with_sparse(a, "input", [&](auto const& x) -> Outputs {
    return {x.transpose(a.integer("dim0"), a.integer("dim1")).to_dense()};
  });
}

Outputs call_sum(Arguments const& a) {
  return with_sparse(a, "input", [&](auto const& x) -> Outputs {
    if (a.given("dim")) return {x.sum(a.sizes("dim")).to_dense()};
    return {x.sum()};
  });
}

[[maybe_unused]] bool const has_sparse_forms = Op::add({
    {"sparse_coo_tensor", call_sparse_coo_tensor},
    {"coalesce", call_coalesce},
    {"to_sparse", call_to_sparse},
    {"sparse_transpose", call_transpose},
    {"sparse_sum", call_sum},
});

}  // namespace
}  // namespace conformance
