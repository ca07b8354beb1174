// Every operation on a Fixed gives the dtype, the shape and the values that it gives on a tensor.
#include <tenet/autograd.hpp>

#include "random_fixed.hpp"
#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

template <class X, class Y> Verdict alike(X const& small, Y const& large) {
  static_assert(X::dtype() == Y::dtype() && std::is_same_v<typename X::shape_type, typename Y::shape_type>);
  return compare(array_at(small.data(), small.sizes(), detail::contiguous_strides(small.sizes())), array_of(large),
                 1e-5);
}

}  // namespace

// In the expression, x and y are the test's a and b: as they are, and as tensors.
#define CHECK_ALIKE(...)                                                                                       \
  do {                                                                                                         \
    auto const f = []([[maybe_unused]] auto const& x, [[maybe_unused]] auto const& y) { return __VA_ARGS__; }; \
    CHECK(alike(f(a, b), f(Tensor{a}, Tensor{b})));                                                            \
  } while (false)

TEST_CASE("pointwise operations on a Fixed broadcast and promote") {
  RandomSource random{1};
  auto const a = random_fixed<f32, 2, 1, 7>(random);
  auto const b = random_fixed<i16, 3, 1>(random, 1, 5);
  CHECK_ALIKE(x * y - 1 / x + square(-x));
  CHECK_ALIKE(where(x > 0, gelu(x), pow(y, x)) + clamp(x, -1, y) + atan2(x, y) + x % y + round(x));
  CHECK_ALIKE(((y << 2) ^ 5) + floor_divide(y, 2) + (y > 70000) + logical_and(x, y));
  CHECK_ALIKE(x.template to<f16>() * 0.1 + y);
  CHECK_ALIKE(x * sum(y.template to<f64>()));
  CHECK_ALIKE(map([](float p, std::int16_t q) { return p > 0 ? q : -q; }, x, y));
}

TEST_CASE("reductions of a Fixed take any dims") {
  RandomSource random{2};
  auto const a = random_fixed<f32, 3, 4, 5>(random);
  auto const b = random_fixed<u8, 2, 9>(random, 0, 255);
  CHECK_ALIKE(sum<0, -1>(x) + mean<0, 2>(x) + amax<2, 0>(x) + prod<0, 2>(x) + nansum<0, 2>(log(x)));
  CHECK_ALIKE(var<1>(x, keepdim) + stddev<1>(x, {.correction = 0}, keepdim) + logsumexp<1>(x, keepdim));
  CHECK_ALIKE(vector_norm(x) + vector_norm(x, {.ord = 1}) + vector_norm(x, {.ord = 3}) +
              vector_norm(x, {.ord = -HUGE_VAL}));
  CHECK_ALIKE(sum<1>(y) + count_nonzero<1>(y > 99) + argmax<1>(y) + argmin(x) + min<1>(y).indices);
  CHECK_ALIKE(max<1>(x).values);
  CHECK_ALIKE(any<0>(y > 200) ^ all<0>(y > 20));
  CHECK_ALIKE(softmax<1>(x) + log_softmax(x, -1) + cumsum(x, 0) + cumprod<2>(x));
  CHECK_ALIKE(cumsum<1>(y));
}

TEST_CASE("views and joins of a Fixed") {
  RandomSource random{3};
  auto const a = random_fixed<f32, 2, 4, 4>(random);
  auto const b = random_fixed<f32, 4, 1>(random);
  CHECK_ALIKE(permute<2, 0, 1>(x));
  CHECK_ALIKE(x.mT() + x[1].t() + y.t());
  CHECK_ALIKE(narrow<1, -3, 2>(x));
  CHECK_ALIKE(select<-1, 1>(x) + squeeze<1>(y));
  CHECK_ALIKE(unsqueeze<1>(flatten<0, 1>(x)) + reshape<-1, 1, 4>(x));
  CHECK_ALIKE(cat<1>(x[0], y, y > 0));
  CHECK_ALIKE(stack<-1>(x[0], x[1], chunk<2>(x)[1][0]));
  CHECK_ALIKE(diag(narrow<0, 0, 3>(x[1])) + diag(narrow<1, 0, 3>(x[0])));
  CHECK_ALIKE(diag(squeeze<1>(y)) + trace(x[0]));
  CHECK(equal(squeeze(b), b.t()[0]));
  CHECK(equal(stack<0>(b[0][0], 2, 0.5), Fixed<f32, 3>{b(0, 0), 2, 0.5}));
}

TEST_CASE("products of Fixed values") {
  RandomSource random{4};
  auto const a = random_fixed<f32, 2, 1, 7, 11>(random);
  auto const b = random_fixed<f32, 3, 11, 4>(random);
  CHECK_ALIKE(matmul(x, y));
  CHECK_ALIKE(matmul(x, y[0].t()[0]));
  CHECK_ALIKE(matmul(x[0][0][0], y) + matmul(narrow<0, 0, 4>(y[1]), y[0][0]) + dot(y[0][1], y[2][2]));
  CHECK_ALIKE(outer(x[0][0][0], y[0][0]));
  CHECK_ALIKE(einsum<"...ij,bjk->k...b">(x, y));
  CHECK_ALIKE(einsum<"ii,i">(narrow<0, 0, 4>(y[1]), y[0][0]));
}

TEST_CASE("a Fixed joins tensors of every kind") {
  Fixed<f64, 2> step{1, 2};
  Tensor<f64> const points = zeros<f64>({3, 2});
  auto const moved = points - step;
  step = 0;
  CHECK(holds(moved[2], {-1, -2}));

  Fixed<f64, 2> const scale{3, 4};
  Parameter const weights{ones<f64>({2})};
  auto scaled = weights * 1;
  scaled *= scale;
  sum(scaled * weights).backward();
  CHECK(holds(weights.grad(), {6, 8}));

  CHECK(holds(cat<0>(AnyTensor{points[0]}, scale).as<f64>(), {0, 0, 3, 4}));
  CHECK(holds(points[1].copy_(Fixed<i32, 2>{5, 6}), {5, 6}));
  std::vector const cloud{scale, step};
  as_tensor(cloud).zero_();
  CHECK(holds(tensor(cloud), {3, 4, 0, 0}));
  CHECK(equal(to_fixed(Tensor{scale} * 2), scale * 2));
}

TEST_CASE("the static forms that tensors share with Fixed check their sizes") {
  Tensor<f32> const cube = zeros({2, 3, 4});
  CHECK(cube.mT().sizes() == Sizes{2, 4, 3});
  CHECK(throws<ShapeError>([&] { return cube.t(); }, {"[2, 3, 4]", "mT"}));
  CHECK(throws<ShapeError>([&] { return dot(cube[0][0], cube[0].t()[0]); }, {"dot", "[4]", "[3]"}));
  CHECK(throws<IndexError>([&] { return select<1, 3>(cube); }));
  CHECK(throws<Error>([&] { return narrow<2, 3, 2>(cube); }, {"narrow"}));
  CHECK(alike(Fixed<f32, 2, 3>::eye(), eye(Shape<2, 3>{})));
}
