// One element of a Mixture of lines.
#pragma once
#include "../dsl/expr/kernels.hpp"
#include "../dsl/expr/nodes.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <ScalarType S> struct MixLines {
  using T = element_t<S>;
  T *to, *from;
  int64_t const *starts, *sources;
  T const* weights;
  int64_t length, results, inner;

  static MixLines of(Layout const& to, Layout const& from, Lines lines, Mixture const& by) {
    return {to.as<T>(),          from.as<T>(), by.starts->as<int64_t>(), by.sources->as<int64_t>(),
            by.weights->as<T>(), lines.length, by.starts->numel - 1,     lines.inner};
  }

  /// Element `place` of N lines that lie side by side.
  template <int N> TENET_LANE Lanes<S, N> mixed(T const* lines, int64_t place) const {
    constexpr int64_t in_a_row = 256;
    int64_t const first = starts[place], last = starts[place + 1];
    if (last - first <= in_a_row) [[likely]]
      return summed<N>(lines, first, last);
    Lanes<S, N> total = 0;
    for (int64_t e = first; e < last; e += in_a_row) total = total + summed<N>(lines, e, smaller(e + in_a_row, last));
    return total;
  }

  template <int N> TENET_LANE Lanes<S, N> summed(T const* lines, int64_t first, int64_t last) const {
    using V = Lanes<S, N>;
    V total = 0;
    for (int64_t e = first; e < last; ++e)
      total = multiply_add(V{weights[e]}, V::load(lines + sources[e] * inner), total);
    return total;
  }

  TENET_LANE void operator()(int64_t i) const {
    mixed<1>(from + i / inner / results * length * inner + i % inner, i / inner % results).store(to + i);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
