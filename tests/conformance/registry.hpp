// The table from a corpus's op names to calls of tenet. Each file in ops/ adds some, so that they compile in parallel.
#pragma once
#include <initializer_list>
#include <string>
#include <vector>

#include "arguments.hpp"

namespace conformance {

using Outputs = std::vector<Value>;

/// An op's name and the function that calls it, which gives one tensor or a list.
class Op {
 public:
  Op(char const* name, Value (*call)(Arguments const&));
  Op(char const* name, Outputs (*call)(Arguments const&));

  /// Throws if no op has this name.
  static Op const& named(std::string const& name);
  /// Returns true, so that it can initialise a constant.
  static bool add(std::initializer_list<Op> ops);

  Outputs operator()(Arguments const& arguments) const;

 private:
  char const* name_;
  Value (*single_)(Arguments const&) = nullptr;
  Outputs (*multiple_)(Arguments const&) = nullptr;
};

}  // namespace conformance

// The entries for ops that differ only in their name.
#define UNARY_OP(function)                                                   \
  Op {                                                                       \
    #function, [](Arguments const& a) { return tenet::function(a.input()); } \
  }
#define TENSOR_PAIR_OP(function)                                                                \
  Op {                                                                                          \
    #function, [](Arguments const& a) { return tenet::function(a.input(), a.tensor("other")); } \
  }
#define OPERAND_PAIR_OP(function)                                                                           \
  Op {                                                                                                      \
    #function, [](Arguments const& a) { return a.with_operands("input", "other", OVERLOADS_OF(function)); } \
  }

// A function template as an object that can be passed on.
#define OVERLOADS_OF(function) [](auto const&... arguments) { return tenet::function(arguments...); }
