// Rounding to whole numbers.
#pragma once
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct Floor : Pointwise<Floor> {
  static constexpr std::string_view name = "floor";
  static constexpr Signature signature = pointwise(domain::real_numeric);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) {
    if constexpr (lane::Floating<V>) return floor(x);
    else return x;
  }
  template <class V> TENET_LANE static V derivative(V /*grad*/, Unused) { return 0; }
};

struct Ceil : Pointwise<Ceil> {
  static constexpr std::string_view name = "ceil";
  static constexpr Signature signature = pointwise(domain::real_numeric);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) {
    if constexpr (lane::Floating<V>) return ceil(x);
    else return x;
  }
  template <class V> TENET_LANE static V derivative(V /*grad*/, Unused) { return 0; }
};

struct Trunc : Pointwise<Trunc> {
  static constexpr std::string_view name = "trunc";
  static constexpr Signature signature = pointwise(domain::real_numeric);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) {
    if constexpr (lane::Floating<V>) return trunc(x);
    else return x;
  }
  template <class V> TENET_LANE static V derivative(V /*grad*/, Unused) { return 0; }
};

struct Round : Pointwise<Round> {
  static constexpr std::string_view name = "round";
  static constexpr Signature signature = pointwise(domain::real_numeric);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) {
    if constexpr (lane::Floating<V>) return nearbyint(x);
    else return x;
  }
  template <class V> TENET_LANE static V derivative(V /*grad*/, Unused) { return 0; }
};

struct Frac : Pointwise<Frac> {
  static constexpr std::string_view name = "frac";
  static constexpr Signature signature = pointwise(domain::floating);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) { return x - trunc(x); }
  static PassedOn derivative(Unused, Unused);
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Rounds down.
TENET_UNARY(floor, Floor)
/// Rounds up.
TENET_UNARY(ceil, Ceil)
/// Rounds towards zero.
TENET_UNARY(trunc, Trunc)
/// Rounds to the nearest whole number, and halves to the even one.
TENET_UNARY(round, Round)
/// What `trunc` cuts off.
TENET_UNARY(frac, Frac)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet {
using tenet_functions::ceil, tenet_functions::floor, tenet_functions::round, tenet_functions::trunc;
}  // namespace tenet

namespace tenet::detail::base {

template <class Self> struct RoundingMembers {
  TENET_UNARY_MEMBER(floor)
  TENET_UNARY_MEMBER(ceil)
  TENET_UNARY_MEMBER(trunc)
  TENET_UNARY_MEMBER(round)
  TENET_UNARY_MEMBER(frac)
};

}  // namespace tenet::detail::base
