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
  [[nodiscard]] Strided strided() const {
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
  // The tile of sums, a row of the right operand and an element of the left fill the registers.
  static constexpr int tile_rows = V::is_complex ? 2 : 6,
                       tile_vectors = V::lanes == 1 || TENET_REGISTER_BYTES == 64 ? 4 : 2;
  static constexpr int64_t lanes = V::lanes, tile_columns = tile_vectors * lanes;
  // A packed block of the right operand stays in the second-level cache.
  static constexpr int64_t block_depth = 256, block_columns = round_up(1024 / bytes_of<T>, tile_columns);

  /// For products of at most this depth and number of columns.
  Gemm(int64_t depth, int64_t columns)
      : packed_{smaller(depth, block_depth) * smaller(round_up(columns, tile_columns), block_columns)} {}

  /// c = a @ b, or c += a @ b. The columns of c are dense. If there are `offsets`, b's row stride is 0, and its row k
  /// starts `offsets[k]` elements on, is dense, and can be read to the end of a vector.
  TENET_NOINLINE void operator()(Matrix<T> c, Matrix<T> a, Matrix<T> b, int64_t rows, int64_t depth, int64_t columns,
                                 bool adds = false, int64_t const* offsets = nullptr) const {
    int64_t const slab = ceil_div(depth, larger(ceil_div(depth, block_depth), 1));
    for (int64_t column = 0; column < columns; column += block_columns)
      for (int64_t k = 0; k < depth; k += slab)
        block({c.from(0, column), a.from(0, k), b.from(k, column), smaller(slab, depth - k), rows,
               smaller(block_columns, columns - column), adds || k > 0, offsets == nullptr ? nullptr : offsets + k});
  }

 private:
  struct Task {
    Matrix<T> c, a, b;
    int64_t depth, rows, columns;
    bool adds;
    int64_t const* offsets;
  };

  void block(Task const& all) const {
    // Packing pays only if the block is used again, and does not already lie close together.
    bool const is_fit = all.b.column_stride == 1 && (all.rows <= 2 * tile_rows || all.b.row_stride <= tile_columns);
    int64_t const in_place = !is_fit ? 0
                             : all.columns % lanes == 0 || all.offsets != nullptr
                                 ? all.columns
                                 : all.columns / tile_columns * tile_columns;
    pack(all, in_place);

    constexpr int64_t band_rows = int64_t{4} * tile_rows, pitch = block_depth + 64 / bytes_of<T>;
    Scratch<T> const band{all.a.column_stride != 1 ? band_rows * pitch : 0};
    for (int64_t row = 0; row < all.rows; row += tile_rows) {
      Matrix<T> left = all.a.from(row, 0);
      if (left.column_stride != 1) {
        Matrix<T> const dense{band.data(), pitch, 1};
        if (row % band_rows == 0)
          mover_of<S>(dense.strided(), left.strided(), all.depth, smaller(band_rows, all.rows - row));
        left = dense.from(row % band_rows, 0);
      }
      for (int64_t column = 0; column < all.columns;) {
        int64_t const vectors = ceil_div(all.columns - column, lanes),
                      width = (vectors >= tile_vectors ? tile_vectors : smaller(vectors, 2)) * lanes,
                      within = column % tile_columns;
        Matrix<T> const right =
            column < in_place ? all.b.from(0, column)
                              : Matrix<T>{packed_.data() + (column - within) * all.depth + within, tile_columns, 1};
        Task const task{all.c.from(row, column),
                        left,
                        right,
                        all.depth,
                        smaller(tile_rows, all.rows - row),
                        smaller(width, all.columns - column),
                        all.adds,
                        all.offsets};
        if (task.rows > tile_rows / 2) tile_of_width<tile_rows>(task);
        else if (task.rows > 1) tile_of_width<tile_rows / 2>(task);
        else tile_of_width<1>(task);
        column += width;
      }
    }
  }

  /// Packs columns from `first` on as panels one tile wide, padded with zeros.
  void pack(Task const& all, int64_t first) const {
    Matrix<T> const b = all.b;
    int64_t const whole = b.column_stride == 1 ? larger(all.columns / tile_columns * tile_columns, first) : first;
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
      mover_of<S>(panel.strided(), b.from(0, column).strided(), width, all.depth);
    }
  }

  template <int Rows, int Vectors = tile_vectors> TENET_INLINE static void tile_of_width(Task const& task) {
    if constexpr (Vectors > 1)
      if (task.columns <= Vectors / 2 * lanes) return tile_of_width<Rows, Vectors / 2>(task);
    tile<Rows, Vectors>(task);
  }

  /// The microkernel. Rows beyond the task's repeat its last one, and are not stored.
  template <int Rows, int Vectors> TENET_NOINLINE static void tile(Task const& task) {
    constexpr int64_t width = Vectors * lanes;
    V sums[std::size_t{Rows}][std::size_t{Vectors}];
    T const* left[std::size_t{Rows}];
    TENET_UNROLL
    for (int i = 0; i < Rows; ++i) {
      left[i] = task.a.start + smaller(i, task.rows - 1) * task.a.row_stride;
      TENET_UNROLL
      for (int j = 0; j < Vectors; ++j) {
        __builtin_prefetch(task.c.start + i * task.c.row_stride + j * lanes, 1);
        sums[i][j] = 0;
      }
    }
    T const* const first = task.b.start;
    int64_t const* const offsets = task.offsets;
    int64_t const depth = task.depth, step = task.b.row_stride;
    for (int64_t k = 0; k < depth; ++k) {
      T const* const right = first + (offsets != nullptr ? offsets[k] : k * step);
      V row[std::size_t{Vectors}];
      TENET_UNROLL
      for (int j = 0; j < Vectors; ++j) row[j] = V::load(right + j * lanes);
      TENET_UNROLL
      for (int i = 0; i < Rows; ++i) {
        V const factor = splat<V>(left[i][k]);
        TENET_UNROLL
        for (int j = 0; j < Vectors; ++j) sums[i][j] = multiply_add(factor, row[j], sums[i][j]);
      }
    }

    bool const is_whole = task.rows == Rows && task.columns == width, adds = is_whole && task.adds;
    T spill[std::size_t{Rows * tile_columns}];
    Matrix<T> const out = is_whole ? task.c : Matrix<T>{spill, tile_columns, 1};
    TENET_UNROLL
    for (int i = 0; i < Rows; ++i) {
      TENET_UNROLL
      for (int j = 0; j < Vectors; ++j) {
        T* const to = out.start + i * out.row_stride + j * lanes;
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
      if (!task.adds) {
        std::memcpy(static_cast<void*>(to), from, to_size(task.columns) * sizeof(T));
        continue;
      }
      int64_t j = 0;
      for (; j + lanes <= task.columns; j += lanes) (V::load(from + j) + V::load(to + j)).store(to + j);
      for (; j < task.columns; ++j) (One::load(from + j) + One::load(to + j)).store(to + j);
    }
  }

  Scratch<T> packed_;
};

/// Multiplies stacks of matrices, with the result cut into enough pieces for all threads.
template <ScalarType S> void multiply_stacks(Layout const& to, Layout const& a, Layout const& b) {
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
      gemm(matrix_at<T>(to, matrix).from(row, column), matrix_at<T>(a, matrix).from(row, 0),
           matrix_at<T>(b, matrix).from(0, column), smaller(height, rows - row), depth,
           smaller(width, columns - column));
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
