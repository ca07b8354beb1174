// Reverse-mode differentiation of an expression's type, within one kernel.
#pragma once
#include "derivatives/pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Says, in an expression's type, that a leaf is the argument with this number.
template <int Argument> struct Mark : Pointwise<Mark<Argument>> {
  static constexpr std::string_view name = "fused";
  template <class V> TENET_LANE static V apply(V x) { return x; }
};

/// A node's value, with the values of the nodes under it. `pull<Argument>` gives what they hand down to that argument.
template <class Node, int N> struct Trace {
  template <int Argument> static constexpr bool reaches = false;
  Lanes<Node::dtype, N> value;
  template <int First, class Reader> TENET_LANE static Trace of(Node const& node, Reader& reader) {
    return {node.template eval<First>(reader)};
  }
};

template <int Number, ScalarType S, int N> struct Trace<Apply<Mark<Number>, S, Load<S>>, N> {
  template <int Argument> static constexpr bool reaches = Argument == Number && category(S) >= Category::floating;
  Lanes<S, N> value;
  template <int First, class Reader> TENET_LANE static Trace of(auto const& node, Reader& reader) {
    return {node.template eval<First>(reader)};
  }
  template <int Argument> TENET_LANE Lanes<S, N> pull(auto const& /*node*/, Lanes<S, N> grad) const { return grad; }
};

/// Stands for a node whose value is known.
template <ScalarType S, int N> struct Evaluation {
  static constexpr int leaves = 0, widest = Load<S>::widest;
  static constexpr bool may_fail = false;
  Lanes<S, N> value;
  template <int First, class Reader> TENET_LANE Lanes<S, N> eval(Reader& /*reader*/) const { return value; }
};

template <ScalarType S, class Child, int N> struct Trace<Cast<S, Child>, N> {
  template <int Argument>
  static constexpr bool reaches = category(S) >= Category::floating && Trace<Child, N>::template reaches<Argument>;
  Trace<Child, N> child;
  Lanes<S, N> value;

  template <int First, class Reader> TENET_LANE static Trace of(Cast<S, Child> const& node, Reader& reader) {
    auto const below = Trace<Child, N>::template of<First>(node.child, reader);
    return {below, Cast<S, Evaluation<Child::dtype, N>>{{below.value}}.template eval<0>(reader)};
  }
  template <int Argument> TENET_LANE auto pull(Cast<S, Child> const& node, Lanes<S, N> grad) const {
    return child.template pull<Argument>(node.child, convert_lanes<Child::dtype>(grad));
  }
};

template <class Wide, int N> struct Trace<Defaulted<Wide>, N> : Trace<Cast<Defaulted<Wide>::dtype, Wide>, N> {
  template <int First, class Reader> TENET_LANE static Trace of(Defaulted<Wide> const& node, Reader& reader) {
    return {Trace<Cast<Defaulted<Wide>::dtype, Wide>, N>::template of<First>(node, reader)};
  }
};

/// What an operand that does not depend on the argument adds to its gradient.
struct NoShare {
  template <class V> friend TENET_LANE V operator+(NoShare /*none*/, V share) { return share; }
  template <class V>
    requires(!std::is_same_v<V, NoShare>)
  friend TENET_LANE V operator+(V share, NoShare /*none*/) {
    return share;
  }
};

template <class Op, ScalarType S, int N, class Places, class... Children> struct AppliedTrace;
template <class Op, ScalarType S, int N, std::size_t... Place, class... Children>
struct AppliedTrace<Op, S, N, std::index_sequence<Place...>, Children...> : Slot<Place, Trace<Children, N>>... {
  using Node = Apply<Op, S, Children...>;
  template <int Argument>
  static constexpr bool reaches =
      category(S) >= Category::floating && (Trace<Children, N>::template reaches<Argument> || ...);
  Lanes<S, N> value;

  template <int First, class Reader> TENET_LANE void fill(Node const& node, Reader& reader) {
    ((Slot<Place, Trace<Children, N>>::child =
          Trace<Children, N>::template of<First + decltype(node.slots)::template leaves_before<Place>>(
              static_cast<Slot<Place, Children> const&>(node.slots).child, reader)),
     ...);
    value = node.op.apply(Slot<Place, Trace<Children, N>>::child.value...);
  }

  template <int Argument> TENET_LANE auto pull(Node const& node, Lanes<S, N> grad) const {
    return (NoShare{} + ... + through<Argument, Place, Children>(node, grad));
  }

 private:
  template <int Argument, std::size_t At, class Child>
  TENET_LANE auto through([[maybe_unused]] Node const& node, [[maybe_unused]] Lanes<S, N> grad) const {
    if constexpr (!Trace<Child, N>::template reaches<Argument>) {
      return NoShare{};
    } else {
      return Slot<At, Trace<Child, N>>::child.template pull<Argument>(
          static_cast<Slot<At, Child> const&>(node.slots).child,
          convert_lanes<Child::dtype>(operand_gradient<int{At}>(
              node.op, joint(grad), joint(value), joint(Slot<Place, Trace<Children, N>>::child.value)...)));
    }
  }

  /// A derivative takes all its values as complex if one is.
  template <class V> TENET_LANE static auto joint(V x) {
    if constexpr (lane::Floating<V> && meets_complex) return lane::Complex<V>{x, 0};
    else return x;
  }
  static constexpr bool meets_complex = (is_complex(S) || ... || is_complex(Children::dtype));
};

template <class Op, ScalarType S, class... Children, int N>
struct Trace<Apply<Op, S, Children...>, N> : AppliedTrace<Op, S, N, std::index_sequence_for<Children...>, Children...> {
  template <int First, class Reader> TENET_LANE static Trace of(Apply<Op, S, Children...> const& node, Reader& reader) {
    Trace trace;
    trace.template fill<First>(node, reader);
    return trace;
  }
};

/// Reads an expression's leaves from lanes that are already loaded.
template <int N, class Places, class... V> struct LoadedLeaves;
template <int N, std::size_t... Place, class... V>
struct LoadedLeaves<N, std::index_sequence<Place...>, V...> : Slot<Place, V>... {
  static constexpr int lanes = N;
  template <ScalarType S, int Leaf> [[nodiscard]] TENET_LANE Lanes<S, N> load() const {
    return static_cast<Slot<std::size_t{Leaf}, Lanes<S, N>> const&>(*this).child;
  }
  /// The op that reads through this answers for failures.
  TENET_LANE static void fail_if(lane::Mask<N> /*failed*/) {}
};

/// The pointwise op that gives some arguments' gradients in dtype S, from that of the result and from the expression's
/// leaves.
template <class Node, ScalarType S, int... Argument> struct Pullback {
  static constexpr std::string_view name = "fused";
  template <ScalarType...> static constexpr bool may_fail = false;
  Node node;

  // The first operand only gives the kernel as few lanes as the widest value within the node allows.
  template <class G, class... V> TENET_LANE auto apply(Unused /*widest*/, G grad, V... leaves) const {
    LoadedLeaves<G::lanes, std::index_sequence_for<V...>, V...> reader{{leaves}...};
    auto const trace = Trace<Node, G::lanes>::template of<0>(node, reader);
    Several<Lanes<S, G::lanes>, sizeof...(Argument)> const all{
        {convert_lanes<S>(trace.template pull<Argument>(node, grad))...}};
    if constexpr (sizeof...(Argument) == 1) return all.at[0];
    else return all;
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
