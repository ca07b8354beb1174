// What has been seen in a table's columns, and what follows for their dtypes and the decimal mark.
#pragma once
#include "../file.hpp"
#include "cells.hpp"
#include "encodings.hpp"

namespace tenet::detail::csv {

/// The first cell of some kind.
struct Sighting {
  int64_t line = 0;
  std::string cell{};

  explicit operator bool() const { return line > 0; }
  void note(int64_t at, std::string_view content) {
    if (at > 0 && (line == 0 || at < line)) *this = {at, std::string{content.substr(0, 201)}};
  }
  [[nodiscard]] std::string told() const { return text({"line ", line, " holds ", excerpt(readable(cell))}); }
};

/// One column's cells, as they read with a decimal point and with a decimal comma.
class Survey {
 public:
  Sighting comma, point;

  void see(int64_t line, std::string_view cell, std::string& buffer) {
    for (char const decimal : {'.', ','}) {
      Kinds const found = read_cell(cell, decimal, buffer).kind;
      with(decimal).kinds |= found;
      if (found == kind::text) with(decimal).text.note(line, cell);
      if (found == kind::truth) truth_.note(line, cell);
    }
    if (cell.find(',') != std::string_view::npos) comma.note(line, cell);
    if (cell.find('.') != std::string_view::npos) point.note(line, cell);
  }

  void merge(Survey const& other) {
    for (char const decimal : {'.', ','}) {
      with(decimal).kinds |= other.kinds(decimal);
      with(decimal).text.note(other.first_text(decimal).line, other.first_text(decimal).cell);
    }
    comma.note(other.comma.line, other.comma.cell);
    point.note(other.point.line, other.point.cell);
    truth_.note(other.truth_.line, other.truth_.cell);
  }

  [[nodiscard]] Kinds kinds(char decimal) const { return readings_[decimal == ',' ? 1 : 0].kinds; }
  [[nodiscard]] Sighting const& first_text(char decimal) const { return readings_[decimal == ',' ? 1 : 0].text; }

  /// Why the column is no tensor of a dtype of its own, if it is none.
  [[nodiscard]] std::string why_skipped(char decimal) const {
    Kinds const seen = kinds(decimal);
    if (first_text(decimal)) return first_text(decimal).told() + ", which is no number";
    if (truth_ && (seen & kind::number) != 0) return truth_.told() + " among numbers";
    if (dtype(decimal) == f64 && (seen & kind::real) == 0 && (seen & kind::integer & ~kind::exact) != 0)
      return "float64 would round its integers, and no integer dtype holds all its cells";
    return {};
  }

  [[nodiscard]] ScalarType dtype(char decimal) const {
    for (ScalarType const candidate : {boolean, i64, u64})
      if (kinds(decimal) != 0 && (kinds(decimal) & ~held_by(candidate)) == 0) return candidate;
    return f64;
  }

  /// The cells that would change neither of those answers.
  [[nodiscard]] Kinds expected(char decimal) const {
    Kinds const seen = kinds(decimal);
    if (dtype(decimal) != f64) return held_by(dtype(decimal));
    return kind::absent | (seen & kind::truth) |
           ((seen & kind::real) != 0      ? kind::number
            : (seen & kind::integer) != 0 ? kind::exact
                                          : 0);
  }

 private:
  struct Reading {
    Kinds kinds = 0;
    Sighting text;
  };
  Reading& with(char decimal) { return readings_[decimal == ',' ? 1 : 0]; }

  static Kinds held_by(ScalarType dtype) {
    if (dtype == boolean) return kind::truth;
    return dtype == u64 ? kind::natural | kind::large | kind::beyond_i64
                        : kind::exact | kind::large | kind::large_negative;
  }

  Reading readings_[2];
  Sighting truth_;
};

/// The mark with which the columns read as numbers.
struct DecimalMark {
  char mark = '.';
  std::string doubt;

  DecimalMark(std::vector<Survey> const& columns, char separator) {
    Sighting needs_point, needs_comma, lone_comma, lone_point;
    for (Survey const& each : columns) {
      Sighting const &with_point = each.first_text('.'), &with_comma = each.first_text(',');
      if (with_point && with_comma) continue;
      needs_comma.note(with_point.line, with_point.cell);
      needs_point.note(with_comma.line, with_comma.cell);
      lone_comma.note(each.comma.line, each.comma.cell);
      lone_point.note(each.point.line, each.point.cell);
    }
    if (needs_point && needs_comma && separator != ',')
      doubt = text({needs_point.told(), " with a decimal point, but ", needs_comma.told(), " with a decimal comma"});
    if (needs_point || (needs_comma && lone_point && separator == ',')) return;
    if (needs_comma || (lone_comma && !lone_point && separator == ';')) mark = ',';
    else if (lone_comma) doubt = lone_comma.told() + ", whose comma may mark decimals or thousands";
    else if (lone_point && separator == ';') doubt = lone_point.told() + ", whose point may mark decimals or thousands";
  }
};

}  // namespace tenet::detail::csv
