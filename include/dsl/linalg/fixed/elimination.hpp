// Gaussian elimination, substitution and Cholesky's method.
#pragma once
#include "../ops/solvers.hpp"
#include "grid.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

/// Brings the row with the largest element of column k, from row k on, to row k. Returns whether that moved it.
template <class V, int N, class... Beside>
TENET_INLINE constexpr auto pivot(int k, Grid<V, N, N>& a, Beside&... beside) {
  using Place = std::conditional_t<V::lanes == 1, Vec<int, 1>, Primal<V>>;
  Primal<V> largest = fabs(primal(a.at[k][k]));
  Place best = k;
  repeat_from<N>(k + 1, [&](int i) TENET_INLINE_LAMBDA {
    Primal<V> const size = fabs(primal(a.at[i][k]));
    best = blend(size > largest, Place{i}, best);
    largest = blend(size > largest, size, largest);
  });
  if constexpr (Single<V>) {
    a.swap(k, best.raw, k);
    (beside.swap(k, best.raw), ...);
  } else {
    repeat_from<N, N * work_of<V>>(k + 1, [&](int i) TENET_INLINE_LAMBDA {
      a.swap_where(best == i, k, i, k);
      (beside.swap_where(best == i, k, i), ...);
    });
  }
  return best != k;
}

/// Solves with one triangle of `a(i, j)`, given the inverses of its diagonal.
template <bool Upper, class V, int N, int Columns>
TENET_INLINE constexpr void substitute(auto const& a, Line<V, N> const& inverses, Grid<V, N, Columns>& b) {
  auto const row = [](int step) TENET_INLINE_LAMBDA { return Upper ? N - 1 - step : step; };
  repeat<N, Grid<V, N, Columns>::work / 2>([&](int k) TENET_INLINE_LAMBDA {
    b.scale(row(k), inverses.at[row(k)]);
    repeat_from<N>(k + 1, [&](int i) TENET_INLINE_LAMBDA { b.add_multiple(row(i), -a(row(i), row(k)), row(k)); });
  });
}

template <class V, int N, int Columns>
TENET_INLINE constexpr Grid<V, N, Columns> solved(Grid<V, N, N> a, Grid<V, N, Columns> b) {
  Line<V, N> inverses;
  repeat<N, (Grid<V, N, N>::work + Grid<V, N, Columns>::work) / 2>([&](int k) TENET_INLINE_LAMBDA {
    if (k + 1 < N) pivot(k, a, b);
    inverses.at[k] = V{1} / a.at[k][k];
    repeat_from<N>(k + 1, [&](int i) TENET_INLINE_LAMBDA {
      // A true quotient cancels an equal row exactly.
      V const factor = -a.at[i][k] / a.at[k][k];
      a.add_multiple(i, factor, k, k + 1);
      b.add_multiple(i, factor, k);
    });
  });
  substitute<true>([&](int i, int j) TENET_INLINE_LAMBDA { return a.at[i][j]; }, inverses, b);
  return b;
}

template <class V, int N> TENET_NOINLINE_ON_HOST constexpr V eliminated_determinant(Grid<V, N, N> const& given) {
  Grid<V, N, N> a = given;
  Line<V, N> pivots;
  repeat<N, Grid<V, N, N>::work>([&](int k) TENET_INLINE_LAMBDA {
    auto const moved = pivot(k, a);
    pivots.at[k] = blend(moved, -a.at[k][k], a.at[k][k]);
    V const divisor = blend(a.at[k][k] == 0, V{1}, a.at[k][k]);
    repeat_from<N>(k + 1, [&](int i) TENET_INLINE_LAMBDA { a.add_multiple(i, -a.at[i][k] / divisor, k, k + 1); });
  });
  V result = product_of(pivots);
  if constexpr (is_dual<V>) {
    // A zero pivot cuts the derivative off, and a small one spoils the second. It is also the sum of the determinants
    // with one row's derivative in that row's place.
    using W = typename V::Value;
    auto const by_rows = (result == 0) | is_dual<W>;
    for (int k = 0; k < V::inputs && any_lane(by_rows); ++k) {
      W total = 0;
      for (int row = 0; row < N; ++row)
        total = total + eliminated_determinant(Grid<W, N, N>::of([&](int i, int j) {
                  return i == row ? given.at[i][j].tangents[k] : given.at[i][j].value;
                }));
      result.tangents[k] = blend(by_rows, total, result.tangents[k]);
      result.live |= V::bit(k);
    }
  }
  return result;
}

template <ScalarType S, class Sh, class A, class B>
TENET_INLINE constexpr auto compute(Solve /*op*/, Outcome<S, Sh> /*outcome*/, A const& a, B const& b) {
  using V = CellFor<S, A, B>;
  return solved(GridFor<V, A>::of(a), GridFor<V, B>::of(b)).template result<S, Sh>();
}

template <ScalarType S, class Sh, class A, class B>
TENET_INLINE constexpr auto compute(SolveTriangular op, Outcome<S, Sh> /*outcome*/, A const& a, B const& b) {
  using V = CellFor<S, A, B>;
  constexpr int n = extent_of<Sh, 0>;
  auto const element = [&](int i, int j) TENET_INLINE_LAMBDA { return cell<V>(a, i * n + j); };
  auto const inverses =
      Line<V, n>::of([&](int i) TENET_INLINE_LAMBDA { return op.options.unitriangular ? V{1} : V{1} / element(i, i); });
  auto x = GridFor<V, B>::of(b);
  if (!op.options.left)
    TENET_OR_TRAP(fail<ValueError>(SolveTriangular::name, {"a Fixed system must stand on the left; transpose it"}));
  if (op.options.upper) substitute<true>(element, inverses, x);
  else substitute<false>(element, inverses, x);
  return x.template result<S, Sh>();
}

/// As in LAPACK, the triangle that is read is that of the factor.
template <ScalarType S, class Sh, class A>
TENET_INLINE constexpr auto compute(Cholesky op, Outcome<S, Sh> /*outcome*/, A const& given) {
  using V = CellOf<A>;
  constexpr int n = extent_of<Sh, 0>;
  using Square = Grid<V, n, n>;
  Square a = Square::of([&](int i, int j) TENET_INLINE_LAMBDA {
    return j < i ? V{0} : cell<V>(given, op.options.upper ? i * n + j : j * n + i);
  });
  repeat<n, Square::work / 2>([&](int k) TENET_INLINE_LAMBDA {
    V const root = sqrt(blend(a.at[k][k] > 0, a.at[k][k], V{lane::not_a_number<double>}));
    a.scale(k, V{1} / root);
    a.at[k][k] = root;
    repeat_from<n>(k + 1, [&](int i) TENET_INLINE_LAMBDA { a.add_multiple(i, -a.at[k][i], k, i); });
  });
  return Square::of([&](int i, int j) TENET_INLINE_LAMBDA {
           if (op.options.upper) return j < i ? V{0} : a.at[i][j];
           return i < j ? V{0} : a.at[j][i];
         })
      .template result<S>();
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed
