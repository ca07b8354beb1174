// Reductions that read their expression in place. Partial results merge in a tree that the shape alone decides, so
// sums are pairwise and do not depend on the thread count.
#pragma once
#include "map.hpp"
#include "memory.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// An array of partial results.
struct Partials {
  std::byte* values;
  int64_t* positions;
};

struct FoldPanel : Panel {
  Partials into;
  int64_t valid;      // the lanes that count, if the lanes are folded
  int64_t into_step;  // from one row's partial to the next: 0 if the rows are folded too
  int64_t position, column_step, row_step;
};

template <class Fold, class Node> struct FoldLoops {
  static constexpr ScalarType S = Node::dtype;
  static constexpr int n = lanes_for(Fold::locates ? 8 : Node::widest);
  using Wide = Partial<Fold, S, n>;
  using Reader = PanelReader<Node::leaves, n>;

  TENET_INLINE static Wide read(Node const& node, Reader& reader,
                                [[maybe_unused]] lane::Vec<int64_t, Fold::locates ? n : 1> position) {
    if constexpr (Fold::locates) return {node.template eval<0>(reader), position};
    else return {node.template eval<0>(reader), {}};
  }

  /// Folds along each row.
  static void along_rows(void const* erased, FoldPanel const& given) {
    Node const node = *static_cast<Node const*>(erased);
    FoldPanel const panel = given;
    using Position = lane::Vec<int64_t, Fold::locates ? n : 1>;
    Position const spread = Position::iota() * panel.column_step;
    for (int64_t row = 0; row < panel.rows; ++row) {
      Reader reader{panel.streams, row};
      Position position = spread + (panel.position + row * panel.row_step);
      auto const step = [&](Wide& partial) __attribute__((always_inline)) {
        partial = partial.merged(read(node, reader, position));
        reader.advance();
        position = position + n * panel.column_step;
      };
      // Four chains hide the latency of merging.
      Wide chains[4]{Wide::identity(), Wide::identity(), Wide::identity(), Wide::identity()};
      int64_t left = panel.vectors;
      for (; left >= 4; left -= 4) {
        TENET_UNROLL
        for (Wide& chain : chains) step(chain);
      }
      for (; left > 0; --left) step(chains[0]);
      Wide total = chains[0].merged(chains[1]).merged(chains[2].merged(chains[3]));
      if (panel.valid < n) total = Wide::choose(first_lanes<n>(panel.valid), total, Wide::identity());
      total = across_lanes(total);

      using One = Partial<Fold, S, 1>;
      One found{first_lane(total.value), {}};
      if constexpr (Fold::locates) found.position = total.position[0];
      int64_t const at = row * panel.into_step;
      One::load(panel.into.values, panel.into.positions, at)
          .merged(found)
          .store(panel.into.values, panel.into.positions, at);
    }
  }

  /// Folds down each column.
  static void down_columns(void const* erased, FoldPanel const& given) {
    Node const node = *static_cast<Node const*>(erased);
    FoldPanel const panel = given;
    for (int64_t vector = 0; vector < panel.vectors; ++vector) {
      Reader reader{panel.streams, 0};
      reader.turn_down(panel.streams, vector);
      Wide partial = Wide::load(panel.into.values, panel.into.positions, vector * n);
      for (int64_t row = 0; row < panel.rows; ++row, reader.advance())
        partial = partial.merged(read(node, reader, panel.position + row * panel.row_step));
      partial.store(panel.into.values, panel.into.positions, vector * n);
    }
  }
};

/// Work on whole arrays of partials, whose length is padded to the widest vector.
template <class Fold, ScalarType S> struct PartialLoops {
  static constexpr int n = lanes_for(Fold::locates ? 8 : Load<S>::widest);
  using Wide = Partial<Fold, S, n>;

  static void reset(Partials partials, int64_t count) {
    for (int64_t i = 0; i < count; i += n) Wide::identity().store(partials.values, partials.positions, i);
  }
  static void merge(Partials into, Partials other, int64_t count) {
    for (int64_t i = 0; i < count; i += n)
      Wide::load(into.values, into.positions, i)
          .merged(Wide::load(other.values, other.positions, i))
          .store(into.values, into.positions, i);
  }
};

