// Text in the encodings that spreadsheets save, as UTF-8.
#pragma once
#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

namespace tenet::detail::csv {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Nothing, if the bytes are not valid in that encoding.
inline std::optional<std::string> as_utf8(std::string bytes, char const* encoding) {
  std::string result(3 * bytes.size(), '\0');
  auto* const opened = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return {};
  char *from = bytes.data(), *to = result.data();
  std::size_t unread = bytes.size(), room = result.size();
  ::iconv(opened, &from, &unread, &to, &room);
  ::iconv_close(opened);
  if (unread > 0) return {};
  result.resize(result.size() - room);
  return result;
}

/// What is not UTF-8 is taken for the code page of Western Windows.
inline std::string readable(std::string_view cell) {
  std::string const bytes{cell};
  bool const is_ascii = std::ranges::all_of(cell, [](char letter) { return (letter & 0x80) == 0; });
  return is_ascii || as_utf8(bytes, "UTF-8") ? bytes : as_utf8(bytes, "CP1252").value_or(bytes);
}

}  // namespace tenet::detail::csv
