// The header of a .npy file: a magic string, a version, a length, and a Python dict of three keys.
#pragma once
#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "../dtype/table.hpp"
#include "../shape/sizes.hpp"
#include "file.hpp"

namespace tenet::detail::npy {

inline constexpr std::string_view magic = "\x93NUMPY";
inline constexpr int64_t max_header_bytes = 65535;
inline constexpr bool host_is_little_endian = std::endian::native == std::endian::little;

struct Header {
  ScalarType dtype = f32;
  bool byte_swapped = false, fortran_order = false;
  Sizes sizes;
  std::string code;     // NumPy's, without the byte order
  std::string foreign;  // why it is no tensor, if it is none
};

/// NumPy's code for a dtype without the byte order, such as "f4". bfloat16 has none.
inline std::optional<std::string> type_code(ScalarType dtype) {
  if (dtype == bf16) return std::nullopt;
  char const kind = dtype == boolean           ? 'b'
                    : is_complex(dtype)        ? 'c'
                    : is_floating_point(dtype) ? 'f'
                    : is_signed(dtype)         ? 'i'
                                               : 'u';
  return text({kind, itemsize(dtype)});
}

/// Reads the few Python literals that a header holds, with no recursion.
class HeaderParser {
 public:
  HeaderParser(std::string_view dict, FileContext const& context) : rest_{dict}, context_{&context} {}

  Header parse() {
    bool has_dtype = false, has_order = false, has_sizes = false;
    expect("{");
    items_until("}", [&] {
      std::string_view const key = quoted();
      expect(":");
      if (key == "descr") read_dtype();
      else if (key == "fortran_order") read_order();
      else if (key == "shape") read_sizes();
      else malformed("the key 'descr', 'fortran_order' or 'shape'");
      (key == "descr" ? has_dtype : key == "shape" ? has_sizes : has_order) = true;
    });
    if (!header_.foreign.empty()) return header_;
    if (!has_dtype || !has_order || !has_sizes) malformed("all of 'descr', 'fortran_order' and 'shape'");
    skip_space();
    if (!rest_.empty()) malformed("nothing after the dict");
    return header_;
  }

 private:
  [[noreturn]] void malformed(std::string_view expected) const {
    context_->refuse({"malformed header: expected ", expected});
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(text({"'", token, "'"}));
  }

  /// A comma may follow the last item. What follows a foreign dtype is not read.
  template <class F> void items_until(std::string_view closer, F read_item) {
    while (!accept(closer)) {
      read_item();
      if (!header_.foreign.empty()) return;
      if (accept(",")) continue;
      expect(closer);
      break;
    }
  }

  std::string_view quoted() {
    accept("u");  // Python 2's prefix for Unicode
    char const quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    std::size_t const end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) malformed("a quoted string");
    std::string_view const result = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return result;
  }

  void read_dtype() {
    if (accept("[") || accept("(")) {
      header_.foreign = "a structured dtype is not a tensor's; save each field apart";
      return;
    }
    std::string_view code = quoted();
    header_.byte_swapped = code.starts_with(host_is_little_endian ? '>' : '<');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    header_.code = code;
    for (std::size_t row = 0; row < dtype_count; ++row) {
      header_.dtype = static_cast<ScalarType>(row);
      if (type_code(header_.dtype) == code) return;
    }
    header_.foreign = why_foreign(code);
  }

  static std::string why_foreign(std::string_view code) {
    if (code.starts_with('O')) return "an object array holds pickled Python objects, not numbers";
    if (code.find_first_of("SUa") == 0) return "a string dtype holds text, not numbers";
    if (code.find_first_of("Mm") == 0) return "a date or time dtype is not a tensor's; save it as int64";
    if (code == "V2") return "its dtype is 2 raw bytes, as NumPy saves bfloat16; use .safetensors for that";
    return text({"tenet has no dtype for NumPy's ", excerpt(code)});
  }

  void read_order() {
    header_.fortran_order = accept("True");
    if (!header_.fortran_order && !accept("False")) malformed("True or False");
  }

  void read_sizes() {
    header_.sizes = {};
    expect("(");
    items_until(")", [&] {
      if (header_.sizes.ssize() == max_rank) context_->refuse({"its rank is over the limit of ", max_rank});
      int64_t size = 0;
      auto const [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error != std::errc{} || size < 0) malformed("a size from 0 to 2^63 - 1");
      rest_.remove_prefix(to_size(end - rest_.data()));
      accept("L");  // Python 2's suffix for a long
      header_.sizes.push_back(size);
    });
  }

  std::string_view rest_;
  FileContext const* context_;
  Header header_;
};

/// Leaves the file at its data, having checked that all of it is there, unless it is foreign.
TENET_ROUTINE Header read_header(Input& file) {
  FileContext const& context = file.context();
  std::string const start = file.read_text(smaller(std::ssize(magic), file.remaining()), "header");
  if (start != magic) context.refuse({"not a .npy file: ", guessed_content(start)});

  std::string const version = file.read_text(2, "header");
  int const major = static_cast<unsigned char>(version[0]), minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) context.refuse({"format ", major, ".", minor, " is not 1.0, 2.0 or 3.0"});

  auto const length = static_cast<int64_t>(little_endian_number(file.read_text(major == 1 ? 2 : 4, "header")));
  if (length > max_header_bytes)
    context.refuse({"its header of ", length, " bytes is over the limit of ", max_header_bytes});

  Header header = HeaderParser{file.read_text(length, "header"), context}.parse();
  if (!header.foreign.empty()) return header;
  try {
    file.require(checked_numel("shape", header.sizes) * itemsize(header.dtype), "data");
  } catch (ShapeError const& error) {
    context.refuse({error.what()});
  }
  return header;
}

/// Format 1.0, which has room for any rank that a tensor can have. The data that follows is aligned to 64 bytes.
TENET_ROUTINE std::string format_header(std::string_view type, Sizes const& sizes) {
  std::string dict = text({"{'descr': '", type, "', 'fortran_order': False, 'shape': ("});
  for (int64_t d = 0; d < sizes.ssize(); ++d) dict += text({d == 0 ? "" : ", ", sizes[d]});
  dict += sizes.size() == 1 ? ",), }" : "), }";

  int64_t const preamble = std::ssize(magic) + 4;
  int64_t const length = round_up(preamble + std::ssize(dict) + 1, 64) - preamble;
  dict.resize(to_size(length - 1), ' ');
  return text({magic, '\1', '\0', static_cast<char>(length % 256), static_cast<char>(length / 256), dict, '\n'});
}

TENET_ROUTINE std::string format_header(FileContext const& context, ScalarType dtype, Sizes const& sizes) {
  std::string const code = type_code(dtype).value_or("");
  if (code.empty()) context.refuse<DtypeError>({"NumPy has no ", dtype, "; convert with .to<f32>(), which is exact"});
  return format_header(text({code.substr(1) == "1" ? '|' : host_is_little_endian ? '<' : '>', code}), sizes);
}

}  // namespace tenet::detail::npy
