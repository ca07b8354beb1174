// conv2d: the windows are copied into columns, a bounded number at a time, and multiplied by the filters.
#pragma once
#include "products.hpp"

namespace tenet::detail::inline TENET_TARGET::gpu {

/// Its indexer gives a pixel's address, row and column; the last two may lie in the padding.
template <ScalarType S> struct CopyWindows {
  element_t<S>* columns;
  int64_t height, width;
  Indexer<3> indexer;

  TENET_LANE void operator()(int64_t i) const {
    Offsets<3> const at = indexer.locate(i);
    bool const is_inside = at[1] >= 0 && at[1] < height && at[2] >= 0 && at[2] < width;
    columns[i] = is_inside ? read<element_t<S>>(at[0]) : 0;
  }
};

/// The windows of contiguous images for some rows of the output, as [images, channels, taps..., rows, columns].
template <class Gpu, ScalarType S>
Handle windows_as_columns(Handle const& images, Window const& window, int64_t first_row, int64_t rows) {
  int64_t const height = images->sizes[2], width = images->sizes[3], planes = images->sizes[0] * images->sizes[1];
  auto const moved = [&](int64_t down, int64_t across) {
    return per_operand({(down * width + across) * item_bytes<S>, down, across});
  };
  Loops loops{moved(first_row * window.stride[0] - window.padding[0], -window.padding[1]),
              {{window.output[1], moved(0, window.stride[1])},
               {rows, moved(window.stride[0], 0)},
               {window.size[1], moved(0, window.dilation[1])},
               {window.size[0], moved(window.dilation[0], 0)},
               {planes, per_operand({height * width * item_bytes<S>, 0, 0})}}};
  loops.starts[0] += address_of(images->data);
  Handle columns = Gpu::allocate(S, {loops.count()}, images->device);
  Job<Gpu> job{{columns, images}};
  job.for_each(columns->numel,
               CopyWindows<S>{columns->as<element_t<S>>(), height, width, job.template indexer<3>(loops)});
  return columns;
}

template <class Gpu, ScalarType S>
void conv2d(Handle const& to, Handle const& x, Handle const& weight, Handle const& bias, Window const& window,
            int64_t groups) {
  int64_t const filters = weight->sizes[0] / groups, taps = product(weight->sizes, 1, 4);
  int64_t const height = window.output[0], width = window.output[1];
  int64_t const rows_that_fit = larger(Gpu::scratch_elements / (groups * taps * width), 1);
  int64_t const image_step = larger(rows_that_fit / height, 1), row_step = smaller(rows_that_fit, height);
  copy<Gpu>(to, bias);
  for (int64_t image = 0; image < x->sizes[0]; image += image_step) {
    int64_t const images = smaller(image_step, x->sizes[0] - image);
    for (int64_t row = 0; row < height; row += row_step) {
      int64_t const rows = smaller(row_step, height - row), plane = height * width;
      Handle const columns = windows_as_columns<Gpu, S>(restride::narrow(x, 0, image, images), window, row, rows);
      Handle const result = to.view({images, groups, filters, rows * width},
                                    {to->strides[0], filters * plane, plane, 1}, image * to->strides[0] + row * width);
      multiply<Gpu>(result, weight.view({images, groups, filters, taps}, {0, filters * taps, taps, 1}),
                    restride::try_reshape(columns, {images, groups, taps, rows * width}), true);
    }
  }
}

}  // namespace tenet::detail::inline TENET_TARGET::gpu
