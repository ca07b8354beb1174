// Pointwise ops on Halves and Duals. A Dual's tangents follow from the `derivative` beside each op.
#pragma once
#include "../ops/pointwise/activation.hpp"
#include "../ops/pointwise/derivative.hpp"
#include "../ops/pointwise/division.hpp"
#include "../ops/pointwise/exponential.hpp"
#include "../ops/pointwise/power.hpp"
#include "../ops/pointwise/rounding.hpp"
#include "../ops/pointwise/selection.hpp"
#include "../ops/pointwise/trigonometry.hpp"
#include "cells.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

/// A cell that divides by multiplying with the inverse, so that slopes with one divisor share one division.
template <class V> struct Inverting : Operators<Inverting<V>, V::lanes> {
  using value_type = typename V::value_type;
  static constexpr bool is_complex = V::is_complex;
  V value;

  TENET_INLINE constexpr explicit Inverting(V const& given) : value{given} {}
  template <class U>
    requires std::is_arithmetic_v<U>
  TENET_INLINE constexpr Inverting(U number) : value{number} {}
};

template <class C> inline constexpr bool is_inverting = false;
template <class V> inline constexpr bool is_inverting<Inverting<V>> = true;

template <class C>
concept Compound = is_dual<C> || is_halves<C> || is_inverting<C>;

template <class C> TENET_INLINE constexpr auto const& outer_value(C const& x) {
  if constexpr (is_dual<C> || is_inverting<C>) return x.value;
  else return x;
}

/// Adds what one operand contributes to the tangents of y.
template <int Operand, class Op, class D, class X, class... V>
TENET_INLINE constexpr void add_share([[maybe_unused]] Op const& op, [[maybe_unused]] D& y, [[maybe_unused]] X const& x,
                                      [[maybe_unused]] V const&... values) {
  if constexpr (is_dual<X>) {
    if (x.live == 0) return;
    // An op that chooses must drop the other side's tangent, which may be NaN, and not multiply it by zero.
    constexpr bool by_slope = Op::use != Use::selects && !Op::is_exact && !PassesOn<Operand, Op, V...>;
    using Slope = Inverting<typename D::Value>;
    typename D::Value slope = 1;
    if constexpr (by_slope) slope = operand_gradient<Operand>(op, Slope{1}, Slope{y.value}, Slope{values}...).value;
    repeat<D::inputs>([&](int k) TENET_INLINE_LAMBDA {
      if (!x.depends_on(k)) return;
      auto& total = y.tangents[k];
      if constexpr (by_slope) {
        auto factor = slope;
        // What has been clamped, say, stands still, however steep or undefined the next op is there.
        if constexpr (!Op::is_arithmetic)
          factor = blend((x.tangents[k] == 0) & (is_infinite(slope) | is_nan(slope)), decltype(slope){0}, slope);
        total = y.depends_on(k) ? multiply_add(factor, x.tangents[k], total) : factor * x.tangents[k];
      } else {
        auto const share = operand_gradient<Operand>(op, x.tangents[k], y.value, values...);
        total = y.depends_on(k) ? total + share : share;
      }
    });
    y.live |= x.live;
  }
}

/// An op's result on cells of one type, and masks.
template <class Op, class... C> TENET_INLINE constexpr auto applied(Op const& op, C const&... x);

template <class Op, class... C> TENET_INLINE constexpr auto with_tangents(Op const& op, C const&... x) {
  CommonCell<C...> y{applied(op, outer_value(x)...)};
  [&]<int... Operand>(std::integer_sequence<int, Operand...>) TENET_INLINE_LAMBDA {
    (add_share<Operand>(op, y, x, outer_value(x)...), ...);
  }(std::make_integer_sequence<int, sizeof...(C)>{});
  return y;
}

/// Inlining so many tangents would cost more to compile than it saves.
template <class Op, class... C> TENET_NOINLINE_ON_HOST constexpr auto with_many_tangents(Op const& op, C const&... x) {
  return with_tangents(op, x...);
}

template <class Op, class... C> TENET_INLINE constexpr auto applied(Op const& op, C const&... x) {
  if constexpr ((is_inverting<C> || ...)) {
    auto const value = applied(op, outer_value(x)...);
    if constexpr (Op::differentiable_results == 0) return value;
    else return Inverting<Bare<decltype(value)>>{value};
  } else if constexpr ((is_dual<C> || ...)) {
    if constexpr (Op::differentiable_results == 0) return applied(op, outer_value(x)...);
    else if constexpr (((work_of<C> > 24) || ...)) return with_many_tangents(op, x...);
    else return with_tangents(op, x...);
  } else if constexpr ((is_halves<C> || ...)) {
    return from_halves(op.apply(half_of<0>(x)...), op.apply(half_of<1>(x)...));
  } else {
    return op.apply(x...);
  }
}

