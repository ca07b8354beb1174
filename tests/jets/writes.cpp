// Jets are handles as tensors are, but what a function does to them never reaches its caller's tensors.
#include "near.hpp"

using namespace tenet;
using namespace test;

namespace {

TEST_CASE("a recurrence may be written element by element") {
  auto const powers = [](auto const& t) {
    auto all = t.new_ones({4});
    for (int i = 1; i < 4; ++i) all(i) = all(i - 1) * t(0);
    return all;
  };
  Reals const x = reals({3});
  CHECK(near(jacobian(powers, x).flatten(), reals({0, 1, 6, 27})));
  CHECK(near(hessian(powers, x).flatten(), reals({0, 0, 2, 18})));
}

TEST_CASE("a named element is a copy, as it is of a plain tensor") {
  auto const swapped = [](auto const& t) {
    auto u = t.clone();
    auto held = u(0);
    u(0) = u(1);
    u(1) = held;
    held += u(0);
    if (held > 0) u(0) *= held;
    return u;
  };
  auto const [value, slopes] = value_and_jacobian(swapped, reals({2, 3}));
  CHECK(near(value, swapped(reals({2, 3}))));
  CHECK(near(slopes.flatten(), reals({3, 8, 1, 0})));
}

TEST_CASE("views see writes, and expressions and the caller do not") {
  Reals const x = reals({1, 2}), v = reals({10, 20});
  auto const f = [](auto t) {
    auto const second = t[1];
    auto const before = t * t;
    t[1] *= t[0] + 2;
    t[0] = 5;
    return before + second;
  };
  auto const [value, tangent] = jvp(f, x, v);
  CHECK(near(value, reals({7, 10})));
  CHECK(near(tangent, reals({100, 160})));
  CHECK(near(x, reals({1, 2})));
  CHECK(near(v, reals({10, 20})));
  CHECK_THROWS_AS(jvp([](auto t) { return t.copy_(t.repeat({2})); }, x, v), ShapeError);
  CHECK_THROWS_AS(jvp([](auto t) { return t.expand({2, 2}).fill_(0); }, x, v), ValueError);
}

TEST_CASE("backward gets the values that a function saw, whatever is written later") {
  Parameter k{reals({2})};
  Reals const x = reals({1, 3}), weights = reals({5, 7});
  IndexTensor const order = tensor({1, 1});
  auto const [value, tangent] =
      jvp([&](auto const& t) { return (k * t * t * weights).eval()[order]; }, x, ones_like(x));
  x.fill_(0);
  weights.fill_(0);
  order.fill_(0);
  sum(tangent).backward();
  CHECK(near(k.grad(), reals({84})));
  CHECK_THROWS_AS(sum(tangent).backward(), GradError);
}

}  // namespace
