// Medians and other elements of a given rank.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../create/from_memory.hpp"
#include "../order/sorting.hpp"
#include "../reduce/extremes.hpp"

namespace tenet::detail::inline TENET_TARGET {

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

/// The last rank in each line that is no NaN's, which sorts after all numbers; 0 if the line has only those.
template <class T> Tensor<i64, T::backend()> last_ranks(T const& x, int64_t dim) {
  return maximum(sum(~isnan(x), dim, true) - 1, 0);
}

struct NanmedianAlong : Composed<NanmedianAlong> {
  static constexpr std::string_view name = "nanmedian";
  static constexpr Signature signature = Signature{.domain = domain::real}.with_dims_at(1);
  static constexpr Gives gives = Gives::fields;
  using Rule = rules::Along;
  template <class X, class Dims, class Keep> using Shaped = InferReduced<shape_of<X>, Dims, Keep>;
  static auto named(auto values, auto indices) { return ValuesAndIndices{std::move(values), std::move(indices)}; }

  template <class T> auto compose(T const& given, Sizes const& dims, bool keep) const {
    Reduction const shape = plan_reduction(name, Access::lazy(plain(given)).leaves, dims, keep);
    check_not_empty(name, shape);
    T const x = given.dim() == 0 ? given.reshape({1}) : given;
    auto const places = gather(argsort(plain(x), dims[0]), dims[0], floor_divide(last_ranks(plain(x), dims[0]), 2));
    return std::tuple{T{gather(x, dims[0], places).reshape(shape.result)}, places.reshape(shape.result)};
  }
};

struct Nanmedian : Composed<Nanmedian> {
  static constexpr std::string_view name = "nanmedian";
  static constexpr Signature signature{.domain = domain::real};
  template <class X> using Shaped = Known<Shape<>>;

  template <class T> T compose(T const& x) const {
    T const numbers = x.flatten()[~isnan(plain(x).flatten())];
    return dispatch(Median{}, numbers.numel() > 0 ? numbers : x);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

#define TENET_MEDIAN(function, OfAll, Along)                                  \
  template <detail::TensorArg X> [[nodiscard]] auto function(X const& x) {    \
    return detail::dispatch(detail::OfAll{}, x);                              \
  }                                                                           \
  template <detail::TensorArg X, detail::Integer Dim>                         \
  [[nodiscard]] auto function(X const& x, Dim dim, bool keep = false) {       \
    return detail::dispatch(detail::Along{}, x, Sizes{dim}, keep);            \
  }                                                                           \
  template <auto Dim, detail::TensorArg X, class Keep = std::false_type>      \
  [[nodiscard]] auto function(X const& x, Keep keep = {}) {                   \
    return detail::dispatch(detail::Along{}, x, detail::Static<Dim>{}, keep); \
  }                                                                           \
  TENET_USES_UP(function)

/// The middle value, the lower of two, or NaN if there is one: of all, or along a dim with its indices.
TENET_MEDIAN(median, Median, Ranked<true>)
/// The same of the elements that are not NaN.
TENET_MEDIAN(nanmedian, Nanmedian, NanmedianAlong)

#undef TENET_MEDIAN

/// The k-th least value along a dim, counted from 1, and where it is.
template <detail::TensorArg X>
[[nodiscard]] auto kthvalue(X const& x, std::int64_t k, std::int64_t dim, bool keep = false) {
  return detail::dispatch(detail::Ranked<false>{}, x, Sizes{dim}, keep, k);
}
template <auto Dim = -1, detail::TensorArg X> [[nodiscard]] auto kthvalue(X const& x, std::int64_t k) {
  return detail::dispatch(detail::Ranked<false>{}, x, detail::Static<Dim>{}, std::false_type{}, k);
}

TENET_USES_UP(kthvalue)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {
template <class Self> struct RankMembers {
  TENET_MEMBER(median)
  TENET_MEMBER(nanmedian)
  TENET_MEMBER(kthvalue)
};
}  // namespace tenet::detail::base
