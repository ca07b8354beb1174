// Memory that is shared: between operands, between indices, with a scope that has ended, and between threads.
#include <tbb/parallel_for.h>

#include <mutex>

#include "support/tensors.hpp"
#include "support/threads.hpp"

using namespace tenet;
using namespace test;

namespace {

auto expression_of_locals() {
  Tensor<f32> const t = tensor<f32>({1, 2, 3});
  float const k = 2;
  auto const u = t + 1;
  return u * k + ones({3});
}

}  // namespace

TEST_CASE("a write that overlaps its source reads the source first") {
  Tensor<f32> a = tensor<f32>({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
  a += a.transpose(0, 1);
  CHECK(holds(a, {2, 6, 10, 6, 10, 14, 10, 14, 18}));

  a = tensor<f32>({1, 4, 9, 16, 25});
  a[Slice{.start = 1}] -= a[Slice{.stop = -1}];
  CHECK(holds(a, {1, 3, 5, 7, 9}));

  a = tensor<f32>({{1, 4, 9, 16, 25}, {1, 4, 9, 16, 25}});
  a.index(Slice{}, Slice{.start = 1}) -= a.index(Slice{}, Slice{.stop = -1});
  CHECK(holds(a, {1, 3, 5, 7, 9, 1, 3, 5, 7, 9}));

  a = tensor<f32>({{1, 2, 3}, {4, 5, 6}});
  a /= a.index(Slice{}, Slice{.stop = 1});
  CHECK(holds(a, {1, 2, 3, 1, 1.25, 1.5}));
}

TEST_CASE("any two views of one buffer combine as if they were apart") {
  RandomSource random{1};
  for (Integers const& sizes : random.shapes()) {
    Placement const to = random.placement(sizes, Repeats::never), from = random.placement(sizes, Repeats::sometimes);
    CAPTURE(sizes, to.strides, to.offset, from.strides, from.offset);
    Tensor<f32> const buffer = arange<f32>(std::max(to.length, from.length));
    Tensor<f32> target = buffer.as_strided(sizes, to.strides, to.offset);
    Tensor<f32> const source = buffer.as_strided(sizes, from.strides, from.offset);
    Array const expected = transform(array_of(target), array_of(source), std::minus{});
    target -= source;
    CHECK(matches(target, expected));
  }
}

TEST_CASE("an expanded tensor can be read but not written") {
  Tensor<f32> const source = tensor<f32>({1, 2, 3});
  Tensor<f32> expanded = source.expand({2, 3});
  CHECK(holds(sum(expanded, 0), {2, 4, 6}));
  CHECK(throws<Error>([&] { expanded += 1; }));
  CHECK(holds(source, {1, 2, 3}));
}

TEST_CASE("an expression outlives the locals that it was built from") {
  auto const pending = expression_of_locals();
  Tensor<f32> const reusing_freed_memory = full({3}, -1.0);
  CHECK(holds(pending, {5, 7, 9}));
}

TEST_CASE("repeated indices all count when adding, and once when assigning") {
  IndexTensor const i = tensor({2, 0, 2, 2});
  Tensor<f32> const values = tensor<f32>({1, 2, 3, 4});
  Tensor<f32> z = zeros({3});
  CHECK(holds(index_add(z, 0, i, values), {2, 0, 8}));
  CHECK(holds(scatter_add(z, 0, i, values), {2, 0, 8}));
  CHECK(holds(index_put(z, {i}, values, {.accumulate = true}), {2, 0, 8}));
  z[i] = z[i] + 1;
  CHECK(holds(z, {1, 0, 1}));
}

TEST_CASE("threads lose no addition to one index") {
  IndexTensor const i = zeros<i64>({1'000'000});
  Tensor<f32> const values = ones({1'000'000}), z = zeros({3});
  with_threads(7, [&] {
    for (int run = 0; run < 3; ++run) {
      CHECK(holds(index_add(z, 0, i, values), {1e6, 0, 0}));
      CHECK(holds(scatter_add(z, 0, i, values), {1e6, 0, 0}));
    }
  });
}

// A thread that waits inside the sum must not pick up another of the outer tasks, which would want the same mutex.
TEST_CASE("a kernel inside the caller's parallel loop does not deadlock under a lock") {
  std::mutex shared;
  Values sums(64);
  with_threads(7, [&] {
    tbb::parallel_for(0, 64, [&](int k) {
      std::scoped_lock const lock{shared};
      item(sums, k) = sum(full<f64>({1'000'000}, k)).item();
    });
  });
  for (int k = 0; k < 64; ++k) CHECK(item(sums, k) == k * 1e6);
}
