// The naive counterpart of a tensor, from which tests work out what to expect. It shares no code with the library.
#pragma once
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <limits>
#include <string>
#include <vector>

namespace test {

using std::int64_t;
using Integers = std::vector<int64_t>;
using Values = std::vector<double>;

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Row-major values.
struct Array {
  Integers sizes;
  Values values;

  /// The value at a position, under broadcasting.
  [[nodiscard]] double at(Integers const& position) const;
  /// A negative dim counts from the end.
  [[nodiscard]] int64_t size(int64_t dim) const;
};

/// An item of a list; a negative place counts from the end.
template <class List> auto& item(List& list, int64_t place) {
  return list.at(static_cast<std::size_t>(place < 0 ? place + std::ssize(list) : place));
}

/// `list` with one item changed.
Integers replaced(Integers list, int64_t place, int64_t value);
Integers broadcast(Integers const& a, Integers const& b);

/// Visits the positions in row-major order.
void for_each_position(Integers const& sizes, std::function<void(Integers const&)> const& visit);
Array tabulate(Integers const& sizes, std::function<double(Integers const&)> const& value);
Array transform(Array const& a, std::function<double(double)> const& f);
Array transform(Array const& a, Array const& b, std::function<double(double, double)> const& f);
/// Turns the values along `dims`, taken in row-major order, into one, and drops those dims.
Array fold(Array const& a, Integers const& dims, std::function<double(Values const&)> const& f);
/// Replaces each line along `dim`; the new lines may have another length.
Array transform_lines(Array const& a, int64_t dim, std::function<Values(Values)> const& f);

double total(Values const& values);
Values softmax_of(Values values);

/// The outcome of a comparison, which prints the first difference.
struct Verdict {
  std::string difference;
  explicit operator bool() const { return difference.empty(); }
  friend std::ostream& operator<<(std::ostream& out, Verdict const& verdict);
};

/// Same sizes, and each value within `tolerance * (1 + |expected|)`. NaN matches NaN.
Verdict compare(Array const& actual, Array const& expected, double tolerance = 0);
/// As `compare`, but exact, down to the sign of zero.
Verdict identical(Array const& actual, Array const& expected);

}  // namespace test
