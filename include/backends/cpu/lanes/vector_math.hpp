// Mathematical functions on SIMD lanes. A lane's result never depends on the other lanes.
#pragma once
#include <array>

#include "vector.hpp"

namespace tenet::detail::inline TENET_TARGET::lane {

template <class T, int N>
TENET_NOINLINE Vec<T, N> repair_lanes(Vec<T, N> result, Mask<N> unfit, auto exact, auto... arguments) {
  for (int i = 0; i < N; ++i)
    if (unfit[i]) result.raw[i] = exact(Vec<T, 1>{arguments[i]}...).raw;
  return result;
}

/// `result`, with the lanes that are not `fit` computed by the one-lane function instead.
template <class T, int N, class... More>
TENET_INLINE Vec<T, N> repaired(Vec<T, N> result, Mask<N> fit, auto exact, Vec<T, N> x, More... more) {
  return any_lane(~fit) ? repair_lanes(result, ~fit, exact, x, more...) : result;
}

/// An item of a table. Indexed directly, g++ would load and convert it on every pass of a loop.
template <auto const& Table, std::size_t At> inline constexpr double item_of = Table[At];

/// A polynomial, from its coefficients in rising order.
template <auto const& Coefficients, std::size_t From = 0, class T, int N>
TENET_INLINE Vec<T, N> polynomial(Vec<T, N> x) {
  Vec<T, N> const first = item_of<Coefficients, From>;
  if constexpr (From + 1 == Coefficients.size()) return first;
  else return multiply_add(polynomial<Coefficients, From + 1>(x), x, first);
}

// The polynomials interpolate, at Chebyshev points, (e^r - 1 - r) / r^2 for |r| < ln(2) / 2, and (sin r - r) / r^3 and
// (cos r - 1 + r^2 / 2) / r^4 in r^2 for |r| < pi / 4. Constants in parts add up to more digits than the type has.
template <class T> struct Constants;
template <> struct Constants<float> {
  static constexpr int fraction_bits = 23;
  static constexpr double exp_normal = 87, exp_limit = 105, angle_limit = 1e4;
  static constexpr std::array ln2{0.693359375, -2.12194440054690583e-4};
  static constexpr std::array half_pi{0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50};
  static constexpr std::array exp{0.5, 0.166665767, 0.0416665542, 0.00836323288, 0.00139262508};
  static constexpr std::array sin{-0.166666645, 0.00833272461, -0.000195828307};
  static constexpr std::array cos{0.0416666645, -0.00138882793, 2.45428711e-05};
  static constexpr std::array tanh{1.0, -0.333312668, 0.13110287};  // tanh(r) / r in r^2, for |r| < ln(2) / 4
};
template <> struct Constants<double> {
  static constexpr int fraction_bits = 52;
  static constexpr double exp_normal = 708, exp_limit = 746, angle_limit = 1e8;
  static constexpr std::array ln2{0x1.62e42feep-1, 0x1.a39ef35793c76p-33};
  static constexpr std::array half_pi{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
  static constexpr std::array exp{0.50000000000000011,    0.16666666666666669,    0.041666666666623824,
                                  0.008333333333330039,   0.0013888888917367081,  0.00019841269863171557,
                                  2.4801521057868204e-05, 2.7557268276905696e-06, 2.7620201591031547e-07,
                                  2.5100472505694996e-08};
  static constexpr std::array sin{-0.16666666666666666, 0.0083333333333306999,   -0.00019841269836385435,
                                  2.7557315910939e-06,  -2.5051092308431318e-08, 1.5915309183057952e-10};
  static constexpr std::array cos{0.041666666666666664,    -0.0013888888888887241, 2.480158729853226e-05,
                                  -2.7557317151858866e-07, 2.0876121534608454e-09, -1.1380868171449914e-11};
};

/// Adding this rounds to a whole number, and leaves that in the low bits.
template <class T> inline constexpr T rounder = T{3} * static_cast<T>(int64_t{1} << (Constants<T>::fraction_bits - 1));

/// 1 if the current mode rounds up, -1 if down, and otherwise 0. The compiler cannot work this out, but lifts it out of
/// a loop.
TENET_INLINE int rounding_lean() {
#ifdef __aarch64__
  float low = 0, high = 0;
  asm("frinti %s0, %s1" : "=w"(low) : "w"(1.5F));
  asm("frinti %s0, %s1" : "=w"(high) : "w"(2.5F));
  return static_cast<int>(low + high) - 4;
#else
  int low = 0, high = 0;
  asm("cvtss2si {%1, %0|%0, %1}" : "=r"(low) : "x"(1.5F));
  asm("cvtss2si {%1, %0|%0, %1}" : "=r"(high) : "x"(2.5F));
  return low + high - 4;
#endif
}

/// The whole number nearest to x * factor, in any rounding mode, plus `shift`, which is about the rounder. A
/// branch saves an addition, but keeps the compiler from sharing what follows between two calls.
template <bool Branches = true, class T, int N>
TENET_INLINE Vec<T, N> nearest_shifted(Vec<T, N> x, double factor, T shift = rounder<T>) {
#if TENET_REGISTER_BYTES == 64
  // Here an instruction can name its own mode.
  constexpr int mode = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
  Batch<T> const a = to_batch(x), b{static_cast<T>(factor)}, c{shift};
  if constexpr (std::is_same_v<T, float>) return from_batch<N>(Batch<T>{_mm512_fmadd_round_ps(a, b, c, mode)});
  else return from_batch<N>(Batch<T>{_mm512_fmadd_round_pd(a, b, c, mode)});
#else
  if (Branches && rounding_lean() == 0) [[likely]]
    return multiply_add(x, Vec<T, N>{factor}, Vec<T, N>{shift});
  return multiply_add(x, Vec<T, N>{factor}, Vec<T, N>{rounding_lean() * -0.5}) + shift;
#endif
}

/// The whole number in `shifted`, moved to the place of an exponent.
template <class T, int N> TENET_INLINE Vec<SignedBits<T>, N> exponent_bits(Vec<T, N> shifted) {
  return reinterpret<SignedBits<T>>(shifted) << Constants<T>::fraction_bits;
}

template <class T, int N> TENET_INLINE Vec<T, N> fabs(Vec<T, N> x) {
  return reinterpret<T>(reinterpret<SignedBits<T>>(x) & highest<SignedBits<T>>);
}
template <class T, int N> TENET_INLINE Vec<T, N> copysign(Vec<T, N> x, Vec<T, N> sign) {
  return reinterpret<T>(reinterpret<SignedBits<T>>(fabs(x)) |
                        (reinterpret<SignedBits<T>>(sign) & lowest<SignedBits<T>>));
}
// The lesser or greater of x and a limit. NaN stays, since x86 then gives xsimd's first argument, and NEON NaN.
template <class T, int N> TENET_INLINE Vec<T, N> at_most(Vec<T, N> x, double limit) {
  return from_batch<N>(xsimd::min(to_batch(x), to_batch(Vec<T, N>{limit})));
}
template <class T, int N> TENET_INLINE Vec<T, N> at_least(Vec<T, N> x, double limit) {
  return from_batch<N>(xsimd::max(to_batch(x), to_batch(Vec<T, N>{limit})));
}

/// Unlike `any_lane` of a comparison, this needs no mask in a vector register. NaN is not below.
template <class T, int N> TENET_INLINE bool all_below(Vec<T, N> x, double limit) {
  return xsimd::all(to_batch(x) < to_batch(Vec<T, N>{limit}));
}

// By the same rule as `at_most` these need to test only one argument for NaN.
template <class T, int N>
  requires(N > 1 && std::is_floating_point_v<T>)
TENET_INLINE Vec<T, N> greatest(Vec<T, N> a, Vec<T, N> b) {
  return blend(is_nan(a), a, from_batch<N>(xsimd::max(to_batch(b), to_batch(a))));
}
template <class T, int N>
  requires(N > 1 && std::is_floating_point_v<T>)
TENET_INLINE Vec<T, N> least(Vec<T, N> a, Vec<T, N> b) {
  return blend(is_nan(a), a, from_batch<N>(xsimd::min(to_batch(b), to_batch(a))));
}

// Only without a Mask between them does the compiler see one instruction in these.
template <class T, int N>
  requires(N > 1 && std::is_integral_v<T> && !std::is_same_v<T, bool>)
TENET_INLINE Vec<T, N> greatest(Vec<T, N> a, Vec<T, N> b) {
  return a.raw > b.raw ? a.raw : b.raw;
}
template <class T, int N>
  requires(N > 1 && std::is_integral_v<T> && !std::is_same_v<T, bool>)
TENET_INLINE Vec<T, N> least(Vec<T, N> a, Vec<T, N> b) {
  return a.raw < b.raw ? a.raw : b.raw;
}

template <class T, int N> TENET_INLINE Vec<T, N> sqrt(Vec<T, N> x) {
#ifdef __aarch64__
  // xsimd only refines an estimate there.
  if constexpr (std::is_same_v<T, float>) return from_batch<N>(Batch<T>{vsqrtq_f32(to_batch(x))});
#endif
  return from_batch<N>(xsimd::sqrt(to_batch(x)));
}

// Without SSE4, xsimd loses the sign of a zero result.
#define TENET_ROUNDING(function)                                           \
  template <class T, int N> TENET_INLINE Vec<T, N> function(Vec<T, N> x) { \
    Vec<T, N> const whole = from_batch<N>(xsimd::function(to_batch(x)));   \
    return register_bytes > 16 ? whole : copysign(whole, x);               \
  }
TENET_ROUNDING(floor)
TENET_ROUNDING(ceil)
TENET_ROUNDING(trunc)
TENET_ROUNDING(nearbyint)
#undef TENET_ROUNDING

// xsimd's function where it is accurate, and the C library's elsewhere.
#define TENET_FROM_XSIMD_WHERE(function, ...)                                \
  template <class T, int N> inline Vec<T, N> function(Vec<T, N> x) {         \
    Mask<N> const fit = __VA_ARGS__;                                         \
    Vec<T, N> const result = from_batch<N>(xsimd::function(to_batch(x)));    \
    return repaired(result, fit, [](auto one) { return function(one); }, x); \
  }
template <class T, int N> TENET_INLINE Mask<N> is_ordinary(Vec<T, N> x) { return (fabs(x) > 1e-30) & (fabs(x) < 1e30); }
TENET_FROM_XSIMD_WHERE(log, x >= least_normal<T>)
TENET_FROM_XSIMD_WHERE(log2, x >= least_normal<T>)
TENET_FROM_XSIMD_WHERE(log10, x >= least_normal<T>)
TENET_FROM_XSIMD_WHERE(acosh, (x >= 1) & (x < 1e30))
TENET_FROM_XSIMD_WHERE(acos, fabs(x) <= 1)

// The same for a function that is x itself near zero, where xsimd may lose a sign or a subnormal.
#define TENET_FROM_XSIMD_NEAR_X(function, ...)                                                       \
  template <class T, int N> inline Vec<T, N> function(Vec<T, N> x) {                                 \
    Mask<N> const fit = __VA_ARGS__;                                                                 \
    Vec<T, N> const result = blend(fabs(x) < 1e-20, x, from_batch<N>(xsimd::function(to_batch(x)))); \
    return repaired(result, fit, [](auto one) { return function(one); }, x);                         \
  }
TENET_FROM_XSIMD_NEAR_X(log1p, (x > -1) & (x < 1e30))
TENET_FROM_XSIMD_NEAR_X(asin, fabs(x) <= 1)
TENET_FROM_XSIMD_NEAR_X(atan, fabs(x) < 1e30)
TENET_FROM_XSIMD_NEAR_X(atanh, fabs(x) < 1)
#undef TENET_FROM_XSIMD_NEAR_X
#undef TENET_FROM_XSIMD_WHERE

template <class T, int N> inline Vec<T, N> asinh(Vec<T, N> x) {
  Vec<T, N> const size = fabs(x), square = x * x, result = copysign(log1p(size + square / (sqrt(square + 1) + 1)), x);
  return repaired(result, size < 1e18, [](auto one) { return asinh(one); }, x);
}

/// e^x as 2^n * (1 + rest).
template <class T, int N> struct Exponential {
  using V = Vec<T, N>;
  using C = Constants<T>;
  V shifted;  // n + rounder
  V rest;

  TENET_INLINE static Exponential of(V x) {
    V const shifted = nearest_shifted(x, 1.4426950408889634), n = shifted - rounder<T>;
    return from_parts(shifted, multiply_add(n, V{-item_of<C::ln2, 1>}, multiply_add(n, V{-item_of<C::ln2, 0>}, x)));
  }
  TENET_INLINE static Exponential from_parts(V shifted, V r) {
    return {shifted, multiply_add(r * r, polynomial<C::exp>(r), r)};
  }

  /// `value * 2^n` by adding to its exponent, for results that are normal numbers.
  TENET_INLINE static V scaled(V value, V shifted) {
    return reinterpret<T>(reinterpret<SignedBits<T>>(value) + exponent_bits(shifted));
  }
  [[nodiscard]] TENET_INLINE V normal_value() const { return scaled(rest + 1, shifted); }
  /// Scaling in two steps reaches the subnormals and infinity.
  [[nodiscard]] TENET_INLINE V any_value() const {
    V const half = (shifted - rounder<T>)*0.5 + rounder<T>;
    return scaled(rest + 1, half) * scaled(1, shifted - half + rounder<T>);
  }
  [[nodiscard]] TENET_INLINE V minus_one() const {
    V const power = scaled(1, shifted);
    return multiply_add(rest, power, power - 1);
  }
};

template <class T, int N> TENET_INLINE Vec<T, N> exp(Vec<T, N> x) {
  using C = Constants<T>;
  if (all_below(fabs(x), C::exp_normal)) [[likely]]
    return Exponential<T, N>::of(x).normal_value();
  Vec<T, N> const value =
      Exponential<T, N>::of(blend(x < -C::exp_limit, Vec<T, N>{0}, at_most(x, C::exp_limit))).any_value();
  return blend(is_nan(x), x, blend(x < -C::exp_limit, Vec<T, N>{0}, value));
}

template <class T, int N> inline Vec<T, N> exp2(Vec<T, N> x) {
  Vec<T, N> const limited = copysign(at_most(fabs(x), 1.5 * Constants<T>::exp_limit), x),
                  shifted = nearest_shifted(limited, 1);
  return blend(
      is_nan(x), x,
      Exponential<T, N>::from_parts(shifted, (limited - (shifted - rounder<T>)) * 0.6931471805599453).any_value());
}

template <class T, int N> inline Vec<T, N> expm1(Vec<T, N> x) {
  Vec<T, N> const result = copysign(Exponential<T, N>::of(at_least(x, -50)).minus_one(), x);
  return repaired(result, x < Constants<T>::exp_normal, [](auto one) { return expm1(one); }, x);
}

/// By the addition theorem, from x = n ln(2) / 2 + r, where the first part has tanh (2^n - 1) / (2^n + 1).
template <int N> struct TanhByAddition {
  using V = Vec<float, N>;
  static constexpr double limit = 10;
  V power, t, above, below, divisor;  // t is tanh(r)

  TENET_INLINE explicit TanhByAddition(V given) {
    constexpr float biased_rounder = rounder<float> + 127;
    V const x = at_least(at_most(given, limit), -limit),
            shifted = nearest_shifted<false>(x, 2.8853900817779268, biased_rounder);
    V const r = multiply_add(shifted - biased_rounder, V{-0.34657359027997264}, x);
    t = r * polynomial<Constants<float>::tanh>(r * r);
    power = reinterpret<float>(exponent_bits(shifted));
    above = power + 1;
    below = V{1} - power;
    divisor = multiply_add(-below, t, above);
  }

  [[nodiscard]] TENET_INLINE V value() const { return multiply_add(above, t, -below) / divisor; }
  /// Only within the limit.
  [[nodiscard]] TENET_INLINE V slope() const { return power * multiply_add(t, t * -4, V{4}) / (divisor * divisor); }
};

template <int N>
[[gnu::cold, gnu::const]] TENET_NOINLINE Vec<float, N> far_tanh_slope(Vec<float, N> x, Vec<float, N> near) {
  return blend(fabs(x) > TanhByAddition<N>::limit, exp(fabs(x) * -2) * 4, near);
}

/// In a fused gradient this shares most of its work with the tanh beside it.
template <int N>
  requires(N > 1)
TENET_INLINE Vec<float, N> tanh_slope(Vec<float, N> x) {
  Vec<float, N> const result = TanhByAddition<N>{x}.slope();
  if (all_below(fabs(x), TanhByAddition<N>::limit)) [[likely]]
    return result;
  return far_tanh_slope(x, result);
}

template <class T, int N> TENET_INLINE Vec<T, N> tanh(Vec<T, N> x) {
  if constexpr (std::is_same_v<T, float>) {
    return TanhByAddition<N>{x}.value();
  } else {
    Vec<T, N> const size = fabs(x), grown = Exponential<T, N>::of(at_most(size + size, 40)).minus_one();
    return copysign(grown / (grown + 2), x);
  }
}

template <class T, int N> inline Vec<T, N> sinh(Vec<T, N> x) {
  Vec<T, N> const grown = Exponential<T, N>::of(fabs(x)).minus_one(),
                  result = copysign((grown + grown / (grown + 1)) * 0.5, x);
  return repaired(result, fabs(x) < Constants<T>::exp_normal, [](auto one) { return sinh(one); }, x);
}

template <class T, int N> inline Vec<T, N> cosh(Vec<T, N> x) {
  Vec<T, N> const grown = Exponential<T, N>::of(fabs(x)).normal_value(), result = (grown + Vec<T, N>{1} / grown) * 0.5;
  return repaired(result, fabs(x) < Constants<T>::exp_normal, [](auto one) { return cosh(one); }, x);
}

/// The sine and cosine of an angle's distance from the nearest quarter turn. xsimd chooses its method by the largest
/// lane, so its results would depend on position.
template <class T, int N> struct Angle {
  using V = Vec<T, N>;
  using C = Constants<T>;
  Vec<SignedBits<T>, N> quarter;
  V sine, cosine;
  Mask<N> fit;

  TENET_INLINE explicit Angle(V x) : fit{fabs(x) < (has_fma ? C::angle_limit : 0.78)} {
    V const shifted = nearest_shifted(x, 0.6366197723675814), turns = shifted - rounder<T>;
    V r = multiply_add(turns, V{-item_of<C::half_pi, 0>}, x);
    r = multiply_add(turns, V{-item_of<C::half_pi, 1>}, r);
    r = multiply_add(turns, V{-item_of<C::half_pi, 2>}, r);
    V const square = r * r;
    quarter = reinterpret<SignedBits<T>>(shifted);
    sine = blend(x == 0, x, multiply_add(r * square, polynomial<C::sin>(square), r));
    cosine = multiply_add(square, multiply_add(square, polynomial<C::cos>(square), V{-0.5}), V{1});
  }

  [[nodiscard]] TENET_INLINE V sine_after(int quarters) const {
    V const value = blend(((quarter + quarters) & 1) == 0, sine, cosine);
    return blend(((quarter + quarters) & 2) == 0, value, -value);
  }
};

template <class T, int N> inline Vec<T, N> sin(Vec<T, N> x) {
  Angle<T, N> const angle{x};
  Vec<T, N> const result = angle.sine_after(0);
  return repaired(result, angle.fit, [](auto one) { return sin(one); }, x);
}
template <class T, int N> inline Vec<T, N> cos(Vec<T, N> x) {
  Angle<T, N> const angle{x};
  Vec<T, N> const result = angle.sine_after(1);
  return repaired(result, angle.fit, [](auto one) { return cos(one); }, x);
}
template <class T, int N> inline Vec<T, N> tan(Vec<T, N> x) {
  Angle<T, N> const angle{x};
  Vec<T, N> const result = angle.sine_after(0) / angle.sine_after(1);
  return repaired(result, angle.fit, [](auto one) { return tan(one); }, x);
}

template <class T, int N> inline Vec<T, N> atan2(Vec<T, N> y, Vec<T, N> x) {
  Vec<T, N> const slope = atan(y / x),
                  result = blend(x < 0, slope + copysign(Vec<T, N>{3.14159265358979323846}, y), slope);
  return repaired(result, is_ordinary(x) & (fabs(y) < 1e30), [](auto... one) { return atan2(one...); }, y, x);
}

template <class T, int N> inline Vec<T, N> hypot(Vec<T, N> x, Vec<T, N> y) {
  Vec<T, N> const squares = multiply_add(x, x, y * y), result = sqrt(squares);
  return repaired(
      result, is_ordinary(squares) | ((x == 0) & (y == 0)), [](auto... one) { return hypot(one...); }, x, y);
}

/// While the quotient is a small whole number, one FMA gives the remainder exactly.
template <class T, int N> inline Vec<T, N> fmod(Vec<T, N> x, Vec<T, N> y) {
  Vec<T, N> const top = fabs(x), bottom = fabs(y), quotient = trunc(top / bottom),
                  rest = multiply_add(-quotient, bottom, top);
  Vec<T, N> const result = copysign(blend(rest < 0, rest + bottom, rest), x);
  return repaired(
      result, (quotient < rounder<T> / 4) & is_ordinary(y) & has_fma, [](auto... one) { return fmod(one...); }, x, y);
}

/// Computes `f` on the halves of whole registers of floats, as doubles.
template <int N, class... More> TENET_INLINE Vec<float, N> through_doubles(auto f, Vec<float, N> x, More... more) {
  constexpr int n = full_lanes<double>;
  auto const half = [&]<int First>() __attribute__((always_inline)) {
    auto const wide = [](Vec<float, N> all) __attribute__((always_inline)) {
      return convert<double>(Vec<float, n>{picked<First, 1>(all.raw, all.raw, Each<n>{})});
    };
    return convert<float>(f(wide(x), wide(more)...)).raw;
  };
  if constexpr (N <= n) return resized(half.template operator()<0>(), Each<N>{});
  else return picked<0, 1>(half.template operator()<0>(), half.template operator()<n>(), Each<N>{});
}

// The series of log2((1 + s) / (1 - s)) / s in s^2, and of 2^r, as far as a float's power needs them.
inline constexpr std::array log2_series{2.8853900817779268, 0.9617966939259756, 0.5770780163555854, 0.4121985831111324,
                                        0.3205988979753252, 0.2623081892525388, 0.2219530832136867};
inline constexpr std::array exp2_series{1.0,
                                        0.6931471805599453,
                                        0.2402265069591007,
                                        0.05550410866482158,
                                        0.009618129107628477,
                                        0.0013333558146428443,
                                        0.00015403530393381608,
                                        1.525273380405984e-05};

/// Floats go through doubles, whose spare digits absorb the error that the exponent magnifies.
template <int N> TENET_INLINE Vec<float, N> positive_power(Vec<float, N> base, Vec<float, N> exponent) {
  auto const power = []<int Half>(Vec<double, Half> x, Vec<double, Half> y) __attribute__((always_inline)) {
    // x is m * 2^e, where m lies within a factor of sqrt(2) of 1.
    constexpr std::uint64_t one = 0x3FF0000000000000, root_half = 0x3FE6A09E667F3BCD, two_to_52 = 0x4330000000000000;
    auto const bits = reinterpret<std::uint64_t>(x), biased = (bits + (one - root_half)) >> 52;
    auto const m = reinterpret<double>(bits + one - (biased << 52)),
               e = reinterpret<double>(biased | two_to_52) - (0x1p52 + 1023);
    auto const s = (m - 1) / (m + 1);
    auto const t = at_least(at_most(y * multiply_add(s, polynomial<log2_series>(s * s), e), 200), -200);
    auto const shifted = nearest_shifted<false>(t, 1);
    return Exponential<double, Half>::scaled(polynomial<exp2_series>(t - (shifted - rounder<double>)), shifted);
  };
  return through_doubles(power, base, exponent);
}

template <class T, int N> inline Vec<T, N> pow(Vec<T, N> x, Vec<T, N> y) {
  using V = Vec<T, N>;
  if (!any_lane(y != 2)) return x * x;
  Mask<N> fit = (y == 2) | ((y == 0.5) & (x > 0)) | (y == -1);
  V result = blend(y == 2, x * x, blend(y == -1, V{1} / x, sqrt(x)));
  if constexpr (std::is_same_v<T, float>) {
    if (!any_lane(~fit)) return result;
    Mask<N> const plain = (fabs(x) > 0) & (fabs(x) < infinity<T>)&(fabs(y) < 1e6) & ((x > 0) | (trunc(y) == y));
    V const size = positive_power(blend(plain, fabs(x), V{1}), y);
    result = blend(fit, result, blend((x < 0) & (trunc(y * 0.5) != y * 0.5), -size, size));
    fit = fit | plain;
  }
  return repaired(result, fit, [](auto... one) { return pow(one...); }, x, y);
}

}  // namespace tenet::detail::inline TENET_TARGET::lane
