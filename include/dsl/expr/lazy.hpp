// An expression without its public face: a node and its leaves. Here it is built, computed and stored.
#pragma once
#include <array>
#include <tuple>

#include "../storage/restride.hpp"
#include "assignment.hpp"
#include "effort.hpp"
#include "kernels.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class NodeType> struct Lazy {
  using Node = NodeType;
  Node node;
  LeafArray<std::make_index_sequence<std::size_t{Node::leaves}>> leaves;
  std::uint64_t key = 0;  // the `shape_key` that all the leaves have, if there is one

  TENET_INLINE Lazy(Node const& root, decltype(leaves)&& read, std::uint64_t shared_key = 0)
      : node{root}, leaves{std::move(read)}, key{shared_key} {}
  TENET_INLINE Lazy(Lazy const&) = default;
  TENET_INLINE Lazy(Lazy&&) noexcept = default;
  Lazy& operator=(Lazy const&) = default;
  Lazy& operator=(Lazy&&) noexcept = default;
  TENET_INLINE ~Lazy() = default;
};

template <Backend B> inline constexpr Copier copier{&Kernels<B>::allocate, &Kernels<B>::copy};
template <Backend B, int Bytes>
inline constexpr Copier copier_of_items{&Kernels<B>::allocate, &Kernels<B>::template copy_items<Bytes>};

/// For an expression that is computed before anything else can write to the tensor.
template <ScalarType S> TENET_INLINE Lazy<Load<S>> load(Handle const& handle) {
  return {{}, {Leaf::of(handle)}, handle->key};
}

/// For one that ends before the tensor's handle does, too.
template <ScalarType S> TENET_INLINE Lazy<Load<S>> load_at_once(Handle const& handle) {
  return {{}, {Leaf{Reading::lent(handle)}}, handle->key};
}

/// For one that is to keep the values that the tensor has now.
template <ScalarType S, Backend B> TENET_INLINE auto load_for_later(Handle const& handle) {
  return Lazy<Load<S>>{{}, {Leaf{{handle, copier_of_items<B, itemsize(S)>}}}, handle->key};
}

template <ScalarType S, Backend B> TENET_INLINE auto load_for_later(Handle&& temporary) {
  std::uint64_t const key = temporary->key;
  return Lazy<Load<S>>{{}, {Leaf{{std::move(temporary), copier_of_items<B, itemsize(S)>}}}, key};
}

template <ScalarType S> TENET_INLINE Lazy<Constant<S>> constant(Scalar const& value) {
  return {Constant<S>::of(value), {}};
}

/// A conversion that always happens, so that it also rounds a 16-bit float.
template <ScalarType S, class Node> TENET_INLINE auto cast(Lazy<Node>&& x) {
  if constexpr (is_defaulted<Node> &&
                (real_dtype(S) == f64 || (category(S) < Category::floating && exceeds_f32<Node>))) {
    auto const& wide = wide_form(x.node);
    return Lazy<Cast<S, std::remove_cvref_t<decltype(wide)>>>{{wide}, std::move(x.leaves), x.key};
  } else {
    return Lazy<Cast<S, Node>>{{x.node}, std::move(x.leaves), x.key};
  }
}

template <ScalarType S, class Node> TENET_INLINE auto promoted(Lazy<Node>&& x) {
  if constexpr (Node::dtype == S) return std::move(x);
  else return cast<S>(std::move(x));
}

template <std::size_t At, class First, class... Rest> TENET_INLINE Leaf&& take_leaf(First& first, Rest&... rest) {
  constexpr std::size_t held = First::Node::leaves;
  if constexpr (At < held) return std::move(first.leaves[At]);
  else return take_leaf<At - held>(rest...);
}

template <class Node, class Op, std::size_t... At, class... Children>
TENET_INLINE Lazy<Node> join_leaves(Op const& op, std::index_sequence<At...> /*leaves*/, Lazy<Children>&... operands) {
  std::uint64_t const key = (0 | ... | operands.key);
  bool const is_shared = ((Children::leaves == 0 || operands.key == key) && ...);
  return {{op, {{operands.node}...}}, {take_leaf<At>(operands...)...}, is_shared ? key : 0};
}

/// Checks the operands of a new node, to each of which `Counts` of the leaves belong. The leaves' own addresses go
/// nowhere, so the compiler can keep them in registers while an expression is built.
template <int... Counts, std::size_t... At>
TENET_INLINE void check_operands(std::string_view operation, auto const& leaves, std::index_sequence<At...> /*all*/) {
  Layout const* const layouts[]{&*leaves[At].handle...};
  check_unlike_operands(operation, layouts, {Counts...});
}

/// A node for `op`, with result dtype S, over operands whose shapes are checked here.
template <ScalarType S, class Op, class... Children>
TENET_INLINE Lazy<Apply<Op, S, Children...>> combine(Op const& op, Lazy<Children>&&... operands) {
  using Node = Apply<Op, S, Children...>;
  Lazy<Node> result = join_leaves<Node>(op, std::make_index_sequence<std::size_t{Node::leaves}>{}, operands...);
  if constexpr ((0 + ... + (Children::leaves > 0 ? 1 : 0)) > 1)
    if (result.key == 0)
      check_operands<Children::leaves...>(Op::name, result.leaves,
                                          std::make_index_sequence<std::size_t{Node::leaves}>{});
  return result;
}

