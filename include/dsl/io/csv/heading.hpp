// Which of a table's first rows are titles, and which one holds the names. A row of values is never passed over.
#pragma once
#include <span>

#include "encodings.hpp"
#include "sample.hpp"

namespace tenet::detail::csv {

class Heading {
 public:
  std::vector<bool> is_used;  // by column

  Heading(FileContext const& context, Sample const& sample)
      : is_used(sample.width),
        context_{context},
        rows_{sample.rows},
        kinds_{sample.kinds},
        width_{sample.width},
        is_numeric_(width_) {
    for (std::size_t j = 0; j < width_; ++j) {
      int64_t balance = 0;
      for (std::size_t i = 0; i < rows_.size(); ++i) {
        if (rows_[i].size() != width_ || kinds_[i][j] == kind::blank) continue;
        is_used[j] = true;
        // Titles and names come first, so later rows count for more.
        balance += static_cast<int64_t>((i + 1) * (i + 1)) * (kinds_[i][j] == kind::text ? -1 : 1);
      }
      is_numeric_[j] = balance > 0;
    }
  }

  /// The row with words above the most columns of numbers, before those start.
  [[nodiscard]] std::optional<std::size_t> worded_header() const {
    if (std::ranges::count(is_numeric_, true) == 0) return fullest_row();
    std::optional<std::size_t> best;
    bool follows_remark = false;
    for (std::size_t i = 0; i < rows_.size() && (!has_values(i) || is_remark(i)); ++i) {
      follows_remark = follows_remark || has_values(i);
      if (!fits(i) || count_of(i, kind::text) == 0 || (follows_remark && !follows_gap(i))) continue;
      // A title with as many words is much shorter, or stands apart.
      if (!best || (has_words(i) && (named(i) > named(*best) ||
                                     (named(i) == named(*best) && (follows_gap(i) || filled(i) >= 2 * filled(*best))))))
        best = i;
    }
    return best;
  }

  /// It refuses a row that may be either.
  [[nodiscard]] std::optional<std::size_t> header() const {
    std::optional<std::size_t> const worded = worded_header();
    std::size_t const at = worded.value_or(title_count());
    if (has_numbered_names(at)) return at;
    if (!worded && stands_apart(at)) refuse_as_either(at);
    if (!worded) return worded;
    if (count_of(at, kind::number) > 0) refuse_as_either(at);
    if (at + 1 < rows_.size() && has_words(at + 1) &&
        count_of(at + 1, kind::text) == to_size(std::ranges::count(is_numeric_, true)))
      context_.refuse({"the lines ", rows_[at].line, " and ", rows_[at + 1].line,
                       " both have words above all the numbers; ",
                       "if the second is the header, pass {.skip_rows = ", rows_[at + 1].line - 1, "}"});
    return worded;
  }

  /// The rows above a table that has no words for names.
  [[nodiscard]] std::size_t title_count() const {
    std::size_t i = 0;
    while (i + 1 < rows_.size() && rows_[i].size() != width_ &&
           std::ranges::none_of(kinds_[i], [](Kinds found) { return (found & kind::number) != 0; }))
      ++i;
    return i;
  }

 private:
  [[noreturn]] void refuse_as_either(std::size_t i) const {
    context_.refuse({"line ", rows_[i].line, ": it may hold names or values, from ", excerpt(readable(rows_[i][0])),
                     " on; pass {.header = true} or false"});
  }

  [[nodiscard]] std::size_t filled(std::size_t i) const {
    return rows_[i].size() - to_size(std::ranges::count(kinds_[i], kind::blank));
  }
  [[nodiscard]] bool follows_gap(std::size_t i) const { return i > 0 && rows_[i].line > rows_[i - 1].line + 1; }

