// Workloads on small matrices, on which tenet meets Eigen's fixed sizes. Each list has the same rows for both.
#pragma once

#include "duels/duels.hpp"
#include "harness/race.hpp"

namespace bench {

// One item after another, on one thread and in cache.
std::vector<Duel> tenet_fixed();
std::vector<Duel> eigen_fixed();

// `vmap` against a loop on the same threads.
std::vector<Duel> tenet_bulk();
std::vector<Duel> eigen_bulk();

// `jacobian` against derivatives written by hand.
std::vector<Race> jacobian_twins();

}  // namespace bench
