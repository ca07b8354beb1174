// Pointwise kernels: one small loop for each expression, and one driver for all.
#pragma once
#include "../../dsl/expr/defaulted.hpp"
#include "flat.hpp"
#include "threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// What to store for a node. Storing rounds to a 16-bit float by itself, so a cast at the root need not.
template <class Node> TENET_INLINE auto to_store(Node const& node, auto& reader) {
  return node.template eval<0>(reader);
}
template <ScalarType S, class Child> TENET_INLINE auto to_store(Cast<S, Child> const& node, auto& reader) {
  return convert_lanes<S>(node.child.template eval<0>(reader));
}

template <class Node> void map_tile(void const* erased, TileStreams const& tile) {
  constexpr int n = lanes_for(Node::widest);
  // Local copies stay in registers, where the stores below could not be proved to leave the originals alone.
  Node const node = *static_cast<Node const*>(erased);
  int64_t const vectors = tile.vectors, step = tile.streams[0].step;
  bool const bypasses_cache = tile.bypasses_cache;
  for (int64_t row = 0; row < tile.rows; ++row) {
    StreamReader<Node::leaves, n> reader{tile.streams + 1, row};
    std::byte* at = tile.streams[0].start + row * tile.streams[0].row_stride;
    for (std::byte const* const end = at + vectors * step; at != end; at += step, reader.advance()) {
      auto* const out = reinterpret_cast<element_t<Node::dtype>*>(at);
      auto const values = to_store(node, reader);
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
template <class Wide, class Narrow>
inline constexpr int64_t cost_of<Defaulted<Wide, Narrow>> =
    cost_of<std::conditional_t<std::is_void_v<Narrow>, Wide, Narrow>>;
template <class Child> inline constexpr int64_t cost_of<Scaled<Child>> = cost_of<Child>;

/// The dim other than 0 along which some operand is dense while it is not along dim 0, or 0.
inline int64_t transposed_dim(LoopNest const& nest) {
  for (int64_t k = 0; k < nest.operands(); ++k)
    for (int64_t d = 1; d < nest.rank() && reach_of(nest, 0, k) == Reach::scattered; ++d)
      if (nest.stride(d, k) == nest.itemsizes[k]) return d;
  return 0;
}

/// Puts innermost the dim along which the most bytes are dense, so that the fewest are turned.
inline void follow_most_operands(LoopNest& nest, int64_t lanes) {
  int64_t const across = transposed_dim(nest);
  if (across == 0 || nest.sizes[across] < lanes) return;
  int64_t balance = 0;
  for (int64_t k = 0; k < nest.operands(); ++k)
    for (int64_t const d : {across, int64_t{0}})
      if (nest.stride(d, k) == nest.itemsizes[k] && nest.stride(across - d, k) != 0)
        balance += d == 0 ? -nest.itemsizes[k] : nest.itemsizes[k];
  if (balance > 0) nest.move(across, 0);
}

/// Whether rows, such as the channels of a pixel, are so short that they are better strung together into long ones.
inline bool has_short_rows(LoopNest const& nest, int64_t lanes) {
  int64_t const length = nest.sizes[0];
  if (length >= 48 || nest.rank() == 1) return false;
  if (length < lanes || (nest.rank() > 2 && nest.sizes[1] < 8)) return true;
  // An operand that is read where it lies, as the views of a stencil are, would then have to be copied.
  for (int64_t k = 0; k < nest.operands(); ++k)
    if (reach_of(nest, 0, k) == Reach::dense && reach_of(nest, 1, k) != Reach::dense && nest.stride(1, k) != 0)
      return false;
  return length % lanes != 0 || length <= 16;
}

inline constexpr int64_t narrow_tile = 4;  // vectors

/// Chooses tiles for a pointwise kernel, and puts the dim of their rows in place.
inline Tiling tile_for_map(LoopNest& nest, int64_t lanes) {
  constexpr int64_t flat_tile = 4096, tile_elements = 16384;
  Tiling tiling;
  follow_most_operands(nest, lanes);
  int64_t const across = transposed_dim(nest);
  if (has_short_rows(nest, lanes))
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
  int64_t const elements = tiling.columns / lanes <= narrow_tile ? flat_tile / 2 : tile_elements;
  tiling.rows = clamped(smaller(rows_that_fit(), elements / tiling.columns), 1, nest.sizes[tiling.column + 1]);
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

/// Starting a row costs as much as a few vectors, so a narrow tile is gone through column by column.
inline void run_tile(MapKernel const& kernel, TileStreams const& tile, int64_t operands) {
  bool turns =
      tile.vectors <= narrow_tile && tile.rows > tile.vectors && !tile.bypasses_cache && kernel.more_results == 0;
  // Rows that lie far apart may have left the cache before their next column.
  for (int64_t k = 0; turns && tile.vectors > 1 && k < operands; ++k)
    turns = std::abs(tile.streams[k].row_stride) <= 512;
  if (turns) kernel.run(kernel.node, {turned(tile.streams, operands).data(), tile.vectors, tile.rows});
  else kernel.run(kernel.node, tile);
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
      run_tile(kernel, body, nest.operands());
      if (buffers.leftover(tile) > 0) run_tile(kernel, buffers.tail(tile), nest.operands());
      buffers.flush(tile);
    }
    if (is_large) finish_stores_past_cache();
  });
}

TENET_DRIVER void map(MapKernel const& kernel, Leaves leaves, Layout const& to) {
  if (to.numel == 0) return;
  if (!to.contiguous || to.numel * kernel.cost >= 2 * work_per_thread || leaves.size() > FlatStreams::most_leaves ||
      !all_flat(leaves, to))
    return map_by_tiles(kernel, leaves, to);

  FlatStreams flat{&to, leaves, to.numel, kernel.lanes};
  if (flat.vectors() > 0) kernel.run(kernel.node, {flat.streams(), 1, flat.vectors()});
  if (flat.leftover() == 0) return;
  flat.pad_tail();
  kernel.run(kernel.node, {flat.streams(), 1, 1});
  int64_t const size = itemsize(to.dtype);
  copy_bytes(to.data + (to.numel - flat.leftover()) * size, flat.streams()[0].start, flat.leftover() * size);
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
      mover(tile.side(nest, 0), tile.side(nest, 1), tile.columns, tile.rows);
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
