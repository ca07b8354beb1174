// Reductions of a Fixed, and operations along a dim.
#pragma once
#include "../ops/reduce/softmax.hpp"
#include "../ops/reduce/sums.hpp"
#include "../ops/statistics/spread.hpp"
#include "lines.hpp"
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

// What each reduction makes of one line.

TENET_INLINE constexpr auto reduced(Sum /*op*/, auto const& x) { return folded<SumFold>(x); }
TENET_INLINE constexpr auto reduced(CountNonzero /*op*/, auto const& x) { return folded<SumFold>(x); }
TENET_INLINE constexpr auto reduced(Prod /*op*/, auto const& x) { return product_of(x); }
TENET_INLINE constexpr auto reduced(Mean /*op*/, auto const& x) { return average(x); }
template <bool Greatest> TENET_INLINE constexpr auto reduced(Extreme<Greatest> /*op*/, auto const& x) {
  return extreme_of<Greatest>(x);
}
template <bool Any> TENET_INLINE constexpr auto reduced(Truth<Any> /*op*/, auto const& x) {
  return extreme_of<Any>(x.map([](auto const& each) TENET_INLINE_LAMBDA { return each != 0; }));
}

template <class V, int Count> TENET_INLINE constexpr V reduced(Nansum /*op*/, Line<V, Count> const& x) {
  return folded<SumFold>(x.map([](V const& each) TENET_INLINE_LAMBDA { return NanAsZero::apply(each); }));
}

template <class V, int Count> TENET_INLINE constexpr V reduced(Logsumexp /*op*/, Line<V, Count> const& x) {
  V const shift = shift_of(x);
  return log_total(x, shift) + shift;
}

template <bool Root, class V, int Count>
TENET_INLINE constexpr V reduced(Spread<Root> /*op*/, Line<V, Count> x, VarianceOptions options = {}) {
  // Far from zero the mean's own rounding matters, so a second pass takes out what it missed.
  repeat<2>([&](int /*pass*/) TENET_INLINE_LAMBDA {
    x = x.map([mean = average(x)](V const& each) TENET_INLINE_LAMBDA { return each - mean; });
  });
  V const freedom = Count > options.correction ? Count - options.correction : 0, variance = sum_of_squares(x) / freedom;
  if (!Root && !any_lane(is_infinite(variance))) return variance;
  V const deviation = length(x) / sqrt(freedom);
  return Root ? deviation : blend(is_infinite(variance), deviation * deviation, variance);
}

template <class V, int Count> TENET_NOINLINE_ON_HOST constexpr V other_norm(Line<V, Count> x, double ord) {
  auto const sizes = x.map([](V const& each) { return applied(Abs{}, each); });
  if (ord == 1) return folded<SumFold>(sizes);
  if (ord == 0) return folded<SumFold>(sizes.map([](V const& each) { return blend(each != 0, V{1}, V{0}); }));
  V const extreme = ord > 0 ? extreme_of<true>(sizes) : extreme_of<false>(sizes);
  if (ord == lane::infinity<double> || ord == -lane::infinity<double>) return extreme;
  // A power between -1 and 1 stays in range by itself.
  V const unit = ord > 1 || ord < -1 ? as_cell<V>(UsableOrOne::apply(primal(extreme))) : V{1};
  return pow(folded<SumFold>(sizes.map([&](V const& each) { return pow(each / unit, V{ord}); })), V{1 / ord}) * unit;
}

TENET_INLINE constexpr auto reduced(VectorNorm /*op*/, auto const& x) { return length(x); }
TENET_INLINE constexpr auto reduced(VectorNorm /*op*/, auto const& x, NormOptions options) {
  return options.ord == 2 ? length(x) : other_norm(x, options.ord);
}

template <bool Greatest, class V, int Count>
TENET_INLINE constexpr auto reduced(Located<Greatest, false> /*op*/, Line<V, Count> const& x) {
  using Position = Retyped<V, i64>;
  Primal<V> best = primal(x.at[0]);
  Position position = 0;
  repeat_from<Count>(1, [&](int i) TENET_INLINE_LAMBDA {
    auto const beats = ExtremeFold<Greatest>::beats(primal(x.at[i]), best);
    best = blend(beats, primal(x.at[i]), best);
    position = blend(beats, Position{i}, position);
  });
  return position;
}

/// The value at that position, which alone has the derivative.
template <bool Greatest, class V, int Count>
TENET_INLINE constexpr V reduced(Located<Greatest, true> /*op*/, Line<V, Count> const& x) {
  V best = x.at[0];
  repeat_from<Count>(
      1, [&](int i) TENET_INLINE_LAMBDA { best = blend(ExtremeFold<Greatest>::beats(x.at[i], best), x.at[i], best); });
  return best;
}

/// The lines of x along some dims.
template <class X, class Dims> struct Lines {
  using Across = Places<AlongDims<false>, shape_of<X>, Dims>;
  using Along = Places<AlongDims<true>, shape_of<X>, Dims>;

  /// Line `number`, as an op that runs in dtype S sees it, in dtype R.
  template <ScalarType S, ScalarType R> TENET_INLINE static constexpr auto read(X const& x, int number) {
    return Line<CellFor<R, X>, Along::count>::of([&](int i) TENET_INLINE_LAMBDA {
      return as_cell<CellFor<R, X>>(cell<CellFor<S, X>>(x, Across::at(number) + Along::at(i)));
    });
  }
};

