// The one table of dtypes, and everything that is read straight from it.
#pragma once
#include <array>
#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>
#include <complex>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

#include "../support/errors.hpp"
#include "../support/integers.hpp"
#include "half.hpp"

namespace tenet {

/// The type of a tensor's elements.
enum class ScalarType : std::uint8_t { boolean, u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64, c64, c128 };

inline constexpr ScalarType boolean = ScalarType::boolean, u8 = ScalarType::u8, u16 = ScalarType::u16,
                            u32 = ScalarType::u32, u64 = ScalarType::u64, i8 = ScalarType::i8, i16 = ScalarType::i16,
                            i32 = ScalarType::i32, i64 = ScalarType::i64, f16 = ScalarType::f16,
                            bf16 = ScalarType::bf16, f32 = ScalarType::f32, f64 = ScalarType::f64,
                            c64 = ScalarType::c64, c128 = ScalarType::c128;

namespace detail {

enum class Category : std::uint8_t { boolean, integer, floating, complex };

struct DtypeInfo {
  std::string_view name;
  Category category;
  bool is_signed;
  ScalarType compute;      // what pointwise arithmetic runs in
  ScalarType accumulator;  // what sums and products run in
  double largest = 0;      // the largest finite value of a floating dtype, or of a complex one's parts
  int64_t itemsize = 0;
};

template <class Element> struct DtypeRow {
  using element = Element;
  DtypeInfo info;
};

inline constexpr double largest_f32 = std::numeric_limits<float>::max();
inline constexpr double largest_f64 = std::numeric_limits<double>::max();

// Rows stand in the order of ScalarType.
inline constexpr auto dtype_table = boost::hana::make_basic_tuple(
    DtypeRow<bool>{{"bool", Category::boolean, false, boolean, i64}},
    DtypeRow<std::uint8_t>{{"uint8", Category::integer, false, u8, i64}},
    DtypeRow<std::uint16_t>{{"uint16", Category::integer, false, u16, i64}},
    DtypeRow<std::uint32_t>{{"uint32", Category::integer, false, u32, i64}},
    DtypeRow<std::uint64_t>{{"uint64", Category::integer, false, u64, u64}},
    DtypeRow<std::int8_t>{{"int8", Category::integer, true, i8, i64}},
    DtypeRow<std::int16_t>{{"int16", Category::integer, true, i16, i64}},
    DtypeRow<std::int32_t>{{"int32", Category::integer, true, i32, i64}},
    DtypeRow<std::int64_t>{{"int64", Category::integer, true, i64, i64}},
    DtypeRow<Half>{{"float16", Category::floating, true, f32, f32, 65504}},
    DtypeRow<BFloat16>{{"bfloat16", Category::floating, true, f32, f32, 0x1.fep127}},
    DtypeRow<float>{{"float32", Category::floating, true, f32, f32, largest_f32}},
    DtypeRow<double>{{"float64", Category::floating, true, f64, f64, largest_f64}},
    DtypeRow<std::complex<float>>{{"complex64", Category::complex, true, c64, c64, largest_f32}},
    DtypeRow<std::complex<double>>{{"complex128", Category::complex, true, c128, c128, largest_f64}});

struct CollectInfo {
  template <class... Element> constexpr auto operator()(DtypeRow<Element>... rows) const {
    ((rows.info.itemsize = bytes_of<Element>), ...);
    return std::array{rows.info...};
  }
};

inline constexpr auto dtype_infos = boost::hana::unpack(dtype_table, CollectInfo{});
inline constexpr std::size_t dtype_count = dtype_infos.size();

constexpr DtypeInfo const& info(ScalarType dtype) { return dtype_infos[static_cast<std::size_t>(dtype)]; }
constexpr Category category(ScalarType dtype) { return info(dtype).category; }
constexpr ScalarType compute_dtype(ScalarType dtype) { return info(dtype).compute; }
constexpr ScalarType accumulator_dtype(ScalarType dtype) { return info(dtype).accumulator; }

/// The first dtype with these properties, or boolean if there is none.
constexpr ScalarType find_dtype(Category wanted, bool is_signed, int64_t itemsize) {
  for (std::size_t i = 0; i < dtype_count; ++i) {
    DtypeInfo const& row = dtype_infos[i];
    if (row.category == wanted && row.is_signed == is_signed && row.itemsize == itemsize)
      return static_cast<ScalarType>(i);
  }
  return boolean;
}

/// The dtype of a complex dtype's parts; any other dtype is its own.
constexpr ScalarType real_dtype(ScalarType dtype) {
  return category(dtype) == Category::complex ? find_dtype(Category::floating, true, info(dtype).itemsize / 2) : dtype;
}

/// The complex dtype that holds a floating or complex one.
constexpr ScalarType complex_dtype(ScalarType dtype) { return real_dtype(dtype) == f64 ? c128 : c64; }

template <ScalarType S> struct ElementOf {
  using type =
      typename std::remove_cvref_t<decltype(boost::hana::at_c<static_cast<std::size_t>(S)>(dtype_table))>::element;
};

template <class T> struct FindElement {
  template <class... Element> constexpr std::size_t operator()(DtypeRow<Element>... /*rows*/) const {
    std::size_t at = 0;
    (void)((std::is_same_v<T, Element> || (++at, false)) || ...);
    return at;
  }
};

template <class T>
inline constexpr std::size_t row_of = boost::hana::unpack(dtype_table, FindElement<std::remove_cv_t<T>>{});

/// A type that a tensor can hold. Integers go by size and sign, so `long long` and `char` count.
template <class T>
concept Element = std::is_integral_v<T> || row_of<T> < dtype_count;

template <class T> constexpr ScalarType dtype_of_element() {
  if constexpr (row_of<T> < dtype_count) return static_cast<ScalarType>(row_of<T>);
  else return find_dtype(Category::integer, std::is_signed_v<T>, bytes_of<T>);
}

template <ScalarType S> struct DtypeTag {
  static constexpr ScalarType value = S;
};

template <class F, std::size_t... Row> void switch_rows(ScalarType dtype, F& f, std::index_sequence<Row...> /*rows*/) {
  (void)((dtype == static_cast<ScalarType>(Row) && (f(DtypeTag<static_cast<ScalarType>(Row)>{}), true)) || ...);
}

/// Calls `f(DtypeTag<dtype>{})`: the one switch from a run-time dtype to a static one.
template <class F> void switch_dtype(ScalarType dtype, F f) {
  switch_rows(dtype, f, std::make_index_sequence<dtype_count>{});
}

}  // namespace detail

/// The C++ type of a dtype's elements.
template <ScalarType S> using element_t = typename detail::ElementOf<S>::type;
/// The dtype whose elements are of type T.
template <detail::Element T> inline constexpr ScalarType scalar_type_of = detail::dtype_of_element<T>();

/// The bytes in one element.
[[nodiscard]] constexpr std::int64_t itemsize(ScalarType dtype) { return detail::info(dtype).itemsize; }
/// PyTorch's name for a dtype, such as "float32".
[[nodiscard]] constexpr std::string_view name(ScalarType dtype) { return detail::info(dtype).name; }
/// Whether a dtype holds negative values.
[[nodiscard]] constexpr bool is_signed(ScalarType dtype) { return detail::info(dtype).is_signed; }
/// Whether a dtype is f16, bf16, f32 or f64.
[[nodiscard]] constexpr bool is_floating_point(ScalarType dtype) {
  return detail::category(dtype) == detail::Category::floating;
}
/// Whether a dtype is c64 or c128.
[[nodiscard]] constexpr bool is_complex(ScalarType dtype) {
  return detail::category(dtype) == detail::Category::complex;
}

/// Prints a dtype's name.
inline std::ostream& operator<<(std::ostream& out, ScalarType dtype) { return out << name(dtype); }

namespace detail {
inline void append_text(Message out, ScalarType dtype) { out.text += name(dtype); }
}  // namespace detail

}  // namespace tenet
