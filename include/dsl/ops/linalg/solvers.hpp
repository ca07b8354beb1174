// Solvers and factorisations: their rules and public functions. dsl/fixed/linalg computes them.
#pragma once
#include "../../dispatch/spellings.hpp"

namespace tenet::linalg {

/// The parameter of `cholesky`: whether to give the transposed factor.
struct CholeskyOptions {
  bool upper = false;
};
/// Which triangle `solve_triangular` reads, and whether it takes the diagonal to be ones.
struct TriangularOptions {
  bool upper = false, unitriangular = false;
};

/// The factors that `qr` gives.
template <class Orthogonal, class Triangular> struct QrFactors {
  Orthogonal Q;
  Triangular R;
};
/// The eigenvalues, and an eigenvector in each column.
template <class Values, class Vectors> struct Eigensystem {
  Values eigenvalues;
  Vectors eigenvectors;
};
/// The factors that `svd` gives.
template <class Left, class Values, class Right> struct SvdFactors {
  Left U;
  Values S;
  Right Vh;
};

}  // namespace tenet::linalg

namespace tenet::detail::rules {

struct Matrix {
  static constexpr Extents apply(Extents const& a) { return a.rank == 2 ? a : Extents::failed(Fault::matrix); }
};

/// A square matrix, and perhaps the right side of its system.
struct Square {
  static constexpr Extents apply(Extents const& a) {
    return a.rank == 2 && a.at[0] == a.at[1] ? a : Extents::failed(Fault::square);
  }
  static constexpr Extents apply(Extents const& a, Extents const& b) {
    if (!apply(a).ranked()) return apply(a);
    return (b.rank == 1 || b.rank == 2) && b.at[0] == a.at[0] ? b : Extents::failed(Fault::right_side);
  }
};

struct Cross {
  static constexpr Extents apply(Extents const& a, Extents const& b) {
    bool const fits = a.rank > 0 && b.rank > 0 && a.at[a.rank - 1] == 3 && b.at[b.rank - 1] == 3;
    return fits ? Broadcast::pair(a, b) : Extents::failed(Fault::three_vectors);
  }
};

}  // namespace tenet::detail::rules

namespace tenet::detail::inline TENET_TARGET {

/// Its `Shaped` checks the operands, and gives the shape of the last.
template <class Op, class Rule> struct OnMatrices : Operation<Op> {
  static constexpr Signature signature{.domain = domain::floating};
  template <class... X> using Shaped = Infer<Rule, shape_of<X>...>;

  template <class... X> TENET_INLINE constexpr auto on(X const&... x) const {
    if constexpr (KindsOf<X...>::tensors && !KindsOf<X...>::poisoned) {
      refuse<Fault::fixed_only, Op, X...>();
      return Dependent<Op, Poison>{};
    } else {
      return dispatch(static_cast<Op const&>(*this), x...);
    }
  }
};

struct Cross : OnMatrices<Cross, rules::Cross> {
  static constexpr std::string_view name = "cross";
  static constexpr Signature signature{.domain = domain::numeric};
};
struct Determinant : OnMatrices<Determinant, rules::Square> {
  static constexpr std::string_view name = "det";
};
struct Inverse : OnMatrices<Inverse, rules::Square> {
  static constexpr std::string_view name = "inv";
};
struct Solve : OnMatrices<Solve, rules::Square> {
  static constexpr std::string_view name = "solve";
};
struct SolveTriangular : OnMatrices<SolveTriangular, rules::Square> {
  static constexpr std::string_view name = "solve_triangular";
  linalg::TriangularOptions options;
};
struct Cholesky : OnMatrices<Cholesky, rules::Square> {
  static constexpr std::string_view name = "cholesky";
  linalg::CholeskyOptions options;
};
struct Qr : OnMatrices<Qr, rules::Matrix> {
  static constexpr std::string_view name = "qr";
  static constexpr Gives gives = Gives::fields;
  template <class Q, class R> static constexpr auto named(Q const& q, R const& r) {
    return linalg::QrFactors<Q, R>{q, r};
  }
};
struct Eigh : OnMatrices<Eigh, rules::Square> {
  static constexpr std::string_view name = "eigh";
  static constexpr Gives gives = Gives::fields;
  template <class W, class V> static constexpr auto named(W const& w, V const& v) {
    return linalg::Eigensystem<W, V>{w, v};
  }
};
struct Svd : OnMatrices<Svd, rules::Matrix> {
  static constexpr std::string_view name = "svd";
  static constexpr Gives gives = Gives::fields;
  template <class U, class S, class V> static constexpr auto named(U const& u, S const& s, V const& vh) {
    return linalg::SvdFactors<U, S, V>{u, s, vh};
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::linalg::inline TENET_TARGET {

/// The cross product along the last dim.
[[nodiscard]] TENET_INLINE constexpr auto cross(detail::TensorArg auto const& a, detail::TensorArg auto const& b) {
  return detail::Cross{}.on(a, b);
}
/// The determinant.
[[nodiscard]] TENET_INLINE constexpr auto det(detail::TensorArg auto const& a) { return detail::Determinant{}.on(a); }
/// The inverse.
[[nodiscard]] TENET_INLINE constexpr auto inv(detail::TensorArg auto const& a) { return detail::Inverse{}.on(a); }
/// The x for which `matmul(a, x)` is b, by elimination with partial pivoting.
[[nodiscard]] TENET_INLINE constexpr auto solve(detail::TensorArg auto const& a, detail::TensorArg auto const& b) {
  return detail::Solve{}.on(a, b);
}
/// The same for a triangular matrix, whose other triangle is not read.
[[nodiscard]] TENET_INLINE constexpr auto solve_triangular(detail::TensorArg auto const& a,
                                                           detail::TensorArg auto const& b, TriangularOptions options) {
  return detail::SolveTriangular{{}, options}.on(a, b);
}
/// The lower triangular L for which a is `matmul(L, L.t())`.
[[nodiscard]] TENET_INLINE constexpr auto cholesky(detail::TensorArg auto const& a, CholeskyOptions options = {}) {
  return detail::Cholesky{{}, options}.on(a);
}
/// The reduced QR factorisation.
[[nodiscard]] constexpr auto qr(detail::TensorArg auto const& a) { return detail::Qr{}.on(a); }
/// The eigenvalues, in rising order, and eigenvectors of a symmetric matrix, of which the lower triangle is read.
[[nodiscard]] constexpr auto eigh(detail::TensorArg auto const& a) { return detail::Eigh{}.on(a); }
/// The singular value decomposition, with square U and Vh, and S in falling order.
[[nodiscard]] constexpr auto svd(detail::TensorArg auto const& a) { return detail::Svd{}.on(a); }

}  // namespace tenet::linalg::inline TENET_TARGET
