// Convolution as matrix products: each thread unfolds one block of patches at a time, which stays in its cache.
#pragma once
#include "../../dsl/expr/kernels.hpp"
#include "gemm.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Writes what one kernel element sees of an image plane at `count` output positions from `first`.
template <ScalarType S>
void unfold_line(element_t<S>* to, element_t<S>* plane, int64_t const (&image)[2], Window const& window,
                 int64_t element, int64_t first, int64_t count) {
  using T = element_t<S>;
  int64_t const top = element / window.size[1] * window.dilation[0] - window.padding[0];
  int64_t const left = element % window.size[1] * window.dilation[1] - window.padding[1], step = window.stride[1];
  // The output columns whose input lies inside the image.
  int64_t const low = ceil_div(larger(-left, 0), step), high = ceil_div(larger(image[1] - left, 0), step);
  std::memset(to, 0, to_size(count) * sizeof(T));
  for (int64_t row = first / window.output[1], start = first % window.output[1]; count > 0; ++row, start = 0) {
    int64_t const length = smaller(count, window.output[1] - start), y = row * window.stride[0] + top;
    int64_t const from = larger(start, low), until = smaller(start + length, high);
    if (y >= 0 && y < image[0] && from < until)
      mover_of<S>(Matrix<T>{to + from - start, 0, 1}.plane(),
                  Matrix<T>{plane + y * image[1] + from * step + left, 0, step}.plane(), until - from, 1);
    to += length;
    count -= length;
  }
}

template <ScalarType S>
void convolve(Layout const& to, Layout const& x, Layout const& weight, Layout const& bias, Window const& window,
              int64_t groups) {
  using T = element_t<S>;
  int64_t const image[2]{x.sizes[2], x.sizes[3]}, area = window.size[0] * window.size[1], channels = weight.sizes[1],
                                                  depth = channels * area;
  int64_t const filters = weight.sizes[0] / groups, positions = window.output[0] * window.output[1],
                stacks = x.sizes[0] * groups;
  int64_t const cuts = larger(ceil_div(positions, Gemm<S>::block_columns / 2), ceil_div(thread_count(), stacks));
  int64_t const width = round_up(ceil_div(positions, cuts), Gemm<S>::tile_columns), blocks = ceil_div(positions, width);
  bool const is_pointwise =
      area == 1 && window.stride[0] * window.stride[1] == 1 && window.padding[0] + window.padding[1] == 0;

  parallel_ranges(stacks * blocks, to.numel * (depth + 8), [&](int64_t first, int64_t last) {
    Gemm<S> const gemm{depth, width};
    Scratch<T> const patches{smaller(depth, Gemm<S>::block_depth) * width};
    for (int64_t task = first; task < last; ++task) {
      int64_t const stack = task / blocks, start = task % blocks * width, count = smaller(width, positions - start),
                    filter = stack % groups * filters;
      Matrix<T> const out{to.as<T>() + stack * filters * positions + start, positions, 1},
          kernels{weight.as<T>() + filter * depth, depth, 1};
      T* const planes = x.as<T>() + stack * channels * image[0] * image[1];
      mover_of<S>(out.plane(), Matrix<T>{bias.as<T>() + filter, 1, 0}.plane(), count, filters);
      for (int64_t k = 0; k < depth; k += Gemm<S>::block_depth) {
        int64_t const lines = smaller(Gemm<S>::block_depth, depth - k);
        for (int64_t line = 0; !is_pointwise && line < lines; ++line)
          unfold_line<S>(patches.data() + line * width, planes + (k + line) / area * image[0] * image[1], image, window,
                         (k + line) % area, start, count);
        Matrix<T> const block =
            is_pointwise ? Matrix<T>{planes, positions, 1}.from(k, start) : Matrix<T>{patches.data(), width, 1};
        gemm(out, kernels.from(0, k), block, filters, lines, count, true);
      }
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
