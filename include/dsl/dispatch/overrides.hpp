// The top layer of the front door: users' types that take over an operation.
#pragma once
#include "operands.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class T>
concept SwitchedOff = std::is_same_v<Bare<decltype(T::tensor_function)>, Disabled>;

template <class T>
concept Handler = std::is_base_of_v<Overridable, T> && !SwitchedOff<T>;

template <class T, class Op, class... Args>
concept Accepts =
    Handler<T> && requires(Op const& op, Args&&... args) { T::tensor_function(op, TENET_FORWARD(args)...); };

template <class List> struct Overrides;
template <class... T> struct Overrides<Types<T...>> {
  static constexpr std::size_t count = sizeof...(T);
  static constexpr bool present = (Handler<T> || ...);

  template <class Derived>
  static constexpr std::array<bool, count> bases_of{
      (Handler<T> && std::is_base_of_v<T, Derived> && !std::is_same_v<T, Derived>)...};

  /// The arguments in the order in which they are tried: left to right, but each ahead of its bases.
  static constexpr std::array<std::size_t, count> order() {
    std::array<std::array<bool, count>, count> const derives{bases_of<T>...};
    std::array<std::size_t, count> result{};
    for (std::size_t next = 0; next < count; ++next) {
      std::size_t place = 0;
      while (place < next && !derives[next][result[place]]) ++place;
      for (std::size_t i = next; i > place; --i) result[i] = result[i - 1];
      result[place] = next;
    }
    return result;
  }

  template <std::size_t Turn = 0, class Op, class... Args> static decltype(auto) call(Op const& op, Args&&... args) {
    if constexpr (Turn == count) {
      refuse<Fault::all_declined, Op, T...>();
      return Dependent<Op, Poison>{};
    } else {
      using Candidate = std::tuple_element_t<order()[Turn], std::tuple<T...>>;
      if constexpr (Accepts<Candidate, Op, Args...>) return Candidate::tensor_function(op, TENET_FORWARD(args)...);
      else return call<Turn + 1>(op, TENET_FORWARD(args)...);
    }
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
