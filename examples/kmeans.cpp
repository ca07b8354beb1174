// Lloyd's k-means on the handwritten digits, or on the rows of a matrix: kmeans [FILE.npy K]
#include <charconv>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <tenet/any.hpp>
#include <tenet/npy.hpp>

using namespace tenet;

namespace {

constexpr int max_steps = 1000;

template <ScalarType S> struct Clusters {
  Tensor<S> centres;
  IndexTensor sizes{};
  double inertia = 0;
  int steps = 0;
  bool settled = false;
};

/// Starts from the first k points, and runs until no point moves.
template <ScalarType S> Clusters<S> kmeans(Tensor<S> const& points, std::int64_t k) {
  Clusters<S> result{.centres = points.narrow(0, 0, k)};
  IndexTensor labels = full({points.size(0)}, -1);
  while (!result.settled && result.steps < max_steps) {
    // One fused loop: the [points, k, features] difference is never stored.
    auto const [distance, nearest] = min(sum(square(points.unsqueeze(1) - result.centres), -1), 1);
    result.inertia = sum(distance).item();
    result.settled = equal(nearest, labels);
    labels = nearest;

    result.sizes = index_add(zeros<i64>({k}), 0, labels, ones_like(labels));
    Tensor<S> const totals = index_add(zeros_like(result.centres), 0, labels, points);
    IndexTensor const counts = result.sizes.unsqueeze(1);
    result.centres = where(counts > 0, totals / counts, result.centres);  // an empty cluster stays where it is
    ++result.steps;
  }
  return result;
}

template <ScalarType S> Tensor<S> cluster_and_report(Tensor<S> const& points, std::int64_t k) {
  if (!all(isfinite(points)).item()) throw ValueError{"the matrix holds NaN or infinite values"};
  auto const start = std::chrono::steady_clock::now();
  Clusters<S> const result = kmeans(points, k);
  std::chrono::duration<double, std::milli> const time = std::chrono::steady_clock::now() - start;
  if (!std::isfinite(result.inertia)) throw ValueError{"the squared distances overflow; scale the matrix down"};

  std::cout << points.size(0) << " points of " << points.size(1) << " features, " << k << " clusters, "
            << (result.settled ? "settled" : "still moving") << " after " << result.steps << " steps\n"
            << "inertia " << result.inertia << "\ncluster sizes";
  for (std::int64_t const size : result.sizes.to_vector()) std::cout << ' ' << size;
  std::cout << "\ntime " << std::fixed << std::setprecision(1) << time.count() << " ms (" << instruction_set()
            << ", threads: " << thread_count() << ")\n";
  return result.centres;
}

/// Draws 8x8 images of values in [0, 1], five to a row.
void draw(Tensor<f32> const& images) {
  constexpr std::string_view shades = " .:-=+*#%@";
  IndexTensor const levels = round(images * (shades.size() - 1)).to<i64>().reshape({-1, 5, 8, 8});
  for (std::int64_t line = 0; line < levels.size(0) * 8; ++line) {
    if (line % 8 == 0) std::cout << '\n';
    for (std::int64_t const level : levels.index(line / 8, Slice{}, line % 8).to_vector())
      std::cout << std::string(2, shades[static_cast<std::size_t>(level)]);
    std::cout << '\n';
  }
}

void cluster_file(char const* path, std::string_view count) {
  AnyTensor const matrix = load_npy(path);
  if (matrix.dim() != 2 || matrix.numel() == 0 || matrix.is_complex()) {
    std::ostringstream message;
    message << path << " must hold a real matrix with a point in each row, not " << matrix.dtype() << matrix.sizes();
    throw ValueError{message.str()};
  }
  std::int64_t k = 0;
  auto const parsed = std::from_chars(count.data(), count.data() + count.size(), k);
  if (parsed.ptr != count.data() + count.size() || k < 1 || k > matrix.size(0))
    throw ValueError{"K must be a whole number from 1 to " + std::to_string(matrix.size(0)) + ", the number of rows"};

  // f32 is exact for itself and for the narrower dtypes.
  if (matrix.dtype() == f32 || itemsize(matrix.dtype()) < 4) cluster_and_report(matrix.to<f32>().contiguous(), k);
  else cluster_and_report(matrix.to<f64>().contiguous(), k);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 1) draw(cluster_and_report<f32>(load_npy<u8>(EXAMPLE_DATA "/digits_images.npy") / 16, 10));
  else if (argc == 3) cluster_file(argv[1], argv[2]);
  else throw ValueError{"give no arguments for the digits, or FILE.npy K for your own matrix"};
} catch (std::exception const& error) {
  std::cerr << "kmeans: " << error.what() << '\n';
  return 1;
}
