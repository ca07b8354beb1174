// Operations on bits and on truth values.
#pragma once
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class Op> struct OnBits : Pointwise<Op> {
  static constexpr int differentiable_results = 0;
};

struct BitwiseAnd : OnBits<BitwiseAnd> {
  static constexpr std::string_view name = "bitwise_and";
  static constexpr Signature signature = pointwise(domain::bits);
  template <class V> TENET_LANE static V apply(V a, V b) { return a & b; }
};

struct BitwiseOr : OnBits<BitwiseOr> {
  static constexpr std::string_view name = "bitwise_or";
  static constexpr Signature signature = pointwise(domain::bits);
  template <class V> TENET_LANE static V apply(V a, V b) { return a | b; }
};

struct BitwiseXor : OnBits<BitwiseXor> {
  static constexpr std::string_view name = "bitwise_xor";
  static constexpr Signature signature = pointwise(domain::bits);
  template <class V> TENET_LANE static V apply(V a, V b) { return a ^ b; }
};

struct BitwiseNot : OnBits<BitwiseNot> {
  static constexpr std::string_view name = "bitwise_not";
  static constexpr Signature signature = pointwise(domain::bits);
  template <class V> TENET_LANE static V apply(V x) { return ~x; }
};

template <class V> inline constexpr int last_bit = 8 * sizeof(typename V::value_type) - 1;

struct LeftShift : OnBits<LeftShift> {
  static constexpr std::string_view name = "bitwise_left_shift";
  static constexpr Signature signature = pointwise(domain::integer);
  static constexpr Use use = Use::selects;
  template <class V> TENET_LANE static V apply(V a, V b) {
    return blend((b & last_bit<V>) == b, a << (b & last_bit<V>), V{0});
  }
};

struct RightShift : OnBits<RightShift> {
  static constexpr std::string_view name = "bitwise_right_shift";
  static constexpr Signature signature = pointwise(domain::integer);
  static constexpr Use use = Use::selects;
  template <class V> TENET_LANE static V apply(V a, V b) {
    return blend((b & last_bit<V>) == b, a >> (b & last_bit<V>), blend(a < 0, V{-1}, V{0}));
  }
};

struct LogicalAnd : OnBits<LogicalAnd> {
  static constexpr std::string_view name = "logical_and";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_boolean);
  template <class V> TENET_LANE static V apply(V a, V b) { return a & b; }
};

struct LogicalOr : OnBits<LogicalOr> {
  static constexpr std::string_view name = "logical_or";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_boolean);
  template <class V> TENET_LANE static V apply(V a, V b) { return a | b; }
};

struct LogicalXor : OnBits<LogicalXor> {
  static constexpr std::string_view name = "logical_xor";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_boolean);
  template <class V> TENET_LANE static V apply(V a, V b) { return a ^ b; }
};

struct LogicalNot : OnBits<LogicalNot> {
  static constexpr std::string_view name = "logical_not";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_boolean);
  template <class V> TENET_LANE static V apply(V x) { return ~x; }
};

/// A tensor that is not true or false as a whole. Between those that are, && and || stay C++'s own, and cut short.
template <class T>
concept ManyValued = ((TypedKind<Detached<T>> || SmallKind<T>) && !std::is_same_v<shape_of<T>, Shape<>>) ||
                     (TensorArg<T> && !std::is_constructible_v<bool, T>);

}  // namespace tenet::detail::inline TENET_TARGET

#define TENET_ON_MASKS(function, Op)                                                       \
  template <class A, class B>                                                              \
    requires detail::OperandArgs<A, B> && (detail::ManyValued<A> || detail::ManyValued<B>) \
  [[nodiscard]] TENET_INLINE constexpr auto function(A&& a, B&& b) {                       \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(a), TENET_FORWARD(b));             \
  }

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The and of each pair of bits.
TENET_BINARY(bitwise_and, BitwiseAnd)
TENET_BINARY(operator&, BitwiseAnd)
/// The or of each pair of bits.
TENET_BINARY(bitwise_or, BitwiseOr)
TENET_BINARY(operator|, BitwiseOr)
/// The exclusive or of each pair of bits.
TENET_BINARY(bitwise_xor, BitwiseXor)
TENET_BINARY(operator^, BitwiseXor)
/// Flips each bit; on booleans, not.
TENET_UNARY(bitwise_not, BitwiseNot)
TENET_UNARY(operator~, BitwiseNot)
/// Shifts left; a negative count, or one of the width or more, gives 0.
TENET_BINARY(bitwise_left_shift, LeftShift)
TENET_BINARY(operator<<, LeftShift)
/// Shifts right and keeps the sign; a negative count, or one of the width or more, leaves only the sign.
TENET_BINARY(bitwise_right_shift, RightShift)
TENET_BINARY(operator>>, RightShift)
/// Whether both are nonzero.
TENET_BINARY(logical_and, LogicalAnd)
TENET_ON_MASKS(operator&&, LogicalAnd)
/// Whether either is nonzero.
TENET_BINARY(logical_or, LogicalOr)
TENET_ON_MASKS(operator||, LogicalOr)
/// Whether exactly one is nonzero.
TENET_BINARY(logical_xor, LogicalXor)
/// Whether each element is zero.
TENET_UNARY(logical_not, LogicalNot)
TENET_UNARY(operator!, LogicalNot)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet {
using tenet_functions::operator!, tenet_functions::operator&, tenet_functions::operator&&, tenet_functions::operator<<,
    tenet_functions::operator>>, tenet_functions::operator^, tenet_functions::operator|, tenet_functions::operator||,
    tenet_functions::operator~;
}  // namespace tenet

#undef TENET_ON_MASKS

namespace tenet::detail::base {

template <class Self> struct LogicMembers {
  TENET_MEMBER(bitwise_and)
  TENET_MEMBER(bitwise_or)
  TENET_MEMBER(bitwise_xor)
  TENET_UNARY_MEMBER(bitwise_not)
  TENET_MEMBER(bitwise_left_shift)
  TENET_MEMBER(bitwise_right_shift)
  TENET_MEMBER(logical_and)
  TENET_MEMBER(logical_or)
  TENET_MEMBER(logical_xor)
  TENET_UNARY_MEMBER(logical_not)
};

}  // namespace tenet::detail::base
