// The layers that take a quantized weight.
#pragma once
#include "quantized.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <Quantization Q> struct QuantizedLinear : Operation<QuantizedLinear<Q>> {
  static constexpr std::string_view name = "linear";
  static constexpr Signature signature{.domain = domain::floating, .roles = {Role::value, Role::parameter}};
  template <class X, class W, class Bias>
  using Shaped = Infer<rules::Linear, shape_of<X>, Shape<dyn, dyn>, shape_of<Bias>>;

  template <ScalarType S, Backend B> Handle run(Handle const& x, Quantized<Q> const& weight, Handle const& bias) const {
    if (x->rank() == 0 || weight.dim() != 2 || x->sizes.back() != weight.size(1))
      fail<ShapeError>(name, {"an input of shape ", x->sizes, " does not fit a weight of shape ", weight.sizes()});
    if (B != CPU) fail<DeviceError>(name, {"a quantized weight is on the CPU, but the input is on ", x->device});
    Sizes const sizes = replaced(x->sizes, x->rank() - 1, weight.size(0));
    if (bias) check_broadcasts_to(name, bias->sizes, sizes);
    bool const joins = bias && bias->sizes == Sizes{weight.size(0)} && x->numel > 0;
    Handle const result = Kernels<host_of<B>>::allocate(f32, sizes, CPU);
    if (x->numel == 0) Kernels<host_of<B>>::fill_contiguous(result, ElementBytes{});
    else if (result->numel > 0)
      multiply(result, dense<S, host_of<B>>(x), weight, joins ? dense<S, host_of<B>>(bias) : Handle{});
    if (!bias || joins) return converted<S, f32, host_of<B>>(result);
    return finish_over<S, host_of<B>>(result, load<f32>(result) + load<S>(bias));
  }

 private:
  template <ScalarType S, Backend B> static Handle dense(Handle const& x) {
    return contiguous<B>(converted<f32, S, B>(x));
  }

  static void multiply(Handle const& to, Handle const& x, Quantized<Q> const& weight, Handle const& bias) {
    BlockMultiplier<Q>::run({to->as<float>(), x->as<float>(), bias ? bias->as<float>() : nullptr,
                             Access::handle(weight.blocks())->template as<std::uint8_t>(), x->numel / weight.size(1),
                             weight.size(1) / block_values, weight.size(0)});
  }
};

/// The weight is frozen, and the rounding of x counts for nothing.
template <Quantization Q, class Record>
void derive(QuantizedLinear<Q>, Record& tape, auto const& x, Quantized<Q> const& weight, auto const& bias) {
  tape.flow(
      x,
      [](auto const& grad, auto const& blocks) {
        auto const values = dequantize(Quantized<Q>{blocks.template to<u8, CPU>()});
        return matmul(grad, values.template to<Record::dtype, Record::backend>());
      },
      tape.template as<u8>(weight.blocks()));
  tape.flow(bias, [](auto const& grad) { return grad; });
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::inline TENET_TARGET {

/// x times the transposed weight, plus a bias; x may be rounded to 8 bits, in blocks of 32.
template <detail::TensorArg X, Quantization Q, detail::OptionalTensorArg Bias = std::nullopt_t>
[[nodiscard]] auto linear(X&& x, Quantized<Q> const& weight, Bias const& bias = std::nullopt) {
  return detail::dispatch(detail::QuantizedLinear<Q>{}, TENET_FORWARD(x), weight, bias);
}

/// The rows of the weight at these indices, as f32.
template <TensorLike Indices, Quantization Q>
[[nodiscard]] Tensor<f32> embedding(Indices const& index, Quantized<Q> const& weight) {
  return dequantize(Quantized<Q>{detail::detached(embedding(index, weight.blocks())).template to<u8, CPU>()});
}

}  // namespace tenet::inline TENET_TARGET
