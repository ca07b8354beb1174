// How a table lies in its text, judged by its first rows: the separator, the names, and where the values start.
#pragma once
#include <map>

#include "heading.hpp"

namespace tenet {

/// The settings of `load_csv`; each that is left out is found from the file.
struct LoadCsvOptions {
  /// The columns to load, in this order. Without a header they are named "0", "1" and so on.
  std::vector<std::string> columns{};
  std::optional<char> separator{}, decimal{};
  /// Whether a row of names comes before the values.
  std::optional<bool> header{};
  /// Lines to pass over at the start.
  std::int64_t skip_rows = 0;
};

namespace detail::csv {

class Arrangement {
 public:
  Dialect dialect;
  Stretch values{};
  std::vector<std::string> names;
  std::vector<bool> is_named;
  bool has_header = false;
  std::size_t least_width = 0;  // a row may leave out the blank cells after these
  std::vector<Row> first_rows;

  Arrangement(StoredInput const& input, LoadCsvOptions const& options) : context_{input.context()} {
    Sample const sample = best_sample(input, options);
    dialect = sample.dialect;
    if (!sample.fault.empty()) context_.refuse({sample.fault});
    if (sample.rows.empty()) context_.refuse({"it has no rows"});

    Heading const heading{context_, sample};
    std::size_t const titles = options.header == false ? 0 : heading.title_count();
    Cells const commented = options.header == false ? Cells{} : commented_names(sample, sample.rows[titles]);
    std::optional<std::size_t> header = !options.header   ? heading.header()
                                        : *options.header ? heading.worded_header()
                                                          : std::nullopt;
    if (options.header == true && !header && commented.empty()) header = titles;
    std::size_t const first = header ? *header + 1 : titles;
    first_rows.assign(sample.rows.begin() + static_cast<std::ptrdiff_t>(first), sample.rows.end());
    Row const& start = sample.rows[header.value_or(first)];
    values = {start.begin, values.end, start.line};
    if (header) {
      RowReader reader{input, dialect, values};
      reader.next();
      values = reader.rest();
    }
    name_columns(heading.is_used, header ? cells_of(sample.rows[*header]) : commented);
    // Among text, a cell may well start as a comment does.
    has_comments_ = std::ranges::none_of(first_rows, [](Row const& row) { return kind_of(row[0]) == kind::text; });
  }

  [[nodiscard]] std::size_t place_of(std::string const& name) const {
    constexpr std::size_t most = 20;
    if (auto const found = places_.find(name); found != places_.end()) return found->second;
    std::string list;
    for (std::size_t j = 0; j < std::min(names.size(), most); ++j) list += (j == 0 ? "" : ", ") + excerpt(names[j]);
    context_.refuse<IndexError>(
        {"no column is named ", excerpt(name), "; it has ", list, names.size() > most ? ", ..." : ""});
  }

  /// Goes on to the next row of values. One of another width is the reader's fault.
  bool next_values(RowReader& reader) const {
    for (Row const& row = reader.row; reader.next();) {
      if (row.is_comment(dialect) && (row.size() < least_width || (has_comments_ && !has_later_number(row)))) continue;
      if (row.size() >= least_width && (row.size() <= names.size() || row.bounds[names.size()] == row.letters.size()))
        return true;
      reader.fault = text({"line ", row.line, " has ", row.size(), row.size() == 1 ? " cell" : " cells",
                           ", but the table has ", least_width, "; it starts with ", excerpt(readable(row[0]))});
    }
    return false;
  }

 private:
  using Cells = std::vector<std::string>;

  static bool has_later_number(Row const& row) {
    for (std::size_t j = 1; j < row.size(); ++j)
      if ((kind_of(row[j]) & kind::number) != 0) return true;
    return false;
  }

  static Cells cells_of(Row const& row) {
    Cells cells;
    for (std::size_t j = 0; j < row.size(); ++j) cells.push_back(readable(row[j]));
    return cells;
  }

