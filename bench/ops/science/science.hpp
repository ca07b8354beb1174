// Workloads of linear algebra, Fourier transforms and statistics. Each list has the same rows for tenet and its peer.
#pragma once

#include "harness/trial.hpp"

namespace bench {

// Solvers on one LAPACK, and transforms.
std::vector<Case> tenet_dense();
std::vector<Case> numpy_dense();

std::vector<Case> tenet_statistics();
std::vector<Case> libtorch_statistics();

// Against compressed rows.
std::vector<Case> tenet_iterative();
std::vector<Case> eigen_iterative();

}  // namespace bench
