// Chooses what the lanes of a convolution run along.
#pragma once
#include "../map.hpp"
#include "depthwise.hpp"
#include "filter_lanes.hpp"
#include "pixel_lanes.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Roughly the share of the peak that the microkernel reaches on so many useful columns among those that it computes.
template <ScalarType S> double share_of_peak(int64_t useful, int64_t columns) {
  constexpr int64_t lanes = Microkernel<S>::lanes;
  int64_t const vectors = ceil_div(columns, lanes);
  // A tile of one vector waits for its own sums.
  return static_cast<double>(useful) / ((static_cast<double>(vectors) + (vectors % 2 == 1 ? 0.5 : 0)) * lanes);
}

template <ScalarType S> bool prefers_filter_lanes(Layout const& x, Layout const& weight, Window const& window) {
  int64_t const filters = weight.sizes[1], height = window.output[0], width = window.output[1];
  // The padding must not outgrow the images.
  if (window.span(0, height) * window.span(1, width) > 16 * x.sizes[2] * x.sizes[3]) return false;
  // Turning the sums costs as much as some more taps would, and a lone tap finds each channel in another cache line.
  auto const depth = static_cast<double>(weight.sizes[2] * window.taps());
  double const by_filters = share_of_peak<S>(filters, filters) * depth / (depth + 24) * (window.taps() == 1 ? 0.8 : 1);
  int64_t const extent = WindowAxis{window, 1, width, width / 6}.extent;
  return by_filters > 0.97 * share_of_peak<S>(height * width, height * extent);
}

template <ScalarType S>
void convolve(Layout const& to, Layout const& x, Layout const& weight, Layout const& bias, Window const& window) {
  using T = element_t<S>;
  if (weight.sizes[1] * weight.sizes[2] == 1 && 2 * x.sizes[0] * x.sizes[1] >= Full<S>::lanes)
    return Depthwise<S>{to, x, window}.convolve(weight, bias.as<T>());
  if (prefers_filter_lanes<S>(x, weight, window))
    return FilterLanes<S>{to, x, window, weight.sizes[0]}.convolve(weight, bias.as<T>());
  Handle const copied = weight.contiguous ? Handle{} : allocate_on_host(S, weight.sizes);
  if (copied) copy(mover_of<S>, *copied, weight.data, weight.sizes, weight.strides);
  PixelLanes<S>{x, weight, window}.run(to, copied ? *copied : weight, bias);
}

template <ScalarType S>
Handle weight_gradient(Layout const& grad, Layout const& x, Window const& window, int64_t groups) {
  Handle const parts = groups == grad.sizes[1] && groups == x.sizes[1]
                           ? Depthwise<S>{grad, x, window}.weight_gradient()
                           : FilterLanes<S>{grad, x, window, groups}.weight_gradient();
  Sizes const sizes{parts->sizes[0], grad.sizes[1], x.sizes[1] / groups, window.size[0], window.size[1]};
  return parts.view(sizes, contiguous_strides(sizes));
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
