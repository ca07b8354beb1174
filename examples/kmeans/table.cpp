// The same k-means, on the rows of a table: kmeans_table FILE.csv K
#include <iostream>
#include <tenet/csv.hpp>

#include "report.hpp"

using namespace tenet;

namespace {

/// Takes the columns that are numbers, and says which others it leaves out.
Tensor<f64> load_points(char const* path) {
  TensorDict const table = load_csv(path);
  for (auto const& [name, cause] : table.skipped())
    std::cerr << "left out " << std::quoted(name) << ": " << cause << '\n';
  std::vector<Tensor<f64>> columns;
  for (auto const& [name, column] : table) {
    Tensor<f64> const values = columns.emplace_back(column.to<f64>());
    if (!all(isfinite(values)).item()) throw ValueError{"the column '" + name + "' has missing or infinite values"};
  }
  return stack(columns, 1);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw ValueError{"give FILE.csv K"};
  lloyd::run(argc, argv, load_points, std::cout);
} catch (std::exception const& error) {
  std::cerr << "kmeans: " << error.what() << '\n';
  return 1;
}
