// Races of tenet against itself: the first lane goes the plain way, and the second another.
#pragma once

#include <vector>

#include "harness/race.hpp"

namespace bench {

std::vector<Race> static_shape_overheads();
std::vector<Race> any_tensor_overheads();
std::vector<Race> small_weight_overheads();
std::vector<Race> plain_loop_overheads();
// `jacobian` against derivatives written by hand.
std::vector<Race> jacobian_overheads();

}  // namespace bench
