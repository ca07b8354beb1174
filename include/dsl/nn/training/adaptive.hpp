// Adam and RmsProp.
#pragma once
#include "optimizer_state.hpp"

namespace tenet {

/// The settings of `Adam`.
struct AdamOptions {
  double lr = 1e-3;
  std::array<double, 2> betas{0.9, 0.999};
  double eps = 1e-8, weight_decay = 0;
  bool amsgrad = false;
};

/// The settings of `RmsProp`.
struct RmsPropOptions {
  double lr = 1e-2, alpha = 0.99, eps = 1e-8, weight_decay = 0, momentum = 0;
  bool centered = false;
};

namespace detail {
inline namespace TENET_TARGET {

template <> struct UpdateRule<AdamOptions> : AdamStep {
  static constexpr std::string_view name = "Adam";
  double weight_decay;

  UpdateRule(AdamOptions const& options, int64_t step)
      : AdamStep{name, options, step}, weight_decay{options.weight_decay} {
    keeps_greatest = options.amsgrad;
  }

  template <class V, class T> TENET_LANE V operator()(V value, V grad, T* means, int64_t spacing) const {
    return value - change(weight_decay != 0 ? grad + value * weight_decay : grad, means, spacing);
  }
};

template <> struct UpdateRule<RmsPropOptions> {
  static constexpr std::string_view name = "RmsProp";
  RmsPropOptions options;

  UpdateRule(RmsPropOptions const& given, int64_t /*step*/) : options{given} {
    if (!(given.lr >= 0 && given.alpha >= 0 && given.eps >= 0 && given.weight_decay >= 0 && given.momentum >= 0))
      fail<ValueError>(name, {"lr (", given.lr, "), alpha (", given.alpha, "), eps (", given.eps, "), weight_decay (",
                              given.weight_decay, ") and momentum (", given.momentum, ") must not be negative"});
  }

  [[nodiscard]] int moments() const { return options.centered ? 3 : options.momentum != 0 ? 2 : 1; }

  template <class V, class T> TENET_LANE V operator()(V value, V grad, T* squares, int64_t spacing) const {
    if (options.weight_decay != 0) grad = grad + value * options.weight_decay;
    V variance = V::load(squares) * options.alpha + grad * grad * (1 - options.alpha);
    variance.store(squares);
    if (options.centered) {
      V const mean = V::load(squares + 2 * spacing) * options.alpha + grad * (1 - options.alpha);
      mean.store(squares + 2 * spacing);
      variance = variance - mean * mean;
    }
    V change = grad / (sqrt(variance) + options.eps);
    if (options.momentum != 0) {
      change = V::load(squares + spacing) * options.momentum + change;
      change.store(squares + spacing);
    }
    return value - change * options.lr;
  }
};

}  // namespace TENET_TARGET

template <> struct StoredSettings<AdamOptions> {
  static constexpr std::array moments{"exp_avg", "exp_avg_sq", "max_exp_avg_sq"};
  static void each(AdamOptions& options, auto const& f) {
    StoredSettings<AdamWOptions>::each(options, f);
    f("amsgrad", options.amsgrad);
  }
};

template <> struct StoredSettings<RmsPropOptions> {
  static constexpr std::array moments{"square_avg", "momentum_buffer", "grad_avg"};
  static void each(RmsPropOptions& options, auto const& f) {
    f("lr", options.lr);
    f("alpha", options.alpha);
    f("eps", options.eps);
    f("weight_decay", options.weight_decay);
    f("momentum", options.momentum);
    f("centered", options.centered);
  }
};

}  // namespace detail

/// Adam, whose weight decay is part of the gradient.
using Adam = detail::Optimizer<AdamOptions>;
/// Steps that are divided by the running size of the gradient.
using RmsProp = detail::Optimizer<RmsPropOptions>;

}  // namespace tenet
