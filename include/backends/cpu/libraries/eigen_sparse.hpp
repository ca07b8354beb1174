// Sparse factorisations, by Eigen's modules.
#pragma once
#include <Eigen/Sparse>
#include <mutex>

#include "../../../dsl/expr/kernels.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class T> struct SparseFactorisations {
  /// With a fill-reducing order. Gives nothing if the matrix is singular to double precision.
  static SparseInverse<T> lu(SparseEntries<T> const& given) {
    Scaled a{given};
    a.rows = units(a.matrix.transpose());
    a.matrix = a.rows.asDiagonal() * a.matrix;
    a.columns = units(a.matrix);
    a.matrix = a.matrix * a.columns.asDiagonal();
    if (!a.rows.allFinite() || !a.columns.allFinite()) return {};
    auto const factors = std::make_shared<Eigen::SparseLU<Matrix, Ordering>>();
    if (keeps_diagonal(a.matrix)) {
      factors->isSymmetric(true);
      factors->setPivotThreshold(least_pivot);
    }
    factors->compute(a.matrix);
    if (factors->info() != Eigen::Success || is_singular(a.matrix, *factors)) return {};
    return [factors, kept = std::make_shared<Scaled const>(std::move(a))](Sides sides, bool is_transposed) {
      auto const& [matrix, rows, columns] = *kept;
      Eigen::Map<Dense> b{sides.data, rows.size(), sides.count};
      Dense x = (is_transposed ? columns : rows).asDiagonal() * b;
      if (is_transposed) solve_and_refine(matrix.transpose(), factors->transpose(), x);
      else solve_and_refine(matrix, *factors, x);
      b = (is_transposed ? rows : columns).asDiagonal() * x;
    };
  }

  /// Gives nothing unless the matrix is positive definite, and Hermitian within this share of its norm. Where the
  /// factor's columns get long, LU is quicker for its dense blocks; with `if_quicker` that gives nothing too.
  static SparseInverse<T> cholesky(SparseEntries<T> const& x, double tolerance, bool if_quicker = false) {
    Scaled a{x};
    Reals const diagonal = a.matrix.diagonal().real();
    if (!(diagonal.array() > 0).all()) return {};
    a.rows = diagonal.unaryExpr([](double each) { return std::ldexp(1.0, -std::ilogb(each) / 2); });
    a.matrix = a.rows.asDiagonal() * a.matrix * a.rows.asDiagonal();
    if ((a.matrix - Matrix{a.matrix.adjoint()}).norm() > tolerance * a.matrix.norm()) return {};
    auto const factors = std::make_shared<Ldlt>();
    factors->analyzePattern(a.matrix);
    if (if_quicker && factors->usual_column_length() > 280) return {};
    factors->factorize(a.matrix);
    if (factors->info() != Eigen::Success || !(factors->vectorD().real().array() > 0).all() ||
        is_singular(a.matrix, *factors))
      return {};
    return [factors, units = a.rows](Sides sides, bool is_transposed) {
      Eigen::Map<Dense> b{sides.data, units.size(), sides.count};
      if (is_transposed) b = b.conjugate();
      b = units.asDiagonal() * Dense{factors->solve(units.asDiagonal() * b)};
      if (is_transposed) b = b.conjugate();
    };
  }

  /// In the matrix's own order, which helps more than one that reduces fill.
  static SparseInverse<T> incomplete_cholesky(SparseEntries<T> const& x) {
    Scaled const a{x};
    if (!(a.matrix.diagonal().real().array() > 0).all()) return {};
    auto const factors =
        std::make_shared<Eigen::IncompleteCholesky<T, Eigen::Lower, Eigen::NaturalOrdering<int>>>(a.matrix);
    if (factors->info() != Eigen::Success) return {};
    return by_columns(x.size, [factors](Vector const& b, bool is_transposed) {
      return is_transposed ? Vector{Vector{factors->solve(Vector{b.conjugate()})}.conjugate()}
                           : Vector{factors->solve(b)};
    });
  }

  static SparseInverse<T> incomplete_lu(SparseEntries<T> const& x, double drop, int fill) {
    // The transpose is factorised when a gradient first needs it.
    struct Both {
      Matrix matrix;
      Eigen::IncompleteLUT<T> own, transposed;
      std::once_flag once;
    };
    auto const both = std::make_shared<Both>();
    auto const factorise = [drop, fill](Eigen::IncompleteLUT<T>& factors, Matrix const& a) {
      factors.setDroptol(drop);
      factors.setFillfactor(fill);
      return factors.compute(a).info() == Eigen::Success;
    };
    both->matrix = Scaled{x}.matrix;
    if (!factorise(both->own, both->matrix)) return {};
    return by_columns(x.size, [both, factorise](Vector const& b, bool is_transposed) {
      if (is_transposed) std::call_once(both->once, [&] { factorise(both->transposed, both->matrix.transpose()); });
      return Vector{
          (is_transposed && both->transposed.info() == Eigen::Success ? both->transposed : both->own).solve(b)};
    });
  }

 private:
  using Matrix = Eigen::SparseMatrix<T>;
  using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  using Reals = Eigen::VectorXd;
  using Sides = DenseColumns<T>;
  static constexpr double least_pivot = 0.1, small_miss = 1e-13;

  /// A matrix, and the powers of two that have brought its rows and columns near 1.
  struct Scaled {
    Matrix matrix;
    Reals rows, columns;

    explicit Scaled(SparseEntries<T> const& x) {
      Eigen::SparseMatrix<T, Eigen::RowMajor> sorted{x.size, x.size};
      sorted.reserve(x.count);
      for (int64_t row = 0, k = 0; row < x.size; ++row) {
        sorted.startVec(row);
        for (; k < x.count && x.rows[k] == row; ++k) sorted.insertBack(row, x.columns[k]) = x.values[k];
      }
      sorted.finalize();
      matrix = sorted;
    }
  };

  struct Ldlt : Eigen::SimplicialLDLT<Matrix> {
    /// The mean over the factor's entries, which the pattern alone gives.
    [[nodiscard]] double usual_column_length() const {
      Eigen::Map<Eigen::ArrayXi const> const starts{this->m_matrix.outerIndexPtr(), this->cols() + 1};
      Eigen::ArrayXd const lengths = (starts.tail(this->cols()) - starts.head(this->cols())).template cast<double>();
      return lengths.square().sum() / (lengths.sum() + 1);
    }
  };

  static Reals largest_in_columns(Matrix const& a) {
    Reals largest = Reals::Zero(a.cols());
    for (Eigen::Index column = 0; column < a.cols(); ++column)
      for (typename Matrix::InnerIterator entry{a, column}; entry; ++entry)
        largest[column] = std::max(largest[column], std::abs(entry.value()));
    return largest;
  }

  /// That of an empty column is infinite.
  static Reals units(Matrix const& a) {
    return largest_in_columns(a).unaryExpr(
        [](double each) { return each == 0 ? HUGE_VAL : std::ldexp(1.0, -std::ilogb(each)); });
  }

  /// Whether the pivots are likely to come from the diagonal of a mostly symmetric pattern, which then fills far less.
  static bool keeps_diagonal(Matrix const& a) {
    return (a.diagonal().cwiseAbs().array() >= least_pivot * largest_in_columns(a).array()).all() &&
           2 * Matrix{a + Matrix{a.transpose()}}.nonZeros() <= 3 * a.nonZeros();
  }

  struct Ordering {
    using PermutationType = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int>;
    void operator()(Matrix const& a, PermutationType& order) const {
      if (!keeps_diagonal(a)) return Eigen::COLAMDOrdering<int>{}(a, order);
      Eigen::AMDOrdering<int>{}(a, order);
      order = PermutationType{order.inverse()};  // the two orderings have opposite conventions
    }
  };

  /// Replaces b by the solution, and gives the largest share of its terms by which an equation is missed.
  static double solve_and_refine(auto const& a, auto const& factors, Dense& b) {
    Dense x = factors.solve(b);
    for (double before = HUGE_VAL;;) {
      Dense const missed = b - a * x;
      Eigen::ArrayXXd const terms = a.cwiseAbs() * x.cwiseAbs() + b.cwiseAbs();
      double const share = (missed.array().abs() / (terms + std::numeric_limits<double>::min())).maxCoeff();
      if (!(share > small_miss && 2 * share < std::exchange(before, share))) {
        b = std::move(x);
        return share;
      }
      x += Dense{factors.solve(missed)};
    }
  }

  /// Rounding seldom leaves a pivot at zero, so inverse iteration looks for a vector that the matrix annuls. Bad units
  /// alone can make one, so further steps weigh each equation by the size of its own terms.
  static bool is_singular(Matrix const& a, auto const& factors) {
    constexpr double unit = std::numeric_limits<double>::epsilon();
    Reals const mixed = Reals::LinSpaced(a.rows(), 1, static_cast<double>(a.rows())).array().sin() + 0.5;
    Dense x = factors.solve(Dense{mixed.template cast<T>()});
    if (x.norm() < 1e-9 / unit) return false;
    x = factors.solve(Dense{x / x.norm()});
    if (x.norm() < 0.1 / unit) return false;
    for (int step = 0; step < 4; ++step) {
      x = Reals{a.cwiseAbs() * x.col(0).cwiseAbs() / x.norm()}.cwiseProduct(mixed).template cast<T>();
      if (solve_and_refine(a, factors, x) <= small_miss && x.norm() < 1e-5 / unit) return false;
    }
    return true;
  }

  static SparseInverse<T> by_columns(int64_t size, auto const& solve) {
    return [=](Sides sides, bool is_transposed) {
      Eigen::Map<Dense> b{sides.data, size, sides.count};
      for (int64_t column = 0; column < sides.count; ++column) b.col(column) = solve(b.col(column), is_transposed);
    };
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
