// The command line of k-means, and what it prints.
#pragma once
#include <charconv>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <tenet/any.hpp>

#include "lloyd.hpp"

namespace lloyd {

template <ScalarType S> Tensor<S> cluster_and_report(auto const& points, std::int64_t k, std::ostream& out) {
  if (!all(isfinite(points)).item()) throw ValueError{"the matrix holds NaN or infinite values"};
  auto const start = std::chrono::steady_clock::now();
  Clusters<S> const result = kmeans<S>(points, k);
  std::chrono::duration<double, std::milli> const time = std::chrono::steady_clock::now() - start;
  if (!std::isfinite(result.inertia)) throw ValueError{"the squared distances overflow; scale the matrix down"};

  out << points.size(0) << " points of " << points.size(1) << " features, " << k << " clusters, "
      << (result.settled ? "settled" : "still moving") << " after " << result.steps << " steps\n"
      << "inertia " << result.inertia << "\ncluster sizes";
  for (std::int64_t const size : result.sizes.to_vector()) out << ' ' << size;
  out << "\ntime " << std::fixed << std::setprecision(1) << time.count() << " ms (" << instruction_set()
      << ", threads: " << thread_count() << ")\n";
  return result.centres;
}

/// Draws 8x8 images of values in [0, 1], five to a row.
inline void draw(Tensor<f32> const& images, std::ostream& out) {
  constexpr std::string_view shades = " .:-=+*#%@";
  IndexTensor const levels = round(images * (shades.size() - 1)).to<i64>().reshape({-1, 5, 8, 8});
  for (std::int64_t line = 0; line < levels.size(0) * 8; ++line) {
    if (line % 8 == 0) out << '\n';
    for (std::int64_t const level : levels(line / 8, _, line % 8).to_vector())
      out << std::string(2, shades[static_cast<std::size_t>(level)]);
    out << '\n';
  }
}

void cluster_matrix(auto const& matrix, char const* path, std::string_view count, std::ostream& out) {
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
  if (matrix.dtype() == f32 || itemsize(matrix.dtype()) < 4)
    cluster_and_report<f32>(matrix.template to<f32>().contiguous(), k, out);
  else cluster_and_report<f64>(matrix.template to<f64>().contiguous(), k, out);
}

/// `load(path)` gives the matrix in a file.
void run(int argc, char** argv, auto const& load, std::ostream& out) {
  if (argc == 1) {
    auto const digits = load(EXAMPLE_DATA "/digits_images.npy").template to<f32>();
    draw(cluster_and_report<f32>((digits / 16).eval(), 10, out), out);
  } else if (argc == 3) {
    cluster_matrix(load(argv[1]), argv[1], argv[2], out);
  } else {
    throw ValueError{"give no arguments for the digits, or FILE.npy K or FILE.csv K for your own points"};
  }
}

}  // namespace lloyd
