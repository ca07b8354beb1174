// Finds the members that a module's list lacks, which would be neither trained, nor saved, nor switched.
#pragma once
#include <cstdlib>
#include <ranges>

#include "../../autograd/variable.hpp"

namespace tenet::detail {

template <class T>
concept Module = requires { Bare<T>::tenet_member_names(); };

/// A container of modules or parameters.
template <class T> inline constexpr bool holds_trained = false;
template <class T>
inline constexpr bool is_trained = Module<T> || std::is_base_of_v<base::Enrolled, T> || holds_trained<T>;
template <class T> inline constexpr bool is_trained<std::unique_ptr<T>> = is_trained<T>;
template <class T> inline constexpr bool is_trained<std::shared_ptr<T>> = is_trained<T>;
template <class Key, class T> inline constexpr bool is_trained<std::pair<Key, T>> = is_trained<T>;
template <class T>
  requires std::is_class_v<T> && (!TensorKind<T>) && std::ranges::range<T> && requires { typename T::allocator_type; }
inline constexpr bool holds_trained<T> = is_trained<typename T::value_type>;

/// Initialises a member of any type, or only one that `holds_trained`, or none.
enum class Fits : std::uint8_t { any, trained, none };
template <Fits F> struct Initialiser {
  template <class T>
    requires(F == Fits::any || (F == Fits::trained && holds_trained<T>))
  operator T() const {
    std::abort();  // never called, but a type without linkage needs a definition
  }
  template <class T>
    requires(F == Fits::none || (F == Fits::trained && !holds_trained<T>))
  operator T() const = delete;
};

template <class X, Fits F, std::size_t Place, std::size_t... At>
constexpr bool takes_at(std::index_sequence<At...> /*members*/) {
  return requires { X{Initialiser<(At == Place ? F : Fits::any)>{}...}; };
}

/// How many of an aggregate's members hold trained ones. It is 0 where the members cannot be made out.
template <class X, std::size_t Count = 32> constexpr int containers_in() {
  constexpr std::make_index_sequence<Count> members;
  if constexpr (Count == 0) {
    return 0;
  } else if constexpr (!takes_at<X, Fits::any, 0>(members)) {
    return containers_in<X, Count - 1>();
  } else {
    return []<std::size_t... At>(std::index_sequence<At...> all) {
      return (int{takes_at<X, Fits::trained, At>(all) && !takes_at<X, Fits::none, At>(all)} + ...);
    }(members);
  }
}

template <class X, class... Listed>
constexpr bool lacks_container(std::type_identity<std::tuple<Listed&...>> /*list*/) {
  if constexpr (std::is_aggregate_v<X>) return containers_in<X>() > (0 + ... + int{holds_trained<Bare<Listed>>});
  else return false;
}

template <class X, class... Listed>
void check_all_listed(X const& module, std::string const& key, Listed const&... listed) {
  [[maybe_unused]] auto const lies_in = [](void const* address, auto const& member) {
    auto const* const start = std::addressof(member);
    return std::less_equal<void const*>{}(start, address) && std::less<void const*>{}(address, start + 1);
  };
  for (void const* const found : enrolled_within(std::addressof(module), sizeof module)) {
    if constexpr (std::is_convertible_v<X const*, base::Enrolled const*>)
      if (found == static_cast<base::Enrolled const*>(std::addressof(module))) continue;
    if (!(lies_in(found, listed) || ...))
      fail<ValueError>(
          "TENET_MODULE",
          {"the module ", key.empty() ? "" : text({"at '", key, "' "}), "with the list (", X::tenet_member_names(),
           ") has a further layer or Parameter; list all of them, inherited ones too, or hold that one ",
           "by a std::unique_ptr to keep it out"});
  }
}

/// A member that lets a module move, but not be copied, since the copy would share its tensors.
template <class Later = void> struct MovedOnly {
  MovedOnly() = default;
  MovedOnly(MovedOnly&&) noexcept = default;
  MovedOnly& operator=(MovedOnly&&) noexcept = default;
  MovedOnly(MovedOnly const& /*other*/) { refuse<Fault::module_copied, Later>(); }
  MovedOnly& operator=(MovedOnly const& /*other*/) {  // NOLINT(bugprone-unhandled-self-assignment,cert-oop54-cpp)
    refuse<Fault::module_copied, Later>();
    return *this;
  }
  ~MovedOnly() = default;
};

}  // namespace tenet::detail
