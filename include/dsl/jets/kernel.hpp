// A pointwise expression with its derivatives, as one loop. It runs on Duals, nested once for each forward level, so
// an element has 2^Depth *components*. Reverse mode sweeps back over the expression on the same Duals.
#pragma once
#include "../autograd/pullback.hpp"
#include "../fixed/compound.hpp"

namespace tenet::detail::inline TENET_TARGET::jets {

/// Which leaves of an expression are jets, a bit for each.
using Moving = std::uint64_t;

constexpr int count_before(Moving moving, int leaf) { return __builtin_popcountll(moving & ((Moving{1} << leaf) - 1)); }

template <class V, int Depth> struct Nested {
  using Below = Nested<V, Depth - 1>;
  using Cell = fixed::Dual<typename Below::Cell, 1, std::integral_constant<int, Depth>>;
  static constexpr int half = 1 << (Depth - 1);

  TENET_LANE static Cell of(V const* components) {
    Cell cell{Below::of(components)};
    cell.tangents[0] = Below::of(components + half);
    cell.live = 1;
    return cell;
  }
  TENET_LANE static Cell constant(V value) { return Cell{Below::constant(value)}; }
  TENET_LANE static void spread(Cell const& cell, V* to, int step) {
    Below::spread(cell.value, to, step);
    Below::spread(cell.tangents[0], to + half * step, step);
  }
};
template <class V> struct Nested<V, 0> {
  using Cell = V;
  TENET_LANE static V of(V const* components) { return components[0]; }
  TENET_LANE static V constant(V value) { return value; }
  TENET_LANE static void spread(V cell, V* to, int /*step*/) { *to = cell; }
};

/// The value of a node whose first leaf has the number First, with those of the nodes under it. Here none moves.
template <class Node, class Cells, int First,
          bool Moves = count_before(Cells::moving, First + Node::leaves) != count_before(Cells::moving, First)>
struct Sweep {
  static constexpr bool moves = false;
  std::conditional_t<Node::dtype == boolean, lane::Mask<Cells::lanes>, typename Cells::Cell> value;

  template <bool Wanted> TENET_LANE void fill([[maybe_unused]] Node const& node, [[maybe_unused]] Cells& cells) {
    if constexpr (!Wanted) value = 0;
    else if constexpr (Node::dtype == boolean) value = node.template eval<First>(cells.reader);
    else value = Cells::Nest::constant(node.template eval<First>(cells.reader));
  }
};

template <ScalarType S, class Cells, int First> struct Sweep<Load<S>, Cells, First, true> {
  static constexpr bool moves = true;
  typename Cells::Cell value;

  template <bool Wanted> TENET_LANE void fill(Load<S> /*node*/, Cells& cells) { value = cells.template leaf<First>(); }
  template <class V> TENET_LANE void pull(Load<S> /*node*/, typename Cells::Cell const& grad, V* to) const {
    Cells::Nest::spread(grad, to + count_before(Cells::moving, First), Cells::count);
  }
};

template <class Node, class Cells, int First, class Places> struct AppliedSweep;
template <class Op, ScalarType S, class... Children, class Cells, int First, std::size_t... At>
struct AppliedSweep<Apply<Op, S, Children...>, Cells, First, std::index_sequence<At...>> {
  using Node = Apply<Op, S, Children...>;
  using Cell = typename Cells::Cell;
  template <std::size_t Place, class Child>
  using Under = Slot<Place, Sweep<Child, Cells, First + decltype(Node::slots)::template leaves_before<Place>>>;
  struct : Under<At, Children>... {
  } under;
  static constexpr bool moves = true;
  Cell value;

  /// A value that no derivative reads is not computed, unless it is Wanted.
  template <bool Wanted> TENET_LANE void fill(Node const& node, Cells& cells) {
    constexpr bool computes = Wanted || is_read<-1>;
    (static_cast<Under<At, Children>&>(under).child.template fill<(computes || is_read<int{At}>)>(
         static_cast<Slot<At, Children> const&>(node.slots).child, cells),
     ...);
    if constexpr (computes) value = fixed::applied(node.op, static_cast<Under<At, Children>&>(under).child.value...);
    else value = 0;
  }
  template <class V> TENET_LANE void pull(Node const& node, Cell const& grad, V* to) const {
    (pull_into<At, Children>(node, grad, to), ...);
  }

 private:
  template <int Operand> using Facts = DerivativeFacts<Op, is_complex(S), Operand, int{At}...>;
  /// Of an operand, or of the result at -1.
  template <int Place>
  static constexpr bool is_read =
      Cells::pulls && ((decltype(Under<At, Children>::child)::moves && Facts<int{At}>::template reads<Place>) || ...);

