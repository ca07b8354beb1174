#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>

#include "ops/science/rows.hpp"

namespace bench {
namespace {

// OpenMP shares out the rows of a product only in this order, and in a solver only if both triangles are stored.
using Rows = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using Solver = Eigen::ConjugateGradient<Rows, Eigen::Lower | Eigen::Upper, Eigen::IdentityPreconditioner>;

struct Sparse {
  static Rows matrix(Triplets const& of) {
    Eigen::setNbThreads(thread_count);
    std::vector<Eigen::Triplet<double, std::int64_t>> entries;
    entries.reserve(of.values.size());
    for (std::size_t i = 0; i < of.values.size(); ++i) entries.emplace_back(of.rows[i], of.columns[i], of.values[i]);
    Rows result{of.side, of.side};
    result.setFromTriplets(entries.begin(), entries.end());
    return result;
  }
  static Eigen::VectorXd vector(Input const& x) {
    return Eigen::Map<Eigen::VectorXf>{x.data(), x.numel()}.cast<double>();
  }

  static Trial product(Triplets const& of, Input const& x) {
    return make_trial([a = matrix(of), v = vector(x)]() -> Eigen::VectorXd { return a * v; });
  }
  static Trial cg(Triplets const& of, Input const& x) {
    return make_trial(
        [a = matrix(of), b = vector(x)]() -> Eigen::VectorXd { return Solver{a}.setTolerance(cg_tolerance).solve(b); });
  }
};

}  // namespace

[[gnu::visibility("default")]] std::vector<Case> eigen_iterative() { return iterative_rows<Sparse>(); }

}  // namespace bench
