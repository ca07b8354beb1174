// The geometry of a window that slides over lines or images.
#pragma once
#include "../../ops/views.hpp"

namespace tenet {

/// A height and a width; one number stands for both.
struct HeightWidth {
  std::int64_t height, width;
  template <detail::Integer T> constexpr HeightWidth(T both) : HeightWidth{both, both} {}
  constexpr HeightWidth(detail::AnyInteger down, detail::AnyInteger across) : height{down}, width{across} {}
};

namespace detail {

/// How a window slides over the last `dims` dims. A line is an image of one row.
struct Sliding {
  int dims;
  HeightWidth stride, padding, dilation;
  bool ceil_mode = false;

  static Sliding along_line(int64_t stride, int64_t padding, int64_t dilation) {
    return {1, {1, stride}, {0, padding}, {1, dilation}};
  }
};

/// Sizes as [images, channels, H, W].
TENET_ROUTINE Sizes image_sizes(std::string_view operation, Sizes const& x, int dims) {
  if (x.ssize() != dims + 1 && x.ssize() != dims + 2)
    fail<ShapeError>(operation, {"the input must be ", dims == 1 ? "[N, C, L] or [C, L]" : "[N, C, H, W] or [C, H, W]",
                                 ", not ", x});
  Sizes images = x.ssize() == dims + 1 ? joined({1}, x) : x;
  if (dims == 1) images.insert(2, 1);
  return images;
}

/// The reverse, for the result of an op on x.
inline Sizes sizes_like_input(Sizes images, Sizes const& x, int dims) {
  if (dims == 1) images.erase(2);
  return part(images, images.ssize() - x.ssize(), images.ssize());
}

/// A window whose outputs are still to be counted.
TENET_ROUTINE Window checked_window(std::string_view operation, HeightWidth size, Sliding const& by) {
  Window const window{{size.height, size.width},
                      {by.stride.height, by.stride.width},
                      {by.padding.height, by.padding.width},
                      {by.dilation.height, by.dilation.width},
                      {}};
  for (int axis = 0; axis < 2; ++axis)
    if (smaller(smaller(window.size[axis], window.stride[axis]), window.dilation[axis]) < 1 ||
        window.padding[axis] < 0 ||
        larger(larger(window.size[axis], window.stride[axis]), larger(window.dilation[axis], window.padding[axis])) >
            lane::highest<int>)
      fail<ValueError>(operation, {"the kernel size (", window.size[axis], "), stride (", window.stride[axis],
                                   ") and dilation (", window.dilation[axis], ") must be positive, the padding (",
                                   window.padding[axis], ") not negative, and all below 2^31"});
  return window;
}

TENET_ROUTINE Window plan_window(std::string_view operation, Sizes const& x, HeightWidth size, Sliding const& by) {
  Sizes const images = image_sizes(operation, x, by.dims);
  Window window = checked_window(operation, size, by);
  for (int axis = 0; axis < 2; ++axis) {
    int64_t const length = images[2 + axis], step = window.stride[axis], pad = window.padding[axis];
    int64_t const slack = length + 2 * pad - window.span(axis, 1) + (by.ceil_mode ? step - 1 : 0);
    if (slack < 0 || length == 0)
      fail<ShapeError>(operation, {"a kernel of size ", part({size.height, size.width}, 2 - by.dims, 2),
                                   " does not fit the padded shape ", x});
    window.output[axis] = slack / step + 1;
    // Rounding up must not add a window that lies wholly in the padding.
    if (by.ceil_mode && (window.output[axis] - 1) * step >= length + pad) --window.output[axis];
  }
  return window;
}

}  // namespace detail
}  // namespace tenet
