// Inputs on which the textbook formulas give a finite, wrong answer.
#include <sys/wait.h>

#include <tenet/fft.hpp>
#include <tenet/linalg.hpp>
#include <thread>

#include "support/slopes.hpp"

using namespace tenet;
using namespace test;

namespace {

Tensor<f64> gradient_at(Tensor<f64> const& at, std::function<Recorded<f64>(Recorded<f64> const&)> const& f) {
  Parameter const x{at.clone()};
  sum(f(x) * sin(arange<f64>(f(x).numel()) + 1).reshape(f(x).sizes())).backward();
  return x.grad();
}

}  // namespace

TEST_CASE("a long f32 matrix keeps its rank") {
  Tensor<f32> const t = linspace(0, 1, 100'000), a = pow(t.unsqueeze(1), arange<f32>(4)),
                    cubic = tensor<f32>({2, -3, 5, 4});
  CHECK(allclose(linalg::lstsq(a, matmul(a, cubic)).solution, cubic, {.atol = 1e-3}));
  CHECK(allclose(matmul(linalg::pinv(a), a), eye(4), {.atol = 1e-3}));
  CHECK(linalg::matrix_rank(cat({a, Tensor<f32>{a * 0.3}}, 1)).item() == 4);
}

TEST_CASE("at equal values a gradient is right, or refused") {
  Tensor<f64> const tied = diag(tensor<f64>({2, 2, 5})), turn = tensor<f64>({{0.6, -0.8, 0}, {0.8, 0.6, 0}, {0, 0, 1}});
  auto const whole = [](auto const& x) {
    auto const [u, s, vh] = linalg::svd(x, {.full_matrices = false});
    return matmul(u * s, vh);
  };
  CHECK(throws<GradError>([&] { gradient_at(tied, whole); }, {"svd", "equal"}));
  CHECK(throws<GradError>([&] { gradient_at(tensor<f64>({{1, 0}, {0, 0}, {0, 0}}), whole); }, {"svd", "zero"}));
  auto const root = [](auto const& x) {
    auto const [values, v] = linalg::eigh(x);
    return matmul(v * sqrt(values), v.mT());
  };
  CHECK(throws<GradError>([&] { gradient_at(tied, root); }, {"eigh", "equal"}));
  CHECK_SLOPE(turn, [&] {
    auto const [u, s, vh] = linalg::svd(x);
    return matmul(u, vh);
  }());
  CHECK_SLOPE(tied, [&] {
    auto const [values, v] = linalg::eigh(x + x.mT());
    return square(v.select(1, 2)) * values[2];
  }());
}

TEST_CASE("det has its gradient at a singular matrix in a batch") {
  Tensor<f64> const batch = eye<f64>(3).expand({8, 3, 3}).clone();
  batch[3] = tensor<f64>({{6, -1, 5}, {-2, 3, 1}, {4, 2, 6}});
  CHECK_SLOPE(batch, linalg::det(x));
}

TEST_CASE("matrix_exp does not depend on the units") {
  double const s = 1e16, c = std::exp(-0.1) * std::cos(1.), n = std::exp(-0.1) * std::sin(1.);
  CHECK(allclose(linalg::matrix_exp(tensor<f64>({{-0.1, s}, {-1 / s, -0.1}})), tensor<f64>({{c, n * s}, {-n / s, c}}),
                 {.rtol = 1e-12, .atol = 0}));
  CHECK(allclose(linalg::matrix_exp(tensor<f64>({{1, s}, {0, 1}})), tensor<f64>({{1, s}, {0, 1}}) * std::exp(1.),
                 {.rtol = 1e-12, .atol = 0}));
}

TEST_CASE("cg goes by the true residual") {
  Tensor<f32> const a = 2 * eye(200) - diag(ones({199}), 1) - diag(ones({199}), -1), b = sin(square(arange<f32>(200)));
  CHECK_FALSE(linalg::cg(a, b, {.rtol = 1e-7}).converged);
  auto const found = linalg::cg(a, b, {.rtol = 1e-3});
  CHECK(found.converged);
  CHECK(vector_norm(matmul(a, found.solution) - b).item() <= 1e-3 * vector_norm(b).item());
}

TEST_CASE("windows are never negative, nor NaN") {
  CHECK(amin(blackman_window<f64>(8)).item() == 0);
  CHECK(kaiser_window<f64>(5, false, 800).item(2) == 1);
}

TEST_CASE("a solver gives its usual bits while other threads fork and solve") {
  Tensor<f64> const a = randn<f64>({200, 200}), usual = linalg::inv(a);
  std::atomic<bool> is_over = false;
  std::thread other{[&] {
    while (!is_over) {
      (void)linalg::inv(eye<f64>(100));
      if (pid_t const child = fork(); child == 0) _exit(0);
      else waitpid(child, nullptr, 0);
    }
  }};
  for (int turn = 0; turn < 20; ++turn) CHECK(equal(linalg::inv(a), usual));
  is_over = true;
  other.join();
}
