// `eigh` and `svd`, and their derivatives. These follow by formula, since rotations stop when the values have
// converged.
#pragma once
#include "jacobi.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

template <bool Symmetric, class V, int M, int N>
TENET_NOINLINE_ON_HOST constexpr Spectrum<V, M, N> spectrum_of(Grid<V, M, N> const& a) {
  if constexpr (!is_dual<V> && Symmetric) {
    return eigensystem(a);
  } else if constexpr (!is_dual<V>) {
    return singular_system(a);
  } else {
    using W = typename V::Value;
    auto const part_of = [&](int which) {
      return Grid<W, M, N>::of([&](int i, int j) { return part<typename V::Level>(a.at[i][j], which); });
    };
    Spectrum<W, M, N> const at = spectrum_of<Symmetric>(part_of(value_part));
    auto const as_duals = []<int R, int C>(Grid<W, R, C> const& x) {
      return Grid<V, R, C>::of([&](int i, int j) { return V{x.at[i][j]}; });
    };
    Spectrum<V, M, N> result{as_duals(at.left), as_duals(at.values), as_duals(at.right)};

    for (int k = 0; k < V::inputs; ++k) {
      // In the basis of the vectors, the diagonal of the change moves the values, and the rest turns the vectors.
      Grid<W, M, N> const change = at.left * part_of(k) * at.right.transposed();
      auto const turn = [&](int i, int j, int side) -> W {
        if (i == j || (i >= N && j >= N)) return 0;
        W const own = i < N ? at.values.at[i][0] : W{0}, other = j < N ? at.values.at[j][0] : W{0};
        W const from = i < N ? change.at[j][i] : W{0}, to = j < N ? change.at[i][j] : W{0};
        W const shared = (from + to) / (own - other) * 0.5;
        return Symmetric ? shared : shared + (from - to) / (own + other) * (0.5 * side);
      };
      auto const write = [k]<int R, int C>(Grid<V, R, C>& x, Grid<W, R, C> const& tangents) {
        for (int i = 0; i < R * C; ++i) {
          x.at[i / C][i % C].tangents[k] = tangents.at[i / C][i % C];
          x.at[i / C][i % C].live |= V::bit(k);
        }
      };
      write(result.left, Grid<W, M, M>::of([&](int i, int j) { return turn(i, j, 1); }) * at.left);
      write(result.values, Grid<W, N, 1>::of([&](int i, int /*j*/) { return change.at[i][i]; }));
      write(result.right, Grid<W, N, N>::of([&](int i, int j) { return turn(i, j, -1); }) * at.right);
    }
    return result;
  }
}

template <ScalarType S, class Sh, class A>
TENET_INLINE constexpr auto compute(Eigh /*op*/, Outcome<S, Sh> /*outcome*/, A const& a) {
  using V = CellOf<A>;
  constexpr int n = extent_of<Sh, 0>;
  auto const found = spectrum_of<true>(
      Grid<V, n, n>::of([&](int i, int j) TENET_INLINE_LAMBDA { return cell<V>(a, i > j ? i * n + j : j * n + i); }));
  return Eigh::named(found.values.template result<S, Shape<n>>(), found.left.transposed().template result<S>());
}

template <ScalarType S, class Sh, class A>
TENET_INLINE constexpr auto compute(Svd /*op*/, Outcome<S, Sh> /*outcome*/, A const& given) {
  constexpr int m = extent_of<Sh, 0>, n = extent_of<Sh, 1>;
  auto const a = GridFor<CellOf<A>, A>::of(given);
  if constexpr (m >= n) {
    auto const found = spectrum_of<false>(a);
    return Svd::named(found.left.transposed().template result<S>(), found.values.template result<S, Shape<n>>(),
                      found.right.template result<S>());
  } else {
    auto const found = spectrum_of<false>(a.transposed());
    return Svd::named(found.right.transposed().template result<S>(), found.values.template result<S, Shape<m>>(),
                      found.left.template result<S>());
  }
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed
