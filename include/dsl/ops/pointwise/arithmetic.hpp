// The four operations and their close kin.
#pragma once
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct Add : Pointwise<Add> {
  static constexpr std::string_view name = "add";
  static constexpr Signature signature = pointwise(domain::any);
  static constexpr bool is_arithmetic = true;
  template <class V> TENET_LANE static V apply(V a, V b) { return a + b; }
  static PassedOn derivative(Wrt<0>, Unused, Unused, Unused);
  static PassedOn derivative(Wrt<1>, Unused, Unused, Unused);
};

struct Sub : Pointwise<Sub> {
  static constexpr std::string_view name = "sub";
  static constexpr Signature signature{
      .domain = domain::numeric, .promotes = true, .takes = Takes::expressions, .refuses_any_boolean = true};
  static constexpr bool is_arithmetic = true;
  template <class V> TENET_LANE static V apply(V a, V b) { return a - b; }
  static PassedOn derivative(Wrt<0>, Unused, Unused, Unused);
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, Unused, Unused) { return -grad; }
};

struct Mul : Pointwise<Mul> {
  static constexpr std::string_view name = "mul";
  static constexpr Signature signature = pointwise(domain::any);
  static constexpr bool is_arithmetic = true;
  template <class V> TENET_LANE static V apply(V a, V b) { return a * b; }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, Unused, V b) { return grad * b; }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V a, Unused) { return grad * a; }
};

struct Div : Pointwise<Div> {
  static constexpr std::string_view name = "div";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::division;
  static constexpr bool is_arithmetic = true;
  template <class V> TENET_LANE static V apply(V a, V b) { return a / b; }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, Unused, V b) { return grad / b; }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V a, V b) { return -grad * (a / b / b); }
};

struct Neg : Pointwise<Neg> {
  static constexpr std::string_view name = "neg";
  static constexpr Signature signature = pointwise(domain::numeric);
  static constexpr bool keeps_zero = true, is_arithmetic = true;
  template <class V> TENET_LANE static V apply(V x) { return -x; }
  template <class V> TENET_LANE static V derivative(V grad, Unused) { return -grad; }
};

struct Positive : Pointwise<Positive> {
  static constexpr std::string_view name = "positive";
  static constexpr Signature signature = pointwise(domain::numeric);
  static constexpr bool keeps_zero = true, is_arithmetic = true;
  template <class V> TENET_LANE static V apply(V x) { return x; }
  static PassedOn derivative(Unused, Unused);
};

template <class V> TENET_LANE V sign_of(V x) { return blend(x > 0, V{1}, blend(x < 0, V{-1}, V{0})); }

struct Abs : Pointwise<Abs, Yields::real> {
  static constexpr std::string_view name = "abs";
  static constexpr Signature signature = pointwise(domain::numeric);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static auto apply(V x) { return magnitude(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) {
    if constexpr (lane::ComplexValued<V>) {
      auto const length = blend(x == 0, decltype(x.re){1}, magnitude(x));
      return scaled_by(V{x.re / length, -x.im / length}, grad.re);
    } else {
      return grad * sign_of(x);
    }
  }
};

struct Sign : Pointwise<Sign> {
  static constexpr std::string_view name = "sign";
  static constexpr Signature signature = pointwise(domain::real);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return sign_of(x); }
  template <class V> TENET_LANE static V derivative(V /*grad*/, Unused) { return 0; }
};

struct Square : Pointwise<Square> {
  static constexpr std::string_view name = "square";
  static constexpr Signature signature = pointwise(domain::any, Lift::booleans_to_i64);
  static constexpr bool keeps_zero = true, is_arithmetic = true;
  template <class V> TENET_LANE static V apply(V x) { return x * x; }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad * (x + x); }
};

struct Reciprocal : Pointwise<Reciprocal> {
  static constexpr std::string_view name = "reciprocal";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::division;
  static constexpr bool is_arithmetic = true;
  template <class V> TENET_LANE static V apply(V x) { return V{1} / x; }
  template <class V> TENET_LANE static V derivative(V grad, Unused, V y) { return -grad * y * y; }
};

