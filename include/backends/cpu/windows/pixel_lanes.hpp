// Convolution with a pixel in each lane. A band of the image is copied, with its padding, into planes in which whatever
// one kernel element sees is a run of neighbours. Those runs are the rows of the right operand.
#pragma once
#include "../../../dsl/expr/kernels.hpp"
#include "../products/gemm.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Along one dim, kernel elements that lie `phases` apart see the same inputs, `shift` outputs later.
struct WindowAxis {
  int64_t phases, shift, extent;

  /// Past `most_spare` outputs that only serve as overlap, each kernel element gets a phase of its own.
  WindowAxis(Window const& window, int dim, int64_t outputs, int64_t most_spare)
      : phases{window.stride[dim] / std::gcd(window.stride[dim], window.dilation[dim])},
        shift{window.dilation[dim] / std::gcd(window.stride[dim], window.dilation[dim])},
        extent{outputs + (window.size[dim] - 1) / phases * shift} {
    if (phases < window.size[dim] && extent - outputs <= most_spare) return;
    phases = window.size[dim];
    extent = outputs;
  }
};

/// Whether each output sees its own pixel of the images, and no other.
inline bool is_identity(Window const& window, Layout const& x) {
  bool result = window.taps() == 1;
  for (int axis = 0; axis < 2; ++axis)
    result =
        result && window.stride[axis] == 1 && window.padding[axis] == 0 && window.output[axis] == x.sizes[2 + axis];
  return result;
}

