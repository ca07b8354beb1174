// What the simulated grid cannot show: streams, memory, errors, settings and sizes.
#include <thread>

#include "../kernels/agreement.hpp"

using namespace tenet;
using namespace test;

namespace {

__global__ void spin(long long cycles) {
  for (long long const start = clock64(); clock64() - start < cycles;) {
  }
}

/// Keeps the current stream busy, so that work which does not wait for it would overtake it.
void stall() { spin<<<1, 1, 0, CudaStream::current().native()>>>(50'000'000); }

Tensor<f32, CUDA> doubled(Tensor<f32, CUDA> const& x) { return x + x; }

struct Halve {
  __host__ __device__ float operator()(float x) const { return x / 2; }
};

}  // namespace

TEST_CASE("guards nest, and belong to their thread") {
  CudaStream const standard = CudaStream::current(), outer, inner;
  {
    CudaStreamGuard const first{outer};
    {
      CudaStreamGuard const second{inner};
      CHECK(CudaStream::current() == inner);
    }
    CHECK(CudaStream::current() == outer);
    bool is_standard_elsewhere = false;
    std::thread{[&] { is_standard_elsewhere = CudaStream::current() == standard; }}.join();
    CHECK(is_standard_elsewhere);
  }
  CHECK(CudaStream::current() == standard);
}

TEST_CASE("a tensor carries its order from one stream to the next") {
  CudaStream const producer, consumer;
  Tensor<f32, CUDA> x = ones<f32, CUDA>({1000}), y = doubled(x);
  {
    CudaStreamGuard const guard{producer};
    stall();
    x.fill_(3);
  }
  {
    CudaStreamGuard const guard{consumer};
    stall();
    y = doubled(x);
  }
  // Freed while the consumer has yet to read it, x must not be handed out and overwritten.
  x = full<f32, CUDA>({1000}, 5);
  x = full<f32, CUDA>({1000}, 7);
  CHECK(y.to_vector() == std::vector(1000, 6.0F));
}

TEST_CASE("a non-blocking copy keeps its source alive") {
  CudaStream const stream;
  CudaStreamGuard const guard{stream};
  for (bool const pins : {true, false}) {
    stall();
    Tensor<f32, CUDA> const x = (pins ? ones({100'000}).pin_memory() : ones({100'000})).to<CUDA>(non_blocking);
    Tensor<f32> const reused = zeros({100'000}).pin_memory();
    Tensor<f32> const back = doubled(x).to<CPU>(non_blocking);
    stream.synchronize();
    CHECK(back.is_pinned());
    CHECK(back.to_vector() == std::vector(100'000, 2.0F));
  }
}

TEST_CASE("threads share tensors across their own streams") {
  Tensor<f32, CUDA> const shared = ones<f32, CUDA>({64, 64});
  std::vector<float> totals(4);
  std::vector<std::thread> threads;
  for (float& total : totals) {
    threads.emplace_back([&shared, &total] {
      CudaStreamGuard const guard{CudaStream{}};
      for (int round = 0; round < 20; ++round) total += sum(matmul(doubled(shared), shared)).item();
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(totals == std::vector(4, 20.0F * 128 * 64 * 64));
}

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
  set_cuda_allow_tf32(true);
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

TEST_CASE("running out of memory leaves the device usable", "[large]") {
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
