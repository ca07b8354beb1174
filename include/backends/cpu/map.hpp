// Pointwise kernels: one small loop for each expression, and one driver for all.
#pragma once
#include "threads.hpp"
#include "tiles.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

template <class Node> void map_tile(void const* erased, TileStreams const& tile) {
  constexpr int n = lanes_for(Node::widest);
  // Local copies stay in registers, where the stores below could not be proved to leave the originals alone.
  Node const node = *static_cast<Node const*>(erased);
  int64_t const vectors = tile.vectors;
  bool const bypasses_cache = tile.bypasses_cache;
  for (int64_t row = 0; row < tile.rows; ++row) {
    StreamReader<Node::leaves, n> reader{tile.streams + 1, row};
    auto* out = reinterpret_cast<element_t<Node::dtype>*>(tile.streams[0].start + row * tile.streams[0].row_stride);
    for (auto* const end = out + vectors * n; out != end; out += n, reader.advance()) {
      auto const values = node.template eval<0>(reader);
      if (bypasses_cache) [[unlikely]]
        store_past_cache(values, out);
      else values.store(out);
    }
  }
}

/// The streams of the `More` results after the first follow those of the leaves.
template <class Node, std::size_t More> void map_several_tile(void const* erased, TileStreams const& tile) {
  constexpr int n = lanes_for(Node::widest);
  Node const node = *static_cast<Node const*>(erased);
  int64_t const end = tile.vectors * n;
  for (int64_t row = 0; row < tile.rows; ++row) {
    StreamReader<Node::leaves, n> reader{tile.streams + 1, row};
    element_t<Node::dtype>* out[1 + More];
    TENET_UNROLL
    for (std::size_t k = 0; k <= More; ++k) {
      Stream const& stream = tile.streams[k == 0 ? 0 : Node::leaves + k];
      out[k] = reinterpret_cast<element_t<Node::dtype>*>(stream.start + row * stream.row_stride);
    }
    for (int64_t i = 0; i < end; i += n, reader.advance()) {
      auto const values = node.slots.template feed<0>(node.op, reader);
      TENET_UNROLL
      for (std::size_t k = 0; k <= More; ++k) values.at[k].store(out[k] + i);
    }
  }
}

template <class Node, std::size_t More>
inline constexpr auto movers_of_several = [] {
  std::array<Mover, 1 + Node::leaves + More> movers{};
  for (std::size_t k = 0; k < movers.size(); ++k) movers[k] = movers_of<Node>[k <= Node::leaves ? k : 0];
  return movers;
}();

struct MapKernel {
  void (*run)(void const* node, TileStreams const& tile);
  void const* node;
  Mover const* movers;
  int64_t lanes;
  int64_t cost;  // of one element, in the unit of `work_per_thread`
  int64_t more_results = 0;
};

/// Roughly what a node costs for each element, as the bytes that could be moved in that time.
template <class Node> inline constexpr int64_t cost_of = int64_t{Node::leaves} * Node::widest;
template <ScalarType S, class Child>
inline constexpr int64_t cost_of<Cast<S, Child>> = Load<S>::widest + cost_of<Child>;
template <class Op, ScalarType S, class... Children>
inline constexpr int64_t cost_of<Apply<Op, S, Children...>> =
    (sizeof...(Children) == 1 ? 4 : 1) * int64_t{Load<S>::widest} + (cost_of<Children> + ...);

/// The dim other than 0 along which some operand is dense while it is not along dim 0, or 0.
inline int64_t transposed_dim(LoopNest const& nest) {
  for (int64_t k = 0; k < nest.operands(); ++k)
    for (int64_t d = 1; d < nest.rank() && reach_of(nest, 0, k) == Reach::scattered; ++d)
      if (nest.stride(d, k) == nest.itemsizes[k]) return d;
  return 0;
}

/// Chooses tiles for a pointwise kernel, and puts the dim of their rows in place.
inline Tiling tile_for_map(LoopNest& nest, int64_t lanes) {
  constexpr int64_t long_row = 48, flat_tile = 4096, tile_elements = 16384;
  Tiling tiling;
  int64_t const across = transposed_dim(nest);
  // Short rows, such as the channels of a pixel, are strung together into long ones.
  bool const short_rows = nest.sizes[0] < long_row &&
                          (nest.sizes[0] % lanes != 0 || nest.sizes[0] <= 16 || (nest.rank() > 2 && nest.sizes[1] < 8));
  if (short_rows)
    while (tiling.column + 1 < nest.rank() && tiling.inner * nest.sizes[tiling.column] < flat_tile / 16)
      tiling.inner *= nest.sizes[tiling.column++];
  if (tiling.column > 0 || nest.rank() == 1) nest.insert_unit(tiling.column + 1);
  else if (across > 1) nest.move(across, 1);

  int64_t const size = nest.sizes[tiling.column];
  auto const rows_that_fit = [&] {
    return TileBuffers::rows_that_fit(nest, tiling.column, tiling.inner * tiling.columns, lanes, 0, nest.operands());
  };
  // A transposed operand wants enough rows in a tile to use whole cache lines.
  int64_t const wanted_rows = smaller(across > 0 ? 64 : 2, larger(nest.sizes[tiling.column + 1], 2));
  tiling.columns = smaller(
      size, tiling.column > 0 ? larger(flat_tile / tiling.inner / lanes * lanes, flat_tile / tiling.inner % lanes)
                              : tile_elements);
  while (tiling.columns > 2 * lanes && rows_that_fit() < wanted_rows)
    tiling.columns = round_up(tiling.columns / 2, lanes);
  tiling.rows = clamped(smaller(rows_that_fit(), tile_elements / tiling.columns), 1, nest.sizes[tiling.column + 1]);
  if (across > 0 && tiling.rows > 16 && tiling.rows < nest.sizes[1]) tiling.rows -= tiling.rows % 16;
  return tiling;
}

