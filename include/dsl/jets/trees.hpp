// Tensors in tuples and lists, taken apart into towers and put together again.
#pragma once
#include "jet.hpp"

namespace tenet::detail::inline TENET_TARGET::jets {

template <class X> inline constexpr bool is_vector = false;
template <class X> inline constexpr bool is_vector<std::vector<X>> = true;

template <class X>
concept TupleLike = !TensorArg<X> && requires { std::tuple_size<Bare<X>>::value; };

/// The same tree with `f(leaf)` for each leaf, in order. Pairs and arrays become tuples.
template <class Tree, class F> auto each_leaf(Tree&& tree, F const& f) {
  if constexpr (is_vector<Bare<Tree>>) {
    std::vector<decltype(each_leaf(tree[0], f))> items;
    items.reserve(tree.size());
    for (auto const& item : tree) items.push_back(each_leaf(item, f));
    return items;
  } else if constexpr (TupleLike<Tree>) {
    return std::apply(
        [&](auto&&... items) {
          return std::tuple<decltype(each_leaf(TENET_FORWARD(items), f))...>{each_leaf(TENET_FORWARD(items), f)...};
        },
        TENET_FORWARD(tree));
  } else {
    return f(TENET_FORWARD(tree));
  }
}

/// The Types of a tree's leaves.
template <class X> struct LeavesIn : std::type_identity<Types<X>> {};
template <class X> using LeavesOf = typename LeavesIn<Bare<X>>::type;
template <class X> struct LeavesIn<std::vector<X>> : LeavesIn<X> {};
template <class X, std::size_t N> struct LeavesIn<std::array<X, N>> : LeavesIn<X> {};
template <class... X>
struct LeavesIn<std::tuple<X...>> : std::type_identity<decltype((Types<>{} + ... + LeavesOf<X>{}))> {};
template <class X, class Y> struct LeavesIn<std::pair<X, Y>> : LeavesIn<std::tuple<X, Y>> {};

/// Stands for a leaf whose values are a Base.
template <class Base> struct Hollow {
  using type = Base;
};

/// Adds a tree's towers to a list, and gives the tree of Hollows.
template <class Tree> auto taken_apart(Tree&& tree, Towers& towers) {
  return each_leaf(TENET_FORWARD(tree), [&]<class X>(X&& leaf) {
    towers.push_back(tower_of(TENET_FORWARD(leaf)));
    return Hollow<Evaluated<X>>{};
  });
}

template <class Tree> Towers towers_of(Tree&& tree) {
  Towers towers;
  taken_apart(TENET_FORWARD(tree), towers);
  return towers;
}

template <class Tree> using Hollowed = decltype(taken_apart(std::declval<Tree>(), std::declval<Towers&>()));

template <class Order, class Hollows> auto put_together(Hollows const& hollows, Towers towers) {
  auto next = towers.begin();
  return each_leaf(hollows,
                   [&]<class Base>(Hollow<Base> /*leaf*/) { return face_of<Holder<Base, Order>>(std::move(*next++)); });
}

}  // namespace tenet::detail::inline TENET_TARGET::jets
