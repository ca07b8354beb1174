// Fitting and resampling.
#include "harness.hpp"

namespace programs {
namespace {

T kmeans(int steps, T x, T centres) {
  auto k = centres.size(0);
  for (int t = 0; t < steps; ++t) {
    I nearest = square(x(_, newaxis) - centres).sum(2).argmin(1);
    T members = (nearest == arange(k)(_, newaxis)).to<f64>();
    centres.copy_(matmul(members, x) / members.sum(1)(_, newaxis));
  }
  return centres;
}

T bootstrap(T x, T y, I draws) {
  T a = x[draws], b = y[draws];
  a -= a.mean(1, keepdim);
  b -= b.mean(1, keepdim);
  return sort((a * b).sum(1) / sqrt(square(a).sum(1) * square(b).sum(1))).values;
}

T logistic(int steps, T x, T y, T w, double rate) {
  for (int t = 0; t < steps; ++t) {
    T p = 1 / (1 + exp(-matmul(x, w)));
    w -= rate * matmul(p - y, x) / y.size(0);
  }
  return w;
}

I viterbi(T moves, T emissions, I seen) {
  auto n = seen.size(0);
  T score = emissions[seen(0)].clone();
  I came_from = zeros<i64>({n, moves.size(0)}), path = zeros<i64>({n});
  for (Int t = 1; t < n; ++t) {
    T options = score + moves;
    came_from[t] = options.argmax(1);
    score = options.amax(1) + emissions[seen(t)];
  }
  path(-1) = score.argmax();
  for (Int t = n - 1; t > 0; --t) path(t - 1) = came_from(t, path(t));
  return path;
}

}  // namespace

void race_statistics() {
  RACE(kmeans, 10, noise({5000, 8}, 1), noise({12, 8}, 2));
  RACE(bootstrap, noise({200}, 1), noise({200}, 2), noise_int({2000, 200}, 3, 200));
  RACE(logistic, 50, noise({2000, 20}, 1), noise({2000}, 2), noise({20}, 3), 0.5);
  RACE(viterbi, noise({12, 12}, 1), noise({20, 12}, 2), noise_int({2000}, 3, 20));
}

}  // namespace programs
