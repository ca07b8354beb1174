// Any layout, presented to a kernel as rows of whole vectors.
//
// The loops are cut into tiles. An operand that is dense along a tile's rows is read where it lies; any other is first
// copied to a buffer in the first-level cache, and the end of a row that does not fill a vector overlaps the one
// before. A kernel therefore has one loop for every layout, and each element goes through the same instructions.
// docs/architecture.md has a diagram.
#pragma once
#include "../planner.hpp"
#include "memory.hpp"
#include "strided_copy.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Where one operand's vectors lie.
struct Stream {
  std::byte* start;
  int64_t step;        // bytes from one vector to the next; 0 if the row repeats one value
  int64_t row_stride;  // bytes
};

/// A tile as a loop sees it: one stream for each operand.
struct TileStreams {
  Stream const* streams;
  int64_t rows, vectors;
  bool bypasses_cache = false;  // if so, the result's vectors are aligned
};

/// The same streams with their rows and vectors exchanged.
inline SmallVector<Stream, 12> turned(Stream const* streams, int64_t count) {
  SmallVector<Stream, 12> result;
  for (int64_t k = 0; k < count; ++k) result.push_back({streams[k].start, streams[k].row_stride, streams[k].step});
  return result;
}

/// Reads a node's leaves from their streams.
template <int Leaves, int N> struct StreamReader {
  static constexpr int lanes = N;
  std::byte const* at[std::size_t{Leaves}];
  int64_t steps[std::size_t{Leaves}];

  StreamReader() = default;
  TENET_INLINE StreamReader(Stream const* streams, int64_t row) {
    TENET_UNROLL
    for (int k = 0; k < Leaves; ++k) {
      at[k] = streams[k].start + row * streams[k].row_stride;
      steps[k] = streams[k].step;
    }
  }
  [[nodiscard]] TENET_INLINE StreamReader moved(int64_t const* strides, int64_t times) const {
    StreamReader result = *this;
    TENET_UNROLL
    for (int k = 0; k < Leaves; ++k) result.at[k] += times * strides[k];
    return result;
  }
  TENET_INLINE void advance() {
    TENET_UNROLL
    for (int k = 0; k < Leaves; ++k) at[k] += steps[k];
  }
  template <ScalarType S, int Leaf> [[nodiscard]] TENET_LANE Lanes<S, N> load() const {
    return Lanes<S, N>::load(reinterpret_cast<element_t<S> const*>(at[Leaf]));
  }
  TENET_LANE void fail_if([[maybe_unused]] lane::Mask<N> failed) const {
#ifndef __CUDA_ARCH__
    if (any_lane(failed)) [[unlikely]]
      fail_division();
#endif
  }
};

template <ScalarType Result, ScalarType... S> constexpr auto movers_for(Dtypes<S...> /*leaves*/) {
  return std::array{mover_of<Result>, mover_of<S>...};
}

/// The mover of a node's result, then those of its leaves. Only these are compiled.
template <class Node> inline constexpr auto movers_of = movers_for<Node::dtype>(LeafDtypes<Node>{});

/// How a nest is cut. A tile spans the dims before `column` in full, and parts of that dim and of the next two: its
/// rows and its sheets.
struct Tiling {
  int64_t column = 0;
  int64_t inner = 1;  // the elements in the dims before `column`
  int64_t columns = 1, rows = 1, sheets = 1;

  [[nodiscard]] int64_t extent(int64_t dim) const {
    return dim == column ? columns : dim == column + 1 ? rows : dim == column + 2 ? sheets : 1;
  }
  [[nodiscard]] int64_t count(LoopNest const& nest, int64_t dim) const {
    return dim < column ? 1 : ceil_div(nest.sizes[dim], extent(dim));
  }
  [[nodiscard]] int64_t total(LoopNest const& nest) const {
    int64_t tiles = 1;
    for (int64_t d = 0; d < nest.rank(); ++d) tiles *= count(nest, d);
    return tiles;
  }
};

/// One tile: its size, and each operand's offset in bytes.
struct Tile {
  int64_t columns, rows, sheets = 1;
  SmallVector<int64_t, 12> offsets;

  Tile(LoopNest const& nest, Tiling const& tiling)
      : columns{tiling.columns}, rows{tiling.rows}, offsets(nest.operands(), 0) {}
  TENET_NOINLINE Tile(LoopNest const& nest, Tiling const& tiling, int64_t number) : Tile{nest, tiling} {
    move(nest, tiling, number, [](int64_t /*dim*/) { return true; });
  }

  /// Where an operand's part lies, if the tile spans the first two dims.
  [[nodiscard]] Strided side(LoopNest const& nest, int64_t operand) const {
    return {nest.data[operand] + offsets[operand], nest.stride(0, operand), nest.stride(1, operand)};
  }

