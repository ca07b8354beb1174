// The layers that take a quantized weight.
#pragma once
#include "quantized.hpp"

namespace tenet::detail::rules {

// nvcc 13 miscompiles a `Shape<dyn, dyn>` here if the file has used `dyn` before.
struct ByAnyMatrix {
  static constexpr Extents apply(Extents const& x, Extents const& bias) {
    return Linear::apply(x, {.rank = 2, .at = {Extents::unknown, Extents::unknown}}, bias);
  }
};

}  // namespace tenet::detail::rules

namespace tenet::detail::inline TENET_TARGET {

template <Quantization Q> struct QuantizedLinear : Operation<QuantizedLinear<Q>> {
  static constexpr std::string_view name = "linear";
  static constexpr Linearity linearity = Linearity::in_all;
  static constexpr Signature signature{.domain = domain::floating, .roles = {Role::value, Role::parameter}};
  template <class X, class W, class Bias> using Shaped = Infer<rules::ByAnyMatrix, shape_of<X>, shape_of<Bias>>;

  template <ScalarType S, Backend B, Backend Held>
  Handle run(Handle const& x, Quantized<Q, Held> const& weight, Handle const& bias) const {
    if (x->rank() == 0 || weight.dim() != 2 || x->sizes.back() != weight.size(1))
      fail<ShapeError>(name, {"an input of shape ", x->sizes, " does not fit a weight of shape ", weight.sizes()});
    check_same_device(name, x->device, weight.device());
    Sizes const sizes = replaced(x->sizes, x->rank() - 1, weight.size(0));
    if (bias) check_broadcasts_to(name, bias->sizes, sizes);
    bool const joins = Kernels<B>::adds_bias && bias && bias->sizes == Sizes{weight.size(0)} && x->numel > 0;
    Handle const result = Kernels<B>::allocate(f32, sizes, x->device);
    if (x->numel == 0) Kernels<B>::fill_contiguous(result, ElementBytes{});
    else if (result->numel > 0)
      multiply<B>(result, dense<S, B>(x), Access::handle(weight.blocks()), joins ? dense<S, B>(bias) : Handle{});
    if (!bias || joins) return converted<S, f32, B>(result);
    return finish_over<S, B>(result, load<f32>(result) + load<S>(bias));
  }

 private:
  template <ScalarType S, Backend B> static Handle dense(Handle const& x) {
    return contiguous<B>(converted<f32, S, B>(x));
  }

  template <Backend B>
  static void multiply(Handle const& to, Handle const& x, Handle const& blocks, [[maybe_unused]] Handle const& bias) {
    int64_t const depth = x->sizes.back(), rows = x->numel / depth, columns = blocks->sizes[0];
    if constexpr (is_host<B>)
      BlockMultiplier<Q>::run({to->as<float>(), x->as<float>(), bias ? bias->as<float>() : nullptr,
                               blocks->as<std::uint8_t>(), rows, depth / block_values, columns});
    else
      Kernels<B>::template multiply_blocks<Q>(reshaped<B>(to, {rows, columns}), reshaped<B>(x, {rows, depth}), blocks);
  }
};

/// The weight is frozen, and the rounding of x counts for nothing.
template <Quantization Q, class OpTape, Backend Held>
void derive(QuantizedLinear<Q>, OpTape& tape, auto const& x, Quantized<Q, Held> const& weight, auto const& bias) {
  tape.flow(
      x,
      [](auto const& grad, auto const& blocks) {
        return matmul(grad, dequantize(Quantized<Q, OpTape::backend>{blocks}).template to<OpTape::dtype>());
      },
      tape.template as<u8>(weight.blocks()));
  tape.flow(bias, [](auto const& grad) { return grad; });
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// x times the transposed weight, plus a bias; x may be rounded to 8 bits, in blocks of 32.
template <detail::TensorArg X, Quantization Q, Backend B, detail::OptionalTensorArg Bias = std::nullopt_t>
[[nodiscard]] auto linear(X&& x, Quantized<Q, B> const& weight, Bias const& bias = std::nullopt) {
  return detail::dispatch(detail::QuantizedLinear<Q>{}, TENET_FORWARD(x), weight, bias);
}

/// The rows of the weight at these indices, as f32.
template <TensorLike Indices, Quantization Q, Backend B>
[[nodiscard]] Tensor<f32, B> embedding(Indices const& index, Quantized<Q, B> const& weight) {
  return dequantize(Quantized<Q, B>{detail::detached(embedding(index, weight.blocks())).template to<u8, B>()});
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
