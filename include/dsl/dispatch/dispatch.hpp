// The front door: every public operation hands its op and arguments to `dispatch`.
#pragma once
#include <algorithm>

#include "../expr/transfer.hpp"
#include "overrides.hpp"
#include "typed.hpp"

namespace tenet::detail::inline TENET_TARGET {

// The layers that tenet/fixed.hpp, tenet/sparse.hpp, tenet/autograd.hpp and tenet/any.hpp define.
template <class Op> struct FixedCall;
template <class Op> struct SparseCall;
template <class Op> struct RecordedCall;
template <class Op> struct ErasedCall;

template <class List> struct Kinds;
template <class... T> struct Kinds<Types<T...>> {
  static constexpr bool poisoned = (PoisonKind<T> || ...), erased = (ErasedKind<T> || ...);
  static constexpr bool sparse = (SparseKind<T> || ...), recorded = (RecordedKind<T> || ...),
                        jets = (JetKind<T> || ...);
  static constexpr bool fixed = (SmallKind<T> || ...), tensors = (TensorKind<T> || ...);
  static constexpr bool optional = (is_optional_tensor<T> || ...), fields = (is_values_and_indices<T> || ...);
  static constexpr bool overridable = (std::is_base_of_v<Overridable, T> || ...);
  static constexpr bool overridden = [] {
    if constexpr (overridable) return Overrides<Types<T...>>::present;
    else return false;
  }();
  using Layer = Overrides<Types<T...>>;
};

template <class... Args> using KindsOf = Kinds<decltype((typename Items<Bare<Args>>::type{} + ...))>;

template <class Base, class... X> struct JetAmong;

/// A Base with whatever derivatives these arguments carry: itself, its Variable or its jet.
template <class Base, class... X>
using WrappedLike = typename std::conditional_t<KindsOf<X...>::jets, JetAmong<Base, X...>,
                                                std::conditional<KindsOf<X...>::recorded, Variable<Base>, Base>>::type;

template <class Op> struct ComposedCall;

/// Dispatches with the first optional tensor in place, or `std::nullopt` there. The result has the former's type.
template <class Op, std::size_t... At, class... Args>
auto dispatch_either(Op const& op, std::index_sequence<At...> /*places*/, Args const&... args) {
  constexpr std::size_t place = std::min({is_optional_tensor<Args> ? At : sizeof...(At)...});
  auto const with = [&](auto const& chosen) {
    return dispatch(op, std::get < At == place > (std::tie(args, chosen))...);
  };
  auto const& optional = std::get<place>(std::tie(args...));
  using Result = decltype(with(*optional));
  if constexpr (PoisonKind<Result>) return Result{};
  else return optional ? with(*optional) : Result(with(std::nullopt));
}

/// An argument for a layer that takes it by reference. A write must come after its temporaries are used up.
template <class Op, class X> TENET_INLINE constexpr decltype(auto) before_effect(X&& argument) {
  if constexpr (Writes<Op>) return computed(TENET_FORWARD(argument));
  else return used_up(TENET_FORWARD(argument));
}

/// A temporary that holds readers is used up by the call that gets it, so that it is no reader by the time that its
/// statement writes.
template <class Op, class... Args> TENET_INLINE constexpr auto dispatch(Op const& op, Args&&... args) {
  static_assert(KeepsContract<Op>, "tenet: this op breaks the contract in dispatch/operation.hpp");
  using Present = KindsOf<Args...>;
  if constexpr (Present::poisoned) {
    return Dependent<Op, Poison>{};
  } else if constexpr (Present::fields) {
    refuse<Fault::fields, Op, Bare<Args>...>();
    return Dependent<Op, Poison>{};
  } else if constexpr (Present::optional) {
    return dispatch_either(op, std::index_sequence_for<Args...>{}, used_up(TENET_FORWARD(args))...);
  } else if constexpr (Present::overridden) {
    return Present::Layer::call(op, used_up(TENET_FORWARD(args))...);
  } else if constexpr (Present::fixed) {
    return FixedCall<Op>::run(op, before_effect<Op>(TENET_FORWARD(args))...);
  } else if constexpr (Present::sparse || Op::makes_sparse) {
    return SparseCall<Op>::run(op, before_effect<Op>(TENET_FORWARD(args))...);
  } else if constexpr (Op::is_composed) {
    return ComposedCall<Op>::run(op, used_up(TENET_FORWARD(args))...);
  } else if constexpr (Present::recorded) {
    return RecordedCall<Op>::run(op, TENET_FORWARD(args)...);
  } else if constexpr (Present::erased) {
    return ErasedCall<Op>::run(op, before_effect<Op>(TENET_FORWARD(args))...);
  } else {
    return typed_call<Op::is_fusable ? Computed::later : Computed::at_once>(op, TENET_FORWARD(args)...);
  }
}

}  // namespace tenet::detail::inline TENET_TARGET
