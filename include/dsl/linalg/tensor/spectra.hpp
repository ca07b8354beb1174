// Eigenvalues and singular values, and the least squares that follow from them.
#pragma once
#include "triangles.hpp"

namespace tenet::linalg {

/// The parameter of `eigh` and `eigvalsh`: whether to read the upper triangle.
struct EighOptions {
  bool upper = false;
};
/// The parameter of `svd`: whether U and Vh are square, or have one vector for each singular value.
struct SvdOptions {
  bool full_matrices = true;
};
/// What `pinv` and `matrix_rank` take for zero: a singular value up to `atol`, or up to `rtol` of the greatest.
struct RankOptions {
  std::optional<double> atol{}, rtol{};
};
/// The parameter of `lstsq`: the share of the greatest singular value up to which one counts as zero.
struct LstsqOptions {
  std::optional<double> rcond{};
};

}  // namespace tenet::linalg

namespace tenet::detail {

/// What `lstsq` gives. The residuals, which are sums of squares, are empty unless each matrix is tall and of full rank.
template <class Solution, class Residuals, class Rank, class Values> struct LeastSquares {
  Solution solution;
  Residuals residuals;
  Rank rank;
  Values singular_values;
};

}  // namespace tenet::detail

namespace tenet::detail::inline TENET_TARGET {

inline constexpr char const* unconverged = "kept the solver's iteration from converging";

template <ScalarType S, Backend B> using RealOf = Tensor<real_dtype(S), B>;

struct Eigvalsh : OnMatrices<Eigvalsh, OfSquares<Side::least>> {
  static constexpr std::string_view name = "eigvalsh";
};

template <OneOf<Eigh, Eigvalsh> Op, ScalarType S, Backend B> auto solved(Op /*op*/, Tensor<S, B> const& given) {
  constexpr bool has_vectors = std::is_same_v<Op, Eigh>;
  auto const results = [](RealOf<S, B> const& values, [[maybe_unused]] Tensor<S, B> const& vectors) {
    if constexpr (has_vectors) return std::tuple{values, vectors};
    else return values;
  };
  if constexpr (!is_complex(S))
    if (auto const small = by_lanes(Eigh{}, given)) return results((*small)[0], (*small)[1]);
  ByColumns<S, B> const a{Op::name, given, true};
  a.clear_above();
  a.check_finite(Op::name);
  RealOf<S, B> const values = a.template vectors<real_dtype(S)>(a.rows);
  a.run(Op::name, unconverged, [&](auto& solver, int64_t i) {
    return solver.hermitian_eigen(has_vectors, a.rows, a[i], values.data() + i * a.rows);
  });
  return results(values, a.view());
}

/// `eigh` or `eigvalsh` from either triangle.
template <class Op> struct FromTriangle : Composed<FromTriangle<Op>> {
  static constexpr std::string_view name = Op::name;
  static constexpr Signature signature = Op::signature;
  static constexpr Gives gives = Op::gives;
  template <class A, class Upper> using Shaped = typename Op::template Shaped<A>;
  static auto named(auto const& values, auto const& vectors) { return Eigh::named(values, vectors); }

  template <class T> auto compose(T const& a, bool upper) const {
    auto found = Op{}(upper && a.dim() > 1 ? adjoint(a) : a);
    if constexpr (gives == Gives::fields) return std::tuple{found.eigenvalues, found.eigenvectors};
    else return found;
  }
};

struct Eig : OnMatrices<Eig, OfSquares<Side::least>, OfSquares<Side::rows, Side::least>> {
  static constexpr std::string_view name = "eig";
  static constexpr Gives gives = Gives::fields;
  static constexpr int differentiable_results = 2;
  static auto named(auto const& values, auto const& vectors) { return Eigh::named(values, vectors); }
};
struct Eigvals : OnMatrices<Eigvals, OfSquares<Side::least>> {
  static constexpr std::string_view name = "eigvals";
};

template <OneOf<Eig, Eigvals> Op, ScalarType S, Backend B> auto solved(Op /*op*/, Tensor<S, B> const& given) {
  constexpr bool has_vectors = std::is_same_v<Op, Eig>;
  ByColumns<S, B> const a{Op::name, given, true};
  a.check_finite(Op::name);
  auto values = a.template vectors<complex_dtype(S)>(a.rows);
  ByColumns<complex_dtype(S), B> const vectors{Op::name, a.batch, a.rows, has_vectors ? a.rows : 0, given.device()};
  a.run(Op::name, unconverged, [&](auto& solver, int64_t i) {
    return solver.general_eigen(a.rows, a[i], values.data() + i * a.rows, has_vectors ? vectors[i] : nullptr);
  });
  if constexpr (has_vectors) return std::tuple{values, vectors.view()};
  else return values;
}

/// The job is that of `Lapack::singular`.
template <ScalarType S, Backend B>
std::tuple<Tensor<S, B>, RealOf<S, B>, Tensor<S, B>> decomposed(std::string_view operation, Tensor<S, B> const& given,
                                                                char job) {
  if constexpr (!is_complex(S))
    if (auto const small = by_lanes(Svd{}, given)) return {(*small)[0], (*small)[1], (*small)[2]};
  if (!SolverFor<S, B>::takes_wide_matrices && given.dim() > 1 && given.size(-2) < given.size(-1)) {
    auto const [u, values, vh] = decomposed(operation, adjoint(given), job);
    return {adjoint(vh), values, adjoint(u)};
  }
  ByColumns<S, B> const a{operation, given};
  a.check_finite(operation);
  int const k = a.least(), reduced = job == 'N' ? 0 : k;
  ByColumns<S, B> const u{operation, a.batch, a.rows, job == 'A' ? a.rows : reduced, given.device()},
      vh{operation, a.batch, job == 'A' ? a.columns : reduced, a.columns, given.device()};
  RealOf<S, B> const values = a.template vectors<real_dtype(S)>(k);
  if (k == 0 && job == 'A') {
    u.view() = identity_beside(given, a.rows);
    vh.view() = identity_beside(given, a.columns);
  }
  a.run(operation, unconverged, [&](auto& solver, int64_t i) {
    return solver.singular(job, a.rows, a.columns, a[i], values.data() + i * k, u[i], vh[i]);
  });
  return {u.view(), values, vh.view()};
}

struct SvdOfWidth : OnMatrices<SvdOfWidth, OfMatrices<Side::rows, Side::any>, OfMatrices<Side::least>,
                               OfMatrices<Side::any, Side::columns>> {
  static constexpr std::string_view name = "svd";
  static constexpr Gives gives = Gives::fields;
  static constexpr int differentiable_results = 3;
  bool full;
  static auto named(auto const& u, auto const& s, auto const& vh) { return Svd::named(u, s, vh); }
};
struct Svdvals : OnMatrices<Svdvals, OfMatrices<Side::least>> {
  static constexpr std::string_view name = "svdvals";
};

template <OneOf<Svd, SvdOfWidth> Op, ScalarType S, Backend B> auto solved(Op op, Tensor<S, B> const& a) {
  return decomposed(Op::name, a, op.full ? 'A' : 'S');
}
template <ScalarType S, Backend B> auto solved(Svdvals /*op*/, Tensor<S, B> const& a) {
  return std::get<1>(decomposed(Svdvals::name, a, 'N'));
}

inline int64_t longest_side(Sizes const& sizes) {
  return sizes.size() < 2 ? 0 : larger(sizes.back(), sizes[sizes.ssize() - 2]);
}

/// The share of the greatest singular value that may be rounding. NumPy's grows with the longer side, which in f32
/// soon covers sound values. So there it stops growing, and a long matrix is decomposed in f64.
template <ScalarType S> double rounding_share(Sizes const& sizes) {
  int64_t const longest = longest_side(sizes), shortest = smaller(sizes.back(), sizes[sizes.ssize() - 2]);
  return epsilon_of<S> * static_cast<double>(real_dtype(S) == f64 ? longest : smaller(longest, larger(shortest, 128)));
}
inline bool is_long(Sizes const& sizes) { return longest_side(sizes) > 2048; }

template <ScalarType S> linalg::RankOptions settled(linalg::RankOptions const& options, Sizes const& sizes) {
  double const atol = options.atol.value_or(0);
  return {atol, options.rtol.value_or(atol > 0 ? 0 : rounding_share<S>(sizes))};
}

/// Which singular values of matrices of these sizes count as nonzero.
template <ScalarType R, Backend B>
auto significant(Tensor<R, B> const& values, Sizes const& sizes, linalg::RankOptions const& given) {
  auto const [atol, rtol] = settled<R>(given, sizes);
  return (values > clamp(values.narrow(-1, 0, smaller(values.size(-1), 1)) * rtol.value_or(0), atol.value_or(0)))
      .eval();
}

struct MatrixRank : OnMatrices<MatrixRank, OfMatrices<>> {
  static constexpr std::string_view name = "matrix_rank";
  static constexpr int differentiable_results = 0;
  linalg::RankOptions options;
};
template <ScalarType S, Backend B> Tensor<i64, B> solved(MatrixRank const& op, Tensor<S, B> const& a) {
  if constexpr (carry_dtype(S) != S)
    if (is_long(a.sizes()))
      return solved(MatrixRank{{}, settled<S>(op.options, a.sizes())}, a.template to<carry_dtype(S)>().eval());
  return sum(significant(std::get<1>(decomposed(MatrixRank::name, a, 'N')), a.sizes(), op.options), -1);
}

struct Pinv : OnMatrices<Pinv, OfMatrices<Side::columns, Side::rows>> {
  static constexpr std::string_view name = "pinv";
  linalg::RankOptions options;
};
template <ScalarType S, Backend B> Tensor<S, B> solved(Pinv const& op, Tensor<S, B> const& a) {
  if constexpr (carry_dtype(S) != S)
    if (is_long(a.sizes()))
      return solved(Pinv{{}, settled<S>(op.options, a.sizes())}, a.template to<carry_dtype(S)>().eval())
          .template to<S>();
  auto const [u, values, vh] = decomposed(Pinv::name, a, 'S');
  return matmul(adjoint(vh) * where(significant(values, a.sizes(), op.options), 1 / values, 0).eval().unsqueeze(-2),
                adjoint(u));
}

struct Unranked {
  static constexpr Extents apply(auto const&... /*shapes*/) { return Extents::any(); }
};

struct Lstsq : OnMatrices<Lstsq, rules::System<false>, Unranked, Unranked, Unranked> {
  static constexpr std::string_view name = "lstsq";
  static constexpr Gives gives = Gives::fields;
  linalg::LstsqOptions options;

