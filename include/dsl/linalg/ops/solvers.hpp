// The solvers and factorisations that a Fixed shares with tensors. dsl/fixed/linalg and dsl/linalg compute them.
#pragma once
#include "../../dispatch/spellings.hpp"
#include "matrix_rules.hpp"

namespace tenet::linalg {

/// The parameter of `cholesky`: whether to give the transposed factor.
struct CholeskyOptions {
  bool upper = false;
};
/// Which triangle `solve_triangular` reads, whether the matrix stands left of x, and whether its diagonal is ones.
struct TriangularOptions {
  bool upper = false, left = true, unitriangular = false;
};

}  // namespace tenet::linalg

namespace tenet::detail {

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

}  // namespace tenet::detail

namespace tenet::detail::inline TENET_TARGET {

/// How an op of this file or of dsl/linalg runs on tensors, which tenet/linalg.hpp defines.
template <class Op> struct OnTensors;

/// The base of an op on a batch of matrices. It has one rule for each of its results.
template <class Op, class... Rules> struct OnMatrices : Operation<Op> {
  static constexpr Signature signature{.domain = domain::inexact};
  template <class... X> using Shaped = InferFields<std::tuple<shape_of<X>...>, Rules...>;
  template <ScalarType S, Backend B> auto run(auto const&... operands) const {
    return OnTensors<Op>::template run<S, B>(static_cast<Op const&>(*this), operands...);
  }
};

/// One that also takes a Fixed, by a rule of its own.
template <class Op, class FixedRule, class... Rules> struct OnMatricesOrFixed : OnMatrices<Op, Rules...> {
  template <class... X>
  using Shaped = std::conditional_t<KindsOf<X...>::fixed, Infer<FixedRule, shape_of<X>...>,
                                    InferFields<std::tuple<shape_of<X>...>, Rules...>>;

  template <class... X> TENET_INLINE constexpr auto on(X const&... x) const {
    if constexpr (KindsOf<X...>::tensors && !KindsOf<X...>::poisoned &&
                  !requires { sizeof(OnTensors<Dependent<Types<X...>, Op>>); }) {
      refuse<Fault::needs_linalg, Op, X...>();
      return Dependent<Op, Poison>{};
    } else {
      return dispatch(static_cast<Op const&>(*this), x...);
    }
  }
};

template <rules::Side... Sides> using OfSquares = rules::Matrices<true, Sides...>;
template <rules::Side... Sides> using OfMatrices = rules::Matrices<false, Sides...>;
using rules::Side;

struct Cross : OnMatricesOrFixed<Cross, rules::Cross, rules::Cross> {
  static constexpr std::string_view name = "cross";
  static constexpr Signature signature{.domain = domain::numeric};
  static constexpr bool is_composed = true;
  template <class T> T compose(T const& a, T const& b) const { return cross_along(*this, a, b, -1); }
};

struct Determinant : OnMatricesOrFixed<Determinant, rules::Square, OfSquares<>> {
  static constexpr std::string_view name = "det";
};

struct Inverse : OnMatricesOrFixed<Inverse, rules::Square, OfSquares<Side::columns, Side::rows>> {
  static constexpr std::string_view name = "inv";
};

struct Solve : OnMatricesOrFixed<Solve, rules::Square, rules::System<true>> {
  static constexpr std::string_view name = "solve";
};

struct SolveTriangular : OnMatricesOrFixed<SolveTriangular, rules::Square, rules::System<true, false>> {
  static constexpr std::string_view name = "solve_triangular";
  linalg::TriangularOptions options;
};

struct Cholesky : OnMatricesOrFixed<Cholesky, rules::Square, OfSquares<Side::rows, Side::columns>> {
  static constexpr std::string_view name = "cholesky";
  linalg::CholeskyOptions options;
};

struct Qr : OnMatricesOrFixed<Qr, rules::Matrix, OfMatrices<Side::rows, Side::least>,
                              OfMatrices<Side::least, Side::columns>> {
  static constexpr std::string_view name = "qr";
  static constexpr Gives gives = Gives::fields;
  static constexpr int differentiable_results = 2;
  static constexpr bool complete = false;
  template <class Q, class R> static constexpr auto named(Q const& q, R const& r) { return QrFactors<Q, R>{q, r}; }
};

struct Eigh : OnMatricesOrFixed<Eigh, rules::Square, OfSquares<Side::least>, OfSquares<Side::rows, Side::least>> {
  static constexpr std::string_view name = "eigh";
  static constexpr Gives gives = Gives::fields;
  static constexpr int differentiable_results = 2;
  template <class W, class V> static constexpr auto named(W const& w, V const& v) { return Eigensystem<W, V>{w, v}; }
};

struct Svd : OnMatricesOrFixed<Svd, rules::Matrix, OfMatrices<Side::rows, Side::rows>, OfMatrices<Side::least>,
                               OfMatrices<Side::columns, Side::columns>> {
  static constexpr std::string_view name = "svd";
  static constexpr Gives gives = Gives::fields;
  static constexpr int differentiable_results = 3;
  static constexpr bool full = true;
  template <class U, class S, class V> static constexpr auto named(U const& u, S const& s, V const& vh) {
    return SvdFactors<U, S, V>{u, s, vh};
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
/// The lower triangular L for which a is `matmul(L, conj(L).mT())`.
[[nodiscard]] TENET_INLINE constexpr auto cholesky(detail::TensorArg auto const& a, CholeskyOptions options = {}) {
  return detail::Cholesky{{}, options}.on(a);
}
/// The reduced QR factorisation.
[[nodiscard]] constexpr auto qr(detail::TensorArg auto const& a) { return detail::Qr{}.on(a); }
/// The eigenvalues, in rising order, and eigenvectors of a symmetric or Hermitian matrix, from its lower triangle.
[[nodiscard]] constexpr auto eigh(detail::TensorArg auto const& a) { return detail::Eigh{}.on(a); }
/// The singular value decomposition, with square U and Vh, and S in falling order.
[[nodiscard]] constexpr auto svd(detail::TensorArg auto const& a) { return detail::Svd{}.on(a); }

TENET_USES_UP(cross)
TENET_USES_UP(det)
TENET_USES_UP(inv)
TENET_USES_UP(solve)
TENET_USES_UP(solve_triangular)
TENET_USES_UP(cholesky)
TENET_USES_UP(qr)
TENET_USES_UP(eigh)
TENET_USES_UP(svd)

}  // namespace tenet::linalg::inline TENET_TARGET
