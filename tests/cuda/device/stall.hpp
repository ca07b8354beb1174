#pragma once
#include <tenet/cuda.hpp>

namespace test {

static __global__ void spin(long long cycles) {
  for (long long const start = clock64(); clock64() - start < cycles;) {
  }
}

/// Keeps the current stream busy, so that work which does not wait for it would overtake it.
static void stall() { spin<<<1, 1, 0, tenet::CudaStream::current().native()>>>(50'000'000); }

}  // namespace test
