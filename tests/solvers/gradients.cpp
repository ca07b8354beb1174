// Derivatives of solutions and eigenvalues, in both modes.
#include <catch2/catch_template_test_macros.hpp>
#include <tenet/derivatives.hpp>

#include "matrices.hpp"

using namespace tenet;
using namespace test;

TEMPLATE_TEST_CASE("backward passes through each sparse solver", "", Tensor<f64>, Tensor<c128>) {
  constexpr ScalarType S = TestType::dtype();
  Generator generator{6};
  SparseTensor<S> const a = lopsided<S>(9, generator);
  TestType const values = a.values(), b = randn<S>({9}, generator);
  auto const with = [&](auto const& x) { return sparse_coo_tensor(a.indices(), x, {9, 9}); };
  auto const hermitian = [&](auto const& x) { return with(x) + with(conj(x)).t(); };
  CHECK_SLOPE(values, linalg::solve(with(x), x.narrow(0, 0, 9)));
  CHECK_SLOPE(values, linalg::spcholesky(hermitian(x)).solve(b));
  CHECK_SLOPE(values, linalg::gmres(with(x), x.narrow(0, 0, 9), {.rtol = 1e-14}).solution);
  CHECK_SLOPE(values, linalg::eigsh(hermitian(x), 2).eigenvalues);
  CHECK_SLOPE(values, linalg::svds(with(x).narrow(0, 0, 6), 2).S);
  if constexpr (S == f64) {
    CHECK_SLOPE(b, linalg::splu(a).solve(x));
    CHECK_SLOPE(values, linalg::minres(hermitian(-x), b, {.rtol = 1e-14}).solution);
    CHECK_SLOPE(b, linalg::bicgstab([&](auto const& v) { return matmul(a, v) + x * v; }, b, {.rtol = 1e-14}).solution);
  }
}

TEST_CASE("a gradient takes the transpose of the preconditioner, or does without") {
  Sparse const line = sparse_diags(tensor<f64>({-3, 4, -1}), {-1, 0, 1}, {30, 30}), one = sparse_eye<f64>(30),
               a = kron(line, one) + kron(one, line);
  Vector const expected = linalg::solve(a.t(), ones<f64>({900}));
  auto const factors = linalg::spilu(a);
  Parameter const b{ones<f64>({900})}, c{ones<f64>({900})};
  sum(linalg::gmres(linalg::preconditioned(a, factors), b, {.rtol = 1e-11}).solution).backward();
  sum(linalg::gmres(linalg::preconditioned(a, [&](Vector const& v) { return factors(v); }), c, {.rtol = 1e-11})
          .solution)
      .backward();
  CHECK(is_within(expected, b.grad()));
  CHECK(is_within(expected, c.grad()));
}

TEST_CASE("a sparse solution has tangents and second derivatives") {
  Generator generator{7};
  Sparse const a = lopsided<f64>(9, generator);
  Vector const at = a.values(), v = randn_like(at, generator);
  auto const with = [&](auto const& x) { return sparse_coo_tensor(a.indices(), x, {9, 9}); };
  auto const direct = [&](auto const& x) { return sum(square(linalg::solve(with(x), x.narrow(0, 0, 9)))); };
  auto const stepwise = [&](auto const& x) {
    return sum(square(linalg::gmres(with(x), x.narrow(0, 0, 9), {.rtol = 1e-14}).solution));
  };
  auto const lowest = [&](auto const& x) { return sum(linalg::eigsh(with(x) + with(x).t(), 2).eigenvalues); };
  auto const by_differences = [&](auto const& f) { return Vector{(f(at + 1e-5 * v) - f(at - 1e-5 * v)) / 2e-5}; };
  Vector const slope = by_differences([&](Vector const& x) { return direct(x); }),
               bend = by_differences([&](Vector const& x) { return grad(direct, x); });
  CHECK(is_within(slope, std::get<1>(jvp(direct, at, v)), 1e-7));
  CHECK(is_within(slope, std::get<1>(jvp(stepwise, at, v)), 1e-7));
  CHECK(is_within(bend, hvp(direct, at, v), 1e-7));
  CHECK(is_within(bend, hvp(stepwise, at, v), 1e-7));
  CHECK(is_within(by_differences([&](Vector const& x) { return lowest(x); }), std::get<1>(jvp(lowest, at, v)), 1e-7));
  CHECK(throws<GradError>([&] { return hvp(lowest, at, v); }, {"only first derivatives"}));
}
