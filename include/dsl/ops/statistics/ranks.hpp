// Medians, quantiles and other elements of a given rank.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../../support/choice.hpp"
#include "../create/from_memory.hpp"
#include "../order/sorting.hpp"
#include "../reduce/extremes.hpp"

namespace tenet::detail {

struct Interpolation {
  static constexpr std::string_view operation = "quantile", words[]{"linear", "lower", "higher", "midpoint", "nearest"};
  enum class Value : std::uint8_t { linear, lower, higher, midpoint, nearest };
};

inline namespace TENET_TARGET {

/// Numbers as a vector on a device.
template <ScalarType S, Backend B> Tensor<S, B> listed(auto const& numbers, Device device) {
  return tensor<S>(std::span{numbers.data(), numbers.size()}).template to<B>(device, non_blocking);
}

/// The indices along a dim of the elements that have these ranks in stable order.
template <ScalarType S, Backend B> Handle ranked(Handle const& x, int64_t dim, Sizes const& ranks) {
  constexpr int64_t cheaper_than_a_sort = 16;
  if constexpr (SelectsRanks<B>) {
    if (ranks.ssize() <= cheaper_than_a_sort) {
      Handle const keys = sort_keys<S, B>(x, dim, false);
      Handle const places = Kernels<B>::allocate(i64, replaced(keys->sizes, x->rank() - 1, ranks.ssize()), x->device);
      Kernels<B>::template select<element_t<key_dtype(S)>>(places, keys, ranks);
      return contiguous<B>(restride::transpose(places, dim, -1));
    }
  }
  Handle const order = first_in_order<S, B>(x, dim, x->sizes[dim], false);
  return gathered<B>(picks_slices(order, dim, Access::handle(listed<i64, B>(ranks, x->device))));
}

/// The same, but a line that holds a NaN gives that.
template <ScalarType S, Backend B> Handle ranked_unless_nan(Handle const& x, int64_t dim, Sizes const& ranks) {
  Handle places = ranked<S, B>(x, dim, ranks);
  if constexpr (is_floating_point(S)) {
    if (Tensor<S, B> const values = typed<S, B>(x); x->numel > 0 && isnan(amax(values)).item()) {
      auto const greatest = max(values, dim, true);
      return Access::handle(where(isnan(greatest.values), greatest.indices, typed<i64, B>(places)));
    }
  }
  return places;
}

/// `kthvalue`, or with no k the lower median.
template <bool Middle> struct Ranked : Reducer<Ranked<Middle>> {
  static constexpr std::string_view name = Middle ? "median" : "kthvalue";
  static constexpr Signature signature = Signature{.domain = domain::real}.with_dims_at(1);
  static constexpr Gives gives = Gives::fields;
  static auto named(auto values, auto indices) { return ValuesAndIndices{std::move(values), std::move(indices)}; }

  template <ScalarType S, Backend B> auto run(Handle const& given, Sizes const& dims, bool keep, int64_t k = 1) const {
    int64_t const dim = wrap_dim(name, dims[0], given->rank());
    Reduction const shape = plan_reduction(name, load<S>(given).leaves, dims, keep);
    check_not_empty(name, shape);
    if (k < 1 || k > shape.count) fail<ValueError>(name, {"k is ", k, ", but must lie in [1, ", shape.count, "]"});
    Handle const x = restride::at_least_1d(given);
    auto const [values, indices] = with_values<B>(
        x, dim, Middle ? ranked_unless_nan<S, B>(x, dim, {(shape.count - 1) / 2}) : ranked<S, B>(x, dim, {k - 1}));
    return std::tuple{reshaped<B>(values, shape.result), HandleOf<i64>{reshaped<B>(indices.handle, shape.result)}};
  }
};

struct Median : Operation<Median> {
  static constexpr std::string_view name = "median";
  static constexpr Signature signature{.domain = domain::real};
  template <class X> using Shaped = Known<Shape<>>;

  template <ScalarType S, Backend B> Handle run(Handle const& x) const {
    if (x->numel == 0 && is_floating_point(S)) return filled<B>(S, {}, x->device, lane::not_a_number<double>);
    return std::get<0>(Ranked<true>{}.run<S, B>(reshaped<B>(x, {x->numel}), {0}, false));
  }
};

/// The two ranks around each quantile, and how far it lies from the first.
struct QuantileRanks {
  Sizes ranks;
  std::vector<double> weights;

  /// As in PyTorch, a position is rounded to its dtype, unless that is too narrow for a rank.
  template <class Real> void add(Real share, int64_t count, Interpolation::Value how) {
    using enum Interpolation::Value;
    if (!(share >= 0 && share <= 1)) fail<ValueError>("quantile", {"q must lie in [0, 1], not ", share});
    double position = double{share} * static_cast<double>(count - 1);
    if (count <= 1 << 24) position = static_cast<Real>(position);
    if (how == lower) position = std::floor(position);
    if (how == higher) position = std::ceil(position);
    if (how == nearest) position = std::nearbyint(position);
    ranks.push_back(static_cast<int64_t>(position));
    ranks.push_back(static_cast<int64_t>(std::ceil(position)));
    weights.push_back(how == midpoint ? 0.5 : position - std::floor(position));
  }
};

struct Quantile : Composed<Quantile> {
  static constexpr std::string_view name = "quantile";
  static constexpr Signature signature = Signature{.domain = domain::floating}.with_dims_at(2);
  using Rule = rules::Along;
  template <class X, class Q, class Dims, class Keep, class How>
  using Shaped =
      std::conditional_t<std::is_same_v<shape_of<Q>, Shape<>>, InferReduced<shape_of<X>, Dims, Keep>, Known<AnyShape>>;

  template <class T> T compose(T const& x, double q, Sizes const& dims, bool keep, Interpolation::Value how) const {
    return compose(x, T{x.new_full({}, q)}, dims, keep, how);
  }

  template <class T> T compose(T const& x, T const& q, Sizes const& dims, bool keep, Interpolation::Value how) const {
    constexpr ScalarType S = T::dtype();
    constexpr Backend B = T::backend();
    Reduction const shape = plan_reduction(name, Access::lazy(plain(x)).leaves, dims, keep);
    check_not_empty(name, shape);
    if (q.dim() > 1) fail<ShapeError>(name, {"q must be a number or a vector, not of shape ", q.sizes()});
    QuantileRanks wanted;
    for (auto const share : q.to_vector()) wanted.add(share, shape.count, how);

    T const lines = (dims.empty() ? x : x.movedim(dims[0], -1)).reshape({product(shape.kept), shape.count});
    T const ends = gather(lines, 1, typed<i64, B>(ranked_unless_nan<S, B>(Access::handle(lines), 1, wanted.ranks)))
                       .reshape({lines.size(0), q.numel(), 2});
    T weights = listed<S, B>(wanted.weights, x.device());
    if constexpr (RecordedKind<T>)
      weights = weights + (q - q.detach()) * (how == Interpolation::Value::linear ? shape.count - 1 : 0);
    T const low = ends.select(2, 0), high = ends.select(2, 1);
    // Between equal infinities the difference is NaN.
    T const between = where(isinf(low) & (low == high), low, lerp(low, high, weights));
    return between.t().contiguous().reshape(joined(q.sizes(), shape.result));
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The middle value, the lower of two, or NaN if there is one: of all, or along a dim with its indices.
template <detail::TensorArg X> [[nodiscard]] auto median(X const& x) { return detail::dispatch(detail::Median{}, x); }
template <detail::TensorArg X, detail::Integer Dim> [[nodiscard]] auto median(X const& x, Dim dim, bool keep = false) {
  return detail::dispatch(detail::Ranked<true>{}, x, Sizes{dim}, keep);
}
template <auto Dim, detail::TensorArg X, class Keep = std::false_type>
[[nodiscard]] auto median(X const& x, Keep keep = {}) {
  return detail::dispatch(detail::Ranked<true>{}, x, detail::Static<Dim>{}, keep);
}

/// The k-th least value along a dim, counted from 1, and where it is.
template <detail::TensorArg X>
[[nodiscard]] auto kthvalue(X const& x, std::int64_t k, std::int64_t dim, bool keep = false) {
  return detail::dispatch(detail::Ranked<false>{}, x, Sizes{dim}, keep, k);
}
template <auto Dim = -1, detail::TensorArg X> [[nodiscard]] auto kthvalue(X const& x, std::int64_t k) {
  return detail::dispatch(detail::Ranked<false>{}, x, detail::Static<Dim>{}, std::false_type{}, k);
}

/// The value below which a share q of all elements lie, or of those along a dim; a vector of q adds a first dim.
template <auto... Dim, detail::TensorArg X, detail::TensorOrReal Q>
  requires(sizeof...(Dim) <= 1)
[[nodiscard]] auto quantile(X const& x, Q const& q, detail::Choice<detail::Interpolation> interpolation = "linear") {
  return detail::dispatch(detail::Quantile{}, x, q, detail::static_dims<X, Dim...>(), std::false_type{},
                          interpolation.value);
}
template <detail::TensorArg X, detail::TensorOrReal Q>
[[nodiscard]] auto quantile(X const& x, Q const& q, Keepdim keep,
                            detail::Choice<detail::Interpolation> interpolation = "linear") {
  return detail::dispatch(detail::Quantile{}, x, q, detail::AllDims{}, keep, interpolation.value);
}
template <detail::TensorArg X, detail::TensorOrReal Q, detail::Integer Dim, detail::KeepFlag Keep = bool>
[[nodiscard]] auto quantile(X const& x, Q const& q, Dim dim, Keep keep = {},
                            detail::Choice<detail::Interpolation> interpolation = "linear") {
  return detail::dispatch(detail::Quantile{}, x, q, Sizes{dim}, bool{keep}, interpolation.value);
}

TENET_USES_UP(median)
TENET_USES_UP(kthvalue)
TENET_USES_UP(quantile)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {
template <class Self> struct RankMembers {
  TENET_MEMBER(median)
  TENET_MEMBER(kthvalue)
  template <auto... Dim>
  [[nodiscard]] TENET_TAGGED auto quantile(auto const& q, Choice<Interpolation> interpolation = "linear") const {
    return ::tenet::quantile<Dim...>(static_cast<Self const&>(*this), q, interpolation);
  }
  [[nodiscard]] TENET_TAGGED auto quantile(auto const& q, Integer auto dim, bool keep = false,
                                           Choice<Interpolation> interpolation = "linear") const {
    return ::tenet::quantile(static_cast<Self const&>(*this), q, dim, keep, interpolation);
  }
  TENET_MEMBER_USES_UP(quantile)
};
}  // namespace tenet::detail::base
