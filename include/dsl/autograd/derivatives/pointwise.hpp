// From the `derivative` beside a pointwise op to a kernel that reads only what it needs.
#pragma once
#include "../../ops/pointwise/derivative.hpp"
#include "../tape.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class Op, int Operand> struct OperandGradient {
  static constexpr std::string_view name = Op::name;
  template <ScalarType...> static constexpr bool may_fail = false;
  Op op;
  template <class... V> TENET_LANE auto apply(V... values) const { return operand_gradient<Operand>(op, values...); }
};

/// What is known of the derivative for one operand of an op whose operands stand at these places.
template <class Op, bool Complex, int Operand, int... Place> struct DerivativeFacts {
  static constexpr ScalarType S = Complex ? c64 : f32;
  static constexpr int result = -1, none = -2;

  static constexpr bool is_mask(int place) { return place >= 0 && Op::signature.role(to_size(place)) == Role::mask; }
  template <int At, int Without>
  using LanesAt = std::conditional_t<At == Without, Withheld, Lanes<is_mask(At) ? boolean : S, 1>>;
  template <int Without>
  static constexpr bool works_without =
      HasDerivative<Operand, Op, Lanes<S, 1>, LanesAt<result, Without>, LanesAt<Place, Without>...>;

  static constexpr bool passes_on = PassesOn<Operand, Op, LanesAt<Place, none>...>,
                        exists = passes_on || works_without<none>;
  template <int At> static constexpr bool reads = exists && !passes_on && !works_without<At>;
};

/// Records the gradient of that operand.
template <class Op, class OpTape, int Operand, int... Place> class PointwiseFlow {
 public:
  template <class X>
  static void add(Op const& /*op*/, OpTape& /*tape*/, X const& /*input*/, auto const&... /*operands*/) {}

  template <Differentiable X> static void add(Op const& op, OpTape& tape, X const& input, auto const&... operands) {
    static_assert(Facts::exists || Facts::is_mask(Operand),
                  "tenet: no derivative() of this op fits an operand; mend it, or declare no differentiable_results");
    if constexpr (Facts::passes_on) {
      tape.flow(input, passed_on);
    } else if constexpr (Op::saves_slope) {
      tape.flow(
          input, [](auto const& grad, auto const& slope) { return grad * slope; },
          gradient(op, 1, 0, OpTape::widened(operands)...));
    } else if constexpr (Facts::exists) {
      if (!input.requires_grad()) return;
      tape.flow(
          input, [op](auto const&... values) { return gradient(op, values...); }, result_if_read(op, tape, operands...),
          if_read<Place>(operands)...);
    }
  }

 private:
  using Facts = DerivativeFacts<Op, is_complex(OpTape::dtype), Operand, Place...>;
  static constexpr ScalarType S = OpTape::dtype;

  static constexpr ScalarType dtype_at(int place) { return Facts::is_mask(place) ? boolean : S; }

  /// A 16-bit operand is widened within the kernel, if its dtype is known.
  template <int At, class X> static auto if_read([[maybe_unused]] X const& value) {
    if constexpr (!Facts::template reads<At>) return 0;
    else if constexpr (FloatingLike<X> && !OpTape::is_erased)
      return OpTape::template as < compute_dtype(X::dtype()) == S ? X::dtype() : S > (value);
    else return OpTape::template as<dtype_at(At)>(value);
  }

  static auto result_if_read([[maybe_unused]] Op const& op, OpTape const& tape,
                             [[maybe_unused]] auto const&... operands) {
    if constexpr (Facts::template reads<Facts::result> && !Op::is_exact) return tape.unrounded(op, operands...);
    else return if_read<Facts::result>(tape.result);
  }

  static auto gradient(Op const& op, auto const& grad, auto const& y, auto const&... x) {
    return Access::adopt<typename OpTape::Value>(evaluate<OpTape::backend>(
        combine<S>(OperandGradient<Op, Operand>{op}, lazy<S>(grad), lazy<S>(y), lazy<dtype_at(Place)>(x)...)));
  }

  template <ScalarType Dtype, class X> static auto lazy(X const& value) {
    if constexpr (TensorKind<X>) return promoted<Dtype>(Access::lazy(value));
    else return constant<Dtype>(value);
  }
};

template <int... Place, class Op, class OpTape>
void derive_each(std::integer_sequence<int, Place...> /*places*/, Op const& op, OpTape& tape, auto const&... operands) {
  (PointwiseFlow<Op, OpTape, Place, Place...>::add(op, tape, operands, operands...), ...);
}

template <class Op, class OpTape, class... Operands>
  requires Op::is_pointwise
void derive(Op op, OpTape& tape, Operands const&... operands) {
  op.prepare(DtypeTag<OpTape::dtype>{}, as_prepared(operands)...);
  derive_each(std::make_integer_sequence<int, sizeof...(Operands)>{}, op, tape, operands...);
}

// The forward rules of those that take complex numbers apart, or make them.

template <class T> auto tangent(Abs, auto const& y, T const& x, T const& dx) {
  auto const is_zero = (plain(y) == 0).eval();
  return where(is_zero, 0, real(conj(x / where(is_zero, 1, y).template to<T::dtype()>()) * dx));
}

auto tangent(Angle, auto const& /*y*/, auto const& x, auto const& dx) {
  auto const is_zero = (plain(x) == 0).eval();
  return where(is_zero, 0, imag(dx / where(is_zero, 1, x)));
}

auto expansion(Polar, auto const& length, auto const& angle) {
  if constexpr (TensorKind<decltype(angle)>) return make_complex(length * cos(angle), length * sin(angle));
  else return make_complex(length * std::cos(angle), length * std::sin(angle));
}

}  // namespace tenet::detail::inline TENET_TARGET
