// One matrix product, after Goto and van de Geijn: blocks are packed so that one microkernel streams through them.
// Each element is summed in the same order however the work is cut, so threads do not change a result.
#pragma once
#include <numeric>

#include "../memory.hpp"
#include "../threads.hpp"
#include "microkernel.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// One thread's multiplier, with its packing buffer.
template <ScalarType S> class Gemm {
 public:
  using T = element_t<S>;
  using V = Full<S>;
  using Tile = Microkernel<S>;
  static constexpr int64_t lanes = V::lanes, tile_rows = Tile::tile_rows, tile_columns = Tile::tile_columns;
  // A packed block of the right operand stays in the second-level cache.
  static constexpr int64_t block_depth = 256, block_columns = round_up(1024 / bytes_of<T>, tile_columns);

  /// For products of at most this depth and number of columns.
  Gemm(int64_t depth, int64_t columns)
      : packed_{smaller(depth, block_depth) * smaller(round_up(columns, tile_columns), block_columns)} {}

  struct Extras {
    bool adds = false;  // to what c holds
    T const* bias = nullptr;
    // With these, b's row stride is 0, and its row k starts `offsets[k]` elements on, is dense, and can be read to the
    // end of a vector.
    int64_t const* offsets = nullptr;
  };

  /// c = a @ b. The rows of c are dense.
  TENET_NOINLINE void operator()(Matrix<T> c, Factor<S> a, Factor<S> b, int64_t rows, int64_t depth, int64_t columns,
                                 Extras extras) const {
    int64_t const slab = ceil_div(depth, larger(ceil_div(depth, block_depth), 1));
    for (int64_t column = 0; column < columns; column += block_columns)
      for (int64_t k = 0; k < depth; k += slab)
        block({c.from(0, column), a.from(0, k), b.from(k, column), smaller(slab, depth - k), rows,
               smaller(block_columns, columns - column), extras.adds || k > 0,
               extras.offsets == nullptr ? nullptr : extras.offsets + k},
              extras.bias == nullptr || k + slab < depth ? nullptr : extras.bias + column);
  }

 private:
  struct Block {
    Matrix<T> c;
    Factor<S> a, b;
    int64_t depth, rows, columns;
    bool adds;
    int64_t const* offsets;
  };

  void block(Block const& all, T const* bias) const {
    // Packing pays only if the block is used again, and does not already lie close together.
    bool const is_fit = all.b.is_plain() && (all.rows <= 8 * tile_rows / 3 || all.b.row_stride <= tile_columns);
    int64_t const in_place = !is_fit ? 0
                             : all.columns % lanes == 0 || all.offsets != nullptr
                                 ? all.columns
                                 : all.columns / tile_columns * tile_columns;
    pack(all, in_place);

    constexpr int64_t band_rows = int64_t{4} * tile_rows, pitch = block_depth + 64 / bytes_of<T>;
    Scratch<T> const band{all.a.is_plain() ? 0 : band_rows * pitch};
    for (int64_t row = 0; row < all.rows; row += tile_rows) {
      Matrix<T> left = all.a.from(row, 0).stored();
      if (!all.a.is_plain()) {
        Matrix<T> const dense{band.data(), pitch, 1};
        if (row % band_rows == 0) all.a.from(row, 0).copy_to(dense, smaller(band_rows, all.rows - row), all.depth);
        left = dense.from(row % band_rows, 0);
      }
      for (int64_t column = 0; column < all.columns;) {
        int64_t const width = Tile::next_width(all.columns - column), within = column % tile_columns;
        Matrix<T> const right =
            column < in_place ? all.b.from(0, column).stored()
                              : Matrix<T>{packed_.data() + (column - within) * all.depth + within, tile_columns, 1};
        Tile::run({all.c.from(row, column), left, right, all.depth, smaller(tile_rows, all.rows - row),
                   smaller(width, all.columns - column), all.adds, all.offsets});
        column += width;
      }
      if (bias != nullptr) add_to_rows<S>(all.c.from(row, 0), bias, smaller(tile_rows, all.rows - row), all.columns);
    }
  }

  /// Packs columns from `first` on as panels one tile wide, padded with zeros.
  void pack(Block const& all, int64_t first) const {
    Matrix<T> const b = all.b.stored();
    int64_t const whole = all.b.is_plain() ? larger(all.columns / tile_columns * tile_columns, first) : first;
    for (int64_t k = 0; k < all.depth && first < whole; ++k) {
      T const* const row = b.start + k * b.row_stride;
      for (int64_t column = first; column < whole; column += tile_columns) {
        TENET_UNROLL
        for (int64_t j = 0; j < tile_columns; j += lanes)
          V::load(row + column + j).store(packed_.data() + column * all.depth + k * tile_columns + j);
      }
    }
    for (int64_t column = whole; column < all.columns; column += tile_columns) {
      Matrix<T> const panel{packed_.data() + column * all.depth, tile_columns, 1};
      int64_t const width = smaller(tile_columns, all.columns - column);
      for (int64_t k = 0; k < all.depth && width % lanes != 0; ++k)
        V{0}.store(panel.from(k, width / lanes * lanes).start);
      all.b.from(0, column).copy_to(panel, all.depth, width);
    }
  }

  Scratch<T> packed_;
};

/// Multiplies stacks of matrices, whose first ones are `left` and `right`, in enough pieces for all threads.
template <ScalarType S>
void multiply_stacks(Layout const& to, Layout const& a, Layout const& b, Factor<S> left, Factor<S> right,
                     element_t<S> const* bias) {
  using T = element_t<S>;
  int64_t const rows = a.sizes[a.rank() - 2], depth = a.sizes.back(), columns = b.sizes.back(),
                batch = to.numel / (rows * columns);
  int64_t const work = to.numel * (depth + 8) * bytes_of<T> / 8 + (a.numel + b.numel) * bytes_of<T>;
  int64_t const threads = work < 2 * work_per_thread ? 1 : thread_count(),
                wanted = batch >= 4 * threads ? 1 : threads / std::gcd(batch, threads);
  // Cutting between columns packs nothing twice, so it comes first.
  int64_t column_cuts = wanted;
  while (column_cuts > 1 && (wanted % column_cuts != 0 || columns / column_cuts < smaller(rows, 128))) --column_cuts;
  int64_t const height = round_up(ceil_div(rows, wanted / column_cuts), Gemm<S>::tile_rows),
                width = round_up(ceil_div(columns, column_cuts), Gemm<S>::tile_columns);
  int64_t const down = ceil_div(rows, height), across = ceil_div(columns, width);

  parallel_ranges(batch * down * across, work, [&](int64_t first, int64_t last) {
    Gemm<S> const gemm{depth, width};
    for (int64_t piece = first; piece < last; ++piece) {
      int64_t const matrix = piece / (down * across), row = piece / across % down * height,
                    column = piece % across * width;
      gemm(matrix_at<T>(to, matrix).from(row, column), left.at(a, matrix).from(row, 0),
           right.at(b, matrix).from(0, column), smaller(height, rows - row), depth, smaller(width, columns - column),
           {.bias = bias == nullptr ? nullptr : bias + column});
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