  /// LAPACK reads a share outside (0, 1) as the precision.
  template <ScalarType S> [[nodiscard]] double cutoff(Sizes const& sizes) const {
    double const share = options.rcond.value_or(rounding_share<S>(sizes));
    return share > 0 && share < 1 ? share : epsilon_of<S>;
  }
  template <class... Field> static auto named(Field const&... fields) { return LeastSquares<Field...>{fields...}; }
};

/// The solutions, vectors as long as their errors, the ranks and the singular values. The `sides` are those of x's
/// columns that count, and have as many rows as a has rows or columns.
template <ScalarType S, Backend B>
auto fitted(ByColumns<S, B> const& a, [[maybe_unused]] ByColumns<S, B> const& x, Tensor<S, B> const& sides,
            real_t<S> cutoff) {
  if constexpr (requires { &SolverFor<S, B>::least_squares; }) {
    RealOf<S, B> const values = a.template vectors<real_dtype(S)>(a.least());
    auto const ranks = sides.template new_zeros<i32>(a.batch);
    a.run(Lstsq::name, unconverged, [&](auto& solver, int64_t i) {
      return solver.least_squares(a.rows, a.columns, x.columns, a[i], x[i], values.data() + i * a.least(), cutoff,
                                  ranks.data() + i);
    });
    return std::tuple{sides.narrow(-2, 0, a.columns), sides.narrow(-2, a.columns, sides.size(-2) - a.columns), ranks,
                      values};
  } else {
    // cuSOLVER has no such routine for matrices that may lack rank.
    auto const [u, values, vh] = decomposed(Lstsq::name, a.view(), 'S');
    auto const counts = significant(values, a.view().sizes(), {.rtol = cutoff});
    Tensor<S, B> const b = sides.narrow(-2, 0, a.rows);
    Tensor<S, B> const solution =
        matmul(adjoint(vh), where(counts, 1 / values, 0).eval().unsqueeze(-1) * matmul(adjoint(u), b));
    return std::tuple{solution, Tensor<S, B>{b - matmul(a.view(), solution)}, sum(counts, -1), values};
  }
}

template <ScalarType S, Backend B>
std::tuple<Tensor<S, B>, RealOf<S, B>, Tensor<i64, B>, RealOf<S, B>> solved(Lstsq const& op, Tensor<S, B> const& given,
                                                                            Tensor<S, B> const& b) {
  constexpr std::string_view name = Lstsq::name;
  SystemSizes const sizes{name, given.sizes(), b.sizes(), false};
  if constexpr (constexpr ScalarType C = carry_dtype(S); C != S) {
    if (is_long(given.sizes())) {
      auto const [solution, residuals, ranks, values] =
          solved(Lstsq{{}, {op.cutoff<S>(given.sizes())}}, given.template to<C>().eval(), b.template to<C>().eval());
      return {solution.template to<S>(), residuals.template to<f32>(), ranks, values.template to<f32>()};
    }
  }
  ByColumns<S, B> const a{name, given.expand(joined(sizes.batch, {-1, -1}))};
  int const longest = std::max(a.rows, a.columns);
  ByColumns<S, B> const x{name, a.batch, longest, larger(sizes.columns, 1), given.device()};
  Tensor<S, B> const sides = x.view().zero_().narrow(-1, 0, sizes.columns);
  sides.narrow(-2, 0, a.rows) = sizes.as_matrices(b);
  a.check_finite(name);
  x.check_finite(name, "has a right side that holds");

  auto const cutoff = static_cast<real_t<S>>(op.cutoff<S>(given.sizes()));
  auto const [solution, errors, ranks, values] = fitted(a, x, sides, cutoff);
  bool const has_residuals = a.rows > a.columns && all(ranks == a.columns).item();
  return {sizes.as_given(solution), has_residuals ? RealOf<S, B>{sum(square(abs(errors)), -2)} : values.new_empty({0}),
          ranks.template to<i64>(), values};
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::linalg::inline TENET_TARGET {

/// A Hermitian matrix's eigenvalues and eigenvectors, from the triangle that the options name.
[[nodiscard]] auto eigh(detail::TensorArg auto const& a, EighOptions options) {
  return detail::dispatch(detail::FromTriangle<detail::Eigh>{}, a, options.upper);
}
/// The eigenvalues that `eigh` gives.
[[nodiscard]] auto eigvalsh(detail::TensorArg auto const& a, EighOptions options = {}) {
  return detail::dispatch(detail::FromTriangle<detail::Eigvalsh>{}, a, options.upper);
}
/// The complex eigenvalues, in no order, and eigenvectors of any square matrix.
[[nodiscard]] auto eig(detail::TensorArg auto const& a) { return detail::dispatch(detail::Eig{}, a); }
/// The eigenvalues that `eig` gives.
[[nodiscard]] auto eigvals(detail::TensorArg auto const& a) { return detail::dispatch(detail::Eigvals{}, a); }
/// The singular value decomposition, with square or thin factors.
[[nodiscard]] auto svd(detail::TensorArg auto const& a, SvdOptions options) {
  return detail::dispatch(detail::SvdOfWidth{{}, options.full_matrices}, a);
}
/// The singular values that `svd` gives.
[[nodiscard]] auto svdvals(detail::TensorArg auto const& a) { return detail::dispatch(detail::Svdvals{}, a); }
/// The number of singular values that are not as good as zero.
[[nodiscard]] auto matrix_rank(detail::TensorArg auto const& a, RankOptions const& options = {}) {
  return detail::dispatch(detail::MatrixRank{{}, options}, a);
}
/// The Moore-Penrose pseudoinverse.
[[nodiscard]] auto pinv(detail::TensorArg auto const& a, RankOptions const& options = {}) {
  return detail::dispatch(detail::Pinv{{}, options}, a);
}
/// The shortest x that brings `matmul(a, x)` nearest to b.
[[nodiscard]] auto lstsq(detail::TensorArg auto const& a, detail::TensorArg auto const& b,
                         LstsqOptions const& options = {}) {
  return detail::dispatch(detail::Lstsq{{}, options}, a, b);
}

TENET_USES_UP(eigvalsh)
TENET_USES_UP(eig)
TENET_USES_UP(eigvals)
TENET_USES_UP(svdvals)
TENET_USES_UP(matrix_rank)
TENET_USES_UP(pinv)
TENET_USES_UP(lstsq)

}  // namespace tenet::linalg::inline TENET_TARGET
