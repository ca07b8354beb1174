// The distinct values of a tensor, found as runs in their sorted order.
#pragma once
#include "sorting.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Gives each element of a chunk of the sorted order the number of its run of equal values.
struct NumberRuns {
  static constexpr int64_t chunk = 64;
  int64_t const *order, *edges;
  int64_t* inverse;
  int64_t count, runs;

  TENET_LANE void operator()(int64_t number) const {
    int64_t const first = number * chunk;
    int64_t run = 0;
    for (int64_t high = runs; high - run > 1;) {
      int64_t const middle = run + (high - run) / 2;
      (edges[middle] <= first ? run : high) = middle;
    }
    for (int64_t i = first; i < smaller(first + chunk, count); ++i) {
      run += edges[run + 1] == i ? 1 : 0;
      inverse[order[i]] = run;
    }
  }
};

struct Unique : Operation<Unique> {
  static constexpr std::string_view name = "unique";
  static constexpr Signature signature{.domain = domain::real};
  static constexpr Gives gives = Gives::fields;
  static constexpr int differentiable_results = 0;
  static auto named(auto values, auto inverse, auto counts) { return UniqueValues{values, inverse, counts}; }

  template <ScalarType S, Backend B> auto run(Handle const& x) const {
    using restride::narrow;
    int64_t const count = x->numel;
    auto [sorted, order] = Sort<true>{}.run<S, B>(reshaped<B>(x, {count}), 0, {});
    Handle const edges = edges_of_runs<S, B>(sorted);
    int64_t const runs = edges->numel - 1;
    Handle const first = narrow(edges, 0, 0, runs), values = gathered<B>(picks_slices(sorted, 0, first));
    Handle const inverse = Kernels<B>::allocate(i64, x->sizes, x->device);
    Kernels<B>::for_each(
        ceil_div(count, NumberRuns::chunk),
        NumberRuns{order.handle->template as<int64_t>(), edges->as<int64_t>(), inverse->as<int64_t>(), count, runs},
        {inverse}, {order.handle, edges}, 64 * NumberRuns::chunk);
    sorted = order.handle = {};  // the counts can have their memory
    return std::tuple{values, HandleOf<i64>{inverse},
                      HandleOf<i64>{evaluate<B>(load<i64>(narrow(edges, 0, 1, runs)) - load<i64>(first))}};
  }

 private:
  /// Where each run of equal values starts, and then the end.
  template <ScalarType S, Backend B> static Handle edges_of_runs(Handle const& sorted) {
    using restride::narrow;
    int64_t const count = sorted->numel;
    Handle const starts = filled<B>(boolean, {count + 1}, sorted->device, true);
    if (count > 1)
      assign<B>(name, narrow(starts, 0, 1, count - 1),
                lazily(Ne{}, load<S>(narrow(sorted, 0, 1, count - 1)), load<S>(narrow(sorted, 0, 0, count - 1))));
    return Kernels<B>::true_positions(starts);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The distinct values in order, with each element's place among them and each value's count.
TENET_UNARY(unique, Unique)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
