// A tensor as a corpus spells it: a dtype's name, a shape and row-major bytes.
#pragma once
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "json.hpp"

namespace conformance {

struct RawTensor {
  std::string dtype;
  std::vector<std::int64_t> shape;
  std::string bytes;

  /// Throws if the dtype is unknown or the data does not fill the shape.
  static RawTensor read(Json const& value);

  [[nodiscard]] std::size_t numel() const;
  [[nodiscard]] std::size_t itemsize() const;
  [[nodiscard]] bool is_inexact() const;
  [[nodiscard]] std::complex<double> element(std::size_t position) const;
  /// The storage in which the elements lie at these strides.
  [[nodiscard]] std::string laid_out(std::vector<std::int64_t> const& strides) const;
};

}  // namespace conformance
