#include <tenet/cuda.hpp>

// With no GPU, the right result is a DeviceError.
int main() {
  using namespace tenet;
  try {
    return matmul(ones<f32, CUDA>({2, 3}), ones<f32, CUDA>({3, 1})).to<CPU>()(1, 0) == 3 ? 0 : 1;
  } catch (DeviceError const&) {
    return cuda_device_count() == 0 ? 0 : 1;
  }
}
