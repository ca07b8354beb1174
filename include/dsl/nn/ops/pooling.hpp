// The greatest value or the mean of each window.
#pragma once
#include "../../ops/arrange/rearrange.hpp"
#include "../../ops/reduce/means.hpp"
#include "../../ops/reduce/sums.hpp"
#include "resample.hpp"
#include "windows.hpp"

namespace tenet {

/// The parameters of `max_pool2d`; the stride defaults to the kernel's size.
struct MaxPool2dOptions {
  std::optional<HeightWidth> stride{};
  HeightWidth padding = 0, dilation = 1;
  bool ceil_mode = false;
};

/// The parameters of `avg_pool2d`; the stride defaults to the kernel's size.
struct AvgPool2dOptions {
  std::optional<HeightWidth> stride{};
  HeightWidth padding = 0;
  bool ceil_mode = false, count_include_pad = true;
};

namespace detail {

struct MaxPool1dOptions {
  std::optional<std::int64_t> stride{};
  std::int64_t padding = 0, dilation = 1;
  bool ceil_mode = false;
};

struct AvgPool1dOptions {
  std::optional<std::int64_t> stride{};
  std::int64_t padding = 0;
  bool ceil_mode = false, count_include_pad = true;
};

template <class Options>
Window plan_pooling(std::string_view operation, Sizes const& x, HeightWidth size, Options const& options,
                    int dims = 2) {
  Sliding sliding{dims, options.stride.value_or(size), options.padding, 1, options.ceil_mode};
  if constexpr (requires { options.dilation; }) sliding.dilation = options.dilation;
  Window const window = plan_window(operation, x, size, sliding);
  for (int axis = 0; axis < 2; ++axis)
    if (window.padding[axis] > window.size[axis] / 2)
      fail<ValueError>(operation, {"the padding (", window.padding[axis], ") must be at most half the kernel size (",
                                   window.size[axis], ")"});
  return window;
}

inline namespace TENET_TARGET {

/// Each window as the last two dims of a view, with `outside` beyond the image, so that pooling is an ordinary
/// reduction.
template <ScalarType S, Backend B> auto pooling_windows(Handle x, Window const& window, double outside) {
  Sizes widths;
  for (int axis = 1; axis >= 0; --axis) {
    int64_t const covered = window.span(axis, window.output[axis]);
    widths = joined(widths,
                    {window.padding[axis], larger(covered - window.padding[axis] - x->sizes[x->rank() - 2 + axis], 0)});
  }
  if (widths != Sizes(4, 0)) x = Pad{}.run<B>(x, widths, outside);
  for (int axis = 0; axis < 2; ++axis)
    x = restride::narrow(restride::unfold(x, -2, window.size[axis], window.stride[axis], window.dilation[axis]), -3, 0,
                         window.output[axis]);
  return widened(load<S>(x));
}

struct MaxPool2d : Operation<MaxPool2d> {
  static constexpr std::string_view name = "max_pool2d";
  static constexpr Signature signature{.domain = domain::floating};

  template <ScalarType S, Backend B>
  HandleOf<S> run(Handle const& x, HeightWidth size, MaxPool2dOptions const& options) const;
};

template <ScalarType S, Backend B>
HandleOf<S> MaxPool2d::run(Handle const& x, HeightWidth size, MaxPool2dOptions const& options) const {
  Window const window = plan_pooling(name, x->sizes, size, options);
  auto const windows = pooling_windows<S, B>(x, window, -lane::infinity<double>);
  return finish<S, B>(folded<MaxFold, B>(windows, plan_reduction(name, windows.leaves, {-2, -1}, false)));
}

/// How many elements each window of an average counts.
template <class Real> struct WindowArea {
  Real* out;
  Window window;
  int64_t image[2];
  bool counts_padding;

  [[nodiscard]] TENET_LANE int64_t side(int axis, int64_t position) const {
    int64_t const start = position * window.stride[axis] - window.padding[axis],
                  margin = counts_padding ? window.padding[axis] : 0;
    return smaller(start + window.size[axis], image[axis] + margin) - larger(start, -margin);
  }
  TENET_LANE void operator()(int64_t i) const {
    out[i] = static_cast<Real>(side(0, i / window.output[1]) * side(1, i % window.output[1]));
  }
};

template <ScalarType S, Backend B> Handle window_areas(Layout const& x, Window const& window, bool counts_padding) {
  Handle areas = Kernels<B>::allocate(S, {window.output[0], window.output[1]}, x.device);
  WindowArea<real_t<S>> const area{
      areas->as<real_t<S>>(), window, {x.sizes[x.rank() - 2], x.sizes.back()}, counts_padding};
  Kernels<B>::for_each(areas->numel, area, {areas}, {});
  return areas;
}

struct AvgPool2d : Operation<AvgPool2d> {
  static constexpr std::string_view name = "avg_pool2d";
  static constexpr Linearity linearity = Linearity::in_all;
  static constexpr Signature signature{.domain = domain::floating};

  template <ScalarType S, Backend B>
  HandleOf<S> run(Handle const& x, HeightWidth size, AvgPool2dOptions const& options) const;
};

template <ScalarType S, Backend B>
HandleOf<S> AvgPool2d::run(Handle const& x, HeightWidth size, AvgPool2dOptions const& options) const {
  Window const window = plan_pooling(name, x->sizes, size, options);
  Handle const areas = window_areas<compute_dtype(S), B>(*x, window, options.count_include_pad);
  auto const windows = pooling_windows<S, B>(x, window, 0);
  return mean_of<MeanOf::values, S, B>(windows, plan_reduction(name, windows.leaves, {-2, -1}, false),
                                       load<compute_dtype(S)>(areas));
}

struct MaxPool1d : Composed<MaxPool1d> {
  static constexpr std::string_view name = "max_pool1d";
  static constexpr Signature signature{.domain = domain::floating};

  template <class T> T compose(T const& x, int64_t size, MaxPool1dOptions const& given) const {
    MaxPool2dOptions const options{
        HeightWidth{1, given.stride.value_or(size)}, {0, given.padding}, {1, given.dilation}, given.ceil_mode};
    plan_pooling(name, x.sizes(), {1, size}, options, 1);
    return MaxPool2d{}(x.unsqueeze(-2), HeightWidth{1, size}, options).squeeze(-2);
  }
};

struct AvgPool1d : Composed<AvgPool1d> {
  static constexpr std::string_view name = "avg_pool1d";
  static constexpr Signature signature{.domain = domain::floating};

  template <class T> T compose(T const& x, int64_t size, AvgPool1dOptions const& given) const {
    AvgPool2dOptions const options{
        HeightWidth{1, given.stride.value_or(size)}, {0, given.padding}, given.ceil_mode, given.count_include_pad};
    plan_pooling(name, x.sizes(), {1, size}, options, 1);
    return AvgPool2d{}(x.unsqueeze(-2), HeightWidth{1, size}, options).squeeze(-2);
  }
};

struct AdaptiveAvgPool2d : Composed<AdaptiveAvgPool2d> {
  static constexpr std::string_view name = "adaptive_avg_pool2d";
  static constexpr Signature signature{.domain = domain::floating};

  template <class T> T compose(T const& x, HeightWidth size) const {
    Sizes const images = image_sizes(name, x.sizes(), 2);
    if (images[2] * images[3] == 0) fail<ShapeError>(name, {"the images of shape ", x.sizes(), " have no pixels"});
    checked_numel(name, {images[0], images[1], size.height, size.width});
    if (size.height == 1 && size.width == 1) return mean(x, {-2, -1}, true);
    auto const along = [&](int64_t dim, int64_t results) {
      return shares_of(ResamplingMode::Value::area, images[dim], results, 0, false);
    };
    return Resample{}(x, std::vector{along(2, size.height), along(3, size.width)});
  }
};

}  // namespace TENET_TARGET
}  // namespace detail

namespace tenet_functions::inline TENET_TARGET {

/// The greatest value in each window; NaN wins.
template <detail::TensorArg X>
[[nodiscard]] auto max_pool2d(X&& x, HeightWidth kernel_size, MaxPool2dOptions const& options = {}) {
  return detail::dispatch(detail::MaxPool2d{}, TENET_FORWARD(x), kernel_size, options);
}

/// The mean of each window.
template <detail::TensorArg X>
[[nodiscard]] auto avg_pool2d(X&& x, HeightWidth kernel_size, AvgPool2dOptions const& options = {}) {
  return detail::dispatch(detail::AvgPool2d{}, TENET_FORWARD(x), kernel_size, options);
}

/// As `max_pool2d`, for lines [N, C, L].
template <detail::TensorArg X>
[[nodiscard]] auto max_pool1d(X const& x, std::int64_t kernel_size, detail::MaxPool1dOptions const& options = {}) {
  return detail::dispatch(detail::MaxPool1d{}, x, kernel_size, options);
}

/// As `avg_pool2d`, for lines.
template <detail::TensorArg X>
[[nodiscard]] auto avg_pool1d(X const& x, std::int64_t kernel_size, detail::AvgPool1dOptions const& options = {}) {
  return detail::dispatch(detail::AvgPool1d{}, x, kernel_size, options);
}

/// The means of windows that are chosen to give images of this size.
template <detail::TensorArg X> [[nodiscard]] auto adaptive_avg_pool2d(X const& x, HeightWidth output_size) {
  return detail::dispatch(detail::AdaptiveAvgPool2d{}, x, output_size);
}

TENET_USES_UP(max_pool1d)
TENET_USES_UP(avg_pool1d)
TENET_USES_UP(adaptive_avg_pool2d)

}  // namespace tenet_functions::inline TENET_TARGET
}  // namespace tenet
