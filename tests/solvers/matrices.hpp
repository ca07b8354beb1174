// The matrices that the tests of sparse solvers share.
#pragma once
#include <tenet/eigen.hpp>
#include <tenet/linalg.hpp>

#include "support/slopes.hpp"

namespace test {

using Vector = tenet::Tensor<tenet::f64>;
using Sparse = tenet::SparseTensor<tenet::f64>;

inline Sparse second_difference(std::int64_t n) {
  return tenet::sparse_diags(tenet::tensor<tenet::f64>({-1, 2, -1}), {-1, 0, 1}, {n, n});
}

/// Most of its eigenvalues come in pairs.
inline Sparse laplacian(std::int64_t side) {
  Sparse const line = second_difference(side), one = tenet::sparse_eye<tenet::f64>(side);
  return tenet::kron(line, one) + tenet::kron(one, line);
}

/// Random entries, which repeat, and a diagonal that outweighs them.
template <tenet::ScalarType S> tenet::SparseTensor<S> lopsided(std::int64_t n, tenet::Generator& generator) {
  using namespace tenet;
  return sparse_coo_tensor(randint(0, n, {2, 4 * n}, generator), randn<S>({4 * n}, generator), {n, n}) +
         sparse_eye<S>(n) * 7;
}

template <class T> bool is_within(T const& a, std::type_identity_t<T> const& b, double distance = 1e-8) {
  return a.sizes() == b.sizes() && tenet::allclose(a, b, {.rtol = 0, .atol = distance});
}

}  // namespace test