  Sample best_sample(StoredInput const& input, LoadCsvOptions const& options) {
    values = {0, input.remaining(), 1};
    std::string start(to_size(smaller(values.end, 1 << 20)), '\0');
    input.read_at(0, reinterpret_cast<std::byte*>(start.data()), std::ssize(start));
    if (start.empty() || start.find('\0') != std::string::npos || start.starts_with("version https://git-lfs") ||
        start.starts_with("<!") || start.starts_with("<html") || start.starts_with("<?xml"))
      context_.refuse({"not a table in text: ", guessed_content(start)});
    // Old Macs end lines in a carriage return, and may have a line feed within a cell.
    std::size_t const first_end = start.find_first_of("\r\n");
    bool const has_pairs = start.find("\r\n") != std::string::npos;
    dialect.line_end = !has_pairs && std::ranges::count(start, '\r') > std::ranges::count(start, '\n') ? '\r' : '\n';
    if (start.starts_with(byte_order_mark)) values.begin = std::ssize(byte_order_mark);

    std::string separators = options.decimal == ',' ? "\t;| ," : ",\t;| ";
    std::string_view hint = std::string_view{start}.substr(to_size(values.begin), first_end - to_size(values.begin));
    if (hint.size() > 2 && hint.starts_with('"')) hint = hint.substr(1, hint.size() - 2);
    bool const has_hint = hint.size() == 5 && hint.starts_with("sep=");  // Excel's
    if (has_hint) separators = hint.substr(4);
    if (options.separator) separators = {*options.separator};
    for (; values.first_line <= larger(options.skip_rows, has_hint ? 1 : 0); ++values.first_line) {
      std::size_t const end = start.find(dialect.line_end, to_size(values.begin));
      if (end == std::string::npos) context_.refuse({"skip_rows passes its end, or its first MiB"});
      values.begin = static_cast<int64_t>(end) + 1;
    }
    Sample best{input, {separators[0], dialect.line_end}, values};
    for (char const separator : separators.substr(1))
      if (Sample other{input, {separator, dialect.line_end}, values}; other.merit() > best.merit())
        best = std::move(other);
    if (options.separator || options.decimal == '.' || best.dialect.separator != ',') return best;
    // A spreadsheet writes one column of decimal commas without any separator, and so without quotes.
    Row const* const pair = first_lone_decimal_comma(best);
    if (pair != nullptr && options.decimal) return {input, {';', dialect.line_end}, values};
    if (pair != nullptr && std::ranges::any_of(best.rows, [](Row const& row) { return row.size() == 1; }))
      context_.refuse({"line ", pair->line, ": ", excerpt(text({(*pair)[0], ",", (*pair)[1]})),
                       " may be one number or two; pass {.decimal = ','} for one, or '.' for two"});
    return best;
  }

  /// If each row of several cells could be one number.
  static Row const* first_lone_decimal_comma(Sample const& sample) {
    Row const* pair = nullptr;
    std::string buffer;
    for (Row const& row : sample.rows) {
      if (row.size() == 1) continue;
      if (row.size() > 2 || read_cell(text({row[0], ",", row[1]}), ',', buffer).kind == kind::text) return nullptr;
      if (pair == nullptr) pair = &row;
    }
    return pair;
  }

  /// np.savetxt writes its header as a comment.
  [[nodiscard]] Cells commented_names(Sample const& sample, Row const& first) const {
    auto const last = std::find_if(sample.comments.rbegin(), sample.comments.rend(),
                                   [&](Row const& row) { return row.begin < first.begin; });
    if (last == sample.comments.rend()) return {};
    Cells cells = cells_of(*last);
    cells[0].erase(0, cells[0].find_first_not_of("# "));
    if (cells[0].empty() && dialect.separator == ' ') cells.erase(cells.begin());
    return cells.size() == sample.width ? cells : Cells{};
  }

  void name_columns(std::vector<bool> const& is_used, Cells given) {
    has_header = !given.empty();
    if (has_header && given.size() + 1 == is_used.size() && is_used.back()) given.insert(given.begin(), "");
    given.resize(std::max(given.size(), is_used.size()));
    std::map<std::string, int64_t> copies;
    for (std::size_t j = 0; j < given.size(); ++j) {
      std::string name = !given[j].empty() ? given[j] : text({has_header ? "Unnamed: " : "", j});
      if (name.starts_with('\'') && needs_apostrophe(name.substr(1))) name.erase(0, 1);
      for (std::string const first = name; !places_.emplace(name, j).second;)
        name = text({first, ".", ++copies[first]});
      names.push_back(name);
      is_named.push_back(!given[j].empty());
      if (is_named[j] || (j < is_used.size() && is_used[j])) least_width = j + 1;
    }
  }

  FileContext context_;
  std::map<std::string, std::size_t> places_;
  bool has_comments_ = false;
};

}  // namespace detail::csv
}  // namespace tenet
