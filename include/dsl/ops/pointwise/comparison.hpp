// Comparisons and tests, which give masks.
#pragma once
#include "pointwise.hpp"

namespace tenet {

/// How near two values must be for `isclose` and `allclose`.
struct Tolerance {
  double rtol = 1e-5, atol = 1e-8;
  bool equal_nan = false;
};

}  // namespace tenet

namespace tenet::detail::inline TENET_TARGET {

/// The base of comparisons. A number beyond the dtype's range becomes its extreme, and ties go as the number would.
template <class Op> struct Comparison : Pointwise<Op, Yields::boolean> {
  static constexpr Use use = Use::compares;
  bool saturated = false, on_tie = false;

  template <ScalarType S> TENET_INLINE constexpr void prepare(DtypeTag<S> /*dtype*/, auto const& a, auto const& b) {
    constexpr Range range = Range::of(S);
    using Side = lane::Vec<int, 1>;
    int const left = side(a, range), right = side(b, range);
    saturated = left != right;
    on_tie = Op::holds(Side{left}, Side{right}).raw;
  }

  template <class V> TENET_LANE auto apply(V a, V b) const {
    auto const plain = Op::holds(a, b);
    return saturated ? blend(a == b, decltype(plain){on_tie}, plain) : plain;
  }

 private:
  static constexpr int side(Scalar const& value, Range const& range) { return range.side(value); }
  static constexpr int side(auto const& /*tensor*/, Range const& /*range*/) { return 0; }
};

struct Eq : Comparison<Eq> {
  static constexpr std::string_view name = "eq";
  static constexpr Signature signature = pointwise(domain::any);
  template <class V> TENET_LANE static auto holds(V a, V b) { return a == b; }
};

struct Ne : Comparison<Ne> {
  static constexpr std::string_view name = "ne";
  static constexpr Signature signature = pointwise(domain::any);
  template <class V> TENET_LANE static auto holds(V a, V b) { return a != b; }
};

struct Lt : Comparison<Lt> {
  static constexpr std::string_view name = "lt";
  static constexpr Signature signature = pointwise(domain::real);
  template <class V> TENET_LANE static auto holds(V a, V b) { return a < b; }
};

struct Le : Comparison<Le> {
  static constexpr std::string_view name = "le";
  static constexpr Signature signature = pointwise(domain::real);
  template <class V> TENET_LANE static auto holds(V a, V b) { return a <= b; }
};

struct Gt : Comparison<Gt> {
  static constexpr std::string_view name = "gt";
  static constexpr Signature signature = pointwise(domain::real);
  template <class V> TENET_LANE static auto holds(V a, V b) { return a > b; }
};

struct Ge : Comparison<Ge> {
  static constexpr std::string_view name = "ge";
  static constexpr Signature signature = pointwise(domain::real);
  template <class V> TENET_LANE static auto holds(V a, V b) { return a >= b; }
};

/// Whether a type says that it is what an ordering gave. A Fixed mask is taken to be.
template <class X> inline constexpr bool is_ordering = false;
template <Backend B, class Sh, class Op, class... Children>
inline constexpr bool is_ordering<Expr<boolean, B, Sh, Apply<Op, boolean, Children...>>> = OneOf<Op, Lt, Le, Gt, Ge>;
template <SmallKind X>
  requires std::is_same_v<X, Bare<X>>
inline constexpr bool is_ordering<X> = X::dtype() == boolean;

template <class X>
concept HasRecord = Stored<X> && !SparseKind<X>;

/// An operator's ordering. It refuses `a < x < b` by the type of its temporary left side, or else by its record.
template <class Op, class A, class B> TENET_INLINE constexpr auto ordered(A&& a, B&& b) {
  constexpr bool is_beside_mask = requires { requires Bare<B>::dtype() == boolean; };
  if constexpr (is_ordering<A> && !is_beside_mask) {
    return refused<Fault::chained, A>();
  } else {
    if constexpr (HasRecord<A> && !std::is_reference_v<A> && !is_beside_mask)
      if (Access::stored(a).is_ordering())
        fail<ValueError>(Op::name, {"C++ reads a < x < b as (a < x) < b; write (a < x) & (x < b)"});
    auto result = dispatch(Op{}, TENET_FORWARD(a), TENET_FORWARD(b));
    if constexpr (HasRecord<decltype(result)>) Access::stored(result).mark_as_ordering();
    return result;
  }
}

struct IsNan : Pointwise<IsNan, Yields::boolean> {
  static constexpr std::string_view name = "isnan";
  static constexpr Signature signature = pointwise(domain::any);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static auto apply(V x) { return is_nan(x); }
};

struct IsInf : Pointwise<IsInf, Yields::boolean> {
  static constexpr std::string_view name = "isinf";
  static constexpr Signature signature = pointwise(domain::any);
  static constexpr bool keeps_zero = true, minds_dtype = true;
  template <class V> TENET_LANE static auto apply(V x) { return is_infinite(x); }
};

struct IsFinite : Pointwise<IsFinite, Yields::boolean> {
  static constexpr std::string_view name = "isfinite";
  static constexpr Signature signature = pointwise(domain::any);
  static constexpr bool minds_dtype = true;
  template <class V> TENET_LANE static auto apply(V x) { return ~(is_nan(x) | is_infinite(x)); }
};

struct Signbit : Pointwise<Signbit, Yields::boolean> {
  static constexpr std::string_view name = "signbit";
  static constexpr Signature signature = pointwise(domain::real);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static auto apply(V x) { return has_sign(x); }
};

struct IsClose : Pointwise<IsClose, Yields::boolean> {
  static constexpr std::string_view name = "isclose";
  static constexpr Signature signature{.lift = Lift::to_floating, .takes = Takes::expressions};
  Tolerance tolerance;

