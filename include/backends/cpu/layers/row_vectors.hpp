// A contiguous row of any length, as whole vectors.
#pragma once
#include "rows.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Visits a row by vectors. The last one ends with the row, so it may overlap the one before, or start before the row.
template <ScalarType S> struct RowVectors {
  using T = element_t<S>;
  using V = Full<S>;
  static constexpr int n = V::lanes;
  int64_t length;

  /// One vector of several rows that have this length.
  template <bool IsTail> struct Place {
    int64_t at, leftover;

    [[nodiscard]] TENET_INLINE V load(T const* row) const {
      if (!IsTail || at >= 0) return V::load(row + at);
      T padded[std::size_t{n}]{};
      std::memcpy(padded - at, row, to_size(leftover) * sizeof(T));
      return V::load(padded);
    }
    TENET_INLINE void store(T* row, V values) const {
      if (!IsTail || at >= 0) return values.store(row + at);
      T padded[std::size_t{n}];
      values.store(padded);
      std::memcpy(row, padded - at, to_size(leftover) * sizeof(T));
    }
    /// With zeros in the lanes that are no elements, or have been visited.
    [[nodiscard]] TENET_INLINE V fresh(V values) const {
      return IsTail ? blend(first_lanes<n>(n - leftover), V{0}, values) : values;
    }
  };

  [[nodiscard]] Place<true> tail() const { return {length - n, length % n}; }

  /// The row as a row program folds it.
  [[nodiscard]] TENET_INLINE HostRow<S, T> for_folds(T const* row) const {
    return {{nullptr, false, length / n, length % n, nullptr, 0, nullptr}, row, n, tail().load(row)};
  }

  /// In all lanes.
  TENET_INLINE static V total_of(V sums) { return across_lanes(Partial<SumFold, S, n>{sums, {}}).value; }

  template <class F> TENET_INLINE void each(F const& f) const {
    for (int64_t at = 0; at + n <= length; at += n) f(Place<false>{at, 0});
    if (length % n != 0) f(tail());
  }
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