struct Copysign : Pointwise<Copysign> {
  static constexpr std::string_view name = "copysign";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V a, V b) { return copysign(a, b); }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, V a, V b) {
    return grad * sign_of(a) * copysign(V{1}, b);
  }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V /*grad*/, Unused, Unused) { return 0; }
};

struct Lerp : Pointwise<Lerp> {
  static constexpr std::string_view name = "lerp";
  static constexpr Signature signature = pointwise(domain::floating);
  template <class V> TENET_LANE static V apply(V start, V end, V weight) {
    // Starting from the nearer end makes weights 0 and 1 exact.
    V const span = end - start, result = blend(fabs(weight) < 0.5, start + weight * span, end - span * (V{1} - weight));
    if (!any_lane(is_infinite(span))) return result;
    return blend(is_infinite(span), start * (V{1} - weight) + end * weight, result);
  }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, Unused, Unused, V weight) {
    return grad * (V{1} - weight);
  }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, Unused, Unused, V weight) { return grad * weight; }
  template <class V> TENET_LANE static V derivative(Wrt<2>, V grad, V start, V end, Unused) {
    return grad * (end - start);
  }
};

// For ops that are built from others.
template <class Node, class B> auto operator+(Lazy<Node> a, B&& b) {
  return lazily(Add{}, std::move(a), TENET_FORWARD(b));
}
template <class Node, class B> auto operator-(Lazy<Node> a, B&& b) {
  return lazily(Sub{}, std::move(a), TENET_FORWARD(b));
}
template <class Node, class B> auto operator*(Lazy<Node> a, B&& b) {
  return lazily(Mul{}, std::move(a), TENET_FORWARD(b));
}
template <class Node, class B> auto operator/(Lazy<Node> a, B&& b) {
  return lazily(Div{}, std::move(a), TENET_FORWARD(b));
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The sum; on booleans, or.
TENET_BINARY(add, Add)
TENET_BINARY(operator+, Add)
/// The difference.
TENET_BINARY(sub, Sub)
TENET_BINARY(operator-, Sub)
/// The product; on booleans, and.
TENET_BINARY(mul, Mul)
TENET_BINARY(operator*, Mul)
/// The true quotient, which is floating even for integers.
TENET_BINARY(div, Div)
TENET_BINARY(operator/, Div)
/// The negation.
TENET_UNARY(neg, Neg)
TENET_UNARY(operator-, Neg)
/// The same values, as an expression.
TENET_UNARY(positive, Positive)
TENET_UNARY(operator+, Positive)
/// The absolute value, which is real.
TENET_UNARY(abs, Abs)
/// -1, 0 or 1; NaN gives 0.
TENET_UNARY(sign, Sign)
/// The square.
TENET_UNARY(square, Square)
/// One over each element.
TENET_UNARY(reciprocal, Reciprocal)
/// The magnitude of a with the sign of b.
TENET_BINARY(copysign, Copysign)
/// The point a fraction `weight` of the way from `start` to `end`.
template <detail::TensorArg A, detail::TensorArg B, detail::OperandArg W>
[[nodiscard]] constexpr auto lerp(A&& start, B&& end, W&& weight) {
  return detail::dispatch(detail::Lerp{}, TENET_FORWARD(start), TENET_FORWARD(end), TENET_FORWARD(weight));
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet {
using tenet_functions::abs, tenet_functions::copysign, tenet_functions::operator*, tenet_functions::operator+,
    tenet_functions::operator-, tenet_functions::operator/;
}  // namespace tenet

namespace tenet::detail::base {

template <class Self> struct ArithmeticMembers {
  TENET_MEMBER(add)
  TENET_MEMBER(sub)
  TENET_MEMBER(mul)
  TENET_MEMBER(div)
  TENET_UNARY_MEMBER(neg)
  TENET_UNARY_MEMBER(abs)
  TENET_UNARY_MEMBER(sign)
  TENET_UNARY_MEMBER(square)
  TENET_UNARY_MEMBER(reciprocal)
  TENET_MEMBER(copysign)
  TENET_MEMBER(lerp)
};

}  // namespace tenet::detail::base
