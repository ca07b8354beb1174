// The tile of a matrix product whose sums stay in registers.
#pragma once
#include "matrices.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

template <ScalarType S> class Microkernel {
 public:
  using T = element_t<S>;
  using V = Full<S>;
  // The tile of sums, a row of the right operand and an element of the left fill the registers.
  static constexpr int tile_rows = 6, tile_vectors = V::lanes == 1 || TENET_REGISTER_BYTES == 64 ? 4 : 2;
  static constexpr int64_t lanes = V::lanes, tile_columns = tile_vectors * lanes;

  /// c = a @ b. All rows are dense, and those of b can be read to the end of a vector.
  struct Task {
    Matrix<T> c, a, b;
    int64_t depth, rows, columns;
    bool adds;                         // to what c holds
    int64_t const* offsets = nullptr;  // of b's rows, in place of their stride
    int64_t const* starts = nullptr;   // if given, a(i, k) lies at `starts[i] + offsets[k]`, and b keeps its stride
  };

  /// The columns of the next tile, if so many are left.
  static int64_t next_width(int64_t left) {
    int64_t const vectors = ceil_div(left, lanes);
    return (vectors >= tile_vectors ? tile_vectors : smaller(vectors, 2)) * lanes;
  }

  /// For one tile, without `starts`.
  TENET_INLINE static void run(Task const& task) {
    if (task.rows > tile_rows / 2) tile_of_width<tile_rows, false>(task);
    else if (task.rows > 1) tile_of_width<tile_rows / 2, false>(task);
    else tile_of_width<1, false>(task);
  }

  /// For any rows and depth, where b is a panel no wider than a tile. Only a Scattered task has offsets and starts.
  template <bool Scattered> TENET_NOINLINE static void run_panel(Task const& all) {
    int64_t const slab = ceil_div(all.depth, larger(ceil_div(all.depth, 256), 1));
    for (int64_t k = 0; k < all.depth; k += slab)
      for (int64_t row = 0; row < all.rows; row += tile_rows)
        for (int64_t column = 0, width = 0; column < all.columns; column += width) {
          width = smaller(next_width(all.columns - column), all.columns - column);
          Task const task{all.c.from(row, column),
                          all.a.from(row, k),
                          all.b.from(k, column),
                          smaller(slab, all.depth - k),
                          smaller(tile_rows, all.rows - row),
                          width,
                          all.adds || k > 0,
                          Scattered ? all.offsets + k : nullptr,
                          Scattered ? all.starts + row : nullptr};
          if constexpr (Scattered) tile_of_width<tile_rows, true>(task);
          else run(task);
        }
  }

 private:
  template <int Rows, bool Scattered, int Vectors = tile_vectors>
  TENET_INLINE static void tile_of_width(Task const& task) {
    if constexpr (Vectors > 1)
      if (task.columns <= Vectors / 2 * lanes) return tile_of_width<Rows, Scattered, Vectors / 2>(task);
    tile<Rows, Scattered, Vectors>(task);
  }

  /// Rows beyond the task's repeat its last one, and are not stored.
  template <int Rows, bool Scattered, int Vectors> TENET_NOINLINE static void tile(Task const& task) {
    constexpr int64_t width = Vectors * lanes;
    V sums[std::size_t{Rows}][std::size_t{Vectors}];
    T const* left[std::size_t{Rows}];
    TENET_UNROLL
    for (int i = 0; i < Rows; ++i) {
      int64_t const row = smaller(i, task.rows - 1);
      left[i] = task.a.start + (Scattered ? task.starts[row] : row * task.a.row_stride);
      TENET_UNROLL
      for (int j = 0; j < Vectors; ++j) {
        __builtin_prefetch(task.c.start + i * task.c.row_stride + j * lanes, 1);
        sums[i][j] = 0;
      }
    }
    T const* const first = task.b.start;
    int64_t const* const offsets = task.offsets;
    int64_t const depth = task.depth, step = task.b.row_stride;
    auto const add_terms = [&](T const* right, int64_t at) TENET_INLINE_LAMBDA {
      V row[std::size_t{Vectors}];
      TENET_UNROLL
      for (int j = 0; j < Vectors; ++j) row[j] = V::load(right + j * lanes);
      TENET_UNROLL
      for (int i = 0; i < Rows; ++i) {
        V const factor = splat<V>(left[i][at]);
        TENET_UNROLL
        for (int j = 0; j < Vectors; ++j) sums[i][j] = multiply_add(factor, row[j], sums[i][j]);
      }
    };
    if (offsets != nullptr) {
      for (int64_t k = 0; k < depth; ++k)
        add_terms(first + (Scattered ? k * step : offsets[k]), Scattered ? offsets[k] : k);
    } else if constexpr (!Scattered) {
      for (int64_t k = 0; k < depth; ++k) {
        __builtin_prefetch(first + (k + 16) * step);
        add_terms(first + k * step, k);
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
    for (int64_t i = 0; i < task.rows; ++i) {
      T* const to = task.c.start + i * task.c.row_stride;
      T const* const from = sums + i * tile_columns;
      if (task.adds) add_to_rows<S>({to, 0, 1}, from, 1, task.columns);
      else std::memcpy(static_cast<void*>(to), from, to_size(task.columns) * sizeof(T));
    }
  }
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
