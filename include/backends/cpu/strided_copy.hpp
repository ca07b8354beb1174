// Moving a small block of elements between any two layouts. It goes by their size alone.
#pragma once
#include <bit>

#include "simd.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// One side of a copy. Strides count bytes.
struct Plane {
  std::byte* start;
  int64_t column_stride, row_stride;
};

template <int Bytes> struct Mover {
  static constexpr std::size_t size = Bytes;

  static void plane(Plane to, Plane from, int64_t columns, int64_t rows) {
    if (to.column_stride == Bytes && from.row_stride == Bytes && from.column_stride != Bytes && rows > 1)
      return transposed(to, from, columns, rows);
    if (to.row_stride == Bytes && from.column_stride == Bytes && to.column_stride != Bytes && rows > 1)
      return transposed(turned(to), turned(from), rows, columns);
    by_lines(to, from, columns, rows);
  }

 private:
  static Plane turned(Plane side) { return {side.start, side.row_stride, side.column_stride}; }

  TENET_NOINLINE static void by_lines(Plane to, Plane from, int64_t columns, int64_t rows) {
    if (columns * Bytes < 32 && columns < rows) {
      to = turned(to);
      from = turned(from);
      std::swap(columns, rows);
    }
    for (; rows > 0; --rows, to.start += to.row_stride, from.start += from.row_stride) line(to, from, columns);
  }

  TENET_INLINE static void line(Plane to, Plane from, int64_t count) {
    int64_t done = 0;
    if (to.column_stride == Bytes && from.column_stride == Bytes) {
      std::memmove(to.start, from.start, to_size(count * Bytes));
      return;
    }
#ifndef __CUDACC__
    if constexpr (Bytes < 16) {
      constexpr int n = lanes_for(Bytes);
      using V = lane::Vec<Item, n>;
      if (to.column_stride == Bytes && from.column_stride == 0) {
        Item value;
        std::memcpy(&value, from.start, size);
        for (; done + n <= count; done += n) V{value}.store(item(to.start) + done);
      } else if (to.column_stride == Bytes && from.column_stride == 2 * Bytes) {
        // Stopping short of the last element keeps the load from passing it.
        for (V even, odd; done + n < count; done += n) {
          V::load_pairs(item(from.start) + 2 * done, even, odd);
          even.store(item(to.start) + done);
        }
      }
    }
#endif
    TENET_UNROLL_BY_4
    for (; done < count; ++done)
      std::memcpy(to.start + done * to.column_stride, from.start + done * from.column_stride, size);
  }

  /// `to` is dense along its columns and `from` along its rows, so squares are turned in registers.
  static void transposed(Plane to, Plane from, int64_t columns, int64_t rows) {
#ifndef __CUDACC__
    if constexpr (Bytes < 16) {
      constexpr int n = 16 / Bytes;
      int64_t const whole_columns = columns / n * n, whole_rows = rows / n * n;
      for (int64_t column = 0; column < whole_columns; column += n)
        for (int64_t row = 0; row < whole_rows; row += n)
          square<n>(to.start + row * to.row_stride + column * Bytes, to.row_stride,
                    from.start + column * from.column_stride + row * Bytes, from.column_stride);
      auto const at = [](Plane side, int64_t column, int64_t row) {
        return Plane{side.start + column * side.column_stride + row * side.row_stride, side.column_stride,
                     side.row_stride};
      };
      if (whole_columns < columns)
        by_lines(at(to, whole_columns, 0), at(from, whole_columns, 0), columns - whole_columns, whole_rows);
      if (whole_rows < rows) by_lines(at(to, 0, whole_rows), at(from, 0, whole_rows), columns, rows - whole_rows);
      return;
    }
#endif
    by_lines(to, from, columns, rows);
  }

#ifndef __CUDACC__
  using Item = lane::SignedOf < Bytes<16 ? Bytes : 8>;
  static Item* item(std::byte* address) { return reinterpret_cast<Item*>(address); }

  // Interleaving the two halves log2(N) times transposes N vectors.
  template <int N>
  TENET_INLINE static void square(std::byte* to, int64_t to_stride, std::byte const* from, int64_t from_stride) {
    lane::Raw<Item, N> lines[std::size_t{N}], next[std::size_t{N}];
    TENET_UNROLL
    for (int i = 0; i < N; ++i) std::memcpy(&lines[i], from + i * from_stride, 16);
    constexpr int rounds = std::countr_zero(unsigned{N});
    TENET_UNROLL
    for (int round = 0; round < rounds; ++round) {
      TENET_UNROLL
      for (int i = 0; i < N / 2; ++i) {
        next[2 * i] = lane::zipped<0>(lines[i], lines[i + N / 2], lane::Each<N>{});
        next[2 * i + 1] = lane::zipped<N / 2>(lines[i], lines[i + N / 2], lane::Each<N>{});
      }
      TENET_UNROLL
      for (int i = 0; i < N; ++i) lines[i] = next[i];
    }
    TENET_UNROLL
    for (int i = 0; i < N; ++i) std::memcpy(to + i * to_stride, &lines[i], 16);
  }
#endif
};

using PlaneMover = void (*)(Plane to, Plane from, int64_t columns, int64_t rows);

/// The mover for a size that is known at run time.
template <class Dummy = void, int Bytes = 1> PlaneMover mover_for([[maybe_unused]] int64_t bytes) {
  if constexpr (Bytes < 16)
    if (bytes > Bytes) return mover_for<Dummy, 2 * Bytes>(bytes);
  return &Mover<Bytes>::plane;
}

template <ScalarType S> inline constexpr PlaneMover mover_of = &Mover<int{sizeof(element_t<S>)}>::plane;

}  // namespace tenet::detail::inline TENET_TARGET::cpu
