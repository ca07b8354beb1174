// Convolutions and their transposes. All come down to one kernel on images.
#pragma once
#include <numeric>

#include "../../dispatch/composed.hpp"
#include "../../ops/arrange/join.hpp"
#include "../../ops/arrange/rearrange.hpp"
#include "../../ops/index/subscripts.hpp"
#include "windows.hpp"

namespace tenet {

/// The parameters of `conv2d`.
struct Conv2dOptions {
  HeightWidth stride = 1, padding = 0, dilation = 1;
  std::int64_t groups = 1;
};

namespace detail {

/// A depth, a height and a width; one number stands for all.
struct DepthHeightWidth {
  std::int64_t depth, height, width;
  template <Integer T> constexpr DepthHeightWidth(T all) : DepthHeightWidth{all, all, all} {}
  constexpr DepthHeightWidth(AnyInteger back, AnyInteger down, AnyInteger across)
      : depth{back}, height{down}, width{across} {}
};

struct Conv1dOptions {
  std::int64_t stride = 1, padding = 0, dilation = 1, groups = 1;
};
struct Conv3dOptions {
  DepthHeightWidth stride = 1, padding = 0, dilation = 1;
  std::int64_t groups = 1;
};
struct ConvTranspose1dOptions {
  std::int64_t stride = 1, padding = 0, output_padding = 0, groups = 1, dilation = 1;
};
struct ConvTranspose2dOptions {
  HeightWidth stride = 1, padding = 0, output_padding = 0;
  std::int64_t groups = 1;
  HeightWidth dilation = 1;
};

struct ConvSettings {
  Sliding sliding;
  int64_t groups;
  std::optional<HeightWidth> output_padding{};  // present for a transposed one

