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

template <class V> TENET_LANE Complex<V> exp(Complex<V> z) {
  V const length = exp(z.re);
  return {length * cos(z.im), blend(z.im == 0, z.im, length * sin(z.im))};
}
template <class V> TENET_LANE Complex<V> log(Complex<V> z) { return {log(magnitude(z)), atan2(z.im, z.re)}; }
template <class V> TENET_LANE Complex<V> sqrt(Complex<V> z) {
  V const large = sqrt(magnitude(z) * 0.5 + fabs(z.re) * 0.5);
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
template <class V> TENET_LANE Complex<V> tan(Complex<V> z) {
  Complex<V> const turned = tanh(Complex<V>{-z.im, z.re});
  return {turned.im, -turned.re};
}
template <class V> TENET_LANE Complex<V> pow(Complex<V> base, Complex<V> exponent) {
  using Z = Complex<V>;
  Z const general = blend((base == 0) & (exponent.re > 0), Z{0}, exp(exponent * log(base)));
  return blend(exponent == 0, Z{1}, blend(exponent == 1, base, blend(exponent == 2, base * base, general)));
}

}  // namespace tenet::detail::inline TENET_TARGET::lane
