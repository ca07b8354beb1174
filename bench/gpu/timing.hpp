// Times work on the default stream. pytorch.py does it the same way.
#pragma once
#include <cuda_runtime_api.h>

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <vector>

namespace bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}

inline bool only_checks = false;

using Work = std::function<void()>;

/// Microseconds for each of several calls in a row.
inline double time_round(Work const& work) {
  constexpr int calls = 20;
  cudaEvent_t start = nullptr, stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  work();  // warms up, and keeps the device busy while the first timed call is on its way
  check(cudaEventRecord(start));
  for (int call = 0; call < calls; ++call) work();
  check(cudaEventRecord(stop));
  check(cudaEventSynchronize(stop));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return 1e3 * milliseconds / calls;
}

struct Times {
  double work, yardstick;
};

/// The median rounds of two implementations, which take turns so that both meet the same clocks.
inline Times race(Work const& work, Work const& yardstick) {
  if (only_checks) {
    work();
    yardstick();
    return {1, 1};
  }
  constexpr int rounds = 11;
  std::vector<double> first, second;
  for (int round = 0; round < rounds; ++round) {
    first.push_back(time_round(work));
    second.push_back(time_round(yardstick));
  }
  std::ranges::sort(first);
  std::ranges::sort(second);
  return {first[rounds / 2], second[rounds / 2]};
}

}  // namespace bench
