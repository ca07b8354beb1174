// The loops of a reduction: one for each expression, and a few for each kind of partial result.
#pragma once
#include "../map.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// An array of partial results.
struct Partials {
  std::byte* values;
  int64_t* positions;
};

/// How far apart things are in the count of positions, for a fold that locates.
struct PositionSteps {
  int64_t first, lane, vector, line;
};

/// A tile as sheets of lines of vectors. Each line is folded, lane by lane, into one vector of `totals`.
struct FoldStreams {
  static constexpr int chains = 4;  // independent merges, which hide each other's latency

  Stream const* streams;  // a row is a line
  int64_t const* sheet_strides;
  int64_t sheets, lines, length;
  bool interleaves;  // whether the chains share one line; if not, each has its own
  Partials totals;
  int64_t sheet_pitch;
  PositionSteps positions;
  int64_t first_lane = 0, last_lane = 0;  // if there are any, only these count, and they join `totals`
};

template <class Fold, class Node> inline constexpr int fold_lanes = lanes_for(Fold::locates ? 8 : Node::widest);

/// Calls `f(i)` for each chain. A costly expression hides the wait for totals in memory, and so is compiled only once.
template <class Node, int Chains> TENET_INLINE void each_chain(auto const& f) {
  if constexpr (cost_of<Node>.is_light) {
    TENET_UNROLL
    for (int i = 0; i < Chains; ++i) f(i);
  } else {
    TENET_ROLLED
    for (int i = 0; i < Chains; ++i) f(i);
  }
}

template <class Fold, class Node> void fold_tile(void const* erased, FoldStreams const& tile) {
  constexpr int n = fold_lanes<Fold, Node>, chains = FoldStreams::chains;
  using Wide = Partial<Fold, Node::dtype, n>;
  using Reader = StreamReader<Node::leaves, n>;
  using Position = lane::Vec<int64_t, Fold::locates ? n : 1>;
  Node const node = *static_cast<Node const*>(erased);

  auto const merge = [&](Wide& chain, Reader reader, [[maybe_unused]] int64_t position) __attribute__((always_inline)) {
    if constexpr (Fold::locates)
      chain = chain.merged({node.template eval<0>(reader), Position::iota() * tile.positions.lane + position});
    else chain = chain.merged({node.template eval<0>(reader), {}});
  };
  auto const finish = [&](Wide total, int64_t at) __attribute__((always_inline)) {
    if (tile.last_lane > 0)
      total = Wide::choose(lanes_between<n>(tile.first_lane, tile.last_lane), total, Wide::identity())
                  .merged(Wide::load(tile.totals.values, tile.totals.positions, at));
    total.store(tile.totals.values, tile.totals.positions, at);
  };

  int64_t const together = tile.interleaves ? 1 : chains, stride = chains / together, rounds = tile.length / stride;
  int64_t const positions_apart = tile.interleaves ? tile.positions.vector : tile.positions.line;
  Reader sheet_start{tile.streams, 0};
  int64_t apart[std::size_t{Node::leaves}], down[std::size_t{Node::leaves}], on[std::size_t{Node::leaves}];
  TENET_UNROLL
  for (int k = 0; k < Node::leaves; ++k) {
    down[k] = tile.streams[k].row_stride;
    apart[k] = tile.interleaves ? sheet_start.steps[k] : down[k];
    on[k] = tile.sheet_strides[k];
    sheet_start.steps[k] *= stride;
  }

  for (int64_t sheet = 0; sheet < tile.sheets; ++sheet, sheet_start = sheet_start.moved(on, 1)) {
    for (int64_t next = 0; next < tile.lines; next += together) {
      // The last lines overlap the ones before.
      int64_t const line = smaller(next, tile.lines - together), at = sheet * tile.sheet_pitch + line * n;
      int64_t position = tile.positions.first + line * tile.positions.line;
      Reader reader = sheet_start.moved(down, line);
      Wide totals[chains]{Wide::identity(), Wide::identity(), Wide::identity(), Wide::identity()};
      for (int64_t left = rounds; left > 0; --left, reader.advance(), position += stride * tile.positions.vector) {
        each_chain<Node, chains>([&](int i) TENET_INLINE_LAMBDA {
          merge(totals[i], reader.moved(apart, i), position + i * positions_apart);
        });
      }
      if (tile.interleaves) {
        for (int64_t i = 0; i < tile.length % chains; ++i)
          merge(totals[0], reader.moved(apart, i), position + i * positions_apart);
        finish(totals[0].merged(totals[1]).merged(totals[2].merged(totals[3])), at);
      } else {
        TENET_UNROLL
        for (int i = 0; i < chains; ++i)
          if (line + i >= next) finish(totals[i], at + int64_t{i} * n);
      }
    }
  }
}

/// Lines of some leaves against the same vectors of the others, as in distances between two sets of points. The lanes
/// hold different results, so nothing is merged across them.
struct CrossStreams {
  static constexpr int chains = 8, most_leaves = 4;

  // A step goes along the reduced dim, and a row is a line. Each leaf has one of each, so that no branch chooses.
  Stream elements[most_leaves]{}, vectors[most_leaves]{};
  unsigned repeated = 0;  // a bit for each leaf that counts by its elements, as the first does
  int64_t lines, length;  // there are at least as many lines as chains
  std::byte* totals = nullptr;
  int64_t line_pitch;
};