  constexpr void prepare(auto /*dtype*/, auto const&... /*operands*/) const {
    if (!(tolerance.rtol >= 0 && tolerance.atol >= 0))
      TENET_OR_TRAP(
          fail<ValueError>(name, {"rtol (", tolerance.rtol, ") and atol (", tolerance.atol, ") must not be negative"}));
  }
  template <class V> TENET_LANE auto apply(V a, V b) const {
    auto const error = magnitude(a - b);
    auto const within = ~is_infinite(error) & (error <= magnitude(b) * tolerance.rtol + tolerance.atol);
    return (a == b) | within | (is_nan(a) & is_nan(b) & tolerance.equal_nan);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

#define TENET_ORDERING(function, Op)                                        \
  template <class A, class B>                                               \
    requires detail::OperandArgs<A, B>                                      \
  [[nodiscard]] TENET_INLINE constexpr auto function(A&& a, B&& b) {        \
    return detail::ordered<detail::Op>(TENET_FORWARD(a), TENET_FORWARD(b)); \
  }

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Where a equals b.
TENET_BINARY(eq, Eq)
TENET_BINARY(operator==, Eq)
/// Where a differs from b.
TENET_BINARY(ne, Ne)
TENET_BINARY(operator!=, Ne)
/// Where a is less than b.
TENET_BINARY(lt, Lt)
TENET_ORDERING(operator<, Lt)
/// Where a is at most b.
TENET_BINARY(le, Le)
TENET_ORDERING(operator<=, Le)
/// Where a is greater than b.
TENET_BINARY(gt, Gt)
TENET_ORDERING(operator>, Gt)
/// Where a is at least b.
TENET_BINARY(ge, Ge)
TENET_ORDERING(operator>=, Ge)
/// Where an element is NaN.
TENET_UNARY(isnan, IsNan)
/// Where an element is infinite.
TENET_UNARY(isinf, IsInf)
/// Where an element is neither infinite nor NaN.
TENET_UNARY(isfinite, IsFinite)
/// Where the sign bit is set, as it is for -0.0.
TENET_UNARY(signbit, Signbit)
/// Where |a - b| is at most atol + rtol * |b|.
template <detail::TensorArg A, detail::TensorArg B>
[[nodiscard]] constexpr auto isclose(A&& a, B&& b, Tolerance tolerance = {}) {
  return detail::dispatch(detail::IsClose{{}, tolerance}, TENET_FORWARD(a), TENET_FORWARD(b));
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet {
using tenet_functions::isfinite, tenet_functions::isinf, tenet_functions::isnan, tenet_functions::operator!=,
    tenet_functions::operator<, tenet_functions::operator<=, tenet_functions::operator==, tenet_functions::operator>,
    tenet_functions::operator>=, tenet_functions::signbit;
}  // namespace tenet

#undef TENET_ORDERING

namespace tenet::detail::base {

template <class Self> struct ComparisonMembers {
  TENET_MEMBER(eq)
  TENET_MEMBER(ne)
  TENET_MEMBER(lt)
  TENET_MEMBER(le)
  TENET_MEMBER(gt)
  TENET_MEMBER(ge)
  TENET_UNARY_MEMBER(isnan)
  TENET_UNARY_MEMBER(isinf)
  TENET_UNARY_MEMBER(isfinite)
  TENET_UNARY_MEMBER(signbit)
  [[nodiscard]] TENET_TAGGED constexpr auto isclose(auto&& other, Tolerance tolerance = {}) const {
    return ::tenet::isclose(static_cast<Self const&>(*this), TENET_FORWARD(other), tolerance);
  }
  TENET_MEMBER_USES_UP(isclose)
};

}  // namespace tenet::detail::base
