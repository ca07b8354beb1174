// DLPack on a device: nothing is copied, and memory changes hands only once tenet's work on it is done.
#include <catch2/catch_test_macros.hpp>
#include <tenet/cuda.hpp>
#include <tenet/dlpack.hpp>

#include "stall.hpp"

using namespace tenet;

namespace {

void fill_late(Tensor<f32, CUDA> x, float value) {
  test::stall();
  x.fill_(value);
}

/// Reads on the default stream, which does not wait for a CudaStream.
float first_element(DLTensor const& tensor) {
  float value = 0;
  cudaMemcpy(&value, tensor.data, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

}  // namespace

TEST_CASE("to_dlpack waits for the work on its tensor") {
  CudaStreamGuard const guard{CudaStream{}};
  Tensor<f32, CUDA> const x = zeros<f32, CUDA>({1000});
  fill_late(x, 3);
  DLManagedTensorVersioned* const lent = to_dlpack(x);
  CHECK(first_element(lent->dl_tensor) == 3);
  CHECK(lent->dl_tensor.device.device_type == kDLCUDA);
  CHECK(from_dlpack(lent).data() == x.data());
}

TEST_CASE("borrowed memory goes back only after the work on it") {
  CudaStreamGuard const guard{CudaStream{}};
  DLManagedTensor* const lent = to_dlpack<DLManagedTensor>(zeros<f32, CUDA>({1000}));
  float seen = 0;
  DLManagedTensor foreign{lent->dl_tensor, &seen, [](DLManagedTensor* self) {
                            *static_cast<float*>(self->manager_ctx) = first_element(self->dl_tensor);
                          }};
  fill_late(from_dlpack(&foreign).as<f32, CUDA>(), 5);
  CHECK(seen == 5);
  lent->deleter(lent);
}
