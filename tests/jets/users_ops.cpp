// custom_pointwise and custom_function.
#include "near.hpp"

using namespace tenet;
using namespace test;

namespace {

// Its slopes are not those of its formula, so that the tests can tell which were taken.
constexpr auto skewed = custom_pointwise([](auto a, auto b) { return a * b; }, [](auto a, auto, auto) { return a * a; },
                                         [](auto, auto, auto y) { return y; });

TEST_CASE("a custom pointwise op has its own slopes everywhere") {
  Reals const a = linspace<f64>(1, 2, 19), b = a + 1;
  CHECK(near(skewed(a, b) + skewed(a, 2), a * b + a * 2));
  Parameter first{a}, second{b};
  sum(skewed(first, second)).backward();
  CHECK(near(first.grad(), a * a));
  CHECK(near(second.grad(), a * b));

  auto const f = [&](auto const& t) { return sum(skewed(t, b)); };
  CHECK(near(grad(f, a), a * a));
  CHECK(near(std::get<1>(jvp(f, a, b)), sum(a * a * b)));
  CHECK(near(hvp(f, a, b), 2 * a * b));

  auto const slope = [](auto const& t) { return jacobian([](auto const& s) { return skewed(s, s); }, t); };
  CHECK(near(vmap(slope, Tensor<f64, CPU, Shape<dyn>>{a}), 2 * a * a));
}

auto squared_and_ranked(auto const& x) {
  return custom_function([](auto const& t) { return std::tuple{t * t, argsort(t), exp(t)}; },
                         [](auto const& g, auto const& t, auto const& y) {
                           return 2 * t * std::get<0>(g) + std::get<2>(y) * std::get<2>(g);
                         },
                         [](auto const& dt, auto const& t, auto const& y) {
                           return std::tuple{2 * t * dt, std::nullopt, std::get<2>(y) * dt};
                         },
                         x);
}

TEST_CASE("a custom function may give several results, and have a forward rule") {
  Reals const x = reals({2, 1}), v = reals({1, 3});
  Parameter p{x};
  auto const [squares, order, unused] = squared_and_ranked(p);
  sum(squares).backward();
  CHECK(equal(order.detach(), tensor({1, 0})));
  CHECK(near(p.grad(), x * 2));

  auto const f = [](auto const& t) {
    auto const [a, ranks, b] = squared_and_ranked(t);
    return sum(a + b);
  };
  CHECK(near(grad(f, x), 2 * x + exp(x)));
  CHECK(near(std::get<1>(jvp(f, x, v)), sum((2 * x + exp(x)) * v)));
  CHECK(near(hvp(f, x, v), (2 + exp(x)) * v));
}

TEST_CASE("reverse mode needs no forward rule, at any order") {
  auto const cubes = [](auto const& x) {
    return sum(custom_function([](auto const& t) { return t * t * t; },
                               [](auto const& g, auto const& t) { return 3 * t * t * g; }, x));
  };
  CHECK(near(grad([&](auto const& t) { return sum(grad(cubes, t)); }, reals({1, 2})), reals({6, 12})));
}

}  // namespace
