// How a table lies in its text, judged by its first rows: the separator, the names, and where the values start.
#pragma once
#include <map>
#include <set>

#include "cells.hpp"
#include "encodings.hpp"
#include "rows.hpp"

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

/// The first rows, as one separator cuts them.
struct Sample {
  Dialect dialect;
  std::vector<Row> rows, comments;
  std::vector<std::vector<Kinds>> kinds;
  std::string fault;
  std::size_t width = 1;  // the most usual

  Sample(StoredInput const& input, Dialect tried, Stretch all) : dialect{tried} {
    RowReader reader{input, dialect, all};
    while (rows.size() + comments.size() < 2000 && (rows.size() < 8 || reader.rest().begin - all.begin < 1 << 18) &&
           reader.next())
      (reader.row.is_comment(dialect) ? comments : rows).push_back(reader.row);
    fault = reader.fault;
    std::map<std::size_t, std::size_t> counts;
    for (Row const& row : rows) {
      kinds.emplace_back();
      for (std::size_t j = 0; j < row.size(); ++j) kinds.back().push_back(kind_of(row[j]));
      ++counts[row.size()];
    }
    if (rows.empty() || (rows.back().size() == 1 && 2 * counts[1] >= rows.size())) return;
    counts[1] = 0;
    for (auto const& [size, count] : counts)
      if (count >= counts.at(width)) width = size;
  }

