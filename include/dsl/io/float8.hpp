// The 8-bit floats of .safetensors and .pt files. bfloat16 holds every value of each.
#pragma once
#include <array>
#include <cmath>
#include <string_view>

#include "../dtype/table.hpp"

namespace tenet::detail {

struct Float8 {
  /// Which codes are no finite number.
  enum class Special : std::uint8_t { top_exponent, all_ones, negative_zero };

  std::string_view code, torch_name;
  int exponent_bits, fraction_bits, bias;
  Special special;

  [[nodiscard]] float value_of(unsigned byte) const {
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    unsigned const size_bits = (1U << (exponent_bits + fraction_bits)) - 1, one = 1U << fraction_bits;
    unsigned const fraction = byte % one, exponent = (byte & size_bits) / one;
    float const sign = byte > size_bits ? -1 : 1;
    if (special == Special::all_ones && (byte & size_bits) == size_bits) return nan;
    if (special == Special::negative_zero && byte == 0x80) return nan;
    if (special == Special::top_exponent && exponent == size_bits / one) return fraction == 0 ? sign * HUGE_VALF : nan;
    bool const is_subnormal = exponent == 0 && fraction_bits > 0;
    return sign * std::ldexp(static_cast<float>(is_subnormal ? 2 * fraction : one + fraction),
                             static_cast<int>(exponent) - bias - fraction_bits);
  }

  [[nodiscard]] std::array<BFloat16, 256> values() const {
    std::array<BFloat16, 256> all;
    for (unsigned byte = 0; byte < all.size(); ++byte) all[byte] = value_of(byte);
    return all;
  }
};

inline constexpr Float8 float8_formats[]{{"F8_E4M3", "float8_e4m3fn", 4, 3, 7, Float8::Special::all_ones},
                                         {"F8_E5M2", "float8_e5m2", 5, 2, 15, Float8::Special::top_exponent},
                                         {"F8_E4M3FNUZ", "float8_e4m3fnuz", 4, 3, 8, Float8::Special::negative_zero},
                                         {"F8_E5M2FNUZ", "float8_e5m2fnuz", 5, 2, 16, Float8::Special::negative_zero},
                                         {"F8_E8M0", "float8_e8m0fnu", 8, 0, 127, Float8::Special::all_ones}};

}  // namespace tenet::detail
