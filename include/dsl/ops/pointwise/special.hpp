// The less common functions of statistics and signal processing.
#pragma once
#include "exponential.hpp"

namespace tenet::detail::inline TENET_TARGET {

inline constexpr double half_turn = 3.14159265358979323846, half_root_pi = 0.88622692545275801365;
template <class V> inline constexpr bool is_single = sizeof(typename V::value_type) == 4;

struct Erfinv : Pointwise<Erfinv> {
  static constexpr std::string_view name = "erfinv";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V y) {
    V const size = fabs(y), depth = -log((V{1} - size) * (size + 1));
    if constexpr (is_single<V>) return y * blend(size == 1, V{lane::infinity<double>}, fitted_ratio(depth));
    else return copysign(blend(size == 1, V{lane::infinity<double>}, refined(size, depth)), y);
  }
  template <class V> TENET_LANE static V derivative(V grad, Unused, V y) { return grad * exp(y * y) * half_root_pi; }

 private:
  template <class V> TENET_LANE static V horner(V x, double leading, auto... rest) {
    V sum = leading;
    ((sum = sum * x + rest), ...);
    return sum;
  }

  /// erfinv(y) / y to seven digits, by least squares in the variables of Giles (2011).
  template <class V> TENET_LANE static V fitted_ratio(V depth) {
    V const centre = horner(depth - 2.5, 2.79895561e-08, 3.43073433e-07, -3.52223649e-06, -4.38963429e-06,
                            0.000218577379, -0.00125372984, -0.00417767872, 0.246640744, 1.50140942);
    if (!any_lane(depth >= 5)) return centre;
    return blend(depth >= 5,
                 horner(sqrt(depth) - 3, 0.000130970294, -0.000321171991, -7.87915233e-05, 0.00149881633,
                        -0.00358626702, 0.00568204909, -0.00763948628, 0.0094458209, 1.00167509, 2.83297679),
                 centre);
  }

  /// Halley's method, from Winitzki's approximation, which has three digits.
  template <class V> TENET_LANE static V refined(V size, V depth) {
    V const middle = V{4.3307} - depth * 0.5;
    V x = blend(size < 0.1, size * half_root_pi, sqrt(sqrt(middle * middle + depth / 0.147) - middle));
    for (int step = 0; step < 3; ++step) {
      V const newton =
          blend(size < 0.5, erf(x) - size, V{1} - size - erfc_of_size(fabs(x))) * exp(x * x) * half_root_pi;
      x = x - newton / (x * newton + 1);
    }
    return x;
  }
};

struct Digamma : Pointwise<Digamma> {
  static constexpr std::string_view name = "digamma";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) {
    return blend((x < 0) & (x == trunc(x)), V{lane::not_a_number<double>}, digamma_of(x));
  }
  // As `digamma_of` goes, but with PyTorch's number of steps and terms, which leaves nine digits.
  template <class V> TENET_LANE static V derivative(V grad, V x) {
    V z = blend(x < 0, V{1} - x, x), sum = 0;
    for (int step = 0; step < 6; ++step, z = z + 1) sum = sum + V{1} / (z * z);
    V const r = V{1} / (z * z), cosecant = V{half_turn} / sin((x - nearbyint(x)) * half_turn);
    V const series = ((r / 42 - 1.0 / 30) * r + 1.0 / 6) * r;
    sum = sum + (series + 1) / z + r * 0.5;
    return grad * blend(x < 0, cosecant * cosecant - sum, sum);
  }
};

struct Sinc : Pointwise<Sinc> {
  static constexpr std::string_view name = "sinc";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) {
    return blend(fabs(x) < 1e-10, V{1}, sign_at(x) * sin((x - nearbyint(x)) * half_turn) / half_turn / x);
  }
  template <class V> TENET_LANE static V derivative(V grad, V x) {
    V const square = x * x * (half_turn * half_turn);
    V series = 1;  // near zero the closed form cancels
    for (int k = 8; k > 0; --k) series = V{1} - series * square * (1.0 / (2 * k * (2 * k + 3)));
    V const far = (sign_at(x) * cos((x - nearbyint(x)) * half_turn) - apply(x)) / x;
    return grad * blend(square < 1, series * x * (-half_turn * half_turn / 3), far);
  }

 private:
  /// Whole half turns are taken out exactly, and each changes the sign.
  template <class V> TENET_LANE static V sign_at(V x) {
    V const turns = nearbyint(x) * 0.5;
    return blend(turns == trunc(turns), V{1}, V{-1});
  }
};

struct Logit : Pointwise<Logit> {
  static constexpr std::string_view name = "logit";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  double eps = -1;  // if negative, nothing is clamped
  template <class V> TENET_LANE V apply(V x) const {
    if (eps >= 0) x = blend(x < eps, V{eps}, blend(x > V{1} - eps, V{1} - eps, x));
    V const excess = x + x - 1, result = copysign(log1p(fabs(excess) / blend(x < 0.5, x, V{1} - x)), excess);
    return any_lane(x < 1e-20) ? blend(x < 1e-20, log(x), result) : result;
  }
  template <class V> TENET_LANE V derivative(V grad, V x) const {
    V const edge = eps >= 0 ? eps : 0;
    return blend((x < edge) | (x > V{1} - edge), V{eps >= 0 ? 0 : lane::not_a_number<double>}, grad / (x * (V{1} - x)));
  }
};

