// A user's pointwise op. Its functions get each operand as a 0-d item, whose cell is whatever the loop runs on.
#pragma once
#include "../expr/user_function.hpp"
#include "../fixed/fixed_call.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class F, class Places, class... Slopes> struct CustomPointwise;
template <class F, std::size_t... At, class... Slopes>
struct CustomPointwise<F, std::index_sequence<At...>, Slopes...>
    : Pointwise<CustomPointwise<F, std::index_sequence<At...>, Slopes...>> {
  static constexpr std::string_view name = "custom_pointwise";
  static constexpr Signature signature = pointwise(domain::floating, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr std::size_t operands = sizeof...(Slopes);

  F function;
  struct : Slot<At, Slopes>... {
  } slopes;

  template <class V, std::same_as<V>... More> TENET_LANE V apply(V x, More... more) const {
    return on_cells(function, x, more...);
  }

  template <class V>
    requires(operands == 1)
  TENET_LANE V derivative(V grad, V x, V y) const {
    return grad * on_cells(slope_at<0>(slopes), x, y);
  }
  template <int Operand, class V, std::same_as<V>... All>
    requires(operands > 1 && sizeof...(All) == operands + 1)
  TENET_LANE V derivative(Wrt<Operand> /*operand*/, V grad, All... all) const {
    return grad * on_cells(slope_at<Operand>(slopes), all...);
  }

 private:
  template <std::size_t Place, class Slope> TENET_LANE static Slope const& slope_at(Slot<Place, Slope> const& slot) {
    return slot.child;
  }

  template <class V> TENET_LANE static auto item_of(V const& x) {
    return fixed::tabulate<scalar_type_of<typename V::value_type>, Shape<>>([&](int) TENET_INLINE_LAMBDA { return x; });
  }

  TENET_ON_CALLERS_SIDE
  template <class G, class V, class... More> TENET_LANE static V on_cells(G const& g, V const& x, More const&... more) {
    if constexpr (fixed::is_inverting<V>) {
      return V{on_cells(g, x.value, more.value...)};
    } else {
      auto const result = g(item_of(x), item_of(more)...);
      if constexpr (Number<decltype(result)>) return V{result};
      else return fixed::cell<V>(result, 0);
    }
  }
};

template <class Op> struct CustomPointwiseFunction {
  Op op;

  template <class... X>
    requires OperandArgs<X...>
  [[nodiscard]] TENET_INLINE constexpr auto operator()(X&&... operands) const {
    static_assert(sizeof...(X) == Op::operands,
                  "tenet: a custom pointwise op takes one operand for each of its slopes");
    return dispatch(op, TENET_FORWARD(operands)...);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// A pointwise op that computes f, with a slope for each operand, which gets all the operands and then the result.
template <class F, class... Slopes>
  requires(sizeof...(Slopes) > 0)
[[nodiscard]] constexpr auto custom_pointwise(F f, Slopes... slopes) {
  using Op = detail::CustomPointwise<F, std::index_sequence_for<Slopes...>, Slopes...>;
  return detail::CustomPointwiseFunction<Op>{{{}, std::move(f), {{std::move(slopes)}...}}};
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
