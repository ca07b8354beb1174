// An optimizer as named tensors. docs/training.md has the format.
#pragma once
#include "../../autograd/optimizers.hpp"
#include "state_reader.hpp"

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
  static void each(AdamWOptions& options, auto const& f) {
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
    auto const put = [&]<class T>(std::string const& key, T value) {
      state.insert_or_assign(key, full<scalar_type_of<T>>({}, value));
    };
    put("format_version", version);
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
      bool const has_moments = held && held->sizes[0] > 0;
      if (!has_moments && !needs_moments(*each.history, optimizer.group_options(each.group))) continue;
      // A momentum that has just been switched on starts from zeros.
      for (std::size_t k = 0; k < Settings::moments.size(); ++k)
        state.insert_or_assign(
            prefix + Settings::moments[k],
            has_moments ? Access::adopt<Any>(held)[k].reshape(moment_sizes(value)).clone()
                        : Access::adopt<Any>(each.leaf->value).to(moment_dtype(value)).new_zeros(moment_sizes(value)));
    }
    return state;
  }

  TENET_TAGGED static void load(Optimizer<Options>& optimizer, TensorDict const& state) {
    StateReader reader{state};
    if (int64_t given = 0; read(reader, "format_version", given) && given != version)
      fail<ValueError>("load_state_dict", {"'format_version' is ", given, ", and this tenet reads ", version});
    std::vector<Options> groups(to_size(optimizer.group_count()));
    for (std::size_t group = 0; group < groups.size(); ++group) {
      std::string const key = text({"param_groups.", group});
      Settings::each(groups[group],
                     [&](char const* name, auto& value) { read(reader, text({key, ".", name}), value); });
      try {
        [[maybe_unused]] UpdateRule<Options> const checked{groups[group], 1};
      } catch (ValueError const& error) {
        reader.object(key, {"is refused by ", error.what()});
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
  static constexpr int64_t version = 1;

  /// A complex parameter's moments are those of its parts.
  static Sizes moment_sizes(Layout const& value) {
    return is_complex(value.dtype) ? joined(value.sizes, {2}) : value.sizes;
  }

  static ScalarType moment_dtype(Layout const& value) { return real_dtype(compute_dtype(value.dtype)); }

  static bool needs_moments(UpdateHistory const& history, [[maybe_unused]] Options const& options) {
    if constexpr (std::is_same_v<Options, SgdOptions>) return history.steps > 0 && options.momentum != 0;
    else return history.steps > 0;
  }

  template <class T> TENET_TAGGED static bool read(StateReader& reader, std::string const& key, T& value) {
    Handle const tensor = reader.take(key, {}, scalar_type_of<T>);
    if (tensor) value = Access::adopt<Any>(tensor).template item<T>();
    return static_cast<bool>(tensor);
  }

  TENET_TAGGED static UpdateHistory history_of(StateReader& reader, std::string const& prefix,
                                               Optimized<Options> const& parameter, Options const& options) {
    UpdateHistory history;
    int64_t const own = parameter.group;
    if (int64_t group = 0; read(reader, prefix + "group", group) && std::cmp_not_equal(group, own))
      reader.object(prefix + "group", {"is ", group, ", not ", own});
    if (read(reader, prefix + "step", history.steps) && (history.steps < 0 || history.steps == lane::highest<int64_t>))
      reader.object(prefix + "step", {"is ", history.steps});
    if (!needs_moments(history, options) && !reader.has(prefix + Settings::moments[0])) return history;

    Layout const& value = *parameter.leaf->value;
    ScalarType const dtype = moment_dtype(value);
    std::vector<Any> moments;
    for (char const* const name : Settings::moments)
      if (Handle const moment = reader.take(prefix + name, moment_sizes(value), dtype))
        moments.push_back(Access::adopt<Any>(moment).to(dtype).to(value.device).reshape({moment->numel}));
    if (!moments.empty()) history.moments = Access::stored(stack(moments));
    return history;
  }
};

}  // namespace tenet::detail
