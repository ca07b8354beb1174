// A costly part of an expression that broadcasts against the rest is computed once, before the rest. Its values then
// take the place of one of its own leaves, so the rest needs no second loop.
#pragma once
#include "effort.hpp"
#include "lazy.hpp"

namespace tenet::detail {

/// A leaf without the repeats of an expansion.
TENET_ROUTINE Handle unexpanded(Handle const& x) {
  Sizes sizes = x->sizes;
  for (int64_t d = 0; d < x->rank(); ++d)
    if (x->strides[d] == 0) sizes[d] = 1;
  return x.view(sizes, x->strides);
}

/// The most elements for which a part of this expression is worth storing. That never takes much more memory than the
/// operands do.
TENET_ROUTINE int64_t hoisting_limit(Leaves leaves, std::uint64_t key) {
  constexpr int64_t few = 1024, little = int64_t{1} << 22;
  int64_t largest = little;
  bool may_broadcast = key == 0;
  for (Leaf const& leaf : leaves) {
    may_broadcast = may_broadcast || !leaf.handle->contiguous;
    largest =
        larger(largest, smaller(leaf.handle->numel, leaf.handle.addresses().bytes() / itemsize(leaf.handle->dtype)));
  }
  int64_t const count = !may_broadcast ? 0 : key != 0 ? leaves[0].handle->numel : product(sizes_of(leaves));
  return count < few ? 0 : smaller(count / 2, largest);
}

/// How many values a part with these leaves has.
TENET_ROUTINE int64_t distinct_count(Leaves leaves) {
  Sizes sizes;  // from the last dim
  for (Leaf const& leaf : leaves) {
    Layout const& x = *leaf.handle;
    while (sizes.ssize() < x.rank()) sizes.push_back(1);
    for (int64_t d = 0; d < x.rank(); ++d)
      if (x.strides[d] != 0 && x.sizes[d] != 1) sizes[x.rank() - 1 - d] = x.sizes[d];
  }
  return product(sizes);
}

inline namespace TENET_TARGET {

/// A part whose values may be in its leaf with this number.
template <class Child, int Holder> struct Hoistable {
  static constexpr ScalarType dtype = Child::dtype;
  static constexpr int leaves = Child::leaves, widest = Child::widest;
  static constexpr bool may_fail = Child::may_fail;
  Child child;
  bool is_stored;

  template <int First, class Reader> TENET_LANE Lanes<dtype, Reader::lanes> eval(Reader& reader) const {
    if (is_stored) return reader.template load<dtype, First + Holder>();
    return child.template eval<First>(reader);
  }
};

template <class Child, int Holder> auto leaf_dtypes(Hoistable<Child, Holder> node) -> decltype(leaf_dtypes(node.child));
template <class Child, int Holder> inline constexpr Cost cost_of<Hoistable<Child, Holder>> = cost_of<Child>;

/// Whether shapes meet at a node with these children.
template <class... Children> inline constexpr bool is_junction = (int{Children::leaves > 0} + ...) > 1;

/// Whether a node has a costly op above its junctions.
template <class Node> inline constexpr bool ends_costly = false;
template <ScalarType S, class Child> inline constexpr bool ends_costly<Cast<S, Child>> = ends_costly<Child>;
template <class Op, ScalarType S, class... Children>
inline constexpr bool ends_costly<Apply<Op, S, Children...>> =
    effort_of<Op> >= Effort::root || (!is_junction<Children...> && (ends_costly<Children> || ...));

/// The first leaf that could hold a node's values unrounded, or -1.
template <class Node> constexpr int holder_of() {
  if constexpr (ends_costly<Node> && compute_dtype(Node::dtype) == Node::dtype)
    return []<ScalarType... S>(Dtypes<S...>) {
      int place = 0;
      return ((S == Node::dtype || (++place, false)) || ...) ? place : -1;
    }(LeafDtypes<Node>{});
  else return -1;
}

template <class Node> inline constexpr bool has_hoistable_parts = false;
template <ScalarType S, class Child>
inline constexpr bool has_hoistable_parts<Cast<S, Child>> = has_hoistable_parts<Child>;
template <class Op, ScalarType S, class... Children>
inline constexpr bool has_hoistable_parts<Apply<Op, S, Children...>> =
    (has_hoistable_parts<Children> || ...) || (is_junction<Children...> && ((holder_of<Children>() >= 0) || ...));

/// Rebuilds a node with its parts Hoistable, and stores those that have at most `limit` values.
template <Backend B> struct Hoisting {
  int64_t limit;

  template <bool MayStore, class Node>
  auto operator()(std::bool_constant<MayStore> /*is_operand*/, Node const& node, Leaf* leaves) const {
    if constexpr (MayStore && holder_of<Node>() >= 0) {
      auto const part = (*this)(std::false_type{}, node, leaves);
      std::span const own{leaves, std::size_t{Node::leaves}};
      bool const stores = limit > 0 && distinct_count(own) <= limit;
      if (stores) own[holder_of<Node>()] = Leaf::of(stored(part, own));
      return Hoistable<std::remove_const_t<decltype(part)>, holder_of<Node>()>{part, stores};
    } else if constexpr (has_hoistable_parts<Node>) {
      return within(node, leaves);
    } else {
      return node;
    }
  }

 private:
  template <ScalarType S, class Child> auto within(Cast<S, Child> const& node, Leaf* leaves) const {
    auto child = (*this)(std::false_type{}, node.child, leaves);
    return Cast<S, decltype(child)>{child};
  }
  template <class Op, ScalarType S, class... Children>
  auto within(Apply<Op, S, Children...> const& node, Leaf* leaves) const {
    auto const rebuilt = [&node]<class... New>(New const&... children) {
      return Apply<Op, S, New...>{node.op, {{children}...}};
    };
    return [&]<std::size_t... At>(std::index_sequence<At...>) {
      return rebuilt((*this)(std::bool_constant<is_junction<Children...>>{},
                             static_cast<Slot<At, Children> const&>(node.slots).child,
                             leaves + decltype(node.slots)::template leaves_before<At>)...);
    }(std::index_sequence_for<Children...>{});
  }

  template <class Node> [[gnu::cold]] static Handle stored(Node const& node, Leaves leaves) {
    LeafValues const values{leaves};
    std::array<Leaf, std::size_t{Node::leaves}> distinct;
    for (std::size_t k = 0; k < distinct.size(); ++k) distinct[k] = Leaf::of(unexpanded(values[k].handle));
    Handle const result = allocate_result<B>(Node::dtype, distinct, 0);
    Kernels<B>::template map<Tuning::none>(node, distinct, result);
    return restride::expand(result, sizes_of(leaves));
  }
};

template <Backend B, class Node>
concept Hoists = has_hoistable_parts<Node> && !Kernels<B>::has_arithmetic_to_spare;

template <Backend B, class Node> TENET_INLINE decltype(auto) hoisted(Lazy<Node>&& x) {
  if constexpr (Hoists<B, Node>) {
    auto node = Hoisting<B>{hoisting_limit(x.leaves, x.key)}(std::false_type{}, x.node, &x.leaves[0]);
    return Lazy<decltype(node)>{node, std::move(x.leaves), x.key};
  } else {
    return std::move(x);
  }
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail
