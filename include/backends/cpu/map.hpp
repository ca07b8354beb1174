// The drivers of all pointwise kernels, copies and fills.
#pragma once
#include "map_loops.hpp"
#include "short_streams.hpp"
#include "threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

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

inline constexpr int64_t narrow_tile = 4, long_row = 8;  // vectors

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

inline constexpr int64_t past_cache = int64_t{16} << 20;

/// A result that would not stay in cache is better not read into it first. An update in place reads it anyway.
inline bool outgrows_cache(LoopNest const& nest, Tiling const& tiling, Layout const& to) {
  bool result = byte_count(to) >= past_cache && reach_of(nest, tiling.column, 0) == Reach::dense;
  for (int64_t k = 1; k < nest.operands(); ++k) result = result && nest.data[k] != nest.data[0];
  return result;
}

/// Starting a row costs as much as a few vectors, so a narrow tile is gone through column by column.
inline void run_tile(MapKernel const& kernel, void const* node, TileStreams const& tile, int64_t operands) {
  bool turns =
      tile.vectors <= narrow_tile && tile.rows > tile.vectors && !tile.bypasses_cache && kernel.more_results == 0;
  // Rows that lie far apart may have left the cache before their next column.
  for (int64_t k = 0; turns && tile.vectors > 1 && k < operands; ++k)
    turns = std::abs(tile.streams[k].row_stride) <= 512;
  if (turns) kernel.run(node, {turned(tile.streams, operands).data(), tile.vectors, tile.rows});
  else kernel.run(node, tile);
}

TENET_NOINLINE inline void run_by_rows(MapKernel const& kernel, void const* node, std::span<Stream const> streams,
                                       int64_t first, int64_t last, int64_t length) {
  SmallVector<std::byte*, 24> all;
  all.resize_uninitialized(std::ssize(streams));
  std::byte** const starts = all.data();
  for (std::size_t k = 0; k < streams.size(); ++k) starts[k] = streams[k].start + first * streams[k].row_stride;
  for (;;) {
    kernel.run_row(node, starts, length);
    if (++first == last) return;
    for (std::size_t k = 0; k < streams.size(); ++k) starts[k] += streams[k].row_stride;
  }
}

TENET_DRIVER void map_by_tiles(MapKernel const& kernel, void const* node, Leaves leaves, Layout const& to) {
  LoopNest nest = plan_map(to, leaves);
  Tiling const tiling = tile_for_map(nest, kernel.lanes);
  bool const is_large = outgrows_cache(nest, tiling, to);
  bool by_rows = kernel.run_row != nullptr && !is_large;
  for (int64_t k = 0; k < nest.operands(); ++k)
    by_rows = by_rows && reach_of(nest, tiling.column, k) != Reach::repeated;
  parallel_ranges<Order::any>(tiling.total(nest), to.numel * kernel.cost, [&](int64_t first, int64_t last) {
    TileBuffers buffers{nest, tiling, kernel.lanes, kernel.movers, 0, nest.operands(), kernel.more_results};
    for (int64_t number = first; number < last; ++number) {
      Tile const tile{nest, tiling, number};
      TileStreams body = buffers.body(tile);
      if (by_rows && body.vectors >= long_row) {
        run_by_rows(kernel, node, {body.streams, to_size(nest.operands())}, 0, body.rows, buffers.width(tile));
        buffers.flush_rows(tile, 0);
        continue;
      }
      Stream const& out = body.streams[0];
      body.bypasses_cache =
          is_large && (reinterpret_cast<std::uintptr_t>(out.start) | to_size(out.row_stride)) % 64 == 0;
      bool const has_tail = buffers.leftover(tile) > 0;
      if (has_tail && buffers.is_in_place()) run_tile(kernel, node, buffers.tail(tile), nest.operands());
      run_tile(kernel, node, body, nest.operands());
      if (has_tail && !buffers.is_in_place()) run_tile(kernel, node, buffers.tail(tile), nest.operands());
      buffers.flush(tile);
    }
    if (is_large) finish_stores_past_cache();
  });
}

