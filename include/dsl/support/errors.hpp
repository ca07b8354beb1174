#pragma once
#include <charconv>
#include <concepts>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

#include "linkage.hpp"

namespace tenet {

/// The base of every exception that tenet throws.
struct TENET_PROCESS_WIDE Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};
/// Sizes that do not fit an operation or each other.
struct TENET_PROCESS_WIDE ShapeError : Error {
  using Error::Error;
};
/// A dtype that an operation does not take.
struct TENET_PROCESS_WIDE DtypeError : Error {
  using Error::Error;
};
/// An index or a dim out of range.
struct TENET_PROCESS_WIDE IndexError : Error {
  using Error::Error;
};
/// An argument with a value that the operation cannot use.
struct TENET_PROCESS_WIDE ValueError : Error {
  using Error::Error;
};
/// A missing, mismatched or failing device, or memory that it cannot supply.
struct TENET_PROCESS_WIDE DeviceError : Error {
  using Error::Error;
};
/// A file that cannot be read or written.
struct TENET_PROCESS_WIDE FileError : Error {
  using Error::Error;
};
/// A gradient that cannot be computed, or a write that cannot be recorded.
struct TENET_PROCESS_WIDE GradError : Error {
  using Error::Error;
};

namespace detail {

/// Brings this namespace into the lookup of `append_text`, whose overloads stand beside the types they spell.
struct Message {
  std::string& text;
};

/// One part of a message: text, a number, or any value with an `append_text`. It borrows its value.
class Piece {
 public:
  Piece(char const* text)
      : value_{text}, append_{[](std::string& out, void const* value) { out += static_cast<char const*>(value); }} {}
  template <class T>
    requires(!std::is_array_v<T> && !std::is_pointer_v<T>)
  Piece(T const& value) : value_{&value}, append_{&append<T>} {}

  void append_to(std::string& out) const { append_(out, value_); }

 private:
  template <class T> [[gnu::cold]] static void append(std::string& out, void const* erased) {
    T const& value = *static_cast<T const*>(erased);
    if constexpr (std::same_as<T, char> || std::convertible_to<T, std::string_view>) {
      out += value;
    } else if constexpr (std::is_arithmetic_v<T>) {
      char digits[32];
      out.append(digits, std::to_chars(digits, digits + sizeof digits, value).ptr);
    } else {
      append_text(Message{out}, value);
    }
  }

  void const* value_;
  void (*append_)(std::string&, void const*);
};

TENET_ROUTINE std::string text(std::initializer_list<Piece> pieces) {
  std::string out;
  for (Piece const& piece : pieces) piece.append_to(out);
  return out;
}

[[gnu::cold]] TENET_ROUTINE std::string message_of(std::string_view operation, std::initializer_list<Piece> message) {
  return text({operation, ": ", text(message)});
}

/// Throws an E that reads "operation: message".
template <class E>
[[noreturn, gnu::cold]] TENET_NOINLINE void fail(std::string_view operation, std::initializer_list<Piece> message) {
  throw E{message_of(operation, message)};
}

}  // namespace detail
}  // namespace tenet
