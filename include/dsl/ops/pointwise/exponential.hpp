// Exponentials, logarithms, and the error and gamma functions.
#pragma once
#include "complex.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct Exp : Pointwise<Exp> {
  static constexpr std::string_view name = "exp";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) { return exp(x); }
  template <class V> TENET_LANE static V derivative(V grad, Unused, V y) { return grad * y; }
};

struct Exp2 : Pointwise<Exp2> {
  static constexpr std::string_view name = "exp2";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) { return exp2(x); }
  template <class V> TENET_LANE static V derivative(V grad, Unused, V y) { return grad * y * 0.6931471805599453; }
};

struct Expm1 : Pointwise<Expm1> {
  static constexpr std::string_view name = "expm1";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true, saves_slope = true;
  template <class V> TENET_LANE static V apply(V x) { return expm1(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad * exp(x); }
};

struct Log : Pointwise<Log> {
  static constexpr std::string_view name = "log";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) { return log(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad / x; }
};

struct Log2 : Pointwise<Log2> {
  static constexpr std::string_view name = "log2";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) { return log2(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad / x * 1.4426950408889634; }
};

struct Log10 : Pointwise<Log10> {
  static constexpr std::string_view name = "log10";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) { return log10(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad / x * 0.4342944819032518; }
};

struct Log1p : Pointwise<Log1p> {
  static constexpr std::string_view name = "log1p";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return log1p(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad / (x + 1); }
};

struct Sqrt : Pointwise<Sqrt> {
  static constexpr std::string_view name = "sqrt";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::root;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return sqrt(x); }
  template <class V> TENET_LANE static V derivative(V grad, Unused, V y) { return grad / (y + y); }
};

struct Rsqrt : Pointwise<Rsqrt> {
  static constexpr std::string_view name = "rsqrt";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::root;
  template <class V> TENET_LANE static V apply(V x) { return V{1} / sqrt(x); }
  template <class V> TENET_LANE static V derivative(V grad, Unused, V y) { return grad * -0.5 * y * y * y; }
};

struct Erf : Pointwise<Erf> {
  static constexpr std::string_view name = "erf";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return erf(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad * exp(-x * x) * 1.1283791670955126; }
};

struct Erfc : Pointwise<Erfc> {
  static constexpr std::string_view name = "erfc";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) { return erfc(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return -Erf::derivative(grad, x); }
};

/// Reflects a negative x, steps up by ten, and ends with the asymptotic series.
template <class V> TENET_LANE V digamma_of(V x) {
  constexpr double pi = 3.14159265358979323846;
  V z = blend(x < 0, V{1} - x, x), sum = blend(x < 0, V{-pi} / tan((x - nearbyint(x)) * pi), V{0});
  for (int step = 0; step < 10; ++step, z = z + 1) sum = sum - V{1} / z;
  V const r = V{1} / (z * z);
  V const series =
      ((((((r / 12 - 691.0 / 32760) * r + 1.0 / 132) * r - 1.0 / 240) * r + 1.0 / 252) * r - 1.0 / 120) * r +
       1.0 / 12) *
      r;
  return sum + log(z) - V{0.5} / z - series;
}

struct Lgamma : Pointwise<Lgamma> {
  static constexpr std::string_view name = "lgamma";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) { return lgamma(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad * digamma_of(x); }
};

struct Hypot : Pointwise<Hypot> {
  static constexpr std::string_view name = "hypot";
  static constexpr Signature signature = pointwise(domain::floating);
  static constexpr Effort effort = Effort::root;
  template <class V> TENET_LANE static V apply(V a, V b) { return hypot(a, b); }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, V a, Unused, V y) { return grad * (a / y); }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, Unused, V b, V y) { return grad * (b / y); }
};

struct Logaddexp : Pointwise<Logaddexp> {
  static constexpr std::string_view name = "logaddexp";
  static constexpr Signature signature = pointwise(domain::floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V a, V b) {
    return blend(is_infinite(a) & (a == b), a, greatest(a, b) + log1p(exp(-fabs(a - b))));
  }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, V a, V b) { return grad * logistic(a - b); }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V a, V b) { return grad * logistic(b - a); }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// e to the power of each element.
TENET_UNARY(exp, Exp)
/// 2 to the power of each element.
TENET_UNARY(exp2, Exp2)
/// exp(x) - 1, accurate near zero.
TENET_UNARY(expm1, Expm1)
/// The natural logarithm.
TENET_UNARY(log, Log)
/// The logarithm to base 2.
TENET_UNARY(log2, Log2)
/// The logarithm to base 10.
TENET_UNARY(log10, Log10)
/// log(1 + x), accurate near zero.
TENET_UNARY(log1p, Log1p)
/// The square root.
TENET_UNARY(sqrt, Sqrt)
/// One over the square root.
TENET_UNARY(rsqrt, Rsqrt)
/// The error function.
TENET_UNARY(erf, Erf)
/// 1 - erf(x), accurate for large x.
TENET_UNARY(erfc, Erfc)
/// The logarithm of the gamma function's magnitude.
TENET_UNARY(lgamma, Lgamma)
/// sqrt(a² + b²), without overflow on the way.
TENET_BINARY(hypot, Hypot)
/// log(exp(a) + exp(b)), without overflow on the way.
TENET_BINARY(logaddexp, Logaddexp)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet {
using tenet_functions::erf, tenet_functions::erfc, tenet_functions::exp, tenet_functions::exp2, tenet_functions::expm1,
    tenet_functions::hypot, tenet_functions::lgamma, tenet_functions::log, tenet_functions::log10,
    tenet_functions::log1p, tenet_functions::log2, tenet_functions::sqrt;
}  // namespace tenet

namespace tenet::detail::base {

template <class Self> struct ExponentialMembers {
  TENET_UNARY_MEMBER(exp)
  TENET_UNARY_MEMBER(exp2)
  TENET_UNARY_MEMBER(expm1)
  TENET_UNARY_MEMBER(log)
  TENET_UNARY_MEMBER(log2)
  TENET_UNARY_MEMBER(log10)
  TENET_UNARY_MEMBER(log1p)
  TENET_UNARY_MEMBER(sqrt)
  TENET_UNARY_MEMBER(rsqrt)
  TENET_UNARY_MEMBER(erf)
  TENET_UNARY_MEMBER(erfc)
  TENET_UNARY_MEMBER(lgamma)
  TENET_MEMBER(hypot)
  TENET_MEMBER(logaddexp)
};

}  // namespace tenet::detail::base