/// The modified Bessel function of order 0 or 1, over exp(shift): by its power series, and far out by its asymptotic
/// one.
template <int Order, class V> TENET_LANE V bessel_i(V x, double shift = 0) {
  constexpr int far_from = is_single<V> ? 10 : 20;
  V const size = fabs(x), quarter_square = size * size * 0.25, inverse = V{0.125} / size,
          root = exp((size - shift) * 0.5);
  V near = 1, far = 1;
  for (int k = 2 * far_from; k > 0; --k) near = near * quarter_square * (1.0 / (k * (k + Order))) + 1;
  for (int k = far_from + 4; k > 0; --k) far = far * inverse * (((2.0 * k - 1) * (2 * k - 1) - 4 * Order) / k) + 1;
  if (shift != 0) near = near * exp(V{-shift});
  V const distant = root * (far / sqrt(size * (2 * half_turn))) * root;
  return Order == 0 ? blend(size < far_from, near, distant)
                    : blend(size < far_from, near * x * 0.5, copysign(distant, x));
}

struct BesselI0 : Pointwise<BesselI0> {
  static constexpr std::string_view name = "i0";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V x) { return bessel_i<0>(x); }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad * bessel_i<1>(x); }
};

struct Xlogy : Pointwise<Xlogy> {
  static constexpr std::string_view name = "xlogy";
  static constexpr Signature signature = pointwise(domain::real, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static V apply(V a, V b) { return blend((a == 0) & ~is_nan(b), V{0}, a * log(b)); }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, V a, V b) {
    return blend(((a == 0) & (b <= 0)) | ((grad == 0) & ((b <= 0) | is_infinite(b))), V{0}, grad * log(b));
  }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V a, V b) { return grad * (a / b); }
};

/// It steps in the dtype's own digits, which the lanes of a 16-bit float have more of.
struct Nextafter : Pointwise<Nextafter> {
  static constexpr std::string_view name = "nextafter";
  static constexpr Signature signature = pointwise(domain::floating);
  static constexpr Use use = Use::compares;
  static constexpr bool minds_dtype = true;
  int step = 1;
  double tiniest = 0, least_normal = 0, largest = 0;

  template <ScalarType S> constexpr void prepare(DtypeTag<S> /*dtype*/, auto const&... /*operands*/) {
    using Limits = std::numeric_limits<element_t<S>>;
    step = 1 << (std::numeric_limits<real_t<S>>::digits - Limits::digits);
    tiniest = Limits::denorm_min();
    least_normal = Limits::min();
    largest = Limits::max();
  }
  template <class V> TENET_LANE V apply(V a, V b) const {
    using T = typename V::value_type;
    V const size = fabs(a);
    auto const bits = reinterpret<lane::SignedBits<T>>(size);
    V const grown = blend(size < least_normal, size + tiniest, reinterpret<T>(bits + step));
    V const shrunk = blend(size <= least_normal, size - tiniest, least(reinterpret<T>(bits - step), V{largest}));
    V const moved = blend(a == 0, copysign(V{tiniest}, b), copysign(blend((b > a) ^ (a > 0), shrunk, grown), a));
    return blend(is_nan(a) | is_nan(b), a + b, blend(a == b, b, moved));
  }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, V a, V b) { return blend(a == b, V{0}, grad); }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V /*grad*/, Unused, Unused) { return 0; }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The inverse of `erf`.
TENET_UNARY(erfinv, Erfinv)
/// The derivative of `lgamma`.
TENET_UNARY(digamma, Digamma)
/// sin(pi x) / (pi x), and 1 at zero.
TENET_UNARY(sinc, Sinc)
/// The inverse of `sigmoid`; x is first clamped to [eps, 1 - eps] if an eps is given.
TENET_UNARY(logit, Logit)
template <detail::TensorArg X> [[nodiscard]] constexpr auto logit(X&& x, double eps) {
  return detail::dispatch(detail::Logit{{}, eps}, TENET_FORWARD(x));
}
/// The modified Bessel function of the first kind and order 0.
TENET_UNARY(i0, BesselI0)
/// a * log(b), and 0 where a is 0.
TENET_BINARY(xlogy, Xlogy)
/// The neighbour of a in its dtype, on the side of b.
TENET_BINARY(nextafter, Nextafter)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet {
using tenet_functions::nextafter;
}  // namespace tenet

namespace tenet::detail::base {
template <class Self> struct SpecialMembers {
  TENET_UNARY_MEMBER(erfinv)
  TENET_UNARY_MEMBER(digamma)
  TENET_UNARY_MEMBER(sinc)
  TENET_MEMBER(logit)
  TENET_UNARY_MEMBER(i0)
  TENET_MEMBER(xlogy)
  TENET_MEMBER(nextafter)
};
}  // namespace tenet::detail::base
