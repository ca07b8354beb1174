// Reductions that read their expression in place. Partial results merge in a tree that the shape alone decides, so
// sums are pairwise and do not depend on the thread count.
#pragma once
#include "../memory.hpp"
#include "fold_loops.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// A tile's results are a strip of outputs; the tiles that make one strip are its steps.
class FoldDriver {
 public:
  TENET_NOINLINE FoldDriver(FoldKernel const& kernel, LoopNest const& nest, std::byte* values, std::byte* positions)
      : kernel_{kernel}, nest_{nest}, values_{values}, positions_{positions} {
    for (int64_t d = 0; d < nest_.rank(); ++d)
      if (!reduced(d)) kernel_.verdict = -1;
    crosses_ = kernel.cross != nullptr && try_crossing();
    if (!crosses_) {
      choose_dims();
      choose_tiles();
    }
    // Whole cache lines and whole vectors, of which a complex one takes two registers.
    width_ = round_up(outputs_of(tiling_.columns, tiling_.rows) * tiling_.sheets, larger(64 / kernel_.item_bytes, 16));
    for (int64_t d = 0; d < nest_.rank(); ++d) (reduced(d) ? steps_ : strips_) *= tiling_.count(nest_, d);
  }

  TENET_NOINLINE void run() const {
    int64_t const work = product(nest_.sizes) * kernel_.cost;
    // Too few strips to share out are each split along their steps.
    int64_t const splits = clamped(smaller(wanted_tasks / strips_, work / strips_ / work_per_thread), 1, steps_);
    Scratch<Line> const shared{splits > 1 ? strips_ * splits * strip_lines() : 0};
    auto const shared_strip = [&](int64_t task) { return partials(shared.data() + task * strip_lines()); };

    parallel_ranges<Order::any>(strips_ * splits, work, [&](int64_t first, int64_t last) {
      TileBuffers buffers{nest_, tiling_, kernel_.lanes, kernel_.movers, crosses_ ? 2 : 1, nest_.operands() - 1};
      // One step's totals, this thread's strip, and one more strip for each time that `fold` halves its steps.
      auto const halvings = static_cast<int64_t>(std::bit_width(to_size((steps_ - 1) / steps_in_a_row)));
      Scratch<Line> const room{value_lines + position_lines + (1 + halvings) * strip_lines()};
      Partials const totals{room.bytes(), reinterpret_cast<int64_t*>(room.data() + value_lines)};
      Line* const own = room.data() + value_lines + position_lines;
      for (int64_t task = first; task < last; ++task) {
        Tile const strip = strip_at(task / splits);
        if (steps_ == 1) {
          total_tile({buffers, totals}, strip);
          write(strip, totals);
          continue;
        }
        fold({buffers, totals}, strip, steps_ * (task % splits) / splits, steps_ * (task % splits + 1) / splits,
             splits > 1 ? shared_strip(task) : partials(own), own + strip_lines());
        if (splits == 1) write(strip, partials(own));
      }
    });
    for (int64_t strip = 0; splits > 1 && strip < strips_; ++strip) {
      for (int64_t gap = 1; gap < splits; gap *= 2)
        for (int64_t i = 0; i + gap < splits; i += 2 * gap)
          kernel_.merge(shared_strip(strip * splits + i), shared_strip(strip * splits + i + gap), width_);
      write(strip_at(strip), shared_strip(strip * splits));
    }
  }

 private:
  static constexpr int64_t strip_capacity = 8192, wanted_tasks = 32, steps_in_a_row = 16;
  static constexpr int64_t tile_elements = 16384, most_lines = 256;
  // A line's total is one register, or two if it is complex, and `merge_groups` reads up to four of them too far.
  static constexpr int64_t value_lines =
                               larger((most_lines + 4) * 2 * TENET_REGISTER_BYTES, strip_capacity + 128) / 64 + 1,
                           position_lines = larger((most_lines + 4) * TENET_REGISTER_BYTES, strip_capacity) / 64 + 1;

  struct alignas(64) Line {
    std::byte bytes[64];
  };

  /// What one thread works in.
  struct Workspace {
    TileBuffers& buffers;
    Partials totals;
  };

  [[nodiscard]] bool reduced(int64_t dim) const { return nest_.stride(dim, 0) == 0; }

  [[nodiscard]] TENET_NOINLINE bool needs_no_buffers(int64_t column) const {
    for (int64_t k = 1; k < nest_.operands() - 1; ++k)
      if (nest_.stride(column, k) != nest_.itemsizes[k]) return false;
    return nest_.sizes[column] >= kernel_.lanes;
  }

