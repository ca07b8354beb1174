// Convolution and pooling: ops that slide a window over images.
#pragma once
#include "../means.hpp"
#include "../rearrange.hpp"

namespace tenet {

/// A height and a width; one number stands for both.
struct HeightWidth {
  std::int64_t height, width;
  template <detail::Integer T> constexpr HeightWidth(T both) : HeightWidth{both, both} {}
  constexpr HeightWidth(detail::AnyInteger down, detail::AnyInteger across) : height{down}, width{across} {}
};

/// The parameters of `conv2d`.
struct Conv2dOptions {
  HeightWidth stride = 1, padding = 0, dilation = 1;
  std::int64_t groups = 1;
};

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

inline Window plan_window(std::string_view operation, Layout const& x, HeightWidth size, HeightWidth stride,
                          HeightWidth padding, HeightWidth dilation, bool ceil_mode) {
  if (x.rank() != 3 && x.rank() != 4)
    fail<ShapeError>(operation, {"the input must be [N, C, H, W] or [C, H, W], not ", x.sizes});
  Window window{{size.height, size.width},
                {stride.height, stride.width},
                {padding.height, padding.width},
                {dilation.height, dilation.width},
                {}};
  for (int axis = 0; axis < 2; ++axis) {
    int64_t const length = x.sizes[x.rank() - 2 + axis], step = window.stride[axis], pad = window.padding[axis];
    for (int64_t const value : {window.size[axis] - 1, step - 1, window.dilation[axis] - 1, pad})
      if (value < 0 || value > lane::highest<int>)
        fail<ValueError>(operation, {"the kernel size (", window.size[axis], "), stride (", step, ") and dilation (",
                                     window.dilation[axis], ") must be positive, the padding (", pad,
                                     ") not negative, and all below 2^31"});
    int64_t const slack =
        length + 2 * pad - (window.size[axis] - 1) * window.dilation[axis] - 1 + (ceil_mode ? step - 1 : 0);
    if (slack < 0 || length == 0)
      fail<ShapeError>(operation, {"a kernel of size [", size.height, ", ", size.width,
                                   "] does not fit the padded shape ", x.sizes});
    window.output[axis] = slack / step + 1;
    // Rounding up must not add a window that lies wholly in the padding.
    if (ceil_mode && (window.output[axis] - 1) * step >= length + pad) --window.output[axis];
  }
  return window;
}

inline namespace TENET_TARGET {

struct Conv2d : Operation<Conv2d> {
  static constexpr std::string_view name = "conv2d";
  static constexpr Signature signature{.domain = domain::floating};

  template <ScalarType S, Backend B>
  Handle run(Handle const& x, Handle const& weight, Handle const& bias, Conv2dOptions const& options) const;
};

template <ScalarType S, Backend B>
Handle Conv2d::run(Handle const& x, Handle const& weight, Handle const& bias, Conv2dOptions const& options) const {
  constexpr ScalarType C = compute_dtype(S);
  if (weight->rank() != 4) fail<ShapeError>(name, {"the weight must be [out, in / groups, H, W], not ", weight->sizes});
  Window const window = plan_window(name, *x, {weight->sizes[2], weight->sizes[3]}, options.stride, options.padding,
                                    options.dilation, false);
  Handle const images = x->rank() == 3 ? restride::unsqueeze(x, 0) : x;
  int64_t const groups = options.groups, channels = images->sizes[1], filters = weight->sizes[0];
  if (groups <= 0) fail<ValueError>(name, {"groups must be positive, not ", groups});
  if (filters % groups != 0 || channels % groups != 0 || channels / groups != weight->sizes[1])
    fail<ShapeError>(name, {"an input of shape ", x->sizes, " does not fit a weight of shape ", weight->sizes, " in ",
                            groups, " groups"});
  if (bias && bias->sizes != Sizes{filters})
    fail<ShapeError>(name, {"the bias must have shape [", filters, "], not ", bias->sizes});

  auto const prepared = [](Handle const& operand) { return contiguous<B>(converted<C, S, B>(operand)); };
  Handle const result =
      Kernels<B>::allocate(C, {images->sizes[0], filters, window.output[0], window.output[1]}, x->device);
  Handle const start =
      bias ? reshaped<B>(prepared(bias), {filters, 1, 1}) : filled<B>(C, {filters, 1, 1}, x->device, 0);
  if (channels == 0) Kernels<B>::copy(result, start);
  else if (result->numel > 0)
    Kernels<B>::template conv2d<C>(result, prepared(images), prepared(weight), start, window, groups);
  return converted<S, C, B>(x->rank() == 3 ? restride::select(result, 0, 0) : result);
}

/// Each window as the last two dims of a view, with `outside` beyond the image, so that pooling is an ordinary
/// reduction.
template <ScalarType S, Backend B>
auto pooling_windows(std::string_view operation, Handle x, Window const& window, double outside) {
  Sizes widths;
  for (int axis = 1; axis >= 0; --axis) {
    if (window.padding[axis] > window.size[axis] / 2)
      fail<ValueError>(operation, {"the padding (", window.padding[axis], ") must be at most half the kernel size (",
                                   window.size[axis], ")"});
    int64_t const covered =
        (window.output[axis] - 1) * window.stride[axis] + (window.size[axis] - 1) * window.dilation[axis] + 1;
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
  Window const window =
      plan_window(name, *x, size, options.stride.value_or(size), options.padding, options.dilation, options.ceil_mode);
  auto const windows = pooling_windows<S, B>(name, x, window, -lane::infinity<double>);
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
  Kernels<B>::for_each(areas->numel, area, {areas});
  return areas;
}

struct AvgPool2d : Operation<AvgPool2d> {
  static constexpr std::string_view name = "avg_pool2d";
  static constexpr Signature signature{.domain = domain::floating};

  template <ScalarType S, Backend B>
  HandleOf<S> run(Handle const& x, HeightWidth size, AvgPool2dOptions const& options) const;
};

template <ScalarType S, Backend B>
HandleOf<S> AvgPool2d::run(Handle const& x, HeightWidth size, AvgPool2dOptions const& options) const {
  Window const window =
      plan_window(name, *x, size, options.stride.value_or(size), options.padding, 1, options.ceil_mode);
  Handle const areas = window_areas<compute_dtype(S), B>(*x, window, options.count_include_pad);
  auto const windows = pooling_windows<S, B>(name, x, window, 0);
  return mean_of<MeanOf::values, S, B>(windows, plan_reduction(name, windows.leaves, {-2, -1}, false),
                                       load<compute_dtype(S)>(areas));
}

}  // namespace TENET_TARGET
}  // namespace detail

inline namespace TENET_TARGET {

/// Cross-correlates images [N, C, H, W] with filters [out, C / groups, H, W], and adds a bias for each filter.
template <detail::TensorArg X, detail::TensorArg W, detail::OptionalTensorArg Bias>
[[nodiscard]] auto conv2d(X&& x, W&& weight, Bias const& bias, Conv2dOptions const& options = {}) {
  return detail::dispatch(detail::Conv2d{}, TENET_FORWARD(x), TENET_FORWARD(weight), bias, options);
}
template <detail::TensorArg X, detail::TensorArg W>
[[nodiscard]] auto conv2d(X&& x, W&& weight, Conv2dOptions const& options = {}) {
  return detail::dispatch(detail::Conv2d{}, TENET_FORWARD(x), TENET_FORWARD(weight), std::nullopt, options);
}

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

}  // namespace TENET_TARGET
}  // namespace tenet
