// Built twice, with THIS_UNIT and OTHER_UNIT swapped.
#include <cstdint>
#include <string_view>
#include <tenet/tenet.hpp>
#include <utility>

using namespace tenet;

namespace OTHER_UNIT {
float doubled_sum(Tensor<f32>&& given);
}

namespace THIS_UNIT {

std::string_view kernels() { return instruction_set(); }

/// Doubles, sums and frees a tensor that the other unit made. It goes through members, which both units name alike.
float doubled_sum(Tensor<f32>&& given) {
  Tensor<f32> owned = std::move(given);
  owned *= 2;
  Tensor<f32> const copy = exp(owned - 2) * owned.clone();
  owned.copy_(copy);
  return owned.sum().item();
}

float hand_over_ones(std::int64_t count) { return OTHER_UNIT::doubled_sum(ones({count})); }

}  // namespace THIS_UNIT
