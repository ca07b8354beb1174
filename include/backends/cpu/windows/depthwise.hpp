// Convolution in which each channel has one filter of its own.
#pragma once
#include "patches.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// `maps` is the output, or its gradient.
template <ScalarType S> class Depthwise {
 public:
  using T = element_t<S>;

  Depthwise(Layout const& maps, Layout const& x, Window const& window)
      : maps_{maps},
        x_{x},
        window_{window},
        patches_{window},
        planes_{x.sizes[0] * x.sizes[1]},
        work_{(maps.numel * (window.taps() + 16) + x.numel * 16) * bytes_of<T> / 4} {}

  void convolve(Layout const& weight, T const* bias) const {
    int64_t const taps = window_.taps(), count = patches_.count();
    parallel_ranges(ceil_div(planes_, n) * count, work_, [&](int64_t first, int64_t last) {
      // The last block of a row may run past its end.
      Held const in{patches_[0].seen_through(window_).area() + block * window_.stride[1]},
          out{patches_[0].area() + block}, factors{taps + 1};
      for (int64_t task = first; task < last; ++task) {
        int64_t const plane = task / count * n;
        for (int lane = 0; lane < n && (task == first || task % count == 0); ++lane) {
          int64_t const channel = (plane + lane) % x_.sizes[1];
          T const* const own = weight.as<T>() + channel * weight.strides[0];
          for (int64_t i = 0, tap = 0; i < window_.size[0]; ++i)
            for (int64_t j = 0; j < window_.size[1]; ++j)
              factors.at(tap++)[lane] = own[i * weight.strides[3] + j * weight.strides[4]];
          factors.at(taps)[lane] = bias[channel];
        }
        Rectangle const outputs = patches_[task % count], pixels = outputs.seen_through(window_);
        in.load(x_, plane, pixels);
        for (int64_t row = 0; row < outputs.rows; ++row)
          (window_.stride[1] == 1 ? &sum_row<true> : &sum_row<false>)(out.at(row * outputs.columns), outputs.columns,
                                                                      in.at(row * window_.stride[0] * pixels.columns),
                                                                      pixels.columns, factors.at(0), window_);
        out.store(maps_, plane, outputs);
      }
    });
  }

  /// [images, channels, taps].
  [[nodiscard]] Handle weight_gradient() const {
    int64_t const taps = window_.taps(), room = round_up(taps, taps_at_once);
    Handle result = allocate_on_host(S, {x_.sizes[0], x_.sizes[1], 1, taps});
    parallel_ranges(ceil_div(planes_, n), work_, [&](int64_t first, int64_t last) {
      Held const in{patches_[0].seen_through(window_).area()}, grad{patches_[0].area()}, sums{room};
      for (int64_t plane = first * n; plane < last * n; plane += n) {
        std::memset(sums.at(0), 0, to_size(room * n) * sizeof(T));
        for (int64_t number = 0; number < patches_.count(); ++number) {
          Rectangle const outputs = patches_[number];
          in.load(x_, plane, outputs.seen_through(window_));
          grad.load(maps_, plane, outputs);
          for (int64_t tap = 0; tap < taps; tap += taps_at_once)
            add_products(sums.at(tap), tap, in.at(0), grad.at(0), outputs);
        }
        sums.store(*result, plane, {0, 0, 1, taps});
      }
    });
    return result;
  }

 private:
  using V = Full<S>;
  static constexpr int n = V::lanes;
  // The usual widths are multiples of the first, and the usual kernels have nearly multiples of the second.
  static constexpr int block = 7, taps_at_once = 9;
  using Held = Patch<S, n>;

  /// The bias follows the weights in `factors`.
  template <bool Dense>
  static void sum_row(T* out, int64_t count, T const* in, int64_t pitch, T const* factors, Window const& given) {
    Window const window = given;
    int64_t const step = Dense ? n : window.stride[1] * n;
    for (int64_t column = 0; column < count; column += block) {
      V sums[std::size_t{block}];
      TENET_UNROLL
      for (V& sum : sums) sum = V::load(factors + window.taps() * n);
      T const* weights = factors;
      for (int64_t i = 0; i < window.size[0]; ++i) {
        T const* from = in + i * window.dilation[0] * pitch * n + column * step;
        for (int64_t j = 0; j < window.size[1]; ++j, weights += n, from += window.dilation[1] * n) {
          V const weight = V::load(weights);
          TENET_UNROLL
          for (int k = 0; k < block; ++k) sums[k] = multiply_add(weight, V::load(from + k * step), sums[k]);
        }
      }
      TENET_UNROLL
      for (int k = 0; k < block; ++k) sums[k].store(out + (column + k) * n);
    }
  }

  /// Taps beyond the last repeat it.
  TENET_NOINLINE void add_products(T* to, int64_t first, T const* in, T const* grad, Rectangle const& outputs) const {
    int64_t const pitch = window_.span(1, outputs.columns), step = window_.stride[1] * n;
    T const* from[std::size_t{taps_at_once}];
    V sums[std::size_t{taps_at_once}];
    TENET_UNROLL
    for (int k = 0; k < taps_at_once; ++k) {
      int64_t const tap = smaller(first + k, window_.taps() - 1);
      from[k] =
          in + (tap / window_.size[1] * window_.dilation[0] * pitch + tap % window_.size[1] * window_.dilation[1]) * n;
      sums[k] = 0;
    }
    for (int64_t row = 0; row < outputs.rows; ++row) {
      int64_t at = row * window_.stride[0] * pitch * n;
      for (T const* const end = grad + outputs.columns * n; grad != end; grad += n, at += step) {
        V const pull = V::load(grad);
        TENET_UNROLL
        for (int k = 0; k < taps_at_once; ++k) sums[k] = multiply_add(pull, V::load(from[k] + at), sums[k]);
      }
    }
    TENET_UNROLL
    for (int k = 0; k < taps_at_once; ++k, to += n) (sums[k] + V::load(to)).store(to);
  }

  Layout const &maps_, &x_;
  Window window_;
  Patches patches_;
  int64_t planes_, work_;
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
