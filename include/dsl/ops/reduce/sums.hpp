// Reductions that add or multiply.
#pragma once
#include "floating_product.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The dtype of a sum or product: integers and booleans widen.
constexpr ScalarType total_dtype(ScalarType dtype) {
  return category(dtype) < Category::floating ? accumulator_dtype(dtype) : dtype;
}

struct Sum : Reducer<Sum> {
  static constexpr std::string_view name = "sum";
  static constexpr Signature signature = reducing(domain::any);

  template <ScalarType S, Backend B, class Node> static auto reduce(Lazy<Node> x, Reduction const& shape) {
    return finish<total_dtype(S), B>(folded<SumFold, B>(promoted<accumulator_dtype(S)>(std::move(x)), shape));
  }
};

struct Prod : Reducer<Prod> {
  static constexpr std::string_view name = "prod";
  static constexpr Signature signature = reducing(domain::any);

  template <ScalarType S, Backend B, class Node> static auto reduce(Lazy<Node> x, Reduction const& shape) {
    auto const factors = promoted<accumulator_dtype(S)>(std::move(x));
    if constexpr (category(S) < Category::floating)
      return finish<total_dtype(S), B>(folded<ProductFold, B>(factors, shape));
    else return finish<S, B>(load<accumulator_dtype(S)>(floating_product<B>(factors, shape)));
  }
};

struct NanAsZero : Pointwise<NanAsZero> {
  static constexpr std::string_view name = "nansum";
  template <class V> TENET_LANE static V apply(V x) { return blend(is_nan(x), V{0}, x); }
};

struct Nansum : Reducer<Nansum> {
  static constexpr std::string_view name = "nansum";
  static constexpr Signature signature = reducing(domain::any);
  template <ScalarType S, Backend B, class Node> static auto reduce(Lazy<Node> x, Reduction const& shape) {
    if constexpr (category(S) < Category::floating) return Sum::reduce<S, B>(std::move(x), shape);
    else return Sum::reduce<S, B>(lazily(NanAsZero{}, std::move(x)), shape);
  }
};

struct Mean : Reducer<Mean> {
  static constexpr std::string_view name = "mean";
  static constexpr Signature signature = reducing(domain::inexact);
  template <ScalarType S, Backend B, class Node> static auto reduce(Lazy<Node> x, Reduction const& shape) {
    return mean_of<MeanOf::values, S, B>(widened(std::move(x)), shape, shape.count);
  }
};

struct CountNonzero : Reducer<CountNonzero> {
  static constexpr std::string_view name = "count_nonzero";
  static constexpr int differentiable_results = 0;
  static constexpr Signature signature = reducing(domain::any, Lift::to_boolean);
  template <ScalarType S, Backend B, class Node> static auto reduce(Lazy<Node> x, Reduction const& shape) {
    return Sum::reduce<S, B>(std::move(x), shape);
  }
};

template <class Op, class Fold> struct Running : Operation<Op> {
  static constexpr Signature signature = Signature{}.with_dims_at(1);
  using Rule = rules::Along;
  template <class X, class Dims> using Shaped = InferDims<Rule, shape_of<X>, Dims, shape_of<X>>;

  template <ScalarType S, Backend B> HandleOf<total_dtype(S)> run(Handle const& x, Sizes const& dims) const {
    constexpr ScalarType R = total_dtype(S);
    int64_t const dim = wrap_dim(Op::name, dims[0], x->rank());
    Handle result = Kernels<B>::allocate(R, x->sizes, x->device);
    if (x->numel == 0) return {result};
    Handle from = result;
    if constexpr (R == S) from = contiguous<B>(x);
    else assign<B>(Op::name, result, cast<R>(load<S>(x)));
    Kernels<B>::template scan<Fold, R>(result, from, lines_along(x->sizes, dim));
    return {result};
  }
};

struct Cumsum : Running<Cumsum, SumFold> {
  static constexpr std::string_view name = "cumsum";
};

struct Cumprod : Running<Cumprod, ProductFold> {
  static constexpr std::string_view name = "cumprod";
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::inline TENET_TARGET {

/// The sum; integers and booleans give i64.
TENET_REDUCTION(sum, Sum)
/// The sum, with NaN counted as zero.
TENET_REDUCTION(nansum, Nansum)
/// The product; integers and booleans give i64.
TENET_REDUCTION(prod, Prod)
/// The arithmetic mean.
TENET_REDUCTION(mean, Mean)
/// How many elements are not zero.
TENET_REDUCTION(count_nonzero, CountNonzero)
/// The running sum along a dim, or over all elements in row-major order.
TENET_ALONG_DIM(cumsum, Cumsum)
template <detail::TensorArg X> [[nodiscard]] constexpr auto cumsum(X&& x) {
  return cumsum<0>(TENET_FORWARD(x).flatten());
}
/// The running product, likewise.
TENET_ALONG_DIM(cumprod, Cumprod)
template <detail::TensorArg X> [[nodiscard]] constexpr auto cumprod(X&& x) {
  return cumprod<0>(TENET_FORWARD(x).flatten());
}

}  // namespace tenet::inline TENET_TARGET

namespace tenet::detail::base {

template <class Self> struct SumMembers {
  TENET_REDUCTION_MEMBER(sum)
  TENET_REDUCTION_MEMBER(nansum)
  TENET_REDUCTION_MEMBER(prod)
  TENET_REDUCTION_MEMBER(mean)
  TENET_REDUCTION_MEMBER(count_nonzero)
  TENET_MEMBER(cumsum)
  TENET_MEMBER(cumprod)
};

}  // namespace tenet::detail::base
