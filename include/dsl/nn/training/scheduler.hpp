// What all schedules share: the rates of an optimizer of any type, a count of steps, and how both are stored.
#pragma once
#include "../../autograd/optimizers.hpp"
#include "stored_numbers.hpp"

namespace tenet::detail {

/// One group's settings, for a rule to change as the schedule comes to an epoch.
struct Turn {
  int64_t epoch, group;
  double &initial, &lr;
  double* momentum;  // or the first beta; null if the optimizer has neither
};
using RateRule = std::function<void(Turn const&)>;

/// Borrows an optimizer.
class Rates {
 public:
  template <std::derived_from<base::Scheduled> Optimizer>
  Rates(Optimizer& optimizer)
      : optimizer_{&optimizer},
        count_{[&optimizer] { return optimizer.group_count(); }},
        settings_{[&optimizer](int64_t group) {
          auto& options = optimizer.group_options(group);
          double* momentum = nullptr;
          if constexpr (requires { options.betas; }) momentum = options.betas.data();
          else if constexpr (requires { options.momentum; }) momentum = &options.momentum;
          return std::pair{&options.lr, momentum};
        }} {}

  [[nodiscard]] int64_t count() const { return count_(); }
  [[nodiscard]] bool is_same(Rates const& other) const { return optimizer_ == other.optimizer_; }

  /// A group that no schedule has met yet starts from the rate that it has.
  [[nodiscard]] double& initial(int64_t group) const {
    std::vector<double>& known = optimizer_->tenet_initial_rates;
    while (std::ssize(known) <= group) known.push_back(*settings_(std::ssize(known)).first);
    return known[to_size(group)];
  }
  [[nodiscard]] Turn turn(int64_t epoch, int64_t group) const {
    auto const [lr, momentum] = settings_(group);
    return {epoch, group, initial(group), *lr, momentum};
  }

 private:
  base::Scheduled* optimizer_;
  std::function<int64_t()> count_;
  std::function<std::pair<double*, double*>(int64_t)> settings_;
};

namespace base {

class Schedule {
 public:
  /// The steps that it has taken.
  [[nodiscard]] int64_t last_epoch() const { return epoch_; }

  /// The rate of each group.
  [[nodiscard]] std::vector<double> get_last_lr() const {
    std::vector<double> rates(to_size(rates_.count()));
    for (int64_t group = 0; double& rate : rates) rate = rates_.turn(epoch_, group++).lr;
    return rates;
  }

  /// Where it stands, with the optimizer's rates.
  template <class Real = double> [[nodiscard]] TENET_TAGGED TensorDict state_dict() const {
    TensorDict state;
    put_number(state, "format_version", Dependent<Real, int64_t>{state_version});
    put_number(state, "last_epoch", Dependent<Real, int64_t>{epoch_});
    auto counters = counters_;
    for (auto const& [key, value] : numbers(counters)) put_number(state, key, Real{*value});
    return state;
  }

  /// Goes on from such a state; one that does not fit changes nothing.
  template <class Real = double> TENET_TAGGED void load_state_dict(TensorDict const& state) {
    StateReader reader{state};
    Dependent<Real, int64_t> epoch = 0;
    check_state_version<decltype(epoch)>(reader);
    if (take_number(reader, "last_epoch", epoch) && (epoch < 0 || epoch > int64_t{1} << 62))
      reader.object("last_epoch", {"is ", epoch});
    auto const places = numbers(counters_);
    std::vector<Real> values(places.size());
    for (std::size_t i = 0; i < places.size(); ++i) take_number(reader, places[i].first, values[i]);
    reader.conclude(true);
    epoch_ = epoch;
    for (std::size_t i = 0; i < places.size(); ++i) *places[i].second = values[i];
  }

 protected:
  using Counters = std::map<std::string, double>;

  explicit Schedule(Rates rates, Counters counters = {}) : rates_{std::move(rates)}, counters_{std::move(counters)} {}

  void apply(int64_t epoch, RateRule const& rule) {
    for (int64_t group = 0; group < rates_.count(); ++group) rule(rates_.turn(epoch, group));
    epoch_ = epoch;
  }

  Rates rates_;
  Counters counters_;  // whatever else it must remember

 private:
  [[nodiscard]] std::vector<std::pair<std::string, double*>> numbers(Counters& counters) const {
    std::vector<std::pair<std::string, double*>> all;
    (void)rates_.initial(rates_.count() - 1);  // so that none of them moves
    for (int64_t group = 0; group < rates_.count(); ++group) {
      Turn const now = rates_.turn(epoch_, group);
      std::string const prefix = text({"param_groups.", group, "."});
      all.emplace_back(prefix + "initial_lr", &now.initial);
      all.emplace_back(prefix + "lr", &now.lr);
      if (now.momentum != nullptr) all.emplace_back(prefix + "momentum", now.momentum);
    }
    for (auto& [key, value] : counters) all.emplace_back(key, &value);
    return all;
  }

  int64_t epoch_ = 0;
};

}  // namespace base
}  // namespace tenet::detail

namespace tenet {

class SequentialLr;

/// Any schedule that goes by the count of its steps. It must not outlive its optimizer.
class LrScheduler : public detail::base::Schedule {
 public:
  /// Sets the rates for the next epoch.
  void step() { apply(last_epoch() + 1, rule_); }

 protected:
  LrScheduler(detail::Rates const& rates, detail::RateRule rule) : Schedule{rates}, rule_{std::move(rule)} {
    apply(0, rule_);
  }

 private:
  friend SequentialLr;
  detail::RateRule rule_;
};

}  // namespace tenet