  /// The best dim for the rows of tiles whose columns run along `column`, or -1.
  [[nodiscard]] TENET_NOINLINE int64_t row_dim(int64_t column) const {
    int64_t best = -1;
    for (int64_t d = 0; d < nest_.rank(); ++d) {
      if (d == column || (!reduced(column) && !reduced(d))) continue;
      // A few rows will do if they can be stacked along this dim.
      int64_t const enough =
          !reduced(d) && best >= 0 && !reduced(best) && needs_no_buffers(column) ? FoldStreams::chains : 32;
      if (best < 0 || (nest_.sizes[best] < enough && nest_.sizes[d] > nest_.sizes[best])) best = d;
    }
    return best;
  }

  /// The innermost kept dim along which small tiles of these dims can be stacked, or -1.
  [[nodiscard]] int64_t sheet_dim(int64_t column, int64_t row) const {
    if (reduced(column) || !needs_no_buffers(column) || nest_.sizes[column] * nest_.sizes[row] >= 256) return -1;
    for (int64_t d = 0; d < nest_.rank(); ++d)
      if (d != column && !reduced(d)) return d;
    return -1;
  }

  /// Vectors run along the innermost dim that gives tiles of a useful size; along a short one most lanes would idle.
  void choose_dims() {
    int64_t best = 0, best_area = 0;
    for (int64_t d = 0; d < nest_.rank() && best_area < 256; ++d) {
      int64_t const row = nest_.sizes[d] < 16 ? -1 : row_dim(d), sheet = row < 0 ? -1 : sheet_dim(d, row);
      int64_t const area = nest_.sizes[d] * (row < 0 ? 1 : nest_.sizes[row]) * (sheet < 0 ? 1 : nest_.sizes[sheet]);
      if (area > best_area) best = d;
      best_area = larger(area, best_area);
    }
    nest_.move(best, 0);
    if (int64_t const row = row_dim(0); row > 0) nest_.move(row, 1);
    else nest_.insert_unit(1);
    if (nest_.rank() == 2) nest_.insert_unit(2);
    nest_.move(sheet_dim(0, 1), 2);
  }

  void choose_tiles() {
    int64_t const lanes = kernel_.lanes,
                  most_outputs = strip_capacity / (positions_ != nullptr ? 16 : kernel_.item_bytes);
    auto const rows_that_fit = [&] {
      return TileBuffers::rows_that_fit(nest_, 0, tiling_.columns, lanes, 1, nest_.operands() - 1);
    };
    tiling_.columns = smaller(nest_.sizes[0], reduced(0) ? larger(512 * lanes, 4096) : most_outputs);
    while (tiling_.columns > 2 * lanes && rows_that_fit() < smaller(nest_.sizes[1], 8))
      tiling_.columns = round_up(tiling_.columns / 2, lanes);
    // Going down long rows, only a few can be streamed at once.
    int64_t const rows =
        reduced(0) ? clamped(tile_elements / tiling_.columns, 1, most_lines) : clamped(4096 / tiling_.columns, 8, 64);
    tiling_.rows = smaller(smaller(rows, rows_that_fit()), nest_.sizes[1]);

    // Small sheets that need no buffers share a tile, which spreads its cost.
    bool const stacks = !reduced(2) && (!reduced(0) || !reduced(1)) && needs_no_buffers(0) &&
                        tiling_.columns == nest_.sizes[0] && tiling_.rows == nest_.sizes[1];
    int64_t const outputs = outputs_of(tiling_.columns, tiling_.rows), room = reduced(0) ? most_lines : most_outputs;
    if (stacks)
      tiling_.sheets =
          clamped(smaller(tile_elements / (tiling_.columns * tiling_.rows), room / outputs), 1, nest_.sizes[2]);
  }

