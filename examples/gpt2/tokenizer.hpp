// GPT-2's tokenizer: text is cut into words, and the bytes of each word are merged pair by pair.
#pragma once
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <unordered_map>

namespace gpt2 {

/// Each word takes the space before it.
inline std::vector<std::string_view> words_of(std::string_view text) {
  constexpr std::string_view pattern =
      R"('(?:[sdmt]|ll|re|ve)| ?\p{L}+| ?\p{N}+| ?[^\p{WSpace}\p{L}\p{N}]+|\p{WSpace}+(?!\P{WSpace})|\p{WSpace}+)";
  auto const bytes = [](std::string_view view) { return reinterpret_cast<PCRE2_SPTR>(view.data()); };
  int error = 0;
  std::size_t error_offset = 0;
  std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> const regex{
      pcre2_compile(bytes(pattern), pattern.size(), PCRE2_UTF, &error, &error_offset, nullptr), pcre2_code_free};
  if (!regex) throw std::runtime_error{"the tokenizer needs PCRE2 10.40 or newer, with Unicode"};
  std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> const match{pcre2_match_data_create(1, nullptr),
                                                                             pcre2_match_data_free};
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at < text.size(); at += words.back().size()) {
    // The first match checks the whole text.
    if (pcre2_match(regex.get(), bytes(text), text.size(), at, at == 0 ? 0 : PCRE2_NO_UTF_CHECK, match.get(), nullptr) <
        0)
      throw std::runtime_error{"the text is not valid UTF-8"};
    words.push_back(text.substr(at, pcre2_get_ovector_pointer(match.get())[1] - at));
  }
  return words;
}

/// The vocabulary spells a visible Latin-1 byte as itself, and the other bytes as U+0100 onwards.
inline std::array<std::string, 256> byte_spellings() {
  std::array<std::string, 256> spellings;
  for (unsigned byte = 0, spare = 256; byte < 256; ++byte) {
    bool const is_visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    unsigned const code = is_visible ? byte : spare++;
    if (code < 0x80) spellings[byte] = {static_cast<char>(code)};
    else spellings[byte] = {static_cast<char>(0xC0 | code >> 6), static_cast<char>(0x80 | (code & 0x3F))};
  }
  return spellings;
}

class Tokenizer {
 public:
  using Id = std::int64_t;

  /// From the contents of tokenizer.json.
  explicit Tokenizer(nlohmann::json const& json) {
    auto const ids = json.at("model").at("vocab").get<std::unordered_map<std::string, Id>>();
    auto const id_of = [&](std::string const& spelling) {
      if (!ids.contains(spelling)) throw std::runtime_error{"the vocabulary lacks '" + spelling + "'"};
      return ids.at(spelling);
    };
    for (std::size_t byte = 0; std::string const& spelling : byte_spellings()) {
      id_of_byte_[byte] = id_of(spelling);
      texts_[id_of(spelling)] = {static_cast<char>(byte++)};
    }
    for (nlohmann::json const& merge : json.at("model").at("merges")) {
      auto const [left, right] = halves_of(merge);
      merges_.insert({{id_of(left), id_of(right)}, {merges_.size(), id_of(left + right)}});
      texts_[id_of(left + right)] = texts_[id_of(left)] + texts_[id_of(right)];
    }
    for (nlohmann::json const& added : json.at("added_tokens")) {
      specials_.push_back(added.at("id"));
      texts_[specials_.back()] = added.at("content");
    }
  }

  [[nodiscard]] std::vector<Id> encode(std::string_view text) const {
    std::vector<Id> ids;
    while (!text.empty()) {
      auto const [start, special] = first_special(text);
      for (std::string_view const word : words_of(text.substr(0, start))) append_word(ids, word);
      if (start == text.size()) break;
      ids.push_back(special);
      text.remove_prefix(start + decode(special).size());
    }
    return ids;
  }

  /// A token's bytes, which may be only part of a letter. A model may have spare ids, which have none.
  [[nodiscard]] std::string decode(Id id) const { return texts_.contains(id) ? texts_.at(id) : ""; }

 private:
  struct Merge {
    std::size_t rank;
    Id result;
  };

  /// Older files have "a b" where newer ones have ["a", "b"].
  static std::pair<std::string, std::string> halves_of(nlohmann::json const& merge) {
    if (merge.is_array()) return {merge.at(0), merge.at(1)};
    std::string const both = merge;
    return {both.substr(0, both.find(' ')), both.substr(both.find(' ') + 1)};
  }

  /// Where the first token such as <|endoftext|> starts, or else the end of the text.
  [[nodiscard]] std::pair<std::size_t, Id> first_special(std::string_view text) const {
    std::pair<std::size_t, Id> first{text.size(), 0};
    for (Id const id : specials_)
      if (std::size_t const start = text.find(decode(id)); start < first.first && !decode(id).empty())
        first = {start, id};
    return first;
  }

  void append_word(std::vector<Id>& ids, std::string_view word) const {
    std::size_t const first = ids.size();
    for (char const byte : word) ids.push_back(id_of_byte_[static_cast<unsigned char>(byte)]);
    for (;;) {
      Merge const* best = nullptr;
      std::size_t place = 0;
      for (std::size_t i = first; i + 1 < ids.size(); ++i) {
        auto const found = merges_.find({ids[i], ids[i + 1]});
        if (found == merges_.end() || (best != nullptr && best->rank <= found->second.rank)) continue;
        best = &found->second;
        place = i;
      }
      if (best == nullptr) return;
      ids[place] = best->result;
      ids.erase(ids.begin() + static_cast<std::ptrdiff_t>(place) + 1);
    }
  }

  std::array<Id, 256> id_of_byte_{};
  std::map<std::pair<Id, Id>, Merge> merges_;
  std::unordered_map<Id, std::string> texts_;
  std::vector<Id> specials_;
};

}  // namespace gpt2
