// Sparse factorisations, by Eigen's modules.
#pragma once
#include <Eigen/Sparse>

#include "../../../dsl/expr/kernels.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class T> struct SparseFactorisations {
  /// With a fill-reducing order. Gives nothing if the matrix is singular to working precision.
  static SparseInverse<T> lu(SparseEntries<T> const& x) {
    Scaled a{x};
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
    if (factors->info() != Eigen::Success || is_singular(*factors, x.size)) return {};
    return [factors, rows = a.rows, columns = a.columns](Sides sides, bool is_transposed) {
      Eigen::Map<Dense> b{sides.data, rows.size(), sides.count};
      Dense const given = (is_transposed ? columns : rows).asDiagonal() * b;
      if (is_transposed) b = rows.asDiagonal() * Dense{factors->transpose().solve(given)};
      else b = columns.asDiagonal() * Dense{factors->solve(given)};
    };
  }

  /// Gives nothing unless the matrix is positive definite, and Hermitian within this share of its norm.
  static SparseInverse<T> cholesky(SparseEntries<T> const& x, double tolerance) {
    Scaled a{x};
    Reals const diagonal = a.matrix.diagonal().real();
    if (!(diagonal.array() > 0).all()) return {};
    a.rows = diagonal.unaryExpr([](double each) { return std::ldexp(1.0, -std::ilogb(each) / 2); });
    a.matrix = a.rows.asDiagonal() * a.matrix * a.rows.asDiagonal();
    if ((a.matrix - Matrix{a.matrix.adjoint()}).norm() > tolerance * a.matrix.norm()) return {};
    auto const factors = std::make_shared<Eigen::SimplicialLDLT<Matrix>>(a.matrix);
    if (factors->info() != Eigen::Success || !(factors->vectorD().real().array() > 0).all() ||
        is_singular(*factors, x.size))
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
    return roughly(std::make_shared<Eigen::IncompleteCholesky<T, Eigen::Lower, Eigen::NaturalOrdering<int>>>(a.matrix));
  }

  static SparseInverse<T> incomplete_lu(SparseEntries<T> const& x, double drop, int fill) {
    return roughly(std::make_shared<Eigen::IncompleteLUT<T>>(Scaled{x}.matrix, drop, fill));
  }

 private:
  using Matrix = Eigen::SparseMatrix<T>;
  using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  using Reals = Eigen::VectorXd;
  using Sides = DenseColumns<T>;
  static constexpr double least_pivot = 0.1;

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

  /// Rounding seldom leaves a pivot at zero, so two steps of inverse iteration look for a vector that the matrix
  /// annuls.
  static bool is_singular(auto const& factors, int64_t size) {
    Vector const start = Reals::LinSpaced(size, 1, static_cast<double>(size)).array().sin().template cast<T>() + T{0.5};
    Vector const first = factors.solve(start), second = factors.solve(Vector{first.stableNormalized()});
    return !(second.norm() < 0.1 / std::numeric_limits<double>::epsilon());
  }

  /// A preconditioner serves for the transpose too.
  static SparseInverse<T> roughly(auto const& factors) {
    if (factors->info() != Eigen::Success) return {};
    return [factors](Sides sides, bool /*is_transposed*/) {
      for (int64_t column = 0; column < sides.count; ++column) {
        Eigen::Map<Vector> b{sides.data + column * factors->rows(), factors->rows()};
        b = Vector{factors->solve(b)};
      }
    };
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
