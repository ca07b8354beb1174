// PyTorch's type promotion, the same at compile time and at run time.
#pragma once
#include <optional>

#include "table.hpp"

namespace tenet {
namespace detail {

/// The common dtype of two, or nothing for u64 with a signed integer.
constexpr std::optional<ScalarType> common_dtype(ScalarType a, ScalarType b) {
  if (a == b) return a;
  ScalarType const high = category(a) < category(b) ? b : a, low = high == a ? b : a;
  if (is_complex(high) && is_floating_point(low))
    return find_dtype(Category::complex, true, larger(itemsize(high), 2 * itemsize(low)));
  if (category(a) != category(b)) return high;
  if (is_signed(a) == is_signed(b)) {
    if (itemsize(a) == itemsize(b)) return f32;  // f16 with bf16
    return itemsize(a) > itemsize(b) ? a : b;
  }
  int64_t const bytes = is_signed(a) ? larger(itemsize(a), 2 * itemsize(b)) : larger(itemsize(b), 2 * itemsize(a));
  if (bytes > itemsize(i64)) return std::nullopt;
  return find_dtype(Category::integer, true, bytes);
}

constexpr bool has_more_digits_than_f32(ScalarType dtype) {
  return category(dtype) == Category::integer ? itemsize(dtype) > 2 : real_dtype(dtype) == f64;
}

/// How much say an operand has: a weaker one counts only if its category is higher.
enum class Strength : std::uint8_t { scalar, zero_dim, dimensioned };

/// Finds the result dtype of any number of operands.
class Promotion {
 public:
  /// Returns false if the dtype has none in common with an earlier one of its strength.
  constexpr bool add(Strength strength, ScalarType dtype) {
    auto const at = static_cast<std::size_t>(strength);
    std::optional<ScalarType> const common = common_dtype(by_strength_[at], dtype);
    if (common) by_strength_[at] = *common;
    return common.has_value();
  }

  [[nodiscard]] constexpr ScalarType result() const {
    return combine(by_strength_[2], combine(by_strength_[1], by_strength_[0]));
  }

 private:
  static constexpr ScalarType combine(ScalarType strong, ScalarType weak) {
    if (category(weak) <= category(strong)) return strong;
    if (is_floating_point(strong)) return strong == f64 ? c128 : c64;
    return weak;
  }

  // Boolean gives way to everything, so it also stands for "no operand yet".
  ScalarType by_strength_[3]{boolean, boolean, boolean};
};

/// The dtype that a plain number of this category stands for.
constexpr ScalarType scalar_dtype(Category kind, ScalarType default_floating) {
  if (kind == Category::boolean) return boolean;
  if (kind == Category::integer) return i64;
  if (kind == Category::floating) return default_floating;
  return default_floating == f64 ? c128 : c64;
}

}  // namespace detail

/// The dtype of an operation on tensors of these two dtypes.
[[nodiscard]] constexpr ScalarType promote_types(ScalarType a, ScalarType b) {
  if (std::optional<ScalarType> const common = detail::common_dtype(a, b)) return *common;
  detail::fail<DtypeError>("promote_types", {"no dtype holds both ", a, " and ", b, "; convert one of them"});
}

/// Whether an in-place operation may store a result of one dtype in a tensor of another.
[[nodiscard]] constexpr bool can_cast(ScalarType from, ScalarType to) {
  return detail::category(from) <= detail::category(to);
}

}  // namespace tenet
