// What all pointwise ops share: from a body on lanes to a node of an expression.
#pragma once
#include "../../dispatch/spellings.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The result's dtype, given the one that the op runs in.
enum class Yields : std::uint8_t { same, boolean, real, complex };

constexpr Signature pointwise(Domain domain, Lift lift = Lift::none) {
  return {.domain = domain, .lift = lift, .promotes = true, .takes = Takes::expressions};
}

/// Says which operand of several a `derivative` is with respect to.
template <int Operand> struct Wrt {};

/// A parameter that a `derivative` does not read, and that is therefore not saved.
struct Unused {
  template <class V> TENET_LANE Unused(V const& /*lanes*/) {}
};

/// The result type of a `derivative` that hands the gradient on as it is, which takes no kernel and no body.
struct PassedOn {};

/// Whether an operand leaves it open that an op's f32 is only the default. One of f64 is 0-d, so it has no say either.
template <class X> inline constexpr bool may_be_default = true;
template <class Node>
inline constexpr bool may_be_default<Lazy<Node>> =
    category(Node::dtype) < Category::floating || is_defaulted<Node> || exceeds_f32<Node>;

template <class X> inline constexpr bool operand_exceeds_f32 = false;
template <class Node> inline constexpr bool operand_exceeds_f32<Lazy<Node>> = exceeds_f32<Node>;

/// An operand to build a second node from, of which only the node is kept.
inline Scalar without_readers(Scalar const& value) { return value; }
template <class Node> TENET_INLINE Lazy<Node> without_readers(Lazy<Node> const& x) {
  return [&]<std::size_t... At>(std::index_sequence<At...>) TENET_INLINE_LAMBDA {
    return Lazy<Node>{x.node, {Leaf{Reading::lent(x.leaves[At].handle)}...}, x.key};
  }(std::make_index_sequence<std::size_t{Node::leaves}>{});
}