struct FoldKernel {
  using Loop = void (*)(void const* node, FoldPanel const& panel);
  Loop along_rows, down_columns;
  void (*reset)(Partials partials, int64_t count);
  void (*merge)(Partials into, Partials other, int64_t count);
  void const* node;
  PlaneMover const* movers;
  PlaneMover position_mover;  // null unless the fold locates
  int64_t lanes, cost, item_bytes;
};

template <class Fold, class Node> FoldKernel fold_kernel(Node const& node) {
  using Loops = FoldLoops<Fold, Node>;
  using Arrays = PartialLoops<Fold, Node::dtype>;
  PlaneMover position_mover = nullptr;
  if constexpr (Fold::locates) position_mover = mover_of<i64>;
  return {&Loops::along_rows,
          &Loops::down_columns,
          &Arrays::reset,
          &Arrays::merge,
          &node,
          movers_of<Node>.data(),
          position_mover,
          Loops::n,
          cost_of<Node> + (Fold::locates ? 32 : 4),
          bytes_of<element_t<Node::dtype>>};
}

/// A tile's results are a strip of outputs; the tiles that make one strip are its steps.
class FoldDriver {
 public:
  FoldDriver(FoldKernel const& kernel, Leaves leaves, Reduction const& shape, std::byte* values, std::byte* positions)
      : kernel_{kernel}, nest_{plan_fold(shape, leaves, positions != nullptr)}, values_{values}, positions_{positions} {
    choose_dims();
    choose_tiles();
    for (int64_t d = 0; d < nest_.rank(); ++d) (reduced(d) ? steps_ : strips_) *= tiling_.count(nest_, d);
  }

