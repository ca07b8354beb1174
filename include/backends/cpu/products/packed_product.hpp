// Many products with one right operand, which is packed once.
#pragma once
#include "../memory.hpp"
#include "../threads.hpp"
#include "microkernel.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// A matrix as [panels, depth, columns of a tile], padded with zeros.
template <ScalarType S> Handle packed_panels(Layout const& b) {
  using T = element_t<S>;
  constexpr int64_t width = Microkernel<S>::tile_columns;
  int64_t const depth = b.sizes[0], columns = b.sizes[1];
  Handle panels = allocate_on_host(S, {ceil_div(columns, width), depth, width});
  parallel_ranges(panels->sizes[0], 4 * b.numel * bytes_of<T>, [&](int64_t first, int64_t last) {
    for (; first < last; ++first) {
      Matrix<T> const panel = matrix_at<T>(*panels, first);
      int64_t const count = smaller(width, columns - first * width);
      if (count < width) std::memset(panel.start, 0, to_size(depth * width) * sizeof(T));
      mover_of<S>(panel.strided(), matrix_at<T>(b, 0).from(0, first * width).strided(), count, depth);
    }
  });
  return panels;
}

/// The rows of `to` and of a are dense.
template <ScalarType S> void multiply_packed(Layout const& to, Layout const& a, Layout const& panels, bool adds) {
  using T = element_t<S>;
  constexpr int64_t width = Microkernel<S>::tile_columns, band = int64_t{8} * Microkernel<S>::tile_rows;
  int64_t const rows = to.sizes[0], depth = a.sizes[1], bands = ceil_div(rows, band);
  int64_t const work = (rows + 4) * panels.numel * bytes_of<T> / 8;
  parallel_ranges(panels.sizes[0] * bands, work, [&](int64_t first, int64_t last) {
    for (; first < last; ++first) {
      int64_t const row = first % bands * band, column = first / bands * width;
      Microkernel<S>::template run_panel<false>({matrix_at<T>(to, 0).from(row, column), matrix_at<T>(a, 0).from(row, 0),
                                                 matrix_at<T>(panels, first / bands), depth, smaller(band, rows - row),
                                                 smaller(width, to.sizes[1] - column), adds});
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
