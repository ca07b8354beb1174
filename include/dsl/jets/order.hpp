// What the type of a jet knows: how many derivatives may be under way around it, which decides the kernels that are
// compiled. Which ones they are is known only at run time, so that none is ever taken for another.
#pragma once
#include "../autograd/state.hpp"
#include "../dispatch/composed.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// A function is first compiled for a *probe*, a jet that computes nothing, to learn what it captures.
template <int Forward, int Reverse, bool Variables, class... Probes> struct JetOrder {
  static constexpr int forward = Forward, reverse = Reverse, backward = Reverse + int{Variables},
                       total = Forward + backward;
  static constexpr bool variables = Variables, is_probe = sizeof...(Probes) > 0;
  static constexpr bool is_plain = Forward + Reverse == 0 && !is_probe;

  template <int MoreForward, int MoreReverse>
  using Deeper = JetOrder<Forward + MoreForward, Reverse + MoreReverse, Variables, Probes...>;
  template <class Probe>
  using Probing =
      std::conditional_t<OneOf<Probe, Probes...>, JetOrder, JetOrder<Forward, Reverse, Variables, Probe, Probes...>>;

  template <class Other>
  static constexpr bool holds =
      is_probe || Other::is_probe ||
      (Other::forward <= Forward && Other::reverse <= Reverse && Other::variables <= Variables);
};

template <class Base, class Order> class Jet;

namespace jets {

using NoOrder = JetOrder<0, 0, false>;

template <class... Orders> struct Greatest : std::type_identity<NoOrder> {};
template <class Order> struct Greatest<Order> : std::type_identity<Order> {};
template <int F, int R, bool V, class... P, int G, int S, bool W, class... More>
struct Greatest<JetOrder<F, R, V, P...>, JetOrder<G, S, W>, More...>
    : Greatest<JetOrder<std::max(F, G), std::max(R, S), V || W, P...>, More...> {};
template <class Order, int G, int S, bool W, class First, class... Rest, class... More>
struct Greatest<Order, JetOrder<G, S, W, First, Rest...>, More...>
    : Greatest<typename Order::template Probing<First>, JetOrder<G, S, W, Rest...>, More...> {};

template <class Probe, class Order> struct WithoutProbe;
template <class Probe, int F, int R, bool V, class... P>
struct WithoutProbe<Probe, JetOrder<F, R, V, P...>>
    : Greatest<JetOrder<F, R, V>, std::conditional_t<std::is_same_v<Probe, P>, NoOrder, JetOrder<0, 0, false, P>>...> {
};

template <class X> struct OrderIn : std::type_identity<JetOrder<0, 0, Differentiable<X>>> {};
template <JetKind X> struct OrderIn<X> : std::type_identity<typename X::order_type> {};
template <class... X> using OrderOf = typename Greatest<typename OrderIn<Bare<X>>::type...>::type;
template <class X> struct OrderIn<std::optional<X>> : OrderIn<X> {};
template <class X> struct OrderIn<std::vector<X>> : OrderIn<X> {};
template <class X, std::size_t N> struct OrderIn<std::array<X, N>> : OrderIn<X> {};
template <class... X> struct OrderIn<std::tuple<X...>> : std::type_identity<OrderOf<X...>> {};
template <class X, class Y> struct OrderIn<std::pair<X, Y>> : std::type_identity<OrderOf<X, Y>> {};
template <int F, int R, bool V, class... P>
struct OrderIn<JetOrder<F, R, V, P...>> : std::type_identity<JetOrder<F, R, V, P...>> {};

/// The type that holds a Base with derivatives of this order. Only floating and complex dtypes have any.
template <class Base, class Order>
using Holder =
    std::conditional_t<category(Base::dtype()) < Category::floating || (Order::is_plain && !Order::variables), Base,
                       std::conditional_t<Order::is_plain, Variable<Base>, Jet<Base, Order>>>;

}  // namespace jets

template <class Base, class... X> struct JetAmong : std::type_identity<jets::Holder<Base, jets::OrderOf<X...>>> {};

}  // namespace tenet::detail::inline TENET_TARGET
