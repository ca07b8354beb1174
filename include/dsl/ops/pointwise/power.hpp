// Powers. A small whole or half exponent that is given as a number takes a few multiplications.
#pragma once
#include "complex.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class V> TENET_LANE V integer_power(V base, V exponent) {
  V result = 1, factor = base;
  for (V bits = blend(exponent < 0, V{0}, exponent); any_lane(bits != 0); bits = bits >> 1, factor = factor * factor)
    result = blend((bits & 1) != 0, result * factor, result);
  V const inverse = blend(magnitude(base) == 1, blend((exponent & 1) != 0, base, V{1}), V{0});
  return blend(exponent < 0, inverse, result);
}

/// x to the power of `halves` / 2, which is at least 1. Each product's rounding error is carried along.
template <class V> TENET_HD V compensated_power(V x, int halves) {
  V high = x, low = 0;
  auto const multiply = [&](V by_high, V by_low) TENET_INLINE_LAMBDA {
    V const product = high * by_high;
    low = multiply_add(low, by_high, multiply_add(high, by_low, multiply_add(high, by_high, -product)));
    high = product;
  };
  int bit = 2;
  while (2 * bit <= halves) bit *= 2;
  while ((bit /= 2) >= 2) {
    multiply(high, low);
    if ((halves & bit) != 0) multiply(x, 0);
  }
  if (halves % 2 != 0) multiply(sqrt(x), 0);
  return blend((low != 0) & (fabs(low) < fabs(high)), high + low, high);
}

/// As the base of a root, -0 and -inf count as positive.
template <class V> TENET_LANE V as_radicand(V x) { return blend(is_infinite(x) | (x == 0), fabs(x), x); }

template <class V> TENET_HD TENET_NOINLINE_ON_HOST V rarer_power(V x, int halves) {
  int const size = halves < 0 ? -halves : halves;
  if (size % 2 != 0) x = as_radicand(x);
  V power = 1;
  if (size > 8) {
    power = compensated_power(x, size);
  } else {
    for (int left = size; left >= 2; left -= 2) power = power * x;
    if (size % 2 != 0) power = power * sqrt(x);
  }
  if (halves >= 0) return power;
  // The inverse may be in range though the power is not.
  auto const is_lost =
      ((fabs(power) < lane::least_normal<typename V::value_type>) | is_infinite(power)) & (x != 0) & ~is_infinite(x);
  return any_lane(is_lost) ? blend(is_lost, pow(x, V{halves * 0.5}), V{1} / power) : V{1} / power;
}

/// x to the power of `halves` / 2.
template <class V> TENET_LANE V power_by_products(V x, int halves) {
  switch (halves) {
    case -4: return (V{1} / x) * (V{1} / x);
    case -2: return V{1} / x;
    case -1: return V{1} / sqrt(as_radicand(x));
    case 1: return sqrt(as_radicand(x));
    case 2: return x;
    case 4: return x * x;
    case 6: return x * x * x;
    case 8: return (x * x) * (x * x);
    default: return rarer_power(x, halves);
  }
}

struct Pow : Pointwise<Pow> {
  static constexpr std::string_view name = "pow";
  static constexpr Signature signature = pointwise(domain::any);
  static constexpr Effort effort = Effort::function;
  int halves = 0;  // twice the exponent, if products will do

  template <ScalarType S, class Exponent>
  constexpr void prepare(DtypeTag<S> /*dtype*/, auto const& /*base*/, Exponent const& exponent) {
    if constexpr (std::is_same_v<Exponent, Scalar>) {
      double const twice = 2 * exponent.template to<double>(), limit = lane::has_fma ? 64 : 6;
      if (category(S) == Category::integer && twice < 0)
        TENET_OR_TRAP(fail<ValueError>(
            name, {"an integer cannot be raised to the negative power ", exponent, "; use a floating exponent"}));
      refuse_wrapping<S>(name, exponent);
      if (twice >= -limit && twice <= limit && twice == static_cast<int>(twice)) halves = static_cast<int>(twice);
    }
  }
  template <class V> TENET_LANE V apply(V a, V b) const {
    if constexpr (std::is_same_v<typename V::value_type, bool>) return a | ~b;
    else if constexpr (lane::Integral<V>) return integer_power(a, b);
    else return raised(a, b, halves);
  }
  template <class V> TENET_LANE V derivative(Wrt<0>, V grad, V a, V b) const {
    return blend(b == 0, V{0}, grad * (b * raised(a, b - 1, halves - 2)));
  }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V a, V b, V y) {
    return blend((a == 0) & (real_value(b) >= 0), V{0}, grad * (y * log(a)));
  }

 private:
  template <class V> [[nodiscard]] TENET_LANE V raised(V base, V exponent, [[maybe_unused]] int twice) const {
    if constexpr (lane::Floating<V>)
      if (halves != 0) [[likely]]
        return power_by_products(base, twice);
    return pow(base, exponent);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// a to the power of b.
TENET_BINARY(pow, Pow)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet {
using tenet_functions::pow;
}  // namespace tenet

namespace tenet::detail::base {

template <class Self> struct PowerMembers {
  TENET_MEMBER(pow)
};

}  // namespace tenet::detail::base
