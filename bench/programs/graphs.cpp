// Graphs, as lists of edges.
#include "harness.hpp"

namespace programs {
namespace {

T pagerank(int steps, I from, I to, T rank, double damping) {
  auto n = rank.size(0);
  I degree = maximum(bincount(from, {.minlength = n}), 1);
  for (int t = 0; t < steps; ++t)
    rank.copy_(damping * bincount(to, (rank / degree)[from], {.minlength = n}) + (1 - damping) * rank.mean());
  return rank;
}

I breadth_first(I from, I to, Int n) {
  I depth = full<i64>({n}, -1);
  depth(0) = 0;
  for (Int level = 0;; ++level) {
    I reached = to[depth[from] == level];
    reached = reached[depth[reached] < 0];
    if (reached.numel() == 0) return depth;
    depth[reached] = level + 1;
  }
}

}  // namespace

void race_graphs() {
  RACE(pagerank, 20, noise_int({100000}, 1, 10000), noise_int({100000}, 2, 10000), noise({10000}, 3), 0.85);
  RACE(breadth_first, noise_int({100000}, 1, 20000), noise_int({100000}, 2, 20000), 20000);
}

}  // namespace programs
