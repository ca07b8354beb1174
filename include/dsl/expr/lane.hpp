// Lanes: the values that op bodies compute on. A scalar is a one-lane vector; a backend may define wider ones.
#pragma once
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "../dtype/scalar.hpp"

namespace tenet::detail::inline TENET_TARGET::lane {

/// N values of type T. Integers wrap, a product is never contracted into a sum, and bools add as or.
template <class T, int N> struct Vec;

template <int N> using Mask = Vec<bool, N>;

// Constants, since device code cannot call numeric_limits.
template <class T> inline constexpr T highest = std::numeric_limits<T>::max();
template <class T> inline constexpr T least_normal = std::numeric_limits<T>::min();
template <class T> inline constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T> inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T> inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();

#if defined(__FMA__) || defined(__aarch64__)
inline constexpr bool has_fma = true;
#else
inline constexpr bool has_fma = false;
#endif

template <class V>
concept Floating = std::is_floating_point_v<typename V::value_type> && !V::is_complex;
template <class V>
concept Integral = std::is_integral_v<typename V::value_type>;
template <class V>
concept ComplexValued = V::is_complex;

/// Hides where a value came from, so that the compiler cannot fuse its multiplication with a later addition.
template <class T> TENET_LANE T rounded(T value) {
  if (std::is_constant_evaluated()) return value;
#if defined(__CUDA_ARCH__)
#elif defined(__FMA__) || defined(__FMA4__)
  if constexpr (sizeof(T) >= 16 || std::is_floating_point_v<T>) asm("" : "+v"(value));
  else asm("" : "+m"(value));
#elif defined(__aarch64__)
  asm("" : "+w"(value));
#endif
  return value;
}

template <class T> struct Vec<T, 1> {
  using value_type = T;
  static constexpr int lanes = 1;
  static constexpr bool is_complex = false;
  T raw;

  Vec() = default;
  template <class U>
    requires std::is_arithmetic_v<U>
  TENET_LANE Vec(U value) : raw{static_cast<T>(value)} {}

  template <class E> TENET_LANE static Vec load(E const* from) {
    if constexpr (std::is_same_v<E, bool>)
      if (!std::is_constant_evaluated()) return *reinterpret_cast<unsigned char const*>(from) != 0;
    return static_cast<T>(*from);
  }
  template <class E> TENET_LANE void store(E* to) const { *to = static_cast<E>(raw); }
  TENET_LANE static void load_pairs(T const* from, Vec& first, Vec& second) {
    first = from[0];
    second = from[1];
  }
  TENET_LANE static void store_pairs(T* to, Vec first, Vec second) {
    to[0] = first.raw;
    to[1] = second.raw;
  }
  /// 0, 1, 2, ... across the lanes.
  TENET_LANE static Vec iota() { return 0; }
  TENET_LANE T operator[](int /*lane*/) const { return raw; }

  // Integers go through an unsigned type of at least int's width, where overflow is defined.
  TENET_LANE auto wrapping() const {
    if constexpr (std::is_floating_point_v<T>) return raw;
    else return static_cast<std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>(+raw);
  }
  friend TENET_LANE Vec operator+(Vec a, Vec b) { return a.wrapping() + b.wrapping(); }
  friend TENET_LANE Vec operator-(Vec a, Vec b) { return a.wrapping() - b.wrapping(); }
  friend TENET_LANE Vec operator-(Vec a) { return -a.wrapping(); }
  friend TENET_LANE Vec operator*(Vec a, Vec b) {
    if constexpr (std::is_same_v<T, bool>) return a.raw && b.raw;
    else if constexpr (std::is_integral_v<T>) return a.wrapping() * b.wrapping();
#ifdef __CUDA_ARCH__
    else if (std::is_constant_evaluated()) return a.raw * b.raw;
    else if constexpr (std::is_same_v<T, float>) return __fmul_rn(a.raw, b.raw);
    else return __dmul_rn(a.raw, b.raw);
#else
    else return rounded(a.raw * b.raw);
#endif
  }
  friend TENET_LANE Vec operator/(Vec a, Vec b) { return a.raw / b.raw; }
  friend TENET_LANE Vec operator&(Vec a, Vec b) { return a.raw & b.raw; }
  friend TENET_LANE Vec operator|(Vec a, Vec b) { return a.raw | b.raw; }
  friend TENET_LANE Vec operator^(Vec a, Vec b) { return a.raw ^ b.raw; }
  friend TENET_LANE Vec operator<<(Vec a, Vec b) { return a.wrapping() << b.raw; }
  friend TENET_LANE Vec operator>>(Vec a, Vec b) { return a.raw >> b.raw; }
  friend TENET_LANE Vec operator~(Vec a) {
    if constexpr (std::is_same_v<T, bool>) return !a.raw;
    else return ~a.raw;
  }
  friend TENET_LANE Mask<1> operator==(Vec a, Vec b) { return a.raw == b.raw; }
  friend TENET_LANE Mask<1> operator!=(Vec a, Vec b) { return a.raw != b.raw; }
  friend TENET_LANE Mask<1> operator<(Vec a, Vec b) { return a.raw < b.raw; }
  friend TENET_LANE Mask<1> operator<=(Vec a, Vec b) { return a.raw <= b.raw; }
  friend TENET_LANE Mask<1> operator>(Vec a, Vec b) { return a.raw > b.raw; }
  friend TENET_LANE Mask<1> operator>=(Vec a, Vec b) { return a.raw >= b.raw; }
};

// The primitives. Op bodies call them unqualified, which also finds a backend's overloads for wider lanes.

template <class T> TENET_LANE Vec<T, 1> blend(Mask<1> mask, Vec<T, 1> yes, Vec<T, 1> no) {
  return mask.raw ? yes.raw : no.raw;
}
TENET_LANE bool any_lane(Mask<1> mask) { return mask.raw; }

template <class To, class From> TENET_LANE Vec<To, 1> convert(Vec<From, 1> x) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>)
    return truncate_to_bits(x.raw);
  else return x.raw;
}
template <class To, class From> TENET_LANE Vec<To, 1> reinterpret(Vec<From, 1> x) { return bit_cast<To>(x.raw); }

