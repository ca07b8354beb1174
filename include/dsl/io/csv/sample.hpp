#pragma once
#include <map>
#include <tuple>

#include "cells.hpp"
#include "rows.hpp"

namespace tenet::detail::csv {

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

}  // namespace tenet::detail::csv