  /// Looks for two kept dims along both of which no leaf varies. The first leaf's gives the sheets, the other the
  /// columns.
  bool try_crossing() {
    auto const longest = [&](auto suits) {
      int64_t best = -1;
      for (int64_t d = 0; d < nest_.rank(); ++d)
        if (suits(d) && (best < 0 || nest_.sizes[d] > nest_.sizes[best])) best = d;
      return best;
    };
    auto const some_leaf_varies = [&](int64_t a, int64_t b) {
      for (int64_t k = 1; k < nest_.operands() - 1; ++k)
        if (nest_.stride(a, k) != 0 && nest_.stride(b, k) != 0) return true;
      return false;
    };
    auto const columns = [&] {
      return longest([&](int64_t d) { return !reduced(d) && nest_.stride(d, 1) == 0 && some_leaf_varies(d, d); });
    };
    auto const sheets = [&](int64_t column) {
      return longest([&](int64_t d) { return !reduced(d) && nest_.stride(d, 1) != 0 && !some_leaf_varies(d, column); });
    };
    auto const inner = [&] { return longest([&](int64_t d) { return reduced(d); }); };
    int64_t const column = columns(), sheet = column < 0 ? -1 : sheets(column);
    if (sheet < 0 || inner() < 0 || 2 * nest_.sizes[column] < kernel_.lanes ||
        nest_.sizes[sheet] < CrossStreams::chains)
      return false;
    // More leaves take longer to start on, which a short sum does not repay.
    if (nest_.operands() > 4 && nest_.sizes[inner()] < 8) return false;
    nest_.move(column, 0);
    nest_.move(inner(), 1);
    nest_.move(sheets(0), 2);
    tiling_.columns = smaller(nest_.sizes[0], 4 * kernel_.lanes);
    tiling_.rows = smaller(nest_.sizes[1], 64);
    tiling_.sheets = smaller(nest_.sizes[2], strip_capacity / kernel_.item_bytes / tiling_.columns);
    return true;
  }

  /// The results that one sheet adds to.
  [[nodiscard]] int64_t outputs_of(int64_t columns, int64_t rows) const {
    return !reduced(0) ? columns : reduced(1) ? 1 : rows;
  }

  [[nodiscard]] int64_t strip_lines() const {
    return width_ * (kernel_.item_bytes + (positions_ != nullptr ? 8 : 0)) / 64;
  }
  [[nodiscard]] Partials partials(Line* lines) const {
    auto* const start = reinterpret_cast<std::byte*>(lines);
    return {start, reinterpret_cast<int64_t*>(start + width_ * kernel_.item_bytes)};
  }

  [[nodiscard]] Tile strip_at(int64_t number) const {
    Tile strip{nest_, tiling_};
    strip.move(nest_, tiling_, number, [this](int64_t d) { return !reduced(d); });
    return strip;
  }

  TENET_NOINLINE void fold(Workspace const& space, Tile const& strip, int64_t first, int64_t last, Partials into,
                           Line* spare) const {
    if (last - first <= steps_in_a_row || is_settled_.load(std::memory_order_relaxed)) {
      kernel_.reset(into, width_);
      for (; first < last && !is_settled_.load(std::memory_order_relaxed); ++first) {
        step(space, strip, first, into);
        if (static_cast<int>(*into.values) == kernel_.verdict) is_settled_ = true;
      }
      return;
    }
    fold(space, strip, first, first + (last - first) / 2, into, spare);
    fold(space, strip, first + (last - first) / 2, last, partials(spare), spare + strip_lines());
    kernel_.merge(into, partials(spare), width_);
  }

  [[nodiscard]] Partials after(Partials partials, int64_t count) const {
    return {partials.values + count * kernel_.item_bytes, partials.positions + (positions_ != nullptr ? count : 0)};
  }

  TENET_NOINLINE void step(Workspace const& space, Tile tile, int64_t number, Partials into) const {
    tile.move(nest_, tiling_, number, [this](int64_t d) { return reduced(d); });
    total_tile(space, tile);
    kernel_.merge(into, space.totals, tile.sheets * outputs_of(tile.columns, tile.rows));
  }

  TENET_NOINLINE void total_tile(Workspace const& space, Tile const& tile) const {
    auto const& [buffers, totals] = space;
    if (crosses_) cross(buffers, tile, totals);
    else if (reduced(0)) along_rows(buffers, tile, totals);
    else down_columns(buffers, tile, totals);
  }

