// The two 16-bit floating types. Arithmetic on them happens in float.
#pragma once
#include <cstdint>
#include <limits>
#include <type_traits>

#include "../support/config.hpp"

namespace tenet {
namespace detail {

template <class To, class From> TENET_LANE To bit_cast(From const& from) { return __builtin_bit_cast(To, from); }

/// IEEE binary16: 5 exponent bits, 10 fraction bits.
struct Binary16 {
  static constexpr int digits = 11, exponent_bits = 5;

  TENET_LANE static std::uint16_t encode(float value) {
#ifdef __CUDA_ARCH__
    std::uint16_t rounded;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(rounded) : "f"(value));
    return rounded;
#else
    auto const bits = bit_cast<std::uint32_t>(value);
    std::uint32_t const sign = (bits >> 16U) & 0x8000U, magnitude = bits & 0x7FFFFFFFU;
    std::uint32_t code = 0;
    if (magnitude >= 0x47800000U) {
      code = magnitude > 0x7F800000U ? 0x7E00U : 0x7C00U;
    } else if (magnitude < 0x38800000U) {
      // Adding one half leaves the subnormal's digits, rounded by the processor, at the bottom of the float.
      code = bit_cast<std::uint32_t>(bit_cast<float>(magnitude) + 0.5F) - 0x3F000000U;
    } else {
      code = (magnitude - 0x38000000U + 0xFFFU + ((magnitude >> 13U) & 1U)) >> 13U;
    }
    return static_cast<std::uint16_t>(sign | code);
#endif
  }

  TENET_LANE static float decode(std::uint16_t code) {
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(code));
    return value;
#else
    std::uint32_t const sign = (code & 0x8000U) << 16U, magnitude = code & 0x7FFFU;
    if (magnitude >= 0x7C00U) return bit_cast<float>(sign | 0x7F800000U | (magnitude << 13U));
    if (magnitude >= 0x400U) return bit_cast<float>(sign | ((magnitude << 13U) + 0x38000000U));
    return bit_cast<float>(sign | bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
#endif
  }
};

/// The upper half of a float: 8 exponent bits, 7 fraction bits.
struct Brain16 {
  static constexpr int digits = 8, exponent_bits = 8;

  TENET_LANE static std::uint16_t encode(float value) {
    auto const bits = bit_cast<std::uint32_t>(value);
    if ((bits & 0x7FFFFFFFU) > 0x7F800000U) return 0x7FC0;
    return static_cast<std::uint16_t>((bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U);
  }
  TENET_LANE static float decode(std::uint16_t code) { return bit_cast<float>(std::uint32_t{code} << 16U); }
};

template <class Format> struct Float16 {
  std::uint16_t bits;

  Float16() = default;
  template <class T>
    requires std::is_arithmetic_v<T>
  TENET_LANE Float16(T value) : bits{Format::encode(static_cast<float>(value))} {}
  TENET_LANE operator float() const { return Format::decode(bits); }

  static constexpr Float16 from_bits(unsigned bits) {
    Float16 value{};
    value.bits = static_cast<std::uint16_t>(bits);
    return value;
  }

  TENET_LANE Float16& operator+=(float other) { return *this = *this + other; }
  TENET_LANE Float16& operator-=(float other) { return *this = *this - other; }
  TENET_LANE Float16& operator*=(float other) { return *this = *this * other; }
  TENET_LANE Float16& operator/=(float other) { return *this = *this / other; }
};

}  // namespace detail

/// The element type of f16.
using Half = detail::Float16<detail::Binary16>;
/// The element type of bf16.
using BFloat16 = detail::Float16<detail::Brain16>;

}  // namespace tenet

template <class Format> class std::numeric_limits<tenet::detail::Float16<Format>> {
  using T = tenet::detail::Float16<Format>;
  static constexpr unsigned fraction = Format::digits - 1, bias = (1U << (Format::exponent_bits - 1)) - 1;
  static constexpr unsigned infinite = (2 * bias + 1) << fraction;

 public:
  static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false;
  static constexpr bool has_infinity = true, has_quiet_NaN = true, has_signaling_NaN = true, is_bounded = true;
  static constexpr bool is_iec559 = Format::exponent_bits == 5, is_modulo = false, traps = false,
                        tinyness_before = false;
  static constexpr std::float_round_style round_style = std::round_to_nearest;
  static constexpr int radix = 2, digits = Format::digits, min_exponent = 2 - int{bias}, max_exponent = int{bias} + 1;
  // log10(2) is about 0.301.
  static constexpr int digits10 = (digits - 1) * 301 / 1000, max_digits10 = digits * 301 / 1000 + 2;
  static constexpr int min_exponent10 = (min_exponent - 1) * 301 / 1000, max_exponent10 = max_exponent * 301 / 1000;

  static constexpr T min() { return T::from_bits(1U << fraction); }
  static constexpr T max() { return T::from_bits(infinite - 1); }
  static constexpr T lowest() { return T::from_bits(0x8000U | (infinite - 1)); }
  static constexpr T epsilon() { return T::from_bits((bias - fraction) << fraction); }
  static constexpr T round_error() { return T::from_bits((bias - 1) << fraction); }
  static constexpr T signaling_NaN() { return T::from_bits(infinite | (1U << (fraction - 2))); }
  static constexpr T denorm_min() { return T::from_bits(1); }
  static constexpr T infinity() { return T::from_bits(infinite); }
  static constexpr T quiet_NaN() { return T::from_bits(infinite | (1U << (fraction - 1))); }
};
