// Times sparse work in tenet: ports SIDE SECONDS.
#include <tenet/eigen.hpp>
#include <tenet/linalg.hpp>

#include "mesh.hpp"

using namespace tenet;

namespace {

using Vector = Tensor<f64>;
using Sparse = SparseTensor<f64>;

Sparse triplets(int side, double drift) {
  std::int64_t const count = bench::entry_count(side), size = std::int64_t{side} * side;
  IndexTensor const indices = empty<i64>({2, count});
  Vector const values = empty<f64>({count});
  bench::assemble(side, drift, [count, at = indices.data(), next = values.data()](int i, int j, double value) mutable {
    at[count] = j;
    *at++ = i;
    *next++ = value;
  });
  // Indices that were handed out for writing would be checked again by each product.
  return sparse_coo_tensor(indices.clone(), values, {size, size});
}

double checksum(Vector const& x) { return sum(abs(x)).item(); }
double checksum(Sparse const& x) { return checksum(x.values()); }

}  // namespace

int main(int /*count*/, char** words) try {
  int const side = std::stoi(words[1]);
  auto const row = [budget = std::stod(words[2])](std::string const& name, auto const& run) {
    bench::report(name, budget, run, [](auto const& result) { return checksum(result); });
  };
  Sparse const drifting = triplets(side, 0.1).coalesce(), given = triplets(side, 0), a = given.coalesce();
  Vector const b = sin(arange<f64>(a.size(0)) * 0.11),
               many = sin(arange<f64>(a.size(0) * bench::sides) * 0.11).eval().reshape({-1, bench::sides});
  row("assembly", [&] { return sparse_coo_tensor(given.indices(), given.values(), given.sizes()).coalesce(); });
  row("matrix_times_vector", [&] { return matmul(a, b); });
  row("vector_times_matrix", [&] { return matmul(b, drifting); });
  row("triplets_times_vector", [&] { return matmul(given, b); });
  row("matrix_times_16_columns", [&] { return matmul(a, many); });
  row("matrix_times_matrix", [&] { return matmul(a, a); });
  row("cg", [&] { return linalg::cg(a, b, {.rtol = 0, .maxiter = bench::steps}).solution; });
  row("bicgstab", [&] { return linalg::bicgstab(drifting, b, {.rtol = 0, .maxiter = bench::steps}).solution; });
  row("gmres", [&] { return linalg::gmres(drifting, b, {.rtol = 0, .maxiter = bench::steps}).solution; });
  Sparse const peaked = a + sparse_diags(200 / (arange<f64>(a.size(0)) + 1));
  row("eigsh", [&] { return linalg::eigsh(peaked, 4).eigenvalues; });
  bench::report_memory();
  if (side > bench::largest_direct_side) return 0;
  row("solve,_symmetric", [&] { return linalg::solve(a, b); });
  row("solve,_unsymmetric", [&] { return linalg::solve(drifting, b); });
} catch (std::exception const& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