  template <class = void> void run() const {
    int64_t const work = product(nest_.sizes) * kernel_.cost;
    // Too few strips to share out are each split along their steps.
    int64_t const splits = clamped(smaller(wanted_tasks / strips_, work / strips_ / work_per_thread), 1, steps_);
    SmallVector<Line, 64> shared;
    if (splits > 1) shared.resize_uninitialized(strips_ * splits * strip_lines());
    auto const shared_strip = [&](int64_t task) { return partials(shared.data() + task * strip_lines()); };

    parallel_ranges(strips_ * splits, work, [&](int64_t first, int64_t last) {
      Stage stage{nest_, tiling_, kernel_.lanes, kernel_.movers, 1, nest_.operands() - 1};
      Line own[strip_capacity / 64];
      for (int64_t task = first; task < last; ++task) {
        Tile const strip = strip_at(task / splits);
        fold(stage, strip, steps_ * (task % splits) / splits, steps_ * (task % splits + 1) / splits,
             splits > 1 ? shared_strip(task) : partials(own));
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
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  [[nodiscard]] bool reduced(int64_t dim) const { return nest_.stride(dim, 0) == 0; }

  /// The best dim for the rows of tiles whose columns run along `column`, or -1.
  [[nodiscard]] int64_t row_dim(int64_t column) const {
    int64_t best = -1;
    for (int64_t d = 0; d < nest_.rank(); ++d) {
      if (d == column || (!reduced(column) && !reduced(d))) continue;
      if (best < 0 || (nest_.sizes[best] < 32 && nest_.sizes[d] > nest_.sizes[best])) best = d;
    }
    return best;
  }

  /// Vectors run along the innermost dim that gives tiles of a useful size; along a short one most lanes would idle.
  void choose_dims() {
    int64_t best = 0, best_area = 0;
    for (int64_t d = 0; d < nest_.rank() && best_area < 256; ++d) {
      int64_t const row = row_dim(d), area = nest_.sizes[d] * (nest_.sizes[d] < 16 || row < 0 ? 1 : nest_.sizes[row]);
      if (area > best_area) best = d;
      best_area = larger(area, best_area);
    }
    nest_.move(best, 0);
    if (int64_t const row = row_dim(0); row > 0) nest_.move(row, 1);
    else nest_.insert_unit(1);
  }

  void choose_tiles() {
    int64_t const lanes = kernel_.lanes,
                  most_outputs = strip_capacity / (positions_ != nullptr ? 16 : kernel_.item_bytes);
    auto const rows_that_fit = [&] {
      return Stage::rows_that_fit(nest_, 0, tiling_.columns, lanes, 1, nest_.operands() - 1);
    };
    tiling_.columns = smaller(nest_.sizes[0], reduced(0) ? larger(512 * lanes, 4096) : most_outputs);
    while (tiling_.columns > 2 * lanes && rows_that_fit() < smaller(nest_.sizes[1], 8))
      tiling_.columns = round_up(tiling_.columns / 2, lanes);
    // Going down long rows, only a few can be streamed at once.
    int64_t const rows = reduced(0) ? clamped(16384 / tiling_.columns, 1, 256) : clamped(2048 / tiling_.columns, 4, 32);
    tiling_.rows = smaller(smaller(rows, rows_that_fit()), nest_.sizes[1]);
    width_ = round_up(!reduced(0)  ? tiling_.columns
                      : reduced(1) ? 1
                                   : tiling_.rows,
                      64 / smaller(kernel_.item_bytes, 8));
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

  TENET_NOINLINE void fold(Stage& stage, Tile const& strip, int64_t first, int64_t last, Partials into) const {
    if (last - first <= steps_in_a_row) {
      kernel_.reset(into, width_);
      for (; first < last; ++first) step(stage, strip, first, into);
      return;
    }
    Line other[strip_capacity / 64];
    fold(stage, strip, first, first + (last - first) / 2, into);
    fold(stage, strip, first + (last - first) / 2, last, partials(other));
    kernel_.merge(into, partials(other), width_);
  }

  void step(Stage& stage, Tile tile, int64_t number, Partials into) const {
    tile.move(nest_, tiling_, number, [this](int64_t d) { return reduced(d); });
    int64_t const counter = nest_.operands() - 1;
    FoldKernel::Loop const loop = reduced(0) ? kernel_.along_rows : kernel_.down_columns;
    FoldPanel panel{stage.body(tile),        into,
                    kernel_.lanes,           reduced(1) ? 0 : 1,
                    tile.offsets[counter],   nest_.stride(0, counter),
                    nest_.stride(1, counter)};
    if (panel.vectors > 0) loop(kernel_.node, panel);
    panel.valid = stage.leftover(tile);
    if (panel.valid == 0) return;
    int64_t const done = panel.vectors * kernel_.lanes;
    panel.position += done * panel.column_step;
    if (!reduced(0))
      panel.into = {into.values + done * kernel_.item_bytes, positions_ != nullptr ? into.positions + done : nullptr};
    static_cast<Panel&>(panel) = stage.tail(tile);
    loop(kernel_.node, panel);
  }

  void write(Tile const& strip, Partials from) const {
    int64_t const count = !reduced(0)  ? strip.columns
                          : reduced(1) ? 1
                                       : strip.rows,
                  stride = nest_.stride(reduced(0) ? 1 : 0, 0);
    int64_t const size = kernel_.item_bytes;
    kernel_.movers[0]({values_ + strip.offsets[0] * size, stride * size, 0}, {from.values, size, 0}, count, 1);
    if (positions_ != nullptr)
      kernel_.position_mover({positions_ + strip.offsets[0] * 8, stride * 8, 0},
                             {reinterpret_cast<std::byte*>(from.positions), 8, 0}, count, 1);
  }

  FoldKernel kernel_;
  LoopNest nest_;
  std::byte *values_, *positions_;
  Tiling tiling_;
  int64_t width_ = 0;  // of a strip, padded
  int64_t strips_ = 1, steps_ = 1;
};

template <class Dummy = void>
TENET_NOINLINE void reduce(FoldKernel const& kernel, Leaves leaves, Reduction const& shape, std::byte* values,
                           std::byte* positions) {
  FoldDriver{kernel, leaves, shape, values, positions}.run<Dummy>();
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