  /// R's write.table gives the labels of the rows no name. One bare word above two columns is rather a title.
  [[nodiscard]] bool lacks_first_cell(std::size_t i) const {
    return rows_[i].size() + 1 == width_ && filled(i) + 1 == width_ && is_used.back() &&
           (width_ > 2 || rows_[i].first_letter == '"');
  }
  /// Whether its cells stand above the columns, blank ones at the end aside.
  [[nodiscard]] bool fits(std::size_t i) const {
    std::size_t const size = rows_[i].size(),
                      used = to_size(is_used.rend() - std::find(is_used.rbegin(), is_used.rend(), true));
    return lacks_first_cell(i) || (size >= used && (size <= width_ || kinds_[i].back() == kind::blank));
  }

  /// The cells of these kinds in the columns of numbers.
  [[nodiscard]] std::size_t count_of(std::size_t i, Kinds wanted) const {
    std::size_t count = 0;
    for (std::size_t j = 0, shift = lacks_first_cell(i) ? 1 : 0; j < rows_[i].size() && j + shift < width_; ++j)
      count += is_numeric_[j + shift] && (kinds_[i][j] & wanted) != 0 ? 1U : 0U;
    return count;
  }
  /// The labels of the rows need no name.
  [[nodiscard]] std::size_t named(std::size_t i) const {
    return count_of(i, kind::text) + (is_numeric_[0] && (lacks_first_cell(i) || kinds_[i][0] == kind::blank) ? 1 : 0);
  }

  [[nodiscard]] bool has_values(std::size_t i) const {
    return rows_[i].size() == width_ && count_of(i, kind::text) == 0 && count_of(i, ~kind::blank) > 0;
  }
  /// Such as "Plot, 4" above a wider table.
  [[nodiscard]] bool is_remark(std::size_t i) const {
    return filled(i) == 2 && kinds_[i][0] == kind::text && std::ranges::count(is_used, true) > 2;
  }
  /// Unlike a row of dashes, or one with a number.
  [[nodiscard]] bool has_words(std::size_t i) const {
    for (std::size_t j = 0; j < std::min(rows_[i].size(), width_); ++j)
      if (is_numeric_[j] && kinds_[i][j] == kind::text &&
          rows_[i][j].find_first_not_of("-?.*/ ") == std::string_view::npos)
        return false;
    return count_of(i, kind::text) > 0 && count_of(i, ~(kind::text | kind::blank)) == 0;
  }

  [[nodiscard]] std::size_t fullest_row() const {
    std::size_t best = title_count();
    while (best + 1 < rows_.size() && filled(best) == 1 && filled(best + 1) > 1) ++best;
    return best;
  }

  /// The integers in a row, if it has no other numbers.
  [[nodiscard]] std::vector<int64_t> integers_in(std::size_t i) const {
    std::vector<int64_t> found;
    for (std::size_t j = 0; j < rows_[i].size(); ++j)
      if ((kinds_[i][j] & kind::number) != 0 && !parses_as(found.emplace_back(), rows_[i][j])) return {};
    return found;
  }
  [[nodiscard]] std::size_t columns_with_reals_below(std::size_t i) const {
    std::size_t count = 0;
    for (std::size_t j = 0; j < rows_[i].size(); ++j) {
      auto const is_real = [j](std::vector<Kinds> const& row) { return j < row.size() && row[j] == kind::real; };
      count += std::any_of(kinds_.begin() + static_cast<std::ptrdiff_t>(i) + 1, kinds_.end(), is_real) ? 1U : 0U;
    }
    return count;
  }