/// The whole product of the low 32 bits of each.
TENET_LANE Vec<std::uint64_t, 1> multiply_low_halves(Vec<std::uint64_t, 1> a, Vec<std::uint64_t, 1> b) {
  return (a & 0xFFFFFFFF) * (b & 0xFFFFFFFF);
}

/// `a * b + c`, rounded once where that is no slower.
template <class T> TENET_LANE Vec<T, 1> multiply_add(Vec<T, 1> a, Vec<T, 1> b, Vec<T, 1> c) {
#if defined(__CUDA_ARCH__) || defined(__FMA__) || defined(__aarch64__)
  if constexpr (std::is_floating_point_v<T>)
    if (!std::is_constant_evaluated()) return std::fma(a.raw, b.raw, c.raw);
#endif
  return a * b + c;
}

#define TENET_SCALAR_MATH(function) \
  template <class T> TENET_LANE Vec<T, 1> function(Vec<T, 1> x) { return std::function(x.raw); }
#define TENET_SCALAR_MATH_OF_TWO(function) \
  template <class T> TENET_LANE Vec<T, 1> function(Vec<T, 1> a, Vec<T, 1> b) { return std::function(a.raw, b.raw); }
TENET_SCALAR_MATH_OF_TWO(copysign)
TENET_SCALAR_MATH(floor)
TENET_SCALAR_MATH(ceil)
TENET_SCALAR_MATH(trunc)
TENET_SCALAR_MATH(nearbyint)
TENET_SCALAR_MATH_OF_TWO(fmod)
TENET_SCALAR_MATH(sqrt)
TENET_SCALAR_MATH_OF_TWO(pow)
TENET_SCALAR_MATH(exp)
TENET_SCALAR_MATH(exp2)
TENET_SCALAR_MATH(expm1)
TENET_SCALAR_MATH(log)
TENET_SCALAR_MATH(log2)
TENET_SCALAR_MATH(log10)
TENET_SCALAR_MATH(log1p)
TENET_SCALAR_MATH(sin)
TENET_SCALAR_MATH(cos)
TENET_SCALAR_MATH(tan)
TENET_SCALAR_MATH(asin)
TENET_SCALAR_MATH(acos)
TENET_SCALAR_MATH(atan)
TENET_SCALAR_MATH(sinh)
TENET_SCALAR_MATH(cosh)
TENET_SCALAR_MATH(tanh)
TENET_SCALAR_MATH(asinh)
TENET_SCALAR_MATH(acosh)
TENET_SCALAR_MATH(atanh)
TENET_SCALAR_MATH(erf)
TENET_SCALAR_MATH(erfc)
#undef TENET_SCALAR_MATH
#undef TENET_SCALAR_MATH_OF_TWO

