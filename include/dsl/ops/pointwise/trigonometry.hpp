// Circular and hyperbolic functions.
#pragma once
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct Sin : Pointwise<Sin> {
  static constexpr std::string_view name = "sin";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return sin(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad * cos(x); }
};

struct Cos : Pointwise<Cos> {
  static constexpr std::string_view name = "cos";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) { return cos(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return -grad * sin(x); }
};

struct Tan : Pointwise<Tan> {
  static constexpr std::string_view name = "tan";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return tan(x); }
  template <class V> TENET_LANE static V derivative(V grad, Unused, V y) { return grad * (y * y + 1); }
};

struct Asin : Pointwise<Asin> {
  static constexpr std::string_view name = "asin";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return asin(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad / sqrt((V{1} - x) * (x + 1)); }
};

struct Acos : Pointwise<Acos> {
  static constexpr std::string_view name = "acos";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) { return acos(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return -Asin::derivative(grad, x); }
};

struct Atan : Pointwise<Atan> {
  static constexpr std::string_view name = "atan";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return atan(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) {
    V const inverse = V{1} / x;
    return blend(fabs(x) > 1e9, grad * inverse * inverse, grad / (x * x + 1));
  }
};

struct Sinh : Pointwise<Sinh> {
  static constexpr std::string_view name = "sinh";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return sinh(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad * cosh(x); }
};

struct Cosh : Pointwise<Cosh> {
  static constexpr std::string_view name = "cosh";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) { return cosh(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad * sinh(x); }
};

struct Tanh : Pointwise<Tanh> {
  static constexpr std::string_view name = "tanh";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true, saves_slope = true;
  template <class V> TENET_LANE static V apply(V x) { return tanh(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad * tanh_slope(x); }
};

struct Asinh : Pointwise<Asinh> {
  static constexpr std::string_view name = "asinh";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return asinh(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad / hypot(x, V{1}); }
};

struct Acosh : Pointwise<Acosh> {
  static constexpr std::string_view name = "acosh";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) { return acosh(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad / (sqrt(x - 1) * sqrt(x + 1)); }
};

struct Atanh : Pointwise<Atanh> {
  static constexpr std::string_view name = "atanh";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return atanh(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad / ((V{1} - x) * (x + 1)); }
};

struct Atan2 : Pointwise<Atan2> {
  static constexpr std::string_view name = "atan2";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V a, V b) { return atan2(a, b); }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, V a, V b) {
    V const length = hypot(a, b);
    return blend(length == 0, V{0}, grad * (b / length) / length);
  }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V a, V b) {
    return -derivative(Wrt<0>{}, grad, b, a);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The sine.
TENET_UNARY(sin, Sin)
/// The cosine.
TENET_UNARY(cos, Cos)
/// The tangent.
TENET_UNARY(tan, Tan)
/// The inverse sine.
TENET_UNARY(asin, Asin)
/// The inverse cosine.
TENET_UNARY(acos, Acos)
/// The inverse tangent.
TENET_UNARY(atan, Atan)
/// The hyperbolic sine.
TENET_UNARY(sinh, Sinh)
/// The hyperbolic cosine.
TENET_UNARY(cosh, Cosh)
/// The hyperbolic tangent.
TENET_UNARY(tanh, Tanh)
/// The inverse hyperbolic sine.
TENET_UNARY(asinh, Asinh)
/// The inverse hyperbolic cosine.
TENET_UNARY(acosh, Acosh)
/// The inverse hyperbolic tangent.
TENET_UNARY(atanh, Atanh)
/// The angle of the point (b, a).
TENET_BINARY(atan2, Atan2)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet {
using tenet_functions::acos, tenet_functions::acosh, tenet_functions::asin, tenet_functions::asinh,
    tenet_functions::atan, tenet_functions::atan2, tenet_functions::atanh, tenet_functions::cos, tenet_functions::cosh,
    tenet_functions::sin, tenet_functions::sinh, tenet_functions::tan, tenet_functions::tanh;
}  // namespace tenet

namespace tenet::detail::base {

template <class Self> struct TrigonometryMembers {
  TENET_UNARY_MEMBER(sin)
  TENET_UNARY_MEMBER(cos)
  TENET_UNARY_MEMBER(tan)
  TENET_UNARY_MEMBER(asin)
  TENET_UNARY_MEMBER(acos)
  TENET_UNARY_MEMBER(atan)
  TENET_UNARY_MEMBER(sinh)
  TENET_UNARY_MEMBER(cosh)
  TENET_UNARY_MEMBER(tanh)
  TENET_UNARY_MEMBER(asinh)
  TENET_UNARY_MEMBER(acosh)
  TENET_UNARY_MEMBER(atanh)
  TENET_MEMBER(atan2)
};

}  // namespace tenet::detail::base
