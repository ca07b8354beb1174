// Sums of products of bytes, four to each lane of 32 bits. All ways give the same integers.
#pragma once
#include "../../../dsl/expr/blocks.hpp"
#include "../lanes/simd.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

using ByteVector = lane::Raw<std::int8_t, lane::register_bytes>;
using ShortVector = lane::Raw<std::int16_t, lane::register_bytes / 2>;
using IntVector = lane::Raw<std::int32_t, lane::register_bytes / 4>;

// VNNI is chosen at run time, since it is no part of TENET_TARGET: one build serves processors with and without it.
#if TENET_REGISTER_BYTES >= 32
inline constexpr bool may_have_vnni = true;
inline bool has_vnni() {
#if TENET_REGISTER_BYTES == 64
  return __builtin_cpu_supports("avx512vnni");
#else
  return __builtin_cpu_supports("avxvnni");
#endif
}
TENET_INLINE IntVector add_by_vnni(IntVector sums, ByteVector unsigned_bytes, ByteVector signed_bytes) {
#if TENET_REGISTER_BYTES == 64
  asm("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(sums) : "v"(unsigned_bytes), "v"(signed_bytes));
#else
  asm("%{vex%} vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+x"(sums) : "x"(unsigned_bytes), "x"(signed_bytes));
#endif
  return sums;
}
#else
inline constexpr bool may_have_vnni = false;
inline bool has_vnni() { return false; }
IntVector add_by_vnni(IntVector, ByteVector, ByteVector);
#endif

using Register = lane::Raw<long long, lane::register_bytes / 8>;

/// The sum of each two neighbouring products. No x is -128, so none overflows.
template <bool AreWeightsSigned> TENET_INLINE ShortVector paired_products(ByteVector weights, ByteVector x) {
#ifdef __SSE4_1__
  // The instruction takes its first bytes as unsigned, so their signs move to the others.
  if constexpr (AreWeightsSigned) {
#if TENET_REGISTER_BYTES == 64
    x = weights < 0 ? -x : x;
#else
    x = bit_cast<ByteVector>(TENET_X86(sign_epi8)(bit_cast<Register>(x), bit_cast<Register>(weights)));
#endif
    weights = bit_cast<ByteVector>(TENET_X86(abs_epi8)(bit_cast<Register>(weights)));
  }
  return bit_cast<ShortVector>(TENET_X86(maddubs_epi16)(bit_cast<Register>(weights), bit_cast<Register>(x)));
#else
  auto const a = bit_cast<ShortVector>(weights), b = bit_cast<ShortVector>(x);
  return (a << 8 >> 8) * (b << 8 >> 8) + (a >> 8) * (b >> 8);
#endif
}

TENET_INLINE IntVector paired_sums(ShortVector x) {
#ifdef __SSE2__
  return bit_cast<IntVector>(TENET_X86(madd_epi16)(bit_cast<Register>(x), TENET_X86(set1_epi16)(1)));
#else
  return (bit_cast<IntVector>(x) << 16 >> 16) + (bit_cast<IntVector>(x) >> 16);
#endif
}

/// A running sum of up to eight vectors of products. The weights come raised by `lift`, for which `mend` makes up.
template <Quantization Q, bool Vnni> class ByteDots {
 public:
  static constexpr int lift = Q == q4_0 ? 8 : Vnni ? 128 : 0;

  ByteDots() = default;
  TENET_INLINE explicit ByteDots(IntVector mend) : sums_{Vnni ? mend : IntVector{}} {}

  TENET_INLINE void add(ByteVector weights, ByteVector x) {
    if constexpr (Vnni) sums_ = add_by_vnni(sums_, weights, x);
    else if constexpr (Q == q8_0) sums_ += paired_sums(paired_products<true>(weights, x));
    else sums_ = bit_cast<IntVector>(bit_cast<ShortVector>(sums_) + paired_products<false>(weights, x));
  }

  [[nodiscard]] TENET_INLINE Full<f32> total([[maybe_unused]] IntVector mend) const {
    if constexpr (Vnni || Q == q8_0) return lane::converted<float>(sums_);
    else return lane::converted<float>(paired_sums(bit_cast<ShortVector>(sums_)) + mend);
  }

 private:
  IntVector sums_;  // nibbles are small enough to be summed in halves of these lanes
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
