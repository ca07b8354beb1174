// A module's tensors by name, and loading them back.
#pragma once
#include "module.hpp"
#include "state_reader.hpp"

namespace tenet {

/// The parameter of `load_state_dict`: whether a missing or unexpected key is refused.
struct LoadStateDictOptions {
  bool strict = true;
};

namespace detail::inline TENET_TARGET {

template <class Dict>
IncompatibleKeys load_tensors(Dict const& targets, Dict const& state, LoadStateDictOptions options) {
  StateReader reader{state};
  std::vector<std::pair<Dependent<Dict, Handle>, Dependent<Dict, Handle>>> copies;
  // Of tied weights one key is enough, as safetensors' save_model leaves them.
  std::multimap<std::byte const*, Layout const*> given;
  std::set<void const*> storages;
  for (auto const& [key, tensor] : targets)
    if (Handle const& target = Access::stored(tensor); reader.has(key)) {
      given.emplace(target->data, &*target);
      storages.insert(target.storage());
    }
  auto const is_given = [&](Layout const& target) {
    auto const [first, last] = given.equal_range(target.data);
    return target.numel > 0 &&
           std::any_of(first, last, [&](auto const& other) { return is_same_view(target, *other.second); });
  };
  for (auto const& [key, tensor] : targets) {
    Handle const& target = Access::stored(tensor);
    if (!reader.has(key) && is_given(*target)) continue;
    // Older checkpoints lack this counter, and PyTorch lets them.
    if (key.ends_with("num_batches_tracked") && !reader.has(key)) continue;
    // Only an imaginary part may not be lost: a checkpoint that was halved as a whole has its counters in f16.
    Handle source = reader.take(key, target->sizes, is_complex(target->dtype) ? c128 : f64);
    if (!source) continue;
    if (target->read_only || overlaps_itself(*target)) reader.object(key, {"cannot be written to in the module"});
    copies.emplace_back(target, std::move(source));
  }
  IncompatibleKeys keys = reader.conclude(options.strict);
  // The state may hold the module's own tensors, under other keys.
  for (auto& copy : copies)
    if (storages.contains(copy.second.storage()))
      copy.second =
          on_backend("load_state_dict", copy.second->device, [&]<Backend B>() { return clone<B>(copy.second); });
  for (auto const& copy : copies) {
    Handle const values = transferred_to(converted_to(copy.second, copy.first->dtype), copy.first->device);
    before_write(copy.first);
    on_backend("load_state_dict", values->device, [&]<Backend B>() { Kernels<B>::copy(copy.first, values); });
  }
  return keys;
}

}  // namespace detail::inline TENET_TARGET

namespace tenet_functions::inline TENET_TARGET {

/// A module's parameters and buffers under PyTorch's keys; the tensors share its storage.
template <class M> [[nodiscard]] TensorDict state_dict(M const& module) {
  TensorDict state;
  detail::walk(module, {}, [&]<class X>([[maybe_unused]] std::string const& key, [[maybe_unused]] X const& item) {
    if constexpr (detail::TensorKind<X>) {
      if (state.contains(key))
        detail::fail<ValueError>("state_dict", {"two tensors have the key ", detail::excerpt(key)});
      state.insert_or_assign(key, detail::detached(item));
    }
  });
  return state;
}

/// Copies a state into a module's tensors, converting dtype and device; one that is refused changes nothing.
template <class M>
IncompatibleKeys load_state_dict(M const& module, TensorDict const& state, LoadStateDictOptions options = {}) {
  return detail::load_tensors(state_dict(module), state, options);
}

}  // namespace tenet_functions::inline TENET_TARGET
}  // namespace tenet
