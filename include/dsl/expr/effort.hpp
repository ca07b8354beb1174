// What an expression costs to compute, which decides its loops, its threads and the parts that are computed apart.
#pragma once
#include "defaulted.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// An op's time, roughly, over that of moving its result. A step hides behind the loads of its operands.
enum class Effort : std::uint8_t { step = 0, division = 3, root = 4, function = 6 };

template <class Op> inline constexpr Effort effort_of = Effort::step;
template <class Op>
  requires requires { Op::effort; }
inline constexpr Effort effort_of<Op> = Op::effort;

struct Cost {
  int64_t bytes;  // that could be moved in the time that one element takes
  bool is_light;  // if so, it has no root and no function, so the loop around it matters
};

template <class Node> inline constexpr Cost cost_of{int64_t{Node::leaves} * Node::widest, true};
template <ScalarType S, class Child>
inline constexpr Cost cost_of<Cast<S, Child>>{Load<S>::widest + cost_of<Child>.bytes, cost_of<Child>.is_light};
template <class Op, ScalarType S, class... Children>
inline constexpr Cost cost_of<Apply<Op, S, Children...>>{
    static_cast<int64_t>(effort_of<Op>) * Load<S>::widest + (cost_of<Children>.bytes + ...),
    (effort_of<Op> < Effort::root) && (cost_of<Children>.is_light && ...)};
template <class Wide, class Narrow>
inline constexpr Cost cost_of<Defaulted<Wide, Narrow>> =
    cost_of<std::conditional_t<std::is_void_v<Narrow>, Wide, Narrow>>;
template <class Child> inline constexpr Cost cost_of<Scaled<Child>> = cost_of<Child>;

}  // namespace tenet::detail::inline TENET_TARGET
