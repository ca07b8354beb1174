// Forward and backward through each kind of layer, and whole training steps, against libtorch.
#pragma once

#include "duels/duels.hpp"

namespace bench {

std::vector<Duel> tenet_layers();
std::vector<Duel> libtorch_layers();

std::vector<Duel> tenet_steps();
std::vector<Duel> libtorch_steps();

}  // namespace bench