/// For matrices that are all dense along their rows, as the views of a stencil are.
inline bool try_map_rows(MapKernel const& kernel, void const* node, Leaves leaves, Layout const& to) {
  if (kernel.run_row == nullptr || to.rank() != 2 || byte_count(to) >= past_cache) return false;
  Plane const plane{to.sizes};
  if (plane.columns < 2 * kernel.lanes || plane.columns > 16384) return false;
  Stream streams[ShortStreams::most_leaves + 1];
  for (std::size_t k = 0; k <= leaves.size(); ++k) {
    Layout const& x = k == 0 ? to : *leaves[k - 1].handle;
    Strided const side = plane.side(x);
    if (side.column_stride != itemsize(x.dtype)) return false;
    streams[k] = {side.start, 0, side.row_stride};
  }
  parallel_ranges<Order::any>(plane.rows, to.numel * kernel.cost, [&](int64_t first, int64_t last) {
    run_by_rows(kernel, node, {streams, leaves.size() + 1}, first, last, plane.columns);
  });
  return true;
}

TENET_DRIVER void map(MapKernel const& kernel, void const* node, Leaves leaves, Layout const& to) {
  int64_t const count = to.numel;
  if (count == 0) return;
  if (leaves.size() > ShortStreams::most_leaves) return map_by_tiles(kernel, node, leaves, to);
  ShortStreams operands{&to, leaves, count, kernel.lanes};
  if (!operands.are_dense() && try_map_rows(kernel, node, leaves, to)) return;
  if (count * kernel.cost >= 2 * work_per_thread ||
      (!operands.are_dense() && !operands.try_pack(to.sizes, kernel.movers)))
    return map_by_tiles(kernel, node, leaves, to);
  std::byte* const out = operands.streams()[0].start;
  if (kernel.run_row != nullptr && count >= kernel.lanes) {
    run_by_rows(kernel, node, {operands.streams(), leaves.size() + 1}, 0, 1, count);
  } else {
    if (operands.vectors() > 0) kernel.run(node, {operands.streams(), 1, operands.vectors()});
    if (int64_t const size = itemsize(to.dtype), leftover = operands.leftover(); leftover > 0) {
      operands.pad_tail();
      kernel.run(node, {operands.streams(), 1, 1});
      copy_bytes(out + (count - leftover) * size, operands.streams()[0].start, leftover * size);
    }
  }
  if (out != to.data) unpack(to, out, kernel.movers[0]);
}

TENET_DRIVER void fill_contiguous(Layout const& to, ElementBytes const& element) {
  constexpr int64_t line = 64;
  int64_t const size = itemsize(to.dtype), bytes = to.numel * size;
  std::array<std::byte, line> pattern;
  for (int64_t i = 0; i < line; ++i) pattern[to_size(i)] = element.bytes[i & (size - 1)];
  parallel_ranges<Order::any>(bytes / line, bytes, [pattern, start = to.data](int64_t first, int64_t last) {
    auto const local = pattern;
    for (std::byte* at = start + first * line; first < last; ++first, at += line) std::memcpy(at, local.data(), line);
  });
  if (bytes % line != 0) std::memcpy(to.data + bytes / line * line, pattern.data(), to_size(bytes % line));
}

/// Copies between two layouts with the mover's item size.
TENET_DRIVER void copy(Mover mover, Layout const& to, std::byte* from, Sizes const& sizes, Sizes const& strides) {
  if (to.numel == 0) return;
  int64_t const size = itemsize(to.dtype);
  if (to.contiguous && to.numel * size < work_per_thread && product(sizes) == to.numel && is_row_major(sizes, strides))
    return copy_bytes(to.data, from, to.numel * size);
  if (to.rank() <= 2 && to.numel <= 4096) {
    Plane const plane{to.sizes};
    return mover(plane.side(to), plane.side(from, size, sizes, strides), plane.columns, plane.rows);
  }
  LoopNest nest{to.sizes, 2};
  nest.add(to);
  nest.add(from, size, sizes, strides);
  nest.simplify();
  int64_t const across = transposed_dim(nest);
  if (nest.rank() == 1) nest.insert_unit(1);
  nest.move(larger(across, 1), 1);
  int64_t const columns = smaller(nest.sizes[0], across > 0 ? larger(64, 4096 / nest.sizes[1]) : 32768);
  Tiling const tiling{.columns = columns,
                      .rows = clamped((across > 0 ? 4096 : larger(32768 / size, 4096)) / columns, 1, nest.sizes[1])};

  parallel_ranges<Order::any>(tiling.total(nest), 2 * to.numel * nest.itemsizes[0], [&](int64_t first, int64_t last) {
    for (int64_t number = first; number < last; ++number) {
      Tile const tile{nest, tiling, number};
      mover(tile.side(nest, 0), tile.side(nest, 1), tile.columns, tile.rows);
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
