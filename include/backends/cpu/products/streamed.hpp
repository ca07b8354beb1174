// A few rows times a large matrix. Packing would cost more than the product, so the aim is to read the matrix once, in
// address order. The order of each sum depends on the sizes alone, so threads do not change a result.
#pragma once
#include "../memory.hpp"
#include "../threads.hpp"
#include "fetching.hpp"
#include "matrices.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

inline constexpr int64_t most_streamed_rows = 16, bytes_ahead = 4096;
/// In a line of so many bytes it is better to look a little way along it than at the next lines.
inline constexpr int64_t long_line = 12288, bytes_along = 512;

/// The sums of the lanes of each vector. Each is added in the same order, whatever its place.
template <class V, std::size_t Count> TENET_INLINE auto totals_of(V const (&sums)[Count]) {
  std::array<typename V::value_type, Count> totals;
  if constexpr (V::lanes < 4) {
    for (std::size_t i = 0; i < Count; ++i) totals[i] = sums[i][0] + (V::lanes == 2 ? sums[i][V::lanes - 1] : 0);
  } else {
    auto const all = four_totals(sums[0], sums[1], sums[2 % Count], sums[3 % Count]);
    std::memcpy(totals.data(), &all, sizeof totals);
  }
  return totals;
}

/// The loops for a matrix of dtype From. The rows of x and of out are dense.
template <ScalarType S, ScalarType From> struct StreamedLoops {
  using T = element_t<S>;
  using V = Full<S>;
  using Stored = element_t<From>;

  /// out = x @ weight, whose columns are dense and at least a vector long.
  TENET_NOINLINE static void dots(Matrix<T> out, Matrix<T> x, Factor<S> weight, int64_t rows, int64_t depth,
                                  int64_t columns) {
    if (rows == 1) dots_of<true>(out, x, weight, 1, depth, columns);
    else dots_of<false>(out, x, weight, rows, depth, columns);
  }

  /// out += x @ weight, whose rows are dense.
  TENET_NOINLINE static void add_rows(Matrix<T> out, Matrix<T> x, Factor<S> weight, int64_t rows, int64_t depth,
                                      int64_t columns) {
    constexpr int at_once = has_many_registers ? 8 : 4;
    Matrix<Stored> const stored = weight.template stored<Stored>();
    // The last vector of a row overlaps the one before, so its sums are kept apart.
    T last_vectors[std::size_t{most_streamed_rows * V::lanes}];
    Matrix<T> const tails{last_vectors, V::lanes, 1};
    int64_t const leftover = columns % V::lanes;
    for (int64_t row = 0; row < rows; ++row) V{0}.store(tails.from(row, 0).start);
    int64_t k = 0;
    for (; columns >= V::lanes && k + at_once <= depth; k += at_once)
      add_some<at_once>(out, tails, x.from(0, k), stored.from(k, 0), rows, columns);
    for (; columns >= V::lanes && k < depth; ++k)
      add_some<1>(out, tails, x.from(0, k), stored.from(k, 0), rows, columns);
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t j = columns - leftover; j < columns; ++j) {
        Lanes<S, 1> sum{*tails.from(row, j + V::lanes - columns).start};
        for (int64_t i = k; i < depth; ++i)  // only in rows that are shorter than a vector
          sum = multiply_add({*x.from(row, i).start}, load_widened<S, From, 1>(stored.from(i, j).start), sum);
        *out.from(row, j).start += sum.raw;
      }
  }

 private:
  static constexpr bool has_many_registers = TENET_REGISTER_BYTES == 64;

  // The sums of a tile, a vector from each of its rows and one from a column fill the registers.
  static constexpr int tile_rows = has_many_registers ? 6 : 3, tile_columns = 4;
  // As measured on Zen 5 and on Zen 3.
  static constexpr int64_t most_spread_rows = has_many_registers ? 1 : 12, short_line = 1024;

  struct Tile {
    Matrix<T> out, x;
    Matrix<Stored> weight;
    int64_t rows, depth, columns;
    bool adds;
  };
  /// How far beyond a column's start to ask for memory, and how that grows with each vector.
  struct Fetching {
    static constexpr int64_t fraction_bits = 8, parts = 1 << fraction_bits;  // of a byte
    int64_t at, pace;
  };

  template <bool OneRow>
  TENET_INLINE static void dots_of(Matrix<T> out, Matrix<T> x, Factor<S> weight, int64_t rows, int64_t depth,
                                   int64_t columns) {
    // So that no sum has many terms, and that columns which several tiles read stay in the first-level cache.
    int64_t const slab =
        round_up(ceil_div(depth, ceil_div(depth, rows > tile_rows ? 2048 / bytes_of<T> : 256 * V::lanes)), V::lanes);
    Matrix<Stored> const stored = weight.template stored<Stored>();
    int64_t const line = depth * bytes_of<Stored>, tiles = ceil_div(rows, tile_rows),
                  groups = ceil_div(columns, tile_columns);
    // Where memory sets the pace, a tile's columns lie far apart. Several streams within a page mislead the prefetcher,
    // unless the lines are so short that they read as one.
    bool const spreads = rows <= most_spread_rows && line > short_line;
    int64_t const apart = spreads ? groups : 1, step = spreads ? 1 : tile_columns;
    int64_t const ahead = line >= long_line && tiles == 1 ? bytes_along
                                                          : step * stored.column_stride * bytes_of<Stored> *
                                                                ceil_div(bytes_ahead, tile_columns * line);
    // All the tiles on the same columns share the asking for later ones, so that the memory is never idle.
    Fetching const at_first{ahead * Fetching::parts, ceil_div(V::lanes * bytes_of<Stored> * Fetching::parts, tiles)};
    int64_t const whole_before = columns - (tile_columns - 1) * apart;
    for (int64_t column = 0; column < groups * step; column += step)
      for (int64_t k = 0; k < depth; k += slab) {
        Fetching fetching = at_first;
        for (int64_t row = 0; row < rows; row += tile_rows) {
          Tile const tile{{out.from(row, column).start, out.row_stride, apart},
                          x.from(row, k),
                          {stored.from(k, column).start, 1, stored.column_stride * apart},
                          smaller(tile_rows, rows - row),
                          smaller(slab, depth - k),
                          column < whole_before ? tile_columns : ceil_div(columns - column, apart),
                          k > 0};
          // A short line of a single row takes less time than a call.
          if constexpr (OneRow) dot_tile<1>(tile, fetching);
          else if (tile.rows == 1) dot_tile_apart<1>(tile, fetching);
          else if (tile.rows == 2) dot_tile_apart<2>(tile, fetching);
          else if (tile.rows <= 4) dot_tile_apart<std::min(tile_rows, 4)>(tile, fetching);
          else dot_tile_apart<tile_rows>(tile, fetching);
        }
      }
  }

  /// Or else g++ loads it anew for each use.
  TENET_INLINE static V in_register(V x) {
    x.raw = lane::rounded(x.raw);
    return x;
  }

  /// Rows and columns beyond those given repeat the last one, and are not stored.
  template <int Rows> TENET_INLINE static void dot_tile(Tile const& tile, Fetching& fetching) {
    auto const& [out, x, weight, rows, depth, columns, adds] = tile;
    V sums[std::size_t{Rows}][std::size_t{tile_columns}]{};
    T const* left[std::size_t{Rows}];
    Stored const* right[std::size_t{tile_columns}];
    TENET_UNROLL
    for (int i = 0; i < Rows; ++i) left[i] = x.from(smaller(i, rows - 1), 0).start;
    TENET_UNROLL
    for (int j = 0; j < tile_columns; ++j) right[j] = weight.from(0, smaller(j, columns - 1)).start;
    auto const step = [&](int64_t k, auto kept) TENET_INLINE_LAMBDA {
      V values[std::size_t{Rows}];
      TENET_UNROLL
      for (int i = 0; i < Rows; ++i) values[i] = in_register(kept(V::load(left[i] + k)));
      TENET_UNROLL
      for (int j = 0; j < tile_columns; ++j) {
        V const factor = in_register(kept(load_widened<S, From>(right[j] + k)));
        TENET_UNROLL
        for (int i = 0; i < Rows; ++i) sums[i][j] = multiply_add(values[i], factor, sums[i][j]);
      }
    };
    int64_t k = 0, at = fetching.at;
    int64_t const end = depth - V::lanes, pace = fetching.pace;
    for (; k <= end; k += V::lanes, at += pace) {
      TENET_UNROLL
      for (Stored const* const column : right) fetch_ahead(column, at >> Fetching::fraction_bits);
      step(k, Unchanged{});
    }
    fetching.at = at;
    if (k < depth)  // one more vector, which overlaps the last
      step(end, [done = first_lanes<V::lanes>(k - end)](V values) { return blend(done, V{0}, values); });
    TENET_UNROLL
    for (int i = 0; i < Rows; ++i) {
      auto totals = totals_of(sums[i]);
      T* const to = out.start + smaller(i, rows - 1) * out.row_stride;
      bool const is_whole = i < rows && columns == tile_columns && out.column_stride == 1;
      if (is_whole && adds) {
        TENET_UNROLL
        for (std::size_t j = 0; j < totals.size(); ++j) totals[j] += to[j];
      }
      if (is_whole) std::memcpy(to, totals.data(), sizeof totals);
      else if (i < rows) store_some(to, out.column_stride, totals, columns, adds);
    }
  }

  /// In a function of its own, so that it has all the registers.
  template <int Rows> TENET_NOINLINE static void dot_tile_apart(Tile const& tile, Fetching& fetching) {
    dot_tile<Rows>(tile, fetching);
  }

  template <class Totals>
  TENET_NOINLINE static void store_some(T* to, int64_t apart, Totals totals, int64_t count, bool adds) {
    for (int64_t j = 0; j < count; ++j) to[j * apart] = totals[to_size(j)] + (adds ? to[j * apart] : 0);
  }

  template <int Depth>
  TENET_INLINE static void add_some(Matrix<T> out, Matrix<T> tails, Matrix<T> x, Matrix<Stored> weight, int64_t rows,
                                    int64_t columns) {
    int64_t const ahead = rows == 1 && columns * bytes_of<Stored> >= long_line / 2
                              ? bytes_along
                              : Depth * weight.row_stride * bytes_of<Stored>;
    int64_t j = 0;
    for (; j + 2 * V::lanes <= columns; j += 2 * V::lanes)
      add_tile<Depth, 2>(out.from(0, j), x, weight.from(0, j), rows, ahead);
    for (; j < columns; j += V::lanes)
      add_tile<Depth, 1>(j + V::lanes <= columns ? out.from(0, j) : tails, x,
                         weight.from(0, smaller(j, columns - V::lanes)), rows, ahead);
  }

  template <int Depth, int Vectors>
  TENET_INLINE static void add_tile(Matrix<T> out, Matrix<T> x, Matrix<Stored> weight, int64_t rows, int64_t ahead) {
    constexpr int64_t n = V::lanes;
    V factors[std::size_t{Depth}][std::size_t{Vectors}];
    TENET_UNROLL
    for (int k = 0; k < Depth; ++k) {
      TENET_UNROLL
      for (int j = 0; j < Vectors; ++j) {
        Stored const* const from = weight.start + k * weight.row_stride + j * n;
        if (n > 1 && j * n * bytes_of<Stored> % cache_line == 0) fetch_ahead(from, ahead);
        factors[k][j] = load_widened<S, From>(from);
      }
    }
    for (; rows > 0; --rows, out.start += out.row_stride, x.start += x.row_stride) {
      TENET_UNROLL
      for (int j = 0; j < Vectors; ++j) {
        V sum = V::load(out.start + j * n);
        TENET_UNROLL
        for (int k = 0; k < Depth; ++k) sum = multiply_add(V{x.start[k]}, factors[k][j], sum);
        sum.store(out.start + j * n);
      }
    }
  }
};

