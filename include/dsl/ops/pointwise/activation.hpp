// The activation functions of neural networks.
#pragma once
#include "pointwise.hpp"

namespace tenet {

/// The parameter of `leaky_relu`.
struct LeakyReluOptions {
  double negative_slope = 0.01;
};
/// The parameter of `elu`.
struct EluOptions {
  double alpha = 1;
};
/// The parameters of `softplus`.
struct SoftplusOptions {
  double beta = 1, threshold = 20;
};
/// Which formula `gelu` uses.
enum class Approximate : std::uint8_t { none, tanh };
/// The parameter of `gelu`.
struct GeluOptions {
  Approximate approximate = Approximate::none;
};

}  // namespace tenet

namespace tenet::detail::inline TENET_TARGET {

struct Relu : Pointwise<Relu> {
  static constexpr std::string_view name = "relu";
  static constexpr Signature signature = pointwise(domain::real_numeric);
  static constexpr bool keeps_zero = true, is_exact = true;
  template <class V> TENET_LANE static V apply(V x) { return blend(x < 0, V{0}, x); }
  template <class V> TENET_LANE static V derivative(V grad, Unused, V y) { return blend(y <= 0, V{0}, grad); }
};

struct Sigmoid : Pointwise<Sigmoid> {
  static constexpr std::string_view name = "sigmoid";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool saves_slope = true;
  template <class V> TENET_LANE static V apply(V x) {
    if constexpr (lane::ComplexValued<V>) {
      // An infinite complex divisor gives NaN, so the exponential is taken on the side where it is small.
      V const small = exp(blend(x.re < 0, x, -x));
      return blend(x.re < 0, small, V{1}) / (V{1} + small);
    } else {
      return V{1} / (V{1} + exp(-x));
    }
  }
  template <class V> TENET_LANE static V derivative(V grad, V x) { return grad * (tanh_slope(x * 0.5) * 0.25); }
};

struct Silu : Pointwise<Silu> {
  static constexpr std::string_view name = "silu";
  static constexpr Signature signature = pointwise(domain::floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return x / (V{1} + exp(-x)); }
  template <class V> TENET_LANE static V derivative(V grad, V x) {
    V const gate = logistic(x);
    return grad * (gate * (x * (V{1} - gate) + 1));
  }
};

struct LeakyRelu : Pointwise<LeakyRelu> {
  static constexpr std::string_view name = "leaky_relu";
  static constexpr Signature signature = pointwise(domain::floating);
  static constexpr bool keeps_zero = true;
  LeakyReluOptions options;
  template <class V> TENET_LANE V apply(V x) const { return blend(x > 0, x, x * options.negative_slope); }
  template <class V> TENET_LANE V derivative(V grad, V x) const {
    return blend(x > 0, grad, grad * options.negative_slope);
  }
};

struct Elu : Pointwise<Elu> {
  static constexpr std::string_view name = "elu";
  static constexpr Signature signature = pointwise(domain::floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  EluOptions options;
  template <class V> TENET_LANE V apply(V x) const { return blend(x > 0, x, expm1(x) * options.alpha); }
  template <class V> TENET_LANE V derivative(V grad, V x) const {
    return blend(x > 0, grad, grad * (exp(x) * options.alpha));
  }
};

struct Softplus : Pointwise<Softplus> {
  static constexpr std::string_view name = "softplus";
  static constexpr Signature signature = pointwise(domain::floating);
  static constexpr Effort effort = Effort::function;
  SoftplusOptions options;
  template <class V> TENET_LANE V apply(V x) const {
    V const scaled = x * options.beta;
    return blend(scaled > options.threshold, x, log1p(exp(scaled)) / options.beta);
  }
  template <class V> TENET_LANE V derivative(V grad, V x) const {
    V const scaled = x * options.beta;
    return blend(scaled > options.threshold, grad, grad * logistic(scaled));
  }
};

/// From the tail, since 1 + erf cancels on the left.
template <class V> TENET_LANE V normal_distribution(V x) {
  V const tail = erfc_of_size(fabs(x) * 0.7071067811865476) * 0.5;
  return blend(x < 0, tail, V{1} - tail);
}

struct Gelu : Pointwise<Gelu> {
  static constexpr std::string_view name = "gelu";
  static constexpr Signature signature = pointwise(domain::floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  GeluOptions options;
  template <class V> TENET_LANE V apply(V x) const {
    // (1 + tanh(u)) / 2 is sigmoid(2u), which is cheaper and does not cancel.
    if (options.approximate == Approximate::tanh)
      return x / (V{1} + exp(x * (x * x * -0.07135481627260025 - 1.5957691216057308)));
    return x * normal_distribution(x);
  }
  template <class V> TENET_LANE V derivative(V grad, V x) const {
    if (options.approximate == Approximate::tanh) {
      // Beyond this the gate is 0 or 1, and x³ must not overflow.
      x = least(greatest(x, V{-100}), V{100});
      V const gate = logistic(x * (x * x * 0.07135481627260025 + 1.5957691216057308));
      return grad * (gate + gate * (V{1} - gate) * x * (x * x * 0.21406444881780076 + 1.5957691216057308));
    }
    return grad * (normal_distribution(x) + x * exp(x * x * -0.5) * 0.3989422804014327);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The greater of x and 0.
TENET_UNARY(relu, Relu)
/// The logistic function, 1 / (1 + e^-x).
TENET_UNARY(sigmoid, Sigmoid)
/// x * sigmoid(x).
TENET_UNARY(silu, Silu)
/// x, scaled where it is negative.
TENET_OF_ONE(leaky_relu, (, LeakyReluOptions options = {}),
             detail::dispatch(detail::LeakyRelu{{}, options}, TENET_FORWARD(x)))
/// x where it is positive, else alpha * expm1(x).
TENET_OF_ONE(elu, (, EluOptions options = {}), detail::dispatch(detail::Elu{{}, options}, TENET_FORWARD(x)))
/// log(1 + exp(beta * x)) / beta, or x once beta * x passes the threshold.
TENET_OF_ONE(softplus, (, SoftplusOptions options = {}),
             detail::dispatch(detail::Softplus{{}, options}, TENET_FORWARD(x)))
/// x times the standard normal distribution function of x.
TENET_OF_ONE(gelu, (, GeluOptions options = {}), detail::dispatch(detail::Gelu{{}, options}, TENET_FORWARD(x)))

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {

template <class Self> struct ActivationMembers {
  TENET_UNARY_MEMBER(relu)
  TENET_UNARY_MEMBER(sigmoid)
};

}  // namespace tenet::detail::base
