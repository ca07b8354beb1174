// Which writes make an expression stale: those that meet its elements, however they are made, and no others.
#include <algorithm>
#include <thread>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

bool is_stale(auto const& expression) {
  return static_cast<bool>(throws<StaleError>([&] { return expression.eval(); }));
}

/// A view of a buffer that holds its own offsets, with any strides.
Tensor<f32> random_view(RandomSource& random, Tensor<f32> const& buffer, Repeats repeats) {
  Integers sizes(static_cast<std::size_t>(random.integer(1, 3)));
  for (int64_t& size : sizes) size = random.integer(1, 3);
  Placement const place = random.placement(sizes, repeats);
  int64_t const spread = random.integer(1, 3);
  Integers strides = place.strides;
  for (int64_t& stride : strides) stride *= spread;
  return buffer.as_strided(sizes, strides, place.offset * spread + random.integer(0, 9));
}

bool have_a_value_in_common(Tensor<f32> const& a, Tensor<f32> const& b) {
  Values const first = array_of(a).values, second = array_of(b).values;
  return std::ranges::find_first_of(first, second) != first.end();
}

}  // namespace

TEST_CASE("a write makes an expression stale exactly if it meets an operand's elements") {
  RandomSource random{9};
  int stale = 0;
  for (int round = 0; round < 3000; ++round) {
    Tensor<f32> const buffer = arange<f32>(4000), read = random_view(random, buffer, Repeats::sometimes);
    Tensor<f32> written = random_view(random, buffer, Repeats::never);
    CAPTURE(round, read, written);
    auto const pending = read * 2;
    int64_t const last = written.size(0) - 1;
    Tensor<f32> const reached = round % 3 == 0 ? written : round % 3 == 1 ? written[last] : written.flatten()[0];
    bool const meets = have_a_value_in_common(read, reached);
    if (round % 3 == 0) written += 1;
    else if (round % 3 == 1) written[tensor({-1, last})] = 0;
    else buffer(reached.item<int64_t>()) = -1;
    REQUIRE(is_stale(pending) == meets);
    stale += meets ? 1 : 0;
  }
  CHECK((stale > 300 && stale < 2700));
}

TEST_CASE("a write through t(i) counts for expressions built before it only") {
  Tensor<f64> const x = ones<f64>({2});
  auto const before = x * x;
  x(0) += 1;
  auto const after = x * x;
  CHECK(is_stale(before));
  CHECK(holds(after, {4, 1}));
  static_assert(std::is_same_v<decltype(x(0)), double&>);
}

TEST_CASE("any number of reads, and of writes elsewhere, raise no alarm and hide none") {
  Tensor<f32> const state = zeros({100, 1000});
  auto const column = state.select(1, 7) + 1, row = state[99] + 1;
  for (int i = 0; i < 99; ++i)
    for (int j = 0; j < 1000; ++j) state(i, j) += j == 7 ? 0 : state(99, j) + 1;
  for (int j = 8; j < 1000; ++j) state.narrow(0, 0, 99).select(1, j) += 1;
  CHECK(holds(sum(column), {100}));
  CHECK(holds(sum(row), {1000}));

  state(5, 7) = 3;
  float total = 0;
  for (int j = 0; j < 1000; ++j) total += state(99, j);
  CHECK(total == 0);
  CHECK(is_stale(column));
  CHECK(!is_stale(row));
}

TEST_CASE("both sides of a swap count, whatever came before") {
  for (int reads = 0; reads < 600; ++reads) {
    Tensor<f32> const x = arange<f32>(3);
    auto const first = x[0] + 0, second = x[1] + 0;
    for (int i = 0; i < reads; ++i) (void)x(2);
    std::swap(x(0), x(1));
    REQUIRE((is_stale(first) && is_stale(second)));
  }
}

TEST_CASE("another thread's t(i) is no concern of an expression") {
  Tensor<f32> const x = ones({2});
  auto const twice = x * 2;
  std::jthread{[&] { x(0) = 4; }}.join();
  CHECK(holds(twice, {8, 2}));
}

TEST_CASE("an accessor keeps its storage alive") {
  bool freed = false;
  float values[]{1, 2};
  {
    auto const elements = from_blob(values, {2}, [&](float* /*data*/) { freed = true; }).accessor<1>();
    CHECK(!freed);
    CHECK(elements(1) == 2);
  }
  CHECK(freed);
}
