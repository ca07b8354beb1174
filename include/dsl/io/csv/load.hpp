// Tables from CSV and TSV files.
#pragma once
#include <unordered_map>

#include "table.hpp"

namespace tenet {

/// A column of text as numbers: each row's place among the sorted `labels`, or -1 where it has a gap.
struct Categories {
  IndexTensor codes;
  std::vector<std::string> labels;
};

namespace detail::csv {

/// Gives `read(text)`, where that is in an encoding with ASCII's bytes.
auto with_text(FileContext const& context, LoadCsvOptions const& options, auto const& read) {
  InputFile file{context};
  if (options.skip_rows < 0 || (options.decimal && options.decimal != '.' && options.decimal != ',') ||
      (options.separator && std::string_view{"\"\r\n"}.find(*options.separator) != std::string_view::npos))
    context.refuse<ValueError>(
        {"skip_rows must not be negative, decimal must be '.' or ',', and the separator no quote or line end"});
  std::string const start = first_bytes(file);
  if (!start.starts_with("\xFF\xFE") && !start.starts_with("\xFE\xFF")) return read(file);
  std::optional<std::string> const letters = as_utf8(file.read_text(file.remaining(), "text"), "UTF-16");
  if (!letters) context.refuse({"it starts as UTF-16 does, but does not go on so"});
  return read(MemoryInput{context, std::as_bytes(std::span{*letters})});
}

inline std::vector<int64_t> read_codes(StoredInput const& input, LoadCsvOptions const& options,
                                       std::string const& column, std::vector<std::string>& labels) {
  Arrangement const arrangement{input, options};
  std::size_t const place = arrangement.place_of(column);
  RowReader reader{input, arrangement.dialect, arrangement.values};
  std::unordered_map<std::string, int64_t> spellings;  // each with the order in which it came
  std::vector<int64_t> codes;
  for (std::string cell; arrangement.next_values(reader);)
    codes.push_back(spellings.try_emplace(cell.assign(reader.row[place]), std::ssize(spellings)).first->second);
  if (!reader.fault.empty()) input.context().refuse({reader.fault});
  std::vector<std::pair<std::string, int64_t>> sorted;
  for (auto const& [cell, code] : spellings)
    if ((kind_of(cell) & kind::absent) == 0) sorted.emplace_back(readable(cell), code);
  std::ranges::sort(sorted);
  std::vector<int64_t> sorted_places(spellings.size(), -1);
  for (auto const& [label, code] : sorted) {
    if (labels.empty() || labels.back() != label) labels.push_back(label);
    sorted_places[to_size(code)] = std::ssize(labels) - 1;
  }
  for (int64_t& code : codes) code = sorted_places[to_size(code)];
  return codes;
}

}  // namespace detail::csv

namespace tenet_functions::inline TENET_TARGET {

/// A table's columns by name, as boolean, i64, u64 or f64; those with text are listed in `skipped()`.
template <Backend Host = CPU>
  requires(Host == CPU)
[[nodiscard]] TensorDict load_csv(std::filesystem::path const& path, LoadCsvOptions const& options = {}) {
  using namespace detail;
  return Access::adopt<TensorDict>(csv::with_text(
      {.operation = "load_csv", .path = path}, options,
      [&](StoredInput const& input) { return csv::Table<Host>{input, options, std::nullopt}.columns(); }));
}

/// A table as one matrix of dtype S; a cell that S cannot hold throws `FileError`.
template <ScalarType S>
[[nodiscard]] Tensor<S> load_csv(std::filesystem::path const& path, LoadCsvOptions const& options = {}) {
  static_assert(!is_complex(S), "tenet: a table holds real numbers; load its parts, and join them with complex()");
  using namespace detail;
  return Access::adopt<Tensor<S>>(
      csv::with_text({.operation = "load_csv", .path = path}, options, [&](StoredInput const& input) {
        return csv::Table<Tensor<S>::backend()>{input, options, csv::Element{S, &csv::store<real_dtype(S)>}}.matrix();
      }));
}

/// One column as categories, in the rows that `load_csv` gives.
template <Backend Host = CPU>
  requires(Host == CPU)
[[nodiscard]] Categories load_csv_categories(std::filesystem::path const& path, std::string const& column,
                                             LoadCsvOptions const& options = {}) {
  using namespace detail;
  std::vector<std::string> labels;
  std::vector<int64_t> const codes =
      csv::with_text({.operation = "load_csv_categories", .path = path}, options,
                     [&](StoredInput const& input) { return csv::read_codes(input, options, column, labels); });
  Handle const held = Kernels<Host>::allocate(i64, {std::ssize(codes)}, CPU);
  std::ranges::copy(codes, held->as<int64_t>());
  return {Access::adopt<IndexTensor>(held), std::move(labels)};
}

}  // namespace tenet_functions::inline TENET_TARGET
}  // namespace tenet
