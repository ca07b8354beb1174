// The transforms themselves: their arguments, their results, and how they nest.
#include "near.hpp"

using namespace tenet;
using namespace test;

namespace {

/// Each gives the derivative of a pointwise function as another.
auto forward_slope(auto f) {
  return [f](auto const& t) { return std::get<1>(jvp(f, t, ones_like(t.eval()))); };
}
auto reverse_slope(auto f) {
  return [f](auto const& t) { return grad([&](auto const& s) { return sum(f(s)); }, t); };
}

TEST_CASE("a third derivative is the same in any order of modes") {
  Reals const x = reals({0.3, -1.2, 2}), expected = -3 * sin(x) - x * cos(x);
  auto const f = [](auto const& t) { return t * sin(t); };
  CHECK(near(forward_slope(forward_slope(forward_slope(f)))(x), expected));
  CHECK(near(reverse_slope(reverse_slope(reverse_slope(f)))(x), expected));
  CHECK(near(forward_slope(reverse_slope(forward_slope(f)))(x), expected));
  CHECK(near(reverse_slope(forward_slope(reverse_slope(f)))(x), expected));
}

TEST_CASE("rules hold beyond the second order") {
  // The products have zeros among their factors. Along v this is s^3 (2 + s).
  Reals const x = reals({0, 0, 2, 0}), v = reals({1, 1, 1, 1});
  auto const along = [&](auto const& s) { return prod(x + s * v); };
  CHECK(near(reverse_slope(reverse_slope(reverse_slope(along)))(reals({0})), reals({12})));
  auto const softplus_of = [](auto const& s) { return logsumexp(cat({s, zeros_like(s)}), 0, true); };
  CHECK(near(reverse_slope(reverse_slope(reverse_slope(softplus_of)))(reals({std::log(3.0)})), reals({-3.0 / 32})));
}

TEST_CASE("an inner derivative takes what it captures for a constant, which the outer one still follows") {
  Reals const x = reals({1, 2}), one = ones_like(x);
  auto const outer = [&](auto const& s) { return s * grad([&](auto const& t) { return sum(s * t * t + s); }, one); };
  CHECK(near(forward_slope(outer)(x), x * 4));
  CHECK(near(reverse_slope(outer)(x), x * 4));
}

TEST_CASE("an outer variable that enters only by an assignment is refused, unless the argument depends on it") {
  Reals const x = reals({2, 3}), y = reals({5, 7});
  auto const through = [&](auto const& a, auto const& at) {
    return sum(grad([&](auto u) { return u = u * u * a, sum(u); }, at));
  };
  CHECK_THROWS_AS(grad([&](auto const& a) { return through(a, y); }, x), GradError);
  CHECK(near(grad([&](auto const& a) { return through(a, y + zeros_like(a)); }, x), y * 2));
}

TEST_CASE("second derivatives hold where a slope's own formula overflows or branches") {
  Reals const x = reals({-800, 0, 800}), one = ones_like(x);
  auto const curvature = [&](auto const& f) { return hvp([&](auto const& t) { return sum(f(t)); }, x, one); };
  CHECK(near(curvature([](auto const& t) { return softplus(t) + silu(t) + logaddexp(t, t * 0); }), reals({0, 1, 0})));
  CHECK(curvature([](auto const& t) { return i0(t); }).item(1) == 0.5);
  CHECK(near(curvature([](auto const& t) { return xlogy(t * t, t * 0 + 2); }), one * 2 * std::log(2.0)));
}

TEST_CASE("several arguments and results are tuples") {
  Reals const a = reals({1, 2}), b = reals({3});
  auto const f = [](auto const& p, auto const& q) { return std::tuple{p * q, sum(p * p)}; };
  auto const [values, tangents] = jvp(f, std::tuple{a, b}, std::tuple{reals({1, 0}), reals({1})});
  CHECK(near(std::get<0>(values), reals({3, 6})));
  CHECK(near(std::get<0>(tangents), reals({4, 2})));
  auto const [by_product, by_total] = jacobian(f, std::tuple{a, b});
  CHECK(near(std::get<0>(by_product), eye<f64>(2) * 3));
  CHECK(near(std::get<1>(by_product), a.unsqueeze(1)));
  CHECK(near(std::get<1>(by_total), reals({0})));

  auto const [of_a, of_b] = grad([](auto const& p, auto const& q) { return sum(p + q); }, std::tuple{a, a});
  of_a.fill_(7);
  CHECK(near(of_b, reals({1, 1})));
}

TEST_CASE("a Jacobian takes the cheaper mode, with the same random numbers for each column") {
  int runs = 0;
  auto const spread = [&](auto const& t) { return ++runs, dropout(t.repeat({50})); };
  auto const [value, columns] = value_and_jacobian(spread, reals({1, 1}));
  CHECK(runs == 3);
  CHECK(near(sum(columns, 1), value));
  runs = 0;
  CHECK(jacobian([&](auto const& t) { return ++runs, t.narrow(0, 0, 2); }, ones<f64>({50})).sizes() == Sizes{2, 50});
  CHECK(runs == 1);
}

TEST_CASE("a NoGradGuard makes constants within a function, but does not stop it from outside") {
  Reals const x = reals({3});
  auto const f = [](auto const& t) {
    auto const constant = [&] {
      NoGradGuard const paused;
      return t * t;
    }();
    return sum(constant * t);
  };
  CHECK(near(grad(f, x), reals({9})));
  CHECK(std::get<1>(jvp(f, x, reals({1}))).item() == 9);
  auto const shifted = [](auto u) {
    NoGradGuard const paused;
    u += 1;
    u[0] += 1;
    return u;
  };
  auto const [value, slopes] = value_and_jacobian(shifted, x);
  CHECK((value.item() == 5 && slopes.item() == 1));
  Parameter k{reals({2})};
  NoGradGuard const guard;
  auto const slope = grad([&](auto const& t) { return sum(k * t * t); }, x);
  CHECK(near(slope.detach(), reals({12})));
  CHECK(!slope.requires_grad());
}

TEST_CASE("derivatives follow conversions, and a complex gradient is PyTorch's") {
  Tensor<f16> const x = tensor<f16>({1, 3});
  auto const f = [](auto const& t) { return sum(square(t.template to<f64>()) * t); };
  CHECK(equal(grad(f, x), tensor<f16>({3, 27})));
  CHECK(equal(hvp(f, x, x), tensor<f16>({6, 54})));
  auto const many = [](auto const& t) {
    std::vector terms(600, square(t).eval());
    return sum(stack(terms));
  };
  CHECK(hvp(many, ones<bf16>({1}), ones<bf16>({1})).item<double>() == 1200);
  Tensor<c128> const z = make_complex(reals({1}), reals({2}));
  CHECK(allclose(grad([](auto const& t) { return sum(real(t * t)); }, z), conj(z * 2)));
}

TEST_CASE("parameters that broadcast over many rows get the derivatives that Variables give") {
  Reals const data = randn<f64>({30011, 3}), p = reals({0.3, -0.2, 0.5}), v = reals({1, 2, -1});
  auto const f = [](auto const& t, auto const& rows) { return sum(square((rows - t) * exp(t[0] * t[1])) + log(t[2])); };
  Parameter leaf{p}, rows{data};
  f(leaf, rows).backward();
  auto const [of_p, of_rows] = grad(f, std::tuple{p, data});
  CHECK(near(of_p, leaf.grad()));
  CHECK(near(of_rows, rows.grad()));
  auto const of_one = [&](auto const& t) { return f(t, data); };
  auto const slope = [&](auto const& t) { return sum(grad(of_one, t) * v); };
  Reals const differences = (grad(of_one, Reals{p + v * 1e-6}) - grad(of_one, Reals{p - v * 1e-6})) / 2e-6;
  CHECK(allclose(hvp(of_one, p, v), differences));
  CHECK(allclose(grad(slope, p), differences));
}

TEST_CASE("what does not fit is refused") {
  Reals const x = reals({1, 2});
  auto const f = [](auto const& t) { return t * sin(t); };
  CHECK_THROWS_AS(jvp(f, x, reals({1})), ShapeError);
  CHECK_THROWS_AS(jvp(f, x, ones<f32>({2})), DtypeError);
  CHECK_THROWS_AS(vjp(f, x, reals({1})), ShapeError);
  CHECK_THROWS_AS(grad(f, x), GradError);
}

TEST_CASE("integers may be divided within an expression of jets, but not by zero") {
  Tensor<f64> const x = arange<f64>(37);
  IndexTensor const places = arange(37), periods = full<i64>({37}, 3);
  auto const f = [&](auto const& at) { return sum(where(places % periods == 0, square(at), 0)); };
  Tensor<f64> const curvature = (places % 3 == 0).to<f64>() * 2;
  CHECK(equal(grad(f, x), curvature * x));
  CHECK(equal(hvp(f, x, ones_like(x)), curvature));
  periods[20] = 0;
  CHECK_THROWS_AS(grad(f, x), ValueError);
  CHECK_THROWS_AS(jvp(f, x, x), ValueError);
}

}  // namespace
