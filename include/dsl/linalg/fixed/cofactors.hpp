// Cross products, and the inverses and determinants of up to four rows by their cofactors. That is several times
// quicker than elimination, but loses digits and range where the determinant is small, so there elimination takes over.
#pragma once
#include "elimination.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

/// a * b - c * d.
template <class V> TENET_INLINE constexpr V crossed(V const& a, V const& b, V const& c, V const& d) {
  return multiply_add(a, b, -(c * d));
}

template <ScalarType S, class Sh, class A, class B>
TENET_INLINE constexpr auto compute(Cross /*op*/, Outcome<S, Sh> /*outcome*/, A const& a, B const& b) {
  using V = CellFor<S, A, B>;
  return tabulate<S, Sh, 2>([&](int i) TENET_INLINE_LAMBDA {
    int const next = i / 3 * 3 + (i + 1) % 3, last = i / 3 * 3 + (i + 2) % 3;
    // Both products are rounded, so that parallel vectors give exactly zero.
    return stretched<V, Sh>(a, next) * stretched<V, Sh>(b, last) -
           stretched<V, Sh>(a, last) * stretched<V, Sh>(b, next);
  });
}

template <class V, int N> TENET_INLINE constexpr Grid<V, N, N> cofactors(Grid<V, N, N> const& a) {
  auto const& m = a.at;
  if constexpr (N == 1) {
    return {{{1}}};
  } else if constexpr (N == 2) {
    return {{{m[1][1], -m[1][0]}, {-m[0][1], m[0][0]}}};
  } else if constexpr (N == 3) {
    return Grid<V, 3, 3>::of([&](int i, int j) TENET_INLINE_LAMBDA {
      int const i1 = (i + 1) % 3, i2 = (i + 2) % 3, j1 = (j + 1) % 3, j2 = (j + 2) % 3;
      return crossed(m[i1][j1], m[i2][j2], m[i1][j2], m[i2][j1]);
    });
  } else {
    // A row's cofactors come from its neighbour and the 2x2 minors of the other pair of rows.
    Grid<V, 4, 4> result;
    repeat<4>([&](int i) TENET_INLINE_LAMBDA {
      by_runs<V, 4>([&](auto run) TENET_INLINE_LAMBDA {
        // Of the three columns other than j, the one at this place.
        auto const other = [&](int row, int place) TENET_INLINE_LAMBDA {
          return run.read([&](int j) TENET_INLINE_LAMBDA { return m[row][place < j ? place : place + 1]; });
        };
        int const pair = i < 2 ? 2 : 0;
        auto const minor = [&](int left, int right) TENET_INLINE_LAMBDA {
          return crossed(other(pair, left), other(pair + 1, right), other(pair, right), other(pair + 1, left));
        };
        auto const total = multiply_add(other(i ^ 1, 2), minor(0, 1),
                                        crossed(other(i ^ 1, 0), minor(1, 2), other(i ^ 1, 1), minor(0, 2)));
        result.write(i, run, total * run.read([&](int j) TENET_INLINE_LAMBDA { return V{(i + j) % 2 == 0 ? 1 : -1}; }));
      });
    });
    return result;
  }
}

template <class V, int N> struct Expansion {
  Grid<V, N, N> of_each;
  V determinant;
  Mask<V::lanes> is_accurate;

  TENET_INLINE constexpr explicit Expansion(Grid<V, N, N> a) {
    if constexpr (N == 4) a.keep_rows_whole();
    of_each = cofactors(a);
    // Both products are rounded, so that equal rows give exactly zero.
    if constexpr (N == 2) determinant = a.at[0][0] * a.at[1][1] - a.at[0][1] * a.at[1][0];
    else
      determinant = inner_product<N>([&](int j) TENET_INLINE_LAMBDA { return a.at[0][j]; },
                                     [&](int j) TENET_INLINE_LAMBDA { return of_each.at[0][j]; });
    using P = Primal<V>;
    using T = typename V::value_type;
    P const size = fabs(primal(determinant));
    if constexpr (N <= 2) {
      is_accurate = lies_within(size, Rescaling<T>::least_total, 1 / Rescaling<T>::least_total);
    } else {
      Line<P, N> columns;
      by_runs<P, N>([&](auto run) TENET_INLINE_LAMBDA {
        auto const row = [&](int i) TENET_INLINE_LAMBDA {
          return run.read([&](int j) TENET_INLINE_LAMBDA { return primal(a.at[i][j]); });
        };
        run.write(inner_product<N>(row, row),
                  [&](int j, P const& total) TENET_INLINE_LAMBDA { columns.at[j] = total; });
      });
      // Beside the norm, the determinant must be at least a 256th of the most that it can be. What overflows fails too.
      P const squares = folded<SumFold>(columns), floor = Rescaling<T>::least_total;
      if constexpr (N == 3) is_accurate = size * size > multiply_add(squares * squares * squares, P{0x1p-21}, floor);
      else is_accurate = size > multiply_add(squares * squares, P{0x1p-12}, floor);
    }
  }
};

template <class V, int N> TENET_NOINLINE_ON_HOST constexpr Grid<V, N, N> eliminated_inverse(Grid<V, N, N> const& a) {
  return solved(a, Grid<V, N, N>::identity());
}

template <ScalarType S, class Sh, class A>
TENET_INLINE constexpr auto compute(Inverse /*op*/, Outcome<S, Sh> /*outcome*/, A const& a) {
  using V = CellOf<A>;
  using Square = GridFor<V, A>;
  if constexpr (extent_of<Sh, 0> > 4) {
    return eliminated_inverse(Square::of(a)).template result<S>();
  } else {
    Expansion const expansion{Square::of(a)};
    auto const by_cofactors = [&]() TENET_INLINE_LAMBDA {
      Square inverse = expansion.of_each.transposed();
      V const scale = V{1} / expansion.determinant;
      repeat<extent_of<Sh, 0>>([&](int i) TENET_INLINE_LAMBDA { inverse.scale(i, scale); });
      return inverse;
    };
    if (!any_lane(~expansion.is_accurate)) [[likely]]
      return by_cofactors().template result<S>();
    if constexpr (V::lanes == 1) return eliminated_inverse(Square::of(a)).template result<S>();
    else return chosen(expansion.is_accurate, by_cofactors(), eliminated_inverse(Square::of(a))).template result<S>();
  }
}

template <ScalarType S, class Sh, class A>
TENET_INLINE constexpr auto compute(Determinant /*op*/, Outcome<S, Sh> /*outcome*/, A const& a) {
  using Square = GridFor<CellOf<A>, A>;
  return tabulate<S, Shape<>>([&](int /*only*/) TENET_INLINE_LAMBDA {
    if constexpr (extent_of<Sh, 0> > 4) {
      return eliminated_determinant(Square::of(a));
    } else {
      Expansion const expansion{Square::of(a)};
      if (!any_lane(~expansion.is_accurate)) [[likely]]
        return expansion.determinant;
      return blend(expansion.is_accurate, expansion.determinant, eliminated_determinant(Square::of(a)));
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed
