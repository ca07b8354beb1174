// Moving a small block of elements between any two layouts. It goes by their size alone.
#pragma once
#include <bit>

#include "lanes/simd.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// One side of a copy. Strides count bytes.
struct Strided {
  std::byte* start;
  int64_t column_stride, row_stride;

  [[nodiscard]] TENET_INLINE std::byte* at(int64_t column, int64_t row) const {
    return start + column * column_stride + row * row_stride;
  }
};

inline Strided turned(Strided side) { return {side.start, side.row_stride, side.column_stride}; }

/// A copy that makes no call for so few bytes that the call would cost more. Its last chunk overlaps the one before.
/// With a smaller Chunk there are at most two.
template <int Chunk = 32> TENET_INLINE void copy_bytes(std::byte* to, std::byte const* from, int64_t bytes) {
  if (Chunk == 32 && bytes > 512) {
    std::memmove(to, from, to_size(bytes));
  } else if (bytes >= Chunk) {
    for (int64_t at = 0; at == 0 || (Chunk == 32 && at < bytes - Chunk); at += Chunk)
      std::memcpy(to + at, from + at, std::size_t{Chunk});
    std::memcpy(to + bytes - Chunk, from + bytes - Chunk, std::size_t{Chunk});
  } else if constexpr (Chunk > 1) {
    copy_bytes<Chunk / 2>(to, from, bytes);
  }
}

/// The moves that run on vectors. Each returns how many rows, or elements of a line, it has done.
template <int Bytes> struct VectorMoves {
  static int64_t transpose(Strided /*to*/, Strided /*from*/, int64_t /*columns*/, int64_t /*rows*/) { return 0; }
  static int64_t repeat(Strided /*to*/, Strided /*from*/, int64_t /*columns*/, int64_t /*rows*/) { return 0; }
  static int64_t pick(std::byte* /*to*/, Strided /*from*/, int64_t /*count*/) { return 0; }
};

#ifndef __CUDACC__
template <int Bytes>
  requires(Bytes < 16)
struct VectorMoves<Bytes> {
  /// `to` is dense along its columns and `from` along its rows, so squares are turned in registers.
  static int64_t transpose(Strided to, Strided from, int64_t columns, int64_t rows) {
    if (columns < side || rows < side) return 0;
    // More than eight lines a power of two apart would not fit in one cache set.
    constexpr int wide = n < 2 * side || side >= 8 ? side : 2 * side;
    if (wide > side && columns >= wide) transpose_by<wide>(to, from, columns, rows);
    else transpose_by<side>(to, from, columns, rows);
    return rows;
  }

  /// Fills each dense row of `to` with one element. A short row spills into the next ones, if those follow at once.
  static int64_t repeat(Strided to, Strided from, int64_t columns, int64_t rows) {
    if (columns < n) rows = to.row_stride == columns * Bytes ? larger(rows - ceil_div(n, columns) + 1, 0) : 0;
    int64_t const last = larger(columns - n, 0) * Bytes;
    for (int64_t row = 0; row < rows; ++row, to.start += to.row_stride, from.start += from.row_stride) {
      Wide const values = Wide{} + read<Item>(from.start);
      for (int64_t at = 0; at < last; at += lane::register_bytes) write(to.start + at, values);
      write(to.start + last, values);
    }
    return rows;
  }

  /// Packs a line that runs backwards, or whose elements lie two to four apart. Stopping short of the last keeps the
  /// loads from passing it.
  TENET_INLINE static int64_t pick(std::byte* to, Strided from, int64_t count) {
    constexpr lane::Each<n> all;
    int64_t done = 0;
    auto const place = [&](int64_t i) { return from.start + done * from.column_stride + i * lane::register_bytes; };
    auto const part = [&](int64_t i) { return read<Wide>(place(i)); };
    auto const even = [&](int64_t i) { return lane::load_alternate<0, Item, n>(place(i)); };
    if (from.column_stride == -Bytes)
      for (; done + n <= count; done += n) {
        Wide const items = read<Wide>(place(0) - int64_t{n - 1} * Bytes);
        write(to + done * Bytes, lane::picked<n - 1, -1>(items, items, all));
      }
    if (from.column_stride == int64_t{2} * Bytes)
      for (; done + n < count; done += n) write(to + done * Bytes, even(0));
    if (from.column_stride == int64_t{4} * Bytes)
      for (; done + n < count; done += n) write(to + done * Bytes, lane::picked<0, 2>(even(0), even(2), all));
    if constexpr (Bytes >= 4 || lane::register_bytes > 16)
      if (from.column_stride == int64_t{3} * Bytes)
        for (; done + n < count; done += n) write(to + done * Bytes, every_third(part(0), part(1), part(2), all));
    return done;
  }

 private:
  static constexpr int n = lanes_for(Bytes), side = 16 / Bytes;
  using Item = lane::SignedOf<Bytes>;
  using Wide = lane::Raw<Item, n>;

  template <class T> TENET_INLINE static T read(std::byte const* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }
  TENET_INLINE static void write(std::byte* to, auto value) { std::memcpy(to, &value, sizeof value); }

  template <int... At>
  TENET_INLINE static Wide every_third(Wide a, Wide b, Wide c, std::integer_sequence<int, At...> /*lanes*/) {
    // No two wanted items have the same lane, so two blends gather them and one shuffle orders them.
    Wide const front = __builtin_shufflevector(a, b, (At % 3 == 0 ? At : n + At)...);
    Wide const all = __builtin_shufflevector(front, c, ((2 * n + At) % 3 == 0 ? n + At : At)...);
    return __builtin_shufflevector(all, all, (3 * At % n)...);
  }

  /// 16 bytes from each of several places.
  template <int N> TENET_INLINE static lane::Raw<Item, N> joined(std::byte const* from, int64_t stride) {
    if constexpr (N == side) return read<lane::Raw<Item, N>>(from);
    else
      return lane::picked<0, 1>(joined<N / 2>(from, stride), joined<N / 2>(from + N / 2 * stride, stride),
                                lane::Each<N>{});
  }

  /// Goes by blocks of N columns. The last block in each direction overlaps the one before.
  template <int N> TENET_INLINE static void transpose_by(Strided to, Strided from, int64_t columns, int64_t rows) {
    for (int64_t next = 0; next < columns; next += N) {
      int64_t const column = smaller(next, columns - N);
      std::byte const* const source = from.start + column * from.column_stride;
      std::byte* const target = to.start + column * Bytes;
      for (int64_t at = 0; std::abs(from.column_stride) >= 1024 && at < rows * Bytes; at += 64) {
        TENET_UNROLL
        for (int i = 2 * N; i < 3 * N; ++i) __builtin_prefetch(source + i * from.column_stride + at, 0, 2);
      }
      for (int64_t row = 0;; row = smaller(row + side, rows - side)) {
        turn_squares<N>(target + row * to.row_stride, to.row_stride, source + row * Bytes, from.column_stride);
        if (row == rows - side) break;
      }
    }
  }

  template <int N>
  TENET_INLINE static void turn_squares(std::byte* to, int64_t to_stride, std::byte const* from, int64_t from_stride) {
    lane::Raw<Item, N> lines[std::size_t{side}];
    TENET_UNROLL
    for (int i = 0; i < side; ++i) lines[i] = joined<N>(from + i * from_stride, from_stride);
    lane::transpose_blocks(lines);
    TENET_UNROLL
    for (int i = 0; i < side; ++i) write(to + i * to_stride, lines[i]);
  }
};
#endif

template <int Bytes> struct StridedCopy {
  TENET_INLINE static void move(Strided to, Strided from, int64_t columns, int64_t rows) {
    auto const turn = [&] {
      to = turned(to);
      from = turned(from);
      std::swap(columns, rows);
    };
    if (to.row_stride == Bytes && to.column_stride != Bytes && rows > 1) turn();
    int64_t done = 0;
    if (to.column_stride == Bytes && from.column_stride == 0) {
      done = Vectors::repeat(to, from, columns, rows);
    } else if (to.column_stride == Bytes && from.column_stride == Bytes) {
      if (to.row_stride == columns * Bytes && from.row_stride == to.row_stride) columns *= std::exchange(rows, 1);
    } else if (to.column_stride == Bytes && from.row_stride == Bytes) {
      done = Vectors::transpose(to, from, columns, rows);
    }
    to.start += done * to.row_stride;
    from.start += done * from.row_stride;
    rows -= done;
    bool const is_dense = to.column_stride == Bytes && from.column_stride == Bytes && columns > 1;
    if (columns * Bytes < 32 && columns < rows && !is_dense) turn();
    for (; rows > 0; --rows, to.start += to.row_stride, from.start += from.row_stride) line(to, from, columns);
  }

 private:
  using Vectors = VectorMoves<Bytes>;

  TENET_INLINE static void line(Strided to, Strided from, int64_t count) {
    if (to.column_stride == Bytes && from.column_stride == Bytes)
      return copy_bytes(to.start, from.start, count * Bytes);
    int64_t done = to.column_stride == Bytes ? Vectors::pick(to.start, from, count) : 0;
    TENET_UNROLL_BY_4
    for (; done < count; ++done)
      std::memcpy(to.start + done * to.column_stride, from.start + done * from.column_stride, std::size_t{Bytes});
  }
};

template <int Bytes> void move_items(Strided to, Strided from, int64_t columns, int64_t rows) {
  StridedCopy<Bytes>::move(to, from, columns, rows);
}

using Mover = void (*)(Strided to, Strided from, int64_t columns, int64_t rows);

/// The mover for a size that is known at run time.
template <int Bytes = 1> Mover mover_for([[maybe_unused]] int64_t bytes) {
  if constexpr (Bytes < 16)
    if (bytes > Bytes) return mover_for<2 * Bytes>(bytes);
  return &move_items<Bytes>;
}

template <ScalarType S> inline constexpr Mover mover_of = &move_items<int{sizeof(element_t<S>)}>;

}  // namespace tenet::detail::inline TENET_TARGET::cpu
