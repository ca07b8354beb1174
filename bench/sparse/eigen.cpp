// The same rows in Eigen: in_eigen SIDE SECONDS.
#include <Eigen/Sparse>
#include <unsupported/Eigen/IterativeSolvers>

#include "mesh.hpp"

namespace {

using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using ByColumns = Eigen::SparseMatrix<double>;
using Vector = Eigen::VectorXd;
using Many = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Triplets = std::vector<Eigen::Triplet<double>>;

Triplets triplets(int side, double drift) {
  Triplets all;
  all.reserve(static_cast<std::size_t>(bench::entry_count(side)));
  bench::assemble(side, drift, [&](int i, int j, double value) { all.emplace_back(i, j, value); });
  return all;
}

Sparse assembled(Triplets const& all, int size) {
  Sparse a{size, size};
  a.setFromTriplets(all.begin(), all.end());
  return a;
}

Vector wave(Eigen::Index size) {
  return (Vector::LinSpaced(size, 0, static_cast<double>(size - 1)) * 0.11).array().sin();
}

template <class Solver> Vector iterated(Sparse const& a, Vector const& b) {
  Solver solver{a};
  return solver.setTolerance(0).setMaxIterations(bench::steps).solve(b);
}

}  // namespace

int main(int /*count*/, char** words) {
  using Plain = Eigen::IdentityPreconditioner;
  int const side = std::stoi(words[1]), size = side * side;
  auto const row = [budget = std::stod(words[2])](std::string const& name, auto const& run) {
    bench::report(name, budget, run, [](auto const& result) { return result.cwiseAbs().sum(); });
  };
  Sparse const drifting = assembled(triplets(side, 0.1), size);
  Triplets const given = triplets(side, 0);
  Sparse const a = assembled(given, size);
  Vector const b = wave(size);
  Many const many = wave(Eigen::Index{size} * bench::sides).reshaped<Eigen::RowMajor>(size, bench::sides);
  row("assembly", [&] { return assembled(given, size); });
  row("matrix_times_vector", [&] { return Vector{a * b}; });
  row("vector_times_matrix", [&] { return Vector{drifting.transpose() * b}; });
  row("matrix_times_16_columns", [&] { return Many{a * many}; });
  row("matrix_times_matrix", [&] { return Sparse{a * a}; });
  row("cg", [&] { return iterated<Eigen::ConjugateGradient<Sparse, Eigen::Lower | Eigen::Upper, Plain>>(a, b); });
  row("bicgstab", [&] { return iterated<Eigen::BiCGSTAB<Sparse, Plain>>(drifting, b); });
  row("gmres", [&] { return iterated<Eigen::GMRES<Sparse, Plain>>(drifting, b); });
  bench::report_memory();
  if (side > bench::largest_direct_side) return 0;
  ByColumns const symmetric = a, unsymmetric = drifting;
  row("solve,_symmetric", [&] { return Vector{Eigen::SimplicialLDLT<ByColumns>{symmetric}.solve(b)}; });
  row("solve,_unsymmetric", [&] { return Vector{Eigen::SparseLU<ByColumns>{unsymmetric}.solve(b)}; });
}
