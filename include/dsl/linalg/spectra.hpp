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
/// What `lstsq` gives. The residuals, which are sums of squares, are empty unless each matrix is tall and of full rank.
template <class Solution, class Residuals, class Rank, class Values> struct LeastSquares {
  Solution solution;
  Residuals residuals;
  Rank rank;
  Values singular_values;
};

}  // namespace tenet::linalg

namespace tenet::detail::inline TENET_TARGET {

inline constexpr char const* unconverged = "kept LAPACK's iteration from converging";

template <ScalarType S> using RealOf = Tensor<real_dtype(S)>;

struct Eigvalsh : OnMatrices<Eigvalsh, OfSquares<Side::least>> {
  static constexpr std::string_view name = "eigvalsh";
};

template <OneOf<Eigh, Eigvalsh> Op, ScalarType S> auto solved_on_host(Op /*op*/, Tensor<S> const& given) {
  constexpr bool has_vectors = std::is_same_v<Op, Eigh>;
  auto const results = [](RealOf<S> const& values, [[maybe_unused]] Tensor<S> const& vectors) {
    if constexpr (has_vectors) return std::tuple{values, vectors};
    else return values;
  };
  if constexpr (!is_complex(S))
    if (auto const small = by_lanes(Eigh{}, given)) return results((*small)[0], (*small)[1]);
  ByColumns<S> const a{Op::name, given, true};
  for (int64_t column = 0; column < product(a.batch) * a.columns; ++column)
    std::fill_n(a[0] + column * a.rows, column % a.columns, 0);
  a.check_finite(Op::name);
  RealOf<S> const values = empty<real_dtype(S)>(joined(a.batch, {a.rows}));
  a.run(Op::name, unconverged, [&](int64_t i) {
    return LapackFor<S>::hermitian_eigen(has_vectors, a.rows, a[i], values.data() + i * a.rows);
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

template <OneOf<Eig, Eigvals> Op, ScalarType S> auto solved_on_host(Op /*op*/, Tensor<S> const& given) {
  constexpr bool has_vectors = std::is_same_v<Op, Eig>;
  ByColumns<S> const a{Op::name, given, true};
  a.check_finite(Op::name);
  auto values = empty<complex_dtype(S)>(joined(a.batch, {a.rows}));
  ByColumns<complex_dtype(S)> const vectors{Op::name, a.batch, a.rows, has_vectors ? a.rows : 0};
  a.run(Op::name, unconverged, [&](int64_t i) {
    return LapackFor<S>::general_eigen(a.rows, a[i], values.data() + i * a.rows, has_vectors ? vectors[i] : nullptr);
  });
  if constexpr (has_vectors) return std::tuple{values, vectors.view()};
  else return values;
}

/// The job is that of `Lapack::singular`.
template <ScalarType S>
std::tuple<Tensor<S>, RealOf<S>, Tensor<S>> decomposed(std::string_view operation, Tensor<S> const& given, char job) {
  if constexpr (!is_complex(S))
    if (auto const small = by_lanes(Svd{}, given)) return {(*small)[0], (*small)[1], (*small)[2]};
  ByColumns<S> const a{operation, given};
  a.check_finite(operation);
  int const k = a.least(), reduced = job == 'N' ? 0 : k;
  ByColumns<S> const u{operation, a.batch, a.rows, job == 'A' ? a.rows : reduced},
      vh{operation, a.batch, job == 'A' ? a.columns : reduced, a.columns};
  RealOf<S> const values = empty<real_dtype(S)>(joined(a.batch, {k}));
  if (k == 0 && job == 'A') {
    u.view() = eye<S>(a.rows);
    vh.view() = eye<S>(a.columns);
  }
  a.run(operation, unconverged, [&](int64_t i) {
    return LapackFor<S>::singular(job, a.rows, a.columns, a[i], values.data() + i * k, u[i], vh[i]);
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

template <OneOf<Svd, SvdOfWidth> Op, ScalarType S> auto solved_on_host(Op op, Tensor<S> const& a) {
  return decomposed(Op::name, a, op.full ? 'A' : 'S');
}
template <ScalarType S> auto solved_on_host(Svdvals /*op*/, Tensor<S> const& a) {
  return std::get<1>(decomposed(Svdvals::name, a, 'N'));
}

/// Which singular values count as nonzero. By default that is those above the rounding of the greatest.
template <ScalarType R>
auto significant(Tensor<R> const& values, Sizes const& sizes, linalg::RankOptions const& options) {
  double const atol = options.atol.value_or(0),
               longest = static_cast<double>(larger(sizes.back(), sizes[sizes.ssize() - 2]));
  double const rtol = options.rtol.value_or(atol > 0 ? 0 : epsilon_of<R> * longest);
  return (values > clamp(values.narrow(-1, 0, smaller(values.size(-1), 1)) * rtol, atol)).eval();
}

struct MatrixRank : OnMatrices<MatrixRank, OfMatrices<>> {
  static constexpr std::string_view name = "matrix_rank";
  static constexpr int differentiable_results = 0;
  linalg::RankOptions options;
};
template <ScalarType S> auto solved_on_host(MatrixRank const& op, Tensor<S> const& a) {
  return sum(significant(std::get<1>(decomposed(MatrixRank::name, a, 'N')), a.sizes(), op.options), -1);
}

struct Pinv : OnMatrices<Pinv, OfMatrices<Side::columns, Side::rows>> {
  static constexpr std::string_view name = "pinv";
  linalg::RankOptions options;
};
template <ScalarType S> Tensor<S> solved_on_host(Pinv const& op, Tensor<S> const& a) {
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
  [[nodiscard]] double cutoff(double precision, Sizes const& sizes) const {
    double const share =
        options.rcond.value_or(precision * static_cast<double>(larger(sizes.back(), sizes[sizes.ssize() - 2])));
    return share > 0 && share < 1 ? share : precision;
  }
  template <class... Field> static auto named(Field const&... fields) {
    return linalg::LeastSquares<Field...>{fields...};
  }
};

template <ScalarType S> auto solved_on_host(Lstsq const& op, Tensor<S> const& given, Tensor<S> const& b) {
  constexpr std::string_view name = Lstsq::name;
  SystemSizes const sizes{name, given.sizes(), b.sizes(), false};
  ByColumns<S> const a{name, given.expand(joined(sizes.batch, {-1, -1}))};
  int const longest = std::max(a.rows, a.columns);
  ByColumns<S> const x{name, a.batch, longest, larger(sizes.columns, 1)};
  Tensor<S> const sides = x.view().zero_().narrow(-1, 0, sizes.columns);
  sides.narrow(-2, 0, a.rows) = sizes.as_matrices(b);
  a.check_finite(name);
  x.check_finite(name, "has a right side that holds");

  RealOf<S> const values = empty<real_dtype(S)>(joined(a.batch, {a.least()}));
  auto const ranks = given.template new_zeros<i32>(a.batch);
  auto const cutoff = static_cast<real_t<S>>(op.cutoff(epsilon_of<S>, given.sizes()));
  a.run(name, unconverged, [&](int64_t i) {
    return LapackFor<S>::least_squares(a.rows, a.columns, x.columns, a[i], x[i], values.data() + i * a.least(), cutoff,
                                       ranks.data() + i);
  });
  RealOf<S> residuals;
  if (a.rows > a.columns && all(ranks == a.columns).item())
    residuals = sum(square(abs(sides.narrow(-2, a.columns, a.rows - a.columns))), -2);
  return std::tuple{sizes.as_given(sides.narrow(-2, 0, a.columns)), residuals, ranks.template to<i64>(), values};
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::linalg::inline TENET_TARGET {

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

}  // namespace tenet::linalg::inline TENET_TARGET
