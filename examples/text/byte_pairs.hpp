// Byte-pair encoding: the letters of a word are merged pair by pair, in the order in which the pairs were learnt.
#pragma once
#include <map>
#include <optional>
#include <queue>
#include <unordered_map>
#include <utility>

#include "stages.hpp"

namespace text {

class BytePairs {
 public:
  /// From the "model" of tokenizer.json.
  explicit BytePairs(json const& model) {
    require_settings(model,
                     {{"type", "BPE"}, {"dropout", 0}, {"continuing_subword_prefix", ""}, {"end_of_word_suffix", ""}});
    model.at("vocab").get_to(ids_);
    takes_whole_words_ = value_or(model, "ignore_merges", false);
    has_byte_tokens_ = value_or(model, "byte_fallback", false);
    fuses_unknown_ = value_or(model, "fuse_unk", false);
    if (!member(model, "unk_token").is_null()) unknown_ = id_of(model["unk_token"]);
    for (std::size_t rank = 0; json const& merge : model.at("merges")) {
      auto const [left, right] = halves_of(merge);
      merges_[{id_of(left), id_of(right)}] = {rank++, id_of(left + right)};
    }
  }

  [[nodiscard]] std::unordered_map<std::string, Id> const& vocabulary() const { return ids_; }

  void append(std::vector<Id>& ids, std::string const& word) const {
    if (takes_whole_words_ && ids_.contains(word)) return ids.push_back(ids_.at(word));
    std::vector<Symbol> symbols;
    for (Id const id : letters_of(word)) symbols.push_back({id, symbols.size() - 1, symbols.size() + 1});
    merge(symbols);
    for (std::size_t at = 0; at < symbols.size(); at = symbols[at].next) ids.push_back(symbols[at].id);
  }

 private:
  struct Merge {
    std::size_t rank;
    Id result;
  };
  /// A link in a list. Past either end lies a place beyond the size.
  struct Symbol {
    Id id;
    std::size_t previous, next;
  };

  /// Older files have "a b" where newer ones have ["a", "b"].
  static std::pair<std::string, std::string> halves_of(json const& merge) {
    if (merge.is_array()) return {merge.at(0), merge.at(1)};
    std::string const both = merge;
    return {both.substr(0, both.find(' ')), both.substr(both.find(' ') + 1)};
  }

  [[nodiscard]] Id id_of(std::string const& token) const {
    if (!ids_.contains(token)) throw std::runtime_error{"the vocabulary lacks '" + token + "'"};
    return ids_.at(token);
  }

  /// A letter that the vocabulary lacks becomes its bytes, or else the unknown token, or else is dropped.
  [[nodiscard]] std::vector<Id> letters_of(std::string_view word) const {
    std::vector<Id> letters;
    for (bool follows_unknown = false; !word.empty();) {
      std::string const letter{first_letter(word)};
      word.remove_prefix(letter.size());
      bool const is_known = ids_.contains(letter);
      if (is_known) letters.push_back(ids_.at(letter));
      else if (has_byte_tokens_)
        for (char const byte : letter) letters.push_back(id_of(fallback_token(static_cast<unsigned char>(byte))));
      else if (unknown_ && !(fuses_unknown_ && follows_unknown)) letters.push_back(*unknown_);
      follows_unknown = !is_known;
    }
    return letters;
  }

  /// A word may be a whole text, so the candidates wait in a heap.
  void merge(std::vector<Symbol>& symbols) const {
    using Candidate = std::pair<std::size_t, std::size_t>;  // a rank, and the place of the left half
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
    auto const merge_at = [&](std::size_t at) -> Merge const* {
      if (at >= symbols.size() || symbols[at].next >= symbols.size()) return nullptr;
      auto const found = merges_.find({symbols[at].id, symbols[symbols[at].next].id});
      return found == merges_.end() ? nullptr : &found->second;
    };
    auto const consider = [&](std::size_t at) {
      if (Merge const* const found = merge_at(at)) candidates.emplace(found->rank, at);
    };
    for (std::size_t at = 0; at < symbols.size(); ++at) consider(at);
    while (!candidates.empty()) {
      auto const [rank, at] = candidates.top();
      candidates.pop();
      Merge const* const found = merge_at(at);
      if (found == nullptr || found->rank != rank) continue;  // one of its halves has since been merged
      Symbol& left = symbols[at];
      left = {found->result, left.previous, std::exchange(symbols[left.next].next, symbols.size())};
      if (left.next < symbols.size()) symbols[left.next].previous = at;
      consider(left.previous);
      consider(at);
    }
  }

  std::unordered_map<std::string, Id> ids_;
  std::map<std::pair<Id, Id>, Merge> merges_;
  std::optional<Id> unknown_;
  bool takes_whole_words_, has_byte_tokens_, fuses_unknown_;
};

}  // namespace text
