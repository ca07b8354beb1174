#pragma once
#include <cmath>
#include <complex>
#include <cstdint>

#include "table.hpp"

namespace tenet {
namespace detail {

/// A plain C++ number.
template <class T>
concept Number =
    std::is_arithmetic_v<std::remove_cvref_t<T>> || std::is_same_v<std::remove_cvref_t<T>, Half> ||
    std::is_same_v<std::remove_cvref_t<T>, BFloat16> || std::is_same_v<std::remove_cvref_t<T>, std::complex<float>> ||
    std::is_same_v<std::remove_cvref_t<T>, std::complex<double>>;

template <class T> constexpr Category category_of_number() {
  if constexpr (std::is_floating_point_v<T>) return Category::floating;
  else return category(scalar_type_of<T>);
}

/// Truncates as x86 does, without the undefined behaviour of a plain cast: what does not fit gives the lowest value.
TENET_LANE std::uint64_t truncate_to_bits(double value) {
  if (value >= 0x1p63 && value < 0x1p64) return static_cast<std::uint64_t>(value);
  if (value >= -0x1p63 && value < 0x1p63) return static_cast<std::uint64_t>(static_cast<int64_t>(value));
  return std::uint64_t{1} << 63U;
}

struct ScalarAccess;

}  // namespace detail

/// A bool, integer, real or complex number whose kind is known at run time.
class Scalar {
 public:
  template <detail::Number T> constexpr Scalar(T value) : category_{detail::category_of_number<T>()} {
    if constexpr (std::is_integral_v<T>) {
      bits_ = static_cast<std::uint64_t>(+value);
      real_ = static_cast<double>(value);
    } else if constexpr (detail::category_of_number<T>() == detail::Category::complex) {
      real_ = value.real();
      imag_ = value.imag();
    } else {
      real_ = static_cast<double>(value);
    }
  }
  /// The element of a tensor that converts to it.
  template <class X>
    requires requires { X::backend(); } && std::is_convertible_v<X const&, element_t<X::dtype()>>
  TENET_TAGGED Scalar(X const& tensor) : Scalar{tensor.item()} {}

  /// The value as a T, converted as `Tensor::to` converts.
  template <detail::Number T> [[nodiscard]] constexpr T to() const {
    constexpr detail::Category wanted = detail::category_of_number<T>();
    if constexpr (wanted == detail::Category::boolean) {
      return real_ != 0 || imag_ != 0;
    } else if constexpr (wanted == detail::Category::integer) {
      return static_cast<T>(is_whole() ? bits_ : detail::truncate_to_bits(real_));
    } else if constexpr (wanted == detail::Category::complex) {
      return {to<typename T::value_type>(), static_cast<typename T::value_type>(imag_)};
    } else {
      if (!is_whole()) return static_cast<T>(real_);
      return real_ < 0 ? static_cast<T>(static_cast<std::int64_t>(bits_)) : static_cast<T>(bits_);
    }
  }

 private:
  friend detail::ScalarAccess;
  [[nodiscard]] constexpr bool is_whole() const { return category_ <= detail::Category::integer; }

  detail::Category category_;
  std::uint64_t bits_ = 0;  // exact, for integers; real_ then gives the sign
  double real_ = 0, imag_ = 0;
};

namespace detail {

struct ScalarAccess {
  static constexpr Category category(Scalar const& value) { return value.category_; }
};

constexpr Category category(Scalar const& value) { return ScalarAccess::category(value); }

TENET_ROUTINE void append_text(Message out, Scalar const& value) {
  auto const parts = value.to<std::complex<double>>();
  if (category(value) == Category::complex) out.text += text({"(", parts.real(), ", ", parts.imag(), ")"});
  else if (category(value) == Category::floating) out.text += text({parts.real()});
  else if (parts.real() < 0) out.text += text({value.to<int64_t>()});
  else out.text += text({value.to<std::uint64_t>()});
}

}  // namespace detail

/// Prints the number as one of its own kind.
template <std::same_as<Scalar> X> std::ostream& operator<<(std::ostream& out, X const& value) {
  auto const parts = value.template to<std::complex<double>>();
  if (detail::category(value) == detail::Category::complex) return out << parts;
  if (detail::category(value) == detail::Category::floating) return out << parts.real();
  return parts.real() < 0 ? out << value.template to<std::int64_t>() : out << value.template to<std::uint64_t>();
}

namespace detail {

/// The finite values of a dtype, or of its parts.
struct Range {
  Category kind;
  Scalar low, high;

  static constexpr Range of(ScalarType dtype) {
    if (category(dtype) >= Category::floating) return {category(dtype), -info(dtype).largest, info(dtype).largest};
    std::uint64_t const top = ~std::uint64_t{0} >> (64 - 8 * itemsize(dtype) + (is_signed(dtype) ? 1 : 0));
    return {category(dtype), is_signed(dtype) ? static_cast<int64_t>(~top) : 0, top};
  }

  /// 1 if the value's real part lies above the range, -1 if below, else 0. Floating dtypes hold the infinities.
  [[nodiscard]] constexpr int side(Scalar const& value) const {
    auto const real = value.to<double>();
    if (kind == Category::boolean) return 0;
    if (kind >= Category::floating) {
      if (real > high.to<double>() && real <= largest_f64) return 1;
      return real < low.to<double>() && real >= -largest_f64 ? -1 : 0;
    }
    if (!(real >= -0x1p63)) return -1;
    if (real <= -1) return value.to<int64_t>() < low.to<int64_t>() ? -1 : 0;
    if (category(value) >= Category::floating && real >= 0x1p64) return 1;
    return value.to<std::uint64_t>() > high.to<std::uint64_t>() ? 1 : 0;
  }

  [[nodiscard]] constexpr bool holds(Scalar const& value) const {
    double const imag = value.to<std::complex<double>>().imag();
    return side(value) == 0 && (kind == Category::complex ? side(imag) == 0 : imag == 0 || kind == Category::boolean);
  }
};

/// Refuses a fill value or bound that the dtype cannot hold.
TENET_ROUTINE void check_fits(std::string_view operation, Scalar const& value, ScalarType dtype) {
  if (!Range::of(dtype).holds(value)) fail<ValueError>(operation, {"the value ", value, " does not fit in ", dtype});
}

/// An element as a T. An integer type must hold its whole part.
template <Number T> constexpr T item_as(Scalar const& value) {
  if constexpr (category_of_number<T>() == Category::integer)
    if (!Range::of(scalar_type_of<T>).holds(value)) check_fits("item", value, scalar_type_of<T>);
  return value.to<T>();
}

/// A plain number or a Scalar.
template <class T>
concept ScalarLike = Number<T> || std::is_same_v<std::remove_cvref_t<T>, Scalar>;

}  // namespace detail
}  // namespace tenet
