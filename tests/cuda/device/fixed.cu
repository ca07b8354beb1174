// Fixed within a user's kernel.
#include <tenet/fixed.hpp>

#include "../kernels/agreement.hpp"

using namespace tenet;
using namespace test;

namespace {

using Mat3 = Fixed<f32, 3, 3>;

__host__ __device__ Mat3 mixed(Mat3 const& m, int row) {
  Mat3 result = matmul(m, m.t()) + Mat3::eye();
  result[row] += linalg::solve(result, clamp(m[0], -1, 1)) * vector_norm(m);
  result(0, 1) = sum(where(m > 0, softmax<1>(m), 0));
  return result + linalg::svd(m).S + einsum<"ij,jk">(m, m) + stack<0>(m[0][0], 1, argmax(m));
}

__global__ void mix(Mat3* all, int row) { all[threadIdx.x] = mixed(all[threadIdx.x], row); }

}  // namespace

TEST_CASE("a kernel computes on Fixed values as the host does") {
  RandomSource random{71};
  Tensor<f32, CPU, Shape<dyn, 3, 3>> const host = reals<f32>(random, {32, 3, 3}).clone();
  auto const device = host.to<CUDA>();
  mix<<<1, 32, 0, CudaStream::current().native()>>>(reinterpret_cast<Mat3*>(device.data()), 1);
  CHECK(same(device, vmap([](Mat3 const& m) { return mixed(m, 1); }, host), 1e-4));
}
