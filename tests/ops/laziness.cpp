// Laziness repeats no costly work, and the ways in which it spares some change no result.
#include <atomic>

#include "support/tensors.hpp"

using namespace tenet;
using namespace tenet::indexing;
using namespace test;

namespace {

/// A costly op that counts its calls.
struct Counted {
  std::atomic<int64_t>* calls;
  float operator()(float x) const { return ++*calls, x + 1; }
};

}  // namespace

TEST_CASE("a costly part that broadcasts is computed once") {
  Tensor<f32> const row = arange<f32>(128), m = full({100, 128}, 2.0), out = empty({100, 128});
  Array const expected = tabulate({100, 128}, [](Integers const& at) { return static_cast<double>(2 * at[1] + 2); });
  std::atomic<int64_t> calls = 0;
  auto const costly = map(Counted{&calls}, row);
  auto const whole = costly * m;
  CHECK(matches(whole, expected));
  CHECK(calls.exchange(0) == 128);
  CHECK(matches(out.copy_(whole), expected));
  CHECK(calls.exchange(0) == 128);
  CHECK(matches(sum(whole, 0) / 100, fold(expected, {0}, [](Values const& column) { return column[0]; })));
  CHECK(calls.exchange(0) == 128);
  CHECK(matches(whole.t().eval().t(), expected));
  CHECK(calls.exchange(0) == 128);
  CHECK(matches(out.copy_(costly) * 2, expected));
  CHECK(calls.exchange(0) == 128);
  row.zero_();
  CHECK(matches(whole, expected));
}

TEST_CASE("a view of an expression computes only what it shows") {
  std::atomic<int64_t> calls = 0;
  CHECK(holds(map(Counted{&calls}, ones({100, 64}))[5], Values(64, 2)));
  CHECK(calls == 64);
}

TEST_CASE("parts within parts give the bits of stepwise code, whichever of them broadcast") {
  RandomSource random{35};
  for (int round = 0; round < 30; ++round) {
    Integers const sizes{9, 13, 21};
    Tensor<f32> const a = reals<f32>(random, random.broadcastable_to(sizes), 1, 2),
                      b = reals<f32>(random, random.broadcastable_to(sizes), 1, 2), c = reals<f32>(random, sizes);
    Tensor<f32> const inner = sqrt(a), outer = sqrt(inner + b);
    CAPTURE(a.sizes(), b.sizes());
    CHECK(identical(array_of(c - sqrt(sqrt(a) + b)), array_of(c - outer)));
  }
}

TEST_CASE("a product with a multiple of a matrix scales each element first") {
  RandomSource random{36};
  for (int64_t const rows : {3, 300}) {
    Tensor<f32> const m = wholes<f32>(random, {rows, 150}), x = wholes<f32>(random, {150}),
                      y = wholes<f32>(random, {rows});
    Tensor<f32> const tripled = m * 3;
    CHECK(matches(matmul(3 * m, x), array_of(matmul(tripled, x))));
    CHECK(matches(matmul(y, m * 3), array_of(matmul(y, tripled))));
    CHECK(matches(matmul(3 * m.t(), m * 3), array_of(matmul(tripled.t(), tripled))));
    CHECK(throws<ShapeError>([&] { return matmul(3 * m, y); }, {"cannot be multiplied"}));
    Tensor<f32> const huge = full({rows, 150}, 0x1p100);
    CHECK(holds(matmul(0x1p-100 * huge, huge[0]), Values(static_cast<std::size_t>(rows), 150 * 0x1p100)));
  }
}

TEST_CASE("a matrix times its own transpose has the bits of any other product") {
  RandomSource random{37};
  for (int64_t const size : {96, 131, 300}) {
    Tensor<f32> const a = reals<f32>(random, {size, 270}).clone();
    CHECK(identical(array_of(matmul(a, a.t())), array_of(matmul(a, a.clone().t()))));
    CHECK(identical(array_of(matmul(a.t(), a)), array_of(matmul(a.clone().t(), a))));
  }
}
