// An expression gives what eager code would have given where it was built.
#include <algorithm>
#include <thread>

#include "support/tensors.hpp"
#include "support/threads.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("no kind of write changes an expression") {
  using Write = void (*)(Tensor<f32> const&);
  for (Write const write : std::initializer_list<Write>{
           [](Tensor<f32> const& t) { t += 1; },
           [](Tensor<f32> const& t) { t.zero_(); },
           [](Tensor<f32> const& t) { t.copy_(ones({3})); },
           [](Tensor<f32> const& t) { t[0] = 5; },
           [](Tensor<f32> const& t) { t[tensor({1})] = 5; },
           [](Tensor<f32> const& t) { t.index_add_(0, tensor({1}), ones({1})); },
           [](Tensor<f32> const& t) { t.view<u8>()[3] = 0; },
           [](Tensor<f32> const& t) { std::swap(t(0), t(1)); },
           [](Tensor<f32> const& t) { std::ranges::sort(t.elements()); },
           [](Tensor<f32> const& t) { std::ranges::fill(t.span(), 9); },
           [](Tensor<f32> const& t) { t.accessor<1>()(0) = 5; },
           [](Tensor<f32> const& t) { *t.data() = 5; },
           [](Tensor<f32> const& t) { std::jthread{[&] { t += 1; }}.join(); },
       }) {
    Tensor<f32> const t = tensor<f32>({3, 1, 2});
    auto const pending = t * 2;
    write(t);
    CHECK(!holds(t, {3, 1, 2}));
    CHECK(holds(pending, {6, 2, 4}));
    CHECK(holds(sum(pending), {12}));
    CHECK(holds(pending[Slice{1}] + t[0] * 0, {2, 4}));
    CHECK(holds(t.copy_(pending), {6, 2, 4}));
  }
}

TEST_CASE("a selection keeps the values of its source and of its indices") {
  Tensor<f32> const t = tensor<f32>({1, 2, 3});
  IndexTensor const rows = tensor({0, 2});
  auto const before_indices = t[rows];
  rows.fill_(1);
  auto const before_source = t[rows];
  CHECK(holds(before_indices, {1, 3}));
  t.zero_();
  before_source.eval() += 1;
  CHECK(holds(before_indices, {1, 3}));
  CHECK(holds(before_source, {2, 2}));
  t[rows] = before_source;
  CHECK(holds(t, {0, 2, 0}));
}

TEST_CASE("an expression outlives the memory that it borrowed") {
  auto const loaded = [] {
    std::vector<float> pixels{255, 51, 0};
    std::vector<int64_t> places{1, 0};
    auto result = std::pair{as_tensor(pixels) / 255, as_tensor(pixels)[as_tensor(places)]};
    pixels = {7, 7, 7};
    places = {2, 2};
    return result;
  }();
  CHECK(holds(loaded.first, {1, 0.2, 0}, 1e-7));
  CHECK(holds(loaded.second, {51, 255}));
}

TEST_CASE("a write through a second borrow is seen, and that one's end is none") {
  std::vector<float> mine{1, 2, 3};
  Tensor<f32> const whole = as_tensor(mine);
  auto const pending = whole * 2;
  CHECK(holds(sum(as_tensor(mine) * 2), {12}));
  CHECK(snapshot_memory() == 0);
  from_blob(mine.data() + 1, {1}) += 1;
  CHECK(holds(pending, {2, 4, 6}));
  CHECK(holds(whole, {1, 3, 3}));
}

TEST_CASE("the function of a map may ask for an element of its own operand") {
  with_threads(4, [] {
    Tensor<f32> const x = full<f32>({1'000'000}, 2);
    CHECK(holds(sum(map([&](float value) { return value / x(0); }, x)), {1'000'000}));
  });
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
