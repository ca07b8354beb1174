// Regular expressions over UTF-8, by PCRE2.
#pragma once
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <cctype>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace text {

/// A part of a text, and whether a pattern matched it.
struct Part {
  std::string_view text;
  bool is_match;
};

class Pattern {
 public:
  explicit Pattern(std::string const& regex) {
    std::string spelt;
    for (std::size_t i = 0; i < regex.size(); ++i) {
      std::string const item = regex[i] == '\\' ? regex.substr(i++, 2) : regex.substr(i, 1);
      // PCRE2's own class of spaces has one more than Unicode's.
      spelt += item == "\\s" ? "\\p{WSpace}" : item == "\\S" ? "\\P{WSpace}" : item;
    }
    int error = 0;
    std::size_t offset = 0;
    code_.reset(pcre2_compile(bytes(spelt), spelt.size(), PCRE2_UTF | PCRE2_UCP, &error, &offset, nullptr),
                pcre2_code_free);
    if (!code_) throw std::runtime_error{"PCRE2 cannot compile the pattern " + regex + "; it must be 10.40 or newer"};
  }

  static Pattern literal(std::string_view text) {
    std::string regex;
    for (char const byte : text)
      regex += std::ispunct(static_cast<unsigned char>(byte)) != 0 ? std::string{'\\', byte} : std::string{byte};
    return Pattern{regex};
  }

  /// The matches and what lies between them, in order.
  [[nodiscard]] std::vector<Part> cut(std::string_view text) const {
    std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> const match{pcre2_match_data_create(1, nullptr),
                                                                               pcre2_match_data_free};
    std::size_t const* const found = pcre2_get_ovector_pointer(match.get());
    std::vector<Part> parts;
    std::size_t at = 0;
    for (; at < text.size(); at = found[1]) {
      // The first match checks the whole text.
      int const status = pcre2_match(code_.get(), bytes(text), text.size(), at,
                                     PCRE2_NOTEMPTY | (at == 0 ? 0 : PCRE2_NO_UTF_CHECK), match.get(), nullptr);
      if (status == PCRE2_ERROR_NOMATCH) break;
      if (status < 0)
        throw std::runtime_error{"the text is not valid UTF-8, or is too long for the tokenizer's pattern"};
      if (found[0] > at) parts.push_back({text.substr(at, found[0] - at), false});
      parts.push_back({text.substr(found[0], found[1] - found[0]), true});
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
  static PCRE2_SPTR bytes(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

  std::shared_ptr<pcre2_code> code_;
};

inline bool continues_letter(char byte) { return (byte & 0xC0) == 0x80; }

inline std::string_view first_letter(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && continues_letter(text[size])) ++size;
  return text.substr(0, size);
}

inline std::string_view last_letter(std::string_view text) {
  std::size_t start = text.size();
  while (start > 0 && continues_letter(text[--start])) {
  }
  return text.substr(start);
}

}  // namespace text