/// A result that would not stay in cache is better not read into it first. An update in place reads it anyway.
inline bool outgrows_cache(LoopNest const& nest, Tiling const& tiling, Layout const& to) {
  constexpr int64_t large = int64_t{16} << 20;
  bool result = to.numel * nest.itemsizes[0] >= large && reach_of(nest, tiling.column, 0) == Reach::dense;
  for (int64_t k = 1; k < nest.operands(); ++k) result = result && nest.data[k] != nest.data[0];
  return result;
}

TENET_DRIVER void map_by_tiles(MapKernel const& kernel, Leaves leaves, Layout const& to) {
  LoopNest nest = plan_map(to, leaves);
  Tiling const tiling = tile_for_map(nest, kernel.lanes);
  bool const is_large = outgrows_cache(nest, tiling, to);
  parallel_ranges(tiling.total(nest), to.numel * kernel.cost, [&](int64_t first, int64_t last) {
    TileBuffers buffers{nest, tiling, kernel.lanes, kernel.movers, 0, nest.operands(), kernel.more_results};
    for (int64_t number = first; number < last; ++number) {
      Tile const tile{nest, tiling, number};
      TileStreams body = buffers.body(tile);
      Stream const& out = body.streams[0];
      body.bypasses_cache =
          is_large && (reinterpret_cast<std::uintptr_t>(out.start) | to_size(out.row_stride)) % 64 == 0;
      kernel.run(kernel.node, body);
      if (buffers.leftover(tile) > 0) kernel.run(kernel.node, buffers.tail(tile));
      buffers.flush(tile);
    }
    if (is_large) finish_stores_past_cache();
  });
}

TENET_DRIVER void map(MapKernel const& kernel, Leaves leaves, Layout const& to) {
  if (to.numel == 0) return;
  if (!to.contiguous || to.numel * kernel.cost >= 2 * work_per_thread || !all_flat(leaves, to.sizes))
    return map_by_tiles(kernel, leaves, to);

  // Small and flat: planning would take longer than the work.
  int64_t const shift = std::countr_zero(to_size(kernel.lanes)), vectors = to.numel >> shift,
                leftover = to.numel - (vectors << shift);
  SmallVector<Stream, 16> streams;
  streams.push_back({to.data, kernel.lanes * itemsize(to.dtype), 0});
  for (Leaf const& leaf : leaves)
    streams.push_back({leaf.handle->data, kernel.lanes * itemsize(leaf.handle->dtype), 0});
  kernel.run(kernel.node, {streams.data(), 1, vectors});
  if (leftover == 0) return;

  struct alignas(16) Vector : std::array<std::byte, 2 * TENET_REGISTER_BYTES> {};  // complex lanes take two registers
  SmallVector<Vector, 16> padded;
  padded.resize_uninitialized(streams.ssize());
  std::byte* const end = to.data + vectors * streams[0].step;
  for (int64_t k = 0; k < streams.ssize(); ++k) {
    std::byte* const from = std::exchange(streams[k].start, padded[k].data()) + vectors * streams[k].step;
    if (k == 0) continue;
    int64_t const size = streams[k].step >> shift;
    kernel.movers[k]({padded[k].data(), size, 0}, {from, 0, 0}, kernel.lanes, 1);
    std::memcpy(padded[k].data(), from, to_size(leftover * size));
  }
  kernel.run(kernel.node, {streams.data(), 1, 1});
  std::memcpy(end, padded[0].data(), to_size(leftover * itemsize(to.dtype)));
}

TENET_DRIVER void fill_contiguous(Layout const& to, ElementBytes const& element) {
  constexpr int64_t line = 64;
  int64_t const size = itemsize(to.dtype), bytes = to.numel * size;
  std::array<std::byte, line> pattern;
  for (int64_t i = 0; i < line; ++i) pattern[to_size(i)] = element.bytes[i & (size - 1)];
  parallel_ranges(bytes / line, bytes, [pattern, start = to.data](int64_t first, int64_t last) {
    auto const local = pattern;
    for (std::byte* at = start + first * line; first < last; ++first, at += line) std::memcpy(at, local.data(), line);
  });
  if (bytes % line != 0) std::memcpy(to.data + bytes / line * line, pattern.data(), to_size(bytes % line));
}

/// Copies between two layouts with the mover's item size.
TENET_DRIVER void copy(Mover mover, Layout const& to, std::byte* from, Sizes const& sizes, Sizes const& strides) {
  if (to.numel == 0) return;
  LoopNest nest{to.sizes, 2};
  nest.add(to);
  nest.add(from, itemsize(to.dtype), sizes, strides);
  nest.simplify();
  int64_t const across = transposed_dim(nest);
  if (nest.rank() == 1) nest.insert_unit(1);
  nest.move(larger(across, 1), 1);
  int64_t const columns = smaller(nest.sizes[0], across > 0 ? larger(64, 4096 / nest.sizes[1]) : 32768);
  Tiling const tiling{.columns = columns, .rows = clamped(4096 / columns, 1, nest.sizes[1])};

  parallel_ranges(tiling.total(nest), 2 * to.numel * nest.itemsizes[0], [&](int64_t first, int64_t last) {
    for (int64_t number = first; number < last; ++number) {
      Tile const tile{nest, tiling, number};
      auto const side = [&](int64_t k) {
        return Strided{nest.data[k] + tile.offsets[k], nest.stride(0, k), nest.stride(1, k)};
      };
      mover(side(0), side(1), tile.columns, tile.rows);
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
