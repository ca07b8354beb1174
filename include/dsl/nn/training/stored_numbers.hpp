// The numbers in a stored state, each a 0-d tensor.
#pragma once
#include "../modules/state_reader.hpp"

namespace tenet::detail::inline TENET_TARGET {

inline constexpr int64_t state_version = 1;

template <class T> void put_number(TensorDict& state, std::string const& key, T value) {
  state.insert_or_assign(key, full<scalar_type_of<T>>({}, value));
}

/// Leaves the value alone if the state has none that fits.
template <class T> bool take_number(StateReader& reader, std::string const& key, T& value) {
  Handle const tensor = reader.take(key, {}, scalar_type_of<T>);
  if (tensor) value = Access::adopt<Dependent<T, AnyTensor>>(tensor).template item<T>();
  return static_cast<bool>(tensor);
}

template <class Number = int64_t> void check_state_version(StateReader& reader) {
  if (!reader.has("format_version") && (reader.has("param_groups.0.params.0") || reader.has("_step_count")))
    fail<ValueError>("load_state_dict",
                     {"this is PyTorch's state of an optimizer or a schedule, and tenet reads only its own"});
  if (Number given = 0; take_number(reader, "format_version", given) && given != state_version)
    fail<ValueError>("load_state_dict", {"'format_version' is ", given, ", and this tenet reads ", state_version});
}

}  // namespace tenet::detail::inline TENET_TARGET
