// The views of a Fixed, which are copies, and joins.
#pragma once
#include "../ops/arrange/diagonals.hpp"
#include "../ops/arrange/join.hpp"
#include "../ops/views.hpp"
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

/// The elements of x at these Places, in shape Sh.
template <class Sh, class Where, class X> TENET_INLINE constexpr auto picked(X const& x) {
  return tabulate<X::dtype(), Sh>([&](int i) TENET_INLINE_LAMBDA { return cell<CellOf<X>>(x, Where::at(i)); });
}

template <OneOf<Reshape, Flatten, Squeeze, Unsqueeze> Op, ScalarType S, FixedShape Sh, class X>
TENET_INLINE constexpr auto compute(Op /*op*/, Outcome<S, Sh> /*outcome*/, X const& x, auto /*dims*/) {
  return tabulate<S, Sh>([&](int i) TENET_INLINE_LAMBDA { return cell<CellOf<X>>(x, i); });
}

template <OneOf<Permute, Transpose> Op, ScalarType S, FixedShape Sh, class X, class Dims>
TENET_INLINE constexpr auto compute(Op /*op*/, Outcome<S, Sh> /*outcome*/, X const& x, Dims /*dims*/) {
  using Where = Places<Reordered<typename Op::Rule>, shape_of<X>, Dims>;
  if constexpr (static_rank<Sh> == 2 && Where::walk.rank == 2) {
    constexpr int rows = extent_of<Sh, 1>, columns = extent_of<Sh, 0>;
    using V = CellOf<X>;
    SmallOf<S, V, Sh> result{base::Unset{}};
    transpose_cells<V, rows, columns>([&](int i, int j) TENET_INLINE_LAMBDA { return cell<V>(x, i * columns + j); },
                                      [&](int j, int i, V const& value)
                                          TENET_INLINE_LAMBDA { set_cell(result, j * rows + i, value); });
    return result;
  } else {
    return picked<Sh, Where>(x);
  }
}

template <int64_t Start, int64_t Length, bool Selects, ScalarType S, FixedShape Sh, class X, class Dims>
TENET_INLINE constexpr auto compute(StaticNarrow<Start, Length, Selects> /*op*/, Outcome<S, Sh> /*outcome*/, X const& x,
                                    Dims /*dims*/) {
  return picked<Sh, Places<Narrowed<Start, Length>, shape_of<X>, Dims>>(x);
}

template <int Count, ScalarType S, FixedShape Sh, class X, auto Dim>
TENET_INLINE constexpr auto compute(ChunkExactly<Count> /*op*/, Outcome<S, Sh> /*outcome*/, X const& x,
                                    Static<Dim> /*dims*/) {
  constexpr int64_t length = extent_of<Sh, Dim>;
  return [&]<int... Part>(std::integer_sequence<int, Part...>) {
    return std::array{picked<Sh, Places<Narrowed<Part * length, length>, shape_of<X>, Static<Dim>>>(x)...};
  }(std::make_integer_sequence<int, Count>{});
}

template <ScalarType S, FixedShape Sh, class X>
TENET_INLINE constexpr auto compute(Diag /*op*/, Outcome<S, Sh> /*outcome*/, X const& x) {
  using V = CellOf<X>;
  constexpr int step = extent_of<shape_of<X>, -1> + 1;
  return tabulate<S, Sh>([&](int i) TENET_INLINE_LAMBDA {
    if constexpr (static_rank<Sh> == 1) return cell<V>(x, i * step);
    else return i % step == 0 ? cell<V>(x, i / step) : V{0};
  });
}

/// Writes the parts along a dim of the result, from Start.
template <int Dim, int Start, class Result, class X, class... Rest>
TENET_INLINE constexpr void write_parts(Result& result, X const& x, Rest const&... rest) {
  constexpr int length = count_of<shape_of<X>> * extent_of<shape_of<Result>, Dim> / count_of<shape_of<Result>>;
  using Where = Places<Narrowed<Start, length>, shape_of<Result>, Static<Dim>>;
  repeat<Where::count>([&](int i) TENET_INLINE_LAMBDA { set_cell(result, Where::at(i), cell<CellOf<X>>(x, i)); });
  if constexpr (sizeof...(Rest) > 0) write_parts<Dim, Start + length>(result, rest...);
}

template <bool Stacks, ScalarType S, FixedShape Sh, class... X, auto Dim>
TENET_INLINE constexpr auto compute(Join<Stacks> /*op*/, Outcome<S, Sh> /*outcome*/,
                                    std::tuple<X const&...> const& parts, Static<Dim> /*dims*/) {
  SmallOf<S, CellFor<S, X...>, Sh> result{base::Unset{}};
  std::apply([&](X const&... x) TENET_INLINE_LAMBDA { write_parts<Dim, 0>(result, x...); }, parts);
  return result;
}

/// A number as a 0-d Fixed of dtype S; a Fixed stays as it is.
template <ScalarType S, class X> TENET_INLINE constexpr decltype(auto) as_small(X const& x) {
  if constexpr (SmallKind<X>) return x;
  else return Fixed<S>::full(x);
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed

namespace tenet::tenet_functions::inline TENET_TARGET {

/// A vector of 0-d Fixed values and numbers.
template <auto Dim, class... X>
  requires(((detail::SmallKind<X> || detail::Number<X>) && ...) && (detail::SmallKind<X> || ...) &&
           (detail::Number<X> || ...))
[[nodiscard]] TENET_INLINE constexpr auto stack(X const&... values) {
  constexpr ScalarType S = detail::judge_types<detail::Stack, std::tuple<X...>>().judge.dtype;
  return stack<Dim>(detail::fixed::as_small<S>(values)...);
}

/// Zeros, ones or one value, in the type of a Fixed or an item.
template <detail::SmallKind X> [[nodiscard]] TENET_INLINE constexpr auto zeros_like(X const& /*model*/) {
  return X::zeros();
}
template <detail::SmallKind X> [[nodiscard]] TENET_INLINE constexpr auto ones_like(X const& /*model*/) {
  return X::ones();
}
template <detail::SmallKind X>
[[nodiscard]] TENET_INLINE constexpr auto full_like(X const& /*model*/, detail::Number auto value) {
  return X::full(value);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
