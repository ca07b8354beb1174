// Regular expressions over UTF-8, by Oniguruma.
#pragma once
#include <oniguruma.h>

#include <cctype>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace text {

inline bool continues_letter(char byte) { return (byte & 0xC0) == 0x80; }

inline std::string_view first_letter(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && continues_letter(text[size])) ++size;
  return text.substr(0, size);
}

/// A part of a text, and whether a pattern matched it.
struct Part {
  std::string_view text;
  bool is_match;
};

class Pattern {
 public:
  explicit Pattern(std::string const& regex) {
    static OnigEncoding encoding = ONIG_ENCODING_UTF8;
    [[maybe_unused]] static int const started = onig_initialize(&encoding, 1);
    OnigRegex made = nullptr;
    OnigErrorInfo place{};
    int const status = onig_new(&made, bytes(regex), bytes(regex) + regex.size(), ONIG_OPTION_NONE, encoding,
                                ONIG_SYNTAX_DEFAULT, &place);
    if (status != ONIG_NORMAL) {
      OnigUChar cause[ONIG_MAX_ERROR_MESSAGE_LEN];
      onig_error_code_to_str(cause, status, &place);
      throw std::runtime_error{"the pattern " + regex + " is wrong: " + reinterpret_cast<char const*>(cause)};
    }
    code_.reset(made, onig_free);
  }

  static std::string escaped(std::string_view text) {
    std::string regex;
    for (char const byte : text)
      regex += std::ispunct(static_cast<unsigned char>(byte)) != 0 ? std::string{'\\', byte} : std::string{byte};
    return regex;
  }
  static Pattern literal(std::string_view text) { return Pattern{escaped(text)}; }

  /// The matches, which may be empty, and what lies between them, in order.
  [[nodiscard]] std::vector<Part> cut(std::string_view text) const {
    OnigUChar const *const start = bytes(text), *const end = start + text.size();
    if (onigenc_is_valid_mbc_string(ONIG_ENCODING_UTF8, start, end) == 0)
      throw std::runtime_error{"the text is not valid UTF-8"};
    std::unique_ptr<OnigRegion, void (*)(OnigRegion*)> const found{
        onig_region_new(), [](OnigRegion* region) { onig_region_free(region, 1); }};
    std::vector<Part> parts;
    std::size_t at = 0;
    for (std::size_t from = 0; !text.empty() && from <= text.size();) {
      int const status = onig_search(code_.get(), start, end, start + from, end, found.get(), ONIG_OPTION_NONE);
      if (status == ONIG_MISMATCH) break;
      if (status < 0) throw std::runtime_error{"the text is too long for the tokenizer's pattern"};
      auto const first = static_cast<std::size_t>(found->beg[0]), last = static_cast<std::size_t>(found->end[0]);
      if (first > at) parts.push_back({text.substr(at, first - at), false});
      // An empty match does not count right after another match.
      if (last > at || parts.empty()) parts.push_back({text.substr(first, last - first), true});
      at = last;
      from = last > first ? last : last + std::max<std::size_t>(first_letter(text.substr(last)).size(), 1);
    }
    if (at < text.size()) parts.push_back({text.substr(at), false});
    return parts;
  }

  [[nodiscard]] bool is_all_of(std::string_view text) const {
    std::vector<Part> const parts = cut(text);
    return parts.size() == 1 && parts[0].is_match;
  }

  [[nodiscard]] std::string replace(std::string_view text, std::string_view with) const {
    std::string result;
    for (Part const& part : cut(text)) result += part.is_match ? with : part.text;
    return result;
  }

 private:
  static OnigUChar const* bytes(std::string_view text) { return reinterpret_cast<OnigUChar const*>(text.data()); }

  std::shared_ptr<OnigRegexType> code_;
};

inline std::string_view last_letter(std::string_view text) {
  std::size_t start = text.size();
  while (start > 0 && continues_letter(text[--start])) {
  }
  return text.substr(start);
}

}  // namespace text
