// The order of work across streams, threads, the host and a user's own kernels.
#include <tenet/any.hpp>
#include <tenet/autograd.hpp>
#include <thread>

#include "../kernels/agreement.hpp"
#include "stall.hpp"

using namespace tenet;
using namespace test;

namespace {

Tensor<f32, CUDA> doubled(Tensor<f32, CUDA> const& x) { return x + x; }

__global__ void copy_element(float* to, float const* from) { *to = *from; }

float* new_zero() {
  float *memory = nullptr, zero = 0;
  cudaMalloc(&memory, sizeof zero);
  cudaMemcpy(memory, &zero, sizeof zero, cudaMemcpyHostToDevice);
  return memory;
}

/// Reads on the default stream, which does not wait for a CudaStream.
float value_at(float const* memory) {
  float value = 0;
  cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

template <class F> void late_on(CudaStream const& stream, F const& f) {
  CudaStreamGuard const guard{stream};
  stall();
  f();
}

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

TEST_CASE("a write waits for every stream that reads") {
  Tensor<f32, CUDA> weight = ones<f32, CUDA>({100});
  std::vector<Tensor<f32, CUDA>> results;
  for (int reader = 0; reader < 20; ++reader) late_on(CudaStream{}, [&] { results.push_back(doubled(weight)); });
  weight.fill_(5);
  cuda_synchronize();
  CHECK(sum(cat(results)).item() == 20 * 100 * 2);
}

TEST_CASE("the host reads a download, and overwrites the source of an upload, at once") {
  stall();
  CHECK(full<f32, CUDA>({4}, 3).to<CPU>(non_blocking)(3) == 3);
  for (Tensor<f32> source : {ones({4}), ones({4}).pin_memory()}) {
    stall();
    Tensor<f32, CUDA> const sent = source.to<CUDA>(non_blocking);
    source.fill_(2);
    CHECK(sum(sent).item() == 4);
  }
}

TEST_CASE("borrowed memory is ordered across streams, and before it goes back") {
  CudaStream const one, other;
  float seen = 0;
  float* const memory = new_zero();
  {
    Tensor<f32, CUDA> x = from_blob<CUDA>(memory, {1}, [&](float* given) { seen = value_at(given); });
    late_on(one, [&] { x.fill_(3); });
    late_on(other, [&] { x *= 2; });
  }
  CHECK(seen == 6);
  {
    Tensor<f32, CUDA> x = from_blob<CUDA>(memory, {1});
    late_on(one, [&] { x += 1; });
  }
  CHECK(value_at(memory) == 7);
  cudaFree(memory);
}

TEST_CASE("a kernel on the stream that last used a tensor is waited for too") {
  CudaStream const stream;
  Tensor<f32, CUDA> to, from;
  late_on(stream, [&] {
    to = zeros<f32, CUDA>({1});
    from = full<f32, CUDA>({1}, 3);
  });
  float *const target = to.data(), *const source = from.data();
  late_on(stream, [&] { copy_element<<<1, 1, 0, stream.native()>>>(target, source); });
  from = to;
  CHECK(to.item() == 3);
}

TEST_CASE("data() hands a tensor to a kernel on the current stream") {
  CudaStream const stream;
  float* const out = new_zero();
  auto const through_kernel = [&](auto x) {
    late_on(stream, [&] { copy_element<<<1, 1, 0, stream.native()>>>(out, static_cast<float*>(x.data())); });
  };
  stall();
  through_kernel(full<f32, CUDA>({1}, 3));
  Tensor<f32, CUDA> const reuses = full<f32, CUDA>({1}, 4);
  stream.synchronize();
  CHECK(value_at(out) == 3);
  through_kernel(AnyTensor{full<f32, CUDA>({1}, 5)});
  stream.synchronize();
  CHECK(value_at(out) == 5);
  cudaFree(out);
}

TEST_CASE("an expression and a saved input keep their values through a write on another stream") {
  using namespace tenet::indexing;
  CudaStream const writer;
  Tensor<f32, CUDA> x = arange<f32, CUDA>(1000);
  Parameter const w{ones<f32, CUDA>({1000})};
  auto const pending = x["::-1"_s] * 2;
  auto const loss = sum(w * x);
  late_on(writer, [&] { x.fill_(-1); });
  loss.backward();
  CHECK(pending.eval()[0].item() == 1998);
  CHECK(w.grad()[999].item() == 999);
  CHECK(x[999].item() == -1);
}
