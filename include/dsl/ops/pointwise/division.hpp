// Quotients that are whole, and remainders.
#pragma once
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The base of ops that divide without leaving the dtype, so that an integer divisor of zero has no answer.
template <class Op> struct Dividing : Pointwise<Op> {
  static constexpr Effort effort = Effort::function;
  template <ScalarType S, ScalarType> static constexpr bool may_fail = category(S) == Category::integer;
  template <class V> TENET_LANE static auto fails(V /*a*/, V b) { return b == 0; }
  template <ScalarType S> TENET_INLINE constexpr void prepare(DtypeTag<S> /*dtype*/, auto const&... operands) {
    (refuse_wrapping<S>(Op::name, operands), ...);
  }
};

/// The quotient rounded towards zero. The processor would trap on a divisor of 0, and on the lowest integer over -1.
template <class V> TENET_LANE V truncated_quotient(V a, V b) {
  if constexpr (lane::Floating<V>) return trunc(a / b);
  else if constexpr (std::is_signed_v<typename V::value_type>)
    return blend(b == -1, -a, a / blend((b == 0) | (b == -1), V{1}, b));
  else return a / blend(b == 0, V{1}, b);
}

template <class V> TENET_LANE V truncated_rest(V a, V b) {
  if constexpr (lane::Floating<V>) return fmod(a, b);
  else return a - truncated_quotient(a, b) * b;
}

/// Where rounding the quotient down differs from rounding it towards zero.
template <class V> TENET_LANE auto overshoots(V rest, V b) { return (rest != 0) & ((rest < 0) ^ (b < 0)); }

struct TruncDivide : Dividing<TruncDivide> {
  static constexpr std::string_view name = "trunc_divide";
  static constexpr Signature signature = pointwise(domain::real_numeric);
  template <class V> TENET_LANE static V apply(V a, V b) { return truncated_quotient(a, b); }
  template <class V> TENET_LANE static V derivative(auto /*operand*/, V /*grad*/, Unused, Unused) { return 0; }
};

struct FloorDivide : Dividing<FloorDivide> {
  static constexpr std::string_view name = "floor_divide";
  static constexpr Signature signature = pointwise(domain::real_numeric);
  template <class V> TENET_LANE static V apply(V a, V b) {
    if constexpr (lane::Floating<V>) {
      // floor(a / b) would be wrong wherever the division rounds up to a whole number.
      V const rest = fmod(a, b), plain = a / b, near_whole = (a - rest) / b - blend(overshoots(rest, b), V{1}, V{0});
      V const below = floor(near_whole), whole = blend(near_whole - below > 0.5, below + 1, below);
      return blend(b == 0, plain, blend(near_whole == 0, copysign(V{0}, plain), whole));
    } else {
      V const quotient = truncated_quotient(a, b);
      return blend(overshoots(a - quotient * b, b), quotient - 1, quotient);
    }
  }
  template <class V> TENET_LANE static V derivative(auto /*operand*/, V /*grad*/, Unused, Unused) { return 0; }
};

struct Fmod : Dividing<Fmod> {
  static constexpr std::string_view name = "fmod";
  static constexpr Signature signature = pointwise(domain::real_numeric);
  template <class V> TENET_LANE static V apply(V a, V b) { return truncated_rest(a, b); }
  static PassedOn derivative(Wrt<0>, Unused, Unused, Unused);
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V a, V b) { return -grad * trunc(a / b); }
};

struct Remainder : Dividing<Remainder> {
  static constexpr std::string_view name = "remainder";
  static constexpr Signature signature = pointwise(domain::real_numeric);
  template <class V> TENET_LANE static V apply(V a, V b) {
    V const rest = truncated_rest(a, b);
    return blend(overshoots(rest, b), rest + b, rest);
  }
  static PassedOn derivative(Wrt<0>, Unused, Unused, Unused);
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V a, V b) {
    return -grad * FloorDivide::apply(a, b);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The remainder with the dividend's sign.
TENET_BINARY(fmod, Fmod)
/// The remainder with the divisor's sign.
TENET_BINARY(remainder, Remainder)
TENET_BINARY(operator%, Remainder)
/// The quotient rounded towards zero.
TENET_BINARY(trunc_divide, TruncDivide)
/// The quotient rounded down, as Python's `//`.
TENET_BINARY(floor_divide, FloorDivide)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet {
using tenet_functions::fmod, tenet_functions::operator%, tenet_functions::remainder;
}  // namespace tenet

namespace tenet::detail::base {

template <class Self> struct DivisionMembers {
  TENET_MEMBER(fmod)
  TENET_MEMBER(remainder)
  TENET_MEMBER(trunc_divide)
  TENET_MEMBER(floor_divide)
};

}  // namespace tenet::detail::base
