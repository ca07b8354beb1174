// How a jet takes over an operation.
#pragma once
#include "rules.hpp"

namespace tenet::detail::inline TENET_TARGET {
namespace jets {

/// What the layers below would get for an argument.
template <class X> using PlainArgument = Bare<decltype(evaluated(detached(std::declval<Bare<X> const&>())))>;

template <class... X> constexpr bool any_erased(Types<X...> /*items*/) {
  return ((ErasedKind<Detached<X>> || is_traced<X>) || ...);
}
template <class... X> constexpr bool any_inexact(Types<X...> /*items*/) { return (Inexact<X> || ...); }

template <class X> constexpr int leaves_of() {
  if constexpr (!TensorKind<X>) return 0;
  else return decltype(Access::lazy(detached(std::declval<X const&>())))::Node::leaves;
}
template <class X, Backend B> inline constexpr bool is_hoistable = false;
template <ScalarType S, Backend B, class Sh, class Node, class Order, Moving Bits>
inline constexpr bool is_hoistable<JetExpr<Expr<S, B, Sh, Node>, Order, Bits>, B> =
    holder_of<Node>() >= 0 && !Kernels<B>::has_arithmetic_to_spare;

template <class X> constexpr Moving moving_in() {
  if constexpr (is_jet_expression<X>) return X::moving;
  else return Differentiable<X> ? 1 : 0;
}

}  // namespace jets

template <class Op> struct JetCall {
  template <class... Args> static auto run(Op const& op, Args&&... args) {
    using Present = KindsOf<Args...>;
    if constexpr (Present::fixed) {
      return FixedCall<Op>::run(op, args...);
    } else if constexpr (Present::sparse || Op::makes_sparse) {
      return SparseCall<Op>::run(op, args...);
    } else if constexpr ((jets::any_erased(typename Items<Bare<Args>>::type{}) || ...)) {
      return refused<Fault::typed_only, Op>();
    } else if constexpr (Op::is_composed) {
      return ComposedCall<Op>::run(op, args...);
    } else if constexpr (Writes<Op>) {
      write(op, TENET_FORWARD(args)...);
      return NoResult{};
    } else {
      return read<jets::OrderOf<Args...>, decltype(dispatch(Below{op}, std::declval<jets::PlainArgument<Args>>()...))>(
          op, TENET_FORWARD(args)...);
    }
  }

 private:
  using Below = std::conditional_t<Op::gives == Gives::fields, Unnamed<Op>, Op>;
  using Towers = jets::Towers;

  /// Beyond so many leaves, an expression's operands are computed first.
  static constexpr int most_leaves = 32;

  template <class Target, class... Rest>
  static void write([[maybe_unused]] Op const& op, [[maybe_unused]] Target const& target,
                    [[maybe_unused]] Rest&&... rest) {
    if constexpr (!JetKind<Target>) {
      refuse<Fault::derivative_dropped, Op, Target>();
    } else if constexpr (Op::effect == Effect::updates) {
      dispatch(Store{}, target, dispatch(typename Op::OutOfPlace{}, target, TENET_FORWARD(rest)...));
    } else if constexpr (!PoisonKind<decltype(op(target.detach(), std::declval<jets::PlainArgument<Rest>>()...))>) {
      jets::check_holds<typename Target::order_type, Rest...>();
      store(op, target, TENET_FORWARD(rest)...);
    }
  }

  template <class Target, class Value> static void store(Op const& op, Target const& target, Value&& value) {
    jets::Tower given;
    if constexpr (!TensorKind<Value>) given = jets::tower_of(target.detach().new_full({}, value));
    else if constexpr (Bare<Value>::dtype() == Target::dtype()) given = jets::tower_of(TENET_FORWARD(value));
    else given = jets::tower_of(held(TENET_FORWARD(value)).template to<Target::dtype()>());
    Sizes sizes = given.layout().sizes;
    while (op.update.empty() && sizes.ssize() > target.dim() && sizes[0] == 1) sizes.erase(0);
    check_broadcasts_to(op.shown_name(), sizes, target.sizes());
    check_same_device(op.shown_name(), target.device(), given.layout().device);
    Access::inside(target)->write(op.shown_name(), jets::fitted(std::move(given), target.sizes()));
  }

  template <class Order, class Plain, class First, class... Rest>
  static auto read(Op const& op, First&& first, Rest&&... rest) {
    if constexpr (PoisonKind<Plain>) {
      return Plain{};
    } else if constexpr (Op::gives == Gives::truth ||
                         (Op::differentiable_results == 0 && !jets::any_inexact(jets::LeavesOf<Plain>{}))) {
      return dispatch(op, detached(first), detached(rest)...);
    } else if constexpr (Op::differentiable_results == 0) {
      return refused<Fault::no_rule, Op>();
    } else if constexpr (Op::gives == Gives::views || Op::effect == Effect::shares) {
      return view<Order, Stored<First>>(op, first.eval(), rest...);
    } else {
      using Call = TypedCall<Op, jets::PlainArgument<First>, jets::PlainArgument<Rest>...>;
      if constexpr (!Order::is_probe && fuses<Call::S>()) {
        return fuse_hoisted<Order, Call::S, Call::B>(op, in_dtype<Call::S>(TENET_FORWARD(first)),
                                                     in_dtype<Call::S>(TENET_FORWARD(rest))...);
      } else {
        using Hollows = jets::Hollowed<Plain>;
        auto towers = [&] {
          if constexpr (Order::is_probe) return Towers{};
          else
            return results<Order, Call::S, Call::B, Hollows>(op, std::index_sequence_for<First, Rest...>{}, first,
                                                             at_run_time<Op, Detached<First>>(rest)...);
        }();
        return published<Order>(jets::put_together<Order>(Hollows{}, std::move(towers)), first, rest...);
      }
    }
  }

  template <class Order, class Result, class First, class... Rest>
  static auto published(Result const& result, [[maybe_unused]] First const& first,
                        [[maybe_unused]] Rest const&... rest) {
    if constexpr (Op::gives == Gives::fields) {
      return std::apply([](auto const&... fields) { return Op::named(fields...); }, result);
    } else if constexpr (Op::gives == Gives::selection && Stored<First>) {
      return Access::adopt<PickedJet<Detached<Result>, Order, true>>(
          std::pair{Access::inside(result), PickedOfJet{Access::inside(first), subscript_list(rest...)}});
    } else if constexpr (Op::gives == Gives::selection || Op::effect == Effect::reinterprets ||
                         (Op::is_pointwise && !Order::is_probe)) {
      return read_only<Order, Detached<Result>>(Access::inside(result));
    } else {
      return result;
    }
  }

  template <class Order, class Base> static auto read_only(jets::StatePointer state) {
    return Access::adopt<PickedJet<Base, Order, false>>(std::pair{std::move(state), PickedOfJet{}});
  }

  template <class Order, bool Writable, class X, class... Rest>
  static auto view(Op const& op, X viewed, Rest const&... rest) {
    auto parts = dispatch(op, viewed.detach(), rest...);
    auto const jet_on = [&]<class Part>(Part const& part) {
      auto state = std::make_shared<jets::State>(Access::inside(viewed), *Access::handle(part));
      if constexpr (Writable) return Access::adopt<Jet<Part, Order>>(std::move(state));
      else return read_only<Order, Part>(std::move(state));
    };
    if constexpr (Op::gives == Gives::views) {
      return transformed(parts, jet_on);
    } else {
      if (Access::handle(parts).storage() != Access::handle(viewed).storage()) {  // it had to copy
        viewed = jets::face_of<X>(jets::tower_of(viewed));
        parts = dispatch(op, viewed.detach(), rest...);
      }
      return jet_on(parts);
    }
  }

  /// A loop on Duals has one dtype, and takes complex values only through what is holomorphic.
  template <ScalarType S> static constexpr bool fuses() {
    if constexpr (!Op::is_pointwise) return false;
    else return Op::result_dtype(S) == S && (!is_complex(S) || Op::linearity == Linearity::none);
  }

  template <ScalarType S, class X> static decltype(auto) in_dtype(X&& x) {
    if constexpr (!RecordedKind<X>) return TENET_FORWARD(x);
    else if constexpr (!Differentiable<X>) return x.detach();
    else if constexpr (Bare<X>::dtype() != S) return x.template to<S>();
    else return TENET_FORWARD(x);
  }

  template <class Order, ScalarType S, Backend B, class... X> static auto fuse_hoisted(Op const& op, X&&... operands) {
    if constexpr ((int{TensorKind<X>} + ...) > 1 && (jets::is_hoistable<Bare<X>, B> || ...)) {
      Sizes sizes;
      (
          [&] {
            if constexpr (TensorKind<X>) broadcast_into(sizes, operands.sizes());
          }(),
          ...);
      return fuse<Order, S>(op, hoisted_within<B>(product(sizes), TENET_FORWARD(operands))...);
    } else {
      return fuse<Order, S>(op, TENET_FORWARD(operands)...);
    }
  }

  /// As for plain expressions, a costly operand is computed first if it broadcasts to so many elements.
  template <Backend B, class X> static decltype(auto) hoisted_within([[maybe_unused]] int64_t elements, X&& x) {
    if constexpr (jets::is_hoistable<Bare<X>, B>) {
      bool const stores = elements >= 1024 && 2 * x.numel() <= elements;
      return Bare<X>{TENET_FORWARD(x)}.hoistable(stores);
    } else {
      return TENET_FORWARD(x);
    }
  }

  template <class Order, ScalarType S, class... X> static auto fuse(Op const& op, X&&... operands) {
    if constexpr ((jets::leaves_of<Bare<X>>() + ...) > most_leaves) {
      return fuse<Order, S>(op, computed_operand(TENET_FORWARD(operands))...);
    } else {
      constexpr jets::Moving moving = [] {
        jets::Moving bits = 0;
        int before = 0;
        ((bits |= jets::moving_in<Bare<X>>() << before, before += jets::leaves_of<Bare<X>>()), ...);
        return bits;
      }();
      Towers towers;
      auto values = std::apply([&](auto&&... plain) { return dispatch(op, TENET_FORWARD(plain)...); },
                               std::tuple<decltype(unwrapped(TENET_FORWARD(operands), towers))...>{
                                   unwrapped(TENET_FORWARD(operands), towers)...});
      if (!process::records_gradients)
        for (jets::Tower& tower : towers) tower = tower.constant();
      auto result =
          Access::adopt<JetExpr<decltype(values), Order, moving>>(std::pair{std::move(values), std::move(towers)});
      // One number is computed at once, so that it can be updated as a number can.
      if constexpr (std::is_same_v<shape_of<decltype(values)>, Shape<>>) return std::move(result).eval();
      else return result;
    }
  }

  template <class X> static auto computed_operand(X&& x) {
    if constexpr (TensorKind<X>) return TENET_FORWARD(x).eval();
    else return x;
  }

  /// An operand's plain values. The towers of its moving leaves go to the list.
  template <class X> static auto unwrapped(X&& x, [[maybe_unused]] Towers& towers) {
    if constexpr (is_jet_expression<Bare<X>>) {
      Bare<X> own = TENET_FORWARD(x);
      towers = jets::followed_by(std::move(towers), std::move(own.towers_));
      return std::move(own.values_);
    } else if constexpr (Differentiable<X>) {
      return jets::face_of<Detached<X>>(towers.emplace_back(jets::tower_of(x)).bottom());
    } else {
      return Bare<X>{TENET_FORWARD(x)};
    }
  }

  template <class Order, ScalarType S, Backend B, class Hollows, std::size_t... At, class... Args>
  static auto results(Op const& op, std::index_sequence<At...> /*places*/, Args const&... args) {
    using T = Jet<Tensor<compute_dtype(S), B>, Order>;
    auto const towers_from = []<class Results>(Results const& found) {
      if constexpr (PoisonKind<Results>) return refuse<Fault::no_rule, Dependent<Results, Op>>(), Towers{};
      else return jets::towers_like<Hollows>(jets::tupled(found));
    };
    if constexpr (Order::total == 1 && Order::reverse == 1) {
      // A lone reverse level is the graph of Variables, and has their kernels.
      return jets::towers_of(dispatch(Below{op}, as_variables(args)...));
    } else if constexpr (jets::HasExpansion<Op,
                                            Bare<decltype(jets::rule_operand<Op::signature.role(At), T>(args))>...>) {
      return towers_from(expansion(op, jets::rule_operand<Op::signature.role(At), T>(args)...));
    } else if constexpr (Op::linearity != Linearity::none) {
      return jets::listed(jets::call_linear<S, Hollows::type::dtype(), B, (Order::backward > 0)>(op, args...));
    } else {
      return towers_from(jets::by_rule<Order>(op, jets::rule_operand<Op::signature.role(At), T>(args)...));
    }
  }

  template <class X> static decltype(auto) as_variables(X const& argument) {
    return each_item(argument, []<class T>(T const& item) -> decltype(auto) {
      if constexpr (JetKind<T>) return jets::face_of<Variable<Evaluated<T>>>(jets::tower_of(item));
      else return item;
    });
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