template <class Op> inline constexpr bool widens = OneOf<Op, Sum, Nansum, Prod, CountNonzero, Cumsum, Cumprod>;

template <class Op, ScalarType S> inline constexpr ScalarType line_dtype = widens<Op> ? total_dtype(S) : S;
template <class Op, ScalarType S> inline constexpr ScalarType reduced_dtype = line_dtype<Op, S>;
template <bool Any, ScalarType S> inline constexpr ScalarType reduced_dtype<Truth<Any>, S> = S == u8 ? u8 : boolean;
template <bool Greatest, ScalarType S> inline constexpr ScalarType reduced_dtype<Located<Greatest, false>, S> = i64;

template <class Op, ScalarType S, FixedShape Sh, class X, class Dims, class... Options>
  requires std::is_base_of_v<Reducer<Op>, Op>
TENET_INLINE constexpr auto compute(Op op, Outcome<S, Sh> outcome, X const& x, Dims dims, auto keep,
                                    Options const&... options) {
  using Own = Lines<X, Dims>;
  auto const values = tabulate<reduced_dtype<Op, S>, Sh, Own::Along::count>([&](int i) TENET_INLINE_LAMBDA {
    return reduced(op, Own::template read<S, line_dtype<Op, S>>(x, i), options...);
  });
  if constexpr (Op::gives == Gives::fields)
    return Op::named(values, compute(Located<std::is_same_v<Op, MaxAlong>, false>{}, outcome, x, dims, keep));
  else return values;
}

// What each operation along a dim makes of one line.

template <class V, int Count> TENET_INLINE constexpr auto along(Softmax /*op*/, Line<V, Count> const& x) {
  auto const weights = x.map([shift = shift_of(x)](V const& each) TENET_INLINE_LAMBDA { return exp(each - shift); });
  V const total = folded<SumFold>(weights), scale = blend(is_infinite(total), total - total, V{1} / total);
  return weights.map([&](V const& weight) TENET_INLINE_LAMBDA { return weight * scale; });
}

template <class V, int Count> TENET_INLINE constexpr auto along(LogSoftmax /*op*/, Line<V, Count> const& x) {
  V const shift = shift_of(x), total = log_total(x, shift), rest = blend(is_infinite(total), total - total, total);
  return x.map([&](V const& each) TENET_INLINE_LAMBDA { return each - shift - rest; });
}

template <class Op, class Fold, class V, int Count>
TENET_INLINE constexpr auto along(Running<Op, Fold> /*op*/, Line<V, Count> x) {
  auto total = as_cell<Carried<V>>(x.at[0]);
  repeat_from<Count>(1, [&](int i) TENET_INLINE_LAMBDA {
    total = Fold::merge(total, as_cell<Carried<V>>(x.at[i]));
    x.at[i] = as_cell<V>(total);
  });
  return x;
}

template <class Op>
concept AlongLines = requires(Line<Vec<float, 1>, 1> x) { along(Op{}, x); };

template <AlongLines Op, ScalarType S, FixedShape Sh, class X, auto Dim>
TENET_INLINE constexpr auto compute(Op op, Outcome<S, Sh> /*outcome*/, X const& x, Static<Dim> /*dims*/) {
  using Own = Lines<X, Static<Dim>>;
  SmallOf<line_dtype<Op, S>, CellOf<X>, Sh> result{base::Unset{}};
  repeat<Own::Across::count, 16 * Own::Along::count>([&](int number) TENET_INLINE_LAMBDA {
    auto const line = along(op, Own::template read<S, line_dtype<Op, S>>(x, number));
    repeat<Own::Along::count>(
        [&](int i) TENET_INLINE_LAMBDA { set_cell(result, Own::Across::at(number) + Own::Along::at(i), line.at[i]); });
  });
  return result;
}

/// These keep the shape, so their dim may come at run time.
template <int Dim = 0, AlongLines Op, ScalarType S, FixedShape Sh, class X>
auto compute(Op op, Outcome<S, Sh> outcome, X const& x, Sizes const& dims) {
  int64_t const dim = wrap_dim(Op::name, dims[0], X::dim());
  if constexpr (Dim + 1 < X::dim())
    if (dim != Dim) return compute<Dim + 1>(op, outcome, x, dims);
  return compute(op, outcome, x, Static<Dim>{});
}

template <ScalarType S, class Sh, class A, class B>
TENET_INLINE constexpr bool compute(Equal /*op*/, Outcome<S, Sh> /*outcome*/, [[maybe_unused]] A const& a,
                                    [[maybe_unused]] B const& b) {
  if constexpr (std::is_same_v<shape_of<A>, shape_of<B>>) return ::tenet::all(a == b).template item<bool>();
  else return false;
}

template <ScalarType S, class Sh>
TENET_INLINE constexpr bool compute(AllClose op, Outcome<S, Sh> /*outcome*/, auto const& a, auto const& b) {
  return ::tenet::all(::tenet::isclose(a, b, op.tolerance)).template item<bool>();
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed
