// Lloyd's k-means. The points are a tensor, or a Sharded one whose rows lie on several processes.
#pragma once
#include <tenet/tenet.hpp>

namespace lloyd {

using namespace tenet;
using namespace tenet::indexing;

constexpr int max_steps = 1000;

template <ScalarType S> struct Clusters {
  Tensor<S> centres;
  IndexTensor sizes{};
  double inertia = 0;
  int steps = 0;
  bool settled = false;
};

/// All of a result, on this process.
template <class X> auto whole(X const& x) {
  if constexpr (TensorLike<X>) return x;
  else return x.full_tensor();
}

/// Starts from the first k points, and runs until no point moves.
template <ScalarType S> Clusters<S> kmeans(auto const& points, std::int64_t k, int most_steps = max_steps) {
  Clusters<S> result{.centres = whole(points[Slice{_, k}])};
  auto labels = full_like<i64>(points(_, 0), -1);
  while (!result.settled && result.steps < most_steps) {
    // One fused loop: the [points, k, features] difference is never stored.
    auto const [distance, nearest] = min(sum(square(points(_, newaxis) - result.centres), -1), 1);
    result.inertia = sum(distance.template to<f64>()).item();
    result.settled = equal(nearest, labels);
    labels = nearest;

    result.sizes = whole(index_add(zeros<i64>({k}), 0, labels, ones_like(labels)));
    // Added in f64, the centres do not depend on how the points are shared out.
    Tensor<f64> const totals = whole(index_add(zeros_like<f64>(result.centres), 0, labels, points.template to<f64>()));
    IndexTensor const counts = result.sizes(_, newaxis);
    // An empty cluster stays where it is.
    result.centres = where(counts > 0, (totals / counts).to<S>(), result.centres);
    ++result.steps;
  }
  return result;
}

}  // namespace lloyd
