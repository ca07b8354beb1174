// The stages of tokenizer.json around its model. Each is built from its description, or refused by name.
#pragma once
#include <algorithm>
#include <array>
#include <functional>

#include "json_file.hpp"
#include "pattern.hpp"

namespace text {

using Id = std::int64_t;
using Rewrite = std::function<std::string(std::string const&)>;

struct Word {
  std::string text;
  bool starts_text;
};
using Splitter = std::function<std::vector<Word>(Word const&)>;

/// Calls `f(type, step)` for each step of a stage, which may be null, or a sequence whose steps are listed under
/// `list`.
inline void for_each_step(json const& stage, std::string const& name, std::string const& list,
                          std::function<bool(std::string const&, json const&)> const& f) {
  if (stage.is_null()) return;
  std::string const type = stage.at("type");
  if (type == "Sequence")
    for (json const& step : stage.at(list)) for_each_step(step, name, list, f);
  else if (!f(type, stage)) throw std::runtime_error{"the " + name + " " + type + " is not implemented"};
}

inline Pattern pattern_of(json const& step) {
  json const& given = step.at("pattern");
  return given.contains("Regex") ? Pattern{given["Regex"]} : Pattern::literal(given.at("String").get<std::string>());
}

inline Rewrite replacing(Pattern const& pattern, std::string const& with) {
  return [=](std::string const& text) { return pattern.replace(text, with); };
}

inline std::string rewritten(std::vector<Rewrite> const& steps, std::string text) {
  for (Rewrite const& step : steps) text = step(text);
  return text;
}

/// A byte-level vocabulary spells a visible Latin-1 byte as itself, and the other bytes as U+0100 onwards.
inline std::array<std::string, 256> const& byte_spellings() {
  static auto const all = [] {
    std::array<std::string, 256> spellings;
    for (unsigned byte = 0, spare = 256; byte < 256; ++byte) {
      bool const is_visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      unsigned const code = is_visible ? byte : spare++;
      if (code < 0x80) spellings[byte] = {static_cast<char>(code)};
      else spellings[byte] = {static_cast<char>(0xC0 | code >> 6), static_cast<char>(0x80 | (code & 0x3F))};
    }
    return spellings;
  }();
  return all;
}

inline std::vector<Rewrite> normalizer_of(json const& stage) {
  std::vector<Rewrite> steps;
  for_each_step(stage, "normalizer", "normalizers", [&](std::string const& type, json const& step) {
    if (type == "Replace") steps.push_back(replacing(pattern_of(step), step.at("content")));
    else if (type != "Prepend") return false;
    else
      steps.emplace_back([prefix = step.at("prepend").get<std::string>()](std::string const& text) {
        return text.empty() ? text : prefix + text;
      });
    return true;
  });
  return steps;
}

inline Splitter isolating(Pattern const& pattern) {
  return [=](Word const& word) {
    std::vector<Word> words;
    for (Part const& part : pattern.cut(word.text))
      if (!part.text.empty()) words.push_back({std::string{part.text}, word.starts_text && words.empty()});
    return words;
  };
}

inline Splitter prefixing(std::string const& prefix, bool only_at_start) {
  return [=](Word const& word) {
    bool const stays = word.text.starts_with(prefix) || (only_at_start && !word.starts_text);
    return std::vector<Word>{{stays ? word.text : prefix + word.text, word.starts_text}};
  };
}

inline Splitter rewriting(Rewrite const& rewrite) {
  return [=](Word const& word) { return std::vector<Word>{{rewrite(word.text), word.starts_text}}; };
}

inline void add_byte_level(std::vector<Splitter>& steps, json const& step) {
  if (value_or(step, "add_prefix_space", true)) steps.push_back(prefixing(" ", false));
  // Each word takes the space before it.
  if (value_or(step, "use_regex", true))
    steps.push_back(isolating(Pattern{R"('(?:[sdmt]|ll|re|ve)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)"}));
  steps.push_back(rewriting([](std::string const& bytes) {
    std::string spelt;
    for (char const byte : bytes) spelt += byte_spellings()[static_cast<unsigned char>(byte)];
    return spelt;
  }));
}

inline void add_metaspace(std::vector<Splitter>& steps, json const& step) {
  std::string const space = step.at("replacement"), scheme = value_or<std::string>(step, "prepend_scheme", "always");
  steps.push_back(rewriting(replacing(Pattern{" "}, space)));
  if (scheme != "never" && value_or(step, "add_prefix_space", true))
    steps.push_back(prefixing(space, scheme == "first"));
  if (value_or(step, "split", true))
    steps.push_back(isolating(Pattern{Pattern::escaped(space) + "[^" + Pattern::escaped(space) + "]*"}));
}

inline std::vector<Splitter> pre_tokenizer_of(json const& stage) {
  std::vector<Splitter> steps;
  for_each_step(stage, "pre_tokenizer", "pretokenizers", [&](std::string const& type, json const& step) {
    if (type == "Split") require_settings(step, {{"behavior", "Isolated"}, {"invert", false}});
    if (type == "Split") steps.push_back(isolating(pattern_of(step)));
    else if (type == "Digits") steps.push_back(isolating(Pattern{step.at("individual_digits") ? "\\p{N}" : "\\p{N}+"}));
    else if (type == "ByteLevel") add_byte_level(steps, step);
    else if (type == "Metaspace") add_metaspace(steps, step);
    else return false;
    return true;
  });
  return steps;
}

/// The ids that go around those of a text.
struct Frame {
  std::vector<Id> before, after;
};

inline Frame post_processor_of(json const& stage) {
  Frame frame;
  for_each_step(stage, "post_processor", "processors", [&](std::string const& type, json const& step) {
    if (type != "TemplateProcessing") return type == "ByteLevel";  // which changes only offsets
    Frame own;
    int texts = 0;
    for (json const& item : step.at("single")) {
      texts += item.contains("Sequence") ? 1 : 0;
      if (item.contains("Sequence")) continue;
      for (Id const id : step.at("special_tokens").at(item.at("SpecialToken").at("id").get<std::string>()).at("ids"))
        (texts == 0 ? own.before : own.after).push_back(id);
    }
    frame.before.insert(frame.before.begin(), own.before.begin(), own.before.end());
    frame.after.insert(frame.after.end(), own.after.begin(), own.after.end());
    return texts == 1;
  });
  return frame;
}

inline std::string spelt_bytes(std::string const& token) {
  std::string bytes;
  for (std::string_view rest = token; !rest.empty(); rest.remove_prefix(first_letter(rest).size())) {
    auto const* const found = std::ranges::find(byte_spellings(), first_letter(rest));
    if (found == byte_spellings().end()) return token;
    bytes += static_cast<char>(found - byte_spellings().begin());
  }
  return bytes;
}

/// The token that stands for a byte which no letter of the vocabulary has.
inline std::string fallback_token(unsigned char byte) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  return {'<', '0', 'x', digits[byte / 16], digits[byte % 16], '>'};
}

inline std::string fallback_byte(std::string const& token) {
  for (int byte = 0; token.starts_with("<0x") && byte < 256; ++byte)
    if (token == fallback_token(static_cast<unsigned char>(byte))) return {static_cast<char>(byte)};
  return token;
}

/// For a token that continues a text, so nothing is stripped from its start.
inline std::vector<Rewrite> decoder_of(json const& stage) {
  std::vector<Rewrite> steps;
  bool is_fused = false;
  for_each_step(stage, "decoder", "decoders", [&](std::string const& type, json const& step) {
    if (type == "ByteLevel") steps.emplace_back(spelt_bytes);
    else if (type == "ByteFallback") steps.emplace_back(fallback_byte);
    else if (type == "Replace") steps.push_back(replacing(pattern_of(step), step.at("content")));
    else if (type == "Metaspace")
      steps.push_back(replacing(Pattern::literal(step.at("replacement").get<std::string>()), " "));
    else if (type == "Fuse") is_fused = true;
    else return type == "Strip" && is_fused && step.at("stop") == 0;
    return true;
  });
  return steps;
}

}  // namespace text
