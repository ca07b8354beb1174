// The error and gamma functions on SIMD lanes. xsimd's lose digits in their tails and near their zeros.
#pragma once
#include "vector_math.hpp"

namespace tenet::detail::inline TENET_TARGET::lane {

// These interpolate, at Chebyshev points, (1 + 2x) e^(x^2) erfc(x) in (x - 4) / (x + 4) for x up to `limit`, past which
// erfc underflows, and erf(x) / x - 1 in x^2 for |x| < 1.
template <class T> struct ErrorConstants;
template <> struct ErrorConstants<float> {
  static constexpr double limit = 11;
  static constexpr std::array tail{1.23299513,    -0.139620936, 0.0153775926,  0.068088399,
                                   -0.10100143,   0.0938634879, -0.0665093782, 0.0363834737,
                                   -0.0162923571, 0.0065980025, 0.000742842785};
};
template <> struct ErrorConstants<double> {
  static constexpr double limit = 28;
  static constexpr std::array tail{
      1.2329951186255526,     -0.1396211168405629,     0.01537965210262074,     0.06809705425473732,
      -0.10103906603635213,   0.09373283499679412,     -0.06633036581152939,    0.03716751556249286,
      -0.016197734059115006,  0.005031969755895426,    -0.00075777334141333,    -0.00019925550755614952,
      0.000150622243948303,   -2.4403169244974074e-05, -1.1224789135154701e-05, 5.7178872846321855e-06,
      3.0135049944875397e-07, -8.351619688696847e-07,  6.270727157198311e-08,   1.1534943745754157e-07,
      -7.71541861441783e-09,  -1.3670989863347383e-08, -1.8206098680308682e-09};
  static constexpr std::array centre{0.1283791670955126,      -0.3761263890318375,     0.11283791670954879,
                                     -0.026866170645076792,   0.0052239776248180145,   -0.000854832698083379,
                                     0.0001205533111164271,   -1.4925595266831182e-05, 1.6461000484121368e-06,
                                     -1.6350312701054695e-07, 1.4659775274047436e-08,  -1.1372848856791674e-09,
                                     5.957176147748911e-11};
};

/// erfc of a size, which is not negative. The exponential would magnify the square's rounding, so that is taken out.
template <class T, int N> TENET_INLINE Vec<T, N> erfc_of_size(Vec<T, N> size) {
  using V = Vec<T, N>;
  V const x = at_most(size, ErrorConstants<T>::limit), square = x * x;
  V const rest = polynomial<ErrorConstants<T>::tail>((x - 4) / (x + 4)) / multiply_add(x, V{2}, V{1});
  return exp(-square) * multiply_add(rest, multiply_add(-x, x, square), rest);
}

template <class T, int N> inline Vec<T, N> erf(Vec<T, N> x) {
  Vec<T, N> const size = at_most(fabs(x), 7);
  if constexpr (std::is_same_v<T, float>) {
    return copysign(from_batch<N>(xsimd::erf(to_batch(size))), x);
  } else {
    Vec<T, N> const near_zero = multiply_add(x, polynomial<ErrorConstants<T>::centre>(x * x), x);
    return any_lane(size >= 1) ? blend(size >= 1, copysign(Vec<T, N>{1} - erfc_of_size(size), x), near_zero)
                               : near_zero;
  }
}

template <class T, int N> inline Vec<T, N> erfc(Vec<T, N> x) {
  Vec<T, N> const result = blend(x < 0.5, Vec<T, N>{1} - erf(x), erfc_of_size(fabs(x)));
  return repaired(result, (x < 0.5) | has_fma, [](auto one) { return erfc(one); }, x);
}

inline constexpr std::array stirling_series{1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188};

/// A positive float steps up by eight and takes Stirling's series, in doubles. Near the zeros too much cancels.
template <class T, int N> inline Vec<T, N> lgamma(Vec<T, N> x) {
  Vec<T, N> result = x;
  if constexpr (std::is_same_v<T, float>)
    result = through_doubles(
        []<class V>(V low) __attribute__((always_inline)) {
          V const z = low + 8, inverse = V{1} / z, pair = low * (low + 7),
                  steps = pair * (pair + 6) * ((pair + 10) * (pair + 12));
          return (z - 0.5) * log(z) - z + 0.9189385332046728 +
                 inverse * polynomial<stirling_series>(inverse * inverse) - log(steps);
        },
        blend(x > 0, x, Vec<T, N>{1}));
  return repaired(
      result, (x > 0) & (x < 1e30) & (fabs(result) > 1e-4) & (sizeof(T) == 4), [](auto one) { return lgamma(one); }, x);
}

}  // namespace tenet::detail::inline TENET_TARGET::lane
