// A tokenizer as Hugging Face's tokenizer.json describes it.
#pragma once
#include "byte_pairs.hpp"

namespace text {

/// Tokens such as <|endoftext|>, which are found in a text before it is cut into words.
class AddedTokens {
 public:
  void add(std::string content, json const& flags) {
    if (content.empty()) return;
    tokens_.push_back({std::move(content), flags.at("id"), value_or(flags, "single_word", false),
                       value_or(flags, "lstrip", false), value_or(flags, "rstrip", false)});
  }

  /// Appends the ids of the tokens in a text, and calls `encode(part, starts_text)` for what lies between.
  void append(std::vector<Id>& ids, std::string_view text,
              std::function<void(std::string_view, bool)> const& encode) const {
    std::size_t done = 0;
    for (std::size_t at = 0; at < text.size();) {
      Token const* const token = longest_at(text.substr(at));
      std::size_t start = at;
      at += token == nullptr ? 1 : token->content.size();
      if (token == nullptr) continue;
      auto const before = [&] { return last_letter(text.substr(0, start)); };
      auto const after = [&] { return first_letter(text.substr(at)); };
      if (token->is_whole_word && (in_word_.is_all_of(before()) || in_word_.is_all_of(after()))) continue;
      while (token->strips_left && start > done && space_.is_all_of(before())) start -= before().size();
      while (token->strips_right && space_.is_all_of(after())) at += after().size();
      if (start > done) encode(text.substr(done, start - done), done == 0);
      ids.push_back(token->id);
      done = at;
    }
    if (done < text.size()) encode(text.substr(done), done == 0);
  }

 private:
  struct Token {
    std::string content;
    Id id;
    bool is_whole_word, strips_left, strips_right;
  };

  [[nodiscard]] Token const* longest_at(std::string_view text) const {
    Token const* longest = nullptr;
    for (Token const& token : tokens_)
      if (text.starts_with(token.content) && (longest == nullptr || token.content.size() > longest->content.size()))
        longest = &token;
    return longest;
  }

  std::vector<Token> tokens_;
  Pattern in_word_{R"([\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}])"}, space_{"\\s"};
};

class Tokenizer {
 public:
  /// From the contents of tokenizer.json.
  explicit Tokenizer(json const& file)
      : normalizer_{normalizer_of(member(file, "normalizer"))},
        pre_tokenizer_{pre_tokenizer_of(member(file, "pre_tokenizer"))},
        model_{file.at("model")},
        frame_{post_processor_of(member(file, "post_processor"))},
        decoder_{decoder_of(member(file, "decoder"))} {
    for (auto const& [token, id] : model_.vocabulary()) tokens_[id] = token;
    for (json const& added : member(file, "added_tokens")) {
      std::string const content = added.at("content");
      if (value_or(added, "normalized", false)) normalized_.add(rewritten(normalizer_, content), added);
      else raw_.add(content, added);
      tokens_[added.at("id")] = content;
    }
  }

  [[nodiscard]] std::vector<Id> encode(std::string_view text) const {
    (void)Pattern{"(?m).+"}.cut(text);  // which refuses what is not UTF-8
    std::vector<Id> ids = frame_.before;
    raw_.append(ids, text, [&](std::string_view raw, bool is_first) {
      normalized_.append(ids, rewritten(normalizer_, std::string{raw}), [&](std::string_view part, bool leads) {
        append_words(ids, {std::string{part}, is_first && leads}, 0);
      });
    });
    ids.insert(ids.end(), frame_.after.begin(), frame_.after.end());
    return ids;
  }

  /// A token's bytes, which may be only part of a letter. A model may have spare ids, which have none.
  [[nodiscard]] std::string decode(Id id) const {
    return tokens_.contains(id) ? rewritten(decoder_, tokens_.at(id)) : "";
  }

 private:
  void append_words(std::vector<Id>& ids, Word const& text, std::size_t step) const {
    if (step == pre_tokenizer_.size()) return model_.append(ids, text.text);
    for (Word const& word : pre_tokenizer_[step](text)) append_words(ids, word, step + 1);
  }

  std::vector<Rewrite> normalizer_;
  std::vector<Splitter> pre_tokenizer_;
  BytePairs model_;
  Frame frame_;
  std::vector<Rewrite> decoder_;
  AddedTokens raw_, normalized_;
  std::unordered_map<Id, std::string> tokens_;
};

}  // namespace text