  /// The right separator gives the most rows of one width, and then the most numbers. Text has spaces by chance.
  [[nodiscard]] auto merit() const {
    std::size_t agreeing = 0, covered = 0;
    for (std::size_t i = 0; width > 1 && i < rows.size(); ++i) {
      if (rows[i].size() != width) continue;
      ++agreeing;
      for (std::size_t j = 0; j < width; ++j) covered += (kinds[i][j] & kind::number) != 0 ? rows[i][j].size() + 1 : 0;
    }
    return std::tuple{agreeing, covered > 0 && dialect.separator != ' ', covered};
  }
};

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
    if (!options.separator && !options.decimal) refuse_lone_decimal_commas(sample);
    find_numeric_columns(sample);

    std::optional<std::size_t> const header = !options.header   ? find_header(sample)
                                              : *options.header ? std::optional{fullest_of(sample, sample.rows.size())}
                                                                : std::nullopt;
    std::size_t const first = header ? *header + 1 : options.header ? 0 : count_titles(sample);
    first_rows.assign(sample.rows.begin() + static_cast<std::ptrdiff_t>(first), sample.rows.end());
    Row const& start = sample.rows[header.value_or(first)];
    values = {start.begin, values.end, start.line};
    if (header) {
      RowReader reader{input, dialect, values};
      reader.next();
      values = reader.rest();
    }
    name_columns(sample, header ? cells_of(sample.rows[*header]) : options.header ? Cells{} : commented_names(sample));
  }

 private:
  using Cells = std::vector<std::string>;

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
    std::size_t const first_end = start.find_first_of("\r\n"), after = start.find_first_not_of('\r', first_end);
    dialect.line_end =
        first_end != std::string::npos && (after == std::string::npos || start[after] != '\n') ? '\r' : '\n';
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
    return best;
  }

  /// A spreadsheet writes one column of decimal commas without any separator, and so without quotes.
  void refuse_lone_decimal_commas(Sample const& sample) const {
    Row const* pair = nullptr;
    bool has_lone_cell = false;
    for (std::size_t i = 0; i < sample.rows.size() && dialect.separator == ','; ++i) {
      Row const& row = sample.rows[i];
      std::string buffer;
      if (row.size() == 1) has_lone_cell = true;
      else if (row.size() > 2 || read_cell(text({row[0], ",", row[1]}), ',', buffer).kind == kind::text) return;
      else if (pair == nullptr) pair = &row;
    }
    if (pair != nullptr && has_lone_cell)
      context_.refuse({"line ", pair->line, ": ", excerpt(text({(*pair)[0], ",", (*pair)[1]})),
                       " may be one number or two; pass {.separator = ';'} for one, or ',' for two"});
  }

  /// By most of their cells, those of the first row aside.
  void find_numeric_columns(Sample const& sample) {
    std::vector<int64_t> balance(sample.width, 0);
    is_used_.assign(sample.width, false);
    is_numeric_ = is_used_;
    for (std::size_t i = 0; i < sample.rows.size(); ++i) {
      if (sample.rows[i].size() != sample.width) continue;
      for (std::size_t j = 0; j < sample.width; ++j) {
        Kinds const found = sample.kinds[i][j];
        is_used_[j] = is_used_[j] || found != kind::blank;
        // Titles and names come first, so later rows count for more.
        auto const weight = static_cast<int64_t>((i + 1) * (i + 1));
        balance[j] += found == kind::text ? -weight : found == kind::blank ? 0 : weight;
      }
    }
    for (std::size_t j = 0; j < sample.width; ++j) is_numeric_[j] = balance[j] > 0;
  }

  /// The cells of these kinds in the numeric columns of a row, which may lack its first cell.
  [[nodiscard]] std::size_t count_of(Sample const& sample, std::size_t i, Kinds wanted) const {
    std::size_t count = 0;
    for (std::size_t j = 0, shift = lacks_first_cell(sample, i) ? 1 : 0;
         j < sample.rows[i].size() && j + shift < sample.width; ++j)
      count += is_numeric_[j + shift] && (sample.kinds[i][j] & wanted) != 0 ? 1U : 0U;
    return count;
  }

  /// R's write.table gives the labels of the rows no name.
  [[nodiscard]] bool lacks_first_cell(Sample const& sample, std::size_t i) const {
    return sample.rows[i].size() + 1 == sample.width && is_used_.back() && i + 1 < sample.rows.size() &&
           (sample.width > 2 || !is_numeric_[0] || sample.rows[i + 1][0] == "1") &&
           filled(sample, i) + 1 == sample.width;
  }
  static std::size_t filled(Sample const& sample, std::size_t i) {
    return sample.rows[i].size() - to_size(std::ranges::count(sample.kinds[i], kind::blank));
  }
  /// Whether it has a cell for every column that has values.
  [[nodiscard]] bool spans_table(Sample const& sample, std::size_t i) const {
    std::size_t const used = to_size(is_used_.rend() - std::find(is_used_.rbegin(), is_used_.rend(), true));
    return sample.rows[i].size() >= used && (sample.rows[i].size() <= sample.width || i + 1 == sample.rows.size() ||
                                             sample.rows[i + 1].size() == sample.width);
  }

  /// The first of the fullest rows before `end`. A header may leave its first column unnamed, and then is as full.
  [[nodiscard]] std::size_t fullest_of(Sample const& sample, std::size_t end) const {
    std::size_t best = 0, most = 0;
    for (std::size_t i = 0; i < end; ++i) {
      bool const is_shifted = lacks_first_cell(sample, i);
      if (!is_shifted && !spans_table(sample, i)) continue;
      bool const is_unlabelled = is_shifted || (sample.kinds[i][0] == kind::blank && is_used_[0]);
      // A title may have more cells than the table only through its punctuation.
      std::size_t const cells = sample.rows[i].size() > sample.width && sample.kinds[i].back() != kind::blank
                                    ? 1
                                    : filled(sample, i) + (is_unlabelled ? 1 : 0);
      if (cells > most) std::tie(best, most) = std::pair{i, cells};
    }
    return best;
  }

  /// Whether its numbers count from 0 or are rising years, as names are, while those of the next row do not.
  [[nodiscard]] bool has_numbered_names(Sample const& sample, std::size_t i) const {
    auto const rises = [&](std::size_t row, bool are_years) {
      int64_t count = 0, last = are_years ? 1799 : -1;
      for (std::size_t j = 0; j < sample.rows[row].size(); ++j) {
        if ((sample.kinds[row][j] & kind::number) == 0) continue;
        int64_t value = 0;
        if (!parses_as(value, sample.rows[row][j]) || value <= last || value > (are_years ? 2200 : last + 1))
          return false;
        last = value;
        ++count;
      }
      return count > (!are_years && sample.kinds[row][0] == kind::blank ? 0 : 1);
    };
    bool const has_years = rises(i, true);
    if (i + 1 == sample.rows.size() || !(has_years || rises(i, false))) return false;
    Kinds const corner = sample.kinds[i][0];
    if ((corner & kind::number) != 0)
      return std::ranges::count(sample.kinds[i + 1], kind::real) == std::ssize(sample.kinds[i]);
    return has_years ? !rises(i + 1, true) : corner == kind::blank && sample.kinds[i + 1][0] != kind::blank;
  }

  [[noreturn]] void refuse_as_either(Row const& row) const {
    context_.refuse({"line ", row.line, ": it may hold names or values, from ", excerpt(readable(row[0])),
                     " on; pass {.header = true} or false"});
  }

  [[nodiscard]] std::optional<std::size_t> find_header(Sample const& sample) const {
    auto const is_values = [&](std::size_t i) { return count_of(sample, i, kind::text) == 0; };
    std::size_t const fullest = fullest_of(sample, sample.rows.size());
    if (std::ranges::count(is_numeric_, true) == 0) return fullest;
    // Text further down is a fault in the values, and no header.
    std::size_t end = 0;
    for (std::size_t seen = 0; end < sample.rows.size() && seen < 3; ++end) {
      bool const has_values =
          sample.rows[end].size() == sample.width && is_values(end) && count_of(sample, end, ~kind::blank) > 0;
      seen += has_values ? 1U : 0U;
      if (has_values && end >= fullest) seen = 3;
    }
    std::size_t at = fullest_of(sample, end);
    // A title as full as the header stands apart from it.
    for (std::size_t i = at + 1; i < end && !is_values(i - 1); ++i)
      if (sample.rows[i].line > sample.rows[i - 1].line + 1 && filled(sample, i) >= filled(sample, at) &&
          !is_values(i) && count_of(sample, i, kind::number) == 0)
        at = i;
    // A header may have fewer names than a row has values.
    for (std::size_t i = at; is_values(at) && !has_numbered_names(sample, at) && i-- > 0;)
      if (spans_table(sample, i) && filled(sample, i) > 1 && !is_values(i)) at = i;
    if (has_numbered_names(sample, at)) {
      if ((sample.kinds[at][0] & kind::number) != 0) refuse_as_either(sample.rows[at]);
      return at;
    }
    if (is_values(at)) return std::nullopt;
    if (count_of(sample, at, kind::number) > 0) refuse_as_either(sample.rows[at]);
    if (at > 0 && sample.rows[at - 1].line + 1 == sample.rows[at].line && is_values(at - 1) &&
        count_of(sample, at - 1, kind::number) > 0)
      refuse_as_either(sample.rows[at]);
    return at;
  }

  /// The rows above a table that has no header. One with a number in it is never passed over.
  [[nodiscard]] std::size_t count_titles(Sample const& sample) const {
    std::size_t i = 0;
    while (i + 1 < sample.rows.size() &&
           std::ranges::none_of(sample.kinds[i], [](Kinds found) { return (found & kind::number) != 0; }) &&
           (sample.rows[i].size() != sample.width || count_of(sample, i, kind::text) > 0))
      ++i;
    return i;
  }

  /// np.savetxt writes its header as a comment.
  [[nodiscard]] Cells commented_names(Sample const& sample) const {
    auto const last = std::find_if(sample.comments.rbegin(), sample.comments.rend(),
                                   [&](Row const& row) { return row.begin < values.begin; });
    if (last == sample.comments.rend()) return {};
    Cells cells = cells_of(*last);
    cells[0].erase(0, cells[0].find_first_not_of("# "));
    if (cells[0].empty() && dialect.separator == ' ') cells.erase(cells.begin());
    return cells.size() == sample.width ? cells : Cells{};
  }

  void name_columns(Sample const& sample, Cells given) {
    has_header = !given.empty();
    if (has_header && given.size() + 1 == sample.width && is_used_.back()) given.insert(given.begin(), "");
    given.resize(std::max(given.size(), sample.width));
    std::set<std::string> taken;
    std::map<std::string, int64_t> copies;
    for (std::size_t j = 0; j < given.size(); ++j) {
      std::string name = !given[j].empty() ? given[j] : text({has_header ? "Unnamed: " : "", j});
      if (name.starts_with('\'') && needs_apostrophe(name.substr(1))) name.erase(0, 1);
      for (std::string const first = name; !taken.insert(name).second;) name = text({first, ".", ++copies[first]});
      names.push_back(name);
      is_named.push_back(!given[j].empty());
      if (is_named[j] || (j < is_used_.size() && is_used_[j])) least_width = j + 1;
    }
  }

  FileContext context_;
  std::vector<bool> is_used_, is_numeric_;
};

}  // namespace detail::csv
}  // namespace tenet
