// The layers that convolve.
#pragma once
#include "../ops/convolution.hpp"
#include "layer.hpp"

namespace tenet::detail {

/// A layer's options are those of its function, and whether it has a bias.
template <class Extent> struct ConvLayerSettings {
  Extent stride = 1, padding = 0, dilation = 1;
  int64_t groups = 1;
  bool bias = true;
};
struct TransposedLayerSettings {
  HeightWidth stride = 1, padding = 0, output_padding = 0;
  int64_t groups = 1;
  bool bias = true;
  HeightWidth dilation = 1;
};

template <class Extent, bool Transposed, ScalarType S, Backend B, auto In, auto Out>
class ConvLayer : public Layer<S, B> {
 public:
  using Options = std::conditional_t<Transposed, TransposedLayerSettings, ConvLayerSettings<Extent>>;

  Parameter<Tensor<S, B>> weight;
  std::optional<Parameter<Tensor<S, B, Shape<Out>>>> bias;
  TENET_MODULE(weight, bias)

  TENET_TAGGED ConvLayer(int64_t in_channels, int64_t out_channels, Extent kernel_size, Options const& options = {})
      : weight{first_weight(layer_size<In>(name, "in_channels", in_channels),
                            layer_size<Out>(name, "out_channels", out_channels), kernel_size, options)},
        options_{options} {
    if (options.bias) bias.emplace(ConvLayer::for_fan_in({out_channels}, product(weight.sizes(), 1, weight.dim())));
  }
  /// For one whose channels are in its type.
  TENET_TAGGED explicit ConvLayer(Extent kernel_size, Options const& options = {})
    requires are_given<In, Out>
      : ConvLayer{In, Out, kernel_size, options} {}

  template <TensorKind X> TENET_TAGGED auto operator()(X const& x) const {
    return ConvLayer::template through<ChangesFeatures<In, Out, is_line ? -2 : -3>>(x, [this](auto const& in) {
      using Op = std::conditional_t<Transposed, ConvTranspose2d, std::conditional_t<is_line, Conv1d, Conv2d>>;
      return dispatch(Op{}, in, ConvLayer::value_of(weight), ConvLayer::plain(bias), for_function(options_));
    });
  }

 private:
  static constexpr bool is_line = Integer<Extent>;
  static constexpr std::string_view name = Transposed ? "ConvTranspose2d" : is_line ? "Conv1d" : "Conv2d";

  static auto for_function(Options const& given) {
    if constexpr (Transposed)
      return ConvTranspose2dOptions{given.stride, given.padding, given.output_padding, given.groups, given.dilation};
    else
      return std::conditional_t<is_line, Conv1dOptions, Conv2dOptions>{given.stride, given.padding, given.dilation,
                                                                       given.groups};
  }

  TENET_TAGGED static Tensor<S, B> first_weight(int64_t in, int64_t out, Extent kernel, Options const& options) {
    int64_t const groups = layer_size(name, "groups", options.groups, 1);
    if (in % groups != 0 || out % groups != 0)
      fail<ValueError>(name, {"the channels (", in, " and ", out, ") do not fall into ", groups, " groups"});
    HeightWidth const size = kernel;
    checked_window(name, size, ConvSettings{for_function(options)}.sliding);
    Sizes const sizes = joined(Transposed ? Sizes{in, out / groups} : Sizes{out, in / groups},
                               is_line ? Sizes{size.width} : Sizes{size.height, size.width});
    return ConvLayer::for_fan_in(sizes, product(sizes, 1, sizes.ssize()));
  }

  Options options_;
};

}  // namespace tenet::detail

namespace tenet::nn {

/// `conv1d`, from In channels to Out.
template <ScalarType S, Backend B = CPU, auto In = dyn, auto Out = dyn>
using Conv1d = detail::ConvLayer<std::int64_t, false, S, B, In, Out>;
/// `conv2d`, likewise.
template <ScalarType S, Backend B = CPU, auto In = dyn, auto Out = dyn>
using Conv2d = detail::ConvLayer<HeightWidth, false, S, B, In, Out>;
/// `conv_transpose2d`, likewise.
template <ScalarType S, Backend B = CPU, auto In = dyn, auto Out = dyn>
using ConvTranspose2d = detail::ConvLayer<HeightWidth, true, S, B, In, Out>;

}  // namespace tenet::nn
