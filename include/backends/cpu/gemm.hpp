// One matrix product, after Goto and van de Geijn: blocks are packed so that one microkernel streams through them.
// Each element is summed in the same order however the work is cut, so threads do not change a result.
#pragma once
#include <numeric>

#include "memory.hpp"
#include "strided_copy.hpp"
#include "threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

template <class T> struct Matrix {
  T* start;
  int64_t row_stride, column_stride;  // elements

  [[nodiscard]] Matrix from(int64_t row, int64_t column) const {
    return {start + row * row_stride + column * column_stride, row_stride, column_stride};
  }
  [[nodiscard]] Matrix transposed() const { return {start, column_stride, row_stride}; }
  [[nodiscard]] Plane plane() const {
    return {reinterpret_cast<std::byte*>(start), column_stride * bytes_of<T>, row_stride * bytes_of<T>};
  }
};

/// The matrix at a flat position in the batch dims of a stack.
template <class T> Matrix<T> matrix_at(Layout const& stack, int64_t position) {
  T* start = stack.as<T>();
  for (int64_t d = stack.rank() - 3; d >= 0; position /= stack.sizes[d--])
    start += position % stack.sizes[d] * stack.strides[d];
  return {start, stack.strides[stack.rank() - 2], stack.strides.back()};
}

