// Some dozens of rows times a large weight whose columns are dense, as the transpose of `weight.T @ x.T`. Only the rows
// are then packed, and the weight is read once, where it lies.
#pragma once
#include "../memory.hpp"
#include "../threads.hpp"
#include "microkernel.hpp"
#include "streamed.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Turning x and the result must cost less than turning the weight, and x must stay in cache.
template <ScalarType S> bool is_worth_turning(Factor<S> weight, int64_t rows, int64_t depth, int64_t columns) {
  return weight.row_stride == 1 && weight.widen == nullptr && weight.column_stride >= depth && rows > 16 &&
         rows <= 192 && rows * (depth + columns) < depth * columns && rows * depth * weight.bytes <= 1 << 20;
}

/// `out = x @ weight + bias`.
template <ScalarType S>
TENET_NOINLINE void multiply_turned(Matrix<element_t<S>> out, Factor<S> x, Factor<S> weight, int64_t all_rows,
                                    int64_t depth, int64_t columns, element_t<S> const* bias) {
  using T = element_t<S>;
  using Kernel = Microkernel<S>;
  constexpr int64_t width = Kernel::tile_columns, height = Kernel::tile_rows, band = 8 * height;
  // A few rows beyond whole tiles would waste most of their lanes, so they are dots with each band while it is in
  // cache.
  int64_t const odd = all_rows % (2 * Kernel::lanes),
                extra = x.is_plain() && odd < 3 * Kernel::lanes / 2 && odd < all_rows && depth >= 16 * Kernel::lanes
                            ? odd
                            : 0,
                rows = all_rows - extra;
  int64_t const panels = ceil_div(rows, width), slab = ceil_div(depth, ceil_div(depth, 256));
  Scratch<T> const packed{panels * depth * width};
  auto const panel = [&](int64_t i) { return Matrix<T>{packed.data() + i * depth * width, width, 1}; };
  parallel_ranges(panels, 4 * rows * depth * bytes_of<T>, [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) {
      int64_t const count = smaller(width, rows - i * width);
      if (count < width) std::memset(panel(i).start, 0, to_size(depth * width) * sizeof(T));
      x.from(i * width, 0).transposed().copy_to(panel(i), depth, count);
    }
  });
  parallel_ranges<Order::any>(
      ceil_div(columns, band), rows * depth * columns * bytes_of<T> / 8, [&](int64_t first, int64_t last) {
        Scratch<T> const sums{band * panels * width};
        Matrix<T> const turned{sums.data(), panels * width, 1};
        for (int64_t column = first * band; column < smaller(last * band, columns); column += band) {
          int64_t const count = smaller(band, columns - column), pitch = weight.column_stride * bytes_of<T>;
          for (int64_t j = 0; j < count; j += height) {
            Matrix<T> const left = weight.from(0, column + j).stored().transposed();
            Upcoming next{left.start, height * pitch, 2 * height * pitch,
                          ceil_div(height * pitch, panels * ceil_div(depth, slab))};
            for (int64_t k = 0; k < depth; k += slab)
              for (int64_t row = 0, across = 0; row < rows; row += across) {
                across = Kernel::next_width(rows - row);
                if (weight.column_stride < 2 * depth) next.fetch_some();
                Kernel::run({turned.from(j, row), left.from(0, k), panel(row / width).from(k, row % width),
                             smaller(slab, depth - k), smaller(height, count - j), across, k > 0});
              }
          }
          mover_of<S>(out.from(0, column).strided(), turned.transposed().strided(), count, rows);
          if (extra > 0)
            StreamedLoops<S, S>::dots(out.from(rows, column), x.from(rows, 0).stored(), weight.from(0, column), extra,
                                      depth, count);
          if (bias != nullptr) add_to_rows<S>(out.from(0, column), bias + column, all_rows, count);
        }
      });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
