// Powers, logarithms and special functions.
#pragma once
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct Exp : Pointwise<Exp> {
  static constexpr std::string_view name = "exp";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V x) { return exp(x); }
};

struct Exp2 : Pointwise<Exp2> {
  static constexpr std::string_view name = "exp2";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V x) { return exp2(x); }
};

struct Expm1 : Pointwise<Expm1> {
  static constexpr std::string_view name = "expm1";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V x) { return expm1(x); }
};

struct Log : Pointwise<Log> {
  static constexpr std::string_view name = "log";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V x) { return log(x); }
};

struct Log2 : Pointwise<Log2> {
  static constexpr std::string_view name = "log2";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V x) { return log2(x); }
};

struct Log10 : Pointwise<Log10> {
  static constexpr std::string_view name = "log10";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V x) { return log10(x); }
};

struct Log1p : Pointwise<Log1p> {
  static constexpr std::string_view name = "log1p";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V x) { return log1p(x); }
};

struct Sqrt : Pointwise<Sqrt> {
  static constexpr std::string_view name = "sqrt";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V x) { return sqrt(x); }
};

struct Rsqrt : Pointwise<Rsqrt> {
  static constexpr std::string_view name = "rsqrt";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V x) { return V{1} / sqrt(x); }
};

struct Erf : Pointwise<Erf> {
  static constexpr std::string_view name = "erf";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V x) { return erf(x); }
};

struct Erfc : Pointwise<Erfc> {
  static constexpr std::string_view name = "erfc";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V x) { return erfc(x); }
};

struct Lgamma : Pointwise<Lgamma> {
  static constexpr std::string_view name = "lgamma";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  template <class V> TENET_LANE static V apply(V x) { return lgamma(x); }
};

struct Hypot : Pointwise<Hypot> {
  static constexpr std::string_view name = "hypot";
  static constexpr Signature signature = pointwise(domain::floating);
  template <class V> TENET_LANE static V apply(V a, V b) { return hypot(a, b); }
};

struct Logaddexp : Pointwise<Logaddexp> {
  static constexpr std::string_view name = "logaddexp";
  static constexpr Signature signature = pointwise(domain::floating);
  template <class V> TENET_LANE static V apply(V a, V b) {
    return blend(is_infinite(a) & (a == b), a, greatest(a, b) + log1p(exp(-fabs(a - b))));
  }
};

template <class V> TENET_LANE V integer_power(V base, V exponent) {
  V result = 1, factor = base;
  for (V bits = blend(exponent < 0, V{0}, exponent); any_lane(bits != 0); bits = bits >> 1, factor = factor * factor)
    result = blend((bits & 1) != 0, result * factor, result);
  V const inverse = blend(magnitude(base) == 1, blend((exponent & 1) != 0, base, V{1}), V{0});
  return blend(exponent < 0, inverse, result);
}

struct Pow : Pointwise<Pow> {
  static constexpr std::string_view name = "pow";
  static constexpr Signature signature = pointwise(domain::any);
  using Pointwise::prepare;
  template <class Base> void prepare(ScalarType dtype, Base const& /*base*/, Scalar const& exponent) {
    if (category(dtype) == Category::integer && exponent.to<double>() < 0)
      fail<ValueError>(name,
                       {"an integer cannot be raised to the negative power ", exponent, "; use a floating exponent"});
  }
  template <class V> TENET_LANE static V apply(V a, V b) {
    if constexpr (std::is_same_v<typename V::value_type, bool>) return a | ~b;
    else if constexpr (lane::Integral<V>) return integer_power(a, b);
    else return pow(a, b);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::inline TENET_TARGET {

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
/// a to the power of b.
TENET_BINARY(pow, Pow)

}  // namespace tenet::inline TENET_TARGET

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
  TENET_MEMBER(pow)
};

}  // namespace tenet::detail::base
