// What kernels take from the thread and the process that they run in.
#include "support/threads.hpp"

#include <pthread.h>
#include <tbb/global_control.h>

#include <cfenv>
#include <thread>

#include "child.hpp"
#include "kernels.hpp"
#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

Tensor<f32> rounding(int mode, std::function<Tensor<f32>()> const& compute) {
  std::fesetround(mode);
  Tensor<f32> result = compute();
  std::fesetround(FE_TONEAREST);
  return result;
}

}  // namespace

TEST_CASE("every thread computes in the caller's floating-point mode, and then forgets it") {
  with_threads(4, [] {
    Tensor<f32> const x = ones({1 << 21});
    auto const nudged = x + 1e-10;
    CHECK(amax(nudged).item() == 1);
    CHECK(amin(rounding(FE_UPWARD, [&] { return nudged.eval(); })).item() > 1);
    CHECK(amax(nudged).item() == 1);
  });
}

TEST_CASE("functions stay accurate in any rounding mode") {
  Tensor<f32> const x = tensor<f32>({1e-10, -1e-10, 0.01, -0.6, 3.1415, -20, 86});
  std::function<Tensor<f32>()> const all = [&] {
    return stack(std::tuple{exp(x), expm1(x), exp2(x), tanh(x), sin(x), cos(x)});
  };
  for (int const mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO})
    CHECK(is_near(rounding(mode, all), array_of(all()).values, 2e-6));
}

TEST_CASE("the kernels fit a stack of 64 KiB") {
  if (is_sanitized) {
    SKIP("the sanitizer's own frames are larger");
  }
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, std::max<std::size_t>(64 << 10, static_cast<std::size_t>(PTHREAD_STACK_MIN)));
  pthread_attr_setguardsize(&small, 1 << 20);
  Verdict verdict{"the thread did not run"};
  auto const run = [](void* result) -> void* {
    for (std::uint64_t seed = 0; seed < 4 && (seed == 0 || *static_cast<Verdict*>(result)); ++seed)
      *static_cast<Verdict*>(result) = tuned_kernels_agree(seed);
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &small, run, &verdict) == 0);
  pthread_join(thread, nullptr);
  CHECK(verdict);
}

TEST_CASE("a child of fork computes, whatever other threads were doing") {
  if (is_sanitized) {
    SKIP("the sanitizer's own allocator can hang a child");
  }
  Tensor<f32> const shared = ones({4, 1 << 16});
  auto const works = [&] { return sum((shared[1] + shared[2]).eval()).item() == shared(0, 0) * (1 << 17); };
  std::jthread const busy{[&](std::stop_token const& stop) {
    while (!stop.stop_requested()) works();
  }};
  for (int child = 0; child < 200; ++child) REQUIRE(holds_in_child(works));
}

TEST_CASE("thread_count heeds global_control") {
  with_threads(5, [] {
    CHECK(thread_count() == 5);
    tbb::global_control const one{tbb::global_control::max_allowed_parallelism, 1};
    CHECK(thread_count() == 1);
  });
}
