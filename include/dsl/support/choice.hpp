// An option that is spelled as a word, as in PyTorch, and so adds no name to a user's program.
#pragma once
#include <string>
#include <string_view>

#include "errors.hpp"

namespace tenet::detail {

/// One of `Option::words`, which stand in the order of the enum `Option::Value`.
template <class Option> struct Choice {
  typename Option::Value value;

  /// An option may also take the enum that similar functions do.
  template <class Enum>
    requires requires(Enum chosen) { Option::from(chosen); }
  constexpr Choice(Enum chosen) : value{Option::from(chosen)} {}
  /// A literal is checked at compile time.
  template <std::size_t N> consteval Choice(char const (&word)[N]) : value{named(word)} {}
  template <std::convertible_to<std::string_view> Text>
    requires(!std::is_array_v<Text>)
  Choice(Text const& word) : value{named(word)} {}

 private:
  static constexpr typename Option::Value named(std::string_view word) {
    for (std::size_t i = 0; i < std::size(Option::words); ++i)
      if (Option::words[i] == word) return static_cast<typename Option::Value>(i);
    this_word_is_not_among_the_options(word);
  }

  [[noreturn]] static void this_word_is_not_among_the_options(std::string_view word) {
    std::string known;
    for (std::string_view const each : Option::words) known += text({known.empty() ? "" : ", ", each});
    fail<ValueError>(Option::operation, {"\"", word, "\" is none of ", known});
  }
};

}  // namespace tenet::detail
