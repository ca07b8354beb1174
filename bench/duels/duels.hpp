// Workloads on which tenet meets libtorch alone. Each list has the same rows for both.
#pragma once

#include <string>
#include <vector>

#include "harness/contestant.hpp"

namespace bench {

struct Duel {
  std::string name;
  std::vector<InputSpec> inputs;
  Entry entry;
  double tolerance = usual_tolerance;
};

// Single operations over dtypes, shapes and layouts.
std::vector<Duel> tenet_sweep();
std::vector<Duel> libtorch_sweep();

// Training steps and sparse tensors.
std::vector<Duel> tenet_programs();
std::vector<Duel> libtorch_programs();

}  // namespace bench
