// Errors, settings and sizes.
#include <tenet/autograd.hpp>

#include "../kernels/agreement.hpp"

using namespace tenet;
using namespace test;

namespace {

struct Halve {
  __host__ __device__ float operator()(float x) const { return x / 2; }
};

}  // namespace

TEST_CASE("a device that does not exist is refused") {
  Device const absent{CUDA, cuda_device_count()};
  CHECK(throws<DeviceError>([&] { return ones({1}).to<CUDA>(absent); }, {"there is no device"}));
  CHECK(throws<DeviceError>([&] { return CudaStream{absent}; }, {"there is no device"}));
  CHECK(throws<DeviceError>([&] { return CudaDeviceGuard{CPU}; }, {"not a CUDA device"}));
}

TEST_CASE("TF32 is off until allowed") {
  constexpr float needs_all_digits = 1 + 0x1p-15F;
  Tensor<f32, CUDA> const x = full<f32, CUDA>({512, 512}, needs_all_digits), identity = eye<f32, CUDA>(512);
  CHECK(matmul(x, identity)[0][0].item() == needs_all_digits);
  int generation = 0;
  REQUIRE(cudaDeviceGetAttribute(&generation, cudaDevAttrComputeCapabilityMajor, 0) == cudaSuccess);
  CHECK(!cuda_allow_tf32());
  set_cuda_allow_tf32(true);
  CHECK(cuda_allow_tf32());
  CHECK(matmul(x, identity)[0][0].item() == (generation >= 8 ? 1 : needs_all_digits));
  set_cuda_allow_tf32(false);
}

TEST_CASE("a user's memory and function take part in expressions") {
  float* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, 67 * sizeof(float)) == cudaSuccess);
  Tensor<f32, CUDA> x = from_blob<CUDA>(memory, {67}, cudaFree);
  x.fill_(3);
  CHECK(map(Halve{}, x).to_vector() == std::vector(67, 1.5F));
}

TEST_CASE("host memory is not taken for a device's") {
  int reaches = 0;
  REQUIRE(cudaDeviceGetAttribute(&reaches, cudaDevAttrPageableMemoryAccess, 0) == cudaSuccess);
  float elements[2]{};
  if (reaches == 0) CHECK(throws<DeviceError>([&] { return from_blob<CUDA>(elements, {2}); }, {"host memory"}));
}

TEST_CASE("deferred checks throw at the next wait, once, and reach no stray memory") {
  Tensor<f32, CUDA> x = arange<f32, CUDA>(6).reshape({3, 2});
  Tensor<i64, CUDA> const bad = tensor<i64, CUDA>({0, 1'000'000, 1}), zero = zeros<i64, CUDA>({3});
  CHECK(!cuda_defer_checks());
  set_cuda_defer_checks(true);
  CHECK(cuda_defer_checks());
  Tensor<f32, CUDA> const rows = embedding(bad, x);
  CHECK(throws<IndexError>([&] { return rows.to_vector(); }, {"embedding", "index 1000000", "size 3"}));
  CHECK(x[tensor<i64, CUDA>({-1})].to_vector() == std::vector{4.0F, 5.0F});
  x[bad] += 1;
  CHECK(throws<IndexError>([] { cuda_synchronize(); }, {"index 1000000"}));
  (void)scatter_reduce(x.flatten(), 0, bad, ones<f32, CUDA>({3}), "amax");
  CHECK(throws<IndexError>([] { cuda_synchronize(); }, {"scatter_reduce", "index 1000000"}));
  Parameter const logits{x};
  cross_entropy(logits, bad).backward();
  CHECK(throws<IndexError>([] { CudaStream::current().synchronize(); }, {"cross_entropy", "size 2"}));
  Tensor<i64, CUDA> const rest = bad % zero;
  CHECK(throws<ValueError>([&] { return sum(rest).item(); }, {"by zero"}));
  CHECK(sum(bad % 7).item() == 2);
  set_cuda_defer_checks(false);
  CHECK(throws<IndexError>([&] { return embedding(bad, x); }, {"index 1000000"}));
}

TEST_CASE("a product works while the program ends") {
  struct AtExit {
    ~AtExit() {
      try {
        if (matmul(ones<f32, CUDA>({2}), ones<f32, CUDA>({2, 2}))[0].item() != 2) std::_Exit(EXIT_FAILURE);
      } catch (DeviceError const&) {  // a real runtime may be gone by now
      }
    }
  };
  static AtExit const late;
  CHECK(matmul(ones<f32, CUDA>({2}), ones<f32, CUDA>({2, 2}))[0].item() == 2);
}

TEST_CASE("running out of memory leaves the device usable") {
  CHECK(throws<DeviceError>([] { return empty<u8, CUDA>({int64_t{1} << 42}); }, {"cannot get", "out of memory"}));
  CHECK(cudaGetLastError() == cudaSuccess);
  CHECK(sum(ones<f32, CUDA>({3})).item() == 3);
}

TEST_CASE("sums of ones keep growing past 2^24", "[large]") {
  Tensor<f32, CUDA> const x = ones<f32, CUDA>({20'000'000, 3});
  CHECK(sum(x).item() == 6e7F);
  CHECK(sum(x, 0).to_vector() == std::vector(3, 2e7F));
  CHECK(cumsum(x, 0)[-1].to_vector() == std::vector(3, 2e7F));
  CHECK(index_add(zeros<f32, CUDA>({1}), 0, zeros<i64, CUDA>({1'000'000}), ones<f32, CUDA>({1'000'000})).item() ==
        1e6F);
}

TEST_CASE("tensors may have more than 2^31 elements", "[large]") {
  constexpr int64_t half = (int64_t{1} << 30) + 5, place = 2 * half - 3;
  Tensor<u8, CUDA> x = zeros<u8, CUDA>({2 * half});
  x[place] = 7;
  CHECK(argmax(x).item() == place);
  CHECK(sum(x).item() == 7);
  Tensor<u8, CUDA> const turned = x.view({2, half}).transpose(0, 1) + 1;
  CHECK(argmax(turned).item() == 2 * (place - half) + 1);
  CHECK(sum(turned).item() == 2 * half + 7);
  cuda_release_memory();
}
