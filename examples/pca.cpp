// Projects the handwritten digits on their two principal axes, and draws each place's most common digit.
#include <iostream>
#include <tenet/any.hpp>
#include <tenet/linalg.hpp>
#include <tenet/npy.hpp>

using namespace tenet;
using namespace tenet::indexing;

namespace {

constexpr std::int64_t rows = 24, columns = 72, digits = 10;

/// Spreads values over the whole numbers below `count`.
IndexTensor cells(Tensor<f64> const& values, std::int64_t count) {
  return round((values - amin(values)) / (amax(values) - amin(values)) * (count - 1)).to<i64>();
}

}  // namespace

int main() try {
  Tensor<f64> const images = load_npy(EXAMPLE_DATA "/digits_images.npy").to<f64>();
  IndexTensor const labels = load_npy(EXAMPLE_DATA "/digits_labels.npy").to<i64>();

  auto const [variances, axes] = linalg::eigh(cov(images.t()));
  Tensor<f64> const leading = axes[":, -2:"_s];
  // An axis may point either way, so its largest element is made positive.
  Tensor<f64> const turned = leading * sign(gather(leading, 0, argmax(abs(leading), 0, keepdim)));
  Tensor<f64> const points = matmul(images - mean(images, 0), turned);

  IndexTensor const places = cells(-points(_, 0), rows) * columns + cells(points(_, 1), columns);
  auto const [counts, commonest] = max(
      bincount(places * digits + labels, {.minlength = rows * columns * digits}).reshape({rows, columns, digits}), -1);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column)
      std::cout << (counts(row, column) == 0 ? ' ' : static_cast<char>('0' + commonest(row, column)));
    std::cout << '\n';
  }
  Tensor<f64> const shares = 100 * variances / sum(variances);
  std::cout.precision(3);
  std::cout << "of the variance, " << shares(-1) << "% runs across and " << shares(-2) << "% up\n";
} catch (std::exception const& error) {
  std::cerr << "pca: " << error.what() << '\n';
  return 1;
}
