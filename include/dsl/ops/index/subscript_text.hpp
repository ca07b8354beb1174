// Python's subscripts as a literal, which is parsed at compile time.
#pragma once
#include <string_view>

#include "../../support/static_text.hpp"
#include "subscripts.hpp"

namespace tenet::detail {

struct ParsedSubscript {
  Subscript::Kind kind = Subscript::Kind::integer;
  bool has[3]{};  // a start or the integer, a stop, a step
  int64_t numbers[3]{};
};

/// A text has at most as many subscripts as letters.
template <std::size_t Length> class ParsedSubscripts {
 public:
  ParsedSubscript items[Length]{};
  std::size_t count = 0;
  Fault fault = Fault::none;

  constexpr explicit ParsedSubscripts(std::string_view text) {
    int ellipses = 0;
    do {
      ParsedSubscript& item = items[count++];
      read(item, take_until(text, ','));
      if (item.kind == Subscript::Kind::ellipsis && ++ellipses > 1) object(Fault::two_ellipses);
    } while (!trimmed(text).empty());
  }

 private:
  static constexpr std::string_view trimmed(std::string_view text) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    while (text.ends_with(' ')) text.remove_suffix(1);
    return text;
  }

  // Not `find`, which sanitizers keep g++ from running at compile time.
  static constexpr std::size_t place_of(std::string_view text, char mark) {
    std::size_t at = 0;
    while (at < text.size() && text[at] != mark) ++at;
    return at;
  }

  /// Also takes the mark, if there is one.
  static constexpr std::string_view take_until(std::string_view& text, char mark) {
    std::string_view const first = text.substr(0, place_of(text, mark));
    text.remove_prefix(first.size() < text.size() ? first.size() + 1 : first.size());
    return trimmed(first);
  }

  constexpr void object(Fault why) { fault = fault == Fault::none ? why : fault; }

  constexpr void read(ParsedSubscript& item, std::string_view text) {
    using enum Subscript::Kind;
    if (text == "...") {
      item.kind = ellipsis;
    } else if (text == "None" || text == "newaxis") {
      item.kind = newaxis;
    } else if (place_of(text, ':') == text.size()) {
      item.numbers[0] = number(text);
    } else {
      item.kind = slice;
      for (int part = 0; part < 3; ++part) {
        std::string_view const bound = part < 2 ? take_until(text, ':') : trimmed(text);
        item.has[part] = !bound.empty() && bound != "None";
        if (item.has[part]) item.numbers[part] = number(bound);
      }
      if (item.has[2] && item.numbers[2] == 0) object(Fault::zero_step);
    }
  }

  constexpr int64_t number(std::string_view text) {
    int64_t const sign = text.starts_with('-') ? -1 : 1;
    if (text.starts_with('-') || text.starts_with('+')) text = trimmed(text.substr(1));
    if (text.empty()) object(Fault::subscript_syntax);
    int64_t value = 0;
    for (char const letter : text) {
      if (letter == '_' || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'))
        object(Fault::subscript_name);
      else if (letter < '0' || letter > '9') object(Fault::subscript_syntax);
      else if (value > (std::numeric_limits<int64_t>::max() - (letter - '0')) / 10) object(Fault::subscript_range);
      else value = value * 10 + (letter - '0');
    }
    return sign * value;
  }
};

template <Subscript::Kind Kind> constexpr auto as_subscript([[maybe_unused]] ParsedSubscript const& item) {
  if constexpr (Kind == Subscript::Kind::integer) {
    return item.numbers[0];
  } else if constexpr (Kind == Subscript::Kind::slice) {
    auto const bound = [&](int part) { return item.has[part] ? std::optional{item.numbers[part]} : std::nullopt; };
    return Slice{bound(0), bound(1), bound(2).value_or(1)};
  } else {
    return std::conditional_t<Kind == Subscript::Kind::ellipsis, Ellipsis, NewAxis>{};
  }
}

// The string goes on as a pack of chars, since nvcc mishandles it as an argument of class templates.
template <char... Letters> struct SubscriptsOf {
  static constexpr char text[]{Letters..., '\0'};
  static constexpr ParsedSubscripts<sizeof text> parsed{{text, sizeof...(Letters)}};

  template <std::size_t... At> static constexpr auto value(std::index_sequence<At...> /*places*/) {
    if constexpr (sizeof...(At) == 1) return as_subscript<parsed.items[0].kind>(parsed.items[0]);
    else return several_subscripts(as_subscript<parsed.items[At].kind>(parsed.items[At])...);
  }
};

}  // namespace tenet::detail

/// What makes subscripts short, for a using-directive of its own.
namespace tenet::indexing {

/// A whole dim, as `:` is in Python, or an absent bound of a Slice.
inline constexpr detail::Whole _{};

/// Subscripts as Python spells them, as in `t["1:-1, ::2, ..., None"_s]`.
template <detail::StaticText Text> [[nodiscard]] constexpr auto operator""_s() {
  constexpr auto subscripts = []<std::size_t... At>(std::index_sequence<At...>) {
    return detail::SubscriptsOf<Text.letters[At]...>{};
  }(std::make_index_sequence<sizeof(Text.letters) - 1>{});
  using Parsed = detail::Bare<decltype(subscripts)>;
  if constexpr (Parsed::parsed.fault != detail::Fault::none) {
    detail::refuse<Parsed::parsed.fault>();
    return detail::Dependent<Parsed, detail::Poison>{};
  } else {
    constexpr auto value = Parsed::value(std::make_index_sequence<Parsed::parsed.count>{});
    return value;
  }
}

}  // namespace tenet::indexing
