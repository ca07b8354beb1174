// What makes code slow on a GPU, as the emulator counts it: launches, waits, bytes and multiplications.
#include <cuda_emulator/counts.hpp>
#include <tenet/modules.hpp>

#include "../kernels/agreement.hpp"

using namespace tenet;
using emulator::Counts;

namespace {

template <class F> Counts counted(F const& f) {
  cuda_synchronize();
  emulator_take_counts();
  f();
  return emulator_take_counts();
}

/// Also runs the kernels, for their traffic.
template <class F> Counts measured(F const& f) {
  return counted([&] {
    f();
    cuda_synchronize();
  });
}

/// While it lives, sizes cost nothing.
struct WithoutWork {
  WithoutWork() { emulator_skip_work(true); }
  ~WithoutWork() { emulator_skip_work(false); }
};

}  // namespace

TEST_CASE("a chain is one launch that moves each element once") {
  Tensor<f32, CUDA> const a = ones<f32, CUDA>({1024}), b = a.clone();
  Counts const counts = measured([&] { (void)exp(a * b + 2).eval(); });
  CHECK(counts.launches == 1);
  CHECK(counts.read_bytes == 2 * 4096);
  CHECK(counts.written_bytes == 4096);
}

TEST_CASE("a transposition goes through shared memory") {
  Tensor<f32, CUDA> const x = ones<f32, CUDA>({70, 50});
  Counts const counts = measured([&] { (void)x.mT().contiguous(); });
  CHECK(counts.launches == 1);
  CHECK(counts.shared_bytes == 2 * 4 * x.numel());
}

TEST_CASE("topk reads a long row about once, and short rows are sorted by one launch") {
  Tensor<f32, CUDA> const x = randn<f32, CUDA>({2, 4096});
  Counts const counts = measured([&] { (void)topk(x, 5); });
  CHECK(counts.launches == 4);  // the keys, two rounds and the values
  CHECK(counts.read_bytes + counts.written_bytes < 3.1 * 4 * x.numel());
  CHECK(counted([&] { (void)argsort(x.view({-1, 128}), 1); }).launches == 2);
}

TEST_CASE("attention keeps 16 bits, holds a block of scores, and skips what causal order hides") {
  WithoutWork const guard;
  constexpr int64_t heads = 4, tokens = 2048, features = 64, scores = heads * tokens * tokens;
  Parameter const x{empty<bf16, CUDA>({heads, tokens, features})};
  Counts const forward = counted([&] { (void)scaled_dot_product_attention(x, x, x, {.is_causal = true}); });
  CHECK(forward.wide_multiplications == 0);
  CHECK(forward.narrow_multiplications == 2 * scores * features * 9 / 16);
  CHECK(forward.largest_allocation == 4 * scores / 8);
  CHECK(forward.launches == 8);
  CHECK(forward.host_waits == 0);
  Counts const both = counted([&] { sum(scaled_dot_product_attention(x, x, x, {.is_causal = true})).backward(); });
  CHECK(both.wide_multiplications == 0);
  CHECK(both.narrow_multiplications == 7 * scores * features * 9 / 16);
  CHECK(both.largest_allocation == 4 * scores / 8);
}

TEST_CASE("convolution keeps 16 bits, and a depthwise one is a single launch") {
  WithoutWork const guard;
  Parameter const x{empty<bf16, CUDA>({8, 64, 56, 56})}, dense{empty<bf16, CUDA>({64, 64, 3, 3})},
      depthwise{empty<bf16, CUDA>({64, 1, 3, 3})}, bias{empty<bf16, CUDA>({64})};
  Counts const both = counted([&] { sum(conv2d(x, dense, {.padding = 1})).backward(); });
  CHECK(both.wide_multiplications == 0);
  CHECK(both.narrow_multiplications == 3 * x.numel() * 64 * 9);
  CHECK(counted([&] { (void)conv2d(x, depthwise, bias, {.groups = 64}); }).launches == 1);
  CHECK(counted([&] { sum(conv2d(x, depthwise, {.groups = 64})).backward(); }).products == 0);
}

TEST_CASE("with deferred checks a training step never waits") {
  WithoutWork const guard;
  nn::Embedding<f32, CUDA> const embed{100, 32};
  nn::LayerNorm<f32, CUDA> const norm{32};
  nn::MultiheadAttention<f32, CUDA> const attend{32, 4};
  nn::Linear<f32, CUDA> const head{32, 100};
  AdamW optimizer{parameters(std::tie(embed, norm, attend, head)), {}};
  Tensor<i64> const batch = zeros<i64>({4, 16}).pin_memory();
  auto const step = [&] {
    Tensor<i64, CUDA> const tokens = batch.to<CUDA>(non_blocking);
    optimizer.zero_grad();
    auto const x = norm(dropout(embed(tokens), 0.1));
    cross_entropy(head(attend(x, x, x)).flatten(0, 1), tokens.flatten() % (tokens.flatten() + 7)).backward();
    optimizer.step();
  };
  CHECK(counted(step).host_waits > 0);
  set_cuda_defer_checks(true);
  Counts const counts = counted(step);
  set_cuda_defer_checks(false);
  CHECK(counts.host_waits == 0);
  CHECK(counts.downloaded_bytes == 0);
  CHECK(counts.uploaded_bytes == 8 * batch.numel());
  CHECK(counts.launches + counts.products <= 115);
}

TEST_CASE("streams that read one weight wait only for its writer, and only once") {
  Tensor<f32, CUDA> const weight = ones<f32, CUDA>({8, 8});
  CudaStream const streams[2];
  Counts const counts = counted([&] {
    for (int round = 0; round < 10; ++round) {
      CudaStreamGuard const guard{streams[round % 2]};
      (void)matmul(weight * 2, weight);
    }
  });
  CHECK(counts.stream_waits == 2);
}

TEST_CASE("pinned blocks are used again, and are not waited for") {
  auto const upload = [] { (void)ones({300'000}).pin_memory().to<CUDA>(non_blocking); };
  cuda_release_memory();
  CHECK(counted(upload).pinned_allocations == 1);
  Counts const again = counted(upload);
  CHECK(again.pinned_allocations == 0);
  CHECK(again.host_waits == 0);
}
