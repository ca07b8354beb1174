// The gradient of max pooling.
#pragma once
#include "../../window_maximum.hpp"
#include "patches.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Adds each output's gradient to the pixel that won its window.
template <class V, class T>
TENET_NOINLINE void add_to_winners(T* to, T const* in, T const* grad, Layout const& x, Rectangle outputs,
                                   Window const& given) {
  constexpr int n = V::lanes;
  Window const window = given;
  int64_t const pitch = window.span(1, outputs.columns) * n, down = window.dilation[0] * pitch,
                across = window.dilation[1] * n, height = x.sizes[2], width = x.sizes[3];
  for (int64_t row = 0; row < outputs.rows; ++row) {
    TapRange const rows = TapRange::of(window, 0, outputs.top + row, height);
    for (int64_t column = 0; column < outputs.columns; ++column, grad += n) {
      TapRange const columns = TapRange::of(window, 1, outputs.left + column, width);
      int64_t const corner = row * window.stride[0] * pitch + column * window.stride[1] * n;
      auto const winner = winning_tap<V>(
          window, rows, columns, [=](int64_t i, int64_t j) { return V::load(in + corner + i * down + j * across); });
      V const pull = V::load(grad);
      for (int64_t i = rows.first; i < rows.last; ++i)
        for (int64_t j = columns.first; j < columns.last; ++j) {
          T* const pixel = to + corner + i * down + j * across;
          (V::load(pixel) + blend(winner == i * window.size[1] + j, pull, V{0})).store(pixel);
        }
    }
  }
}

template <ScalarType S, int N = Full<S>::lanes>
void max_pool_gradient(Layout const& to, Layout const& grad, Layout const& x, Window const& window) {
  using T = element_t<S>;
  int64_t const planes = x.sizes[0] * x.sizes[1], area = x.numel / planes;
  if constexpr (N > 1)
    if (4 * planes < N) return max_pool_gradient<S, 1>(to, grad, x, window);
  Patches const patches{window};
  parallel_ranges(ceil_div(planes, N), 32 * x.numel + 4 * grad.numel * window.taps(), [&](int64_t first, int64_t last) {
    int64_t const room = patches[0].seen_through(window).area();
    Patch<S, N> const in{room}, out{room}, pull{patches[0].area()};
    for (int64_t plane = first * N; plane < last * N; plane += N) {
      std::memset(to.as<T>() + plane * area, 0, to_size(smaller(N, planes - plane) * area) * sizeof(T));
      for (int64_t number = 0; number < patches.count(); ++number) {
        Rectangle const outputs = patches[number], pixels = outputs.seen_through(window);
        in.load(x, plane, pixels);
        pull.load(grad, plane, outputs);
        // Neighbouring patches may share pixels.
        if (number > 0) out.load(to, plane, pixels);
        else std::memset(out.at(0), 0, to_size(room * N) * sizeof(T));
        add_to_winners<Lanes<S, N>>(out.at(0), in.at(0), pull.at(0), x, outputs, window);
        out.store(to, plane, pixels);
      }
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
