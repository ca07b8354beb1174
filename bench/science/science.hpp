// Workloads of linear algebra, Fourier transforms and statistics. Each list has the same rows for tenet and its peer.
#pragma once

#include "duels/duels.hpp"

namespace bench {

// Solvers on one LAPACK, and transforms.
std::vector<Duel> tenet_dense();
std::vector<Duel> numpy_dense();

std::vector<Duel> tenet_statistics();
std::vector<Duel> libtorch_statistics();

// Against compressed rows.
std::vector<Duel> tenet_iterative();
std::vector<Duel> eigen_iterative();

}  // namespace bench
