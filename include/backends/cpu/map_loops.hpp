// The loops that are compiled for each pointwise expression.
#pragma once
#include "../../dsl/expr/effort.hpp"
#include "tiles.hpp"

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

/// Reads dense leaves by one position, which spares a step for each.
template <int Leaves, int N> struct RowReader : StreamReader<Leaves, N> {
  int64_t position;

  TENET_INLINE RowReader(std::byte* const* starts, int64_t first) : position{first} {
    TENET_UNROLL
    for (int k = 0; k < Leaves; ++k) this->at[k] = starts[k];
  }
  template <ScalarType S, int Leaf> [[nodiscard]] TENET_LANE Lanes<S, N> load() const {
    return Lanes<S, N>::load(reinterpret_cast<element_t<S> const*>(this->at[Leaf]) + position);
  }
};

/// `starts` has the result's row, and then the leaves'.
using RowLoop = void (*)(void const* node, std::byte* const* starts, int64_t length);

/// For dense rows of any length from one vector up. The last vector overlaps the one before, so it is computed first
/// and stored last, which suits an update in place too.
template <class Node> void map_row(void const* erased, std::byte* const* starts, int64_t length) {
  constexpr int n = lanes_for(Node::widest);
  using T = element_t<Node::dtype>;
  Node const node = *static_cast<Node const*>(erased);
  int64_t const last = length - n;
  RowReader<Node::leaves, n> reader{starts + 1, last};
  auto* const out = reinterpret_cast<T*>(starts[0]);
  auto const ending = to_store(node, reader);
  for (reader.position = 0; reader.position < last; reader.position += n)
    to_store(node, reader).store(out + reader.position);
  ending.store(out + last);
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
  RowLoop run_row;  // may be null
  Mover const* movers;
  int64_t lanes;
  int64_t cost;  // of one element, in the unit of `work_per_thread`
  int64_t more_results = 0;
};

/// Operands that are in one core's cache move twice as fast as the unit has it, and a second core must first fetch
/// them.
template <class Node>
inline constexpr int64_t map_cost =
    ceil_div(cost_of<Node>.bytes + Load<Node::dtype>::widest, cost_of<Node>.is_light ? 2 : 1);

template <class Node, bool Tuned> constexpr auto row_loop() {
  if constexpr (Tuned) return &map_row<Node>;
  else return nullptr;
}

template <class Node, bool Tuned>
inline constexpr MapKernel map_kernel{&map_tile<Node>, row_loop<Node, Tuned>(), movers_of<Node>.data(),
                                      lanes_for(Node::widest), map_cost<Node>};

template <class Node, std::size_t More>
inline constexpr MapKernel several_kernel{&map_several_tile<Node, More>,
                                          nullptr,
                                          movers_of_several<Node, More>.data(),
                                          lanes_for(Node::widest),
                                          cost_of<Node>.bytes + int{1 + More} * Node::widest,
                                          More};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
