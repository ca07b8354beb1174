// All the gradients of a norm over rows, while each row is in cache.
#pragma once
#include "row_vectors.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// `measure(row)` gives a function that normalises the row's elements, and has the `slope` of that.
template <ScalarType S, class Measure>
TENET_NOINLINE void add_row_gradients(Measure const& measure, element_t<S> const* x, element_t<S> const* grad,
                                      element_t<S> const* weight, element_t<S>* of_input, element_t<S>* of_factors,
                                      int64_t length) {
  using V = Full<S>;
  RowVectors<S> const row{length};
  auto const normal = measure(row.for_folds(x));
  auto const weighted = [&](auto place, V pull)
                            TENET_INLINE_LAMBDA { return weight != nullptr ? pull * place.load(weight) : pull; };
  V total = 0, along = 0;
  row.each([&](auto place) TENET_INLINE_LAMBDA {
    V const pull = place.fresh(place.load(grad)), unit = place.fresh(normal(place.load(x))),
            scaled = place.fresh(weighted(place, pull));
    total = total + scaled;
    along = multiply_add(scaled, unit, along);
    if (of_factors == nullptr) return;
    place.store(of_factors, multiply_add(pull, unit, place.load(of_factors)));
    place.store(of_factors + length, pull + place.load(of_factors + length));
  });
  if (of_input == nullptr) return;
  auto const mean = [&](V sums) { return RowVectors<S>::total_of(sums) / length; };
  V const shift = Measure::centres ? mean(total) : V{0}, lean = mean(along), slope = normal.slope();
  row.each([&](auto place) TENET_INLINE_LAMBDA {
    place.store(of_input, (weighted(place, place.load(grad)) - normal(place.load(x)) * lean - shift) * slope);
  });
}

template <ScalarType S, class Measure> void norm_gradients(Measure const& measure, NormGradients const& job) {
  using T = element_t<S>;
  int64_t const length = job.length, rows = job.input->numel / length,
                blocks = job.of_factors ? job.of_factors->sizes[0] : rows;
  auto const at = [](Handle const& x, int64_t offset) { return x ? x->as<T>() + offset : nullptr; };
  parallel_ranges(blocks, job.input->numel * 60, [&](int64_t first, int64_t last) {
    for (int64_t block = first; block < last; ++block) {
      T* const sums = at(job.of_factors, block * 2 * length);
      if (sums != nullptr) std::memset(sums, 0, to_size(2 * length) * sizeof(T));
      auto const edge = [&](int64_t i) { return (rows / blocks * i + smaller(i, rows % blocks)) * length; };
      for (int64_t start = edge(block), end = edge(block + 1); start < end; start += length)
        add_row_gradients<S>(measure, at(job.input, start), at(job.grad, start), at(job.weight, 0),
                             at(job.of_input, start), sums, length);
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
