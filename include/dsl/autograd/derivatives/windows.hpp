// The derivatives of convolution and pooling, one element of the window at a time.
#pragma once
#include "../../ops/nn/windows.hpp"
#include "../tape.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// One element of a window: the outputs for which it lies inside the image, and the pixels that it then meets.
struct Tap {
  int64_t row, column;
  Slice outputs[2], pixels[2];

  [[nodiscard]] auto of_output(auto const& x) const { return x.index(ellipsis, outputs[0], outputs[1]); }
  [[nodiscard]] auto of_image(auto const& x) const { return x.index(ellipsis, pixels[0], pixels[1]); }
};

/// In row-major order, less those that only ever meet the padding.
inline std::vector<Tap> taps_of(Window const& window, Sizes const& image) {
  std::vector<Tap> taps;
  for (int64_t element = 0; element < window.size[0] * window.size[1]; ++element) {
    Tap tap{element / window.size[1], element % window.size[1], {}, {}};
    bool is_used = true;
    for (int axis = 0; axis < 2; ++axis) {
      int64_t const shift = (axis == 0 ? tap.row : tap.column) * window.dilation[axis] - window.padding[axis];
      int64_t const step = window.stride[axis], first = ceil_div(larger(-shift, 0), step);
      int64_t const last =
          smaller(window.output[axis], ceil_div(larger(image[image.ssize() - 2 + axis] - shift, 0), step));
      tap.outputs[axis] = {first, last};
      tap.pixels[axis] = {first * step + shift, (last - 1) * step + shift + 1, step};
      is_used = is_used && first < last;
    }
    if (is_used) taps.push_back(tap);
  }
  return taps;
}

void derive(Conv2d, auto& tape, auto const& x, auto const& weight, auto const& bias, Conv2dOptions const& options) {
  Sizes const image = x.sizes(), filters = weight.sizes();
  Window const window = plan_window("conv2d", *Access::handle(x), {filters[2], filters[3]}, options.stride,
                                    options.padding, options.dilation, false);
  // Images and gradients are seen as [batch, group, channel, position].
  auto const grouped = [batch = image.size() == 4 ? image[0] : 1, groups = options.groups](auto const& planes) {
    return planes.reshape({batch, groups, planes.size(-3) / groups, planes.size(-2) * planes.size(-1)});
  };
  auto const tap_weights = [groups = options.groups, filters](auto const& all, Tap const& tap) {
    return all.reshape({groups, filters[0] / groups, filters[1], filters[2], filters[3]})
        .index(ellipsis, tap.row, tap.column);
  };

  tape.flow(
      x,
      [=](auto const& grad, auto const& kernels) {
        auto const pull = grouped(grad);
        auto result = pull.new_zeros(image);
        for (Tap const& tap : taps_of(window, image)) {
          auto const spread = matmul(tap_weights(kernels, tap).transpose(-2, -1), pull);
          tap.of_image(result) += tap.of_output(
              spread.reshape(joined(part(image, 0, image.ssize() - 2), {window.output[0], window.output[1]})));
        }
        return result;
      },
      weight);

  tape.flow(
      weight,
      [=](auto const& pull, auto const& images) {
        auto result = pull.new_zeros(filters);
        for (Tap const& tap : taps_of(window, image))
          tap_weights(result, tap) =
              sum(matmul(grouped(tap.of_output(pull)), grouped(tap.of_image(images)).transpose(-2, -1)), 0);
        return result;
      },
      x);

  tape.flow(bias, [](auto const& grad) { return grad.movedim(-3, -1); });
}

void derive(MaxPool2d, auto& tape, auto const& x, HeightWidth size, MaxPool2dOptions const& options) {
  Window const window = plan_window("max_pool2d", *Access::handle(x), size, options.stride.value_or(size),
                                    options.padding, options.dilation, options.ceil_mode);
  tape.flow(
      x,
      [window](auto const& grad, auto const& in, auto const& y) {
        // The first of equal maxima takes a window's gradient, and leaves zero for the others.
        auto left = grad.clone();
        auto result = left.new_zeros(in.sizes());
        for (Tap const& tap : taps_of(window, in.sizes())) {
          auto const wins = (tap.of_image(in) == tap.of_output(y)) | isnan(tap.of_image(in));
          tap.of_image(result) += where(wins, tap.of_output(left), 0);
          tap.of_output(left).masked_fill_(wins, 0);
        }
        return result;
      },
      x, tape.result);
}

template <class Record>
void derive(AvgPool2d, Record& tape, auto const& x, HeightWidth size, AvgPool2dOptions const& options) {
  using Value = typename Record::Value;
  Window const window = plan_window("avg_pool2d", *Access::handle(x), size, options.stride.value_or(size),
                                    options.padding, 1, options.ceil_mode);
  tape.flow(x, [window, sizes = x.sizes(), counts_padding = options.count_include_pad](auto const& grad) {
    Value result = grad.new_zeros(sizes);
    Value const shares = grad / Access::adopt<Value>(window_areas<Value::dtype(), Value::backend()>(
                                    *Access::handle(result), window, counts_padding));
    for (Tap const& tap : taps_of(window, sizes)) tap.of_image(result) += tap.of_output(shares);
    return result;
  });
}

}  // namespace tenet::detail::inline TENET_TARGET
