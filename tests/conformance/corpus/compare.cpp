#include "compare.hpp"

#include <cmath>
#include <sstream>

namespace conformance {
namespace {

using Number = std::complex<double>;

bool same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }
bool is_finite(Number z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

bool matches(Number actual, Number expected, double rtol, double atol) {
  if (same(actual.real(), expected.real()) && same(actual.imag(), expected.imag())) return true;
  return is_finite(actual) && is_finite(expected) && std::abs(actual - expected) <= atol + rtol * std::abs(expected);
}

std::string type_of(RawTensor const& tensor) {
  std::string sizes;
  for (std::int64_t const size : tensor.shape) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
  return tensor.dtype + "[" + sizes + "]";
}

std::string spelled(Number value) {
  std::ostringstream out;
  out.precision(17);
  if (value.imag() == 0) out << value.real();
  else out << value;
  return out.str();
}

std::string difference(RawTensor const& actual, RawTensor const& expected, double rtol, double atol) {
  if (actual.dtype != expected.dtype || actual.shape != expected.shape)
    return "got " + type_of(actual) + ", expected " + type_of(expected);
  std::size_t const width = expected.itemsize();
  for (std::size_t i = 0; i < expected.numel(); ++i) {
    // Integers are compared as bytes, since a double cannot tell the large ones apart.
    bool const good = expected.is_inexact()
                          ? matches(actual.element(i), expected.element(i), rtol, atol)
                          : actual.bytes.compare(i * width, width, expected.bytes, i * width, width) == 0;
    if (!good)
      return "element " + std::to_string(i) + " of " + type_of(actual) + " is " + spelled(actual.element(i)) +
             ", expected " + spelled(expected.element(i));
  }
  return {};
}

}  // namespace

std::string difference(std::vector<RawTensor> const& outputs, Json const& expect, double rtol, double atol) {
  std::vector<Json> const expected = expect.is_list() ? expect.items() : std::vector<Json>{expect};
  if (outputs.size() != expected.size())
    return "got " + std::to_string(outputs.size()) + " outputs, expected " + std::to_string(expected.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    std::string found = difference(outputs[i], RawTensor::read(expected[i]), rtol, atol);
    if (!found.empty()) return expect.is_list() ? "output " + std::to_string(i) + ": " + found : found;
  }
  return {};
}

}  // namespace conformance
