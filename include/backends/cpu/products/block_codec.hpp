// Floats to and from quantized blocks, with the same bits as GGUF's reference.
#pragma once
#include <algorithm>

#include "../../../dsl/expr/blocks.hpp"
#include "../lanes/simd.hpp"
#include "../threads.hpp"

namespace tenet::detail::inline TENET_TARGET {
namespace cpu {

/// The floats of one block, in registers.
class BlockValues {
 public:
  using V = Full<f32>;
  using Ints = lane::Vec<std::int32_t, V::lanes>;

  TENET_INLINE explicit BlockValues(float const* from) {
    TENET_UNROLL
    for (int i = 0; i < vectors; ++i) parts_[i] = V::load(from + int64_t{i} * V::lanes);
  }

  /// The greatest magnitude. As integers their bits have the same order, with NaN above all.
  [[nodiscard]] TENET_INLINE float largest() const {
    Ints top = 0;
    TENET_UNROLL
    for (V const part : parts_) top = greatest(top, reinterpret<std::int32_t>(part) & 0x7FFFFFFF);
    return bit_cast<float>(across_lanes(Partial<MaxFold, i32, V::lanes>{top, {}}).value[0]);
  }

  /// Stores `rounding(value / scale)` as bytes, the first 16 at `low`, and gives their sum.
  template <class Rounding>
  TENET_INLINE std::int32_t store_codes(std::int8_t* low, std::int8_t* high, float scale, Rounding rounding) const {
    // A scale without an inverse is far below the least f16.
    float const inverse = std::fabs(scale) >= std::numeric_limits<float>::min() ? 1 / scale : 0;
    Ints total = 0;
    TENET_UNROLL
    for (int i = 0; i < vectors; ++i) {
      Ints const codes = rounding(parts_[i] * inverse);
      convert<std::int8_t>(codes).store((i < vectors / 2 ? low : high) + int64_t{i} % (vectors / 2) * V::lanes);
      total = total + codes;
    }
    return across_lanes(Partial<SumFold, i32, V::lanes>{total, {}}).value[0];
  }

  struct HalvesAway {
    // Adding a whole half would round the float just below it up to 1.
    TENET_INLINE Ints operator()(V x) const { return convert<std::int32_t>(x + copysign(V{0x1.fffffep-2F}, x)); }
  };

 private:
  static constexpr int vectors = block_values / V::lanes;
  V parts_[std::size_t{vectors}];
};

}  // namespace cpu

template <Quantization Q> struct BlockCodec {
  static bool encode(std::uint8_t* to, float const* from, int64_t count) {
    std::atomic<bool> all_finite = true;
    parallel_ranges(count, count * 512, [&](int64_t first, int64_t last) {
      for (int64_t i = first; i < last; ++i)
        if (!encode_one(to + i * block_bytes<Q>, from + i * block_values)) all_finite = false;
    });
    return all_finite;
  }

  static void decode(float* to, std::uint8_t const* from, int64_t count) {
    parallel_ranges(count, count * 160, [=](int64_t first, int64_t last) {
      for (int64_t i = first; i < last; ++i) decode_one(to + i * block_values, from + i * block_bytes<Q>);
    });
  }

 private:
  using V = cpu::BlockValues::V;
  using Ints = cpu::BlockValues::Ints;
  static constexpr int half = block_values / 2;

  static bool encode_one(std::uint8_t* to, float const* from) {
    cpu::BlockValues const values{from};
    float const largest = values.largest();
    if (!std::isfinite(largest)) return false;
    auto* const codes = reinterpret_cast<std::int8_t*>(to + scale_bytes);
    float scale = 0;
    if constexpr (Q == q8_0) {
      scale = largest / 127;
      values.store_codes(codes, codes + half, scale, cpu::BlockValues::HalvesAway{});
    } else {
      // The first value of the greatest magnitude gets the code that has no opposite.
      scale = *std::find_if(from, from + block_values, [=](float x) { return std::fabs(x) == largest; }) / -8;
      std::int8_t high[half];
      values.store_codes(codes, high, scale, [](V x) { return least(convert<std::int32_t>(x + 8.5F), Ints{15}); });
      for (int i = 0; i < half; ++i) codes[i] = static_cast<std::int8_t>(codes[i] | high[i] << 4);
    }
    Half const stored = scale;
    std::memcpy(to, &stored, scale_bytes);
    return std::isfinite(float{stored});
  }

  static void decode_one(float* to, std::uint8_t const* from) {
    Half stored;
    std::memcpy(static_cast<void*>(&stored), from, scale_bytes);
    float const scale = stored;
    for (int i = 0; i < block_values; i += V::lanes) {
      Ints codes;
      if constexpr (Q == q8_0) {
        codes = convert<std::int32_t>(
            Lanes<i8, V::lanes>::load(reinterpret_cast<std::int8_t const*>(from) + scale_bytes + i));
      } else {
        Ints const pairs = convert<std::int32_t>(Lanes<u8, V::lanes>::load(from + scale_bytes + i % half));
        codes = (i < half ? pairs & 15 : pairs >> 4) - 8;
      }
      (convert<float>(codes) * scale).store(to + i);
    }
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
