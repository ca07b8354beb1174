// QR by Householder's reflections, with LAPACK's signs.
#pragma once
#include "../ops/solvers.hpp"
#include "grid.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

/// Makes `a` upper triangular, and gives the orthogonal matrix that did so, which is Q transposed.
template <class V, int M, int N> TENET_INLINE constexpr Grid<V, M, M> triangularise(Grid<V, M, N>& a) {
  auto turned = Grid<V, M, M>::identity();
  repeat<int{smaller(M - 1, N)}, 2 * (Grid<V, M, N>::work + Grid<V, M, M>::work)>([&](int k) TENET_INLINE_LAMBDA {
    auto const column = Line<V, M>::of([&](int i) TENET_INLINE_LAMBDA { return i < k ? V{0} : a.at[i][k]; });
    V const head = column.at[k], norm = length(column), diagonal = blend(head < 0, norm, -norm);
    // The mirror's normal has 1 at k. A column of zeros is reflected in the k-th axis.
    V const divisor = blend(norm == 0, V{1}, head - diagonal), weight = blend(norm == 0, V{-2}, divisor / diagonal);
    auto const normal = column.map([&](V const& each) TENET_INLINE_LAMBDA { return each / divisor; });
    Mask<V::lanes> was_done = true;
    repeat_from<M>(k + 1, [&](int i) TENET_INLINE_LAMBDA { was_done = was_done & (column.at[i] == 0); });
    // LAPACK leaves a column alone that has its zeros already. Turning the sign back does so, and keeps its derivative.
    V const sign = blend(was_done, V{-1}, V{1});

    auto const reflect = [&]<int Columns>(Grid<V, M, Columns>& x, int first) TENET_INLINE_LAMBDA {
      by_runs<V, Columns, 2 * M>([&]<class Run>(Run run) TENET_INLINE_LAMBDA {
        if (run.end() <= first) return;
        using Value = typename Run::Value;
        Value along = x.read(k, run);
        repeat_from<M>(k + 1, [&](int i) TENET_INLINE_LAMBDA {
          along = multiply_add(Value{normal.at[i]}, x.read(i, run), along);
        });
        along = along * Value{weight};
        x.write(k, run, (x.read(k, run) + along) * Value{sign});
        repeat_from<M>(k + 1, [&](int i) TENET_INLINE_LAMBDA {
          x.write(i, run, multiply_add(Value{normal.at[i]}, along, x.read(i, run)));
        });
      });
    };
    reflect(a, k + 1);
    reflect(turned, 0);
    a.at[k][k] = diagonal * sign;
  });
  return turned;
}

template <ScalarType S, class Sh, class A>
TENET_INLINE constexpr auto compute(Qr /*op*/, Outcome<S, Sh> /*outcome*/, A const& given) {
  using V = CellOf<A>;
  constexpr int m = extent_of<Sh, 0>, n = extent_of<Sh, 1>, kept = m < n ? m : n;
  auto a = Grid<V, m, n>::of(given);
  auto const turned = triangularise(a);
  return Qr::named(
      tabulate<S, Shape<m, kept>>([&](int i) TENET_INLINE_LAMBDA { return turned.at[i % kept][i / kept]; }),
      tabulate<S, Shape<kept, n>>([&](int i)
                                      TENET_INLINE_LAMBDA { return i % n < i / n ? V{0} : a.at[i / n][i % n]; }));
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed
