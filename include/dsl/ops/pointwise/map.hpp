// A user's scalar function as a node of an expression.
#pragma once
#include "../../expr/user_function.hpp"
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Lanes as an array of elements, which is what a user's function takes and gives.
template <ScalarType S, int N> struct Spilled {
  // Raw bytes, since device code cannot construct a std::complex.
  alignas(element_t<S>) unsigned char bytes[sizeof(element_t<S>) * N];

  TENET_LANE element_t<S>* elements() { return reinterpret_cast<element_t<S>*>(bytes); }
  TENET_LANE static Spilled of(Lanes<S, N> lanes) {
    Spilled result;
    lanes.store(result.elements());
    return result;
  }
};

template <Backend B, class F, ScalarType... S> struct CallPerElement {
  using Returned = Bare<std::invoke_result_t<F const&, element_t<S>...>>;
  static constexpr ScalarType result = scalar_type_of<Returned>;
  static constexpr std::string_view name = "map";
  static constexpr Effort effort = Effort::function;
  template <ScalarType...> static constexpr bool may_fail = false;
  F f;

  template <class... V> TENET_LANE auto apply(V... operands) const {
    constexpr int lanes = (V::lanes | ...);
    return call<lanes>(Spilled<S, lanes>::of(operands)...);
  }

  TENET_ON_CALLERS_SIDE
  template <int N> TENET_LANE Lanes<result, N> call(Spilled<S, N>... operands) const {
    Spilled<result, N> out;
    for (int i = 0; i < N; ++i)
      out.elements()[i] = static_cast<element_t<result>>(call_on<B>(f, operands.elements()[i]...));
    return Lanes<result, N>::load(out.elements());
  }
};

template <class F> struct Map : Operation<Map<F>> {
  static constexpr std::string_view name = "map";
  // Lifting to boolean lets any dtypes through; `run` ignores it and keeps each operand's own.
  static constexpr Signature signature = pointwise(domain::any, Lift::to_boolean);
  static constexpr bool is_typed_only = true, is_fusable = true;
  static constexpr int differentiable_results = 0;
  template <class... Args> using Shaped = InferBroadcast<shape_of<Args>...>;
  F f;

  template <ScalarType, Backend B, class... Nodes> auto run(Lazy<Nodes>&&... operands) const {
    using Call = CallPerElement<B, F, Nodes::dtype...>;
    return combine<Call::result>(Call{f}, std::move(operands)...);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Applies a pure function to each set of elements; it may be called more than once for one, and from any thread.
template <class F, detail::TensorArg... X>
  requires(sizeof...(X) > 0)
[[nodiscard]] constexpr auto map(F f, X&&... operands) {
  return detail::dispatch(detail::Map<F>{{}, std::move(f)}, TENET_FORWARD(operands)...);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
