// The positions at which a mask is true, found for eight elements at a time.
#pragma once
#include "lanes/simd.hpp"
#include "memory.hpp"
#include "threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Eight elements of a mask, of which any byte but 0 is true.
class EightFlags {
 public:
  TENET_INLINE explicit EightFlags(std::uint8_t const* flags) {
    constexpr std::uint64_t low_bits = 0x7F * each_byte;
    std::memcpy(&ones_, flags, sizeof ones_);
    ones_ = (((ones_ & low_bits) + low_bits) | ones_) >> 7U & each_byte;
  }

  [[nodiscard]] TENET_INLINE int64_t count() const { return static_cast<int64_t>(ones_ * each_byte >> 56U); }
  [[nodiscard]] TENET_INLINE std::size_t bits() const { return ones_ * 0x0102040810204080U >> 56U; }

 private:
  static constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::uint64_t ones_;
};

/// For each byte, the places of its set bits.
struct SetBits {
  std::uint8_t places[256][8]{};

  constexpr SetBits() {
    for (unsigned bits = 0; bits < 256; ++bits)
      for (unsigned left = bits, count = 0; left != 0; left &= left - 1)
        places[bits][count++] = static_cast<std::uint8_t>(__builtin_ctz(left));
  }
};

inline int64_t count_true(std::uint8_t const* flags, int64_t length) {
  using Bytes = Full<u8>;
  int64_t i = 0, count = 0;
  while (i + int64_t{8} * Bytes::lanes <= length) {
    Bytes counts = 0;
    for (int turn = 0; turn < 255 && i + Bytes::lanes <= length; ++turn, i += Bytes::lanes)
      counts = counts + convert<std::uint8_t>(Bytes::load(flags + i) != 0);
    for (int at = 0; at < Bytes::lanes; ++at) count += counts[at];
  }
  for (; i + 8 <= length; i += 8) count += EightFlags{flags + i}.count();
  for (; i < length; ++i) count += flags[i] != 0 ? 1 : 0;
  return count;
}

/// Fills [out, end) with the positions from `first` on. Writing before testing avoids branches that could not be
/// predicted.
inline void list_true(std::uint8_t const* flags, int64_t first, int64_t length, int64_t* out, int64_t const* end) {
  static constexpr SetBits table;
  using Bytes = Full<u8>;
  using Positions = Full<i64>;
  constexpr int64_t group = larger(Bytes::lanes, 8);
  int64_t i = first;
  for (; i + group <= length && out != end; i += group) {
    if (Bytes::lanes == group && !any_lane(Bytes::load(flags + i) != 0)) continue;
    if (end - out < group) {
      for (int64_t at = i; at < i + group && out != end; out += flags[at++] != 0 ? 1 : 0) *out = at;
      continue;
    }
    for (int64_t at = i; at < i + group; at += 8) {
      EightFlags const eight{flags + at};
      TENET_UNROLL
      for (int j = 0; j < 8; j += Positions::lanes)
        (convert_lanes<i64>(Lanes<u8, Positions::lanes>::load(table.places[eight.bits()] + j)) + at).store(out + j);
      out += eight.count();
    }
  }
  for (; out != end; out += flags[i++] != 0 ? 1 : 0) *out = i;
}

TENET_DRIVER Handle true_positions(Layout const& mask) {
  constexpr int64_t chunk = 16384;
  int64_t const chunks = ceil_div(mask.numel, chunk);
  auto const* const flags = mask.as<std::uint8_t>();
  Sizes starts(chunks + 1, 0);
  parallel_ranges(chunks, mask.numel, [&](int64_t first, int64_t last) {
    for (int64_t c = first; c < last; ++c)
      starts[c + 1] = count_true(flags + c * chunk, smaller(chunk, mask.numel - c * chunk));
  });
  for (int64_t c = 0; c < chunks; ++c) starts[c + 1] += starts[c];

  Handle result = allocate_on_host(i64, {starts.back()});
  auto* const positions = result->as<int64_t>();
  parallel_ranges(chunks, 2 * mask.numel + 8 * result->numel, [&](int64_t first, int64_t last) {
    list_true(flags, first * chunk, mask.numel, positions + starts[first], positions + starts[last]);
  });
  return result;
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
