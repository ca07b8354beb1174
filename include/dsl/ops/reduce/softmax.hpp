// Softmax, as a row program.
//
// A row program is called with one row, on which it may use `fold(Fold{}, f)`, whose result fills all lanes;
// `map(f)`, which gives another row; `any(mask)`, which is true if the mask is for this row or for one that runs in
// step with it; and `store(f)` or `summarize(first, second)` for its output.
#pragma once
#include "reduction.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct SoftmaxRow {
  TENET_ON_CALLERS_SIDE
  template <class Row> TENET_LANE void operator()(Row const& row) const {
    using V = typename Row::Value;
    V const top = row.fold(MaxFold{}, Unchanged{});
    auto const weights = row.map([top](V x) { return exp(x - top); });
    V const scale = V{1} / weights.fold(SumFold{}, Unchanged{});
    weights.store([scale](V weight) { return weight * scale; });
  }
};

/// The two parts of a row's logsumexp. Subtracting them in turn loses less than subtracting their sum.
template <class V> struct LogTotal {
  V top, rest;

  TENET_ON_CALLERS_SIDE
  template <class Row> TENET_LANE static LogTotal of(Row const& row) {
    V const greatest = row.fold(MaxFold{}, Unchanged{});
    // The terms that are exactly 1 would swamp the others, so they are counted apart.
    V const ones = row.fold(SumFold{}, [greatest](V x) { return blend(x == greatest, V{1}, V{0}); });
    V const others = row.fold(SumFold{}, [greatest](V x) { return blend(x - greatest == 0, V{0}, exp(x - greatest)); });
    return {greatest, log1p(others + (ones - 1))};
  }
};

struct LogSoftmaxRow {
  TENET_ON_CALLERS_SIDE
  template <class Row> TENET_LANE void operator()(Row const& row) const {
    using V = typename Row::Value;
    auto const total = LogTotal<V>::of(row);
    row.store([total](V x) { return x - total.top - total.rest; });
  }
};

template <class Op, class Program> struct AlongRows : Operation<Op> {
  static constexpr Signature signature = Signature{.domain = domain::floating}.with_dims_at(1);
  using Rule = rules::Along;
  template <class X, class Dims> using Shaped = InferDims<Rule, shape_of<X>, Dims, shape_of<X>>;

  template <ScalarType S, Backend B> Handle run(Handle const& x, Sizes const& dims) const {
    int64_t const dim = wrap_dim(Op::name, dims[0], x->rank());
    int64_t const inner = product(x->sizes, dim + 1, x->rank());
    bool const in_place = Kernels<B>::takes_rows_across(inner);
    int64_t const place = in_place ? dim : -1;
    Handle const input = contiguous<B>(restride::transpose(x, dim, place));
    Handle const output = Kernels<B>::allocate(S, input->sizes, x->device);
    int64_t const length = x->rank() == 0 ? 1 : x->sizes[dim];
    if (x->numel > 0)
      Kernels<B>::template rows<S>(Program{},
                                   Rows{input, output, {}, {}, x->numel / length, length, in_place ? inner : 1});
    return contiguous<B>(restride::transpose(output, dim, place));
  }
};

struct Softmax : AlongRows<Softmax, SoftmaxRow> {
  static constexpr std::string_view name = "softmax";
};

struct LogSoftmax : AlongRows<LogSoftmax, LogSoftmaxRow> {
  static constexpr std::string_view name = "log_softmax";
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// exp(x), scaled to sum to 1 along a dim.
TENET_ALONG_DIM(softmax, Softmax)
/// The logarithm of `softmax`, accurate where that would underflow.
TENET_ALONG_DIM(log_softmax, LogSoftmax)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {

template <class Self> struct SoftmaxMembers {
  TENET_MEMBER(softmax)
  TENET_MEMBER(log_softmax)
};

}  // namespace tenet::detail::base
