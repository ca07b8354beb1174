// Membership, and the distinct slices of a tensor.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../order/searching.hpp"
#include "../order/unique.hpp"
#include "../reduce/extremes.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct Isin : Operation<Isin> {
  static constexpr std::string_view name = "isin";
  static constexpr Signature signature{.domain = domain::real, .promotes = true, .is_exact = true};
  static constexpr int differentiable_results = 0;
  template <class X, class Members> using Shaped = Known<shape_of<X>>;

  template <ScalarType S, Backend B> HandleOf<boolean> run(Handle const& x, Handle const& given) const {
    Tensor<S, B> const values = typed<S, B>(x), all = typed<S, B>(given);
    Tensor<S, B> const members = unique(masked_select(all, ~isnan(all))).values;
    if (members.numel() == 0) return {filled<B>(boolean, x->sizes, x->device, false)};
    auto const places = searchsorted(members.narrow(0, 0, members.numel() - 1), values);
    return {Access::handle(index_select(members, 0, places.flatten()).reshape(x->sizes) == values)};
  }
};

struct UniqueSlices : Operation<UniqueSlices> {
  static constexpr std::string_view name = "unique";
  static constexpr Signature signature = Unique::signature.with_dims_at(1);
  static constexpr Gives gives = Gives::fields;
  static constexpr int differentiable_results = 0;
  static auto named(auto values, auto inverse, auto counts) { return Unique::named(values, inverse, counts); }

  /// Each column in turn refines the slices' places among the distinct ones, until all differ.
  template <ScalarType S, Backend B> auto run(Handle const& x, int64_t dim) const {
    dim = existing_dim(name, dim, x->rank());
    int64_t const count = x->sizes[dim];
    Tensor<S, B> const rows = typed<S, B>(x).movedim(dim, 0).reshape({count, x->numel / larger(count, 1)});
    auto found = unique(rows.template new_zeros<i64>({count}));
    for (int64_t column = 0; column < rows.size(1) && found.counts.numel() < count; ++column)
      found = unique(found.inverse * count + unique(rows.select(1, column)).inverse);
    auto const firsts = index_select(argsort(found.inverse), 0, cumsum(found.counts, 0) - found.counts);
    return std::tuple{Access::stored(index_select(typed<S, B>(x), dim, firsts)),
                      HandleOf<i64>{Access::stored(found.inverse)}, HandleOf<i64>{Access::stored(found.counts)}};
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Whether each element is among the members.
template <detail::TensorArg X, detail::TensorArg Members> [[nodiscard]] auto isin(X const& x, Members const& members) {
  return detail::dispatch(detail::Isin{}, x, members);
}
/// As `unique`, for whole slices along a dim, in lexicographic order.
template <detail::TensorArg X, detail::Integer Dim> [[nodiscard]] auto unique(X const& x, Dim dim) {
  return detail::dispatch(detail::UniqueSlices{}, x, detail::AnyInteger{dim}.value);
}

TENET_USES_UP(isin)
TENET_USES_UP(unique)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
