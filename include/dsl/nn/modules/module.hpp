// Modules: plain structs that name their members once, so that these can be walked.
#pragma once
#include <set>

#include "unlisted.hpp"

/// Within a struct, lists the members that hold its parameters, buffers and modules.
#define TENET_MODULE(...)                                                    \
  static constexpr char const* tenet_member_names() { return #__VA_ARGS__; } \
  [[nodiscard]] auto tenet_members() { return std::tie(__VA_ARGS__); }       \
  [[nodiscard]] auto tenet_members() const { return std::tie(__VA_ARGS__); } \
  __VA_OPT__([[no_unique_address]] ::tenet::detail::MovedOnly<> tenet_moved_only{};)

namespace tenet::detail {

/// An item of a map, whose key is its name.
template <class T>
concept NamedItem = requires(T& item) {
  std::string_view{item.first};
  item.second;
};

/// Takes the first name off a list of them.
inline std::string_view take_name(std::string_view& names) {
  std::string_view name = names.substr(0, names.find(','));
  names.remove_prefix(std::min(name.size() + 1, names.size()));
  name = name.substr(0, name.find_last_not_of(' ') + 1);
  return name.substr(name.find_last_of(" >:") + 1);  // it may be written as this->name or Base::name
}

inline std::string joined_key(std::string const& prefix, std::string_view name) {
  return text({prefix, prefix.empty() || name.empty() ? "" : ".", name});
}

inline namespace TENET_TARGET {

/// Calls `visit(key, item)` for each tensor, variable and module within x, and for x itself.
template <class X, class Visit> void walk(X& x, std::string const& key, Visit const& visit) {
  if constexpr (Stored<X> && !SparseKind<Detached<X>>) {
    visit(key, x);
  } else if constexpr (Module<X>) {
    if constexpr (lacks_container<Bare<X>>(std::type_identity<decltype(x.tenet_members())>{}))
      refuse<Fault::unlisted, X>();
    std::apply([&](auto const&... members) { check_all_listed(x, key, members...); }, x.tenet_members());
    visit(key, x);
    [[maybe_unused]] std::string_view names = X::tenet_member_names();
    std::apply([&](auto&... members) { (walk(members, joined_key(key, take_name(names)), visit), ...); },
               x.tenet_members());
  } else if constexpr (NamedItem<X>) {
    walk(x.second, joined_key(key, x.first), visit);
  } else if constexpr (std::ranges::range<X> && !TensorKind<X>) {
    int64_t place = 0;
    for (auto& item : x) walk(item, NamedItem<decltype(item)> ? key : joined_key(key, text({place++})), visit);
  } else if constexpr (requires { std::tuple_size<Bare<X>>::value; }) {
    [[maybe_unused]] int64_t place = 0;
    std::apply([&](auto&... items) { (walk(items, joined_key(key, text({place++})), visit), ...); }, x);
  } else if constexpr (requires { *x, static_cast<bool>(x); }) {
    if (x) walk(*x, key, visit);
  } else {
    refuse<Fault::no_module, X>();
  }
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// A module's parameters with their keys; one that is tied to another comes only once.
template <class M>
[[nodiscard]] std::vector<std::pair<std::string, Variable<AnyTensor>>> named_parameters(M const& module) {
  std::vector<std::pair<std::string, Variable<AnyTensor>>> found;
  std::set<detail::VariableState const*> seen;
  detail::walk(module, {}, [&]<class X>([[maybe_unused]] std::string const& key, [[maybe_unused]] X const& item) {
    if constexpr (detail::RecordedKind<X>)
      if (seen.insert(detail::Access::inside(item).get()).second) found.emplace_back(key, item);
  });
  return found;
}

/// The same without the keys, as an optimizer takes them.
template <class M> [[nodiscard]] std::vector<Variable<AnyTensor>> parameters(M const& module) {
  return detail::transformed(named_parameters(module), [](auto const& named) { return named.second; });
}

/// Sets the member `training` of a module and of all within it that have one.
template <class M> void set_training(M& module, bool training = true) {
  detail::walk(module, {}, [training]<class X>(std::string const& /*key*/, [[maybe_unused]] X& item) {
    if constexpr (detail::Module<X> && requires { item.training; }) item.training = training;
  });
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
