// Sorting, and the first few in order.
#pragma once
#include "../index/gather_scatter.hpp"
#include "../reduce/sums.hpp"

namespace tenet {

/// The parameter of `sort` and `argsort`.
struct SortOptions {
  bool descending = false;
};
/// The parameter of `topk`.
struct TopkOptions {
  bool largest = true;
};

}  // namespace tenet

namespace tenet::detail::inline TENET_TARGET {

/// Maps values to unsigned integers in the same order, with NaN on top, so that backends sort only those.
template <ScalarType KeyDtype> struct SortKey {
  static constexpr std::string_view name = "sort";
  template <ScalarType> static constexpr bool may_fail = false;
  using Key = element_t<KeyDtype>;
  Key flipped;  // all ones for a descending order

  template <class V> TENET_LANE auto apply(V x) const {
    using K = lane::Vec<Key, V::lanes>;
    constexpr Key top_bit = Key{1} << (8 * sizeof(Key) - 1);
    if constexpr (lane::Floating<V>) {
      K const bits = reinterpret<Key>(blend(x == 0, V{0}, x));
      return blend(is_nan(x), ~K{0}, blend(x < 0, ~bits, bits | top_bit)) ^ flipped;
    } else {
      return convert<Key>(x) ^ (std::is_signed_v<typename V::value_type> ? flipped ^ top_bit : flipped);
    }
  }
};

constexpr ScalarType key_dtype(ScalarType dtype) { return itemsize(dtype) > 4 ? u64 : u32; }

/// The keys of x, with the last dim and the given one swapped.
template <ScalarType S, Backend B> Handle sort_keys(Handle const& x, int64_t dim, bool descending) {
  constexpr ScalarType K = key_dtype(S);
  SortKey<K> const key{descending ? ~element_t<K>{0} : 0};
  return evaluate<B>(combine<K>(key, load<S>(restride::at_least_1d(restride::transpose(x, dim, -1)))));
}

/// The indices of the first `count` elements along a dim, in stable order.
template <ScalarType S, Backend B> Handle first_in_order(Handle const& x, int64_t dim, int64_t count, bool descending) {
  Handle const keys = sort_keys<S, B>(x, dim, descending);
  Handle const order = Kernels<B>::allocate(i64, replaced(keys->sizes, keys->rank() - 1, count), x->device);
  if (order->numel > 0) Kernels<B>::template argsort<element_t<key_dtype(S)>>(order, keys);
  return x->rank() == 0 ? filled<B>(i64, {}, x->device, 0) : contiguous<B>(restride::transpose(order, dim, -1));
}

template <Backend B> std::tuple<Handle, HandleOf<i64>> with_values(Handle const& x, int64_t dim, Handle const& order) {
  return {x->rank() == 0 ? clone<B>(x) : gathered<B>(picks_along(x, dim, order, order->sizes)), HandleOf<i64>{order}};
}

template <bool WithValues> struct Sort : Operation<Sort<WithValues>> {
  static constexpr std::string_view name = WithValues ? "sort" : "argsort";
  static constexpr Signature signature = Signature{.domain = domain::real}.with_dims_at(1);
  static constexpr Gives gives = WithValues ? Gives::fields : Gives::tensor;
  static constexpr int differentiable_results = WithValues ? 1 : 0;
  static auto named(auto values, auto indices) { return ValuesAndIndices{std::move(values), std::move(indices)}; }
  template <class X, class... Rest> using Shaped = Known<shape_of<X>>;

  template <ScalarType S, Backend B> auto run(Handle const& x, int64_t dim, SortOptions options) const {
    dim = wrap_dim(name, dim, x->rank());
    Handle const order = first_in_order<S, B>(x, dim, x->rank() == 0 ? 1 : x->sizes[dim], options.descending);
    if constexpr (WithValues) return with_values<B>(x, dim, order);
    else return HandleOf<i64>{order};
  }
};

struct Topk : Operation<Topk> {
  static constexpr std::string_view name = "topk";
  static constexpr Signature signature = Signature{.domain = domain::real}.with_dims_at(2);
  static constexpr Gives gives = Gives::fields;
  static auto named(auto values, auto indices) { return ValuesAndIndices{std::move(values), std::move(indices)}; }

  template <ScalarType S, Backend B> auto run(Handle const& x, int64_t count, int64_t dim, TopkOptions options) const {
    dim = wrap_dim(name, dim, x->rank());
    int64_t const size = x->rank() == 0 ? 1 : x->sizes[dim];
    if (count < 0 || count > size) fail<ValueError>(name, {"k is ", count, ", but dim ", dim, " has size ", size});
    return with_values<B>(x, dim, first_in_order<S, B>(x, dim, count, options.largest));
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The values in stable order along a dim, NaN as the greatest, and where each came from.
template <detail::TensorArg X, detail::Integer Dim = int>
[[nodiscard]] auto sort(X&& x, Dim dim = -1, SortOptions options = {}) {
  return detail::dispatch(detail::Sort<true>{}, TENET_FORWARD(x), detail::AnyInteger{dim}.value, options);
}
template <detail::TensorArg X> [[nodiscard]] auto sort(X&& x, SortOptions options) {
  return sort(TENET_FORWARD(x), -1, options);
}

/// The indices that `sort` gives.
template <detail::TensorArg X, detail::Integer Dim = int>
[[nodiscard]] auto argsort(X&& x, Dim dim = -1, SortOptions options = {}) {
  return detail::dispatch(detail::Sort<false>{}, TENET_FORWARD(x), detail::AnyInteger{dim}.value, options);
}
template <detail::TensorArg X> [[nodiscard]] auto argsort(X&& x, SortOptions options) {
  return argsort(TENET_FORWARD(x), -1, options);
}

/// The k greatest or least values along a dim, in order, and where each came from.
template <detail::TensorArg X, detail::Integer Dim = int>
[[nodiscard]] auto topk(X&& x, std::int64_t k, Dim dim = -1, TopkOptions options = {}) {
  return detail::dispatch(detail::Topk{}, TENET_FORWARD(x), k, detail::AnyInteger{dim}.value, options);
}
template <detail::TensorArg X> [[nodiscard]] auto topk(X&& x, std::int64_t k, TopkOptions options) {
  return topk(TENET_FORWARD(x), k, -1, options);
}

TENET_REFUSES_FRACTION(topk)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {

template <class Self> struct SortMembers {
  template <Integer Dim = int> [[nodiscard]] TENET_TAGGED auto sort(Dim dim = -1, SortOptions options = {}) const {
    return ::tenet::sort(static_cast<Self const&>(*this), dim, options);
  }
  template <Integer Dim = int> [[nodiscard]] TENET_TAGGED auto argsort(Dim dim = -1, SortOptions options = {}) const {
    return ::tenet::argsort(static_cast<Self const&>(*this), dim, options);
  }
  template <Integer Dim = int>
  [[nodiscard]] TENET_TAGGED auto topk(int64_t k, Dim dim = -1, TopkOptions options = {}) const {
    return ::tenet::topk(static_cast<Self const&>(*this), k, dim, options);
  }
  TENET_MEMBER_USES_UP(sort)
  TENET_MEMBER_USES_UP(argsort)
  TENET_MEMBER_USES_UP(topk)
};

}  // namespace tenet::detail::base