/// out = x @ weight + bias, for a weight with one dense dim.
template <ScalarType S> struct StreamedProduct {
  using T = element_t<S>;
  using Loop = void (*)(Matrix<T>, Matrix<T>, Factor<S>, int64_t, int64_t, int64_t);
  Matrix<T> out;
  Factor<S> x, weight;
  int64_t rows, depth, columns;
  T const* bias;

  template <ScalarType From> void run() const { run(&StreamedLoops<S, From>::dots, &StreamedLoops<S, From>::add_rows); }

 private:
  [[nodiscard]] int64_t work() const { return depth * columns * (weight.bytes + rows / 2); }

  TENET_NOINLINE void run(Loop dots, Loop add_rows) const {
    // Rows a power of two apart would compete for the same sets of the cache.
    int64_t const pitch = round_up(depth, cache_line) + cache_line / bytes_of<T>;
    bool const copies = !x.is_plain() || rows > 2;
    Scratch<T> const copy{copies ? rows * pitch : 0}, turned{out.column_stride == 1 ? 0 : rows * columns};
    Matrix<T> const left = copies ? Matrix<T>{copy.data(), pitch, 1} : x.stored(),
                    result = out.column_stride == 1 ? out : Matrix<T>{turned.data(), columns, 1};
    if (copies) x.copy_to(left, rows, depth);
    if (weight.row_stride == 1) by_dots(dots, result, left);
    else by_rows(add_rows, result, left);
    if (out.column_stride != 1) mover_of<S>(out.strided(), result.strided(), columns, rows);
  }

  void by_dots(Loop dots, Matrix<T> result, Matrix<T> left) const {
    constexpr int64_t group = 16, span = 256;
    parallel_ranges<Order::any>(ceil_div(columns, group), work(), [&](int64_t first, int64_t last) {
      int64_t const end = smaller(last * group, columns);
      for (int64_t column = first * group; column < end; column += span) {
        int64_t const width = smaller(span, end - column);
        dots(result.from(0, column), left, weight.from(0, column), rows, depth, width);
        if (bias != nullptr) add_to_rows<S>(result.from(0, column), bias + column, rows, width);
      }
    });
  }

  /// Threads take bands of whole rows, since a cut between columns would break up every row's stream.
  void by_rows(Loop add_rows, Matrix<T> result, Matrix<T> left) const {
    // The sums of a span stay in the first-level cache.
    int64_t const band_rows = 64 * smaller(rows, 4), bands = ceil_div(depth, band_rows),
                  spans = ceil_div(columns, 16384 / bytes_of<T> / smaller(rows, 8)),
                  span = round_up(ceil_div(columns, spans), 2 * Full<S>::lanes),
                  pitch = span + cache_line / bytes_of<T>;
    Scratch<T> const scratch{bands * spans * rows * pitch};
    auto const partial = [&](int64_t task) { return Matrix<T>{scratch.data() + task * rows * pitch, pitch, 1}; };
    auto const width = [&](int64_t task) { return clamped(columns - task % spans * span, 0, span); };
    parallel_ranges<Order::any>(bands * spans, work(), [&](int64_t first, int64_t last) {
      for (int64_t task = first; task < last; ++task) {
        int64_t const k = task / spans * band_rows;
        std::memset(partial(task).start, 0, to_size(rows * pitch) * sizeof(T));
        add_rows(partial(task), left.from(0, k), weight.from(k, task % spans * span), rows,
                 smaller(band_rows, depth - k), width(task));
      }
    });
    parallel_ranges(spans, bands * rows * columns * bytes_of<T>, [&](int64_t first, int64_t last) {
      for (int64_t task = first; task < last; ++task) {
        for (int64_t band = 1; band < bands; ++band)
          for (int64_t row = 0; row < rows; ++row)
            add_to_rows<S>(partial(task).from(row, 0), partial(task + band * spans).from(row, 0).start, 1, width(task));
        if (bias != nullptr) add_to_rows<S>(partial(task), bias + task * span, rows, width(task));
        mover_of<S>(result.from(0, task * span).strided(), partial(task).strided(), width(task), rows);
      }
    });
  }
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
