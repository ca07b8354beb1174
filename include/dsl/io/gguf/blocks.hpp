// The kinds of tensor in a GGUF file, and the values that their blocks stand for.
#pragma once
#include <array>
#include <cstring>
#include <string_view>

#include "../../dtype/table.hpp"
#include "../../support/integers.hpp"

namespace tenet::detail::gguf {

/// The bytes of one block.
struct Block {
  std::uint8_t const* bytes;

  [[nodiscard]] float half(int at) const {
    Half value;
    std::memcpy(static_cast<void*>(&value), bytes + at, sizeof value);
    return value;
  }
  [[nodiscard]] int signed_byte(int at) const { return static_cast<std::int8_t>(bytes[at]); }
  /// The i-th field of so many bits from `start` on. Each `Run` bytes hold their lowest fields first, then the next.
  template <int Bits, int Run> [[nodiscard]] int field(int start, int i) const {
    constexpr int per_run = Run * 8 / Bits;
    return bytes[start + i / per_run * Run + i % Run] >> (i % per_run / Run * Bits) & ((1 << Bits) - 1);
  }
};

/// Values are `scale * code - least`.
template <int Count> void decode_group(float* to, int group, float scale, float least, auto code) {
  for (int i = group * Count; i < (group + 1) * Count; ++i) to[i] = scale * static_cast<float>(code(i)) - least;
}

inline constexpr std::array<int, 16> uneven_levels{-127, -104, -83, -65, -49, -35, -22, -10,
                                                   1,    13,   25,  38,  53,  69,  89,  113};

inline void decode_q8_0(float* to, Block b) {
  decode_group<32>(to, 0, b.half(0), 0, [b](int i) { return b.signed_byte(2 + i); });
}

/// Q4_0, Q4_1, Q5_0 and Q5_1: a scale, perhaps an offset, perhaps the fifth bits, and the nibbles.
template <int Bits, bool HasOffset> void decode_plain(float* to, Block b) {
  static constexpr int fifths = HasOffset ? 4 : 2, nibbles = fifths + (Bits == 5 ? 4 : 0);
  decode_group<32>(to, 0, b.half(0), HasOffset ? -b.half(2) : 0, [b](int i) {
    return b.field<4, 16>(nibbles, i) + (Bits == 5 ? 16 * b.field<1, 1>(fifths, i) : 0) -
           (HasOffset ? 0 : 1 << (Bits - 1));
  });
}

inline void decode_q2_k(float* to, Block b) {
  for (int g = 0; g < 16; ++g)
    decode_group<16>(to, g, b.half(80) * static_cast<float>(b.bytes[g] % 16),
                     b.half(82) * static_cast<float>(b.bytes[g] >> 4), [b](int i) { return b.field<2, 32>(16, i); });
}

inline void decode_q3_k(float* to, Block b) {
  for (int g = 0; g < 16; ++g)
    decode_group<16>(to, g, b.half(108) * static_cast<float>(b.field<4, 8>(96, g) + 16 * b.field<2, 4>(104, g) - 32), 0,
                     [b](int i) { return b.field<2, 32>(32, i) + 4 * b.field<1, 32>(0, i) - 4; });
}

/// Q4_K and Q5_K.
template <int Bits> void decode_offset_k(float* to, Block b) {
  for (int g = 0; g < 8; ++g) {
    // Of 6 bits each. The last four keep their top bits above the first four.
    auto const factor = [&](int which) {
      int const first = b.bytes[4 + 4 * which + g % 4];
      return static_cast<float>(g < 4 ? first % 64 : b.field<4, 4>(12, 4 * which + g % 4) + 16 * (first >> 6));
    };
    decode_group<32>(to, g, b.half(0) * factor(0), b.half(2) * factor(1), [b](int i) {
      return Bits == 4 ? b.field<4, 32>(16, i) : b.field<4, 32>(48, i) + 16 * b.field<1, 32>(16, i);
    });
  }
}

inline void decode_q6_k(float* to, Block b) {
  for (int g = 0; g < 16; ++g)
    decode_group<16>(to, g, b.half(208) * static_cast<float>(b.signed_byte(192 + g)), 0,
                     [b](int i) { return b.field<4, 64>(0, i) + 16 * b.field<2, 32>(128, i) - 32; });
}

inline void decode_iq4_nl(float* to, Block b) {
  decode_group<32>(to, 0, b.half(0), 0, [b](int i) { return uneven_levels[to_size(b.field<4, 16>(2, i))]; });
}

inline void decode_iq4_xs(float* to, Block b) {
  for (int g = 0; g < 8; ++g)
    decode_group<32>(to, g, b.half(0) * static_cast<float>(b.field<4, 1>(4, g) + 16 * b.field<2, 1>(2, g) - 32), 0,
                     [b](int i) { return uneven_levels[to_size(b.field<4, 16>(8, i))]; });
}

struct Kind {
  std::uint32_t code;
  ScalarType dtype;  // u8 for blocks
  int64_t block_values = 1, block_bytes = itemsize(dtype);
  void (*decode)(float* to, Block) = nullptr;
  std::string_view kept_as{};  // the key in a module, if tenet computes on such blocks
};

inline constexpr Kind kinds[]{{0, f32},
                              {1, f16},
                              {24, i8},
                              {25, i16},
                              {26, i32},
                              {27, i64},
                              {28, f64},
                              {30, bf16},
                              {2, u8, 32, 18, &decode_plain<4, false>, "q4_0"},
                              {3, u8, 32, 20, &decode_plain<4, true>},
                              {6, u8, 32, 22, &decode_plain<5, false>},
                              {7, u8, 32, 24, &decode_plain<5, true>},
                              {8, u8, 32, 34, &decode_q8_0, "q8_0"},
                              {10, u8, 256, 84, &decode_q2_k},
                              {11, u8, 256, 110, &decode_q3_k},
                              {12, u8, 256, 144, &decode_offset_k<4>},
                              {13, u8, 256, 176, &decode_offset_k<5>},
                              {14, u8, 256, 210, &decode_q6_k},
                              {20, u8, 32, 18, &decode_iq4_nl},
                              {23, u8, 256, 136, &decode_iq4_xs}};

}  // namespace tenet::detail::gguf
