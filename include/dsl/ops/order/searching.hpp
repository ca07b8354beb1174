// Binary search in sorted lists.
#pragma once
#include "sorting.hpp"

namespace tenet {

/// The parameter of `searchsorted`: whether a value goes after its equals.
struct SearchOptions {
  bool right = false;
};

}  // namespace tenet

namespace tenet::detail::inline TENET_TARGET {

/// Searches for a group of values in step, with no branch that depends on them, for none could be predicted.
template <ScalarType S, int Group> struct BinarySearch {
  element_t<S> const *sorted, *values;
  int64_t* out;
  int64_t count, length, values_per_row;
  bool right;

  TENET_LANE void operator()(int64_t group) const {
    using V = Lanes<S, 1>;
    struct Search {
      element_t<S> const* row;
      V value;
      int64_t low, left;
    } searches[std::size_t{Group}];
    for (int k = 0; k < Group; ++k) {
      int64_t const i = smaller(group * Group + k, count - 1);
      searches[k] = {sorted + (i < values_per_row ? 0 : i / values_per_row * length), V::load(values + i), 0, length};
    }
    for (int64_t steps = length; steps > 0; steps >>= 1) {
      TENET_UNROLL
      for (Search& search : searches) {
        int64_t const half = search.left >> 1;
        V const probe = V::load(search.row + smaller(search.low + half, length - 1));
        int64_t const goes_on = (search.left > 0) & !(right ? probe > search.value : probe >= search.value).raw;
        search.low += (half + 1) & -goes_on;
        search.left = (search.left - goes_on) >> 1;
      }
    }
    for (int k = 0; k < Group && group * Group + k < count; ++k) out[group * Group + k] = searches[k].low;
  }
};

struct Searchsorted : Operation<Searchsorted> {
  static constexpr std::string_view name = "searchsorted";
  static constexpr int differentiable_results = 0;
  static constexpr Signature signature{.domain = domain::real, .promotes = true, .is_exact = true};
  template <class Sorted, class Values, class Options> using Shaped = Known<shape_of<Values>>;

  template <ScalarType S, Backend B>
  HandleOf<i64> run(Handle const& given, auto const& wanted, SearchOptions options) const {
    Handle const sorted = contiguous<B>(given), values = contiguous<B>(as_values<B>(name, *given, wanted));
    int64_t const last = sorted->rank() - 1;
    if (last < 0 ||
        (last > 0 && (values->rank() != last + 1 || part(values->sizes, 0, last) != part(sorted->sizes, 0, last))))
      fail<ShapeError>(name, {"values of shape ", values->sizes, " do not fit rows of shape ", sorted->sizes});
    Handle const result = Kernels<B>::allocate(i64, values->sizes, values->device);
    constexpr int group = Kernels<B>::searches_in_step;
    BinarySearch<S, group> const search{sorted->as<element_t<S>>(),
                                        values->as<element_t<S>>(),
                                        result->as<int64_t>(),
                                        values->numel,
                                        sorted->sizes[last],
                                        last == 0 ? values->numel : values->sizes[last],
                                        options.right};
    Kernels<B>::for_each(ceil_div(result->numel, group), search, {result}, {sorted, values}, int64_t{256} * group);
    return {result};
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Where each value would go in a sorted list, or in the sorted row of the same position.
template <detail::TensorArg X, detail::OperandArg V>
[[nodiscard]] auto searchsorted(X&& sorted, V&& values, SearchOptions options = {}) {
  return detail::dispatch(detail::Searchsorted{}, TENET_FORWARD(sorted), TENET_FORWARD(values), options);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