/// `key` is the expression's.
template <Backend B> TENET_NOINLINE Handle allocate_result(ScalarType dtype, Leaves leaves, std::uint64_t key) {
  constexpr int64_t few = 4096;
  Layout const& first = *leaves.front().handle;
  if (key == 0) return Kernels<B>::allocate(dtype, sizes_of(leaves), first.device);
  if (is_host<B> && first.numel <= few) return Handle::with_inline_elements(dtype, first.sizes, first.numel, key);
  return Kernels<B>::allocate(dtype, first.sizes, first.device);
}

template <Backend B, Tuning With = Tuning::none, class Node>
TENET_INLINE void store(Lazy<Node> const& x, Handle const& to) {
  LeafValues const leaves{x.leaves};
  if constexpr (std::is_same_v<Node, Load<Node::dtype>>) Kernels<B>::copy(to, leaves[0].handle);
  else Kernels<B>::template map<With>(x.node, leaves, to);
}

/// Stores a short expression of the target's own shape, unless that takes a plan, a copy or a thread.
template <Backend B, Tuning With, class Node> TENET_INLINE bool try_store_short(Lazy<Node> const& x, Handle const& to) {
  if constexpr (HasShortcuts<B> && With == Tuning::full && cost_of<Node>.is_light)
    return x.key == to->key && Kernels<B>::try_map_line(x.node, x.leaves, to);
  else return false;
}

/// Stores the Several results of an expression's root, in tensors of its dtype and shape.
template <Backend B, class Node, class... More>
void store_several(Lazy<Node> const& x, Handle const& first, More const&... more) {
  auto const operands = [&]<std::size_t... At>(std::index_sequence<At...>) {
    return std::array{x.leaves[At]..., Leaf::of(more)...};
  }(std::make_index_sequence<std::size_t{Node::leaves}>{});
  Kernels<B>::template map_several<sizeof...(More)>(x.node, LeafValues{operands}, first);
}

/// Computes an expression into a new row-major tensor.
template <Backend B, Tuning With = Tuning::none, class Node> Handle evaluate(Lazy<Node> const& x) {
  Handle result = allocate_result<B>(Node::dtype, x.leaves, x.key);
  if (!try_store_short<B, With>(x, result)) store<B, With>(x, result);
  return result;
}

/// The same, and then lets go of its leaves.
template <Backend B, Tuning With = Tuning::none, class Node> TENET_INLINE Handle consumed(Lazy<Node>& x) {
  Handle result = evaluate<B, With>(x);
  x.leaves.clear();
  return result;
}

template <Backend B> Handle clone(Handle const& x) {
  Handle copy = Kernels<B>::allocate(x->dtype, x->sizes, x->device);
  Kernels<B>::copy(copy, x);
  return copy;
}

template <Backend B> Handle contiguous(Handle const& x) { return x->contiguous ? x : clone<B>(x); }

template <Backend B> Handle reshaped(Handle const& x, Sizes const& wanted, std::string_view operation = "reshape") {
  Sizes const sizes = restride::inferred_sizes(operation, *x, wanted);
  if (Handle view = restride::try_reshape(x, sizes)) return view;
  return restride::try_reshape(clone<B>(x), sizes);
}

/// A tensor's values in dtype To: itself if they are already.
template <ScalarType To, ScalarType From, Backend B> Handle converted(Handle const& x) {
  if constexpr (To == From) return x;
  else return evaluate<B>(cast<To>(load<From>(x)));
}

/// The same for dtypes that are known at run time.
template <Backend B> Handle converted(Handle const& x, ScalarType dtype) {
  if (x->dtype == dtype) return x;
  Handle result = Kernels<B>::allocate(dtype, x->sizes, x->device);
  Kernels<B>::convert(result, contiguous<B>(x));
  return result;
}

/// Stores an expression in `target`, as if it had been read in full first. That uses the expression up, so that its own
/// leaves need no snapshot.
template <Backend B, Tuning With = Tuning::none, class Node>
void assign(std::string_view operation, Handle const& target, Lazy<Node>&& x) {
  if (prepare_assignment(operation, target, x.leaves.all(), x.key,
                         !Kernels<B>::has_arithmetic_to_spare && !cost_of<Node>.is_light, copier<B>))
    return store<B, With>(x, target);
  Handle const result = consumed<B, With>(x);
  before_write(target);
  Kernels<B>::copy(target, result);
}

/// A new tensor that holds `value`, which must fit in the dtype, everywhere.
template <Backend B> Handle filled(ScalarType dtype, Sizes const& sizes, Device device, Scalar const& value) {
  Handle result = Kernels<B>::allocate(dtype, sizes, device);
  Kernels<B>::fill_contiguous(result, ElementBytes::of(dtype, value));
  return result;
}

}  // namespace tenet::detail::inline TENET_TARGET