template <ScalarType S> class PixelLanes {
 public:
  /// The weight is contiguous.
  PixelLanes(Layout const& x, Layout const& weight, Window const& window)
      : x_{x},
        window_{window},
        channels_{weight.sizes[2]},
        filters_{weight.sizes[1]},
        across_{window, 1, window.output[1], window.output[1] / 6},
        band_rows_{rows_in_band(x.sizes[0] * weight.sizes[0])},
        down_{window, 0, band_rows_, band_rows_ * (window.size[0] - 1)},
        plane_{down_.extent * across_.extent} {
    for (int64_t channel = 0; channel < channels_; ++channel)
      for (int64_t i = 0; i < window.size[0]; ++i)
        for (int64_t j = 0; j < window.size[1]; ++j)
          offsets_.push_back(((channel * down_.phases + i % down_.phases) * across_.phases + j % across_.phases) *
                                 plane_ +
                             i / down_.phases * down_.shift * across_.extent + j / across_.phases * across_.shift);
  }

  void run(Layout const& to, Layout const& weight, Layout const& bias) const {
    int64_t const groups = weight.sizes[0];
    int64_t const height = window_.output[0], width = window_.output[1], bands = ceil_div(height, band_rows_);
    int64_t const depth = offsets_.ssize(), pitch = round_up(band_rows_ * across_.extent, Gemm<S>::lanes);
    bool const has_gaps = across_.extent > width, is_pointwise = is_identity(window_, x_);
    parallel_ranges(x_.sizes[0] * groups * bands, to.numel * (depth + 8), [&](int64_t first, int64_t last) {
      Gemm<S> const gemm{depth, pitch};
      // The last kernel element's run starts furthest in, and is read as far as any: gaps, whole vectors and all.
      int64_t const held =
          is_pointwise ? 0
                       : channels_ * down_.phases * across_.phases * plane_ + (across_.extent - width) + Gemm<S>::lanes;
      Scratch<T> const planes{held}, sums{has_gaps ? filters_ * pitch : 0};
      if (held > 0) std::memset(planes.data(), 0, to_size(held) * sizeof(T));
      for (int64_t task = first; task < last; ++task) {
        int64_t const stack = task / bands, top = task % bands * band_rows_, rows = smaller(band_rows_, height - top),
                      filter = stack % groups * filters_;
        int64_t const area = height * width,
                      columns = has_gaps ? round_up(rows * across_.extent, Gemm<S>::lanes) : rows * width;
        Matrix<T> const out{to.as<T>() + stack * filters_ * area + top * width, area, 1},
            kernels{weight.as<T>() + filter * depth, depth, 1};
        Matrix<T> const wide = has_gaps ? Matrix<T>{sums.data(), pitch, 1} : out;
        mover_of<S>(wide.strided(), Matrix<T>{bias.as<T>() + filter, 1, 0}.strided(), columns, filters_);
        if (is_pointwise) {
          gemm(wide, factor<S>(kernels), factor<S>({x_.as<T>() + stack * depth * area + top * width, area, 1}),
               filters_, depth, columns, {.adds = true});
        } else {
          copy_band(planes.data(), stack, top);
          gemm(wide, factor<S>(kernels), factor<S>({planes.data(), 0, 1}), filters_, depth, columns,
               {.adds = true, .offsets = offsets_.data()});
        }
        for (int64_t f = 0; has_gaps && f < filters_; ++f)
          mover_of<S>(Matrix<T>{out.from(f, 0).start, width, 1}.strided(),
                      Matrix<T>{wide.from(f, 0).start, across_.extent, 1}.strided(), width, rows);
      }
    });
  }

 private:
  using T = element_t<S>;

  [[nodiscard]] int64_t rows_in_band(int64_t stacks) const {
    // A band is a few blocks wide, or more if that is needed to spread the cost of the rows that it shares with the
    // next.
    int64_t const height = window_.output[0], that_fit = 65536 / (across_.extent * (channels_ + filters_)),
                  most = larger(
                      larger(2 * Gemm<S>::block_columns / across_.extent, smaller(that_fit, 4 * window_.size[0])), 1);
    return ceil_div(height, larger(ceil_div(height, most), ceil_div(thread_count(), stacks)));
  }

  struct Span {
    int64_t first, count, source;
  };

  /// The places in a phase, from output `start` on, whose inputs lie inside the image, and the first of those inputs.
  [[nodiscard]] Span inside(int dim, int64_t phase, int64_t start, int64_t extent) const {
    int64_t const step = window_.stride[dim],
                  origin = start * step + phase * window_.dilation[dim] - window_.padding[dim];
    int64_t const first = smaller(ceil_div(larger(-origin, 0), step), extent);
    return {first, clamped(ceil_div(larger(x_.sizes[2 + dim] - origin, 0), step), first, extent) - first,
            origin + first * step};
  }

  /// The padding at the sides is never written, so it stays zero.
  void copy_band(T* planes, int64_t stack, int64_t top) const {
    int64_t const width = x_.sizes[3], phases = down_.phases * across_.phases;
    for (int64_t phase = 0; phase < phases; ++phase) {
      Span const rows = inside(0, phase / across_.phases, top, down_.extent),
                 columns = inside(1, phase % across_.phases, 0, across_.extent);
      for (int64_t channel = 0; channel < channels_; ++channel) {
        Matrix<T> const plane{planes + (channel * phases + phase) * plane_, across_.extent, 1};
        auto const clear = [&](int64_t from, int64_t until) {
          if (from < until)
            std::memset(plane.from(from, 0).start, 0, to_size((until - from) * across_.extent) * sizeof(T));
        };
        clear(0, rows.first);
        clear(rows.first + rows.count, down_.extent);
        if (rows.count == 0 || columns.count == 0) continue;
        T* const source =
            x_.as<T>() + ((stack * channels_ + channel) * x_.sizes[2] + rows.source) * width + columns.source;
        mover_of<S>(plane.from(rows.first, columns.first).strided(),
                    Matrix<T>{source, window_.stride[0] * width, window_.stride[1]}.strided(), columns.count,
                    rows.count);
      }
    }
  }

  Layout const& x_;
  Window window_;
  int64_t channels_, filters_;
  WindowAxis across_;
  int64_t band_rows_;
  WindowAxis down_;
  int64_t plane_;
  Sizes offsets_;  // of each kernel element's run, for each channel
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
