// What all reductions share: their dims, their shapes, and the call into the backend.
#pragma once
#include "../../expr/folds.hpp"
#include "../pointwise/arithmetic.hpp"

namespace tenet {

/// The type of `keepdim`.
struct Keepdim : std::true_type {};
/// Makes a reduction leave its dims in place, with size 1.
inline constexpr Keepdim keepdim{};

namespace detail {

/// No dims were given, so all are reduced. It is an empty list that also says so in its type.
struct AllDims : Sizes {};

template <class T>
concept KeepFlag = std::is_same_v<T, bool> || std::is_same_v<T, Keepdim>;

/// Dims given at run time other than in braces: an integer or a range of them.
template <class T>
concept DimsArg = Integer<T> || IntegerRange<T>;

template <DimsArg T> Sizes dim_list(T const& dims) {
  if constexpr (Integer<T>) return Sizes{dims};
  else return Sizes(dims);
}

/// The dims for an operand X. A Fixed, which has no use for a run-time list, takes an empty Static for all of them.
template <class X, auto... Dims> constexpr auto static_dims() {
  if constexpr (sizeof...(Dims) == 0 && !SmallKind<X>) return AllDims{};
  else return Static<Dims...>{};
}

template <class Sh, class Dims, class Keep> struct InferReduced : InferDims<rules::Reduce<Keep::value>, Sh, Dims> {};
template <class Sh> struct InferReduced<Sh, AllDims, std::false_type> : Known<Shape<>> {};
template <auto... E> struct InferReduced<Shape<E...>, AllDims, Keepdim> : Known<Shape<((void)E, 1)...>> {};
template <class Sh, class Dims> struct InferReduced<Sh, Dims, bool> : Known<AnyShape> {
  static constexpr Fault fault = InferDims<rules::Along, Sh, Dims>::fault;
};

TENET_ROUTINE Reduction plan_reduction(std::string_view operation, Leaves leaves, Sizes const& dims, bool keep) {
  Reduction shape;
  for (Leaf const& leaf : leaves) broadcast_into(shape.input, leaf.handle->sizes);
  shape.device = leaves.front().handle->device;
  DimSet const reduced = dims.empty() ? DimSet::all() : DimSet::of(operation, dims, shape.input.ssize());
  for (int64_t d = 0; d < shape.input.ssize(); ++d) {
    shape.kept.push_back(reduced.has(d) ? 1 : shape.input[d]);
    if (reduced.has(d)) shape.count *= shape.input[d];
    if (keep || !reduced.has(d)) shape.result.push_back(shape.kept[d]);
  }
  return shape;
}

/// The same reduction with its dims kept, for a first pass whose result broadcasts against the input.
inline Reduction keeping_dims(Reduction shape) {
  shape.result = shape.kept;
  return shape;
}

inline void check_not_empty(std::string_view operation, Reduction const& shape) {
  if (shape.count == 0)
    fail<ShapeError>(operation, {"a reduced dim of shape ", shape.input, " is empty, so there is no result"});
}

inline namespace TENET_TARGET {

/// Folds an expression in its own dtype, which must not be a 16-bit float. A fold that locates fills `positions`.
template <class Fold, Backend B, class Node>
Handle fold(Lazy<Node> const& x, Reduction const& shape, Handle const& positions = {}) {
  constexpr ScalarType S = Node::dtype;
  Handle result = Kernels<B>::allocate(S, shape.result, shape.device);
  if (shape.count == 0) {
    ElementBytes identity{};
    Fold::template identity<Lanes<S, 1>>().store(reinterpret_cast<element_t<S>*>(identity.bytes));
    Kernels<B>::fill_contiguous(result, identity);
  } else if (result->numel > 0) {
    Kernels<B>::template reduce<Fold>(x.node, LeafValues{x.leaves}, shape, result, positions);
  }
  return result;
}

/// As `fold`, giving the result as an expression for further steps.
template <class Fold, Backend B, class Node> auto folded(Lazy<Node> const& x, Reduction const& shape) {
  return load<Node::dtype>(fold<Fold, B>(x, shape));
}

/// Computes an expression as a tensor of dtype S. One that is just a fresh tensor of that dtype is used as it is.
template <ScalarType S, Backend B, class Node> HandleOf<S> finish(Lazy<Node> x) {
  if constexpr (std::is_same_v<Node, Load<S>>) return {x.leaves[0].handle};
  else return {evaluate<B>(promoted<S>(std::move(x)))};
}

/// An expression in the dtype that its arithmetic runs in.
template <class Node> auto widened(Lazy<Node> x) { return promoted<compute_dtype(Node::dtype)>(std::move(x)); }

constexpr Signature reducing(Domain domain, Lift lift = Lift::none) {
  return {.domain = domain, .lift = lift, .takes = Takes::expressions, .roles = {Role::value, Role::dims}};
}

/// The base of a reduction, whose `reduce<S, B>(x, shape, options...)` gives its result.
template <class Op> struct Reducer : Operation<Op> {
  using Rule = rules::Along;
  template <class X, class Dims, class Keep, class... Options> using Shaped = InferReduced<shape_of<X>, Dims, Keep>;

  template <ScalarType S, Backend B, class Node, class... Options>
  auto run(Lazy<Node>&& x, Sizes const& dims, bool keep, Options const&... options) const {
    Reduction const shape = plan_reduction(Op::name, x.leaves, dims, keep);
    return Op::template reduce<S, B>(promoted<S>(hoisted<B>(std::move(x))), shape, options...);
  }
};

}  // namespace TENET_TARGET
}  // namespace detail
}  // namespace tenet

// The overloads of a reduction: f(x), f<dims...>(x), f(x, dim), f(x, {dims}), each with an optional keepdim.
// Dims are never taken by a class built from braces, or g++ would read `{.correction = 0}` as dim 0.
#define TENET_REDUCTION(function, Op)                                                                              \
  template <auto... Dims, detail::TensorArg X> [[nodiscard]] constexpr auto function(X&& x) {                      \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), detail::static_dims<X, Dims...>(), std::false_type{}); \
  }                                                                                                                \
  template <auto... Dims, detail::TensorArg X, std::same_as<Keepdim> Keep>                                         \
  [[nodiscard]] constexpr auto function(X&& x, Keep keep) {                                                        \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), detail::static_dims<X, Dims...>(), keep);              \
  }                                                                                                                \
  template <detail::TensorArg X, detail::DimsArg Dims, detail::KeepFlag Keep = bool>                               \
  [[nodiscard]] constexpr auto function(X&& x, Dims const& dims, Keep keep = {}) {                                 \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), detail::dim_list(dims), bool{keep});                   \
  }                                                                                                                \
  template <detail::TensorArg X, detail::KeepFlag Keep = bool>                                                     \
  [[nodiscard]] constexpr auto function(X&& x, std::initializer_list<std::int64_t> dims, Keep keep = {}) {         \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), Sizes(dims), bool{keep});                              \
  }

// The same again with options, which stand before keepdim.
#define TENET_REDUCTION_WITH(function, Op, Options)                                                            \
  TENET_REDUCTION(function, Op)                                                                                \
  template <auto... Dims, detail::TensorArg X, class Keep = std::false_type>                                   \
    requires std::is_convertible_v<Keep, bool>                                                                 \
  [[nodiscard]] constexpr auto function(X&& x, Options options, Keep keep = {}) {                              \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), detail::static_dims<X, Dims...>(), keep, options); \
  }                                                                                                            \
  template <detail::TensorArg X, detail::DimsArg Dims>                                                         \
  [[nodiscard]] constexpr auto function(X&& x, Dims const& dims, Options options, bool keep = false) {         \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), detail::dim_list(dims), keep, options);            \
  }                                                                                                            \
  template <detail::TensorArg X>                                                                               \
  [[nodiscard]] constexpr auto function(X&& x, std::initializer_list<std::int64_t> dims, Options options,      \
                                        bool keep = false) {                                                   \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), Sizes(dims), keep, options);                       \
  }

#define TENET_REDUCTION_MEMBER_AS(member, function) \
  TENET_MEMBER_AS(member, function)                 \
  TENET_BRACED_MEMBER_AS(member, function, std::initializer_list<std::int64_t>)
#define TENET_REDUCTION_MEMBER(function) TENET_REDUCTION_MEMBER_AS(function, function)

#define TENET_REDUCTION_MEMBER_WITH(member, function, Options)                                                   \
  TENET_REDUCTION_MEMBER_AS(member, function)                                                                    \
  template <auto... Dims, class... Keep>                                                                         \
  [[nodiscard]] TENET_TAGGED constexpr auto member(Options options, Keep... keep) const {                        \
    return ::tenet::function<Dims...>(static_cast<Self const&>(*this), options, keep...);                        \
  }                                                                                                              \
  template <DimsArg Dims>                                                                                        \
  [[nodiscard]] TENET_TAGGED constexpr auto member(Dims const& dims, Options options, bool keep = false) const { \
    return ::tenet::function(static_cast<Self const&>(*this), dims, options, keep);                              \
  }                                                                                                              \
  [[nodiscard]] TENET_TAGGED constexpr auto member(std::initializer_list<std::int64_t> dims, Options options,    \
                                                   bool keep = false) const {                                    \
    return ::tenet::function(static_cast<Self const&>(*this), dims, options, keep);                              \
  }
