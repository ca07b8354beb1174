// Sparse linear systems, solved directly and by iterations.
#include <catch2/catch_template_test_macros.hpp>

#include "matrices.hpp"

using namespace tenet;
using namespace test;

TEMPLATE_TEST_CASE("each sparse solver finds the solution", "", Tensor<f64>, Tensor<c128>) {
  using T = TestType;
  constexpr ScalarType S = T::dtype();
  Generator generator{1};
  for (int64_t const n : {1, 2, 60}) {
    CAPTURE(n);
    SparseTensor<S> const a = lopsided<S>(n, generator), h = matmul(a, conj(a.t())),
                          indefinite = h - sparse_eye<S>(n) * (sum(diagonal(h)) / (static_cast<double>(n) + 0.1));
    T const x = randn<S>({n}, generator), many = randn<S>({n, 3}, generator), b = matmul(a, x), c = matmul(h, x);
    CHECK(is_within(x, linalg::solve(a, b)));
    CHECK(is_within(x, linalg::solve(h, c)));
    CHECK(is_within(many, linalg::splu(a).solve(matmul(a, many))));
    CHECK(is_within(many, linalg::spcholesky(h).solve(matmul(h, many))));
    for (auto const& found :
         {linalg::gmres(a, b, {.rtol = 1e-11, .restart = 7}), linalg::bicgstab(a, b, {.rtol = 1e-11}),
          linalg::gmres(linalg::preconditioned(a, linalg::spilu(a)), b, {.rtol = 1e-11}),
          linalg::bicgstab(linalg::preconditioned(a, linalg::jacobi(a)), b, {.rtol = 1e-11}),
          linalg::cg(linalg::preconditioned(h, linalg::ichol(h)), c, {.rtol = 1e-11}),
          linalg::minres(indefinite, matmul(indefinite, x), {.rtol = 1e-13}),
          linalg::minres(linalg::preconditioned(indefinite, linalg::jacobi(h)), matmul(indefinite, x),
                         {.rtol = 1e-13})}) {
      CHECK(found.converged);
      CHECK(is_within(x, found.solution));
    }
  }
}

TEST_CASE("a direct solve pivots, and does not depend on the units") {
  Generator generator{2};
  Sparse const a = lopsided<f64>(40, generator)[randperm(40, generator)];
  Vector const x = randn<f64>({40}, generator), rows = pow(10, randint<f64>(-90, 90, {40}, generator)),
               columns = pow(10, randint<f64>(-30, 30, {40}, generator));
  Sparse const scaled = a * rows.unsqueeze(1) * columns;
  CHECK(is_within(x, linalg::solve(scaled, matmul(a, x) * rows) * columns));
  Sparse const indefinite = second_difference(40) - sparse_eye<f64>(40) * 1.5;
  CHECK(is_within(x, linalg::solve(indefinite, matmul(indefinite, x))));
  CHECK(throws<ValueError>([&] { return linalg::spcholesky(indefinite); }, {"not positive definite"}));
  CHECK(throws<ValueError>([&] { return linalg::spcholesky(lopsided<f64>(40, generator)); }, {"not Hermitian"}));
  CHECK(is_within(ones({9}), linalg::solve(sparse_eye(9) * 4, full<f32>({9}, 4))));
}

TEST_CASE("a singular sparse matrix is an error") {
  // Nothing holds this plate in place, and rounding leaves its last pivot small but not zero.
  Sparse const links = laplacian(9) * 0.1, floating = links - sparse_diags(matmul(links, ones<f64>({81})));
  Sparse const holed = links * (arange(81) != 40).to<f64>().unsqueeze(1);
  for (Sparse const& a : {floating, holed, sparse_coo_tensor<f64>({81, 81})}) {
    CHECK(throws<ValueError>([&] { return linalg::solve(a, ones<f64>({81})); }, {"singular"}));
    CHECK(throws<ValueError>([&] { return linalg::spcholesky(a); }, {"singular"}));
    CHECK(!linalg::gmres(a, ones<f64>({81}), {.maxiter = 200}).converged);
    CHECK(!linalg::bicgstab(a, ones<f64>({81}), {.maxiter = 200}).converged);
    CHECK(!linalg::minres(a, ones<f64>({81}), {.maxiter = 200}).converged);
  }
  CHECK(throws<ValueError>([&] { return linalg::jacobi(holed); }, {"row 40"}));
  CHECK(throws<ValueError>([&] { return linalg::splu(links * NAN); }, {"not finite"}));
  CHECK(throws<ShapeError>([&] { return linalg::splu(links.narrow(0, 0, 9)); }, {"square", "[9, 81]"}));
  CHECK(throws<ShapeError>([&] { return linalg::solve(links, ones<f64>({80})); }, {"[80]", "81 rows"}));
}