  /// Years beside a label are names, and so is pandas' count from 0 beside its blank corner. Other integers in order
  /// above reals may be.
  [[nodiscard]] bool has_numbered_names(std::size_t i) const {
    std::vector<int64_t> const numbers = integers_in(i);
    auto const are_years = [](std::vector<int64_t> const& all) {
      return !all.empty() && std::ranges::min(all) >= 1800 && std::ranges::max(all) <= 2200;
    };
    bool const rises = std::ranges::adjacent_find(numbers, std::greater_equal{}) == numbers.end();
    if (numbers.empty() || i + 1 == rows_.size() ||
        !(rises || std::ranges::adjacent_find(numbers, std::less_equal{}) == numbers.end()))
      return false;
    bool const counts = rises && numbers[0] == 0 && numbers.back() + 1 == std::ssize(numbers),
               are_over_reals = columns_with_reals_below(i) >= numbers.size();
    if ((kinds_[i][0] & kind::number) != 0) {
      if (counts ? columns_with_reals_below(i) > 0 : are_years(numbers) && are_over_reals) refuse_as_either(i);
      return false;
    }
    if (counts && kinds_[i][0] == kind::blank) return kinds_[i + 1][0] != kind::blank;
    if (are_years(numbers) && (are_over_reals || (numbers.size() > 1 && !are_years(integers_in(i + 1))))) return true;
    if (are_over_reals && numbers.size() > 2) refuse_as_either(i);
    return false;
  }

  /// Whether a row of labels and numbers is so unlike those below that it may name them, as in `day,101,205`,
  /// `group,0.25,0.5,0.75` or `400.5,401.5,class`.
  [[nodiscard]] bool stands_apart(std::size_t i) const {
    if (i + 1 >= rows_.size() || rows_[i].size() != width_) return false;
    bool has_own_label = false, is_far_off = true;
    for (std::size_t j = 0; j < width_; ++j) {
      if (!is_used[j]) continue;
      std::string_view const own = rows_[i][j];
      std::span const below = std::span{rows_}.subspan(i + 1);
      if (is_numeric_[j]) {
        is_far_off = is_far_off && lies_far_off(own, below, j);
      } else if (std::ranges::none_of(below, [&](Row const& row) { return row[j] == own; })) {
        has_own_label = true;
        if (!has_digit(own) && std::ranges::all_of(below, [j](Row const& row) { return has_digit(row[j]); }))
          return true;
      }
    }
    std::vector<double> const steps = steps_in(i);
    auto const are_even = [](std::vector<double> const& all) {
      return all.size() > 1 &&
             std::ranges::all_of(all, [&](double step) { return std::abs(step - all[0]) < 1e-6 * std::abs(all[0]); });
    };
    bool const is_ordered = !steps.empty() && (std::ranges::min(steps) > 0 || std::ranges::max(steps) < 0),
               are_over_reals = integers_in(i).size() > 1 && columns_with_reals_below(i) >= integers_in(i).size();
    return has_own_label && is_ordered &&
           (is_far_off || are_over_reals || (are_even(steps) && !are_even(steps_in(i + 1))));
  }

  static bool has_digit(std::string_view cell) { return cell.find_first_of("0123456789") != std::string_view::npos; }

  /// Further from the numbers of its column than they are from each other.
  static bool lies_far_off(std::string_view cell, std::span<Row const> below, std::size_t column) {
    double const own = number_in(cell);
    double least = NAN, most = NAN;
    for (Row const& row : below) {
      least = std::fmin(least, number_in(row[column]));
      most = std::fmax(most, number_in(row[column]));
    }
    return below.size() > 1 && std::fmax(least - own, own - most) > most - least;
  }

  /// From each number of a row to the next.
  [[nodiscard]] std::vector<double> steps_in(std::size_t i) const {
    std::vector<double> steps;
    double before = NAN;
    for (std::size_t j = 0; j < width_; ++j) {
      double const number = number_in(rows_[i][j]);
      if (!is_numeric_[j] || std::isnan(number)) continue;
      if (!std::isnan(before)) steps.push_back(number - before);
      before = number;
    }
    return steps;
  }

  FileContext const& context_;
  std::vector<Row> const& rows_;
  std::vector<std::vector<Kinds>> const& kinds_;
  std::size_t width_;
  std::vector<bool> is_numeric_;
};

}  // namespace tenet::detail::csv
