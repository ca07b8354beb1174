// Weights in quantized blocks.
#pragma once
#include "../expr/blocks.hpp"
#include "../tensor/expressions.hpp"

namespace tenet {

/// A tensor whose last dim is stored in blocks of 32 values, as in a GGUF file.
template <Quantization Q, Backend B = CPU> class Quantized {
  using Bytes = detail::Dependent<Quantized, Tensor<u8, B>>;

 public:
  /// Shares bytes whose last dim holds whole blocks, or copies them if they are not contiguous.
  TENET_TAGGED explicit Quantized(Tensor<u8, B> const& blocks) : blocks_{Bytes{blocks}.contiguous()} {
    if (blocks.dim() == 0 || blocks.size(-1) % detail::block_bytes<Q> != 0)
      detail::fail<ShapeError>("Quantized", {"the last dim of the shape ", blocks.sizes(),
                                             " must hold whole blocks of ", detail::block_bytes<Q>, " bytes"});
  }

  /// The bytes, with each row's blocks along the last dim.
  [[nodiscard]] Tensor<u8, B> blocks() const { return blocks_; }
  /// The device that they are on.
  [[nodiscard]] Device device() const { return blocks_.device(); }
  /// The same blocks on another backend, or on the given device.
  template <Backend Target> [[nodiscard]] TENET_TAGGED Quantized<Q, Target> to(auto... device) const {
    return Quantized<Q, Target>{Bytes{blocks_}.template to<Target>(device...)};
  }
  /// The shape of the values.
  [[nodiscard]] Sizes sizes() const { return detail::replaced(blocks_.sizes(), dim() - 1, size(-1)); }
  /// One extent of that shape.
  [[nodiscard]] std::int64_t size(std::int64_t at) const {
    std::int64_t const stored = blocks_.size(at);
    return at == -1 || at == dim() - 1 ? stored / detail::block_bytes<Q> * detail::block_values : stored;
  }
  /// The number of dims.
  [[nodiscard]] std::int64_t dim() const { return blocks_.dim(); }
  /// The number of values.
  [[nodiscard]] std::int64_t numel() const { return blocks_.numel() / detail::block_bytes<Q> * detail::block_values; }

  // In a module, its blocks are a buffer under the name of their format, so that they never load as another.
  static constexpr char const* tenet_member_names() { return Q == q8_0 ? "q8_0" : "q4_0"; }
  [[nodiscard]] auto tenet_members() { return std::tie(blocks_); }
  [[nodiscard]] auto tenet_members() const { return std::tie(blocks_); }

 private:
  Tensor<u8, B> blocks_;
};

}  // namespace tenet

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Rounds to blocks on the CPU, with the bits that GGUF's reference gives; a value that no block can hold throws
/// `ValueError`.
template <Quantization Q, TensorLike X> [[nodiscard]] Quantized<Q> quantize(X const& x) {
  using namespace detail;
  if (tenet::is_complex(x.dtype())) fail<DtypeError>("quantize", {"not defined for ", x.dtype()});
  Sizes const sizes = x.sizes();
  if (sizes.empty() || sizes.back() % block_values != 0)
    fail<ShapeError>("quantize", {"the last dim of the shape ", sizes, " must be a multiple of ", block_values});
  auto const values = Dependent<X, Tensor<f32>>{detached(x).template to<f32, CPU>()}.contiguous();
  Tensor<u8> const blocks = empty<u8>(replaced(sizes, x.dim() - 1, sizes.back() / block_values * block_bytes<Q>));
  if (!BlockCodec<Q>::encode(blocks.data(), values.const_data(), values.numel() / block_values))
    fail<ValueError>("quantize", {"a value is NaN, infinite, or too large for a scale in float16"});
  return Quantized<Q>{blocks};
}

/// The values that the blocks stand for.
template <Quantization Q, Backend B> [[nodiscard]] Tensor<f32, B> dequantize(Quantized<Q, B> const& x) {
  using namespace detail;
  Handle const values = Kernels<B>::allocate(f32, x.sizes(), x.device()), blocks = Access::handle(x.blocks());
  if constexpr (is_host<B>)
    BlockCodec<Q>::decode(values->as<float>(), blocks->as<std::uint8_t>(), x.numel() / block_values);
  else Kernels<B>::template decode_blocks<Q>(values, blocks);
  return Access::adopt<Tensor<f32, B>>(values);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
