#pragma once
#include <cstddef>

namespace tenet::detail {

/// A string literal as a template argument.
template <std::size_t Length> struct StaticText {
  char letters[Length]{};
  constexpr StaticText(char const (&text)[Length]) {
    for (std::size_t i = 0; i < Length; ++i) letters[i] = text[i];
  }
};

}  // namespace tenet::detail