template <class T> TENET_LANE Vec<T, 1> fabs(Vec<T, 1> x) {
  if (std::is_constant_evaluated()) return x.raw <= 0 ? 0 - x.raw : x.raw;
  return std::fabs(x.raw);
}

// These may set errno, for which the compiler would keep a call whose result nobody reads, as in `jacobian`.
template <class T> [[gnu::const]] TENET_HD TENET_NOINLINE T library_atan2(T y, T x) { return std::atan2(y, x); }
template <class T> [[gnu::const]] TENET_HD TENET_NOINLINE T library_hypot(T x, T y) { return std::hypot(x, y); }

template <class T> TENET_LANE Vec<T, 1> atan2(Vec<T, 1> y, Vec<T, 1> x) { return library_atan2(y.raw, x.raw); }

template <class T> TENET_LANE Vec<T, 1> hypot(Vec<T, 1> x, Vec<T, 1> y) {
  T const squares = multiply_add(x, x, y * y).raw;
  return squares > T{1e-30F} && squares < T{1e30F} ? std::sqrt(squares) : library_hypot(x.raw, y.raw);
}

// std::lgamma writes a global, which threads would race on. Every C library has these instead, but macOS declares them
// only on request, so they are named by their symbols.
double reentrant_lgamma(double x, int* sign) noexcept asm(TENET_QUOTE(__USER_LABEL_PREFIX__) "lgamma_r");
long double reentrant_lgamma(long double x, int* sign) noexcept asm(TENET_QUOTE(__USER_LABEL_PREFIX__) "lgammal_r");

template <class T> TENET_LANE Vec<T, 1> lgamma(Vec<T, 1> x) {
#ifdef __CUDA_ARCH__
  return std::lgamma(x.raw);
#else
  int sign = 0;
  // Between the negative poles the C library's double loses digits.
  if (std::is_same_v<T, double> && x.raw < 0) return reentrant_lgamma(static_cast<long double>(x.raw), &sign);
  return reentrant_lgamma(double{x.raw}, &sign);
#endif
}

/// erfc of a value that is not negative, which takes half the work.
template <class T> TENET_LANE Vec<T, 1> erfc_of_size(Vec<T, 1> size) { return erfc(size); }

/// 1 / cosh(x)², which is 1 - tanh(x)² without the cancelling.
template <class T, int N> TENET_LANE Vec<T, N> tanh_slope(Vec<T, N> x) {
  Vec<T, N> const small = exp(fabs(x) * -2);
  return small * 4 / ((small + 1) * (small + 1));
}

/// 1 / (1 + e^-x). As a primitive it has a slope where the exponential overflows.
template <class T, int N> TENET_LANE Vec<T, N> logistic(Vec<T, N> x) { return Vec<T, N>{1} / (exp(-x) + 1); }

// What follows from the primitives, for lanes of any width.

template <class T> using SignedBits = std::conditional_t<sizeof(T) == 4, std::int32_t, int64_t>;

template <class T, int N> TENET_LANE Mask<N> is_nan(Vec<T, N> x) {
  if constexpr (std::is_floating_point_v<T>) return x != x;
  else return false;
}
template <class T, int N> TENET_LANE Mask<N> is_infinite(Vec<T, N> x) {
  if constexpr (std::is_floating_point_v<T>) return fabs(x) == infinity<T>;
  else return false;
}
template <class T, int N> TENET_LANE Mask<N> has_sign(Vec<T, N> x) {
  if constexpr (std::is_floating_point_v<T>) return reinterpret<SignedBits<T>>(x) < 0;
  else if constexpr (std::is_signed_v<T>) return x < 0;
  else return false;
}
template <class T, int N> TENET_LANE Vec<T, N> magnitude(Vec<T, N> x) {
  if constexpr (std::is_floating_point_v<T>) return fabs(x);
  else if constexpr (std::is_signed_v<T>) return blend(x < 0, -x, x);
  else return x;
}
/// The greater value, or NaN if either is NaN.
template <class T, int N> TENET_LANE Vec<T, N> greatest(Vec<T, N> a, Vec<T, N> b) {
  return blend(is_nan(a), a, blend(a > b, a, b));
}
/// The lesser value, or NaN if either is NaN.
template <class T, int N> TENET_LANE Vec<T, N> least(Vec<T, N> a, Vec<T, N> b) {
  return blend(is_nan(a), a, blend(a < b, a, b));
}

}  // namespace tenet::detail::inline TENET_TARGET::lane
