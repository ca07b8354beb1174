// einsum's subscripts, read by the same code at compile time and at run time.
#pragma once
#include <string_view>

#include "rules.hpp"

namespace tenet::detail::subscripts {

/// Labels 0 to 51 are the letters in ASCII order; the dims of the ellipsis follow.
inline constexpr int letter_count = 52, label_count = letter_count + max_rank;

/// The label of each dim of an operand or of the output.
struct Labels {
  int count = 0;
  std::uint8_t at[max_rank]{};

  constexpr void push(int label) { at[count++] = static_cast<std::uint8_t>(label); }
  [[nodiscard]] constexpr int find(int label) const {
    for (int d = 0; d < count; ++d)
      if (at[d] == label) return d;
    return -1;
  }
};

/// One comma-separated part of an equation.
struct Term {
  Labels letters;
  int ellipsis = -1;  // the number of letters before it
  bool valid = true;

  constexpr explicit Term(std::string_view text) {
    for (std::size_t i = 0; i < text.size() && valid; ++i) {
      char const c = text[i];
      bool const upper = c >= 'A' && c <= 'Z', lower = c >= 'a' && c <= 'z';
      if ((upper || lower) && letters.count < max_rank) {
        letters.push(upper ? c - 'A' : c - 'a' + 26);
      } else if (ellipsis < 0 && text.substr(i, 3) == "...") {
        ellipsis = letters.count;
        i += 2;
      } else {
        valid = c == ' ';
      }
    }
  }

  /// The labels, when the ellipsis stands for the last `own` of the equation's `all` broadcast dims.
  [[nodiscard]] constexpr Labels spelled_out(int own, int all) const {
    Labels result;
    for (int i = 0; i <= letters.count; ++i) {
      for (int d = all - own; i == ellipsis && d < all; ++d) result.push(letter_count + d);
      if (i < letters.count) result.push(letters.at[i]);
    }
    return result;
  }
};

class Equation {
 public:
  Fault fault = Fault::none;
  Labels output;
  bool rank_known = true;  // false if an ellipsis covers an operand of unknown rank

  /// A rank of -1 is unknown.
  constexpr Equation(std::string_view text, int const* ranks, int operands) : ranks_{ranks} {
    std::size_t arrow = 0;
    while (arrow < text.size() && text.substr(arrow, 2) != "->") ++arrow;
    inputs_ = text.substr(0, arrow);
    int terms = 1, uses[letter_count]{};
    for (char const c : inputs_) terms += c == ',' ? 1 : 0;
    for (int i = 0; i < terms && fault == Fault::none; ++i) read_input(i, terms == operands, uses);
    if (fault != Fault::none) return;
    if (arrow < text.size()) read_output(Term{text.substr(arrow + 2)}, uses);
    else imply_output(uses);
  }

  [[nodiscard]] constexpr Labels input(int operand) const {
    Term const given = term(operand);
    return given.spelled_out(ranks_[operand] < 0 ? 0 : ranks_[operand] - given.letters.count, broadcast_rank_);
  }

 private:
  [[nodiscard]] constexpr Term term(int wanted) const {
    std::size_t start = 0, end = 0;
    for (; end < inputs_.size() && (inputs_[end] != ',' || wanted > 0); ++end) {
      if (inputs_[end] != ',') continue;
      --wanted;
      start = end + 1;
    }
    return Term{inputs_.substr(start, end - start)};
  }

  constexpr void read_input(int operand, bool has_operand, int* uses) {
    Term const given = term(operand);
    if (!given.valid || !has_operand) {
      fault = given.valid ? Fault::einsum_operands : Fault::einsum_syntax;
      return;
    }
    for (int i = 0; i < given.letters.count; ++i) ++uses[given.letters.at[i]];
    int const spare = ranks_[operand] - given.letters.count;
    if (ranks_[operand] < 0) rank_known = rank_known && given.ellipsis < 0;
    else if (spare < 0 || (spare > 0 && given.ellipsis < 0)) fault = Fault::einsum_operands;
    else if (spare > broadcast_rank_) broadcast_rank_ = spare;
  }

  constexpr void read_output(Term const& given, int const* uses) {
    if (!given.valid || given.letters.count + broadcast_rank_ > max_rank) fault = Fault::einsum_syntax;
    for (int i = 0; i < given.letters.count && fault == Fault::none; ++i)
      if (uses[given.letters.at[i]] == 0 || given.letters.find(given.letters.at[i]) != i) fault = Fault::einsum_output;
    if (fault == Fault::none) output = given.spelled_out(broadcast_rank_, broadcast_rank_);
  }

  constexpr void imply_output(int const* uses) {
    Term implied{"..."};
    for (int label = 0; label < letter_count; ++label)
      if (uses[label] == 1) implied.letters.push(label);
    read_output(implied, uses);
  }

  std::string_view inputs_;
  int const* ranks_;
  int broadcast_rank_ = 0;
};

template <char... Text> struct Rule {
  template <class... Shapes> static constexpr Extents apply(Shapes const&... given) {
    char const text[]{Text..., '\0'};
    Extents const shapes[]{given...};
    int const ranks[]{given.rank...};
    Equation const equation{{text, sizeof...(Text)}, ranks, sizeof...(given)};
    if (equation.fault != Fault::none) return Extents::failed(equation.fault);
    if (!equation.rank_known) return Extents::any();

    int64_t extents[label_count]{};
    for (int64_t& extent : extents) extent = 1;
    for (int operand = 0; operand < int{sizeof...(given)}; ++operand)
      if (Fault const fault = merge(extents, equation.input(operand), shapes[operand]); fault != Fault::none)
        return Extents::failed(fault);
    Extents result;
    for (int d = 0; d < equation.output.count; ++d) result.push(extents[equation.output.at[d]]);
    return result;
  }

  static constexpr Fault merge(int64_t* extents, Labels const& labels, Extents const& shape) {
    for (int d = 0; d < labels.count; ++d) {
      int64_t extent = shape.ranked() ? shape.at[d] : Extents::unknown;
      // Between operands an extent of 1 stretches, but along a diagonal it does not.
      Fault fault =
          shape.ranked() ? rules::align(extent, shape.at[labels.find(labels.at[d])], Fault::einsum_sizes) : Fault::none;
      if (fault == Fault::none) fault = rules::stretch(extents[labels.at[d]], extent, Fault::einsum_sizes);
      if (fault != Fault::none) return fault;
    }
    return Fault::none;
  }
};

}  // namespace tenet::detail::subscripts
