// Takes tensors out of a stored state, and gathers all that is wrong with it before anything is changed.
#pragma once
#include <set>

#include "../../io/tensor_dict.hpp"

namespace tenet {

/// The keys that a state lacked, and those in it that nothing took.
struct IncompatibleKeys {
  std::vector<std::string> missing_keys, unexpected_keys;
};

namespace detail {

class StateReader {
 public:
  explicit StateReader(TensorDict const& state) : state_{state}, skipped_{state.skipped()} {}

  /// A member that its file's reader skipped counts, so that taking it gives the cause.
  [[nodiscard]] bool has(std::string const& key) const { return state_.contains(key) || skipped_.contains(key); }

  /// Nothing, if the tensor is missing, has other sizes, or cannot be cast to this dtype.
  Handle take(std::string const& key, Sizes const& sizes, ScalarType dtype) {
    if (!has(key)) {
      missing_.push_back(key);
      return {};
    }
    taken_.insert(key);
    Handle tensor = Access::stored(state_.at(key));
    if (tensor->sizes != sizes) object(key, {"has shape ", tensor->sizes, ", not ", sizes});
    else if (!can_cast(tensor->dtype, dtype))
      object(key, {"holds ", tensor->dtype, ", which is the wrong kind of number"});
    else return tensor;
    return {};
  }

  void object(std::string const& key, std::initializer_list<Piece> why) {
    faults_ += text({"; ", excerpt(key), " ", text(why)});
  }

  /// Throws if a tensor did not fit or, if it `is_strict`, if a key is missing or left over.
  IncompatibleKeys conclude(bool is_strict) {
    IncompatibleKeys keys{missing_, {}};
    for (std::string& key : state_.keys())
      if (!taken_.contains(key)) keys.unexpected_keys.push_back(std::move(key));
    if (is_strict)
      faults_ += about_prefix(keys) + listed("missing", keys.missing_keys) + listed("unexpected", keys.unexpected_keys);
    if (!faults_.empty())
      fail<ValueError>("load_state_dict", {"the state does not fit, so nothing was loaded", faults_});
    return keys;
  }

 private:
  /// The usual cause of a long list: the state is that of a larger model.
  [[nodiscard]] std::string about_prefix(IncompatibleKeys const& keys) const {
    if (keys.missing_keys.empty()) return {};
    std::string const& first = keys.missing_keys.front();
    for (std::string const& key : keys.unexpected_keys) {
      if (!key.ends_with(first)) continue;
      std::string const prefix = key.substr(0, key.size() - first.size());
      if (!std::ranges::all_of(keys.missing_keys, [&](std::string const& each) { return has(prefix + each); }))
        continue;
      if (prefix == ".") return "; every key starts with a dot, so end the prefix of under() with one";
      return text({"; the missing keys are there behind the prefix ", excerpt(prefix), ", which under() takes off"});
    }
    return {};
  }

  static std::string listed(std::string_view fault, std::vector<std::string> const& keys) {
    std::string list;
    for (std::string const& key : keys) list += text({list.empty() ? text({"; ", fault, ": "}) : ", ", excerpt(key)});
    return list;
  }

  TensorDict const& state_;
  std::map<std::string, std::string> skipped_;
  std::set<std::string> taken_;
  std::vector<std::string> missing_;
  std::string faults_;
};

}  // namespace detail
}  // namespace tenet
