// A sparse matrix times a dense one. Each thread takes whole rows, and sums a strip of one in registers.
#pragma once
#include "../../../dsl/expr/kernels.hpp"
#include "../lanes/simd.hpp"
#include "../threads.hpp"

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

TENET_DRIVER void compress_once(CompressedRows& to, int64_t const* rows, int64_t const* columns, int64_t entries,
                                int64_t height) {
  std::call_once(to.once, [&] {
    to.starts.assign(to_size(height + 1), 0);
    to.columns.assign(columns, columns + entries);
    for (int64_t k = 0; k < entries; ++k) to.starts[to_size(rows[k] + 1)] = static_cast<std::uint32_t>(k + 1);
    for (std::size_t row = 1; row < to.starts.size(); ++row)
      to.starts[row] = std::max(to.starts[row], to.starts[row - 1]);
  });
}

/// The product of some entries of one row with a vector.
template <ScalarType S> struct SparseRowDot {
  using V = Lanes<S, 1>;
  element_t<S> const *values, *dense;
  std::uint32_t const* columns;

  TENET_INLINE V operator()(int64_t k, int64_t last) const {
    if (last - k > 512) [[unlikely]]
      return in_halves(k, last);
    V even = 0, odd = 0;
    for (; k + 1 < last; k += 2) {
      even = with_term(even, k);
      odd = with_term(odd, k + 1);
    }
    return (k < last ? with_term(even, k) : even) + odd;
  }

  [[nodiscard]] TENET_INLINE V with_term(V sum, int64_t k) const {
    return multiply_add(V::load(values + k), V::load(dense + columns[k]), sum);
  }
  [[nodiscard]] TENET_NOINLINE V in_halves(int64_t first, int64_t last) const {
    return (*this)(first, (first + last) / 2) + (*this)((first + last) / 2, last);
  }
};

/// For a vector. Threads get equal shares of the entries and rows together, however unevenly those lie.
template <ScalarType S> void multiply_compressed(SparseProduct<element_t<S>> const& of, CompressedRows& rows) {
  compress_once(rows, of.rows, of.columns, of.entries, of.height);
  std::uint32_t const* const starts = rows.starts.data();
  auto const row_at = [&](int64_t share) {
    return std::partition_point(starts, starts + of.height,
                                [&](std::uint32_t const& start) { return start + (&start - starts) < share; }) -
           starts;
  };
  parallel_ranges(of.entries + of.height, (of.entries + of.height) * 32, [&](int64_t first, int64_t last) {
    SparseRowDot<S> const dot{of.values, of.dense, rows.columns.data()};
    element_t<S>* const out = of.out;
    for (int64_t row = row_at(first), end = row_at(last); row < end; ++row)
      dot(starts[row], starts[row + 1]).store(out + row);
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
