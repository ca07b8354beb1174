// Complex lanes: one vector of real parts and one of imaginary parts.
#pragma once
#include <complex>

#include "lane.hpp"

namespace tenet::detail::inline TENET_TARGET::lane {

template <class V> struct Complex {
  using value_type = typename V::value_type;
  static constexpr int lanes = V::lanes;
  static constexpr bool is_complex = true;
  V re, im;

  Complex() = default;
  TENET_LANE Complex(V real, V imag) : re{real}, im{imag} {}
  template <class U>
    requires std::is_arithmetic_v<U>
  TENET_LANE Complex(U real) : re{real}, im{0} {}

  TENET_LANE static Complex load(std::complex<value_type> const* from) {
    Complex z;
    V::load_pairs(reinterpret_cast<value_type const*>(from), z.re, z.im);
    return z;
  }
  TENET_LANE void store(std::complex<value_type>* to) const {
    V::store_pairs(reinterpret_cast<value_type*>(to), re, im);
  }

  friend TENET_LANE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend TENET_LANE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend TENET_LANE Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend TENET_LANE Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  // Smith's method: dividing through by the larger part keeps the denominator in range.
  friend TENET_LANE Complex operator/(Complex a, Complex b) {
    V const room = least(headroom_scale(a), headroom_scale(b));
    a = scaled_by(a, room);
    b = scaled_by(b, room);
    auto const wide = fabs(b.re) >= fabs(b.im);
    V const large = blend(wide, b.re, b.im), small = blend(wide, b.im, b.re);
    V const ratio = blend(large == 0, V{0}, small / large), scale = large + small * ratio;
    V const first = blend(wide, a.re, a.im), second = blend(wide, a.im, a.re), cross = second - first * ratio;
    return {(first + second * ratio) / scale, blend(wide, cross, -cross) / scale};
  }
  friend TENET_LANE Mask<lanes> operator==(Complex a, Complex b) { return (a.re == b.re) & (a.im == b.im); }
  friend TENET_LANE Mask<lanes> operator!=(Complex a, Complex b) { return ~(a == b); }
};

template <class V> TENET_LANE Complex<V> blend(Mask<V::lanes> mask, Complex<V> yes, Complex<V> no) {
  return {blend(mask, yes.re, no.re), blend(mask, yes.im, no.im)};
}
template <class V> TENET_LANE Complex<V> multiply_add(Complex<V> a, Complex<V> b, Complex<V> c) {
  return {multiply_add(a.re, b.re, multiply_add(-a.im, b.im, c.re)),
          multiply_add(a.re, b.im, multiply_add(a.im, b.re, c.im))};
}
template <class V> TENET_LANE Mask<V::lanes> is_nan(Complex<V> z) { return is_nan(z.re) | is_nan(z.im); }
template <class V> TENET_LANE Mask<V::lanes> is_infinite(Complex<V> z) { return is_infinite(z.re) | is_infinite(z.im); }
template <class V> TENET_LANE V magnitude(Complex<V> z) { return hypot(z.re, z.im); }

/// The real part, to compare: it carries no derivatives.
template <class V> TENET_LANE V real_value(Complex<V> z) { return z.re; }
template <class T, int N> TENET_LANE Vec<T, N> real_value(Vec<T, N> x) { return x; }

/// The larger part's size, which is near the magnitude and cannot overflow.
template <class V> TENET_LANE V largest_part(Complex<V> z) { return greatest(fabs(z.re), fabs(z.im)); }
template <class T, int N> TENET_LANE Vec<T, N> largest_part(Vec<T, N> x) { return fabs(x); }

/// z times a real factor, part by part, so that an infinite part makes no NaN of the other.
template <class V> TENET_LANE Complex<V> scaled_by(Complex<V> z, V factor) { return {z.re * factor, z.im * factor}; }
template <class T, int N> TENET_LANE Vec<T, N> scaled_by(Vec<T, N> x, Vec<T, N> factor) { return x * factor; }

/// A quarter where z is so large that a sum of its parts could overflow, and otherwise 1.
template <class V> TENET_LANE V headroom_scale(Complex<V> z) {
  return blend(largest_part(z) > highest<typename V::value_type> / 4, V{0.25}, V{1});
}

template <class V> TENET_LANE Complex<V> polar(V length, V angle) {
  return {length * cos(angle), blend(angle == 0, angle, length * sin(angle))};
}

// The length may overflow though the parts do not.
template <class V> TENET_LANE Complex<V> exp(Complex<V> z) {
  V const length = exp(z.re);
  if (!any_lane(is_infinite(length))) return polar(length, z.im);
  V const root = exp(z.re * 0.5);
  Complex<V> const part = polar(blend(is_infinite(length), root, length), z.im);
  return {blend(is_infinite(length), part.re * root, part.re),
          blend(is_infinite(length) & (part.im != 0), part.im * root, part.im)};
}

// Near the unit circle the magnitude has lost the digits that its logarithm needs.
template <class V> TENET_LANE Complex<V> log(Complex<V> z) {
  V const large = largest_part(z), small = least(fabs(z.re), fabs(z.im)), scale = headroom_scale(z);
  auto const is_near = (large > 0.7) & (large < 1.3);
  V length = log(magnitude(scaled_by(z, scale))) + blend(scale == 1, V{0}, V{1.3862943611198906});
  if (any_lane(is_near))
    length = blend(is_near, log1p(blend(is_near, multiply_add(small, small, (large - 1) * (large + 1)), V{0})) * 0.5,
                   length);
  return {length, atan2(z.im, z.re)};
}

template <class V> TENET_LANE Complex<V> sqrt(Complex<V> z) {
  V const scale = headroom_scale(z), half = scale * 0.5;
  V const large = sqrt(magnitude(scaled_by(z, scale)) * 0.5 + fabs(z.re) * half) * blend(scale == 1, V{1}, V{2});
  V const small = blend(large == 0, V{0}, fabs(z.im) / (large + large));
  auto const right = z.re >= 0;
  return {blend(right, large, small), copysign(blend(right, small, large), z.im)};
}

template <class V> TENET_LANE Complex<V> sin(Complex<V> z) { return {sin(z.re) * cosh(z.im), cos(z.re) * sinh(z.im)}; }
template <class V> TENET_LANE Complex<V> cos(Complex<V> z) { return {cos(z.re) * cosh(z.im), -sin(z.re) * sinh(z.im)}; }
template <class V> TENET_LANE Complex<V> sinh(Complex<V> z) { return {sinh(z.re) * cos(z.im), cosh(z.re) * sin(z.im)}; }
template <class V> TENET_LANE Complex<V> cosh(Complex<V> z) { return {cosh(z.re) * cos(z.im), sinh(z.re) * sin(z.im)}; }
// Dividing sinh by cosh directly would overflow, so both are first scaled by cosh(re).
template <class V> TENET_LANE Complex<V> tanh(Complex<V> z) {
  V const t = tanh(z.re), s = sin(z.im), c = cos(z.im), sech = V{1} / cosh(z.re), scale = c * c + t * t * s * s;
  return {t / scale, s * c * sech * sech / scale};
}
template <class V> TENET_LANE Complex<V> tanh_slope(Complex<V> z) {
  Complex<V> const small = exp(blend(z.re < 0, z, -z) * 2);
  return small * 4 / ((small + 1) * (small + 1));
}
template <class V> TENET_LANE Complex<V> tan(Complex<V> z) {
  Complex<V> const turned = tanh(Complex<V>{-z.im, z.re});
  return {turned.im, -turned.re};
}
/// z to a whole power, by squaring.
template <class V> TENET_LANE Complex<V> whole_power(Complex<V> z, V exponent) {
  Complex<V> result = 1, factor = blend(exponent < 0, Complex<V>{1} / z, z);
  for (V bits = fabs(exponent); any_lane(bits != 0); bits = trunc(bits * 0.5), factor = factor * factor)
    result = blend(trunc(bits * 0.5) != bits * 0.5, result * factor, result);
  return result;
}

// Going through the logarithm magnifies its rounding, so the length does not under a real exponent, and nothing does
// under a small whole one.
template <class V> TENET_LANE Complex<V> pow(Complex<V> base, Complex<V> exponent) {
  using Z = Complex<V>;
  auto const is_real = exponent.im == 0,
             is_whole = is_real & (trunc(exponent.re) == exponent.re) & (fabs(exponent.re) <= 1024);
  Z const whole = whole_power(base, blend(is_whole, exponent.re, V{0}));
  auto const is_done = is_whole & (largest_part(whole) < infinity<typename V::value_type>);
  if (!any_lane(~is_done)) return whole;
  Z const logarithm = exponent * log(base);
  V const length = pow(magnitude(base), exponent.re);
  Z general = blend(is_real & ~is_infinite(length) & (length > 0), polar(length, logarithm.im), exp(logarithm));
  general = blend((base == 0) & (exponent.re > 0), Z{0}, general);
  return blend(is_done, whole, blend(exponent == 1, base, blend(exponent == 2, base * base, general)));
}

}  // namespace tenet::detail::inline TENET_TARGET::lane