  ConvSettings(Conv1dOptions const& given)
      : sliding{Sliding::along_line(given.stride, given.padding, given.dilation)}, groups{given.groups} {}
  ConvSettings(Conv2dOptions const& given)
      : sliding{2, given.stride, given.padding, given.dilation}, groups{given.groups} {}
  ConvSettings(ConvTranspose1dOptions const& given)
      : sliding{Sliding::along_line(given.stride, given.padding, given.dilation)},
        groups{given.groups},
        output_padding{HeightWidth{0, given.output_padding}} {}
  ConvSettings(ConvTranspose2dOptions const& given)
      : sliding{2, given.stride, given.padding, given.dilation},
        groups{given.groups},
        output_padding{given.output_padding} {}
};

/// A convolution from `images` to `maps`, both [N, C, H, W]. A transposed one goes the other way.
struct ConvPlan {
  Sizes images, maps;
  Sizes filters;  // [groups, filters, channels, H, W]
  Sizes result;
  Window window;
  bool is_transposed;
};

/// Gives the channels of the result.
TENET_ROUTINE int64_t checked_channels(std::string_view operation, Sizes const& x, Sizes const& weight,
                                       Sizes const* bias, int64_t groups, bool is_transposed) {
  int64_t const channels = x[x.ssize() - weight.ssize() + 1];
  if (groups <= 0) fail<ValueError>(operation, {"groups must be positive, not ", groups});
  if (weight[0] % groups != 0 || channels % groups != 0 ||
      (is_transposed ? channels != weight[0] : channels / groups != weight[1]))
    fail<ShapeError>(operation,
                     {"an input of shape ", x, " does not fit a weight of shape ", weight, " in ", groups, " groups"});
  int64_t const results = is_transposed ? checked_numel(operation, {weight[1], groups}) : weight[0];
  if (bias != nullptr && *bias != Sizes{results})
    fail<ShapeError>(operation, {"the bias must have shape [", results, "], not ", *bias});
  return results;
}

TENET_ROUTINE ConvPlan plan_convolution(std::string_view operation, Sizes const& x, Sizes const& weight,
                                        Sizes const* bias, ConvSettings const& settings) {
  int const dims = settings.sliding.dims;
  bool const is_transposed = settings.output_padding.has_value();
  if (weight.ssize() != dims + 2)
    fail<ShapeError>(operation, {"the weight must be ", is_transposed ? "[in, out / groups, " : "[out, in / groups, ",
                                 dims == 1 ? "L]" : "H, W]", ", not ", weight});
  HeightWidth const size{dims == 1 ? 1 : weight[2], weight.back()};
  Window window = is_transposed ? checked_window(operation, size, settings.sliding)
                                : plan_window(operation, x, size, settings.sliding);
  Sizes const given = image_sizes(operation, x, dims);
  Sizes made{given[0], checked_channels(operation, x, weight, bias, settings.groups, is_transposed), window.output[0],
             window.output[1]};
  for (int axis = 0; settings.output_padding && axis < 2; ++axis) {
    int64_t const extra = axis == 0 ? settings.output_padding->height : settings.output_padding->width;
    if (extra < 0 || extra >= larger(window.stride[axis], window.dilation[axis]))
      fail<ValueError>(operation,
                       {"the output padding (", extra, ") must not be negative, and be less than the stride (",
                        window.stride[axis], ") or the dilation (", window.dilation[axis], ")"});
    window.output[axis] = given[2 + axis];
    checked_numel(operation, {window.output[axis], window.stride[axis]});
    made[2 + axis] = window.span(axis, window.output[axis]) - 2 * window.padding[axis] + extra;
    if (window.output[axis] == 0 || made[2 + axis] <= 0)
      fail<ShapeError>(operation,
                       {"an input of shape ", x, " leaves no result within a padding of ", window.padding[axis]});
  }
  return {is_transposed ? made : given,
          is_transposed ? given : made,
          {settings.groups, weight[0] / settings.groups, weight[1], size.height, size.width},
          sizes_like_input(made, x, dims),
          window,
          is_transposed};
}

/// Along one axis of a transposed convolution, every `stride`-th pixel meets the same taps. Those pixels are an
/// ordinary convolution of the maps, by these taps in reverse.
struct Phase {
  int64_t first_pixel, pixels, last_tap, taps, tap_step, padding, dilation;
};

TENET_ROUTINE std::vector<Phase> phases_of(Window const& window, int axis, int64_t length) {
  int64_t const stride = window.stride[axis], common = std::gcd(stride, window.dilation[axis]), step = stride / common;
  std::vector<Phase> phases;
  for (int64_t tap = 0; tap < smaller(step, window.size[axis]); ++tap) {
    int64_t const taps = ceil_div(window.size[axis] - tap, step), last = tap + (taps - 1) * step,
                  first = (window.pixel(axis, 0, tap) % stride + stride) % stride;
    if (first < length)
      phases.push_back({first, ceil_div(length - first, stride), last, taps, step,
                        (window.pixel(axis, 0, last) - first) / stride, window.dilation[axis] / common});
  }
  return phases;
}

inline namespace TENET_TARGET {

/// Convolves images into maps, or applies the transpose of that. The bias may be absent.
template <ScalarType S, Backend B>
Handle convolved(ConvPlan const& plan, Handle const& x, Handle const& weight, Handle const& bias) {
  Sizes const& sizes = plan.is_transposed ? plan.images : plan.maps;
  Handle const from = reshaped<B>(contiguous<B>(x), plan.is_transposed ? plan.maps : plan.images),
               filters = reshaped<B>(contiguous<B>(weight), plan.filters),
               start = bias ? reshaped<B>(contiguous<B>(bias), {sizes[1], 1, 1})
                            : filled<B>(S, {sizes[1], 1, 1}, x->device, 0);
  Handle result = Kernels<B>::allocate(S, sizes, x->device);
  if (from->numel == 0 || result->numel == 0) {
    Kernels<B>::copy(result, start);
    return result;
  }
  if (!plan.is_transposed) {
    Kernels<B>::template conv2d<S>(result, from, filters, start, plan.window);
    return result;
  }
  std::vector<Phase> const rows = phases_of(plan.window, 0, sizes[2]), columns = phases_of(plan.window, 1, sizes[3]);
  if (std::ssize(rows) < smaller(plan.window.stride[0], sizes[2]) ||
      std::ssize(columns) < smaller(plan.window.stride[1], sizes[3]))
    Kernels<B>::copy(result, start);
  for (Phase const& down : rows)
    for (Phase const& across : columns) {
      restride::Draft pixels{result}, taps{restride::transpose(filters, 1, 2)};
      pixels.slice(2, down.first_pixel, down.pixels, plan.window.stride[0]);
      pixels.slice(3, across.first_pixel, across.pixels, plan.window.stride[1]);
      taps.slice(3, down.last_tap, down.taps, -down.tap_step);
      taps.slice(4, across.last_tap, across.taps, -across.tap_step);
      Handle const target = pixels.on(result),
                   dense = target->contiguous ? target : Kernels<B>::allocate(S, target->sizes, x->device);
      Kernels<B>::template conv2d<S>(dense, from, taps.on(filters), start,
                                     {{down.taps, across.taps},
                                      {1, 1},
                                      {down.padding, across.padding},
                                      {down.dilation, across.dilation},
                                      {down.pixels, across.pixels}});
      if (!target->contiguous) Kernels<B>::copy(target, dense);
    }
  return result;
}

template <class Op> struct Convolution : Operation<Op> {
  static constexpr bool autocasts = true;
  static constexpr Linearity linearity = Linearity::in_each;
  static constexpr Signature signature{.domain = domain::floating};

  template <ScalarType S, Backend B>
  Handle run(Handle const& x, Handle const& weight, Handle const& bias, ConvSettings const& settings) const {
    constexpr ScalarType C = Kernels<B>::matmul_dtype(S);
    ConvPlan const plan = plan_convolution(Op::name, x->sizes, weight->sizes, bias ? &bias->sizes : nullptr, settings);
    Handle const result = convolved<C, B>(plan, converted<C, S, B>(x), converted<C, S, B>(weight),
                                          bias ? converted<C, S, B>(bias) : bias);
    return converted<S, C, B>(reshaped<B>(result, plan.result));
  }
};

struct Conv1d : Convolution<Conv1d> {
  static constexpr std::string_view name = "conv1d";
};
struct Conv2d : Convolution<Conv2d> {
  static constexpr std::string_view name = "conv2d";
};
struct ConvTranspose1d : Convolution<ConvTranspose1d> {
  static constexpr std::string_view name = "conv_transpose1d";
};
struct ConvTranspose2d : Convolution<ConvTranspose2d> {
  static constexpr std::string_view name = "conv_transpose2d";
};

/// Each slice of the result is a `conv2d` of the slices under the kernel, taken as further channels.
struct Conv3d : Composed<Conv3d> {
  static constexpr bool autocasts = true;
  static constexpr std::string_view name = "conv3d";
  static constexpr Signature signature{.domain = domain::floating};

  template <class T, class Bias>
  T compose(T const& x, T const& weight, Bias const& bias, Conv3dOptions const& options) const {
    if ((x.dim() != 4 && x.dim() != 5) || weight.dim() != 5)
      fail<ShapeError>(name,
                       {"needs an input [N, C, D, H, W] or [C, D, H, W] and a weight [out, in / groups, D, H, W], not ",
                        x.sizes(), " and ", weight.sizes()});
    Sizes const* bias_sizes = nullptr;
    if constexpr (TensorKind<Bias>) bias_sizes = &Access::sizes(bias);
    checked_channels(name, x.sizes(), weight.sizes(), bias_sizes, options.groups, false);
    auto const flat = [](DepthHeightWidth all) { return HeightWidth{all.height, all.width}; };
    Conv2dOptions const slice{flat(options.stride), flat(options.padding), flat(options.dilation), options.groups};
    T const batch = x.dim() == 5 ? x : x.unsqueeze(0);
    plan_window(name, part(batch.sizes(), 1, 5), {weight.size(3), weight.size(4)}, ConvSettings{slice}.sliding);
    Window const deep =
        plan_window(name, part(batch.sizes(), 0, 3), {1, weight.size(2)},
                    Sliding::along_line(options.stride.depth, options.padding.depth, options.dilation.depth));

    T const slices = T{pad(batch, {0, 0, 0, 0, deep.padding[1], deep.padding[1]})}.movedim(2, 0);
    std::vector<T> under;
    for (int64_t tap = 0, start = 0; tap < deep.size[1]; ++tap, start += deep.dilation[1])
      under.push_back(slices[Slice{start, start + (deep.output[1] - 1) * deep.stride[1] + 1, deep.stride[1]}]);
    T const maps = Conv2d{}(stack(under, 3).flatten(2, 3).flatten(0, 1), weight.flatten(1, 2), bias, slice);
    T const result = maps.reshape(joined({deep.output[1], batch.size(0)}, part(maps.sizes(), 1, 4))).movedim(0, 2);
    return (x.dim() == 5 ? result : result.squeeze(0)).contiguous();
  }
};

}  // namespace TENET_TARGET
}  // namespace detail
}  // namespace tenet

