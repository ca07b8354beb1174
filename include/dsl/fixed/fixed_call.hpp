// The layer of the front door for Fixed values and items. It judges a call as the typed layer does, and computes at
// once.
#pragma once
#include "beside_tensors.hpp"
#include "moves.hpp"
#include "products.hpp"
#include "reductions.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class... Args>
concept HasFixedForm = requires { compute(std::declval<Args const&>()...); };

template <class Op> struct FixedCall {
  template <class... Args>
  TENET_INLINE static constexpr auto run([[maybe_unused]] Op const& op, [[maybe_unused]] Args const&... args) {
    if constexpr (KindsOf<Args...>::tensors) {
      return dispatch(op, fixed::beside(args, fixed::first_tensor(args...))...);
    } else {
      using Call = TypedCall<Op, Args...>;
      using Outcome = fixed::Outcome<Call::S, typename Call::Sh>;
      if constexpr (Call::fault != Fault::none) {
        refuse<Call::fault, Op, Args...>();
        return Dependent<Op, Poison>{};
      } else if constexpr (HasFixedForm<Op, Outcome, Args...>) {
        if constexpr (Op::is_pointwise && Call::S == f32 && Call::verdict.judge.rounds_integers())
          return compute(op, fixed::Outcome<f64, typename Call::Sh>{}, args...).template to<Op::result_dtype(f32)>();
        else return compute(op, Outcome{}, args...);
      } else {
        refuse<Fault::no_fixed_form, Op, Args...>();
        return Dependent<Op, Poison>{};
      }
    }
  }

  /// Updates a tensor by operands among which is a Fixed.
  template <class Target, class... Operands>
  static void update(Op const& op, Target const& target, Operands const&... operands) {
    detail::update(op, target, fixed::beside(operands, target)...);
  }

  /// Stores a number, or a value that broadcasts, in a Fixed or an item.
  template <class Target, class X>
  TENET_INLINE static constexpr void write([[maybe_unused]] Target& target, [[maybe_unused]] X const& values) {
    using Call = TypedCall<Op, Target, X>;
    using V = fixed::CellOf<Target>;
    if constexpr (Call::fault != Fault::none) {
      refuse<Call::fault, Target, X>();
    } else if constexpr (!fixed::holds_cells_of<V, fixed::CellFor<Call::S, X>>) {
      refuse<Fault::item_into_plainer, Target, X>();
    } else {
      auto const source = fixed::operand_of<Where, Call::S, Role::stored>(values);
      fixed::repeat<fixed::count_of<shape_of<Target>>>([&](int i) TENET_INLINE_LAMBDA {
        fixed::set_cell(target, i, fixed::stretched<V, shape_of<Target>>(source, i));
      });
    }
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
