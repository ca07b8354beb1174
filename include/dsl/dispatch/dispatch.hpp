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
  static constexpr bool sparse = (SparseKind<T> || ...), recorded = (RecordedKind<T> || ...);
  static constexpr bool fixed = (SmallKind<T> || ...), tensors = (TensorKind<T> || ...);
  static constexpr bool optional = (is_optional_tensor<T> || ...);
  static constexpr bool overridable = (std::is_base_of_v<Overridable, T> || ...);
  static constexpr bool overridden = [] {
    if constexpr (overridable) return Overrides<Types<T...>>::present;
    else return false;
  }();
  using Layer = Overrides<Types<T...>>;
};

template <class... Args> using KindsOf = Kinds<decltype((typename Items<Bare<Args>>::type{} + ...))>;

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

template <class Op, class... Args> TENET_INLINE constexpr auto dispatch(Op const& op, Args&&... args) {
  static_assert(KeepsContract<Op>, "tenet: this op breaks the contract in dispatch/operation.hpp");
  using Present = KindsOf<Args...>;
  if constexpr (Present::poisoned) {
    return Dependent<Op, Poison>{};
  } else if constexpr (Present::optional) {
    return dispatch_either(op, std::index_sequence_for<Args...>{}, args...);
  } else if constexpr (Present::overridden) {
    return Present::Layer::call(op, TENET_FORWARD(args)...);
  } else if constexpr (Present::fixed) {
    return FixedCall<Op>::run(op, args...);
  } else if constexpr (Present::sparse || Op::makes_sparse) {
    return SparseCall<Op>::run(op, args...);
  } else if constexpr (Op::is_composed) {
    return ComposedCall<Op>::run(op, args...);
  } else if constexpr (Present::recorded) {
    return RecordedCall<Op>::run(op, args...);
  } else if constexpr (Present::erased) {
    return ErasedCall<Op>::run(op, args...);
  } else {
    using Call = TypedCall<Op, Bare<Args>...>;
    if constexpr (Call::fault == Fault::none) {
      return Call::run(std::make_index_sequence<sizeof...(Args) - 1>{}, op, TENET_FORWARD(args)...);
    } else {
      if constexpr (!Call::lenient) refuse<Call::fault, Op, Bare<Args>...>();
      return Dependent<Op, Poison>{};
    }
  }
}

}  // namespace tenet::detail::inline TENET_TARGET
