// GGUF's blocks of quantized weights: an f16 scale, then a code for each of 32 values.
#pragma once
#include "jobs.hpp"

namespace tenet {

/// A format of quantized blocks.
enum class Quantization : std::uint8_t {
  q8_0,  // a value is the scale times its signed byte
  q4_0   // the scale times its nibble less 8; the low nibbles hold the first 16 values
};
/// Their short names.
inline constexpr Quantization q8_0 = Quantization::q8_0, q4_0 = Quantization::q4_0;

namespace detail {

inline constexpr int block_values = 32, scale_bytes = 2;
template <Quantization Q>
inline constexpr int block_bytes = scale_bytes + (Q == q8_0 ? block_values : block_values / 2);

/// `out = x @ weight.T + bias`. All are contiguous, and the bias may be null.
struct BlockProduct {
  float* out;
  float const *x, *bias;
  std::uint8_t const* weight;
  int64_t rows, blocks, columns;  // `blocks` in each row of x and of the weight
};

inline namespace TENET_TARGET {

/// The CPU backend defines these. The first has `encode(to, from, count)`, which says whether every scale is finite,
/// and `decode(to, from, count)`; the second has `run(BlockProduct)`.
template <Quantization Q> struct BlockCodec;
template <Quantization Q> struct BlockMultiplier;

}  // namespace TENET_TARGET
}  // namespace detail
}  // namespace tenet