  /// Moves to the tile with this number, counted along the dims that `along` accepts.
  template <class Filter>
  TENET_INLINE void move(LoopNest const& nest, Tiling const& tiling, int64_t number, Filter along) {
    for (int64_t d = tiling.column; d < nest.rank(); ++d) {
      if (!along(d)) continue;
      int64_t const count = tiling.count(nest, d), start = number % count * tiling.extent(d);
      number /= count;
      if (d <= tiling.column + 2)
        (d == tiling.column       ? columns
         : d == tiling.column + 1 ? rows
                                  : sheets) = smaller(tiling.extent(d), nest.sizes[d] - start);
      for (int64_t k = 0; k < nest.operands(); ++k) offsets[k] += start * nest.stride(d, k);
    }
  }
};

enum class Reach : std::uint8_t { dense, repeated, scattered };

/// How an operand lies along the dims up to and including `column`.
TENET_DRIVER Reach reach_of(LoopNest const& nest, int64_t column, int64_t operand) {
  bool dense = true, repeated = true;
  for (int64_t d = 0, expected = nest.itemsizes[operand]; d <= column; expected *= nest.sizes[d++]) {
    dense = dense && (nest.sizes[d] == 1 || nest.stride(d, operand) == expected);
    repeated = repeated && nest.stride(d, operand) == 0;
  }
  return dense ? Reach::dense : repeated ? Reach::repeated : Reach::scattered;
}

/// One thread's buffers, for the operands from `first` to before `last`. Operand 0 is written, and so are the last
/// `more_results`; the others are read.
class TileBuffers {
 public:
  static constexpr int64_t budget = int64_t{48} * 1024;

  /// The most rows of this width, at least one, whose buffers stay within the budget.
  TENET_NOINLINE static int64_t rows_that_fit(LoopNest const& nest, int64_t column, int64_t width, int64_t lanes,
                                              int64_t first, int64_t last) {
    int64_t bytes = 1;
    for (int64_t k = first; k < last; ++k)
      bytes += row_bytes(nest, column, k, width, lanes) + (width % lanes != 0 ? lanes * nest.itemsizes[k] : 0);
    return larger(budget / bytes, 1);
  }

  TENET_NOINLINE TileBuffers(LoopNest const& nest, Tiling const& tiling, int64_t lanes, Mover const* movers,
                             int64_t first, int64_t last, int64_t more_results = 0)
      : nest_{nest}, tiling_{tiling}, lanes_{lanes}, first_{first}, read_end_{last - more_results}, movers_{movers} {
    bool const has_tails =
        tiling.inner * tiling.columns % lanes != 0 || tiling.inner * nest.sizes[tiling.column] % lanes != 0;
    int64_t used = 0;
    for (int64_t k = first; k < last; ++k) {
      int64_t const pitch = row_bytes(nest, tiling.column, k, tiling.inner * tiling.columns, lanes),
                    tail = used + round_up(pitch * tiling.rows, 64);
      slots_.push_back({reach_of(nest, tiling.column, k), used, tail, pitch, nullptr, 0, 0});
      for (int64_t read = 1; is_written(k) && read < read_end_; ++read)
        in_place_ = in_place_ || nest.data[read] == nest.data[k];
      used = tail + (has_tails ? round_up(tiling.rows * lanes * nest.itemsizes[k], 64) : 0);
    }
    if (used > 0) buffer_.reserve(used);
    streams_.resize_uninitialized(last - first);
    tails_.resize_uninitialized(last - first);
  }

  /// The tile's whole vectors.
  TENET_NOINLINE TileStreams body(Tile const& tile) {
    for (int64_t i = 0, k = first_; i < slots_.ssize(); ++i, ++k) {
      Slot& slot = slots_[i];
      std::byte* const source = nest_.data[k] + tile.offsets[k];
      int64_t const row_stride = nest_.stride(tiling_.column + 1, k),
                    step = slot.reach == Reach::repeated ? 0 : lanes_ * nest_.itemsizes[k];
      streams_[i] = slot.reach == Reach::dense ? Stream{source, step, row_stride}
                                               : Stream{at(slot.buffer), step, row_stride == 0 ? 0 : slot.pitch};
      // A broadcast operand is often the same from one tile to the next.
      if (slot.reach == Reach::dense || is_written(k) ||
          (source == slot.source && tile.columns <= slot.columns && tile.rows <= slot.rows))
        continue;
      int64_t const rows = row_stride == 0 ? 1 : tile.rows;
      if (slot.reach == Reach::repeated)
        movers_[k]({at(slot.buffer), nest_.itemsizes[k], slot.pitch}, {source, 0, row_stride}, lanes_, rows);
      else exchange(k, at(slot.buffer), source, slot.pitch, tile.columns, rows, tiling_.column);
      slot.source = source;
      slot.columns = tile.columns;
      slot.rows = tile.rows;
    }
    return {streams_.data(), tile.rows, width(tile) / lanes_};
  }

  [[nodiscard]] bool is_in_place() const { return in_place_; }
  [[nodiscard]] int64_t width(Tile const& tile) const { return tiling_.inner * tile.columns; }
  /// The number of elements in each row past the whole vectors.
  [[nodiscard]] int64_t leftover(Tile const& tile) const { return width(tile) % lanes_; }

