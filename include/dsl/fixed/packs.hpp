// Neighbouring elements of one Fixed in a SIMD register. Each gets the instructions that it would get alone, so the
// bits are those of an item within `vmap`. This is not xsimd, whose headers Fixed does without.
#pragma once
#include "cells.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

template <class T, int N> struct Pack {
  using value_type = T;
  // Two floats are held twice over, so that the spare lanes raise no exception of their own.
  static constexpr int lanes = N, held = sizeof(T) * N < 16 ? 2 * N : N;
  typedef T Raw __attribute__((vector_size(sizeof(T) * held)));
  Raw raw;

  TENET_INLINE Pack(Raw values) : raw{values} {}
  TENET_INLINE Pack(Vec<T, 1> value) : raw{value.raw - Raw{}} {}
  TENET_INLINE Pack(int value) : Pack{Vec<T, 1>{value}} {}

  friend TENET_INLINE Pack operator+(Pack a, Pack b) { return a.raw + b.raw; }
  friend TENET_INLINE Pack operator-(Pack a, Pack b) { return a.raw - b.raw; }
  friend TENET_INLINE Pack operator-(Pack a) { return -a.raw; }
  friend TENET_INLINE Pack operator*(Pack a, Pack b) { return lane::rounded(a.raw * b.raw); }
  friend TENET_INLINE Pack operator/(Pack a, Pack b) { return a.raw / b.raw; }

  friend TENET_INLINE Pack multiply_add(Pack a, Pack b, Pack c) {
#if defined(__FMA__) && !defined(__clang__) && !defined(__CUDACC__)
    constexpr int kind = sizeof(Raw) + sizeof(T);
    if constexpr (kind == 16 + 4) return __builtin_ia32_vfmaddps(a.raw, b.raw, c.raw);
    else if constexpr (kind == 16 + 8) return __builtin_ia32_vfmaddpd(a.raw, b.raw, c.raw);
    else if constexpr (kind == 32 + 4) return __builtin_ia32_vfmaddps256(a.raw, b.raw, c.raw);
    else if constexpr (kind == 32 + 8) return __builtin_ia32_vfmaddpd256(a.raw, b.raw, c.raw);
    else if constexpr (kind == 64 + 4) return __builtin_ia32_vfmaddps512_mask(a.raw, b.raw, c.raw, -1, 4);
    else return __builtin_ia32_vfmaddpd512_mask(a.raw, b.raw, c.raw, 0xFF, 4);
#else
    if constexpr (!lane::has_fma) return a * b + c;
    repeat<held>([&](int i) TENET_INLINE_LAMBDA { c.raw[i] = std::fma(a.raw[i], b.raw[i], c.raw[i]); });
    return c;
#endif
  }
};

/// The most cells of type V, up to `count`, that one pack takes.
template <class V> constexpr int pack_width([[maybe_unused]] int count) {
  int width = 1;
#if defined(__OPTIMIZE__) && !defined(__CUDACC__)
  if constexpr (Single<V> && lane::Floating<V>)
    while (2 * width <= count && 2 * width * int{sizeof(V)} <= TENET_REGISTER_BYTES) width *= 2;
#endif
  return width;
}

/// The packs that so many cells take.
template <class V> constexpr int pack_count(int count) {
  return count == 0 ? 0 : count / pack_width<V>(count) + pack_count<V>(count % pack_width<V>(count));
}

/// A run of Width cells from `first`. It is read and written by functions of a cell's number.
template <class V, int Width> struct Run {
  using Value = std::conditional_t<Width == 1, V, Pack<typename V::value_type, Width>>;
  int first;

  [[nodiscard]] TENET_INLINE constexpr int end() const { return first + Width; }

  template <class F> [[nodiscard]] TENET_INLINE constexpr Value read(F const& cell) const {
    if constexpr (Width == 1) return cell(first);
    else return read(cell, std::make_integer_sequence<int, Value::held>{});
  }
  template <class F> TENET_INLINE constexpr void write(Value const& values, F const& set) const {
    if constexpr (Width == 1) set(first, values);
    else repeat<Width>([&](int i) TENET_INLINE_LAMBDA { set(first + i, V{values.raw[i]}); });
  }

 private:
  template <class F, int... At>
  TENET_INLINE Value read(F const& cell, std::integer_sequence<int, At...> /*lanes*/) const {
    return typename Value::Raw{cell(first + At % Width).raw...};
  }
};

template <class V, int Count, int Work, class F> TENET_INLINE constexpr void runs_from(int first, F const& f) {
  constexpr int width = pack_width<V>(Count);
  repeat<Count / width, Work>([&](int i) TENET_INLINE_LAMBDA { f(Run<V, width>{first + i * width}); });
  if constexpr (Count % width > 0) runs_from<V, Count % width, Work>(first + Count / width * width, f);
}

/// Calls f with Runs that cover Count cells, widest first.
template <class V, int Count, int Work = 1, class F> TENET_INLINE constexpr void by_runs(F const& f) {
  if constexpr (pack_width<V>(Count) > 1)
    if (std::is_constant_evaluated()) return repeat<Count>([&](int i) { f(Run<V, 1>{i}); });
  runs_from<V, Count, Work * work_of<V>>(0, f);
}

/// Calls `set(j, i, cell(i, j))` for each cell of a matrix: by shuffles, in the common case of 4x4.
template <class V, int Rows, int Columns>
TENET_INLINE constexpr void transpose_cells(auto const& cell, auto const& set) {
  if constexpr (Rows == 4 && Columns == 4 && pack_width<V>(4) == 4) {
    if (!std::is_constant_evaluated()) {
      Run<V, 4> const run{0};
      auto const row = [&](int i) TENET_INLINE_LAMBDA {
        return lane::rounded(run.read([&](int j) TENET_INLINE_LAMBDA { return cell(i, j); }).raw);
      };
      auto const write = [&](int j, auto column) TENET_INLINE_LAMBDA {
        run.write(lane::rounded(column), [&](int i, V value) TENET_INLINE_LAMBDA { set(j, i, value); });
      };
      auto const a = row(0), b = row(1), c = row(2), d = row(3);
      // Of floats, neighbours are quick to zip; of doubles, those two apart.
      constexpr int next = sizeof(V) == 4 ? 1 : 2, other = 3 - next;
      auto const first = [&](auto x, auto y)
                             TENET_INLINE_LAMBDA { return __builtin_shufflevector(x, y, 0, 4, next, 4 + next); };
      auto const second = [&](auto x, auto y)
                              TENET_INLINE_LAMBDA { return __builtin_shufflevector(x, y, other, 4 + other, 3, 7); };
      write(0, __builtin_shufflevector(first(a, b), first(c, d), 0, 1, 4, 5));
      write(next, __builtin_shufflevector(first(a, b), first(c, d), 2, 3, 6, 7));
      write(other, __builtin_shufflevector(second(a, b), second(c, d), 0, 1, 4, 5));
      return write(3, __builtin_shufflevector(second(a, b), second(c, d), 2, 3, 6, 7));
    }
  }
  repeat<Columns, Rows * work_of<V>>([&](int j) TENET_INLINE_LAMBDA {
    by_runs<V, Rows>([&](auto run) TENET_INLINE_LAMBDA {
      run.write(run.read([&](int i) TENET_INLINE_LAMBDA { return cell(i, j); }),
                [&](int i, V const& value) TENET_INLINE_LAMBDA { set(j, i, value); });
    });
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed
