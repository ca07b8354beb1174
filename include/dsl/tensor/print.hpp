// Tensors as text, laid out as PyTorch prints them.
#pragma once

#include "../dtype/scalar.hpp"
#include "../storage/handle.hpp"

namespace tenet::detail {

/// The element at an address, whatever its dtype.
TENET_ROUTINE Scalar scalar_at(std::byte const* address, ScalarType dtype) {
  Scalar result = 0;
  switch_dtype(dtype, [&]<ScalarType S>(DtypeTag<S>) { result = *reinterpret_cast<element_t<S> const*>(address); });
  return result;
}

/// What a stream asks of floating numbers. Left as it starts, it gets PyTorch's four places and choice of notation.
struct Notation {
  int places = 4;
  std::ios_base::fmtflags flags{};

  static Notation of(std::ios_base const& stream) {
    auto const flags = stream.flags() & std::ios_base::floatfield;
    bool const is_untouched = stream.precision() == 6 && flags == std::ios_base::fmtflags{};
    return is_untouched ? Notation{} : Notation{static_cast<int>(clamped(stream.precision(), 0, 1100)), flags};
  }
};

/// One notation and width for a set of numbers, which it is shown twice: first to `note`, then to `measure`.
class NumberFormat {
 public:
  Notation notation;
  std::size_t width = 1;

  explicit NumberFormat(Notation asked) : notation{asked} {}

  void note(double value) {
    if (!std::isfinite(value) || value == 0) return;
    whole_ = whole_ && value == std::ceil(value);
    least_ = std::fmin(least_, std::abs(value));
    greatest_ = std::fmax(greatest_, std::abs(value));
  }
  void measure(std::string const& spelled) { width = spelled.size() > width ? spelled.size() : width; }

  [[nodiscard, gnu::cold]] std::string spell(double value) const {
    if (!std::isfinite(value)) return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
    bool const is_spread = greatest_ / least_ > 1000 || greatest_ > 1e8 || least_ < 1e-4;
    bool const scientific =
        notation.flags == std::ios_base::scientific || (is_spread && notation.flags != std::ios_base::fixed);
    bool const is_bare = whole_ && !scientific && notation.flags != std::ios_base::fixed;
    std::string digits(to_size(notation.places + 320), ' ');
    char const* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value,
                                          scientific ? std::chars_format::scientific : std::chars_format::fixed,
                                          is_bare ? 0 : notation.places)
                                .ptr;
    return digits.substr(0, to_size(end - digits.data())) + (is_bare ? "." : "");
  }
  [[nodiscard]] std::string padded(std::string const& spelled) const {
    return std::string(width > spelled.size() ? width - spelled.size() : 0, ' ') + spelled;
  }

 private:
  bool whole_ = true;
  double least_ = std::numeric_limits<double>::infinity(), greatest_ = 0;
};

class Printer {
 public:
  static constexpr std::size_t line_width = 80, indent = 7;  // of "tensor("

  Printer(Layout const& x, Notation notation) : x_{x}, real_{notation}, imag_{notation} {
    survey(x.data, 0, false);
    survey(x.data, 0, true);
  }

  [[nodiscard, gnu::cold]] std::string block(std::byte const* start, int64_t dim) const {
    if (dim == x_.rank()) return spell(scalar_at(start, x_.dtype));
    std::size_t const margin = indent + to_size(dim), below = to_size(x_.rank() - dim - 1);
    std::size_t const cell = real_.width + 2 + (is_complex(x_.dtype) ? imag_.width + 1 : 0);
    int64_t const per_line =
        below > 0 || margin + cell > line_width ? 1 : static_cast<int64_t>((line_width - margin) / cell);
    std::string out = "[";
    for (int64_t i = 0, shown = 0; i < x_.sizes[dim]; i = next(dim, i), ++shown) {
      if (shown > 0)
        out += shown % per_line != 0 ? ", "
                                     : "," + std::string(below > 0 ? below : 1, '\n') + std::string(margin + 1, ' ');
      if (is_gap(dim, i)) out += below > 0 ? "..." : " ...";
      else out += block(at(start, dim, i), dim + 1);
    }
    return out + "]";
  }

 private:
  static constexpr int64_t threshold = 1000, edge = 3;

  [[nodiscard]] bool is_gap(int64_t dim, int64_t i) const {
    return x_.numel > threshold && x_.sizes[dim] > 2 * edge && i == edge;
  }
  [[nodiscard]] int64_t next(int64_t dim, int64_t i) const { return is_gap(dim, i) ? x_.sizes[dim] - edge : i + 1; }
  [[nodiscard]] std::byte const* at(std::byte const* start, int64_t dim, int64_t i) const {
    return start + i * x_.strides[dim] * itemsize(x_.dtype);
  }

  [[gnu::cold]] void survey(std::byte const* start, int64_t dim, bool measures) {
    if (dim < x_.rank()) {
      for (int64_t i = 0; i < x_.sizes[dim]; i = next(dim, i))
        if (!is_gap(dim, i)) survey(at(start, dim, i), dim + 1, measures);
      return;
    }
    Scalar const value = scalar_at(start, x_.dtype);
    if (category(value) < Category::floating) return real_.measure(spell_whole(value));
    auto const parts = value.to<std::complex<double>>();
    for (auto [format, part] : {std::pair{&real_, parts.real()}, std::pair{&imag_, parts.imag()}}) {
      if (!measures) format->note(part);
      else if (std::isfinite(part) && part != 0) format->measure(format->spell(part));
    }
  }

  static std::string spell_whole(Scalar const& value) {
    if (category(value) == Category::boolean) return value.to<bool>() ? "True" : "False";
    return text({value});
  }

  [[nodiscard, gnu::cold]] std::string spell(Scalar const& value) const {
    if (category(value) < Category::floating) return real_.padded(spell_whole(value));
    std::string real = real_.padded(real_.spell(value.to<double>()));
    if (category(value) == Category::floating) return real;
    std::string const imag = imag_.spell(value.to<std::complex<double>>().imag());
    return text({real, imag[0] == '-' ? "" : "+", imag, "j"});
  }

  Layout const& x_;
  NumberFormat real_, imag_;
};

/// The text of a host tensor that stands for one on `device`.
[[gnu::cold]] TENET_ROUTINE std::string printed(std::ios_base const& stream, Layout const& x, Device device,
                                                bool requires_grad = false) {
  std::string out = "tensor(" + (x.numel == 0 ? "[]" : Printer{x, Notation::of(stream)}.block(x.data, 0));
  auto const add = [&out](std::string const& suffix) {
    std::size_t const last_line = out.size() - (out.rfind('\n') + 1);
    out += last_line + suffix.size() + 4 > Printer::line_width ? ",\n" + std::string(Printer::indent, ' ') : ", ";
    out += suffix;
  };
  if (device.backend != CPU) add(text({"device='", device, "'"}));
  if (std::string const sizes = text({x.sizes}); x.numel == 0 && x.rank() != 1)
    add("size=(" + sizes.substr(1, sizes.size() - 2) + ")");
  bool const implied = x.dtype == f32 || (x.numel > 0 && (x.dtype == i64 || x.dtype == boolean || x.dtype == c64));
  if (!implied) add(text({"dtype=", x.dtype}));
  if (requires_grad) add("requires_grad=True");
  return out + ")";
}

}  // namespace tenet::detail
