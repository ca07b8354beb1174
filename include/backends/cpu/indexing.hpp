// Gathers and scatters.
#pragma once
#include "map.hpp"
#include "memory.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Some innermost runs of a gather or scatter. Strides, and the scale, count bytes.
struct PickedLines {
  Strided dense, base, index;
  int64_t count, rows, scale, wrap;

  [[nodiscard]] TENET_INLINE std::byte* picked(int64_t i, int64_t row = 0) const {
    int64_t const given = *reinterpret_cast<int64_t const*>(index.at(i, row));
    return base.at(i, row) + (given < 0 ? given + wrap : given) * scale;
  }
  [[nodiscard]] bool are_slices(int64_t size, int64_t dense_size) const {
    return index.column_stride == 0 && dense.column_stride == dense_size && base.column_stride == size;
  }

  /// Calls `f(dense, picked)` with the start of each slice.
  TENET_INLINE void each_slice(int64_t size, auto const& f) const {
    constexpr int64_t ahead = 16;
    for (int64_t row = 0; row < rows; ++row) {
      std::byte const* const later = picked(0, smaller(row + ahead, rows - 1));
      __builtin_prefetch(later);
      __builtin_prefetch(later + count * size - 1);
      f(dense.at(0, row), picked(0, row));
    }
  }

  /// Calls it with each element.
  template <int Bytes> TENET_INLINE void each_element(auto const& f) const {
    auto const run = [&f](PickedLines const& lines) TENET_INLINE_LAMBDA {
      for (int64_t row = 0; row < lines.rows; ++row) {
        TENET_UNROLL_BY_4
        for (int64_t i = 0; i < lines.count; ++i) f(lines.dense.at(i, row), lines.picked(i, row));
      }
    };
    if (dense.column_stride != Bytes || base.column_stride != 0 || index.column_stride != 8 || scale != Bytes)
      return run(*this);
    // The same loop, but with strides that the compiler knows.
    run({{dense.start, Bytes, dense.row_stride},
         {base.start, 0, base.row_stride},
         {index.start, 8, index.row_stride},
         count,
         rows,
         Bytes,
         wrap});
  }
};

template <bool Gathers, int Bytes> void move_lines(PickedLines lines) {
  if (lines.are_slices(Bytes, Bytes))
    lines.each_slice(Bytes, [bytes = lines.count * Bytes](std::byte* dense, std::byte* picked) TENET_INLINE_LAMBDA {
      copy_bytes(Gathers ? dense : picked, Gathers ? picked : dense, bytes);
    });
  else
    lines.each_element<Bytes>([](std::byte* dense, std::byte* picked) TENET_INLINE_LAMBDA {
      std::memcpy(Gathers ? dense : picked, Gathers ? picked : dense, std::size_t{Bytes});
    });
}

template <ScalarType S, ScalarType From> void add_lines(PickedLines lines) {
  using T = element_t<S>;
  auto const add = []<class V>(std::byte const* dense, std::byte* picked, int64_t i, V /*lanes*/) TENET_INLINE_LAMBDA {
    T* const to = reinterpret_cast<T*>(picked) + i;
    auto const terms = Lanes<From, V::lanes>::load(reinterpret_cast<element_t<From> const*>(dense) + i);
    if constexpr (From == S) (V::load(to) + terms).store(to);
    else (V::load(to) + convert<T>(terms)).store(to);
  };
  if (lines.are_slices(bytes_of<T>, itemsize(From)))
    lines.each_slice(bytes_of<T>, [add, count = lines.count](std::byte* dense, std::byte* picked) TENET_INLINE_LAMBDA {
      int64_t i = 0;
      for (; i + Full<S>::lanes <= count; i += Full<S>::lanes) add(dense, picked, i, Full<S>{});
      for (; i < count; ++i) add(dense, picked, i, Lanes<S, 1>{});
    });
  else
    lines.each_element<int{sizeof(T)}>([add](std::byte* dense, std::byte* picked)
                                           TENET_INLINE_LAMBDA { add(dense, picked, 0, Lanes<S, 1>{}); });
}

using LineFunction = void (*)(PickedLines lines);

template <bool Gathers, int Bytes = 1> LineFunction line_mover([[maybe_unused]] int64_t bytes) {
  if constexpr (Bytes < 16)
    if (bytes > Bytes) return line_mover<Gathers, 2 * Bytes>(bytes);
  return &move_lines<Gathers, Bytes>;
}

/// A scatter's threads divide only dims that the index does not decide, so they never meet, and repeats keep their
/// order.
TENET_DRIVER void run_picks(LineFunction function, Layout const& dense, Picks const& picks, bool writes) {
  LoopNest nest = plan_picks(dense, picks);
  bool const are_slices = nest.stride(0, 2) == 0 && nest.stride(0, 1) == nest.itemsizes[1];
  if (nest.rank() > 1 && nest.sizes[0] < 4 && nest.sizes[1] > nest.sizes[0] && !writes && !are_slices) nest.move(1, 0);
  if (nest.rank() == 1) nest.insert_unit(1);
  auto const shared_out = [&](int64_t d) { return !writes || nest.stride(d, 1) != 0; };
  int64_t const size = nest.itemsizes[1], columns = smaller(nest.sizes[0], 4096);
  Tiling const tiling{.columns = columns, .rows = clamped(16384 / columns, 1, nest.sizes[1])};
  int64_t tasks = 1, steps = 1;
  for (int64_t d = 0; d < nest.rank(); ++d) (shared_out(d) ? tasks : steps) *= tiling.count(nest, d);

  parallel_ranges<Order::any>(tasks, picks.base->numel * (2 * size + (nest.stride(0, 2) != 0 ? 32 : 0)),
                              [&](int64_t first, int64_t last) {
                                for (int64_t number = first * steps; number < last * steps; ++number) {
                                  Tile tile{nest, tiling};
                                  tile.move(nest, tiling, number / steps, shared_out);
                                  tile.move(nest, tiling, number % steps, [&](int64_t d) { return !shared_out(d); });
                                  function({tile.side(nest, 0), tile.side(nest, 1), tile.side(nest, 2), tile.columns,
                                            tile.rows, picks.scale * size, picks.wrap});
                                }
                              });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
