// An optimizer as named tensors. docs/training.md has the format.
#pragma once
#include "../../autograd/optimizers.hpp"
#include "stored_numbers.hpp"

namespace tenet::detail {

template <class Options> struct StoredSettings;

template <> struct StoredSettings<SgdOptions> {
  static constexpr std::array moments{"momentum_buffer"};
  static void each(SgdOptions& options, auto const& f) {
    f("lr", options.lr);
    f("momentum", options.momentum);
    f("weight_decay", options.weight_decay);
    f("nesterov", options.nesterov);
  }
};

template <> struct StoredSettings<AdamWOptions> {
  static constexpr std::array moments{"exp_avg", "exp_avg_sq"};
  static void each(auto& options, auto const& f) {
    f("lr", options.lr);
    f("beta1", options.betas[0]);
    f("beta2", options.betas[1]);
    f("eps", options.eps);
    f("weight_decay", options.weight_decay);
  }
};

template <class Options> struct StoredOptimizer<Optimizer<Options>> {
  TENET_TAGGED static TensorDict save(Optimizer<Options> const& optimizer) {
    TensorDict state;
    auto const put = [&](std::string const& key, auto value) { put_number(state, key, value); };
    put("format_version", state_version);
    for (int64_t group = 0; group < optimizer.group_count(); ++group) {
      Options options = optimizer.group_options(group);
      Settings::each(options,
                     [&](char const* name, auto value) { put(text({"param_groups.", group, ".", name}), value); });
    }
    std::size_t number = 0;
    for (Optimized<Options> const& each : Access::inside(optimizer)) {
      std::string const prefix = text({"state.", number++, "."});
      put(prefix + "group", static_cast<int64_t>(each.group));
      put(prefix + "step", each.history->steps);
      Layout const& value = *each.leaf->value;
      Handle const& held = each.history->moments;
      int64_t const kept = held ? held->sizes[0] : 0;
      // A moment that has just been switched on starts from zeros.
      for (int64_t k = 0; k < larger(kept, needed_moments(*each.history, optimizer.group_options(each.group))); ++k)
        state.insert_or_assign(
            prefix + Settings::moments[to_size(k)],
            k < kept ? Access::adopt<Any>(held)[k].reshape(moment_sizes(value)).clone()
                     : Access::adopt<Any>(each.leaf->value).to(moment_dtype(value)).new_zeros(moment_sizes(value)));
    }
    return state;
  }

  TENET_TAGGED static void load(Optimizer<Options>& optimizer, TensorDict const& state) {
    StateReader reader{state};
    check_state_version(reader);
    std::vector<Options> groups(to_size(optimizer.group_count()));
    for (std::size_t group = 0; group < groups.size(); ++group) {
      std::string const key = text({"param_groups.", group});
      Settings::each(groups[group],
                     [&](char const* name, auto& value) { take_number(reader, text({key, ".", name}), value); });
      try {
        [[maybe_unused]] UpdateRule<Options> const checked{groups[group], 1};
      } catch (ValueError const& error) {
        reader.object(key, {"is refused by ", error.what()});
        groups[group] = {};
      }
    }
    std::vector<UpdateHistory> histories;
    for (Optimized<Options> const& each : Access::inside(optimizer))
      histories.push_back(
          history_of(reader, text({"state.", histories.size(), "."}), each, groups[to_size(each.group)]));
    reader.conclude(true);

    for (int64_t group = 0; group < optimizer.group_count(); ++group)
      optimizer.group_options(group) = groups[to_size(group)];
    for (std::size_t i = 0; i < histories.size(); ++i) *Access::inside(optimizer)[i].history = std::move(histories[i]);
  }

 private:
  using Settings = StoredSettings<Options>;
  using Any = Dependent<Options, AnyTensor>;

  /// A complex parameter's moments are those of its parts.
  static Sizes moment_sizes(Layout const& value) {
    return is_complex(value.dtype) ? joined(value.sizes, {2}) : value.sizes;
  }

  static ScalarType moment_dtype(Layout const& value) { return real_dtype(compute_dtype(value.dtype)); }

  TENET_TAGGED static int64_t needed_moments(UpdateHistory const& history, Options const& options) {
    return history.steps > 0 ? UpdateRule<Options>{options, 1}.moments() : 0;
  }

  TENET_TAGGED static UpdateHistory history_of(StateReader& reader, std::string const& prefix,
                                               Optimized<Options> const& parameter, Options const& options) {
    UpdateHistory history;
    int64_t const own = parameter.group;
    if (int64_t group = 0; take_number(reader, prefix + "group", group) && std::cmp_not_equal(group, own))
      reader.object(prefix + "group", {"is ", group, ", not ", own});
    if (take_number(reader, prefix + "step", history.steps) &&
        (history.steps < 0 || history.steps == lane::highest<int64_t>))
      reader.object(prefix + "step", {"is ", history.steps});

    Layout const& value = *parameter.leaf->value;
    ScalarType const dtype = moment_dtype(value);
    std::vector<Any> moments;
    for (int64_t k = 0; char const* const name : Settings::moments) {
      if (k++ >= needed_moments(history, options) && !reader.has(prefix + name)) break;
      if (Handle const moment = reader.take(prefix + name, moment_sizes(value), dtype))
        moments.push_back(Access::adopt<Any>(moment).to(dtype).to(value.device).reshape({moment->numel}));
    }
    if (!moments.empty()) history.moments = Access::stored(stack(moments));
    return history;
  }
};

}  // namespace tenet::detail