  void along_rows(TileBuffers& buffers, Tile const& tile, Partials totals) const {
    int64_t const lanes = kernel_.lanes, counter = nest_.operands() - 1, column_step = nest_.stride(0, counter);
    TileStreams const body = buffers.body(tile);
    FoldStreams pass{.streams = body.streams,
                     .sheet_strides = nest_.strides(2) + 1,
                     .sheets = tile.sheets,
                     .lines = tile.rows,
                     .length = body.vectors,
                     .interleaves = tile.rows < FoldStreams::chains || body.vectors >= 64,
                     .totals = totals,
                     .sheet_pitch = tile.rows * lanes,
                     .positions = {.first = tile.offsets[counter],
                                   .lane = column_step,
                                   .vector = lanes * column_step,
                                   .line = nest_.stride(1, counter)}};
    kernel_.run(kernel_.node, pass);
    if (int64_t const leftover = buffers.leftover(tile); leftover > 0) {
      pass.streams = buffers.tail(tile).streams;
      pass.length = 1;
      pass.positions.first += buffers.tail_start(tile) * column_step;
      pass.last_lane = tile.columns - buffers.tail_start(tile);
      pass.first_lane = pass.last_lane - leftover;
      kernel_.run(kernel_.node, pass);
    }
    if (!reduced(1)) return kernel_.merge_groups(totals, tile.sheets * tile.rows, lanes);
    auto const padded = static_cast<int64_t>(std::bit_ceil(to_size(tile.rows)));
    kernel_.reset(after(totals, tile.rows * lanes), (padded - tile.rows) * lanes);
    kernel_.merge_groups(totals, 1, padded * lanes);
  }

  void down_columns(TileBuffers& buffers, Tile const& tile, Partials totals) const {
    int64_t const counter = nest_.operands() - 1;
    auto const run = [&](TileStreams const& part, int64_t first_column) {
      kernel_.run(
          kernel_.node,
          {.streams = turned(part.streams, counter - 1).data(),
           .sheet_strides = nest_.strides(2) + 1,
           .sheets = tile.sheets,
           .lines = part.vectors,
           .length = tile.rows,
           .interleaves = part.vectors < FoldStreams::chains,
           .totals = after(totals, first_column),
           .sheet_pitch = tile.columns,
           .positions = {.first = tile.offsets[counter], .lane = 0, .vector = nest_.stride(1, counter), .line = 0}});
    };
    run(buffers.body(tile), 0);
    if (buffers.leftover(tile) > 0) run(buffers.tail(tile), buffers.tail_start(tile));
  }

  void cross(TileBuffers& buffers, Tile const& tile, Partials totals) const {
    // Too few lines for the chains are done one by one, each chain on the same.
    bool const singly = tile.sheets < CrossStreams::chains;
    int64_t const leaves = nest_.operands() - 2;
    CrossStreams pass{.lines = singly ? CrossStreams::chains : tile.sheets,
                      .length = tile.rows,
                      .line_pitch = singly ? 0 : tile.columns};
    for (int64_t leaf = 0; leaf < leaves; ++leaf) pass.repeated |= (nest_.stride(0, leaf + 1) == 0 ? 1U : 0U) << leaf;
    auto const run = [&](Stream const* buffered, int64_t vector, int64_t first_column) {
      for (int64_t leaf = 1; leaf < leaves; ++leaf, ++buffered)
        pass.vectors[leaf] = {buffered->start + vector * buffered->step, buffered->row_stride, 0};
      for (int64_t line = 0; line < (singly ? tile.sheets : 1); ++line) {
        for (int64_t k = 1; k <= leaves; ++k)
          pass.elements[k - 1] = {nest_.data[k] + tile.offsets[k] + line * nest_.stride(2, k), nest_.stride(1, k),
                                  singly ? 0 : nest_.stride(2, k)};
        pass.totals = after(totals, line * tile.columns + first_column).values;
        kernel_.cross(kernel_.node, pass);
      }
    };
    TileStreams const body = buffers.body(tile);
    for (int64_t vector = 0; vector < body.vectors; ++vector) run(body.streams, vector, vector * kernel_.lanes);
    if (buffers.leftover(tile) > 0) run(buffers.tail(tile).streams, 0, buffers.tail_start(tile));
  }

  void write(Tile const& strip, Partials from) const {
    int64_t const count = outputs_of(strip.columns, strip.rows), stride = nest_.stride(reduced(0) ? 1 : 0, 0);
    auto const move = [&](Mover mover, std::byte* results, std::byte* partials, int64_t size) {
      mover({results + strip.offsets[0] * size, stride * size, nest_.stride(2, 0) * size},
            {partials, size, count * size}, count, strip.sheets);
    };
    move(kernel_.movers[0], values_, from.values, kernel_.item_bytes);
    if (positions_ != nullptr)
      move(kernel_.position_mover, positions_, reinterpret_cast<std::byte*>(from.positions), 8);
  }

  FoldKernel kernel_;
  LoopNest nest_;
  std::byte *values_, *positions_;
  Tiling tiling_;
  bool crosses_ = false;
  int64_t width_ = 0;  // of a strip, padded
  int64_t strips_ = 1, steps_ = 1;
  mutable std::atomic<bool> is_settled_{false};
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
