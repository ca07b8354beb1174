// Optimizers. Each updates a parameter and its own state for it in one kernel.
#pragma once
#include <ranges>
#include <set>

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

/// What Adam and AdamW share.
struct AdamStep {
  double first_beta, second_beta, eps, step_size, spread_correction;
  bool keeps_greatest = false;

  template <class Options>
  AdamStep(std::string_view name, Options const& options, int64_t step)
      : first_beta{options.betas[0]},
        second_beta{options.betas[1]},
        eps{options.eps},
        step_size{options.lr / (1 - std::pow(first_beta, step))},
        spread_correction{1 / std::sqrt(1 - std::pow(second_beta, step))} {
    if (!(options.lr >= 0 && eps >= 0 && options.weight_decay >= 0 && first_beta >= 0 && first_beta < 1 &&
          second_beta >= 0 && second_beta < 1))
      fail<ValueError>(
          name, {"lr (", options.lr, "), eps (", eps, ") and weight_decay (", options.weight_decay,
                 ") must not be negative, and the betas (", first_beta, ", ", second_beta, ") must lie in [0, 1)"});
  }

  [[nodiscard]] int moments() const { return keeps_greatest ? 3 : 2; }

  template <class V, class T> TENET_LANE V change(V grad, T* means, int64_t spacing) const {
    V const mean = V::load(means) * first_beta + grad * (1 - first_beta);
    V mean_square = V::load(means + spacing) * second_beta + grad * grad * (1 - second_beta);
    mean.store(means);
    mean_square.store(means + spacing);
    if (keeps_greatest) {
      V const greatest_so_far = V::load(means + 2 * spacing);
      mean_square = blend(greatest_so_far > mean_square, greatest_so_far, mean_square);
      mean_square.store(means + 2 * spacing);
    }
    return mean * step_size / (sqrt(mean_square) * spread_correction + eps);
  }
};

