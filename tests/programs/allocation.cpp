// What evaluation allocates. This program replaces operator new, through which every tensor gets its record.
#include <sys/resource.h>

#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <new>
#include <tenet/autograd.hpp>
#include <thread>
#include <vector>

using namespace tenet;

namespace {

std::atomic<int> allocations{0}, releases{0};

int allocations_in(auto const& work) {
  (void)(ones({4}) + 1).eval();  // a thread's first expression makes its note of what is in use
  std::vector<Tensor<u8>> spares_used_up;
  for (std::int64_t bytes = 64; bytes < 96 * 1024; bytes += bytes / 16)
    for (int copy = 0; copy < 4; ++copy) spares_used_up.push_back(empty<u8>({bytes}));
  // Views find spare records, whatever ran before.
  (void)spares_used_up.back().narrow(0, 0, 32).unbind(0);
  int const before = allocations;
  work();
  return allocations - before;
}

std::int64_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
  return usage.ru_maxrss;
#else
  return usage.ru_maxrss * 1024;
#endif
}

}  // namespace

// Out of line, or the compiler sees memory from `new` going to `free`.
[[gnu::noinline]] void* operator new(std::size_t bytes, std::nothrow_t const& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes == 0 ? 1 : bytes);
}
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  if (void* const memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc{};
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  ++releases;
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }

TEST_CASE("a fused expression allocates its result and nothing else") {
  for (std::int64_t const rows : {1, 67, 4096}) {
    CAPTURE(rows);
    Tensor<f32> const a = ones({rows, 64}), bias = ones({64});
    Tensor<u8> const transposed = ones<u8>({64, rows}).transpose(0, 1);
    Tensor<f32> result = empty({rows, 64});
    auto const chain = [&] { return relu(a * 2 + bias) - transposed / 4; };
    result = chain();  // starts the threads

    int const one_tensor = allocations_in([&] { result = empty({rows, 64}); });
    CHECK(one_tensor >= 1);
    if (rows == 1) CHECK(one_tensor == 1);
    CHECK(allocations_in(chain) == 0);
    CHECK(allocations_in([&] { result = chain(); }) == one_tensor);
    CHECK(allocations_in([&] { result.copy_(chain()); }) == 0);
    CHECK(allocations_in([&] { result += a; }) == 0);
    CHECK(result(-1, -1) == 3.75F);
  }
}

TEST_CASE("a reduction of a small expression allocates only its result") {
  Tensor<f32> const a = ones({8, 8});
  float total = 0;
  CHECK(allocations_in([&] { total = sum(square(a + a)).item(); }) == 1);
  CHECK(total == 256);
}

TEST_CASE("tiny tensors and views take the blocks of those before, and a thread frees its own when it ends") {
  Tensor<f32> const a = ones({4});
  auto const often = [&] {
    for (int i = 0; i < 100; ++i) (void)(a + a).eval()[0];
  };
  CHECK(allocations_in(often) == 1);
  std::thread{often}.join();  // its note passes from thread to thread
  int const held = allocations - releases;
  std::thread{often}.join();
  int const held_after = allocations - releases;
  CHECK(held_after == held);
}

TEST_CASE("the statements of a loop allocate nothing after its first turn") {
  Tensor<f32> const a = ones({100, 100});
  IndexTensor const few = tensor({3, 4});
  auto const turn = [&] {
    a[1] += a[2] * 2;
    a.index(Slice{}, 7) -= a.index(Slice{}, 8);
    return dot(a[0][few], a[2][few]).item() + (a + a).eval().item(0, 0);
  };
  turn();
  int const before = allocations;
  float const total = turn();
  int const after = allocations;
  CHECK(after == before);
  CHECK(total == 4);
}

TEST_CASE("pairwise distances never hold the differences") {
  constexpr std::int64_t difference_bytes = 20000 * 16 * 64 * itemsize(f32);
  Tensor<f32> const points = ones({20000, 1, 64}), centres = full({16, 64}, 3.0);
  std::int64_t const before = peak_resident_bytes();
  Tensor<f32> const distances = sum(square(points - centres), -1);
  CHECK(peak_resident_bytes() - before < difference_bytes / 4);
  CHECK(distances.sizes() == Sizes{20000, 16});
  CHECK(distances(19999, 15) == 256);
}

TEST_CASE("a product never holds a widened weight") {
  Tensor<bf16> const narrow = ones<bf16>({64, 64});
  Tensor<f32> const wide = ones({64, 64});
  for (std::int64_t const rows : {1, 4, 40}) {
    Tensor<f32> const x = ones({rows, 64});
    CHECK(allocations_in([&] { (void)linear(x, narrow.to<f32>()); }) == allocations_in([&] { (void)linear(x, wide); }));
  }
}

TEST_CASE("memory stays flat over 10,000 training steps") {
  Parameter const hidden{randn({128, 64}) / 8}, out{randn({10, 128}) / 8};
  Tensor<f32> const x = randn({64, 64});
  IndexTensor const labels = randint(0, 10, {64});
  Sgd optimizer{{hidden, out}, {.lr = 0.01, .momentum = 0.9}};
  auto const train = [&](int steps) {
    for (; steps > 0; --steps) {
      optimizer.zero_grad();
      cross_entropy(linear(relu(linear(x, hidden)), out), labels).backward();
      optimizer.step();
    }
  };
  train(100);
  int const held = allocations - releases;
  train(10'000);
  int const held_after = allocations - releases;
  CHECK(held_after == held);
}
