// Gathers, scatters and mask positions.
#pragma once
#include "map.hpp"
#include "memory.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// One innermost run of a gather or scatter. Strides, and the scale, count bytes.
struct PickedLine {
  std::byte *dense, *base, *index;
  int64_t dense_stride, base_stride, index_stride, count, scale, wrap;

  [[nodiscard]] TENET_INLINE std::byte* picked(int64_t i) const {
    int64_t const given = *reinterpret_cast<int64_t const*>(index + i * index_stride);
    return base + i * base_stride + (given < 0 ? given + wrap : given) * scale;
  }
  [[nodiscard]] bool is_slice(int64_t size) const {
    return index_stride == 0 && dense_stride == size && base_stride == size;
  }
};

template <bool Gathers, int Bytes> void move_line(PickedLine line) {
  auto const move = [](std::byte* dense, std::byte* picked, int64_t bytes) {
    std::memcpy(Gathers ? dense : picked, Gathers ? picked : dense, to_size(bytes));
  };
  if (line.is_slice(Bytes)) return move(line.dense, line.picked(0), line.count * Bytes);
  if (line.dense_stride == Bytes && line.base_stride == 0 && line.index_stride == 8 && line.scale == Bytes) {
    // The same loop, but with strides that the compiler knows.
    PickedLine const known{line.dense, line.base, line.index, Bytes, 0, 8, line.count, Bytes, line.wrap};
    TENET_UNROLL_BY_4
    for (int64_t i = 0; i < known.count; ++i) move(known.dense + i * Bytes, known.picked(i), Bytes);
    return;
  }
  for (int64_t i = 0; i < line.count; ++i) move(line.dense + i * line.dense_stride, line.picked(i), Bytes);
}

template <ScalarType S> void add_line(PickedLine line) {
  using T = element_t<S>;
  auto const add = [&]<class V>(int64_t i, V /*lanes*/) {
    T* const to = reinterpret_cast<T*>(line.picked(i));
    (V::load(to) + V::load(reinterpret_cast<T const*>(line.dense + i * line.dense_stride))).store(to);
  };
  int64_t i = 0;
  if (line.is_slice(bytes_of<T>))
    for (; i + Full<S>::lanes <= line.count; i += Full<S>::lanes) add(i, Full<S>{});
  for (; i < line.count; ++i) add(i, Lanes<S, 1>{});
}

using LineFunction = void (*)(PickedLine line);

template <bool Gathers, int Bytes = 1> LineFunction line_mover([[maybe_unused]] int64_t bytes) {
  if constexpr (Bytes < 16)
    if (bytes > Bytes) return line_mover<Gathers, 2 * Bytes>(bytes);
  return &move_line<Gathers, Bytes>;
}

/// A scatter's threads divide only dims that the index does not decide, so they never meet, and repeats keep their
/// order.
TENET_DRIVER void run_picks(LineFunction function, Layout const& dense, Picks const& picks, bool writes) {
  LoopNest nest = plan_picks(dense, picks);
  if (nest.rank() > 1 && nest.sizes[0] < 4 && nest.sizes[1] > nest.sizes[0] && !writes) nest.move(1, 0);
  if (nest.rank() == 1) nest.insert_unit(1);
  auto const shared_out = [&](int64_t d) { return !writes || nest.stride(d, 1) != 0; };
  int64_t const size = nest.itemsizes[1], columns = smaller(nest.sizes[0], 4096);
  Tiling const tiling{.columns = columns, .rows = clamped(16384 / columns, 1, nest.sizes[1])};
  int64_t tasks = 1, steps = 1;
  for (int64_t d = 0; d < nest.rank(); ++d) (shared_out(d) ? tasks : steps) *= tiling.count(nest, d);

  parallel_ranges(
      tasks, picks.base->numel * (2 * size + (nest.stride(0, 2) != 0 ? 32 : 0)), [&](int64_t first, int64_t last) {
        for (int64_t number = first * steps; number < last * steps; ++number) {
          Tile tile{nest, tiling};
          tile.move(nest, tiling, number / steps, shared_out);
          tile.move(nest, tiling, number % steps, [&](int64_t d) { return !shared_out(d); });
          for (int64_t row = 0; row < tile.rows; ++row) {
            auto const start = [&](int64_t k) { return nest.data[k] + tile.offsets[k] + row * nest.stride(1, k); };
            function({start(0), start(1), start(2), nest.stride(0, 0), nest.stride(0, 1), nest.stride(0, 2),
                      tile.columns, picks.scale * size, picks.wrap});
          }
        }
      });
}

TENET_DRIVER Handle true_positions(Layout const& mask) {
  constexpr int64_t chunk = 16384;
  int64_t const chunks = ceil_div(mask.numel, chunk);
  auto const* const flags = mask.as<std::uint8_t>();
  Sizes starts(chunks + 1, 0);
  parallel_ranges(chunks, mask.numel, [&](int64_t first, int64_t last) {
    using Bytes = Full<u8>;
    for (int64_t c = first; c < last; ++c) {
      int64_t i = c * chunk, count = 0;
      int64_t const end = smaller(i + chunk, mask.numel);
      for (; i + 64 * Bytes::lanes <= end;) {
        Bytes counts = 0;
        for (int turn = 0; turn < 64; ++turn, i += Bytes::lanes)
          counts = counts + convert<std::uint8_t>(Bytes::load(flags + i) != 0);
        for (int at = 0; at < Bytes::lanes; ++at) count += counts[at];
      }
      for (; i < end; ++i) count += flags[i] != 0 ? 1 : 0;
      starts[c + 1] = count;
    }
  });
  for (int64_t c = 0; c < chunks; ++c) starts[c + 1] += starts[c];

  Handle result = allocate_on_host(i64, {starts.back()});
  parallel_ranges(chunks, mask.numel * 16, [&](int64_t first, int64_t last) {
    // Writing before testing avoids a branch that could not be predicted.
    int64_t *out = result->as<int64_t>() + starts[first], *const end = result->as<int64_t>() + starts[last];
    for (int64_t i = first * chunk; out != end; out += flags[i++] != 0 ? 1 : 0) *out = i;
  });
  return result;
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
