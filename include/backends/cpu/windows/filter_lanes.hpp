// Convolution with a filter in each lane, which wastes none on small images. The matrix of all windows is never made:
// its element lies at the offset of a position plus that of a tap. Its transpose gives the weight's gradient.
#pragma once
#include "../../../dsl/expr/kernels.hpp"
#include "../memory.hpp"
#include "../products/microkernel.hpp"
#include "../threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Images, copied with their padding if a window reaches it.
template <ScalarType S> class WindowMatrix {
 public:
  using T = element_t<S>;
  Sizes taps;  // the offsets of one group's, by channel, row and column

  WindowMatrix(Layout const& x, Window const& window, int64_t groups)
      : window_{window}, start_{x.as<T>()}, channels_{x.sizes[1]}, pitch_{x.sizes[3]}, plane_{x.sizes[2] * pitch_} {
    int64_t const height = window.span(0, window.output[0]), width = window.span(1, window.output[1]);
    int64_t const top = -window.padding[0], left = -window.padding[1];
    if (top < 0 || left < 0 || top + height > x.sizes[2] || left + width > x.sizes[3]) pad(x, height, width);
    else start_ += top * pitch_ + left;
    for (int64_t channel = 0; channel < channels_ / groups; ++channel)
      for (int64_t i = 0; i < window.size[0]; ++i)
        for (int64_t j = 0; j < window.size[1]; ++j)
          taps.push_back(channel * plane_ + i * window.dilation[0] * pitch_ + j * window.dilation[1]);
  }

  [[nodiscard]] Matrix<T> of_group(int64_t group) const {
    return {start_ + group * (taps.ssize() / window_.taps()) * plane_, 0, 0};
  }

  /// The offsets of some positions, which are counted through all the images.
  void locate(int64_t* offsets, int64_t first, int64_t count) const {
    int64_t const width = window_.output[1], height = window_.output[0];
    for (int64_t row = first / width, column = first % width; count > 0; ++row, column = 0) {
      int64_t const start = row / height * channels_ * plane_ + row % height * window_.stride[0] * pitch_;
      for (; column < width && count > 0; ++column, --count) *offsets++ = start + column * window_.stride[1];
    }
  }

 private:
  void pad(Layout const& x, int64_t height, int64_t width) {
    padded_ = allocate_on_host(S, {x.sizes[0] * channels_, height, width});
    int64_t const top = larger(window_.padding[0], 0), left = larger(window_.padding[1], 0);
    int64_t const rows = smaller(height, x.sizes[2] + window_.padding[0]) - top,
                  columns = smaller(width, x.sizes[3] + window_.padding[1]) - left;
    parallel_ranges(padded_->sizes[0], 3 * padded_->numel * bytes_of<T>, [&](int64_t first, int64_t last) {
      for (; first < last; ++first) {
        Matrix<T> const to = matrix_at<T>(*padded_, first), from{start_ + first * plane_, pitch_, 1};
        std::memset(to.start, 0, to_size(height * width) * sizeof(T));
        if (rows > 0 && columns > 0)
          mover_of<S>(to.from(top, left).strided(),
                      from.from(top - window_.padding[0], left - window_.padding[1]).strided(), columns, rows);
      }
    });
    start_ = padded_->as<T>();
    pitch_ = width;
    plane_ = height * width;
  }

  Window window_;
  Handle padded_;
  T* start_;
  int64_t channels_, pitch_, plane_;
};

