// Tables to CSV and TSV files, in the fewest digits that read back to the same bits.
#pragma once
#include "../elements.hpp"
#include "../tensor_dict.hpp"
#include "cells.hpp"
#include "encodings.hpp"
#include "rows.hpp"

namespace tenet {

/// The parameter of `save_csv`: a tab if the file's name ends in .tsv, and otherwise a comma.
struct SaveCsvOptions {
  std::optional<char> separator{};
};

namespace detail::csv {

template <ScalarType S> void append_number(std::string& out, std::byte const* element) {
  auto const value = *reinterpret_cast<element_t<S> const*>(element);
  if constexpr (S == boolean) {
    out += value ? "True" : "False";
  } else if constexpr (!is_complex(S)) {
    char digits[32];
    std::string_view const spelt{
        digits, std::to_chars(digits, std::end(digits), static_cast<element_t<compute_dtype(S)>>(value)).ptr};
    out += spelt;
    // So that the column is read as floats again, and -0 keeps its sign.
    if (is_floating_point(S) && spelt.find_first_of(".en") == std::string_view::npos) out += ".0";
  }
}

struct SavedColumn {
  std::byte const* start;
  int64_t pitch;
  void (*append)(std::string&, std::byte const*) = nullptr;

  /// Column `j` of a matrix on the host, or a vector.
  SavedColumn(FileContext const& context, Layout const& x, int64_t j = 0)
      : start{x.data + j * x.strides.back() * itemsize(x.dtype)}, pitch{x.strides[0] * itemsize(x.dtype)} {
    if (is_complex(x.dtype)) context.refuse<DtypeError>({"a table holds no ", x.dtype, "; save its real and imag"});
    switch_dtype(x.dtype, [&]<ScalarType S>(DtypeTag<S>) { append = &append_number<S>; });
  }
};

inline char separator_for(FileContext const& context, SaveCsvOptions options) {
  char const separator = options.separator.value_or(context.path.extension() == ".tsv" ? '\t' : ',');
  if (std::string_view{",\t;| "}.find(separator) == std::string_view::npos)
    context.refuse<ValueError>({"the separator must be a comma, a tab, a semicolon, a bar or a space"});
  return separator;
}

inline std::string header_of(FileContext const& context, std::vector<std::string> const& names, char separator) {
  std::string line;
  for (std::string const& name : names) {
    if (name.find('\0') != std::string::npos || !as_utf8(name, "UTF-8"))
      context.refuse<ValueError>({"the name ", excerpt(name), " must be UTF-8, with no null byte"});
    std::string const cell = needs_apostrophe(name) ? '\'' + name : name;
    std::string quoted(2 * cell.size() + 2, '\0');
    quoted.resize(csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
    line += quoted + (&name == &names.back() ? '\n' : separator);
  }
  // Without the mark, Excel takes the letters for those of its own code page.
  bool const is_ascii = std::ranges::all_of(line, [](char letter) { return (letter & 0x80) == 0; });
  return text({is_ascii ? "" : byte_order_mark, line});
}

inline void write_table(FileContext const& context, std::string letters, std::vector<SavedColumn> const& columns,
                        int64_t rows, char separator) {
  if (columns.empty() || (rows == 0 && letters.empty()))
    context.refuse<ValueError>({"an empty table would not keep its shape; use save_npy"});
  OutputFile file{context};
  for (int64_t row = 0; row < rows; ++row) {
    for (SavedColumn const& column : columns) {
      column.append(letters, column.start + row * column.pitch);
      letters += separator;
    }
    letters.back() = '\n';
    if (letters.size() < 65536) continue;
    file.write(letters.data(), std::ssize(letters));
    letters.clear();
  }
  file.write(letters.data(), std::ssize(letters));
  file.commit();
}

}  // namespace detail::csv

namespace tenet_functions::inline TENET_TARGET {

/// Writes a matrix, or a vector as one column, without a header. A file at `path` is replaced only by a complete one.
template <TensorLike X> void save_csv(std::filesystem::path const& path, X const& x, SaveCsvOptions options = {}) {
  using namespace detail;
  if constexpr (!PoisonKind<X>) {
    FileContext const context{.operation = "save_csv", .path = path};
    Handle const values = values_on_host(x);
    if (values->rank() < 1 || values->rank() > 2)
      context.refuse<ShapeError>({"the shape ", values->sizes, " is no matrix or vector"});
    std::vector<csv::SavedColumn> columns;
    int64_t const width = values->rank() == 1 ? 1 : values->sizes[1];
    columns.reserve(to_size(width));
    for (int64_t j = 0; j < width; ++j) columns.emplace_back(context, *values, j);
    csv::write_table(context, {}, columns, values->sizes[0], csv::separator_for(context, options));
  }
}

/// Writes vectors of one length as columns, under their names.
template <Backend Host = CPU>
  requires(Host == CPU)
void save_csv(std::filesystem::path const& path, TensorDict const& table, SaveCsvOptions options = {}) {
  using namespace detail;
  FileContext const context{.operation = "save_csv", .path = path};
  check_nothing_is_lost(context, table);
  std::vector<Handle> held;
  std::vector<csv::SavedColumn> columns;
  for (auto const& [key, column] : table) {
    Handle const values = held.emplace_back(as_written<Host>(Access::handle(column)));
    if (values->rank() != 1 || values->numel != held[0]->numel)
      context.about(key).template refuse<ShapeError>(
          {"the columns must be vectors of one length, but it has shape ", values->sizes});
    columns.emplace_back(context.about(key), *values);
  }
  char const separator = csv::separator_for(context, options);
  csv::write_table(context, csv::header_of(context, table.keys(), separator), columns,
                   held.empty() ? 0 : held[0]->numel, separator);
}

}  // namespace tenet_functions::inline TENET_TARGET
}  // namespace tenet
