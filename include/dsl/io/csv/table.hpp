// The numbers in a table. The first rows give a plan, and threads read stretches of the file by it straight into
// the result. If later cells change the plan, they read it again.
#pragma once
#include <set>

#include "../tensor_dict.hpp"
#include "arrangement.hpp"
#include "survey.hpp"

namespace tenet::detail::csv {

using Store = bool (*)(std::byte* to, std::string_view digits);

/// The dtype of a matrix.
struct Element {
  ScalarType dtype;
  Store store;
};

/// What is done with a column's cells.
struct Use {
  enum Role : std::uint8_t { ignored, blank, own_tensor, in_matrix } role = ignored;
  ScalarType dtype = f64;
  Kinds expected = 0;
  friend bool operator==(Use const&, Use const&) = default;
};

struct Plan {
  char decimal;
  std::vector<Use> uses;
  friend bool operator==(Plan const&, Plan const&) = default;
};

/// Where a column's elements go.
struct Destination {
  std::size_t column;
  std::byte* start;
  int64_t pitch;
  Store store;
  Kinds expected;
  bool takes_what_it_holds;
};

/// One thread's share of the rows, and what it met there.
struct Portion {
  Stretch stretch;
  int64_t first_row = 0, room = 0, rows = 0;
  std::map<std::size_t, Survey> surprises{};
  std::string fault{}, misfit{};
  bool ends_within_quotes = false;
};

inline void read_portion(Portion& portion, StoredInput const& input, Arrangement const& arrangement, char decimal,
                         std::vector<Destination> const& destinations) {
  RowReader reader{input, arrangement.dialect, portion.stretch};
  std::string buffer;
  for (Row const& row = reader.row; arrangement.next_values(reader);) {
    if (portion.rows == portion.room) input.context().refuse({"the file changed while it was being read"});
    for (Destination const& to : destinations) {
      std::string_view const content = row[to.column];
      std::byte* const element = to.start + (portion.first_row + portion.rows) * to.pitch;
      if (to.takes_what_it_holds && to.store(element, decimal == '.' ? content : with_marks_swapped(content, buffer)))
        continue;
      Cell const cell = read_cell(content, decimal, buffer);
      bool const is_expected = (cell.kind & to.expected) != 0;
      if (is_expected && to.store != nullptr && !to.store(element, cell.digits) && portion.misfit.empty())
        portion.misfit = text({"column ", excerpt(arrangement.names[to.column]), ": line ", row.line, " holds ",
                               excerpt(readable(content))});
      if (!is_expected || (decimal == '.' && content.find(',') != std::string_view::npos))
        portion.surprises[to.column].see(row.line, content, buffer);
    }
    ++portion.rows;
  }
  portion.fault = reader.fault;
  portion.ends_within_quotes = reader.ends_within_quotes;
}

inline namespace TENET_TARGET {

template <Backend Host> class Table {
 public:
  /// With an element, the columns go into one matrix.
  Table(StoredInput const& input, LoadCsvOptions const& options, std::optional<Element> element)
      : input_{input},
        options_{options},
        element_{element},
        arrangement_{input, options},
        surveys_(arrangement_.names.size()) {
    choose_columns();
    std::string buffer;
    for (Row const& row : arrangement_.first_rows)
      for (std::size_t const j : chosen_) surveys_[j].see(row.line, row[j], buffer);
    cut_into_portions();
    do {
      plan_ = planned();
      // No later cell can make numbers of this.
      for (std::size_t const j : chosen_)
        if (surveys_[j].first_text('.') && surveys_[j].first_text(',')) refuse_if_needed(j);
      read();
    } while (planned() != plan_);
    if (std::string const doubt = DecimalMark{surveys_, arrangement_.dialect.separator}.doubt;
        !options.decimal && !doubt.empty())
      input.context().refuse({doubt, "; pass {.decimal = '.'} or ','"});
    for (std::size_t const j : chosen_) refuse_if_needed(j);
    for (Portion const& portion : portions_)
      if (!portion.misfit.empty())
        input.context().refuse({portion.misfit, ", which is no ", element ? element->dtype : f64});
  }

  [[nodiscard]] Handle matrix() const {
    if (plan_.uses[0].role == Use::own_tensor && !numbers_the_rows())
      input_.context().refuse(
          {"its first column has no name, and may be labels of the rows or values; choose with {.columns = {...}}, "
           "where it is ",
           excerpt(arrangement_.names[0])});
    return matrix_;
  }

  [[nodiscard]] DictContents columns() const {
    DictContents contents;
    for (std::size_t const j : chosen_) {
      std::string const cause =
          j == 0 && numbers_the_rows() ? "it only numbers the rows" : surveys_[j].why_skipped(plan_.decimal);
      if (!cause.empty()) contents.skipped.emplace(arrangement_.names[j], Skipped{input_.context(), cause});
      else if (plan_.uses[j].role == Use::own_tensor) contents.add(arrangement_.names[j], columns_[j]);
    }
    return contents;
  }

 private:
  void choose_columns() {
    for (std::size_t j = 0; options_.columns.empty() && j < arrangement_.names.size(); ++j) chosen_.push_back(j);
    std::set<std::string_view> taken;
    for (std::string const& name : options_.columns) {
      if (!taken.insert(name).second)
        input_.context().template refuse<ValueError>({"the column ", excerpt(name), " is asked for twice"});
      chosen_.push_back(arrangement_.place_of(name));
    }
  }

  /// As pandas and R write them unless they are told not to.
  [[nodiscard]] bool may_be_labels(std::size_t j) const {
    return j == 0 && arrangement_.has_header && !arrangement_.is_named[0] && options_.columns.empty();
  }
  [[nodiscard]] bool numbers_the_rows() const {
    if (!may_be_labels(0) || plan_.uses[0].role != Use::own_tensor || columns_[0]->dtype != i64) return false;
    int64_t const* const labels = columns_[0]->template as<int64_t>();
    for (int64_t row = 0; row < columns_[0]->numel; ++row)
      if (labels[row] != row + (labels[0] == 1 ? 1 : 0)) return false;
    return true;
  }

  void refuse_if_needed(std::size_t j) const {
    if (!element_ && options_.columns.empty()) return;
    Sighting const& found = surveys_[j].first_text(plan_.decimal);
    std::string const cause = element_ && !found ? "" : surveys_[j].why_skipped(plan_.decimal);
    if (!cause.empty())
      input_.context().refuse({"column ", excerpt(arrangement_.names[j]), ": ", cause,
                               options_.columns.empty() ? "; choose the others with {.columns = {...}}" : ""});
  }

  [[nodiscard]] Plan planned() const {
    Plan plan{options_.decimal.value_or(DecimalMark{surveys_, arrangement_.dialect.separator}.mark),
              std::vector<Use>(surveys_.size())};
    auto const has_values = [&](Survey const& survey) { return (survey.kinds(plan.decimal) & ~kind::blank) != 0; };
    auto const first = to_size(std::ranges::find_if(surveys_, has_values) - surveys_.begin()),
               end = to_size(surveys_.rend() - std::find_if(surveys_.rbegin(), surveys_.rend(), has_values));
    for (std::size_t const j : chosen_) {
      Survey const& survey = surveys_[j];
      // A margin, or a separator at the end of each line.
      if (options_.columns.empty() && !arrangement_.is_named[j] && !has_values(survey) &&
          (arrangement_.has_header || j < first || j >= end))
        plan.uses[j] = {Use::blank, f64, kind::blank};
      else if (element_ && !may_be_labels(j)) plan.uses[j] = {Use::in_matrix, element_->dtype, ~kind::text};
      // A later cell may show that large integers are among reals.
      else if (!survey.first_text(plan.decimal))
        plan.uses[j] = {Use::own_tensor, survey.dtype(plan.decimal), survey.expected(plan.decimal)};
    }
    return plan;
  }

  /// At the first line's end in each block. No row is shorter than its separators.
  void cut_into_portions() {
    constexpr int64_t block = int64_t{1} << 20;
    struct Ends {
      int64_t count = 0, first = 0;
    };
    Stretch const all = arrangement_.values;
    std::vector<Ends> blocks(to_size(ceil_div(all.end - all.begin, block)));
    auto const count_ends = [&](int64_t i) {
      std::string letters(to_size(smaller(block, all.end - all.begin - i * block)), '\0');
      input_.read_at(all.begin + i * block, reinterpret_cast<std::byte*>(letters.data()), std::ssize(letters));
      Ends& ends = blocks[to_size(i)];
      for (std::size_t at = 0; (at = letters.find(arrangement_.dialect.line_end, at) + 1) > 0;)
        if (ends.count++ == 0) ends.first = all.begin + i * block + static_cast<int64_t>(at);
    };
    Kernels<Host>::for_each(std::ssize(blocks), count_ends, {}, {}, block);
    portions_.push_back({all});
    int64_t line = all.first_line;
    for (Ends const& ends : blocks) {
      if (line > all.first_line && ends.count > 0) {
        portions_.back().stretch.end = ends.first;
        portions_.push_back({{ends.first, all.end, line + 1}});
      }
      line += ends.count;
    }
    end_line_ = line + 1;
  }

  std::vector<Destination> allocate() {
    int64_t rows = 0, width = 0;
    for (std::size_t i = 0; i < portions_.size(); ++i) {
      Stretch const stretch = portions_[i].stretch;
      int64_t const lines =
          (i + 1 < portions_.size() ? portions_[i + 1].stretch.first_line : end_line_) - stretch.first_line;
      portions_[i] = {
          stretch, rows,
          smaller(lines,
                  (stretch.end - stretch.begin) / larger(static_cast<int64_t>(arrangement_.least_width), 1) + 1)};
      rows += portions_[i].room;
    }
    for (Use const& use : plan_.uses) width += use.role == Use::in_matrix ? 1 : 0;
    columns_.assign(plan_.uses.size(), {});
    matrix_ = {};
    if (element_) matrix_ = Kernels<Host>::allocate(element_->dtype, {rows, width}, CPU);

    std::vector<Destination> destinations;
    int64_t place = 0;
    for (std::size_t const j : chosen_) {
      auto const [role, dtype, expected] = plan_.uses[j];
      int64_t const bytes = itemsize(dtype);
      if (role == Use::blank) destinations.push_back({j, nullptr, 0, nullptr, expected, false});
      if (role == Use::in_matrix && element_)
        destinations.push_back({j, matrix_->data + bytes * place++, bytes * width, element_->store, expected, true});
      if (role != Use::own_tensor) continue;
      columns_[j] = Kernels<Host>::allocate(dtype, {rows}, CPU);
      Store const own = dtype == boolean ? &store<boolean>
                        : dtype == i64   ? &store_integer<int64_t>
                        : dtype == u64   ? &store_integer<std::uint64_t>
                                         : &store<f64>;
      destinations.push_back({j, columns_[j]->data, bytes, own, expected, (expected & kind::large) != 0});
    }
    return destinations;
  }

  /// Unlike a matrix of integers, such a column does not take "1.0".
  template <class T> static bool store_integer(std::byte* to, std::string_view digits) {
    return parses_as(*reinterpret_cast<T*>(to), digits);
  }

  void read() {
    std::vector<Destination> const destinations = allocate();
    auto const read_one = [&](int64_t i) {
      read_portion(portions_[to_size(i)], input_, arrangement_, plan_.decimal, destinations);
    };
    Kernels<Host>::for_each(std::ssize(portions_), read_one, {}, {}, int64_t{1} << 24);
    for (Portion const& portion : portions_) {
      // A cut fell within a cell of several lines.
      if (portion.ends_within_quotes && &portion != &portions_.back()) {
        portions_ = {{arrangement_.values}};
        return read();
      }
      if (!portion.fault.empty()) input_.context().refuse({portion.fault});
    }
    for (Portion const& portion : portions_)
      for (auto const& [j, seen] : portion.surprises) surveys_[j].merge(seen);
    close_gaps(matrix_);
    for (Handle& column : columns_) close_gaps(column);
  }

  /// Empty lines leave a portion with fewer rows than it had room for.
  void close_gaps(Handle& x) const {
    if (!x) return;
    int64_t const pitch = product(x->sizes, 1, x->rank()) * itemsize(x->dtype);
    int64_t rows = 0;
    for (Portion const& portion : portions_) {
      if (rows < portion.first_row)
        std::memmove(x->data + rows * pitch, x->data + portion.first_row * pitch, to_size(portion.rows * pitch));
      rows += portion.rows;
    }
    x = x.view(replaced(x->sizes, 0, rows), x->strides);
  }

  StoredInput const& input_;
  LoadCsvOptions const& options_;
  std::optional<Element> element_;
  Arrangement arrangement_;
  std::vector<Survey> surveys_;
  std::vector<std::size_t> chosen_;
  std::vector<Portion> portions_;
  int64_t end_line_ = 0;
  Plan plan_{};
  Handle matrix_;
  std::vector<Handle> columns_;
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail::csv
