// Sparse tensors are typed, so each of their ops is instantiated for every dtype.
#pragma once
#include <tenet/sparse.hpp>

#include "../registry.hpp"

namespace conformance {

/// Calls f with a Variable of x's dtype and backend, or with the plain tensor if that dtype takes no gradient.
template <class F> Outputs with_type(Value const& x, F f) {
  return tenet::visit(
      [&]<class Typed>(Typed const& plain) -> Outputs {
        if constexpr (tenet::FloatingLike<Typed>) return f(x.as<Typed::dtype(), Typed::backend()>());
        else return f(plain);
      },
      x.detach());
}

template <class F> Outputs with_sparse(Arguments const& a, char const* name, F f) {
  SparseParts const parts = a.sparse(name);
  return with_type(parts.values,
                   [&](auto const& values) { return f(tenet::sparse_coo_tensor(parts.indices, values, parts.sizes)); });
}

/// A dense operand with the dtype of a sparse one.
template <class Sparse> auto dense_like(Sparse const& /*model*/, Value const& x) {
  if constexpr (Sparse::is_floating_point()) return x.as<Sparse::dtype(), Sparse::backend()>();
  else return x.detach().as<Sparse::dtype(), Sparse::backend()>();
}

auto sparse_like(auto const& model, SparseParts const& parts) {
  return tenet::sparse_coo_tensor(parts.indices, dense_like(model, parts.values), parts.sizes);
}

}  // namespace conformance
