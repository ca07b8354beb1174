// What a cell of a table holds, and which names a spreadsheet would not take for text.
#pragma once
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>

#include "../../dtype/table.hpp"
#include "../../support/integers.hpp"

namespace tenet::detail::csv {

using Kinds = unsigned;
namespace kind {
// A large integer is beyond those that float64 holds.
inline constexpr Kinds blank = 1, missing = 2, truth = 4, natural = 8, negative = 16, large = 32, large_negative = 64,
                       beyond_i64 = 128, beyond_64_bits = 256, real = 512, text = 1024;
inline constexpr Kinds absent = blank | missing, exact = natural | negative,
                       integer = exact | large | large_negative | beyond_i64 | beyond_64_bits, number = integer | real;
}  // namespace kind

template <class T> bool parses_as(T& value, std::string_view digits) {
  auto const [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if constexpr (std::is_floating_point_v<T> && !std::is_same_v<T, long double>)
    if (long double wide = 0; error == std::errc::result_out_of_range && parses_as(wide, digits)) {
      value = static_cast<T>(wide);
      return true;
    }
  return error == std::errc{} && end == digits.data() + digits.size();
}

/// Writes a number in plain digits as an element, if that holds it.
template <ScalarType S> bool store(std::byte* to, std::string_view digits) {
  using T = element_t<S>;
  std::conditional_t<is_floating_point(S), element_t<compute_dtype(S)>,
                     std::conditional_t<S == boolean, std::uint8_t, T>>
      value{};
  if (!parses_as(value, digits)) {
    if constexpr (is_floating_point(S)) return false;
    else {
      double whole = 0;
      if (!parses_as(whole, digits) || !(std::abs(whole) < 0x1p53) || whole != std::trunc(whole) ||
          !std::in_range<decltype(value)>(static_cast<int64_t>(whole)))
        return false;
      value = static_cast<decltype(value)>(whole);
    }
  }
  if (S == boolean && value > 1) return false;
  *reinterpret_cast<T*>(to) = static_cast<T>(value);
  return true;
}

/// A number as from_chars takes it, without marks between its thousands. It is empty if those are out of place.
inline std::string_view plain_digits(std::string_view cell, char decimal, std::string& buffer) {
  auto const take = [&](std::string_view prefix) {
    bool const is_there = cell.starts_with(prefix);
    if (is_there) cell.remove_prefix(prefix.size());
    return is_there;
  };
  auto const take_digits = [&] {
    std::size_t count = 0;
    while (count < cell.size() && cell[count] >= '0' && cell[count] <= '9') ++count;
    buffer += cell.substr(0, count);
    cell.remove_prefix(count);
    return count;
  };
  buffer.clear();
  if (take("-") || take("\u2212")) buffer = "-";
  else if (take("+") && cell.starts_with('-')) return {};
  bool const starts_with_zero = cell.starts_with('0');
  if (std::size_t const lead = take_digits(); lead >= 1 && lead <= 3 && !starts_with_zero && !cell.starts_with(decimal))
    for (std::string_view const mark : {decimal == '.' ? "," : ".", "\u00A0", "\u202F", "'", "\u2019"})
      while (take(mark))
        if (take_digits() != 3) return {};
  if (take({&decimal, 1})) buffer += '.';
  else if (cell.starts_with('.')) return {};
  return buffer += cell;
}

/// Quicker than that, for a number with a decimal comma and nothing else unusual.
inline std::string_view with_marks_swapped(std::string_view cell, std::string& buffer) {
  if (buffer.size() < cell.size()) buffer.resize(cell.size());
  std::ranges::transform(cell, buffer.data(), [](char letter) {
    return letter == ',' ? '.' : letter == '.' ? ',' : letter;
  });
  return {buffer.data(), cell.size()};
}

struct Cell {
  Kinds kind;
  std::string_view digits{};
};

inline Cell read_cell(std::string_view cell, char decimal, std::string& buffer) {
  // Those of pandas, R, MATLAB, databases and spreadsheets.
  static constexpr std::string_view gaps[]{"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "None", "\\N"};
  while (cell.starts_with(' ')) cell.remove_prefix(1);
  while (cell.ends_with(' ')) cell.remove_suffix(1);
  if (cell.empty()) return {kind::blank, "nan"};
  std::string_view const digits = plain_digits(cell, decimal, buffer);
  constexpr int64_t exact = int64_t{1} << 53;
  if (int64_t value = 0; parses_as(value, digits))
    return {value > exact     ? kind::large
            : value >= 0      ? kind::natural
            : value >= -exact ? kind::negative
                              : kind::large_negative,
            digits};
  if (std::uint64_t value = 0; parses_as(value, digits)) return {kind::beyond_i64, digits};
  if (double value = 0; parses_as(value, digits))
    return {std::isnan(value)                                                   ? kind::missing
            : digits.find_first_not_of("-0123456789") == std::string_view::npos ? kind::beyond_64_bits
                                                                                : kind::real,
            digits};
  if (std::ranges::count(gaps, cell) > 0) return {kind::missing, "nan"};
  if (cell == "True" || cell == "TRUE" || cell == "true") return {kind::truth, "1"};
  if (cell == "False" || cell == "FALSE" || cell == "false") return {kind::truth, "0"};
  return {kind::text};
}

inline Cell read_with_either_mark(std::string_view cell, std::string& buffer) {
  Cell const with_point = read_cell(cell, '.', buffer);
  return with_point.kind != kind::text ? with_point : read_cell(cell, ',', buffer);
}

inline Kinds kind_of(std::string_view cell) {
  std::string buffer;
  return read_with_either_mark(cell, buffer).kind;
}

/// NaN if it holds none.
inline double number_in(std::string_view cell) {
  std::string buffer;
  double value = 0;
  return parses_as(value, read_with_either_mark(cell, buffer).digits) ? value : NAN;
}

/// Whether a spreadsheet might take a name for a formula or a value, unless an apostrophe comes before it.
inline bool needs_apostrophe(std::string_view name) {
  auto const first = static_cast<unsigned char>(name.empty() ? 0 : name[0]);
  bool const starts_as_word = first == '_' || first >= 0x80 || ((first | 0x20) >= 'a' && (first | 0x20) <= 'z');
  return !starts_as_word || kind_of(name) != kind::text;
}

}  // namespace tenet::detail::csv
