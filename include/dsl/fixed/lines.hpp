// Folds over a line of cells, which keep their range and their digits as those of tensors do.
#pragma once
#include "../ops/statistics/spread.hpp"
#include "compound.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

template <class V, int Count> struct Line {
  V at[std::size_t{Count}];

  template <class F> TENET_INLINE static constexpr Line of(F const& f) {
    Line line;
    repeat<Count, work_of<V>>([&](int i) TENET_INLINE_LAMBDA { line.at[i] = f(i); });
    return line;
  }
  template <class F> [[nodiscard]] TENET_INLINE constexpr auto map(F const& f) const {
    return Line<decltype(f(at[0])), Count>::of([&](int i) TENET_INLINE_LAMBDA { return f(at[i]); });
  }
};

/// Folds `term(i)` for Count numbers from `first`: a few in turn, by `step(total, i)`, and more pairwise.
template <class Fold, int Count> TENET_INLINE constexpr auto fold_from(int first, auto const& term, auto const& step) {
  constexpr int in_turn = 8, half = Count / 2;
  if constexpr (Count > 8 * in_turn) {
    // As a loop, so that a long line does not make long code.
    constexpr int parts = Count / in_turn;
    auto const totals = Line<decltype(term(0)), parts>::of(
        [&](int part) TENET_INLINE_LAMBDA { return fold_from<Fold, in_turn>(first + part * in_turn, term, step); });
    auto const total = fold_from<Fold, parts>(
        0, [&](int i) TENET_INLINE_LAMBDA { return totals.at[i]; },
        [&](auto const& sum, int i) TENET_INLINE_LAMBDA { return Fold::merge(sum, totals.at[i]); });
    if constexpr (Count % in_turn == 0) return total;
    else return Fold::merge(total, fold_from<Fold, Count % in_turn>(first + parts * in_turn, term, step));
  } else if constexpr (Count > in_turn) {
    return Fold::merge(fold_from<Fold, half>(first, term, step),
                       fold_from<Fold, Count - half>(first + half, term, step));
  } else {
    auto total = term(first);
    repeat_from<Count>(1, [&](int i) TENET_INLINE_LAMBDA { total = step(total, first + i); });
    return total;
  }
}

template <class Fold, class V, int Count> TENET_INLINE constexpr V folded(Line<V, Count> const& x) {
  return fold_from<Fold, Count>(
      0, [&](int i) TENET_INLINE_LAMBDA { return x.at[i]; },
      [&](V const& total, int i) TENET_INLINE_LAMBDA { return Fold::merge(total, x.at[i]); });
}

/// The sum of `a(i) * b(i)`.
template <int Count> TENET_INLINE constexpr auto inner_product(auto const& a, auto const& b) {
  return fold_from<SumFold, Count>(
      0, [&](int i) TENET_INLINE_LAMBDA { return a(i) * b(i); },
      [&](auto const& total, int i) TENET_INLINE_LAMBDA { return multiply_add(a(i), b(i), total); });
}

template <class V, int Count> TENET_INLINE constexpr V sum_of_squares(Line<V, Count> const& x) {
  auto const own = [&](int i) TENET_INLINE_LAMBDA { return x.at[i]; };
  return inner_product<Count>(own, own);
}

template <class V> TENET_INLINE constexpr auto lies_within(V const& x, double low, double high) {
  return (x >= low) & (x <= high);
}

template <class V, int Count>
[[gnu::cold]] TENET_NOINLINE_ON_HOST constexpr V rescaled_length(Line<V, Count> const& x, V squares) {
  using By = Rescaling<typename V::value_type>;
  V const scale = blend(squares < By::least_total, V{By::up}, blend(is_infinite(squares), V{By::down}, V{1}));
  squares = sum_of_squares(x.map([&](V const& each) { return each * scale; }));
  // At zero, this also gives the derivative zero.
  return blend(squares == 0, V{0}, sqrt(squares) / scale);
}

/// The Euclidean norm.
template <class V, int Count> TENET_INLINE constexpr V length(Line<V, Count> const& x) {
  using T = typename V::value_type;
  V const squares = sum_of_squares(x);
  if (!any_lane(~lies_within(squares, Rescaling<T>::least_total, lane::highest<T>))) [[likely]]
    return sqrt(squares);
  // A copy, so that the line itself can stay in registers.
  return rescaled_length(x.map(Unchanged{}), squares);
}

template <class V, int Count> TENET_INLINE constexpr V average(Line<V, Count> const& x) {
  V const mean = folded<SumFold>(x) / Count;
  if (!any_lane(is_infinite(mean) | is_nan(mean))) [[likely]]
    return mean;
  return blend(is_infinite(mean) | is_nan(mean), folded<SumFold>(x.map([](V const& each) { return each / Count; })),
               mean);
}

/// Floats are carried in doubles, where a product cannot leave the range midway.
template <class V> using Carried = Retyped<V, carry_dtype(scalar_type_of<typename V::value_type>)>;

template <class V, int Count> TENET_INLINE constexpr V product_of(Line<V, Count> const& x) {
  return as_cell<V>(
      folded<ProductFold>(x.map([](V const& each) TENET_INLINE_LAMBDA { return as_cell<Carried<V>>(each); })));
}

/// The greatest or least value. Equal ones share the derivative evenly.
template <bool Greatest, class V, int Count> TENET_INLINE constexpr V extreme_of(Line<V, Count> const& x) {
  Primal<V> const top =
      folded<ExtremeFold<Greatest>>(x.map([](V const& each) TENET_INLINE_LAMBDA { return primal(each); }));
  if constexpr (is_dual<V>) {
    auto const total_where_top = [&](auto const& f) TENET_INLINE_LAMBDA {
      return folded<SumFold>(
          x.map([&](V const& each) TENET_INLINE_LAMBDA { return blend(primal(each) == top, f(each), V{0}); }));
    };
    V result = total_where_top(Unchanged{}) / total_where_top([](V const& /*each*/) { return V{1}; });
    primal(result) = top;
    return result;
  } else {
    return top;
  }
}

/// The greatest value, as a constant to take out before `exp`.
template <class V, int Count> TENET_INLINE constexpr V shift_of(Line<V, Count> const& x) {
  Primal<V> const top = extreme_of<true>(x.map([](V const& each) TENET_INLINE_LAMBDA { return primal(each); }));
  return as_cell<V>(FiniteOrZero::apply(top));
}

/// log(sum(exp(x - shift))). The terms that are 1 would swamp the others, so they are counted apart.
template <class V, int Count> TENET_INLINE constexpr V log_total(Line<V, Count> const& x, V const& shift) {
  V const ones =
      folded<SumFold>(x.map([&](V const& each) TENET_INLINE_LAMBDA { return blend(each == shift, V{1}, V{0}); }));
  return log1p(folded<SumFold>(x.map([&](V const& each) TENET_INLINE_LAMBDA {
                 V const term = exp(each - shift);
                 return blend(each == shift, term - 1, term);
               })) +
               (ones - 1));
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed
