// Reductions that add or multiply.
#pragma once
#include "floating_product.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The dtype of a sum or product: integers and booleans widen.
constexpr ScalarType total_dtype(ScalarType dtype) {
  return category(dtype) < Category::floating ? accumulator_dtype(dtype) : dtype;
}

/// Terms that are scaled by this have no partial sum that overflows.
inline constexpr double room_for_terms = 0x1p-48;

/// Whether a partial sum can only overflow if the whole does.
template <class Node> inline constexpr bool has_one_sign = false;
template <class Op, ScalarType S, class Child>
inline constexpr bool has_one_sign<Apply<Op, S, Child>> = OneOf<Op, Square, Abs, Exp> && !is_complex(S);

/// A real term, and as its imaginary part the same with room.
struct BesideShrunk : Pointwise<BesideShrunk> {
  static constexpr std::string_view name = "sum";
  template <class V> TENET_LANE static lane::Complex<V> apply(V x) { return {x, x * room_for_terms}; }
};

/// The plain total if it is finite, and otherwise the one that had room.
struct FiniteTotal : Pointwise<FiniteTotal> {
  static constexpr std::string_view name = "sum";
  template <class V> TENET_LANE static auto apply(V plain, V shrunk) {
    if constexpr (lane::ComplexValued<V>) return V{apply(plain.re, shrunk.re), apply(plain.im, shrunk.im)};
    else return blend(is_finite_from(plain, 0), plain, shrunk * (1 / room_for_terms));
  }
  template <class Z> TENET_LANE static auto apply(Z both) { return apply(both.re, both.im); }
};

template <Backend B, class Node> Handle floating_sum(Lazy<Node> x, Reduction const& shape) {
  constexpr ScalarType S = Node::dtype;
  if constexpr (!is_host<B> && !is_complex(S)) {
    // A device is not waited for, so it takes both totals in one pass.
    auto both = folded<SumFold, B>(combine<complex_dtype(S)>(BesideShrunk{}, std::move(x)), shape);
    return evaluate<B>(combine<S>(FiniteTotal{}, std::move(both)));
  } else {
    // An expression is scaled in both passes, so that one kernel serves them.
    constexpr bool is_stored = std::is_same_v<Node, Load<S>>;
    Handle plain;
    if constexpr (is_stored) plain = fold<SumFold, B>(x, shape);
    Lazy<Scaled<Node>> terms{{x.node, 1}, std::move(x.leaves), x.key};
    if constexpr (!is_stored) plain = fold<SumFold, B>(terms, shape);
    if (are_in_range<S, B>(plain, 0)) [[likely]]
      return plain;
    terms.node.factor = static_cast<real_t<S>>(room_for_terms);
    return evaluate<B>(combine<S>(FiniteTotal{}, load<S>(plain), folded<SumFold, B>(terms, shape)));
  }
}

struct Sum : Reducer<Sum> {
  static constexpr std::string_view name = "sum";
  static constexpr Linearity linearity = Linearity::in_all;
  static constexpr Signature signature = reducing(domain::any);

  template <ScalarType S, Backend B, class Node> static auto reduce(Lazy<Node> x, Reduction const& shape) {
    auto terms = promoted<accumulator_dtype(S)>(std::move(x));
    if constexpr (category(S) < Category::floating || S == f16 || has_one_sign<Node>)
      return finish<total_dtype(S), B>(folded<SumFold, B>(terms, shape));
    else return finish<S, B>(load<accumulator_dtype(S)>(floating_sum<B>(std::move(terms), shape)));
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
  static constexpr Linearity linearity = Linearity::in_all;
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
  static constexpr Linearity linearity = Linearity::in_all;
};

struct Cumprod : Running<Cumprod, ProductFold> {
  static constexpr std::string_view name = "cumprod";
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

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

}  // namespace tenet::tenet_functions::inline TENET_TARGET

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
