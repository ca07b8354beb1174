// Built twice, by nvcc and by the host's compiler, with THIS_UNIT and OTHER_UNIT swapped.
#include <string>
#include <tenet/any.hpp>
#include <utility>

using namespace tenet;

namespace OTHER_UNIT {
float doubled_sum(Tensor<f32>&& given);
std::string negated(AnyTensor&& given);
}  // namespace OTHER_UNIT

namespace THIS_UNIT {

std::string_view kernels() { return instruction_set(); }

/// Doubles, sums and frees a tensor that the other unit made. It goes through members, which both units name alike.
float doubled_sum(Tensor<f32>&& given) {
  Tensor<f32> owned = std::move(given);
  owned *= 2;
  return owned.sum().item();
}

float hand_over_ones() { return OTHER_UNIT::doubled_sum(ones({67})); }

/// The negation of a tensor's element, or the error that stopped it. The tensor is freed here.
std::string negated(AnyTensor&& given) try {
  AnyTensor const owned = std::move(given);
  return std::to_string(fused<f32>([](auto const& x) { return -x; }, owned).item<int>());
} catch (DeviceError const& error) {
  return error.what();
}

/// What this unit and then the other say to a CUDA tensor that is made here.
std::string hand_over_cuda_tensor() try {
  AnyTensor x = AnyTensor{ones({1})}.to(CUDA);
  std::string const here = negated(AnyTensor{x});
  return here + ", " + OTHER_UNIT::negated(std::move(x));
} catch (DeviceError const& error) {
  return error.what();
}

}  // namespace THIS_UNIT
