// Running sums and products.
#pragma once
#include "../../../dsl/expr/kernels.hpp"
#include "../lanes/simd.hpp"
#include "../threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Scans `count` neighbouring vectors of N lines each, down rows that are `pitch` apart.
template <class Fold, ScalarType S, int N, int64_t Most>
void scan_lines(element_t<S>* to, element_t<S> const* from, int64_t length, int64_t pitch, int64_t count) {
  using Carry = Lanes<carry_dtype(S), N>;
  Carry carries[std::size_t{Most}];
  for (int64_t j = 0; j < smaller(count, Most); ++j) carries[j] = Fold::template identity<Carry>();
  for (int64_t i = 0; i < length; ++i, to += pitch, from += pitch) {
    for (int64_t j = 0; j < (Most == 1 ? 1 : count); ++j) {
      carries[j] = Fold::merge(carries[j], convert_lanes<carry_dtype(S)>(Lanes<S, N>::load(from + j * N)));
      convert_lanes<S>(carries[j]).store(to + j * N);
    }
  }
}

/// Scans several dense lines that follow each other, in step, so that each hides the others' latency.
template <class Fold, ScalarType S, int Count>
void scan_rows(element_t<S>* to, element_t<S> const* from, int64_t length) {
  using Carry = Lanes<carry_dtype(S), 1>;
  Carry carries[std::size_t{Count}];
  for (Carry& carry : carries) carry = Fold::template identity<Carry>();
  for (int64_t i = 0; i < length; ++i) {
    TENET_UNROLL
    for (int j = 0; j < Count; ++j) {
      carries[j] = Fold::merge(carries[j], convert_lanes<carry_dtype(S)>(Lanes<S, 1>::load(from + j * length + i)));
      convert_lanes<S>(carries[j]).store(to + j * length + i);
    }
  }
}

template <class Fold, ScalarType S> void scan(element_t<S>* to, element_t<S> const* from, Lines lines) {
  constexpr int n = lanes_for(8);
  constexpr int64_t band = 128 * n;
  int64_t const bands = ceil_div(lines.inner, band);
  parallel_ranges(lines.outer * bands, lines.outer * lines.length * lines.inner * 32, [&](int64_t first, int64_t last) {
    for (; lines.inner == 1 && first + 3 <= last; first += 3)
      scan_rows<Fold, S, 3>(to + first * lines.length, from + first * lines.length, lines.length);
    for (int64_t task = first; task < last; ++task) {
      int64_t const column = task % bands * band, width = smaller(band, lines.inner - column), whole = width / n * n;
      int64_t const start = task / bands * lines.length * lines.inner + column;
      if (whole > 0) scan_lines<Fold, S, n, band / n>(to + start, from + start, lines.length, lines.inner, whole / n);
      for (int64_t j = whole; j < width; ++j)
        scan_lines<Fold, S, 1, 1>(to + start + j, from + start + j, lines.length, lines.inner, 1);
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
