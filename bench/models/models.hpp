// Forward and backward through each kind of layer, and whole training steps, against libtorch.
#pragma once

#include "harness/trial.hpp"

namespace bench {

std::vector<Case> tenet_layers();
std::vector<Case> libtorch_layers();

std::vector<Case> tenet_steps();
std::vector<Case> libtorch_steps();

}  // namespace bench
