// Reductions that are built from several passes over their expression.
#pragma once
#include "../pointwise/power.hpp"
#include "../reduce/means.hpp"

namespace tenet {

/// The parameter of `var` and `stddev`, which divide by max(0, n - correction).
struct VarianceOptions {
  double correction = 1;
};

/// The parameter of `vector_norm`: any real order, or an infinity.
struct NormOptions {
  double ord = 2;
};

}  // namespace tenet

namespace tenet::detail::inline TENET_TARGET {

template <bool Root> struct Spread : Reducer<Spread<Root>> {
  static constexpr std::string_view name = Root ? "std" : "var";
  static constexpr Signature signature = reducing(domain::inexact);

  // Two passes in double: the mean is taken out before squaring, so nothing cancels.
  template <ScalarType S, Backend B, class Node>
  static auto reduce(Lazy<Node> x, Reduction const& shape, VarianceOptions options = {}) {
    constexpr ScalarType W = carry_dtype(S);
    auto const wide = promoted<W>(std::move(x));
    Handle const mean = mean_of < MeanOf::values, W, B, W != S > (wide, keeping_dims(shape), shape.count).handle;
    return mean_of < Root ? MeanOf::squares_rooted : MeanOf::squares, real_dtype(S), B,
           W != S > (wide - load<W>(mean), shape, std::fmax(0, static_cast<double>(shape.count) - options.correction));
  }
};

using Variance = Spread<false>;
using Deviation = Spread<true>;

/// What to subtract before exp so that it cannot overflow: the greatest value, unless that is infinite.
struct FiniteOrZero : Pointwise<FiniteOrZero> {
  static constexpr std::string_view name = "logsumexp";
  template <class V> TENET_LANE static V apply(V x) { return blend(is_infinite(x), V{0}, x); }
};

/// exp(x) as a pair: the imaginary part counts the terms that are exactly 1, which would swamp the others in one sum.
struct ExpApartFromOne : Pointwise<ExpApartFromOne> {
  static constexpr std::string_view name = "logsumexp";
  template <class V> TENET_LANE static lane::Complex<V> apply(V x) {
    return {blend(x == 0, V{0}, exp(x)), blend(x == 0, V{1}, V{0})};
  }
};

struct LogOfPair : Pointwise<LogOfPair, Yields::real> {
  static constexpr std::string_view name = "logsumexp";
  template <class Z> TENET_LANE static auto apply(Z total) { return log1p(total.re + (total.im - 1)); }
};

struct Logsumexp : Reducer<Logsumexp> {
  static constexpr std::string_view name = "logsumexp";
  static constexpr Signature signature = reducing(domain::real, Lift::to_floating);

  template <ScalarType S, Backend B, class Node> static auto reduce(Lazy<Node> x, Reduction const& shape) {
    constexpr ScalarType C = compute_dtype(S);
    auto const values = widened(std::move(x));
    Handle const shift = evaluate<B>(lazily(FiniteOrZero{}, folded<MaxFold, B>(values, keeping_dims(shape))));
    auto total =
        folded<SumFold, B>(combine < C == f64 ? c128 : c64 > (ExpApartFromOne{}, values - load<C>(shift)), shape);
    return finish<S, B>(lazily(LogOfPair{}, std::move(total)) + load<C>(restride::try_reshape(shift, shape.result)));
  }
};

/// What to divide by so that no power overflows: the length that counts most, if that can be divided by.
struct UsableOrOne : Pointwise<UsableOrOne> {
  static constexpr std::string_view name = "vector_norm";
  template <class V> TENET_LANE static V apply(V x) { return blend((x > 0) & ~is_infinite(x), x, V{1}); }
};

template <ScalarType S, Backend B, class Node>
HandleOf<real_dtype(S)> norm_of(Lazy<Node> x, Reduction const& shape, double ord) {
  constexpr ScalarType R = real_dtype(S);
  auto const values = widened(std::move(x));
  if (ord == 2) return mean_of<MeanOf::squares_rooted, R, B>(values, shape, 1);
  auto const lengths = lazily(Abs{}, values);
  if (ord == 1) return finish<R, B>(folded<SumFold, B>(lengths, shape));
  if (ord == 0)
    return finish<R, B>(
        folded<SumFold, B>(cast<compute_dtype(R)>(cast<boolean>(Bare<decltype(lengths)>{lengths})), shape));
  if (ord < 0 || std::isinf(ord)) check_not_empty("vector_norm", shape);
  constexpr ScalarType C = compute_dtype(R);
  // A power between -1 and 1 stays in range by itself.
  Handle const extreme = std::abs(ord) <= 1 ? filled<B>(C, shape.result, shape.device, 1)
                         : ord > 0          ? fold<MaxFold, B>(lengths, shape)
                                            : fold<MinFold, B>(lengths, shape);
  if (std::isinf(ord)) return finish<R, B>(load<C>(extreme));
  Handle const unit = evaluate<B>(lazily(UsableOrOne{}, load<C>(extreme)));
  auto total = folded<SumFold, B>(lazily(Pow{}, lengths / load<C>(reshaped<B>(unit, shape.kept)), ord), shape);
  return finish<R, B>(lazily(Pow{}, std::move(total), 1 / ord) * load<C>(unit));
}

struct VectorNorm : Reducer<VectorNorm> {
  static constexpr std::string_view name = "vector_norm";
  static constexpr Signature signature = reducing(domain::inexact);

  template <ScalarType S, Backend B, class Node> static auto reduce(Lazy<Node> x, Reduction const& shape) {
    return mean_of<MeanOf::squares_rooted, real_dtype(S), B>(widened(std::move(x)), shape, 1);
  }
  template <ScalarType S, Backend B, class Node>
  static HandleOf<real_dtype(S)> reduce(Lazy<Node> x, Reduction const& shape, NormOptions options) {
    return norm_of<S, B>(std::move(x), shape, options.ord);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The variance, with Bessel's correction unless told otherwise.
TENET_REDUCTION_WITH(var, Variance, VarianceOptions)
/// The square root of `var`.
TENET_REDUCTION_WITH(stddev, Deviation, VarianceOptions)
/// The p-norm, by default the Euclidean one.
TENET_REDUCTION_WITH(vector_norm, VectorNorm, NormOptions)
/// log(sum(exp(x))), without overflow on the way.
TENET_REDUCTION(logsumexp, Logsumexp)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {

template <class Self> struct StatisticsMembers {
  TENET_REDUCTION_MEMBER_WITH(var, var, VarianceOptions)
  TENET_REDUCTION_MEMBER_WITH(std, stddev, VarianceOptions)
  TENET_REDUCTION_MEMBER(logsumexp)
};

}  // namespace tenet::detail::base
