// The derivatives of convolution, pooling and resampling.
#pragma once
#include "../../autograd/tape.hpp"
#include "../ops/convolution.hpp"
#include "../ops/pooling.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// In the compute dtype, with a first dim that is still to be summed.
template <ScalarType S, Backend B>
Handle filter_gradient(ConvPlan const& plan, Handle const& images, Handle const& maps, Sizes const& sizes) {
  if (images->numel == 0 || maps->numel == 0) return filled<B>(compute_dtype(S), sizes, images->device, 0);
  Handle const parts = Kernels<B>::template conv2d_weight_gradient<S>(reshaped<B>(contiguous<B>(maps), plan.maps),
                                                                      reshaped<B>(contiguous<B>(images), plan.images),
                                                                      plan.window, plan.filters[0]);
  return reshaped<B>(parts, joined({parts->sizes[0]}, sizes));
}

/// The settings of the convolution that goes from a plan's result to its input.
inline ConvSettings opposite(ConvSettings settings, ConvPlan const& plan) {
  auto const unreached = [&](int axis) {
    return plan.images[2 + axis] + 2 * plan.window.padding[axis] - plan.window.span(axis, plan.window.output[axis]);
  };
  if (plan.is_transposed) settings.output_padding.reset();
  else settings.output_padding = HeightWidth{unreached(0), unreached(1)};
  return settings;
}

template <class Op, class OpTape>
void derive(Convolution<Op>, OpTape& tape, auto const& x, auto const& weight, auto const& bias,
            ConvSettings const& settings) {
  using Value = typename OpTape::Value;
  constexpr ScalarType F = OpTape::factor_dtype;
  ConvPlan const plan = plan_convolution(Op::name, x.sizes(), weight.sizes(), nullptr, settings);
  tape.flow(
      x,
      [back = opposite(settings, plan), sizes = x.sizes()](auto const& grad, auto const& filters) {
        if (product(sizes) == 0) return grad.new_zeros(sizes);
        auto result =
            Op{}(grad.template to<F>().eval(), filters, std::nullopt, back).template to<OpTape::dtype>().eval();
        // An output padding as large as the stride makes room for more windows than there were.
        return result.narrow(-2, 0, sizes[sizes.ssize() - 2]).narrow(-1, 0, sizes.back());
      },
      tape.template as<F>(weight));
  tape.flow(
      weight,
      [plan, sizes = weight.sizes()](auto const& grad, auto const& in) {
        Handle const pull = handle_in<F>(grad), given = Access::handle(in);
        return Access::adopt<Value>(filter_gradient<F, OpTape::backend>(plan, plan.is_transposed ? pull : given,
                                                                        plan.is_transposed ? given : pull, sizes));
      },
      tape.template as<F>(x));
  tape.flow(bias, [dims = settings.sliding.dims](auto const& grad) { return grad.movedim(-1 - dims, -1); });
}

template <class Op, class T>
T expansion(Convolution<Op>, T const& x, T const& weight, T const& bias, ConvSettings const& settings) {
  T const maps = Op{}(x, weight, std::nullopt, settings);
  int64_t const dims = settings.sliding.dims;
  if (bias.sizes() != Sizes{maps.size(-1 - dims)})
    fail<ShapeError>(Op::name, {"the bias must have shape [", maps.size(-1 - dims), "], not ", bias.sizes()});
  return maps + bias.reshape(joined({bias.numel()}, Sizes(dims, 1)));
}

template <ScalarType S, Backend B> Handle max_pool_gradient(Handle const& grad, Handle const& x, Window const& window) {
  auto const images = [](Handle const& planes) {
    return reshaped<B>(contiguous<B>(planes), image_sizes("backward", planes->sizes, 2));
  };
  Handle result = Kernels<B>::allocate(S, x->sizes, x->device);
  if (x->numel > 0) Kernels<B>::template max_pool_gradient<S>(images(result), images(grad), images(x), window);
  return result;
}

template <class OpTape>
void derive(MaxPool2d, OpTape& tape, auto const& x, HeightWidth size, MaxPool2dOptions const& options) {
  tape.flow(
      x,
      [window = plan_pooling("max_pool2d", x.sizes(), size, options)](auto const& grad, auto const& in) {
        return Access::adopt<typename OpTape::Value>(
            max_pool_gradient<OpTape::dtype, OpTape::backend>(Access::handle(grad), Access::handle(in), window));
      },
      x);
}

/// Of equal values in a window, the first counts.
template <class T> T formula(MaxPool2d, auto const& y, T const& x, HeightWidth size, MaxPool2dOptions const& options) {
  constexpr Backend B = T::backend();
  if (y.numel() == 0) return y;
  Window const window = plan_pooling(MaxPool2d::name, x.sizes(), size, options);
  int64_t const area = x.size(-2) * x.size(-1);
  auto const windows = [&]<class Plane>(Plane const& planes, double outside) {
    return typed<compute_dtype(Plane::dtype()), B>(
               evaluate<B>(pooling_windows<Plane::dtype(), B>(Access::handle(planes), window, outside)))
        .flatten(-2);
  };
  auto const values = windows(plain(x), -lane::infinity<double>);
  auto const places = windows(typed<i64, B>(counting<B>(area, x.device())).reshape({x.size(-2), x.size(-1)}),
                              static_cast<double>(area - 1));
  auto const chosen = amin(where((values == y.unsqueeze(-1)) | isnan(values), places, area - 1), -1);
  return gather(x.flatten(-2), -1, chosen.flatten(-2));
}

void derive(Resample, auto& tape, auto const& x, std::vector<Shares> const& shares) {
  tape.flow(x, [back = transformed(shares, [](Shares const& each) { return transposed(each); })](auto const& grad) {
    return Resample{}(grad, back);
  });
}

void derive(AvgPool2d, auto& tape, auto const& x, HeightWidth size, AvgPool2dOptions const& options) {
  WindowArea<float> const area{nullptr,
                               plan_pooling("avg_pool2d", x.sizes(), size, options),
                               {x.size(-2), x.size(-1)},
                               options.count_include_pad};
  std::vector<Shares> shares;
  for (int axis = 0; axis < 2; ++axis) {
    Shares& along = shares.emplace_back(Shares{area.image[axis]});
    for (int64_t output = 0; output < area.window.output[axis]; ++output, along.end_result()) {
      int64_t const start = area.window.pixel(axis, output, 0);
      for (int64_t at = larger(start, 0); at < smaller(start + area.window.size[axis], along.length); ++at)
        along.add(at, 1 / static_cast<double>(area.side(axis, output)));
    }
  }
  derive(Resample{}, tape, x, shares);
}

}  // namespace tenet::detail::inline TENET_TARGET
