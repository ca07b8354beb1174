// Workloads on small matrices, on which tenet meets Eigen's fixed sizes. Each list has the same rows for both.
#pragma once

#include "harness/trial.hpp"

namespace bench {

// One item after another, on one thread and in cache.
std::vector<Case> tenet_fixed();
std::vector<Case> eigen_fixed();

// `vmap` against a loop on the same threads.
std::vector<Case> tenet_bulk();
std::vector<Case> eigen_bulk();

}  // namespace bench
