#include "array.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <sstream>

namespace test {
namespace {

std::string spelled(Integers const& sizes) {
  std::string text;
  for (int64_t const size : sizes) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return '[' + text + ']';
}

Verdict first_difference(Array const& actual, Array const& expected, auto agree) {
  if (actual.sizes != expected.sizes) return {"sizes " + spelled(actual.sizes) + ", not " + spelled(expected.sizes)};
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    double const got = actual.values[i], wanted = expected.values.at(i);
    if ((std::isnan(got) && std::isnan(wanted)) || agree(got, wanted)) continue;
    std::ostringstream text;
    text << std::setprecision(17) << "element " << i << " of " << spelled(actual.sizes) << " is " << got << ", not "
         << wanted;
    return {text.str()};
  }
  return {};
}

}  // namespace

double Array::at(Integers const& position) const {
  int64_t flat = 0;
  std::size_t const skipped = position.size() - sizes.size();
  for (std::size_t d = 0; d < sizes.size(); ++d) flat = flat * sizes[d] + (sizes[d] == 1 ? 0 : position[skipped + d]);
  return values.at(static_cast<std::size_t>(flat));
}

int64_t Array::size(int64_t dim) const { return item(sizes, dim); }

Integers replaced(Integers list, int64_t place, int64_t value) {
  item(list, place) = value;
  return list;
}

Integers broadcast(Integers const& a, Integers const& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Integers sizes = a;
  for (int64_t d = -std::ssize(b); d < 0; ++d)
    if (item(sizes, d) == 1) item(sizes, d) = item(b, d);
  return sizes;
}

void for_each_position(Integers const& sizes, std::function<void(Integers const&)> const& visit) {
  Integers position(sizes.size(), 0);
  for (int64_t left = std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies{}); left > 0; --left) {
    visit(position);
    for (std::size_t d = sizes.size(); d-- > 0 && ++position[d] == sizes[d];) position[d] = 0;
  }
}

Array tabulate(Integers const& sizes, std::function<double(Integers const&)> const& value) {
  Array result{sizes, {}};
  for_each_position(sizes, [&](Integers const& position) { result.values.push_back(value(position)); });
  return result;
}

Array transform(Array const& a, std::function<double(double)> const& f) {
  return tabulate(a.sizes, [&](Integers const& position) { return f(a.at(position)); });
}

Array transform(Array const& a, Array const& b, std::function<double(double, double)> const& f) {
  return tabulate(broadcast(a.sizes, b.sizes),
                  [&](Integers const& position) { return f(a.at(position), b.at(position)); });
}

Array fold(Array const& a, Integers const& dims, std::function<double(Values const&)> const& f) {
  Integers kept = a.sizes, reduced(a.sizes.size(), 1);
  for (int64_t const dim : dims) std::swap(item(kept, dim), item(reduced, dim));
  Values group;
  Integers position = kept;
  Array result = tabulate(kept, [&](Integers const& outer) {
    group.clear();
    for_each_position(reduced, [&](Integers const& inner) {
      std::transform(outer.begin(), outer.end(), inner.begin(), position.begin(), std::plus{});
      group.push_back(a.at(position));
    });
    return f(group);
  });
  for (int64_t const dim : dims) item(result.sizes, dim) = -1;
  std::erase(result.sizes, -1);
  return result;
}

Array transform_lines(Array const& a, int64_t dim, std::function<Values(Values)> const& f) {
  std::vector<Values> lines;
  Array line_numbers = fold(a, {dim}, [&](Values const& line) {
    lines.push_back(f(line));
    return static_cast<double>(lines.size() - 1);
  });
  line_numbers.sizes = replaced(a.sizes, dim, 1);
  return tabulate(replaced(a.sizes, dim, std::ssize(lines.at(0))), [&](Integers const& position) {
    return item(item(lines, static_cast<int64_t>(line_numbers.at(position))), item(position, dim));
  });
}

double total(Values const& values) { return static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L)); }

Values softmax_of(Values values) {
  double const greatest = *std::max_element(values.begin(), values.end());
  for (double& value : values) value = std::exp(value - greatest);
  double const divisor = total(values);
  for (double& value : values) value /= divisor;
  return values;
}

std::ostream& operator<<(std::ostream& out, Verdict const& verdict) {
  return out << (verdict ? "equal" : verdict.difference);
}

Verdict compare(Array const& actual, Array const& expected, double tolerance) {
  return first_difference(actual, expected, [=](double got, double wanted) {
    return got == wanted || (std::isfinite(wanted) && std::abs(got - wanted) <= tolerance * (1 + std::abs(wanted)));
  });
}

Verdict identical(Array const& actual, Array const& expected) {
  return first_difference(actual, expected, [](double got, double wanted) {
    return got == wanted && std::signbit(got) == std::signbit(wanted);
  });
}

}  // namespace test