template <int Leaves, int N> struct CrossReader {
  static constexpr int lanes = N;
  StreamReader<Leaves, N> elements;
  StreamReader<Leaves, N> const& vectors;
  lane::Mask<N> const* is_repeated;

  template <ScalarType S, int Leaf> [[nodiscard]] TENET_LANE Lanes<S, N> load() const {
    if constexpr (Leaf == 1 && Leaves == 2) return vectors.template load<S, Leaf>();
    auto const* const from = reinterpret_cast<element_t<S> const*>(elements.at[Leaf]);
    Lanes<S, N> const repeated = Constant<S>{Lanes<S, 1>::load(from)}.template eval<0>(*this);
    if constexpr (Leaf == 0) return repeated;
    else return blend(is_repeated[Leaf], repeated, vectors.template load<S, Leaf>());
  }
  TENET_LANE void fail_if(lane::Mask<N> failed) const { vectors.fail_if(failed); }
};

template <class Fold, class Node> void cross_tile(void const* erased, CrossStreams const& tile) {
  constexpr int n = fold_lanes<Fold, Node>, chains = CrossStreams::chains;
  using Wide = Partial<Fold, Node::dtype, n>;
  Node const node = *static_cast<Node const*>(erased);
  int64_t apart[std::size_t{Node::leaves}];
  lane::Mask<n> is_repeated[std::size_t{Node::leaves}];
  TENET_UNROLL
  for (int k = 0; k < Node::leaves; ++k) {
    apart[k] = tile.elements[k].row_stride;
    is_repeated[k] = tile.repeated >> k & 1U;
  }
  for (int64_t next = 0; next < tile.lines; next += chains) {
    int64_t const line = smaller(next, tile.lines - chains);
    StreamReader<Node::leaves, n> elements{tile.elements, line}, vectors{tile.vectors, 0};
    Wide totals[std::size_t{chains}];
    TENET_UNROLL
    for (Wide& total : totals) total = Wide::identity();
    for (int64_t left = tile.length; left > 0; --left, elements.advance(), vectors.advance()) {
      each_chain<Node, chains>([&](int i) TENET_INLINE_LAMBDA {
        CrossReader<Node::leaves, n> own{elements.moved(apart, i), vectors, is_repeated};
        auto const value = node.template eval<0>(own);
        // Adding as x * 1 + total gives the same bits, and shares the work between the adders and the multipliers.
        if constexpr (std::is_same_v<Fold, SumFold> && is_floating_point(Node::dtype) && lane::has_fma &&
                      cost_of<Node>.is_light)
          totals[i].value = i % 2 == 0 ? totals[i].value + value
                                       : multiply_add(value, {lane::rounded(decltype(value){1}.raw)}, totals[i].value);
        else totals[i] = totals[i].merged({value, {}});
      });
    }
    TENET_UNROLL
    for (int i = 0; i < chains; ++i) totals[i].store(tile.totals, nullptr, (line + i) * tile.line_pitch);
  }
}

/// Work on arrays of partials. It goes on to the end of a vector, so the arrays are padded.
template <class Fold, ScalarType S> struct PartialLoops {
  static constexpr int n = fold_lanes<Fold, Load<S>>;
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
  /// Merges each `group` of neighbours, a power of two, and leaves the `count` results at the front.
  static void merge_groups(Partials partials, int64_t count, int64_t group) {
    for (; group >= 4; group /= 4) shrink<4>(partials, count * group / 4);
    if (group == 2) shrink<2>(partials, count);
  }

 private:
  template <int Group> TENET_INLINE static void shrink(Partials partials, int64_t count) {
    for (int64_t i = 0; i < count; i += n)
      merged<Group>(partials, Group * i).store(partials.values, partials.positions, i);
  }
  template <int Group> TENET_INLINE static Wide merged(Partials from, int64_t at) {
    if constexpr (Group == 1) return Wide::load(from.values, from.positions, at);
    else return merged_pairs(merged<Group / 2>(from, at), merged<Group / 2>(from, at + int64_t{Group / 2} * n));
  }
};

struct FoldKernel {
  void (*run)(void const* node, FoldStreams const& tile);
  void (*cross)(void const* node, CrossStreams const& tile);  // null if it cannot serve
  void (*reset)(Partials partials, int64_t count);
  void (*merge)(Partials into, Partials other, int64_t count);
  void (*merge_groups)(Partials partials, int64_t count, int64_t group);
  void const* node;
  Mover const* movers;
  Mover position_mover;  // null unless the fold locates
  int64_t lanes, cost, item_bytes;
  int verdict;  // the boolean result that no further element can change, or -1
};

template <class Fold, class Node> FoldKernel fold_kernel(Node const& node) {
  using Arrays = PartialLoops<Fold, Node::dtype>;
  Mover position_mover = nullptr;
  if constexpr (Fold::locates) position_mover = mover_of<i64>;
  decltype(FoldKernel::cross) cross = nullptr;
  if constexpr (Node::leaves > 1 && Node::leaves <= CrossStreams::most_leaves && !Fold::locates)
    cross = &cross_tile<Fold, Node>;
  return {&fold_tile<Fold, Node>,
          cross,
          &Arrays::reset,
          &Arrays::merge,
          &Arrays::merge_groups,
          &node,
          movers_of<Node>.data(),
          position_mover,
          fold_lanes<Fold, Node>,
          cost_of<Node>.bytes + (Fold::locates ? 32 : 4),
          bytes_of<element_t<Node::dtype>>,
          Node::dtype != boolean || Node::may_fail ? -1
          : std::is_same_v<Fold, MaxFold>          ? 1
          : std::is_same_v<Fold, MinFold>          ? 0
                                                   : -1};
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
