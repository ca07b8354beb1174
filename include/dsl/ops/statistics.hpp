// Reductions that are built from several passes over their expression.
#pragma once
#include "pointwise/exponential.hpp"
#include "reduction.hpp"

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

struct SquaredMagnitude : Pointwise<SquaredMagnitude, Yields::real> {
  static constexpr std::string_view name = "square";
  template <class V> TENET_LANE static auto apply(V x) {
    if constexpr (lane::ComplexValued<V>) return x.re * x.re + x.im * x.im;
    else return x * x;
  }
};

template <bool Root> struct Spread : Reducer<Spread<Root>> {
  static constexpr std::string_view name = Root ? "std" : "var";
  static constexpr Signature signature = reducing(domain::inexact);

  // Two passes in double: the mean is taken out before squaring, so nothing cancels.
  template <ScalarType S, Backend B, class Node>
  static auto reduce(Lazy<Node> x, Reduction const& shape, VarianceOptions options = {}) {
    auto const wide = promoted<carry_dtype(S)>(std::move(x));
    auto const mean = finish<carry_dtype(S), B>(folded<SumFold, B>(wide, keeping_dims(shape)) / shape.count);
    auto const squares = lazily(SquaredMagnitude{}, wide - load<carry_dtype(S)>(mean.handle));
    double const freedom = std::fmax(0, static_cast<double>(shape.count) - options.correction);
    auto variance = folded<SumFold, B>(squares, shape) / freedom;
    if constexpr (Root) return finish<real_dtype(S), B>(lazily(Sqrt{}, std::move(variance)));
    else return finish<real_dtype(S), B>(std::move(variance));
  }
};

using Variance = Spread<false>;
using Deviation = Spread<true>;

/// What to subtract before exp so that it cannot overflow: the greatest value, unless that is infinite.
struct FiniteOrZero : Pointwise<FiniteOrZero> {
  static constexpr std::string_view name = "logsumexp";
  template <class V> TENET_LANE static V apply(V x) { return blend(is_infinite(x), V{0}, x); }
};

struct Logsumexp : Reducer<Logsumexp> {
  static constexpr std::string_view name = "logsumexp";
  static constexpr Signature signature = reducing(domain::real, Lift::to_floating);

  template <ScalarType S, Backend B, class Node> static auto reduce(Lazy<Node> x, Reduction const& shape) {
    constexpr ScalarType C = compute_dtype(S);
    auto const values = widened(std::move(x));
    Handle const shift = evaluate<B>(lazily(FiniteOrZero{}, folded<MaxFold, B>(values, keeping_dims(shape))));
    auto total = folded<SumFold, B>(lazily(Exp{}, values - load<C>(shift)), shape);
    return finish<S, B>(lazily(Log{}, std::move(total)) + load<C>(restride::try_reshape(shift, shape.result)));
  }
};

struct VectorNorm : Reducer<VectorNorm> {
  static constexpr std::string_view name = "vector_norm";
  static constexpr Signature signature = reducing(domain::inexact);

  template <ScalarType S, Backend B, class Node>
  static Held<real_dtype(S)> reduce(Lazy<Node> x, Reduction const& shape, NormOptions options = {}) {
    constexpr ScalarType R = real_dtype(S);
    double const ord = options.ord;
    auto const values = widened(std::move(x));
    if (ord == 2) return finish<R, B>(lazily(Sqrt{}, folded<SumFold, B>(lazily(SquaredMagnitude{}, values), shape)));
    auto const lengths = lazily(Abs{}, values);
    if (ord == 1) return finish<R, B>(folded<SumFold, B>(lengths, shape));
    if (ord == 0)
      return finish<R, B>(
          folded<SumFold, B>(cast<compute_dtype(R)>(cast<boolean>(Bare<decltype(lengths)>{lengths})), shape));
    if (ord < 0 || std::isinf(ord)) check_not_empty(name, shape);
    if (std::isinf(ord))
      return finish<R, B>(ord > 0 ? folded<MaxFold, B>(lengths, shape) : folded<MinFold, B>(lengths, shape));
    return finish<R, B>(lazily(Pow{}, folded<SumFold, B>(lazily(Pow{}, lengths, ord), shape), 1 / ord));
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::inline TENET_TARGET {

/// The variance, with Bessel's correction unless told otherwise.
TENET_REDUCTION_WITH(var, Variance, VarianceOptions)
/// The square root of `var`.
TENET_REDUCTION_WITH(stddev, Deviation, VarianceOptions)
/// The p-norm, by default the Euclidean one.
TENET_REDUCTION_WITH(vector_norm, VectorNorm, NormOptions)
/// log(sum(exp(x))), without overflow on the way.
TENET_REDUCTION(logsumexp, Logsumexp)

}  // namespace tenet::inline TENET_TARGET

namespace tenet::detail::base {

template <class Self> struct StatisticsMembers {
  TENET_REDUCTION_MEMBER_WITH(var, var, VarianceOptions)
  TENET_REDUCTION_MEMBER_WITH(std, stddev, VarianceOptions)
  TENET_REDUCTION_MEMBER(logsumexp)
};

}  // namespace tenet::detail::base
