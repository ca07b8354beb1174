// The contract of every op. The layers of the front door know an op by what it declares here, and by nothing else.
#pragma once
#include "operands.hpp"
#include "signature.hpp"

namespace tenet::detail {

/// What an op's `run` returns. A "part" is a Handle of the dtype that the op runs in, or a HandleOf another.
enum class Gives : std::uint8_t {
  tensor,     // a part, or a Lazy expression
  fields,     // a std::tuple of parts, which the op's static `named(tensors...)` puts in a public struct
  views,      // a std::vector or std::array of Handles on the first argument's storage
  selection,  // a Selection: elements of the first argument that can be read or assigned to
  truth,      // a bool
  nothing     // NoResult
};

/// What an op does to its first argument.
enum class Effect : std::uint8_t {
  none,
  shares,        // its result may be on the same storage
  reinterprets,  // its result is the same memory in another dtype; of a Variable, a read-only copy
  replaces,      // it writes its last argument over the elements; on a Variable, `shown_name()` names it in messages
  updates        // it leaves there what the op `OutOfPlace` would give
};

/// In what an op is linear, but for numbers that it only places. Its `derive` then gives its derivatives of every
/// order.
enum class Linearity : std::uint8_t { none, in_all, in_each };

struct NoResult {};
struct Selection;

/// A result or an operand whose dtype is not that of the operation.
template <ScalarType S> struct HandleOf {
  Handle handle;
};

template <class Operand, ScalarType S> inline constexpr ScalarType stored_dtype = S;
template <ScalarType From, ScalarType S> inline constexpr ScalarType stored_dtype<HandleOf<From>, S> = From;
inline Handle const& as_stored_handle(Handle const& operand) { return operand; }
void as_stored_handle(Handle&& temporary) = delete;
template <ScalarType S> Handle const& as_stored_handle(HandleOf<S> const& operand) { return operand.handle; }

inline namespace TENET_TARGET {

template <class Op, class... Args> TENET_INLINE constexpr auto dispatch(Op const& op, Args&&... args);

/// The base of every op. An op adds a `name` and `run<S, B>(arguments...)`, and replaces the defaults that differ.
///
/// By the time of `run`, dtypes, backends and static shapes have been checked. A tensor arrives as a Handle of dtype S
/// (i64 for an index), or as a Lazy if the signature takes expressions; `std::nullopt` as an empty Handle; a list as a
/// vector of Handles; dims that were template arguments as Sizes. `run` checks the sizes, and writes nothing before.
template <class Op> struct Operation {
  static constexpr Signature signature{};
  static constexpr Use use = Use::selects;
  static constexpr Gives gives = Gives::tensor;
  static constexpr Effect effect = Effect::none;

  /// The static shape of its results, as `type`, or the `fault` in its arguments' shapes. If the fields of a result
  /// differ in shape, `type` is a Types of one shape for each.
  template <class... Args> using Shaped = Known<AnyShape>;

  /// How many of its results, from the first, have gradients. Unless that is none, a `derive(op, tape, arguments...)`
  /// must take its arguments; autograd/tape.hpp says what that does. Views and writes need none.
  static constexpr int differentiable_results = 1;
  /// If none, it needs a forward rule too; jets/rules.hpp has the kinds.
  static constexpr Linearity linearity = Linearity::none;
  /// If so, a number may stand for one of its values, though the signature does not promote.
  static constexpr bool places_numbers = false;
  /// If so, it is a product whose factors `AutocastGuard` rounds.
  static constexpr bool autocasts = false;

  /// If so, it has `run<B>` instead, and its results have the dtype of its values.
  static constexpr bool is_dtype_blind = false;
  /// If so, it is dtype-blind and only lays out elements anew, so on an expression it can be applied to each leaf.
  static constexpr bool is_view = false;
  /// If so, pointwise/pointwise.hpp has the rest of its contract.
  static constexpr bool is_pointwise = false;
  /// If so, it only adds a node to an expression, and can be part of a fused gradient if it has a derivative.
  static constexpr bool is_fusable = false;
  /// If so, it is pointwise and gives zero for zero, so that it takes a sparse tensor.
  static constexpr bool keeps_zero = false;
  /// If so, it has `compose` in place of `run`, and needs no derivative; composed.hpp has the rest of its contract.
  static constexpr bool is_composed = false;
  /// If so, `compose` works in double precision.
  static constexpr bool is_wide = false;
  static constexpr bool makes_sparse = false, makes_complex = false, is_typed_only = false;

  /// Whether an expression of this type arrives as a Lazy, though the signature takes tensors and the op runs in S.
  template <class X, ScalarType S> static constexpr bool takes_lazily = false;

  /// Turns dims given as template arguments into numbers, by the op's `Rule`.
  template <class X> static Sizes read_static(auto dims) { return dim_numbers<typename Op::Rule, shape_of<X>>(dims); }

  /// Runs the op on other arguments: this is how a `tensor_function` hands the work back.
  template <class... Args> auto operator()(Args&&... args) const {
    return dispatch(static_cast<Op const&>(*this), TENET_FORWARD(args)...);
  }
};

template <class Op> struct Rearrangement : Operation<Op> {
  static constexpr bool is_dtype_blind = true;
  static constexpr Linearity linearity = Linearity::in_all;
};

template <class Op> struct View : Rearrangement<Op> {
  static constexpr Effect effect = Effect::shares;
  static constexpr bool is_view = true;
};

template <class Op> struct Composed : Operation<Op> {
  static constexpr bool is_composed = true;
};

template <class Op, class... Others>
concept OneOf = (std::is_same_v<Op, Others> || ...);

template <class Op>
concept Writes = Op::effect == Effect::replaces || Op::effect == Effect::updates;

/// What can be checked of an op before its arguments are known. The layers check its result and its derivative.
template <class Op>
concept KeepsContract = requires {
  { Op::name } -> std::convertible_to<std::string_view>;
  requires std::is_same_v<decltype(Op::signature), Signature const>;
  requires !Op::is_view || (Op::is_dtype_blind && Op::effect == Effect::shares);
  requires !Op::keeps_zero || Op::is_pointwise;
  requires Op::effect != Effect::updates || requires { typename Op::OutOfPlace; };
  requires Op::differentiable_results <= 1 || Op::gives == Gives::fields;
};

/// Whether `run` may return this, if its op Gives so.
template <class Result, Gives G> inline constexpr bool is_given_as = false;
template <> inline constexpr bool is_given_as<Handle, Gives::tensor> = true;
template <ScalarType S> inline constexpr bool is_given_as<HandleOf<S>, Gives::tensor> = true;
template <class Node> inline constexpr bool is_given_as<Lazy<Node>, Gives::tensor> = true;
template <class... Part>
inline constexpr bool is_given_as<std::tuple<Part...>, Gives::fields> = (is_given_as<Part, Gives::tensor> && ...);
template <> inline constexpr bool is_given_as<std::vector<Handle>, Gives::views> = true;
template <std::size_t N> inline constexpr bool is_given_as<std::array<Handle, N>, Gives::views> = true;
template <> inline constexpr bool is_given_as<Selection, Gives::selection> = true;
template <> inline constexpr bool is_given_as<bool, Gives::truth> = true;
template <> inline constexpr bool is_given_as<NoResult, Gives::nothing> = true;

}  // namespace TENET_TARGET
}  // namespace tenet::detail
