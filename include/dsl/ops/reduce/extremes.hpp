// Reductions that compare.
#pragma once
#include "../../expr/transfer.hpp"
#include "../pointwise/comparison.hpp"
#include "../pointwise/selection.hpp"
#include "reduction.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <bool Greatest> struct Extreme : Reducer<Extreme<Greatest>> {
  static constexpr std::string_view name = Greatest ? "amax" : "amin";
  static constexpr Signature signature = reducing(domain::real);
  template <ScalarType S, Backend B, class Node> static auto reduce(Lazy<Node> x, Reduction const& shape) {
    check_not_empty(name, shape);
    return finish<S, B>(folded<ExtremeFold<Greatest>, B>(widened(std::move(x)), shape));
  }
};

/// The extreme's position, and its value too if WithValues.
template <bool Greatest, bool WithValues> struct Located : Reducer<Located<Greatest, WithValues>> {
  static constexpr std::string_view name = WithValues ? (Greatest ? "max" : "min") : (Greatest ? "argmax" : "argmin");
  static constexpr Signature signature = reducing(domain::real);
  static constexpr Gives gives = WithValues ? Gives::fields : Gives::tensor;
  static constexpr int differentiable_results = WithValues ? 1 : 0;
  static constexpr auto named(auto values, auto indices) {
    return ValuesAndIndices{std::move(values), std::move(indices)};
  }
  template <ScalarType S, Backend B, class Node> static auto reduce(Lazy<Node> x, Reduction const& shape) {
    check_not_empty(name, shape);
    HandleOf<i64> positions{Kernels<B>::allocate(i64, shape.result, shape.device)};
    [[maybe_unused]] Handle const values =
        fold<ExtremeFold<Greatest, true>, B>(widened(std::move(x)), shape, positions.handle);
    if constexpr (WithValues) return std::tuple{HandleOf<S>{converted<S, compute_dtype(S), B>(values)}, positions};
    else return positions;
  }
};

template <bool Any> struct Truth : Reducer<Truth<Any>> {
  static constexpr std::string_view name = Any ? "any" : "all";
  static constexpr int differentiable_results = 0;
  static constexpr Signature signature = reducing(domain::any);
  template <ScalarType S, Backend B, class Node> static auto reduce(Lazy<Node> x, Reduction const& shape) {
    return finish < S == u8 ? u8 : boolean, B > (folded<ExtremeFold<Any>, B>(promoted<boolean>(std::move(x)), shape));
  }
};

using Amax = Extreme<true>;
using Amin = Extreme<false>;
using Argmax = Located<true, false>;
using Argmin = Located<false, false>;
using MaxAlong = Located<true, true>;
using MinAlong = Located<false, true>;
using AnyOf = Truth<true>;
using AllOf = Truth<false>;

template <Backend B, class Node> bool holds_everywhere(Lazy<Node> const& mask) {
  return *on_host<B>(fold<MinFold, B>(mask, plan_reduction("all", mask.leaves, {}, false)))->template as<bool>();
}

struct Equal : Operation<Equal> {
  static constexpr std::string_view name = "equal";
  static constexpr Gives gives = Gives::truth;
  static constexpr Signature signature = pointwise(domain::any);
  template <ScalarType S, Backend B, class A, class C> bool run(Lazy<A>&& a, Lazy<C>&& b) const {
    return sizes_of(a.leaves) == sizes_of(b.leaves) && holds_everywhere<B>(Eq{}.run<S>(std::move(a), std::move(b)));
  }
};

struct AllClose : Operation<AllClose> {
  static constexpr std::string_view name = "allclose";
  static constexpr Gives gives = Gives::truth;
  static constexpr Signature signature = IsClose::signature;
  template <class... Args> using Shaped = IsClose::Shaped<Args...>;
  Tolerance tolerance;
  template <ScalarType S, Backend B, class A, class C> bool run(Lazy<A>&& a, Lazy<C>&& b) const {
    return holds_everywhere<B>(IsClose{{}, tolerance}.run<S>(std::move(a), std::move(b)));
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

// As in PyTorch, one name has three meanings: over everything, along a dim with indices, and between two tensors.
#define TENET_EXTREME(function, Whole, Along, Between)                                                       \
  template <detail::TensorArg X> [[nodiscard]] constexpr auto function(X&& x) {                              \
    return detail::dispatch(detail::Whole{}, TENET_FORWARD(x), detail::static_dims<X>(), std::false_type{}); \
  }                                                                                                          \
  template <detail::TensorArg X, detail::Integer Dim>                                                        \
  [[nodiscard]] constexpr auto function(X&& x, Dim dim, bool keep = false) {                                 \
    return detail::dispatch(detail::Along{}, TENET_FORWARD(x), Sizes{dim}, keep);                            \
  }                                                                                                          \
  template <auto Dim, detail::TensorArg X, class Keep = std::false_type>                                     \
  [[nodiscard]] constexpr auto function(X&& x, Keep keep = {}) {                                             \
    return detail::dispatch(detail::Along{}, TENET_FORWARD(x), detail::Static<Dim>{}, keep);                 \
  }                                                                                                          \
  template <detail::TensorArg X, std::floating_point Bound> auto function(X&& /*x*/, Bound /*bound*/) {      \
    return detail::refused<detail::Fault::extreme_of_number, X>();                                           \
  }                                                                                                          \
  template <detail::TensorArg A, detail::TensorArg B> [[nodiscard]] constexpr auto function(A&& a, B&& b) {  \
    return detail::dispatch(detail::Between{}, TENET_FORWARD(a), TENET_FORWARD(b));                          \
  }

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The greatest value; NaN wins.
TENET_REDUCTION(amax, Amax)
/// The least value; NaN wins.
TENET_REDUCTION(amin, Amin)
/// The first position of the greatest value, counted in row-major order over the reduced dims.
TENET_REDUCTION(argmax, Argmax)
/// The first position of the least value, counted in row-major order over the reduced dims.
TENET_REDUCTION(argmin, Argmin)
/// The greatest value: of all, along a dim with its indices, or of two tensors.
TENET_EXTREME(max, Amax, MaxAlong, Maximum)
/// The least value: of all, along a dim with its indices, or of two tensors.
TENET_EXTREME(min, Amin, MinAlong, Minimum)
/// Whether some element is nonzero.
TENET_REDUCTION(any, AnyOf)
/// Whether every element is nonzero.
TENET_REDUCTION(all, AllOf)

/// Whether two tensors have the same sizes and elements.
template <detail::TensorArg A, detail::TensorArg B> [[nodiscard]] constexpr auto equal(A&& a, B&& b) {
  return detail::dispatch(detail::Equal{}, TENET_FORWARD(a), TENET_FORWARD(b));
}
/// Whether `isclose` holds everywhere.
template <detail::TensorArg A, detail::TensorArg B>
[[nodiscard]] constexpr auto allclose(A&& a, B&& b, Tolerance tolerance = {}) {
  return detail::dispatch(detail::AllClose{{}, tolerance}, TENET_FORWARD(a), TENET_FORWARD(b));
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET

#undef TENET_EXTREME

namespace tenet::detail::base {

template <class Self> struct ExtremeMembers {
  TENET_REDUCTION_MEMBER(amax)
  TENET_REDUCTION_MEMBER(amin)
  TENET_REDUCTION_MEMBER(any)
  TENET_REDUCTION_MEMBER(all)
  TENET_MEMBER(argmax)
  TENET_MEMBER(argmin)
  TENET_MEMBER(max)
  TENET_MEMBER(min)
  TENET_MEMBER(equal)
  [[nodiscard]] TENET_TAGGED constexpr auto allclose(auto&& other, Tolerance tolerance = {}) const {
    return ::tenet::allclose(static_cast<Self const&>(*this), TENET_FORWARD(other), tolerance);
  }
  TENET_MEMBER_USES_UP(allclose)
};

}  // namespace tenet::detail::base
