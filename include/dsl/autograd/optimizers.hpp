// Optimizers. Each updates a parameter and its own state for it in one kernel.
#pragma once
#include <ranges>

#include "variable.hpp"

namespace tenet {

/// The settings of `Sgd`.
struct SgdOptions {
  double lr = 1e-3, momentum = 0, weight_decay = 0;
  bool nesterov = false;
};

/// The settings of `AdamW`.
struct AdamWOptions {
  double lr = 1e-3;
  std::array<double, 2> betas{0.9, 0.999};
  double eps = 1e-8, weight_decay = 1e-2;
};

namespace detail {

/// What an optimizer remembers of one parameter. The moments are in the compute dtype, and start as zeros.
struct UpdateHistory {
  Handle moments;
  int64_t steps = 0;
};

inline namespace TENET_TARGET {

// A rule gives a parameter's next value, and updates the `moments()` values that it keeps for each element.
template <class Options> struct UpdateRule;

template <> struct UpdateRule<SgdOptions> {
  static constexpr std::string_view name = "Sgd";
  SgdOptions options;

  UpdateRule(SgdOptions const& given, int64_t /*step*/) : options{given} {
    if (!(options.lr >= 0 && options.momentum >= 0 && options.weight_decay >= 0) ||
        (options.nesterov && options.momentum == 0))
      fail<ValueError>(name, {"lr (", options.lr, "), momentum (", options.momentum, ") and weight_decay (",
                              options.weight_decay, ") must not be negative, and nesterov needs a momentum"});
  }

  [[nodiscard]] int moments() const { return options.momentum != 0 ? 1 : 0; }

  template <class V, class T> TENET_LANE V operator()(V value, V grad, T* velocities, int64_t /*spacing*/) const {
    if (options.weight_decay != 0) grad = grad + value * options.weight_decay;
    if (options.momentum != 0) {
      V const velocity = V::load(velocities) * options.momentum + grad;
      velocity.store(velocities);
      grad = options.nesterov ? grad + velocity * options.momentum : velocity;
    }
    return value - grad * options.lr;
  }
};

template <> struct UpdateRule<AdamWOptions> {
  static constexpr std::string_view name = "AdamW";
  double first_beta, second_beta, eps, decay, step_size, spread_correction;

  UpdateRule(AdamWOptions const& options, int64_t step)
      : first_beta{options.betas[0]},
        second_beta{options.betas[1]},
        eps{options.eps},
        decay{1 - options.lr * options.weight_decay},
        step_size{options.lr / (1 - std::pow(first_beta, step))},
        spread_correction{1 / std::sqrt(1 - std::pow(second_beta, step))} {
    if (!(options.lr >= 0 && eps >= 0 && options.weight_decay >= 0 && first_beta >= 0 && first_beta < 1 &&
          second_beta >= 0 && second_beta < 1))
      fail<ValueError>(
          name, {"lr (", options.lr, "), eps (", eps, ") and weight_decay (", options.weight_decay,
                 ") must not be negative, and the betas (", first_beta, ", ", second_beta, ") must lie in [0, 1)"});
  }

  [[nodiscard]] static int moments() { return 2; }

  template <class V, class T> TENET_LANE V operator()(V value, V grad, T* means, int64_t spacing) const {
    V const mean = V::load(means) * first_beta + grad * (1 - first_beta);
    V const mean_square = V::load(means + spacing) * second_beta + grad * grad * (1 - second_beta);
    mean.store(means);
    mean_square.store(means + spacing);
    return value * decay - mean * step_size / (sqrt(mean_square) * spread_correction + eps);
  }
};

template <ScalarType S, class Rule> struct UpdateElements {
  static constexpr int widest = Load<S>::widest;
  Rule rule;
  element_t<S>*values, *grads;
  real_t<S>* moments;
  int64_t spacing, moment_step;  // the step is 0 if there are no moments

  template <int N> TENET_LANE void at(int64_t i) const {
    using V = Lanes<S, N>;
    rule(V::load(values + i), V::load(grads + i), moments + i * moment_step, spacing).store(values + i);
  }
  TENET_LANE void operator()(int64_t i) const { at<1>(i); }
};

template <ScalarType S, Backend B, class Options>
void update_parameter(Handle const& value, Handle const& grad, UpdateHistory& history, Options const& options) {
  using Rule = UpdateRule<Options>;
  Rule const rule{options, history.steps + 1};
  Handle& moments = history.moments;
  if (!moments || moments->sizes[0] < rule.moments())
    moments = filled<B>(compute_dtype(S), {rule.moments(), value->numel}, value->device, 0);
  Handle const dense = contiguous<B>(value);
  value.record_write();
  Kernels<B>::for_each(value->numel,
                       UpdateElements<S, Rule>{rule, dense->as<element_t<S>>(), grad->as<element_t<S>>(),
                                               moments->as<real_t<S>>(), value->numel, smaller(rule.moments(), 1)},
                       {dense, grad, moments});
  if (!value->contiguous) Kernels<B>::copy(value, dense);
  ++history.steps;
}

template <class X, class Options>
void step_leaf(VariableState const& leaf, UpdateHistory& history, Options const& options) {
  with_gradient(leaf, [&](Handle const& grad) {
    on_inexact<X>(UpdateRule<Options>::name, grad->dtype, grad->device, [&]<ScalarType S, Backend B>() {
      if constexpr (is_complex(S))
        update_parameter<real_dtype(S), B>(restride::as_real(leaf.value), restride::as_real(grad), history, options);
      else update_parameter<S, B>(leaf.value, grad, history, options);
    });
  });
}

}  // namespace TENET_TARGET

/// A leaf of any type, with its history, which the copies of an optimizer share.
template <class Options> struct Optimized {
  StatePointer leaf;
  void (*step)(VariableState const& leaf, UpdateHistory& history, Options const& options);
  std::shared_ptr<UpdateHistory> history{};

  template <Differentiable X>
  TENET_TAGGED Optimized(X const& parameter)
      : leaf{Access::inside(parameter)}, step{&step_leaf<Unshaped<X>, Options>} {}
};

template <class Options> class Optimizer {
 public:
  /// The settings of the next step, which a schedule may change.
  Options options;

  /// Takes leaves of any shapes, dtypes and devices in braces, or a range of them.
  TENET_TAGGED explicit Optimizer(std::initializer_list<Optimized<Options>> parameters, Options const& settings = {})
      : options{settings} {
    add_all(parameters);
  }
  template <std::ranges::range R>
  TENET_TAGGED explicit Optimizer(R const& parameters, Options const& settings = {}) : options{settings} {
    add_all(parameters);
  }

  /// Takes on one more leaf.
  TENET_TAGGED void add(Optimized<Options> parameter) {
    if (parameter.leaf->root || (parameter.leaf->node && !parameter.leaf->node->is_leaf()))
      fail<GradError>(UpdateRule<Options>::name,
                      {"only a leaf can be optimized, not the result or view of an operation"});
    for (Optimized<Options> const& earlier : parameters_)
      if (earlier.leaf == parameter.leaf)
        fail<ValueError>(UpdateRule<Options>::name,
                         {"a parameter of shape ", parameter.leaf->value->sizes, " is given twice"});
    parameter.history = std::make_shared<UpdateHistory>();
    parameters_.push_back(std::move(parameter));
  }

  /// Updates each parameter that requires a gradient and has one.
  void step() {
    for (Optimized<Options> const& each : parameters_)
      if (each.leaf->node) each.step(*each.leaf, *each.history, options);
  }

  /// Starts each parameter's gradient afresh.
  void zero_grad() const {
    for (Optimized<Options> const& each : parameters_) each.leaf->forget_gradient();
  }

 private:
  TENET_TAGGED void add_all(auto const& parameters) {
    [[maybe_unused]] UpdateRule<Options> const checked{options, 1};
    for (auto const& parameter : parameters) add(parameter);
  }

  std::vector<Optimized<Options>> parameters_;
};

}  // namespace detail

/// Stochastic gradient descent, with momentum if asked.
using Sgd = detail::Optimizer<SgdOptions>;
/// Adam with decoupled weight decay.
using AdamW = detail::Optimizer<AdamWOptions>;

}  // namespace tenet