  template <std::size_t Place, class Child, class V>
  TENET_LANE void pull_into([[maybe_unused]] Node const& node, [[maybe_unused]] Cell const& grad,
                            [[maybe_unused]] V* to) const {
    if constexpr (decltype(Under<Place, Child>::child)::moves)
      static_cast<Under<Place, Child> const&>(under).child.pull(
          static_cast<Slot<Place, Child> const&>(node.slots).child,
          operand_gradient<int{Place}>(node.op, grad, value,
                                       static_cast<Under<At, Children> const&>(under).child.value...),
          to);
  }
};

template <class Op, ScalarType S, class... Children, class Cells, int First>
struct Sweep<Apply<Op, S, Children...>, Cells, First, true>
    : AppliedSweep<Apply<Op, S, Children...>, Cells, First, std::index_sequence_for<Children...>> {};

/// A costly part may have been computed apart, and then stands in one of its own leaves.
template <class Child, int Holder, class Cells, int First> struct Sweep<Hoistable<Child, Holder>, Cells, First, true> {
  static constexpr bool moves = true;
  Sweep<Child, Cells, First> within{};
  typename Cells::Cell value;

  template <bool Wanted> TENET_LANE void fill(Hoistable<Child, Holder> const& node, Cells& cells) {
    if (!node.is_stored) within.template fill<Wanted>(node.child, cells);
    value = node.is_stored ? cells.template leaf<First + Holder>() : within.value;
  }
  template <class V>
  TENET_LANE void pull(Hoistable<Child, Holder> const& node, typename Cells::Cell const& grad, V* to) const {
    if (!node.is_stored) return within.pull(node.child, grad, to);
    for (int leaf = count_before(Cells::moving, First); leaf < count_before(Cells::moving, First + Child::leaves);
         ++leaf)
      Cells::Nest::spread(grad, to + leaf, Cells::count);
  }
};

/// A kernel's operands: the expression's own leaves, then each further component of those that move, then, if it Pulls,
/// the components of the result's gradient.
template <class Node, Moving Bits, int Depth, bool Pulls, class Reader> struct Operands {
  static constexpr bool pulls = Pulls;
  static constexpr Moving moving = Bits;
  static constexpr int lanes = Reader::lanes, count = count_before(Bits, Node::leaves), components = 1 << Depth;
  using V = Lanes<Node::dtype, lanes>;
  using Nest = Nested<V, Depth>;
  using Cell = typename Nest::Cell;
  Reader reader;

  template <int Leaf> [[nodiscard]] TENET_LANE Cell leaf() const {
    return gathered<Leaf, Node::leaves + count_before(Bits, Leaf), count>(
        std::make_integer_sequence<int, components - 1>{});
  }
  [[nodiscard]] TENET_LANE Cell gradient() const {
    constexpr int first = Node::leaves + (components - 1) * count;
    return gathered<first, first + 1, 1>(std::make_integer_sequence<int, components - 1>{});
  }

 private:
  template <int First, int Second, int Step, int... More>
  [[nodiscard]] TENET_LANE Cell gathered(std::integer_sequence<int, More...> /*more*/) const {
    V const all[]{reader.template load<Node::dtype, First>(),
                  reader.template load<Node::dtype, Second + More * Step>()...};
    return Nest::of(all);
  }
};

/// Notes the lanes in which an expression fails.
template <class Leaves> struct FailedLanes : Leaves {
  lane::Mask<Leaves::lanes> failed;
  TENET_LANE void fail_if(lane::Mask<Leaves::lanes> more) { failed = failed | more; }
};

/// The op that gives the components of an expression or, if it Pulls, those of the gradients of its moving leaves.
template <class Node, Moving Bits, int Depth, bool Pulls> struct JetKernel {
  static constexpr std::string_view name = "a pointwise expression";
  template <ScalarType...> static constexpr bool may_fail = Node::may_fail;
  static constexpr Effort effort = cost_of<Node>.is_light ? Effort::step : Effort::function;
  static constexpr int count = count_before(Bits, Node::leaves);
  static constexpr std::size_t results = std::size_t{Pulls ? count : 1} << Depth,
                               further = (std::size_t{count + int{Pulls}} << Depth) - count;
  Node node;

  template <class Widest, class... Given> TENET_LANE auto fails(Widest /*widest*/, Given... leaves) const {
    FailedLanes<LoadedLeaves<Widest::lanes, std::index_sequence_for<Given...>, Given...>> reader{{{leaves}...}, false};
    (void)node.template eval<0>(reader);
    return reader.failed;
  }

  // The first operand only gives the kernel as few lanes as the widest value within the node allows.
  template <class Widest, class... Given> TENET_LANE auto apply(Widest /*widest*/, Given... leaves) const {
    using Cells =
        Operands<Node, Bits, Depth, Pulls, LoadedLeaves<Widest::lanes, std::index_sequence_for<Given...>, Given...>>;
    Cells cells{{{leaves}...}};
    Sweep<Node, Cells, 0> sweep;
    sweep.template fill<!Pulls>(node, cells);
    Several<typename Cells::V, results> all;
    if constexpr (Pulls) sweep.pull(node, cells.gradient(), all.at);
    else Cells::Nest::spread(sweep.value, all.at, 1);
    if constexpr (results == 1) return all.at[0];
    else return all;
  }
};

}  // namespace tenet::detail::inline TENET_TARGET::jets