TEST_CASE("iterations stop, start from a guess, and take functions and batches") {
  Generator generator{3};
  Sparse const a = laplacian(12) + sparse_diags(tensor<f64>({-0.5, 0.5}), {-1, 1}, {144, 144});
  Vector const x = randn<f64>({144}, generator), b = matmul(a, x);
  auto const plain = linalg::gmres(a, b), cut = linalg::bicgstab(a, b, {.maxiter = 3});
  CHECK((!cut.converged && cut.iterations == 3));
  CHECK(vector_norm(matmul(a, plain.solution) - b).item() <= 1e-5 * vector_norm(b).item());
  CHECK(linalg::gmres(linalg::preconditioned(a, linalg::spilu(a)), b).iterations < plain.iterations / 4);
  CHECK(linalg::gmres(a, b, x).iterations == 0);
  CHECK(!linalg::bicgstab(a, b, {.rtol = 1e-19}).converged);
  CHECK(is_within(x, linalg::gmres(a, b * 1e-200, {.rtol = 1e-11}).solution * 1e200));
  CHECK(is_within(stack({x, zeros_like(x)}), linalg::bicgstab(a, stack({b, zeros_like(b)}), {.rtol = 1e-11}).solution));

  // This function gives the same buffer each time.
  Vector const buffer = empty<f64>({12, 12});
  auto const on_grid = [&](Vector const& u) { return buffer.copy_(matmul(a, u.flatten()).reshape({12, 12})); };
  CHECK(is_within(x, linalg::gmres(on_grid, b.reshape({12, 12}), {.rtol = 1e-11}).solution.flatten()));
  CHECK(is_within(x, linalg::bicgstab(on_grid, b.reshape({12, 12}), {.rtol = 1e-11}).solution.flatten()));
  CHECK(throws<ValueError>([&] { return linalg::gmres(a, b, {.restart = 0}); }, {"restart"}));
}

TEST_CASE("minres takes the steps of unrestarted gmres on a saddle point") {
  Generator generator{7};
  Sparse const ties = second_difference(36).narrow(0, 0, 5),
               a = cat({cat({laplacian(6), ties.t()}, 1), cat({ties, sparse_coo_tensor<f64>({5, 5})}, 1)});
  Vector const b = randn<f64>({41}, generator), buffer = empty<f64>({41});
  auto const reusing = [&](Vector const& v) { return buffer.copy_(matmul(a, v)); };
  for (int64_t const steps : {1, 2, 9})
    CHECK(is_within(linalg::gmres(a, b, {.maxiter = steps}).solution,
                    linalg::minres(reusing, b, {.maxiter = steps}).solution));
  CHECK(is_within(linalg::solve(a, b), linalg::minres(a, b, {.rtol = 1e-12}).solution));
  CHECK(throws<ValueError>(
      [&] { return linalg::minres(linalg::preconditioned(a, [](Vector const& v) { return -v; }), b); },
      {"preconditioner is not positive definite"}));
}

TEST_CASE("iterations get past a breakdown, and gmres and minres do no harm where there is no solution") {
  Vector const source = eye<f64>(30)[0];
  Sparse const upwind = sparse_diags(tensor<f64>({-1, 2}), {-1, 0}, {30, 30});
  CHECK(is_within(linalg::solve(upwind, source), linalg::bicgstab(upwind, source, {.rtol = 1e-10}).solution));
  for (int64_t const n : {3, 5, 10, 16}) {
    Sparse const path = second_difference(n) - sparse_diags(matmul(second_difference(n), ones<f64>({n})));
    Vector const b = source.narrow(0, 0, n);
    CHECK(vector_norm(matmul(path, linalg::gmres(path, b).solution) - b).item() <= 1);
    CHECK(vector_norm(matmul(path, linalg::minres(path, b).solution) - b).item() <= 1);
  }
}
