// The user's own threads, and errors inside tenet's.
#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <thread>

#include "support/tensors.hpp"
#include "support/threads.hpp"

using namespace tenet;
using namespace test;

namespace {

/// The number of threads for which `holds(thread)` was false. Each keeps its kernels to itself.
int failures_among_threads(std::function<bool(int)> const& holds) {
  std::atomic<int> failures{0};
  {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int number = 0; number < 8; ++number)
      threads.emplace_back([&, number] {
        for (int round = 0; round < 50; ++round) failures += holds(number) ? 0 : 1;
      });
  }
  return failures;
}

}  // namespace

// The tensors here are too small for TBB, whose own synchronisation ThreadSanitizer cannot see.

TEST_CASE("many threads read one tensor and one expression", "[races]") {
  Tensor<f32> const shared = ones({8, 67});
  auto const doubled = shared * 2;
  CHECK(failures_among_threads([&](int k) { return sum(doubled[k] + shared[k]).item() == 201; }) == 0);
}

TEST_CASE("many threads write views that do not meet", "[races]") {
  Tensor<f32> const rows = zeros({8, 67}), columns = zeros({67, 8});
  CHECK(failures_among_threads([&](int k) {
          rows[k] += 1;
          columns.select(1, k) += 1;
          return equal(rows[k], columns.select(1, k));
        }) == 0);
  CHECK(holds(rows + columns.transpose(0, 1), Values(536, 100)));
}

TEST_CASE("many threads use their own elements while expressions are pending", "[races]") {
  Tensor<f32> const shared = zeros({9, 67});
  auto const untouched = shared[8] + 1;
  CHECK(failures_among_threads([&](int k) {
          float const before = shared.item(k, 0);
          auto const own = shared[k] * 2;
          for (int j = 0; j < 67; ++j) shared(k, j) += 1;
          return all(own == before * 2).item() && sum(untouched).item() == 67;
        }) == 0);
}

TEST_CASE("a thread may overwrite what others are reading for an expression", "[races]") {
  Tensor<f32> const frame = zeros({4000});
  for (int round = 0; round < 100; ++round) {
    auto const pending = frame + 1;
    std::atomic<int> reads{0}, wrong{0};
    {
      auto const read = [&](std::stop_token const& stop) {
        for (; !stop.stop_requested(); ++reads) wrong += all(pending == round + 1).item() ? 0 : 1;
      };
      std::jthread const first{read}, second{read};
      while (reads < 2) std::this_thread::yield();
      if (round % 2 == 0) frame += 1;
      else std::ranges::fill(frame.span(), static_cast<float>(round + 1));
    }
    REQUIRE(wrong == 0);
  }
}

TEST_CASE("many threads may take pointers to what they all only read", "[races]") {
  Tensor<f32> const shared = ones({8, 67});
  CHECK(failures_among_threads([&](int k) {
          auto const doubled = shared * 2;
          return *shared.data() == 1 && shared(k, k) == 1 && sum(doubled).item() == 1072;
        }) == 0);
}

TEST_CASE("many threads allocate at once", "[races]") {
  CHECK(failures_among_threads([](int k) {
          Tensor<u8> const cached = full<u8>({100'000 + k % 2 * 30'000}, k), small = full<u8>({9}, k);
          std::this_thread::yield();
          return cached(0) == k && cached(-1) == k && small(-1) == k;
        }) == 0);
}

TEST_CASE("an exception in a parallel kernel reaches the caller, and keeps no operand alive") {
  constexpr int64_t count = 1'000'000;
  std::vector<float> values(count, 1);
  values[count - 9] = 0;
  int freed = 0;
  with_threads(4, [&] {
    Tensor<f32> const x = from_blob(values.data(), {count}, [&](float* /*data*/) { ++freed; });
    auto const refuses_zero = [](float value) { return value == 0 ? throw std::domain_error{"zero"} : value; };
    CHECK(throws<std::domain_error>([&] { return map(refuses_zero, x).eval(); }));
    CHECK(throws<std::domain_error>([&] { return sum(map(refuses_zero, x)); }));
    CHECK(throws<ValueError>([&] { return sum(7 % x.to<i32>()); }, {"zero"}));
    CHECK(sum(x).item() == count - 1);
  });
  CHECK(freed == 1);
}
