// Which element of a window takes the gradient of its maximum.
#pragma once
#include "../dsl/expr/kernels.hpp"
#include "../dsl/expr/nodes.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The elements of a window along one axis that lie within the image.
struct TapRange {
  int64_t first, last;

  TENET_LANE static TapRange of(Window const& window, int axis, int64_t position, int64_t length) {
    int64_t const start = window.pixel(axis, position, 0), step = window.dilation[axis];
    return {start >= 0 ? 0 : ceil_div(-start, step),
            start + window.span(axis, 1) <= length ? window.size[axis] : ceil_div(larger(length - start, 0), step)};
  }
};

/// The first of equal maxima or the last NaN, numbered in row-major order; `read(i, j)` gives an element.
TENET_ON_CALLERS_SIDE
template <class V, class Read>
TENET_LANE auto winning_tap(Window const& window, TapRange rows, TapRange columns, Read const& read) {
  using Number = lane::Vec<lane::SignedBits<typename V::value_type>, V::lanes>;
  V best = -lane::infinity<double>;
  Number winner = rows.first * window.size[1] + smaller(columns.first, window.size[1] - 1);
  for (int64_t i = rows.first; i < rows.last; ++i)
    for (int64_t j = columns.first; j < columns.last; ++j) {
      V const value = read(i, j);
      auto const wins = (value > best) | is_nan(value);
      best = blend(wins, value, best);
      winner = blend(wins, Number{i * window.size[1] + j}, winner);
    }
  return winner;
}

}  // namespace tenet::detail::inline TENET_TARGET