/// One thread's multiplier, with its packing buffer.
template <ScalarType S> class Gemm {
 public:
  using T = element_t<S>;
  using V = Full<S>;
  // The tile of sums, two vectors of the right operand and one of the left fill the registers.
  static constexpr int tile_rows = (TENET_REGISTER_BYTES == 64 ? 12 : 6) / (V::is_complex ? 3 : 1),
                       tile_vectors = V::lanes > 1 ? 2 : 4;
  static constexpr int64_t tile_columns = tile_vectors * V::lanes;
  // A packed block of the right operand stays in the second-level cache.
  static constexpr int64_t block_depth = 256, block_columns = round_up(1024 / bytes_of<T>, tile_columns);

  /// For products of at most this depth and number of columns.
  Gemm(int64_t depth, int64_t columns)
      : packed_{smaller(depth, block_depth) * smaller(round_up(columns, tile_columns), block_columns)} {}

  /// c = a @ b, or c += a @ b. The columns of c are dense.
  TENET_NOINLINE void operator()(Matrix<T> c, Matrix<T> a, Matrix<T> b, int64_t rows, int64_t depth, int64_t columns,
                                 bool adds = false) const {
    for (int64_t column = 0; column < columns; column += block_columns)
      for (int64_t k = 0; k < depth; k += block_depth)
        block(c.from(0, column), a.from(0, k), b.from(k, column), rows, smaller(block_depth, depth - k),
              smaller(block_columns, columns - column), adds || k > 0);
  }

 private:
  void block(Matrix<T> c, Matrix<T> a, Matrix<T> b, int64_t rows, int64_t depth, int64_t columns, bool adds) const {
    // Packing pays only if the block is used again.
    int64_t const in_place = b.column_stride == 1 && (rows <= tile_rows || (rows <= 64 && b.row_stride <= 64))
                                 ? columns / tile_columns * tile_columns
                                 : 0;
    pack(b, depth, in_place, columns);
    alignas(64) T strip[std::size_t{tile_rows * block_depth}];
    for (int64_t row = 0; row < rows; row += tile_rows) {
      int64_t const height = smaller(tile_rows, rows - row);
      Matrix<T> left = a.from(row, 0);
      if (left.column_stride != 1 || (columns > 4 * tile_columns && left.row_stride * bytes_of<T> % 2048 == 0)) {
        // Rows a power of two apart would compete for the same cache sets.
        mover_of<S>(Matrix<T>{strip, block_depth, 1}.plane(), left.plane(), depth, height);
        left = {strip, block_depth, 1};
      }
      for (int64_t column = 0; column < columns; column += tile_columns) {
        Matrix<T> const right =
            column < in_place ? b.from(0, column) : Matrix<T>{packed_.data() + column * depth, tile_columns, 1};
        Task const task{c.from(row, column), left, right, depth, height, smaller(tile_columns, columns - column), adds};
        if (height > tile_rows / 3 * 2 || V::is_complex) tile<tile_rows>(task);
        else if (height > tile_rows / 3) tile<tile_rows - tile_rows / 3>(task);
        else tile<(tile_rows + 2) / 3>(task);
      }
    }
  }

  /// Packs columns from `first` on as panels one tile wide, padded with zeros.
  void pack(Matrix<T> b, int64_t depth, int64_t first, int64_t columns) const {
    int64_t const whole = b.column_stride == 1 ? columns / tile_columns * tile_columns : first;
    for (int64_t k = 0; k < depth; ++k)
      for (int64_t column = first; column < whole; column += tile_columns)
        std::memcpy(static_cast<void*>(packed_.data() + column * depth + k * tile_columns),
                    b.start + k * b.row_stride + column, sizeof(T) * tile_columns);
    for (int64_t column = whole; column < columns; column += tile_columns) {
      Matrix<T> const panel{packed_.data() + column * depth, tile_columns, 1};
      if (columns - column < tile_columns)
        std::memset(static_cast<void*>(panel.start), 0, to_size(depth * tile_columns) * sizeof(T));
      mover_of<S>(panel.plane(), b.from(0, column).plane(), smaller(tile_columns, columns - column), depth);
    }
  }

  struct Task {
    Matrix<T> c, a, b;
    int64_t depth, rows, columns;
    bool adds;
  };

  /// The microkernel. Rows beyond the task's repeat its last one, and are not stored.
  template <int Rows> TENET_NOINLINE static void tile(Task const& task) {
    V sums[std::size_t{Rows}][std::size_t{tile_vectors}];
    T const* left[std::size_t{Rows}];
    TENET_UNROLL
    for (int i = 0; i < Rows; ++i) {
      left[i] = task.a.start + smaller(i, task.rows - 1) * task.a.row_stride;
      __builtin_prefetch(task.c.start + smaller(i, task.rows - 1) * task.c.row_stride, 1);
      TENET_UNROLL
      for (int j = 0; j < tile_vectors; ++j) sums[i][j] = 0;
    }
    T const* right = task.b.start;
    int64_t const depth = task.depth, step = task.b.row_stride;
    TENET_UNROLL_BY_4
    for (int64_t k = 0; k < depth; ++k, right += step) {
      V row[std::size_t{tile_vectors}];
      TENET_UNROLL
      for (int j = 0; j < tile_vectors; ++j) row[j] = V::load(right + j * V::lanes);
      TENET_UNROLL
      for (int i = 0; i < Rows; ++i) {
        V const factor = splat<V>(left[i][k]);
        TENET_UNROLL
        for (int j = 0; j < tile_vectors; ++j) sums[i][j] = multiply_add(factor, row[j], sums[i][j]);
      }
    }

    bool const is_whole = task.rows == Rows && task.columns == tile_columns, adds = is_whole && task.adds;
    T spill[std::size_t{Rows * tile_columns}];
    Matrix<T> const out = is_whole ? task.c : Matrix<T>{spill, tile_columns, 1};
    TENET_UNROLL
    for (int i = 0; i < Rows; ++i) {
      TENET_UNROLL
      for (int j = 0; j < tile_vectors; ++j) {
        T* const to = out.start + i * out.row_stride + j * V::lanes;
        (adds ? sums[i][j] + V::load(to) : sums[i][j]).store(to);
      }
    }
    if (!is_whole) store_edge(task, spill);
  }

  TENET_NOINLINE static void store_edge(Task const& task, T const* sums) {
    using One = Lanes<S, 1>;
    for (int64_t i = 0; i < task.rows; ++i) {
      T* const to = task.c.start + i * task.c.row_stride;
      T const* const from = sums + i * tile_columns;
      if (!task.adds) std::memcpy(static_cast<void*>(to), from, to_size(task.columns) * sizeof(T));
      for (int64_t j = 0; task.adds && j < task.columns; ++j) (One::load(from + j) + One::load(to + j)).store(to + j);
    }
  }

  Scratch<T> packed_;
};

/// Multiplies stacks of matrices, with the result cut into enough pieces for all threads.
template <ScalarType S> void multiply_stacks(Layout const& to, Layout const& a, Layout const& b) {
  using T = element_t<S>;
  int64_t const rows = a.sizes[a.rank() - 2], depth = a.sizes.back(), columns = b.sizes.back(),
                batch = to.numel / (rows * columns);
  int64_t const work = to.numel * (depth + 8) * bytes_of<T> / 4 + (a.numel + b.numel) * bytes_of<T>;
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
      gemm(matrix_at<T>(to, matrix).from(row, column), matrix_at<T>(a, matrix).from(row, 0),
           matrix_at<T>(b, matrix).from(0, column), smaller(height, rows - row), depth,
           smaller(width, columns - column));
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
