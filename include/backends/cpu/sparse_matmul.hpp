// A sparse matrix times a dense one. Each thread takes whole rows, and sums a strip of one in registers.
#pragma once
#include "../../dsl/expr/kernels.hpp"
#include "simd.hpp"
#include "threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

template <ScalarType S> class SparseRows {
 public:
  explicit SparseRows(SparseProduct<element_t<S>> const& of) : of_{of} {}

  void multiply(int64_t row, int64_t end_row) const {
    for (int64_t first = of_.first_of_row(row), last = first; row < end_row; ++row, first = last) {
      while (last < of_.entries && of_.rows[last] == row) ++last;
      int64_t column = strips<Full<S>, 4>(row, first, last, 0);
      column = strips<Full<S>, 1>(row, first, last, column);
      column = strips<Lanes<S, 1>, 4>(row, first, last, column);
      strips<Lanes<S, 1>, 1>(row, first, last, column);
    }
  }

 private:
  // The dense rows come in no order, so only a prefetch can hide their latency.
  static constexpr int64_t lookahead = 12, terms_in_a_row = 256;

  template <class V, int Count> using Sums = std::array<V, std::size_t{Count}>;

  /// Writes as many strips of Count vectors as fit from `column` on, and returns where they end.
  template <class V, int Count>
  TENET_INLINE int64_t strips(int64_t row, int64_t first, int64_t last, int64_t column) const {
    for (; column + int64_t{Count} * V::lanes <= of_.width; column += int64_t{Count} * V::lanes) {
      element_t<S>* out = of_.out + row * of_.width + column;
      for (V const& sum : last - first <= terms_in_a_row ? summed<V, Count>(first, last, column)
                                                         : summed_in_halves<V, Count>(first, last, column))
        sum.store(std::exchange(out, out + V::lanes));
    }
    return column;
  }

  template <class V, int Count>
  [[nodiscard]] TENET_INLINE Sums<V, Count> summed(int64_t first, int64_t last, int64_t column) const {
    Sums<V, Count> sums;
    sums.fill(0);
    for (int64_t k = first; k < last; ++k) {
      element_t<S> const *from = of_.dense + of_.columns[k] * of_.width + column,
                         *const ahead =
                             of_.dense + of_.columns[smaller(k + lookahead, of_.entries - 1)] * of_.width + column;
      V const factor = splat<V>(of_.values[k]);
      TENET_UNROLL
      for (std::size_t i = 0; i < sums.size(); ++i) {
        __builtin_prefetch(ahead + i * V::lanes);
        sums[i] = multiply_add(factor, V::load(from + i * V::lanes), sums[i]);
      }
    }
    return sums;
  }

  template <class V, int Count>
  [[nodiscard]] TENET_NOINLINE Sums<V, Count> summed_in_halves(int64_t first, int64_t last, int64_t column) const {
    if (last - first <= terms_in_a_row) return summed<V, Count>(first, last, column);
    int64_t const middle = first + (last - first) / 2;
    Sums<V, Count> sums = summed_in_halves<V, Count>(first, middle, column);
    Sums<V, Count> const others = summed_in_halves<V, Count>(middle, last, column);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = sums[i] + others[i];
    return sums;
  }

  SparseProduct<element_t<S>> of_;
};

template <ScalarType S> void multiply_sparse(SparseProduct<element_t<S>> const& of) {
  int64_t const work = (of.entries + of.height) * (64 + of.width * bytes_of<element_t<S>>);
  parallel_ranges(of.height, work, [&](int64_t first, int64_t last) { SparseRows<S>{of}.multiply(first, last); });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