#define TENET_CONVOLUTION(function, Op, Options)                                                           \
  template <detail::TensorArg X, detail::TensorArg W, detail::OptionalTensorArg Bias>                      \
  [[nodiscard]] auto function(X&& x, W&& weight, Bias const& bias, Options const& options = {}) {          \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), TENET_FORWARD(weight), bias, options);         \
  }                                                                                                        \
  template <detail::TensorArg X, detail::TensorArg W>                                                      \
  [[nodiscard]] auto function(X&& x, W&& weight, Options const& options = {}) {                            \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), TENET_FORWARD(weight), std::nullopt, options); \
  }

namespace tenet::tenet_functions::inline TENET_TARGET {

/// As `conv2d`, for lines [N, C, L].
TENET_CONVOLUTION(conv1d, Conv1d, detail::Conv1dOptions)
/// Cross-correlates images [N, C, H, W] with filters [out, C / groups, H, W], and adds a bias for each filter.
TENET_CONVOLUTION(conv2d, Conv2d, Conv2dOptions)
/// As `conv2d`, for volumes [N, C, D, H, W].
TENET_CONVOLUTION(conv3d, Conv3d, detail::Conv3dOptions)
/// As `conv_transpose2d`, for lines.
TENET_CONVOLUTION(conv_transpose1d, ConvTranspose1d, detail::ConvTranspose1dOptions)
/// The transpose of `conv2d`: each pixel adds a copy of its filters [C, out / groups, H, W] to a larger image.
TENET_CONVOLUTION(conv_transpose2d, ConvTranspose2d, detail::ConvTranspose2dOptions)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

#undef TENET_CONVOLUTION
