// A module's tensors by name, and loading them back.
#pragma once
#include "module.hpp"
#include "state_reader.hpp"

namespace tenet {

/// The settings of `load_state_dict`.
struct LoadStateDictOptions {
  /// Refuses a missing or unexpected key.
  bool strict = true;
  /// Lets the module take over the state's tensors, where they fit as they are, instead of copying them.
  bool assign = false;
};

namespace detail::inline TENET_TARGET {

/// Puts a state's tensors in the place of a module's own. Tied ones stay tied, and others stay apart.
class Assignment {
 public:
  template <class M> explicit Assignment(M& module) {
    walk(module, {}, [&]<class X>(std::string const& /*key*/, [[maybe_unused]] X& item) {
      if constexpr (TensorKind<X>) {
        Handle const value = Access::stored(detached(item));
        Holders& holders = holders_[value.storage()];
        if (!holders.value) holders.value = value;
        holders.are_alike = holders.are_alike && is_same_view(*value, *holders.value);
        if constexpr (RecordedKind<X>) {
          holders.are_alike = holders.are_alike && !Access::inside(item)->root;
          holders.rebind.emplace_back([&item](Handle const& to) { Access::inside(item)->value = to; });
        } else if constexpr (!std::is_const_v<X>) {
          holders.rebind.emplace_back([&item](Handle const& to) { item = Access::adopt<X>(to); });
        } else {
          holders.are_alike = false;
        }
      }
    });
  }
  Assignment() = default;

  /// Whether the target need not be written to.
  bool replaces(Handle const& target, AnyHandle auto const& values) {
    auto const found = holders_.find(target.storage());
    if (found == holders_.end() || !found->second.are_alike) return false;
    bool const is_tied = std::exchange(found->second.is_replaced, true);
    std::byte const* const end = values->data + byte_count(*values);
    auto const next = taken_.upper_bound(values->data);
    Handle own = values;
    if (!values->contiguous || values->read_only ||
        (!is_tied && next != taken_.end() && std::less{}(next->second, end)))
      own = on_backend("load_state_dict", values->device, [&]<Backend B>() { return clone<B>(values); });
    else taken_.emplace(end, values->data);
    for (auto const& rebind : found->second.rebind) rebind(own);
    return true;
  }

 private:
  struct Holders {
    Handle value;
    bool are_alike = true, is_replaced = false;
    std::vector<std::function<void(Handle const&)>> rebind;
  };
  std::map<void const*, Holders> holders_;
  std::map<std::byte const*, std::byte const*> taken_;  // from the end of each range to its start
};

template <class Dict>
IncompatibleKeys load_tensors(Dict const& targets, Dict const& state, bool is_strict, Assignment assignment) {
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
  IncompatibleKeys keys = reader.conclude(is_strict);
  // The state may hold the module's own tensors, under other keys.
  for (auto& copy : copies)
    if (storages.contains(copy.second.storage()))
      copy.second =
          on_backend("load_state_dict", copy.second->device, [&]<Backend B>() { return clone<B>(copy.second); });
  for (auto const& copy : copies) {
    Handle const values = transferred_to(converted_to(copy.second, copy.first->dtype), copy.first->device);
    if (assignment.replaces(copy.first, values)) continue;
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
IncompatibleKeys load_state_dict(M&& module, TensorDict const& state, LoadStateDictOptions options = {}) {
  return detail::load_tensors(state_dict(module), state, options.strict,
                              options.assign ? detail::Assignment{module} : detail::Assignment{});
}

}  // namespace tenet_functions::inline TENET_TARGET
}  // namespace tenet
