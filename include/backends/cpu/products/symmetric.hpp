// A matrix times its own transpose. Half of the result is a mirror image, with the bits that computing it would give.
#pragma once
#include "complex_gemm.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

template <ScalarType S>
bool is_worth_mirroring(Factor<S> const& a, Factor<S> const& b, int64_t rows, int64_t depth, int64_t columns) {
  return !is_complex(S) && a.start == b.start && a.row_stride == b.column_stride && a.column_stride == b.row_stride &&
         rows == columns && rows >= 96 && depth >= 32;
}

template <ScalarType S> void multiply_symmetric(Matrix<element_t<S>> out, Factor<S> a, int64_t size, int64_t depth) {
  constexpr int64_t bytes = bytes_of<element_t<S>>;
  int64_t const width = round_up(clamped(size / 8, 32, 1024 / bytes), Gemm<S>::tile_columns),
                bands = ceil_div(size, width);
  parallel_ranges(bands, size * size * depth * bytes / 16, [&](int64_t first, int64_t last) {
    Gemm<S> const gemm{depth, width};
    for (int64_t task = first; task < last; ++task) {
      // Tall and short bands of columns take turns, so that the threads get equal shares.
      int64_t const column = (task % 2 == 0 ? bands - 1 - task / 2 : task / 2) * width,
                    columns = smaller(width, size - column);
      gemm(out.from(0, column), a, a.transposed().from(0, column), column + columns, depth, columns, {});
      for (int64_t row = 0; row < column; row += width)
        mover_of<S>(out.transposed().from(row, column).strided(), out.from(row, column).strided(), columns, width);
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
