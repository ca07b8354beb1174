// The schedules of the learning rate. As in PyTorch, most scale the rate that they find, so that two can act together.
#pragma once
#include <numbers>

#include "../../support/choice.hpp"
#include "scheduler.hpp"

namespace tenet {
namespace detail {

struct StepLrOptions {
  int64_t step_size = 0;
  double gamma = 0.1;
};
struct ExponentialLrOptions {
  double gamma = -1;
};
struct CosineAnnealingLrOptions {
  int64_t t_max = 0;
  double eta_min = 0;
};
struct LinearLrOptions {
  double start_factor = 1.0 / 3, end_factor = 1;
  int64_t total_iters = 5;
};

/// One number for all groups, or one for each.
struct ByGroup {
  std::vector<double> values;
  ByGroup(double value = 0) : values{value} {}
  ByGroup(std::initializer_list<double> each) : values{each} {}

  [[nodiscard]] double at(std::string_view schedule, int64_t group) const {
    if (values.size() != 1 && group >= std::ssize(values))
      fail<ValueError>(schedule, {"there are ", values.size(), " rates, and none for the group ", group});
    return values[values.size() == 1 ? 0 : to_size(group)];
  }
};

struct Annealing {
  static constexpr std::string_view operation = "anneal_strategy", words[]{"cos", "linear"};
  enum class Value : std::uint8_t { cosine, linear };
};
struct BetterMetric {
  static constexpr std::string_view operation = "mode", words[]{"min", "max"};
  enum class Value : std::uint8_t { lower, higher };
};
struct ThresholdMode {
  static constexpr std::string_view operation = "threshold_mode", words[]{"rel", "abs"};
  enum class Value : std::uint8_t { relative, absolute };
};

struct OneCycleLrOptions {
  ByGroup max_lr{};
  int64_t total_steps = 0;
  double pct_start = 0.3;
  Choice<Annealing> anneal_strategy = "cos";
  bool cycle_momentum = true;
  double base_momentum = 0.85, max_momentum = 0.95, div_factor = 25, final_div_factor = 1e4;
  bool three_phase = false;
};

struct ReduceLrOnPlateauOptions {
  Choice<BetterMetric> mode = "min";
  double factor = 0.1;
  int64_t patience = 10;
  double threshold = 1e-4;
  Choice<ThresholdMode> threshold_mode = "rel";
  int64_t cooldown = 0;
  ByGroup min_lr{};
  double eps = 1e-8;
};

inline RateRule rule_for(StepLrOptions given) {
  if (given.step_size < 1 || !(given.gamma >= 0))
    fail<ValueError>("StepLr", {"give a step_size from 1, and a gamma from 0"});
  return [=](Turn const& now) { now.lr *= now.epoch > 0 && now.epoch % given.step_size == 0 ? given.gamma : 1; };
}

inline RateRule rule_for(ExponentialLrOptions given) {
  if (!(given.gamma >= 0)) fail<ValueError>("ExponentialLr", {"give a gamma from 0"});
  return rule_for(StepLrOptions{1, given.gamma});
}

inline RateRule rule_for(CosineAnnealingLrOptions given) {
  if (given.t_max < 1 || !(given.eta_min >= 0))
    fail<ValueError>("CosineAnnealingLr", {"give a t_max from 1, and an eta_min from 0"});
  return [=](Turn const& now) {
    auto const height = [&](int64_t epoch) {
      return (1 + std::cos(std::numbers::pi * static_cast<double>(epoch) / static_cast<double>(given.t_max))) / 2;
    };
    if (now.epoch == 0) return;
    // From the bottom no factor leads up again.
    if ((now.epoch - 1) % given.t_max == 0 && (now.epoch - 1) / given.t_max % 2 == 1)
      now.lr += (now.initial - given.eta_min) * height(now.epoch);
    else now.lr = given.eta_min + (now.lr - given.eta_min) * height(now.epoch) / height(now.epoch - 1);
  };
}

inline RateRule rule_for(LinearLrOptions given) {
  if (!(given.start_factor > 0 && given.start_factor <= 1 && given.end_factor >= 0 && given.end_factor <= 1) ||
      given.total_iters < 1)
    fail<ValueError>("LinearLr",
                     {"start_factor (", given.start_factor, ") must lie in (0, 1], end_factor (", given.end_factor,
                      ") in [0, 1], and total_iters (", given.total_iters, ") must be positive"});
  return [=](Turn const& now) {
    auto const factor = [&](int64_t epoch) {
      return std::lerp(given.start_factor, given.end_factor,
                       static_cast<double>(epoch) / static_cast<double>(given.total_iters));
    };
    if (now.epoch <= given.total_iters) now.lr *= factor(now.epoch) / (now.epoch == 0 ? 1 : factor(now.epoch - 1));
  };
}

inline RateRule rule_for(OneCycleLrOptions const& given) {
  constexpr std::string_view name = "OneCycleLr";
  if (given.total_steps < 1 || given.max_lr.values.empty() || !(std::ranges::min(given.max_lr.values) > 0) ||
      !(given.pct_start >= 0 && given.pct_start <= 1) || !(given.div_factor > 0 && given.final_div_factor > 0))
    fail<ValueError>(name, {"give a positive max_lr, total_steps and factors, and a pct_start in [0, 1]"});
  return [=](Turn const& now) {
    if (now.epoch > given.total_steps)
      fail<ValueError>(name, {"it has taken all of its ", given.total_steps, " total_steps"});
    if (given.cycle_momentum && now.momentum == nullptr)
      fail<ValueError>(name, {"the optimizer has no momentum; pass {.cycle_momentum = false}"});
    struct Corner {
      double epoch, lr, momentum;
    };
    double const top = given.max_lr.at(name, now.group), first = top / given.div_factor,
                 epoch = static_cast<double>(now.epoch), total = static_cast<double>(given.total_steps),
                 peak = given.pct_start * total - 1;
    now.initial = first;
    std::vector<Corner> corners{{0, first, given.max_momentum}, {peak, top, given.base_momentum}};
    if (given.three_phase) corners.push_back({2 * peak, first, given.max_momentum});
    corners.push_back({total - 1, first / given.final_div_factor, given.max_momentum});
    auto const to = std::find_if(corners.begin() + 1, corners.end() - 1,
                                 [&](Corner const& each) { return epoch <= each.epoch; }),
               from = to - 1;
    double const along = to->epoch == from->epoch ? 1 : (epoch - from->epoch) / (to->epoch - from->epoch),
                 share = given.anneal_strategy.value == Annealing::Value::cosine
                             ? (1 - std::cos(std::numbers::pi * along)) / 2
                             : along;
    // The step after the last may lead below zero, which no optimizer takes.
    now.lr = std::max(std::lerp(from->lr, to->lr, share), 0.0);
    if (given.cycle_momentum) *now.momentum = std::lerp(from->momentum, to->momentum, share);
  };
}

template <class Settings> struct RuledSchedule : LrScheduler {
  using Options = Settings;
  RuledSchedule(Rates const& optimizer, Options const& options = {}) : LrScheduler{optimizer, rule_for(options)} {}
};

}  // namespace detail

/// Multiplies the rate by `gamma` every `step_size` steps.
using StepLr = detail::RuledSchedule<detail::StepLrOptions>;
/// Multiplies it by `gamma` at each step.
using ExponentialLr = detail::RuledSchedule<detail::ExponentialLrOptions>;
/// Lowers it to `eta_min` along half a cosine of `t_max` steps.
using CosineAnnealingLr = detail::RuledSchedule<detail::CosineAnnealingLrOptions>;
/// Scales it by a factor that goes evenly from `start_factor` to `end_factor`, as for a warm-up.
using LinearLr = detail::RuledSchedule<detail::LinearLrOptions>;
/// Raises it to `max_lr` and lowers it again within `total_steps`, while the momentum does the opposite.
using OneCycleLr = detail::RuledSchedule<detail::OneCycleLrOptions>;

/// Sets it to the initial rate times a function of the count of steps.
struct LambdaLr : LrScheduler {
  LambdaLr(detail::Rates const& optimizer, std::function<double(std::int64_t)> const& factor)
      : LrScheduler{optimizer, [factor](detail::Turn const& now) { now.lr = now.initial * factor(now.epoch); }} {}
};

/// Follows each schedule until the next milestone, where the next one starts from the initial rate.
class SequentialLr : public LrScheduler {
 public:
  SequentialLr(detail::Rates const& optimizer, std::vector<LrScheduler> const& schedulers,
               std::vector<std::int64_t> milestones)
      : LrScheduler{optimizer, in_turn(optimizer, schedulers, std::move(milestones))} {}

 private:
  static detail::RateRule in_turn(detail::Rates const& optimizer, std::vector<LrScheduler> const& stages,
                                  std::vector<std::int64_t> starts) {
    starts.insert(starts.begin(), 0);
    if (starts.size() != stages.size() || !std::ranges::is_sorted(starts))
      detail::fail<ValueError>(
          "SequentialLr", {"between ", stages.size(), " schedules there must be one milestone fewer, in rising order"});
    if (!std::ranges::all_of(stages, [&](LrScheduler const& stage) { return stage.rates_.is_same(optimizer); }))
      detail::fail<ValueError>("SequentialLr", {"all its schedules must be of its own optimizer"});
    return [=](detail::Turn now) {
      auto const stage = detail::to_size(std::ranges::upper_bound(starts, now.epoch) - starts.begin() - 1);
      now.epoch -= starts[stage];
      if (now.epoch == 0) now.lr = now.initial;
      stages[stage].rule_(now);
    };
  }
};

/// Multiplies the rate by `factor` once a metric has not improved for more than `patience` steps.
class ReduceLrOnPlateau : public detail::base::Schedule {
 public:
  using Options = detail::ReduceLrOnPlateauOptions;

  explicit ReduceLrOnPlateau(detail::Rates const& optimizer, Options const& options = {})
      : Schedule{optimizer,
                 {{"best", -sign_of_gains(options) * HUGE_VAL}, {"num_bad_epochs", 0}, {"cooldown_counter", 0}}},
        options_{options} {
    if (!(options.factor >= 0 && options.factor < 1))
      detail::fail<ValueError>(name, {"factor (", options.factor, ") must lie in [0, 1)"});
    (void)options.min_lr.at(name, optimizer.count() - 1);
  }