  /// The element at which `tail` starts.
  [[nodiscard]] int64_t tail_start(Tile const& tile) const {
    return width(tile) - (overlaps(tile) ? lanes_ : leftover(tile));
  }

  /// Those elements as one more vector, after a call of `body`. Its spare lanes repeat other elements, so they cannot
  /// fail. An update in place must not see an element twice, so it runs this first, and `flush` stores it.
  TENET_NOINLINE TileStreams tail(Tile const& tile) {
    for (int64_t i = 0, k = first_; i < slots_.ssize(); ++i, ++k) {
      int64_t const size = nest_.itemsizes[k], rows = streams_[i].row_stride == 0 ? 1 : tile.rows;
      tails_[i] = streams_[i];
      if (streams_[i].step == 0) continue;
      tails_[i].start += tail_start(tile) * size;
      if (overlaps(tile) && !(in_place_ && is_written(k))) continue;
      tails_[i] = {at(slots_[i].tail), lanes_ * size, rows == 1 ? 0 : lanes_ * size};
      if (is_written(k)) continue;
      Strided const from = row_ends(i, tile), to{tails_[i].start, size, tails_[i].row_stride};
      movers_[k](to, {from.start, 0, from.row_stride}, lanes_, rows);
      movers_[k](to, from, leftover(tile), rows);
    }
    return {tails_.data(), tile.rows, 1};
  }

  /// Moves what the kernel wrote to buffers into its results.
  TENET_NOINLINE void flush(Tile const& tile) {
    for (int64_t k = 0; k < slots_.ssize(); k = k == 0 ? read_end_ : k + 1) {
      int64_t const size = nest_.itemsizes[k], start = tail_start(tile);
      if (leftover(tile) > 0 && (in_place_ || !overlaps(tile)))
        movers_[k]({streams_[k].start + start * size, size, streams_[k].row_stride},
                   {tails_[k].start, size, tails_[k].row_stride}, width(tile) - start, tile.rows);
      flush_rows(tile, k);
    }
  }
  /// The same for one result, whose rows the kernel wrote to their ends.
  void flush_rows(Tile const& tile, int64_t k) {
    if (slots_[k].reach != Reach::dense)
      exchange(k, at(slots_[k].buffer), nest_.data[k] + tile.offsets[k], slots_[k].pitch, tile.columns, tile.rows,
               tiling_.column);
  }

 private:
  struct Slot {
    Reach reach;
    int64_t buffer, tail, pitch;  // bytes
    std::byte const* source;      // what the buffer holds
    int64_t columns, rows;
  };

  static int64_t row_bytes(LoopNest const& nest, int64_t column, int64_t operand, int64_t width, int64_t lanes) {
    Reach const reach = reach_of(nest, column, operand);
    return reach == Reach::dense
               ? 0
               : (reach == Reach::repeated ? lanes : round_up(width, lanes)) * nest.itemsizes[operand];
  }
  [[nodiscard]] bool is_written(int64_t k) const { return k == 0 || k >= read_end_; }
  [[nodiscard]] bool overlaps(Tile const& tile) const { return width(tile) >= lanes_; }
  std::byte* at(int64_t offset) { return buffer_.data() + offset; }
  [[nodiscard]] Strided row_ends(int64_t i, Tile const& tile) const {
    return {streams_[i].start + width(tile) / lanes_ * streams_[i].step, nest_.itemsizes[first_ + i],
            streams_[i].row_stride};
  }

  /// Copies the dims up to `dim`, of which the last has `count` elements, between an operand and its buffer.
  TENET_NOINLINE void exchange(int64_t k, std::byte* buffer, std::byte* tensor, int64_t pitch, int64_t count,
                               int64_t rows, int64_t dim) const {
    int64_t const size = nest_.itemsizes[k], inner = product(nest_.sizes, 0, dim) * size;
    if (dim > 1) {
      for (int64_t i = 0; i < count; ++i)
        exchange(k, buffer + i * inner, tensor + i * nest_.stride(dim, k), pitch, nest_.sizes[dim - 1], 1, dim - 1);
      return;
    }
    // A tile of several dims has one row, so its second dim can stand in for the rows.
    Strided const dense{buffer, size, dim == 0 ? pitch : inner},
        strided{tensor, nest_.stride(0, k), nest_.stride(1, k)};
    movers_[k](is_written(k) ? strided : dense, is_written(k) ? dense : strided, dim == 0 ? count : nest_.sizes[0],
               dim == 0 ? rows : count);
  }

  LoopNest const& nest_;
  Tiling tiling_;
  int64_t lanes_, first_, read_end_;
  bool in_place_ = false;
  Mover const* movers_;
  SmallVector<Slot, 12> slots_;
  SmallVector<Stream, 12> streams_, tails_;
  Scratch<std::byte> buffer_;
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
