// Races of tenet against itself: the first lane uses plain Tensor<f32>, and the second another tensor type.
#pragma once

#include <vector>

#include "harness/race.hpp"

namespace bench {

std::vector<Race> static_shape_twins();
std::vector<Race> any_tensor_twins();
std::vector<Race> narrow_weight_twins();

}  // namespace bench
