#include "raw_tensor.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <stdexcept>
#include <string_view>

namespace conformance {
namespace {

static_assert(std::endian::native == std::endian::little, "a corpus holds little-endian bytes");

using Number = std::complex<double>;

template <class T> T load(char const* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
  return value;
}

template <class T> Number read_real(char const* bytes) { return static_cast<double>(load<T>(bytes)); }
template <class T> Number read_complex(char const* bytes) { return load<std::complex<T>>(bytes); }

Number read_bfloat16(char const* bytes) {
  return std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(bytes)} << 16U);
}

Number read_float16(char const* bytes) {
  int const bits = load<std::uint16_t>(bytes), exponent = bits / 1024 % 32, fraction = bits % 1024;
  double const sign = bits < 0x8000 ? 1 : -1;
  if (exponent == 31) return fraction == 0 ? sign * std::numeric_limits<double>::infinity() : std::nan("");
  return sign * (exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25));
}

struct Format {
  std::size_t itemsize;
  bool is_inexact;
  Number (*read)(char const*);
};

Format const& format_of(std::string const& dtype) {
  static std::map<std::string, Format> const formats{
      {"bool", {1, false, read_real<std::uint8_t>}},    {"uint8", {1, false, read_real<std::uint8_t>}},
      {"uint16", {2, false, read_real<std::uint16_t>}}, {"uint32", {4, false, read_real<std::uint32_t>}},
      {"uint64", {8, false, read_real<std::uint64_t>}}, {"int8", {1, false, read_real<std::int8_t>}},
      {"int16", {2, false, read_real<std::int16_t>}},   {"int32", {4, false, read_real<std::int32_t>}},
      {"int64", {8, false, read_real<std::int64_t>}},   {"float16", {2, true, read_float16}},
      {"bfloat16", {2, true, read_bfloat16}},           {"float32", {4, true, read_real<float>}},
      {"float64", {8, true, read_real<double>}},        {"complex64", {8, true, read_complex<float>}},
      {"complex128", {16, true, read_complex<double>}}};
  auto const found = formats.find(dtype);
  if (found == formats.end()) throw std::runtime_error{"unknown dtype " + dtype};
  return found->second;
}

std::string from_base64(std::string_view text) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::size_t bits = 0, pending = 0;
  for (char const letter : text.substr(0, text.find('='))) {
    std::size_t const digit = alphabet.find(letter);
    if (digit == std::string_view::npos) throw std::runtime_error{"a tensor's data is not base64"};
    bits = bits << 6U | digit;
    pending += 6;
    if (pending < 8) continue;
    pending -= 8;
    bytes.push_back(static_cast<char>(bits >> pending));
  }
  return bytes;
}

bool has_negative(std::vector<std::int64_t> const& values) {
  return std::ranges::any_of(values, [](std::int64_t value) { return value < 0; });
}

}  // namespace

RawTensor RawTensor::read(Json const& value) {
  RawTensor tensor{value["dtype"].text(), value["shape"].integers(), from_base64(value["data"].text())};
  if (has_negative(tensor.shape) || tensor.bytes.size() != tensor.numel() * tensor.itemsize())
    throw std::runtime_error{"a tensor's data does not fit its shape"};
  return tensor;
}

std::size_t RawTensor::numel() const {
  std::size_t count = 1;
  for (std::int64_t const size : shape) count *= static_cast<std::size_t>(size);
  return count;
}

std::size_t RawTensor::itemsize() const { return format_of(dtype).itemsize; }
bool RawTensor::is_inexact() const { return format_of(dtype).is_inexact; }
Number RawTensor::element(std::size_t position) const {
  return format_of(dtype).read(&bytes.at(position * itemsize()));
}

std::string RawTensor::laid_out(std::vector<std::int64_t> const& strides) const {
  if (strides.size() != shape.size() || has_negative(strides))
    throw std::runtime_error{"a tensor's strides do not fit its shape"};
  auto const offset_of = [&](std::size_t position) {
    std::size_t offset = 0;
    for (std::size_t d = shape.size(); d-- > 0; position /= static_cast<std::size_t>(shape[d]))
      offset += position % static_cast<std::size_t>(shape[d]) * static_cast<std::size_t>(strides[d]);
    return offset;
  };
  std::size_t const count = numel(), width = itemsize();
  // The gaps hold ones, so that a kernel that reads them is unlikely to give the right result.
  std::string storage(count == 0 ? 0 : (offset_of(count - 1) + 1) * width, '\1');
  for (std::size_t i = 0; i < count; ++i) storage.replace(offset_of(i) * width, width, bytes, i * width, width);
  return storage;
}

}  // namespace conformance
