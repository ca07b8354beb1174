// The layer of the front door for Variables: it unwraps them, calls the layers below, and records.
#pragma once
#include "derivatives/moves.hpp"
#include "derivatives/pointwise.hpp"
#include "derivatives/products.hpp"
#include "derivatives/reductions.hpp"
#include "derivatives/statistics.hpp"
#include "views.hpp"

namespace tenet::detail {

template <class Base, bool Writable> class PickedVariable;

/// What an assignment to a temporary `v[indices]` writes to.
struct PickedFrom {
  StatePointer source;
  std::vector<Index> subscripts;
};

inline namespace TENET_TARGET {

/// An argument without expressions, so that one that is saved is not computed twice.
template <class X> decltype(auto) evaluated(X const& argument) {
  return each_item(argument, []<class T>(T const& item) -> decltype(auto) {
    if constexpr ((TypedKind<T> || ErasedKind<T>) && !Stored<T>) return item.eval();
    else return item;
  });
}

/// As `detached`, but a temporary expression stays one.
template <class X> decltype(auto) unrecorded(X&& argument) {
  if constexpr (RecordedKind<X>) return argument.detach();
  else return TENET_FORWARD(argument);
}

/// The same op, giving its fields as a tuple.
template <class Op> struct Unnamed : Op {
  static auto named(auto... fields) { return std::tuple{std::move(fields)...}; }
};

template <class Op, class... Args>
concept Derives = requires { derive(std::declval<Op const&>(), std::declval<Args>()...); };

template <class Op> struct TracedCall;

template <class Op> struct RecordedCall {
  template <class First, class... Rest> static auto run(Op const& op, First&& first, Rest&&... rest) {
    if constexpr ((is_traced<Bare<First>> || ... || is_traced<Bare<Rest>>)) {
      return TracedCall<Op>::run(op, first, rest...);
    } else if constexpr (Writes<Op> && !RecordedKind<First>) {
      refuse<Fault::unrecorded_write, Op, Bare<First>, Bare<Rest>...>();
      return NoResult{};
    } else if constexpr (Writes<Op>) {
      write(op, first, TENET_FORWARD(rest)...);
      return NoResult{};
    } else {
      Scoped const products{process::narrowing, Op::autocasts ? process::autocast : nullptr};
      return read(op, evaluated(used_up(TENET_FORWARD(first))), evaluated(used_up(TENET_FORWARD(rest)))...);
    }
  }

  template <class Target, class... Operands>
  static void update(Op const& op, Target const& target, Operands&&... operands) {
    if constexpr (!RecordedKind<Target>) {
      refuse<Fault::unrecorded_write, Op, Target, Bare<Operands>...>();
    } else if (must_record_write(Op::name, *Access::inside(target), (count_requiring_grad(operands) + ...) > 0)) {
      dispatch(Store{{}, Op::name}, target, dispatch(op, target, TENET_FORWARD(operands)...));
    } else {
      detail::update(op, target.detach(), unrecorded(TENET_FORWARD(operands))...);
    }
  }

 private:
  static constexpr std::size_t flowing = to_size(larger(Op::differentiable_results, 1));

  template <class Target, class... Rest> static void write(Op const& op, Target const& target, Rest&&... rest) {
    auto const plainly = [&] { dispatch(op, target.detach(), unrecorded(TENET_FORWARD(rest))...); };
    if constexpr (Op::effect == Effect::replaces) {
      overwrite(op.shown_name(), target, rest..., plainly);
    } else if (must_record_write(Op::name, *Access::inside(target), (count_requiring_grad(rest) + ...) > 0)) {
      dispatch(Store{}, target, dispatch(typename Op::OutOfPlace{}, target, TENET_FORWARD(rest)...));
    } else {
      plainly();
    }
  }

  template <class First, class... Rest> static auto read(Op const& op, First const& first, Rest const&... rest) {
    using Below = std::conditional_t<Op::gives == Gives::fields, Unnamed<Op>, Op>;
    auto const result = dispatch(Below{op}, detached(first), detached(rest)...);
    using Result = Bare<decltype(result)>;
    if constexpr (PoisonKind<Result> || Op::gives == Gives::truth) {
      return result;
    } else if constexpr (Op::gives == Gives::views) {
      return transformed(result, [&](auto const& part) { return view_of(first, part); });
    } else if constexpr (Op::effect == Effect::shares) {
      return view_of(first, result);
    } else if constexpr (Op::effect == Effect::reinterprets) {
      auto const copy = variable(op, result.clone(), first, rest...);
      return Access::adopt<PickedVariable<Result, false>>(std::pair{Access::inside(copy), PickedFrom{}});
    } else if constexpr (Op::gives == Gives::fields) {
      return fields(op, result, std::make_index_sequence<std::tuple_size_v<Result>>{}, first, rest...);
    } else if constexpr (Op::gives == Gives::selection) {
      auto const picked = variable(op, result.eval(), first, rest...);
      using Base = Detached<decltype(picked)>;
      PickedFrom from;
      if constexpr (RecordedKind<First> && Stored<First>) from = {Access::inside(first), subscript_list(rest...)};
      return Access::adopt<PickedVariable<Base, RecordedKind<First> && Stored<First>>>(
          std::pair{Access::inside(picked), std::move(from)});
    } else {
      return variable(op, result.eval(), first, rest...);
    }
  }

  /// A view of what is read-only stays so. A reshape that had to copy is no view.
  template <class Viewed, class Result> static auto view_of(Viewed const& viewed, Result const& result) {
    Handle const& value = Access::handle(result);
    StatePointer state = value.storage() == Access::handle(viewed).storage()
                             ? view_state<Unshaped<Result>>(value, Access::inside(viewed))
                             : reshaped_state<Unshaped<Result>>(Op::name, value, viewed);
    if constexpr (Stored<Viewed>) return Access::adopt<Variable<Result>>(std::move(state));
    else return Access::adopt<PickedVariable<Result, false>>(std::pair{std::move(state), PickedFrom{}});
  }

  template <class Result, class... Args>
  static Variable<Result> variable(Op const& op, Result const& result, Args const&... args) {
    Handle const& value = Access::handle(result);
    return Access::adopt<Variable<Result>>(make_state(
        value, node_of<Joint<Result, Args...>>(op, joint_dtype(value->dtype, args...), std::span{&value, 1}, args...)));
  }

  template <class First, class... Field, std::size_t... At, class... Args>
  static auto fields(Op const& op, std::tuple<First, Field...> const& results, std::index_sequence<At...> /*places*/,
                     Args const&... args) {
    std::array const values{Handle{Access::handle(std::get<At>(results))}...};
    using X = Joint<First, Field..., Args...>;
    ScalarType const dtype = joint_dtype(values[0]->dtype, std::get<At>(results)..., args...);
    NodePointer const joint = node_of<X>(op, dtype, values, args...);
    auto const state_at = [&](std::size_t place) {
      if (!joint || place >= flowing) return make_state(values[place]);
      if constexpr (flowing == 1) return make_state(values[place], joint);
      else return make_state(values[place], branch_of<X, flowing>(joint, Op::name, dtype, values, place));
    };
    return Op::named(Access::adopt<Variable<std::tuple_element_t<At, std::tuple<First, Field...>>>>(state_at(At))...);
  }

  /// The node for results whose joint dtype is that of type X, if some argument requires a gradient.
  template <class X, class First, class... Rest>
  static NodePointer node_of(Op const& op, ScalarType dtype, std::span<Handle const> results, First const& first,
                             Rest const&... rest) {
    int const wanted =
        process::records_gradients ? (count_requiring_grad(first) + ... + count_requiring_grad(rest)) : 0;
    if (wanted == 0) return nullptr;
    return recorded < X, flowing,
           Op::signature.domain.complex ||
               Op::makes_complex > (Op::name, dtype, results, [&](auto& tape) {
                 if constexpr (Op::differentiable_results > 0)
                   derive_checked(op, tape, first, at_run_time<Op, Detached<First>>(rest)...);
                 if (tape.served < wanted)
                   fail<GradError>(
                       Op::name,
                       {"there is no derivative for an argument that requires a gradient; pass its detach()"});
               });
  }

  template <class... Args> static void derive_checked([[maybe_unused]] Op const& op, [[maybe_unused]] Args&&... args) {
    constexpr bool matches = Derives<Op, Args&...>;
    static_assert(matches,
                  "tenet: no derive() takes this op's arguments; mend it, or declare no differentiable_results");
    if constexpr (matches) derive(op, args...);
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail
