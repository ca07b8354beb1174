// Eigenvalues and singular values by Jacobi's rotations, which suit lanes: every item takes the same steps, and one
// that has converged is turned by exactly nothing while the others go on.
#pragma once
#include "householder.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

inline constexpr int most_sweeps = 40;

template <class T> inline constexpr T epsilon = std::numeric_limits<T>::epsilon();

/// The power of two at or below a size, or infinity if that is not finite.
struct Binade : Pointwise<Binade> {
  template <class V> TENET_LANE static V apply(V size) {
    using T = typename V::value_type;
    using Bits = lane::SignedBits<T>;
    return reinterpret<T>(reinterpret<Bits>(greatest(size, V{lane::least_normal<T>})) &
                          bit_cast<Bits>(lane::infinity<T>));
  }
};

/// Scales a matrix so that its largest element is about 1, where squares stay in range, and gives the unit.
template <class V, int M, int N> TENET_INLINE constexpr V normalise(Grid<V, M, N>& a) {
  V const unit =
      applied(Binade{},
              folded<MaxFold>(Line<V, M * N>::of([&](int i) TENET_INLINE_LAMBDA { return fabs(a.at[i / N][i % N]); })));
  V const scale = V{1} / unit;
  repeat<M>([&](int i) TENET_INLINE_LAMBDA { a.scale(i, scale); });
  return unit;
}

/// The rotation that makes the symmetric matrix [[first, off], [off, second]] diagonal.
template <class V> struct Rotation {
  V cosine, sine, shift;  // the shift moves from the first diagonal element to the second

  /// Whether `off` counts beside the diagonal, for a tolerance of so many epsilons.
  TENET_INLINE static constexpr auto is_needed(V const& first, V const& second, V const& off, double epsilons) {
    using T = typename V::value_type;
    double const tolerance = epsilons * epsilon<T>;
    return off * off > multiply_add(fabs(first * second), V{tolerance * tolerance}, V{lane::least_normal<T>});
  }

  TENET_INLINE constexpr Rotation(Mask<V::lanes> needed, V const& first, V const& second, V const& off) {
    V const gap = second - first, twice = blend(needed, blend(gap < 0, -off, off) * 2, V{1});
    V const root = sqrt(multiply_add(gap, gap, twice * twice)), near = fabs(gap) + root;
    V const scale = V{1} / sqrt(multiply_add(near, near, twice * twice)), sine_if_needed = twice * scale;
    cosine = blend(needed, near * scale, V{1});
    sine = blend(needed, sine_if_needed, V{0});
    shift = blend(needed, sine_if_needed * (scale * root) * (off + off), V{0});
  }
};

/// Calls `turn(p, q)` for all pairs, again and again, until it returns false for each.
template <int N, int Work> TENET_INLINE constexpr void sweep(auto const& turn) {
  bool goes_on = true;
  for (int round = 0; goes_on && round < most_sweeps; ++round) {
    goes_on = false;
    repeat<N, N * Work / 2>([&](int p) TENET_INLINE_LAMBDA {
      repeat_from<N, N * Work / 2>(p + 1, [&](int q) TENET_INLINE_LAMBDA { goes_on = turn(p, q) || goes_on; });
    });
  }
}

/// Sorts the keys, one to a row, and the rows of other grids with them.
template <bool Rising, class V, int N, class... Beside>
TENET_INLINE constexpr void sort_rows(Grid<V, N, 1>& keys, Beside&... beside) {
  repeat<N, N * N>([&](int p) TENET_INLINE_LAMBDA {
    repeat_from<N, N * N>(p + 1, [&](int q) TENET_INLINE_LAMBDA {
      auto const is_wrong = Rising ? keys.at[q][0] < keys.at[p][0] : keys.at[q][0] > keys.at[p][0];
      keys.swap_where(is_wrong, p, q);
      (beside.swap_where(is_wrong, p, q), ...);
    });
  });
}

/// A matrix as `left` transposed, times the diagonal of `values`, times `right`. The vectors are the rows.
template <class V, int M, int N> struct Spectrum {
  Grid<V, M, M> left;
  Grid<V, N, 1> values;
  Grid<V, N, N> right;
};

template <class V, int N> constexpr Spectrum<V, N, N> eigensystem(Grid<V, N, N> a) {
  V const unit = normalise(a);
  auto vectors = Grid<V, N, N>::identity();
  auto const lower = [&](int i, int j) TENET_INLINE_LAMBDA -> V& { return i > j ? a.at[i][j] : a.at[j][i]; };
  sweep<N, 30 + 8 * N>([&](int p, int q) TENET_INLINE_LAMBDA {
    auto const needed = Rotation<V>::is_needed(a.at[p][p], a.at[q][q], a.at[q][p], 0.5);
    if (!any_lane(needed)) return false;
    Rotation const by{needed, a.at[p][p], a.at[q][q], a.at[q][p]};
    a.at[p][p] = a.at[p][p] - by.shift;
    a.at[q][q] = a.at[q][q] + by.shift;
    a.at[q][p] = blend(needed, V{0}, a.at[q][p]);
    repeat<N>([&](int i) TENET_INLINE_LAMBDA {
      if (i == p || i == q) return;
      V const x = lower(i, p), y = lower(i, q);
      lower(i, p) = multiply_add(by.cosine, x, -(by.sine * y));
      lower(i, q) = multiply_add(by.cosine, y, by.sine * x);
    });
    vectors.rotate(p, q, by.cosine, by.sine);
    return true;
  });
  auto values = Grid<V, N, 1>::of([&](int i, int /*j*/) TENET_INLINE_LAMBDA { return a.at[i][i] * unit; });
  sort_rows<true>(values, vectors);
  return {vectors, values, vectors};
}

/// Turns the columns of a tall matrix until they are orthogonal. Their QR then gives a U that is orthogonal at any
/// rank.
template <class V, int M, int N> constexpr Spectrum<V, M, N> singular_system(Grid<V, M, N> const& a) {
  Grid<V, N, M> columns = a.transposed();
  V const unit = normalise(columns);
  auto right = Grid<V, N, N>::identity();
  sweep<N, 30 + 7 * M + 4 * N>([&](int p, int q) TENET_INLINE_LAMBDA {
    V const first = columns.dot(p, p), second = columns.dot(q, q), off = columns.dot(p, q);
    auto const needed = Rotation<V>::is_needed(first, second, off, M < 8 ? 2 : 4);
    if (!any_lane(needed)) return false;
    Rotation const by{needed, first, second, off};
    columns.rotate(p, q, by.cosine, by.sine);
    right.rotate(p, q, by.cosine, by.sine);
    return true;
  });
  auto values = Grid<V, N, 1>::of([&](int i, int /*j*/) TENET_INLINE_LAMBDA { return length(columns.row(i)) * unit; });
  sort_rows<false>(values, columns, right);
  Grid<V, M, N> diagonal = columns.transposed();
  Grid<V, M, M> left = triangularise(diagonal);
  repeat<N>([&](int i) TENET_INLINE_LAMBDA { left.scale(i, blend(diagonal.at[i][i] < 0, V{-1}, V{1})); });
  return {left, values, right};
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed
