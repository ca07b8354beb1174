// The rows of a table's text, as libcsv cuts them, with the lines that they start on.
#pragma once
#include <csv.h>

#include <algorithm>

#include "../file.hpp"

namespace tenet::detail::csv {

inline constexpr int64_t max_row_bytes = int64_t{64} << 20;

struct Dialect {
  char separator = ',', line_end = '\n';
};

/// Whole lines of a file.
struct Stretch {
  int64_t begin, end, first_line;
};

struct Row {
  int64_t begin = 0, line = 0;
  std::string letters{};
  std::vector<std::size_t> bounds{0};
  bool has_quoted_blank = false;
  char first_letter = 0;  // as the file has it

  [[nodiscard]] std::size_t size() const { return bounds.size() - 1; }
  /// A cell beyond the last is blank.
  [[nodiscard]] std::string_view operator[](std::size_t at) const {
    return at < size() ? std::string_view{letters.data() + bounds[at], bounds[at + 1] - bounds[at]}
                       : std::string_view{};
  }
  /// A lone "" is how pandas writes a missing value in a table of one column.
  [[nodiscard]] bool is_empty() const { return letters.empty() && !(size() == 1 && has_quoted_blank); }
  /// As np.savetxt writes them.
  [[nodiscard]] bool is_comment(Dialect const& dialect) const {
    return first_letter == '#' &&
           ((*this)[0].starts_with("# ") || ((*this)[0] == "#" && (size() == 1 || dialect.separator == ' ')));
  }
};

class Parser {
 public:
  Parser(char separator, unsigned char options) {
    csv_init(&state, options);
    csv_set_delim(&state, static_cast<unsigned char>(separator));
    csv_set_blk_size(&state, 4096);
  }
  Parser(Parser const&) = delete;
  Parser& operator=(Parser const&) = delete;
  ~Parser() { csv_free(&state); }

  csv_parser state{};
};

class RowReader {
 public:
  Row row;
  std::string fault;  // why it stopped early
  bool ends_within_quotes = false;

  RowReader(StoredInput const& input, Dialect dialect, Stretch stretch)
      : input_{input},
        dialect_{dialect},
        at_{stretch.begin},
        end_{stretch.end},
        line_{stretch.first_line},
        parser_{dialect.separator, CSV_REPALL_NL | CSV_EMPTY_IS_NULL} {}

  /// What follows the row.
  [[nodiscard]] Stretch rest() const { return {at_, end_, line_}; }

  /// Goes on to the next row that is not empty.
  bool next() {
    while (at_ < end_ && fault.empty())
      if (read_row() && !row.is_empty()) return true;
    return false;
  }

 private:
  bool read_row() {
    row.begin = at_;
    row.line = line_;
    row.letters.clear();
    row.bounds.resize(1);
    row.has_quoted_blank = is_closed_ = has_ended_ = has_stray_end_ = false;
    while (!is_closed_ && at_ < end_) {
      bool const is_first = at_ == row.begin;
      std::string_view const part = next_part();
      if (is_first) row.first_letter = part[0];
      feed(part);
      if (at_ - row.begin > max_row_bytes)
        return stop(text({"it is over the limit of ", max_row_bytes, " bytes",
                          line_ > row.line ? "; a quote may not be closed" : ""}));
    }
    bool const spans_lines = line_ > row.line + (is_closed_ ? 1 : 0);
    if (!is_closed_) feed({&dialect_.line_end, 1});
    ends_within_quotes = !is_closed_;
    if (ends_within_quotes) return stop("a quote is not closed");
    if (has_stray_end_) return stop("its lines end in different ways");
    // A quote may stand within a cell, as for inches, but must not swallow other rows.
    if (spans_lines && !is_well_quoted()) return stop("a quote is not closed at the end of its cell");
    return true;
  }

  bool stop(std::string const& cause) {
    fault = text({"line ", row.line, ": ", cause});
    return false;
  }

  /// Up to the end of the line, or of what has been read.
  std::string_view next_part() {
    constexpr int64_t capacity = int64_t{128} << 10;
    if (unread_.empty()) {
      block_.resize(to_size(smaller(capacity, end_ - at_)));
      input_.read_at(at_, reinterpret_cast<std::byte*>(block_.data()), std::ssize(block_));
      unread_ = block_;
    }
    std::size_t const found = unread_.find(dialect_.line_end);
    std::string_view const part = unread_.substr(0, found == std::string_view::npos ? found : found + 1);
    line_ += found == std::string_view::npos ? 0 : 1;
    at_ += std::ssize(part);
    unread_.remove_prefix(part.size());
    return part;
  }

  void feed(std::string_view part) {
    if (csv_parse(&parser_.state, part.data(), part.size(), &take_cell, &take_end, this) != part.size())
      throw std::bad_alloc{};
  }

  static void take_cell(void* letters, std::size_t size, void* reader) {
    auto& self = *static_cast<RowReader*>(reader);
    // Spaces may line columns up.
    if (letters == nullptr && self.dialect_.separator == ' ') return;
    self.has_stray_end_ |= self.has_ended_;
    self.row.has_quoted_blank |= letters != nullptr && size == 0;
    if (size > 0) self.row.letters.append(static_cast<char const*>(letters), size);
    self.row.bounds.push_back(self.row.letters.size());
  }
  static void take_end(int letter, void* reader) {
    auto& self = *static_cast<RowReader*>(reader);
    self.has_ended_ = self.row.size() > 0;
    self.is_closed_ = letter == self.dialect_.line_end;
  }

  [[nodiscard]] bool is_well_quoted() const {
    std::string whole(to_size(at_ - row.begin), '\0');
    input_.read_at(row.begin, reinterpret_cast<std::byte*>(whole.data()), std::ssize(whole));
    Parser strict{dialect_.separator, CSV_STRICT};
    return csv_parse(&strict.state, whole.data(), whole.size(), nullptr, nullptr, nullptr) == whole.size();
  }

  StoredInput const& input_;
  Dialect dialect_;
  int64_t at_, end_, line_;
  Parser parser_;
  std::string block_;
  std::string_view unread_;
  bool is_closed_ = false, has_ended_ = false, has_stray_end_ = false;
};

}  // namespace tenet::detail::csv