/// The base of an op whose `apply(lanes...)` gives each element of its result y. Its `derivative(grad, operands...)`,
/// which may take y last, gives an operand's gradient. If any of these is complex, it gets all of them so.
template <class Op, Yields Result = Yields::same> struct Pointwise : Operation<Op> {
  static constexpr bool is_pointwise = true, is_fusable = true, makes_complex = Result == Yields::complex;
  static constexpr int differentiable_results = Result == Yields::boolean ? 0 : 1;
  static constexpr Use use = Use::computes;
  static constexpr Effort effort = Effort::step;
  /// If so, the derivative at x is worked out going forward and saved, for y has lost the digits that it needs.
  static constexpr bool saves_slope = false;
  /// If so, y is an operand or a constant, so a 16-bit y is as good as an f32 one.
  static constexpr bool is_exact = false;
  /// If so, `apply` only adds, subtracts, multiplies and divides, so it can take several elements of a Fixed at once.
  static constexpr bool is_arithmetic = false;
  /// If so, y depends on the dtype's own range or digits, so f64 cannot stand in for a default f32.
  static constexpr bool minds_dtype = false;
  /// If so, the op has `fails(lanes...)`, a mask of the lanes that stop the kernel.
  template <ScalarType... Operands> static constexpr bool may_fail = false;
  template <class... Args> using Shaped = InferBroadcast<shape_of<Args>...>;

  /// Lets an op check its operands or adapt its parameters, once, before it becomes a node.
  constexpr void prepare(auto /*dtype*/, auto const&... /*operands*/) {}

  static constexpr ScalarType result_dtype(ScalarType dtype) {
    if (Result == Yields::complex) return complex_dtype(dtype);
    return Result == Yields::boolean ? boolean : Result == Yields::real ? real_dtype(dtype) : dtype;
  }
  /// The dtype that an operand of another is converted to.
  static constexpr ScalarType joining_dtype(ScalarType dtype) {
    return Op::use == Use::computes ? compute_dtype(dtype) : dtype;
  }

  /// A number as an operand, if the op runs in dtype S.
  template <ScalarType S> TENET_INLINE static constexpr auto number(Scalar const& value) {
    using Node = Constant<joining_dtype(S)>;
    [[maybe_unused]] constexpr Range range = Range::of(S);
    if constexpr (Op::use == Use::selects)
      if (!range.holds(value)) TENET_OR_TRAP(check_fits(Op::name, value, S));
    if constexpr (Op::use == Use::compares && !is_complex(S))
      if (int const side = range.side(value); side != 0) return Node::of(side > 0 ? range.high : range.low);
    return Node::of(value);
  }

  template <ScalarType S, Backend B = CPU, class... Operands> TENET_INLINE auto run(Operands&&... operands) const {
    constexpr std::index_sequence_for<Operands...> places;
    if constexpr (real_dtype(S) == f32 && (may_be_default<Bare<Operands>> && ...) && !Op::minds_dtype)
      return build_defaulted<S>(places, TENET_FORWARD(operands)...);
    else return build<S>(places, TENET_FORWARD(operands)...);
  }

 private:
  template <ScalarType S, std::size_t... At, class... Operands>
  TENET_INLINE auto build(std::index_sequence<At...> /*places*/, Operands&&... operands) const {
    Op op = static_cast<Op const&>(*this);
    op.prepare(DtypeTag<S>{}, operands...);
    return combine<result_dtype(S)>(
        op, operand < Op::signature.role(At) == Role::mask ? boolean : S > (TENET_FORWARD(operands))...);
  }

  template <ScalarType S, class... Operands>
  TENET_INLINE auto build_defaulted(auto places, Operands&&... operands) const {
    constexpr bool stays_default = Result != Yields::boolean;
    if constexpr ((operand_exceeds_f32<Bare<Operands>> || ...)) {
      auto wide = build<carry_dtype(S)>(places, TENET_FORWARD(operands)...);
      using Node = Defaulted<typename decltype(wide)::Node>;
      if constexpr (stays_default) return Lazy<Node>{{{wide.node}}, std::move(wide.leaves), wide.key};
      else return wide;
    } else if constexpr (stays_default) {
      auto const wide = build<carry_dtype(S)>(places, without_readers(operands)...).node;
      auto narrow = build<S>(places, TENET_FORWARD(operands)...);
      using Node = Defaulted<Bare<decltype(wide)>, typename decltype(narrow)::Node>;
      return Lazy<Node>{{narrow.node, wide}, std::move(narrow.leaves), narrow.key};
    } else {
      return build<S>(places, TENET_FORWARD(operands)...);
    }
  }

  template <ScalarType S, class Node> TENET_INLINE static auto operand(Lazy<Node> x) {
    return promoted < Node::dtype == S ? S : joining_dtype(S) > (std::move(x));
  }

  template <ScalarType S> TENET_INLINE static auto operand(Scalar const& value) {
    return Lazy<Constant<joining_dtype(S)>>{number<S>(value), {}};
  }
};

/// Refuses a number that an integer dtype would wrap, for an op that does not commute with wrapping.
template <ScalarType S, class X>
TENET_INLINE constexpr void refuse_wrapping([[maybe_unused]] std::string_view operation, [[maybe_unused]] X const& x) {
  if constexpr (category(S) == Category::integer && std::is_same_v<X, Scalar>)
    if (!Range::of(S).holds(x)) TENET_OR_TRAP(check_fits(operation, x, S));
}

/// An operand as `prepare` takes it.
template <class X> TENET_INLINE constexpr decltype(auto) as_prepared(X const& x) {
  if constexpr (Number<X>) return Scalar{x};
  else return x;
}

template <class First, class... Rest> constexpr ScalarType dtype_of_lazies() {
  if constexpr (requires { typename First::Node; }) return First::Node::dtype;
  else return dtype_of_lazies<Rest...>();
}

/// For ops that are built from others: applies one in the dtype of the first expression among the operands.
template <class Op, class... Operands> TENET_INLINE auto lazily(Op const& op, Operands&&... operands) {
  return op.template run<dtype_of_lazies<Bare<Operands>...>()>(TENET_FORWARD(operands)...);
}

}  // namespace tenet::detail::inline TENET_TARGET

// The public function of an op with one tensor, or with two operands of which one may be a number.
#define TENET_UNARY(function, Op) TENET_OF_ONE(function, (), detail::dispatch(detail::Op{}, TENET_FORWARD(x)))
#define TENET_BINARY(function, Op)                                             \
  template <class A, class B>                                                  \
    requires detail::OperandArgs<A, B>                                         \
  [[nodiscard]] TENET_INLINE constexpr auto function(A&& a, B&& b) {           \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(a), TENET_FORWARD(b)); \
  }