template <> struct UpdateRule<AdamWOptions> : AdamStep {
  static constexpr std::string_view name = "AdamW";
  double decay;

  UpdateRule(AdamWOptions const& options, int64_t step)
      : AdamStep{name, options, step}, decay{1 - options.lr * options.weight_decay} {}

  template <class V, class T> TENET_LANE V operator()(V value, V grad, T* means, int64_t spacing) const {
    return value * decay - change(grad, means, spacing);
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
  if (!moments || moments->sizes[0] < rule.moments()) {
    Handle const earlier =
        std::exchange(moments, filled<B>(compute_dtype(S), {rule.moments(), value->numel}, value->device, 0));
    if (earlier && earlier->numel > 0) Kernels<B>::copy(restride::narrow(moments, 0, 0, earlier->sizes[0]), earlier);
  }
  Handle const dense = contiguous<B>(value);
  before_write(value);
  Kernels<B>::for_each(value->numel,
                       UpdateElements<S, Rule>{rule, dense->as<element_t<S>>(), grad->as<element_t<S>>(),
                                               moments->as<real_t<S>>(), value->numel, smaller(rule.moments(), 1)},
                       {dense, moments}, {grad});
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

inline void check_optimizable(std::string_view name, VariableState const& leaf, bool is_repeated) {
  if (leaf.root || (leaf.node && !leaf.node->is_leaf()))
    fail<GradError>(name, {"only a leaf can be optimized, not the result or view of an operation"});
  if (is_repeated) fail<ValueError>(name, {"a parameter of shape ", leaf.value->sizes, " is given twice"});
}

/// A leaf of any type, with its history, which the copies of an optimizer share.
template <class Options> struct Optimized {
  StatePointer leaf;
  void (*step)(VariableState const& leaf, UpdateHistory& history, Options const& options);
  std::shared_ptr<UpdateHistory> history{};
  std::int64_t group = 0;

  template <Differentiable X>
  TENET_TAGGED Optimized(X const& parameter)
      : leaf{Access::inside(parameter)}, step{&step_leaf<Unshaped<X>, Options>} {}
};

/// dsl/nn/training/optimizer_state.hpp says how an optimizer is stored.
template <class Optimizer> struct StoredOptimizer {
  static void save(Optimizer const& /*optimizer*/) { refuse<Fault::needs_modules, Optimizer>(); }
  static void load(Optimizer& /*optimizer*/, auto const& /*state*/) { refuse<Fault::needs_modules, Optimizer>(); }
};

namespace base {
/// Each group's rate before the first schedule changed it, which is what later schedules start from too.
struct Scheduled {
  std::vector<double> tenet_initial_rates;
};
}  // namespace base

template <class Options> class Optimizer : public base::Scheduled {
 public:
  /// The first group's settings for the next step, which a schedule may change.
  Options options;

  /// Takes leaves of any shapes, dtypes and devices in braces, or a range of them.
  TENET_TAGGED explicit Optimizer(std::initializer_list<Optimized<Options>> parameters, Options const& settings = {})
      : options{checked(settings)} {
    add_all(parameters, 0);
  }
  template <std::ranges::range R>
  TENET_TAGGED explicit Optimizer(R const& parameters, Options const& settings = {}) : options{checked(settings)} {
    add_all(parameters, 0);
  }

  /// Takes on one more leaf, in the first group.
  TENET_TAGGED void add(Optimized<Options> parameter) { add_all(std::array{std::move(parameter)}, 0); }

  /// Takes on more leaves, as a group with settings of its own.
  TENET_TAGGED void add_param_group(std::initializer_list<Optimized<Options>> parameters, Options settings) {
    add_param_group(std::span{parameters}, settings);
  }
  template <std::ranges::range R> TENET_TAGGED void add_param_group(R const& parameters, Options settings) {
    checked(settings);
    add_all(parameters, group_count());
    later_options_.push_back(settings);
  }

  /// The number of groups; the constructor makes the first.
  [[nodiscard]] std::int64_t group_count() const { return 1 + std::ssize(later_options_); }

  /// The settings of a group.
  [[nodiscard]] Options const& group_options(std::int64_t group) const {
    if (group < 0 || group >= group_count())
      fail<IndexError>("group_options", {"there is no group ", group, " among ", group_count()});
    return group == 0 ? options : later_options_[to_size(group - 1)];
  }
  [[nodiscard]] Options& group_options(std::int64_t group) {
    return const_cast<Options&>(std::as_const(*this).group_options(group));
  }

  /// Updates each parameter that requires a gradient and has one.
  void step() {
    constexpr std::string_view name = UpdateRule<Options>::name;
    if (parameters_.empty())
      fail<ValueError>(name, {"there are no parameters to update; list them in TENET_MODULE, or add() them"});
    for (Optimized<Options> const& each : parameters_)
      if (each.leaf->node && each.leaf->value->read_only)
        with_gradient(*each.leaf, [&](Handle const& /*grad*/) { check_writable(name, *each.leaf->value); });
    for (Optimized<Options> const& each : parameters_)
      if (each.leaf->node) each.step(*each.leaf, *each.history, group_options(each.group));
  }

  /// Starts each parameter's gradient afresh.
  void zero_grad() const {
    for (Optimized<Options> const& each : parameters_) each.leaf->forget_gradient();
  }

  /// A copy of the settings and of all that the steps have gathered, as a `TensorDict`.
  template <class Self = Optimizer> [[nodiscard]] TENET_TAGGED auto state_dict() const {
    return StoredOptimizer<Self>::save(*this);
  }

  /// Goes on from such a state; one that does not fit changes nothing.
  template <class Dict> TENET_TAGGED void load_state_dict(Dict const& state) {
    StoredOptimizer<Dependent<Dict, Optimizer>>::load(*this, state);
  }

 private:
  friend Access;
  [[nodiscard]] auto const& inside() const { return parameters_; }

  TENET_TAGGED static Options checked(Options const& settings) {
    [[maybe_unused]] UpdateRule<Options> const rule{settings, 1};
    return settings;
  }

  /// Takes all or none.
  TENET_TAGGED void add_all(auto const& given, std::int64_t group) {
    constexpr std::string_view name = UpdateRule<Options>::name;
    std::vector<Optimized<Options>> more;
    std::set<VariableState const*> new_leaves;
    for (auto const& item : given) {
      Optimized<Options> parameter = item;
      check_optimizable(name, *parameter.leaf,
                        leaves_.contains(parameter.leaf.get()) || !new_leaves.insert(parameter.leaf.get()).second);
      parameter.history = std::make_shared<UpdateHistory>();
      parameter.group = group;
      more.push_back(std::move(parameter));
    }
    parameters_.insert(parameters_.end(), more.begin(), more.end());
    leaves_.merge(new_leaves);
    for (Optimized<Options> const& each : more) each.leaf->history = each.history;
  }

  std::vector<Optimized<Options>> parameters_;
  std::set<VariableState const*> leaves_;
  std::vector<Options> later_options_;
};

}  // namespace detail

/// Stochastic gradient descent, with momentum if asked.
using Sgd = detail::Optimizer<SgdOptions>;
/// Adam with decoupled weight decay.
using AdamW = detail::Optimizer<AdamWOptions>;

}  // namespace tenet
