// Forward derivatives against central differences.
#include "../random_fixed.hpp"

using namespace tenet;
using namespace test;

namespace {

/// How far the Jacobian is from central differences.
template <class X> double error_of(auto const& f, X const& x) {
  constexpr double step = 1e-6;
  auto const [value, slopes] = value_and_jacobian(f, x);
  auto differences = slopes;
  for (int k = 0; k < X::numel(); ++k) {
    X nudge;
    nudge.data()[k] = step;
    auto const slope = (f(x + nudge) - f(x - nudge)) / (2 * step);
    for (int i = 0; i < slope.numel(); ++i) differences.data()[i * X::numel() + k] = slope.data()[i];
  }
  return (distance(slopes, differences) + distance(value, f(x))) / (1 + largest(slopes));
}

/// The same for the first and the second derivatives.
double errors_of(auto const& f, auto const& x) {
  return error_of(f, x) + error_of([&](auto const& at) { return jacobian(f, at); }, x);
}

constexpr double close_enough = 1e-7;

}  // namespace

TEST_CASE("pointwise operations have two derivatives") {
  auto const unary = [](auto const& p) {
    auto const x = p[0];
    return stack<0>(abs(-x), sign(x), square(x), reciprocal(x), exp(x), exp2(x), expm1(x), log(x), log2(x), log10(x),
                    log1p(x), sqrt(x), rsqrt(x), erf(x), erfc(x), lgamma(x), sin(x), cos(x), tan(x), asin(x), acos(x),
                    atan(x), sinh(x), cosh(x), tanh(x), asinh(x), acosh(x + 1), atanh(x), floor(x), ceil(x), trunc(x),
                    round(x), frac(x), relu(x), sigmoid(x), silu(x), leaky_relu(-x), elu(-x), softplus(x), gelu(x),
                    gelu(x - 0.375), nan_to_num(x), real(x), conj(x), angle(x));
  };
  CHECK(errors_of(unary, Fixed<f64, 1>{0.375}) < close_enough);
  auto const binary = [](auto const& p) {
    auto const [a, b] = p;
    return stack<0>(a + b, a - b, a * b, a / b, pow(a, b), pow(-a, 3), hypot(a, b), atan2(a, b), logaddexp(a, b),
                    copysign(a, -b), lerp(a, b, a), maximum(a, b), minimum(a, b), fmax(a, b), fmin(a, b),
                    clamp(a, 0, b), fmod(a, b), remainder(-a, b), floor_divide(a, b), where(a > b, a * a, b),
                    masked_fill(a, a > b, b));
  };
  CHECK(errors_of(binary, Fixed<f64, 2>{1.7, 0.6}) < close_enough);
}

TEST_CASE("reductions have two derivatives, at ties too") {
  auto const smooth = [](auto const& x) {
    return cat<0>(stack<0>(sum(x), prod(x), mean(x), var(x), logsumexp(x), vector_norm(x + 1, {.ord = 3})),
                  softmax<0>(x), log_softmax<0>(x), cumprod<0>(x));
  };
  CHECK(errors_of(smooth, Fixed<f64, 3>{0.3, -0.8, 1.4}) < close_enough);
  CHECK(errors_of(smooth, Fixed<f64, 3>{}) < close_enough);
  CHECK(error_of([](auto const& x) { return stack<0>(stddev(x), vector_norm(x), amax(x), min<0>(x).values); },
                 Fixed<f64, 3>{0.3, -0.8, 1.4}) < close_enough);
  CHECK(distance(jacobian([](auto const& x) { return amax(x) + vector_norm(x); }, Fixed<f64, 3>{}),
                 Fixed<f64, 3>::full(1.0 / 3)) < 1e-15);
}

TEST_CASE("the solvers have derivatives") {
  RandomSource random{6};
  auto const b = random_fixed<f64, 3>(random);
  auto const solved = [&](auto const& a) {
    auto const [w, v] = linalg::eigh(a);
    auto const factor = linalg::cholesky(a + 9 * Fixed<f64, 3, 3>::eye());
    return cat<0>(linalg::inv(a), v * v, factor,
                  stack<0>(w, linalg::solve(a, b) * linalg::det(a),
                           linalg::solve_triangular(factor, linalg::cross(a[0], b), {.upper = false})));
  };
  CHECK(error_of(solved, random_fixed<f64, 3, 3>(random)) < close_enough);
  // Here the rotations have nothing to do.
  CHECK(error_of(solved, Fixed<f64, 3, 3>{{3, 0, 0}, {0, 1, 0}, {0, 0, 2}}) < close_enough);

  auto const tall = [](auto const& a) {
    auto const [q, r] = linalg::qr(a);
    auto const [u, s, vh] = linalg::svd(a);
    return cat<0>(flatten(q), flatten(r), flatten(u * u), s, flatten(vh * vh));
  };
  CHECK(error_of(tall, random_fixed<f64, 3, 2>(random)) < close_enough);
  CHECK(error_of([](auto const& a) { return linalg::det(a); }, Fixed<f64, 3, 3>{{0, 1, 2}, {0, 3, 4}, {0, 5, 7}}) <
        close_enough);
  CHECK(errors_of([](auto const& a) { return linalg::eigh(a).eigenvalues; }, random_fixed<f64, 2, 2>(random)) <
        close_enough);
}

TEST_CASE("derivatives that nest are kept apart") {
  // d/dx (x * d/dy (x + y)) is 1; confusing the two gives 2.
  auto const outer_function = [](auto const& x) { return x * jacobian([&](auto const& y) { return x + y; }, x); };
  CHECK(jacobian(outer_function, Fixed<f64>{5}).item() == 1);
  auto const mixed = [](auto const& x) {
    return jacobian([&](auto const& y) { return x * x * y * y; }, Fixed<f64>{3});
  };
  CHECK(jacobian(mixed, Fixed<f64>{5}).item() == 60);
}

TEST_CASE("what a result does not depend on adds no NaN to its derivative") {
  auto const f = [](auto const& p) { return stack<0>(sqrt(p[0]) + p[1], where(p[0] > 0, p[1] / p[0], p[1]), 7); };
  CHECK(equal(jacobian(f, Fixed<f32, 2>{0, 2}), Fixed<f32, 3, 2>{{HUGE_VALF, 1}, {0, 1}, {0, 0}}));
  auto const clamped = [](auto const& p) {
    return acos(clamp(p[0], -1, 1)) + sqrt(relu(p[1])) + vector_norm(p * 0, {.ord = 3});
  };
  CHECK(equal(jacobian(clamped, Fixed<f32, 2>{2, -1}), Fixed<f32, 2>{}));
}

TEST_CASE("a determinant has second derivatives where a pivot is tiny") {
  CHECK(errors_of([](auto const& a) { return linalg::det(a); },
                  Fixed<f64, 3, 3>{{0.1, 0.3, 1}, {0.7, 2.1, 5}, {0.3, 0.9, -2}}) < close_enough);
}

TEST_CASE("a function may have many inputs") {
  RandomSource random{7};
  auto const x = random_fixed<f64, 70>(random);
  CHECK(equal(jacobian([](auto const& p) { return sum(square(p)); }, x), x * 2));
}
