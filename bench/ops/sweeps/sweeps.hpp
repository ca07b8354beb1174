// Workloads on which tenet meets libtorch alone. Each list has the same rows for both.
#pragma once

#include <vector>

#include "harness/trial.hpp"

namespace bench {

// Single operations over dtypes, shapes and layouts.
std::vector<Case> tenet_layouts();
std::vector<Case> libtorch_layouts();

// Training steps and sparse tensors.
std::vector<Case> tenet_gradients_and_sparse();
std::vector<Case> libtorch_gradients_and_sparse();

}  // namespace bench