  /// Takes this epoch's metric.
  void step(double metric) {
    double &best = counters_.at("best"), &bad = counters_.at("num_bad_epochs"),
           &cooling = counters_.at("cooldown_counter");
    double const sign = sign_of_gains(options_), margin = sign * options_.threshold;
    bool const is_relative = options_.threshold_mode.value == detail::ThresholdMode::Value::relative,
               is_better = sign * metric > sign * (is_relative ? best * (1 + margin) : best + margin);
    if (is_better) best = metric;
    bad = is_better || cooling > 0 ? 0 : bad + 1;
    cooling = std::max(cooling - 1, 0.0);
    bool const reduces = bad > static_cast<double>(options_.patience);
    if (reduces) std::tie(bad, cooling) = std::pair{0, static_cast<double>(options_.cooldown)};
    apply(last_epoch() + 1, [&](detail::Turn const& now) {
      double const lower = std::max(now.lr * options_.factor, options_.min_lr.at(name, now.group));
      if (reduces && now.lr - lower > options_.eps) now.lr = lower;
    });
  }
  template <TensorLike X> TENET_TAGGED void step(X const& metric) { step(metric.template item<double>()); }

 private:
  static constexpr std::string_view name = "ReduceLrOnPlateau";
  static double sign_of_gains(Options const& options) {
    return options.mode.value == detail::BetterMetric::Value::lower ? -1 : 1;
  }

  Options options_;
};

}  // namespace tenet
