// Reductions that fuse their argument.
//
// A team of threads folds one stretch of one result's elements. If that takes several stretches, a further pass folds
// their partial results. No thread adds many values in a row and no atomics are used, so sums are close to pairwise,
// and the same from run to run.
#pragma once
#include <optional>

#include "../../../dsl/expr/folds.hpp"
#include "job.hpp"
#include "reader.hpp"
#include "team.hpp"

namespace tenet::detail::inline TENET_TARGET::gpu {

/// How one launch shares out the loops of `plan_fold`.
struct FoldPlan {
  Axis element;  // the innermost axis, before it was cut into packs
  Loops kept, reduced;
  Teams teams{};
  int64_t tiles = 0;  // the blocks that cover all results once
  int64_t stretch = 0, stretches = 0;

  /// Whether neighbours in memory belong to different results, and so to different teams.
  [[nodiscard]] bool runs_across() const { return element.strides[0] != 0; }

  TENET_NOINLINE FoldPlan(Axis innermost, Loops const& loops, int block_threads, int warp_threads)
      : element{std::move(innermost)}, kept{loops.starts, {}} {
    constexpr int64_t fewest_steps = 16, most_steps = 128, blocks_to_fill_a_gpu = 4096;
    for (Axis const& axis : loops.axes) (axis.strides[0] != 0 ? kept : reduced).axes.push_back(axis);
    int64_t const count = reduced.count();
    if (runs_across()) {
      int64_t const room = block_threads / smaller(power_of_two_above(kept.count()), warp_threads);
      int64_t const size = smaller(power_of_two_above(ceil_div(count, fewest_steps)), room);
      teams = Teams::of(size, block_threads / size);
    } else {
      teams = Teams::for_terms(count, block_threads);
    }
    tiles = teams.blocks_for(kept.count(), block_threads);
    int64_t const steps = ceil_div(count, teams.size());
    int64_t const even_share = ceil_div(steps, ceil_div(blocks_to_fill_a_gpu, tiles));
    stretch =
        teams.size() * (steps <= 2 * fewest_steps ? 2 * fewest_steps : clamped(even_share, fewest_steps, most_steps));
    stretches = ceil_div(count, stretch);
  }
};

/// Where a pass reads and writes, apart from its leaves.
struct FoldMemory {
  void* values;
  int64_t* positions;
  int64_t result_stride, stretch_stride, first_stretch;
  Address earlier_positions;  // what the positions of a later pass stand for
  Address failure;
};

template <class Fold, class Node, int Width> struct FoldStretch {
  static constexpr bool cooperates = true;
  static constexpr int operands = 2 + Node::leaves, position = operands - 1;
  // One pack from one leaf would leave too few loads in flight to keep the memory busy.
  static constexpr int depth = Width > 1 && Node::leaves == 1 ? 2 : 1;
  using Part = Partial<Fold, Node::dtype, 1>;

  Node node;
  FoldMemory memory;
  Teams teams;
  unsigned tiles;
  int64_t stretch, result_step, position_step;  // the steps are from one element of a pack to the next
  Repeats<operands> repeats;
  Indexer<operands> kept, reduced;

  template <class Thread> TENET_LANE void operator()(Thread const& thread) const {
    unsigned const number = thread.block() / tiles;
    int64_t const team = teams.team(thread, thread.block() - number * tiles);
    bool const is_active = team < kept.count;
    Offsets<operands> const base = kept.locate(is_active ? team : 0);

    Part parts[std::size_t{Width}];
    TENET_UNROLL
    for (int i = 0; i < Width; ++i) parts[i] = Part::identity();
    int64_t const end = is_active ? smaller((number + 1) * stretch, reduced.count) : 0;
    TENET_ROLLED
    for (int64_t next = number * stretch + teams.member(thread); next < end; next += int64_t{depth} * teams.size())
      take(parts, base, next, end);

    if (result_step == 0) {
      TENET_UNROLL
      for (int i = 1; i < Width; ++i) parts[0] = parts[0].merged(parts[i]);
    }
    TENET_UNROLL
    for (int i = 0; i < Width; ++i) {
      if (i > 0 && result_step == 0) break;
      Part const total = teams.merged(thread, parts[i]);
      int64_t const place =
          (base[0] + i * result_step) * memory.result_stride + (memory.first_stretch + number) * memory.stretch_stride;
      if (is_active && teams.member(thread) == 0) total.store(memory.values, memory.positions, place);
    }
  }

 private:
  TENET_LANE void take(Part* parts, Offsets<operands> const& base, int64_t first, int64_t end) const {
    Reader<Node, Width> readers[std::size_t{depth}] = {};
    int64_t positions[std::size_t{depth}] = {};
    TENET_UNROLL
    for (int64_t d = 0; d < depth; ++d) {
      if (first + d * teams.size() >= end) break;
      Offsets<operands> const at = reduced.advanced(base, first + d * teams.size());
      readers[d].read(at, repeats);
      positions[d] = at[position];
    }
    TENET_UNROLL
    for (int64_t d = 0; d < depth; ++d) {
      if (first + d * teams.size() >= end) break;
      TENET_UNROLL
      for (int i = 0; i < Width; ++i)
        parts[i] =
            parts[i].merged({readers[d].evaluate(node, i, memory.failure), located(positions[d] + i * position_step)});
    }
  }

  [[nodiscard]] TENET_LANE typename Part::Position located([[maybe_unused]] int64_t place) const {
    if constexpr (!Fold::locates) return {};
    else return memory.earlier_positions == 0 ? place : read<int64_t>(memory.earlier_positions + place * 8);
  }
};

/// Results, and their positions if the fold locates. Those of a pass that needs another are [results, stretches].
struct Folded {
  Handle values, positions;
};

/// The launches of one pass: on packs as far as they go, and on single elements for the rest.
template <class Gpu> struct FoldPass {
  Job<Gpu> job;
  std::optional<FoldPlan> packed, single;
  Folded partials;  // absent if this pass is the last
  FoldMemory memory{};

  TENET_NOINLINE FoldPass(Loops loops, Leaves leaves, int64_t width, Folded const& to, Handle const& earlier_positions)
      : job{{to.values}, {}} {
    for (Leaf const& leaf : leaves) job.reads(leaf.handle);
    Axis const element = loops.axes[0];
    bool const runs_across = element.strides[0] != 0;
    if (loops.reads_in_packs(leaves, width) && (!runs_across || element.size % width == 0)) {
      Loops rest = loops.split_into_packs(width);
      packed.emplace(element, loops, Gpu::block_threads, Gpu::warp_threads);
      loops = std::move(rest);
    }
    if (loops.count() > 0) single.emplace(element, loops, Gpu::block_threads, Gpu::warp_threads);

    int64_t const results = to.values->numel;
    int64_t const stretches = (packed ? packed->stretches : 0) + (single ? single->stretches : 0);
    memory.result_stride = runs_across ? 1 : stretches;
    memory.stretch_stride = runs_across ? results : 1;
    auto const partials_for = [&](Handle const& whole) {
      if (!whole || stretches == 1) return Handle{};
      return job.allocate(whole->dtype, {results * stretches})
          .view({results, stretches}, {memory.result_stride, memory.stretch_stride});
    };
    partials = {partials_for(to.values), partials_for(to.positions)};
    Folded const& written = partials.values ? partials : to;
    memory.values = pointer<void>(job.writes(written.values));
    memory.positions = pointer<int64_t>(job.writes(written.positions));
    memory.earlier_positions = job.reads(earlier_positions);
  }

  template <class Fold, int Width, class Node> void launch(Node const& node, FoldPlan const& plan) {
    using Body = FoldStretch<Fold, Node, Width>;
    job.launch(
        plan.tiles * plan.stretches,
        Body{node, memory, plan.teams, static_cast<unsigned>(plan.tiles), plan.stretch, plan.element.strides[0],
             plan.element.strides.back(), Repeats<Body::operands>::along(plan.element, Node::leaves),
             job.template indexer<Body::operands>(plan.kept), job.template indexer<Body::operands>(plan.reduced)});
    memory.first_stretch += plan.stretches;
  }
};

/// The loops that fold partial results. Their positions count those, in the order of memory.
inline Loops plan_next_pass(Leaves partials) {
  Layout const& layout = *partials.front().handle;
  Sizes const kept{layout.sizes[0], 1};
  Loops loops = Loops::of(plan_fold({layout.sizes, kept, kept, layout.sizes[1], layout.device}, partials, false));
  for (Axis& axis : loops.axes) axis.strides.back() = axis.strides[1] / itemsize(layout.dtype);
  return loops;
}

template <class Gpu, class Fold, class Node>
void fold_loops(Node const& node, Leaves leaves, Loops loops, Folded const& to, Handle const& earlier_positions = {}) {
  // Each element of a pack has a partial result of its own, and more than eight would crowd the registers.
  constexpr int width = std::min(8, widest_word / widest_item(LeafDtypes<Node>{}));
  FoldPass<Gpu> pass{std::move(loops), leaves, width, to, earlier_positions};
  if (Node::may_fail) pass.memory.failure = pass.job.watch_division();
  if (pass.packed) pass.template launch<Fold, width>(node, *pass.packed);
  if (pass.single) pass.template launch<Fold, 1>(node, *pass.single);
  if (Node::may_fail) pass.job.check_division();
  if (!pass.partials.values) return;
  Leaf const partials[] = {Leaf::of(pass.partials.values)};
  fold_loops<Gpu, Fold>(Load<Node::dtype>{}, partials, plan_next_pass(partials), to, pass.partials.positions);
}

template <class Gpu, class Fold, class Node>
void reduce(Node const& node, Leaves leaves, Reduction const& shape, Handle const& to, Handle const& positions = {}) {
  fold_loops<Gpu, Fold>(node, leaves, Loops::of(plan_fold(shape, leaves, Fold::locates)), {to, positions});
}

}  // namespace tenet::detail::inline TENET_TARGET::gpu
