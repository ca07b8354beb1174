// Calling the `derivative` beside a pointwise op, in whichever form it has.
#pragma once
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Converts to `Unused` and to nothing else, so a derivative that accepts it does not read that value.
struct Withheld {};

template <int Operand, class Op, class... V>
concept DerivesFrom = requires(Op const& op, V... values) { op.derivative(Wrt<Operand>{}, values...); };
template <class Op, class... V>
concept DerivesAloneFrom = requires(Op const& op, V... values) { op.derivative(values...); };

/// Calls an op's derivative in whichever form it has.
template <int Operand, class Op, class V, class Y, class... X>
  requires(sizeof...(X) == 1 ? DerivesAloneFrom<Op, V, X...> || DerivesAloneFrom<Op, V, X..., Y>
                             : DerivesFrom<Operand, Op, V, X...> || DerivesFrom<Operand, Op, V, X..., Y>)
TENET_LANE auto call_derivative([[maybe_unused]] Op const& op, [[maybe_unused]] V grad, [[maybe_unused]] Y y,
                                [[maybe_unused]] X... x) {
  if constexpr (sizeof...(X) == 1 && DerivesAloneFrom<Op, V, X...>) return op.derivative(grad, x...);
  else if constexpr (sizeof...(X) == 1) return op.derivative(grad, x..., y);
  else if constexpr (DerivesFrom<Operand, Op, V, X...>) return op.derivative(Wrt<Operand>{}, grad, x...);
  else return op.derivative(Wrt<Operand>{}, grad, x..., y);
}

template <int Operand, class Op, class V, class Y, class... X>
concept HasDerivative = requires(Op const& op, V grad, Y y, X... x) { call_derivative<Operand>(op, grad, y, x...); };

template <int Operand, class Op, class... X>
concept PassesOn = requires(Op const& op, X... x) {
  requires(sizeof...(X) == 1 && requires {
            { op.derivative(Withheld{}, x...) } -> std::same_as<PassedOn>;
          }) || requires {
    { op.derivative(Wrt<Operand>{}, Withheld{}, x...) } -> std::same_as<PassedOn>;
  };
};

/// The gradient of one operand, from the result's gradient, the result and all the operands.
template <int Operand, class Op, class V, class Y, class... X>
TENET_LANE V operand_gradient([[maybe_unused]] Op const& op, V grad, [[maybe_unused]] Y y, [[maybe_unused]] X... x) {
  if constexpr (PassesOn<Operand, Op, X...>) return grad;
  else return call_derivative<Operand>(op, grad, y, x...);
}

}  // namespace tenet::detail::inline TENET_TARGET