/// The products of a convolution whose output, or the gradient of that, is `maps`.
template <ScalarType S> class FilterLanes {
 public:
  using T = element_t<S>;

  FilterLanes(Layout const& maps, Layout const& x, Window const& window, int64_t groups)
      : maps_{maps},
        windows_{x, window, groups},
        area_{window.area()},
        positions_{maps.sizes[0] * area_},
        depth_{windows_.taps.ssize()},
        filters_{maps.sizes[1] / groups},
        panels_{groups * ceil_div(filters_, Tile::tile_columns)},
        pitch_{smaller(round_up(filters_, Tile::lanes), Tile::tile_columns)},
        work_{panels_ * pitch_ * positions_ * (depth_ + 32)} {}

  void convolve(Layout const& weight, T* bias) const {
    int64_t const height = round_up(ceil_div(positions_, larger(ceil_div(positions_, chunk), ceil_div(4, panels_))),
                                    Tile::tile_rows),
                  chunks = ceil_div(positions_, height);
    parallel_ranges(panels_ * chunks, work_, [&](int64_t first, int64_t last) {
      Scratch<T> const packed{depth_ * pitch_}, held{height * pitch_};
      Scratch<int64_t> const offsets{height};
      Matrix<T> const kernels{packed.data(), pitch_, 1}, sums{held.data(), pitch_, 1};
      for (int64_t task = first; task < last; ++task) {
        Panel const panel = panel_at(task / chunks);
        if (task == first || task % chunks == 0) pack(kernels, weight, panel);
        int64_t const start = task % chunks * height, count = smaller(height, positions_ - start);
        windows_.locate(offsets.data(), start, count);
        Tile::template run_panel<true>({sums, windows_.of_group(panel.group), kernels, depth_, count, panel.width(),
                                        false, windows_.taps.data(), offsets.data()});
        add_to_rows<S>(sums, bias + panel.group * filters_ + panel.first, count, panel.count);
        by_image(panel, start, count, [&](Matrix<T> out, int64_t done, int64_t pixels) {
          mover_of<S>(out.strided(), sums.from(done, 0).transposed().strided(), pixels, panel.count);
        });
      }
    });
  }

  /// [parts, filters, depth]. The parts do not depend on the threads, and are few unless each has much work.
  [[nodiscard]] Handle weight_gradient() const {
    int64_t const most = clamped(ceil_div(16, panels_), 1, larger(positions_ / 512, 1)),
                  parts = most > 1 ? most / 2 * 2 : 1;
    Handle result = allocate_on_host(S, {parts, maps_.sizes[1], depth_});
    parallel_ranges(panels_ * parts, work_, [&](int64_t first, int64_t last) {
      Scratch<T> const packed{chunk * pitch_}, held{depth_ * pitch_};
      Scratch<int64_t> const offsets{chunk};
      Matrix<T> const grads{packed.data(), pitch_, 1}, sums{held.data(), pitch_, 1};
      std::memset(grads.start, 0, to_size(chunk * pitch_) * sizeof(T));
      for (int64_t task = first; task < last; ++task) {
        Panel const panel = panel_at(task % panels_);
        int64_t const part = task / panels_, begin = positions_ * part / parts, end = positions_ * (part + 1) / parts,
                      step = ceil_div(end - begin, ceil_div(end - begin, chunk));
        for (int64_t start = begin; start < end; start += step) {
          int64_t const count = smaller(step, end - start);
          by_image(panel, start, count, [&](Matrix<T> grad, int64_t done, int64_t pixels) {
            mover_of<S>(grads.from(done, 0).strided(), grad.transposed().strided(), panel.count, pixels);
          });
          windows_.locate(offsets.data(), start, count);
          Tile::template run_panel<true>({sums, windows_.of_group(panel.group), grads, count, depth_, panel.width(),
                                          start > begin, offsets.data(), windows_.taps.data()});
        }
        mover_of<S>(matrix_at<T>(*result, part).from(panel.group * filters_ + panel.first, 0).strided(),
                    sums.transposed().strided(), depth_, panel.count);
      }
    });
    return result;
  }

 private:
  using Tile = Microkernel<S>;
  static constexpr int64_t chunk = 256;

  /// Some filters of one group.
  struct Panel {
    int64_t group, first, count;
    [[nodiscard]] int64_t width() const { return round_up(count, Tile::lanes); }
  };

  [[nodiscard]] Panel panel_at(int64_t number) const {
    int64_t const each = ceil_div(filters_, Tile::tile_columns), first = number % each * Tile::tile_columns;
    return {number / each, first, smaller(Tile::tile_columns, filters_ - first)};
  }

  /// Calls `f(part, done, pixels)` with the part of `maps`, as [filters, pixels], of each image among some positions.
  template <class F> void by_image(Panel const& panel, int64_t start, int64_t count, F const& f) const {
    for (int64_t done = 0, pixels = 0; done < count; done += pixels) {
      int64_t const image = (start + done) / area_, pixel = (start + done) % area_;
      pixels = smaller(count - done, area_ - pixel);
      f(Matrix<T>{maps_.as<T>(), area_, 1}.from(image * maps_.sizes[1] + panel.group * filters_ + panel.first, pixel),
        done, pixels);
    }
  }

  void pack(Matrix<T> to, Layout const& weight, Panel const& panel) const {
    if (panel.count < panel.width()) std::memset(to.start, 0, to_size(depth_ * pitch_) * sizeof(T));
    Sizes const &sizes = weight.sizes, &strides = weight.strides;
    T* const start = weight.as<T>() + panel.group * strides[0] + panel.first * strides[1];
    // A run is as many taps as lie evenly.
    bool const joins_rows = sizes[3] == 1 || strides[3] == sizes[4] * strides[4];
    int64_t const taps = sizes[3] * sizes[4], step = weight.contiguous ? 1 : strides[4],
                  run = weight.contiguous ? depth_
                        : joins_rows      ? taps
                                          : sizes[4];
    for (int64_t k = 0; k < depth_; k += run) {
      T* const from = start + k / taps * strides[2] + k % taps / sizes[4] * strides[3];
      // Only taps that lie forwards are turned in registers.
      int64_t const last = step < 0 ? run - 1 : 0, sign = step < 0 ? -1 : 1;
      mover_of<S>(Matrix<T>{to.from(k + last, 0).start, sign * pitch_, 1}.strided(),
                  Matrix<T>{from + last * step, sign * step, strides[1]}.strided(), panel.count, run);
    }
  }

  Layout const& maps_;
  WindowMatrix<S> windows_;
  int64_t area_, positions_, depth_, filters_, panels_, pitch_, work_;
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