template <class V> TENET_INLINE constexpr auto applied(Div /*op*/, Inverting<V> const& a, Inverting<V> const& b) {
  return Inverting<V>{a.value * (V{1} / b.value)};
}

struct MultiplyAdd : Pointwise<MultiplyAdd> {
  static constexpr bool is_arithmetic = true;
  template <class V> TENET_LANE static V apply(V a, V b, V c) { return multiply_add(a, b, c); }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, Unused, V b, Unused) { return grad * b; }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V a, Unused, Unused) { return grad * a; }
  static PassedOn derivative(Wrt<2>, Unused, Unused, Unused, Unused);
};

// The primitives of lanes, so that a derivative's body can be differentiated in its turn.

template <Compound C> TENET_INLINE constexpr C multiply_add(C const& a, C const& b, C const& c) {
  return applied(MultiplyAdd{}, a, b, c);
}
template <Compound C> TENET_INLINE constexpr C blend(Mask<C::lanes> mask, C const& yes, C const& no) {
  return applied(Where{}, mask, yes, no);
}
template <Compound C> TENET_INLINE constexpr auto real_value(C const& x) {
  if constexpr (is_halves<C>) return x;
  else return real_value(x.value);
}
// Unlike `abs`, this takes the side at zero that a test for `x < 0` takes.
template <Compound C> TENET_INLINE constexpr C fabs(C const& x) { return blend(x < 0, -x, x); }
template <Compound C> TENET_INLINE constexpr C erfc_of_size(C const& x) { return applied(Erfc{}, x); }
template <Compound C> TENET_INLINE constexpr C tanh_slope(C const& x) {
  C const small = applied(Exp{}, blend(real_value(x) < 0, x, -x) * 2);
  return small * 4 / ((small + 1) * (small + 1));
}

#define TENET_PRIMITIVE(function, Op)                                     \
  template <Compound C, std::same_as<C>... More>                          \
  TENET_INLINE constexpr auto function(C const& x, More const&... more) { \
    return applied(Op{}, x, more...);                                     \
  }
TENET_PRIMITIVE(acos, Acos)
TENET_PRIMITIVE(acosh, Acosh)
TENET_PRIMITIVE(asin, Asin)
TENET_PRIMITIVE(asinh, Asinh)
TENET_PRIMITIVE(atan, Atan)
TENET_PRIMITIVE(atan2, Atan2)
TENET_PRIMITIVE(atanh, Atanh)
TENET_PRIMITIVE(ceil, Ceil)
TENET_PRIMITIVE(copysign, Copysign)
TENET_PRIMITIVE(cos, Cos)
TENET_PRIMITIVE(cosh, Cosh)
TENET_PRIMITIVE(erf, Erf)
TENET_PRIMITIVE(erfc, Erfc)
TENET_PRIMITIVE(exp, Exp)
TENET_PRIMITIVE(exp2, Exp2)
TENET_PRIMITIVE(expm1, Expm1)
TENET_PRIMITIVE(floor, Floor)
TENET_PRIMITIVE(fmod, Fmod)
TENET_PRIMITIVE(greatest, Maximum)
TENET_PRIMITIVE(hypot, Hypot)
TENET_PRIMITIVE(is_infinite, IsInf)
TENET_PRIMITIVE(is_nan, IsNan)
TENET_PRIMITIVE(least, Minimum)
TENET_PRIMITIVE(lgamma, Lgamma)
TENET_PRIMITIVE(log, Log)
TENET_PRIMITIVE(log10, Log10)
TENET_PRIMITIVE(log1p, Log1p)
TENET_PRIMITIVE(log2, Log2)
TENET_PRIMITIVE(logistic, Sigmoid)
TENET_PRIMITIVE(nearbyint, Round)
TENET_PRIMITIVE(pow, Pow)
TENET_PRIMITIVE(sin, Sin)
TENET_PRIMITIVE(sinh, Sinh)
TENET_PRIMITIVE(sqrt, Sqrt)
TENET_PRIMITIVE(tan, Tan)
TENET_PRIMITIVE(tanh, Tanh)
TENET_PRIMITIVE(trunc, Trunc)
#undef TENET_PRIMITIVE

}  // namespace tenet::detail::inline TENET_TARGET::fixed
