// Solvers and factorisations on tensors: each result is checked by what defines it.
#include <tbb/parallel_for.h>

#include <catch2/catch_template_test_macros.hpp>
#include <tenet/linalg.hpp>
#include <tenet/sparse.hpp>

#include "support/slopes.hpp"

using namespace tenet;
using namespace test;

namespace {

template <class T> T adjoint_of(T const& x) { return conj(x).eval().mT(); }
template <class T> T positive_definite(T const& x) { return matmul(x, adjoint_of(x)) + eye<T::dtype()>(x.size(-2)); }
template <class T> bool is_close(T const& a, std::type_identity_t<T> const& b) {
  return allclose(a, b, {.rtol = 0, .atol = 1e-9});
}

// One matrix, an empty one, a few, and enough small ones for a lane each.
std::vector<Sizes> squares() { return {{7, 7}, {0, 0}, {2, 3, 5, 5}, {19, 2, 2}, {3, 7, 3, 3}, {9, 4, 4}}; }
std::vector<Sizes> rectangles() { return {{5, 3}, {2, 3, 5}, {4, 4}, {2, 0}, {11, 3, 3}}; }

}  // namespace

TEMPLATE_TEST_CASE("square systems are solved", "", Tensor<f64>, Tensor<c128>) {
  using T = TestType;
  constexpr ScalarType S = T::dtype();
  Generator generator{1};
  for (Sizes const& sizes : squares()) {
    CAPTURE(sizes);
    int64_t const n = sizes.back();
    T const a = randn<S>(sizes, generator), b = randn<S>({n, 2}, generator), v = randn<S>({n}, generator),
            h = positive_definite(a);
    CHECK(is_close<T>(matmul(a, linalg::inv(a)), eye<S>(n)));
    CHECK(is_close<T>(matmul(a, linalg::solve(a, b)), b));
    CHECK(is_close<T>(matmul(a, linalg::solve(a, v).unsqueeze(-1)).squeeze(-1), v));
    CHECK(is_close<T>(matmul(linalg::solve(a, b.t(), {.left = false}), a), b.t()));
    auto const [lu, pivots] = linalg::lu_factor(a);
    CHECK(is_close<T>(matmul(a, linalg::lu_solve(lu, pivots, b)), b));
    CHECK(is_close<T>(matmul(linalg::lu_solve(lu, pivots, b.t(), {.left = false}), a), b.t()));
    auto const [sign, logarithm] = linalg::slogdet(a);
    CHECK(is_close<T>(linalg::det(a), sign * exp(logarithm)));
    CHECK(is_close<Tensor<c128>>(prod(linalg::eigvals(a), -1), linalg::det(a).template to<c128>()));

    T const lower = linalg::cholesky(tril(h)), upper = linalg::cholesky(triu(h), {.upper = true});
    CHECK((is_close<T>(matmul(lower, adjoint_of(lower)), h) && is_close<T>(adjoint_of(upper), lower)));
    CHECK(is_close<T>(matmul(h, cholesky_solve(b, upper, {.upper = true})), b));
    CHECK(is_close<T>(matmul(linalg::solve_triangular(h, b.t(), {.upper = true, .left = false}), triu(h)), b.t()));

    auto const [values, vectors] = linalg::eigh(triu(h), {.upper = true});
    CHECK(is_close<T>(matmul(vectors * values.unsqueeze(-2), adjoint_of(vectors)), h));
    CHECK(is_close<Tensor<f64>>(linalg::eigvalsh(tril(h)), sort(values).values));
    auto const general = linalg::eig(a);
    CHECK(is_close<Tensor<c128>>(matmul(a.template to<c128>(), general.eigenvectors),
                                 general.eigenvectors * general.eigenvalues.unsqueeze(-2)));
    CHECK(is_close<T>(linalg::matrix_exp(-h), matmul(vectors * exp(-values).unsqueeze(-2), adjoint_of(vectors))));
    CHECK(is_close<T>(matmul(linalg::matrix_power(h, -3), h), linalg::inv(matmul(h, h))));
  }
}

TEMPLATE_TEST_CASE("any matrix is factorised and fitted", "", Tensor<f64>, Tensor<c128>) {
  using T = TestType;
  constexpr ScalarType S = T::dtype();
  Generator generator{2};
  for (Sizes const& sizes : rectangles()) {
    CAPTURE(sizes);
    T const a = randn<S>(sizes, generator), b = randn<S>({a.size(-2)}, generator);
    int64_t const m = a.size(-2), k = std::min(m, a.size(-1));
    auto const [q, r] = linalg::qr(a, {.mode = linalg::QrMode::complete});
    CHECK((is_close<T>(matmul(q, triu(r)), a) && is_close<T>(matmul(q, adjoint_of(q)), eye<S>(m))));
    CHECK(is_close<T>(linalg::qr(a).Q, q.narrow(-1, 0, k)));
    auto const [u, s, vh] = linalg::svd(a);
    CHECK(is_close<T>(matmul(u.narrow(-1, 0, k) * s.unsqueeze(-2), vh.narrow(-2, 0, k)), a));
    CHECK(is_close<T>(matmul(u, adjoint_of(u)), eye<S>(m)));
    CHECK(is_close<Tensor<f64>>(linalg::matrix_norm(a, "nuc"), sum(s, -1)));
    CHECK(is_close<Tensor<f64>>(linalg::matrix_norm(a), vector_norm(linalg::svdvals(a), -1)));
    CHECK(all(linalg::matrix_rank(a) == k).item());
    auto const fitted = linalg::lstsq(a, b);
    CHECK(is_close<T>(fitted.solution, matmul(linalg::pinv(a), b)));
    if (m > k) CHECK(is_close<Tensor<f64>>(fitted.residuals, square(vector_norm(matmul(a, fitted.solution) - b))));
  }
}

TEMPLATE_TEST_CASE("each solver has its gradient", "", Tensor<f64>, Tensor<c128>) {
  using T = TestType;
  constexpr ScalarType S = T::dtype();
  Generator generator{3};
  T const a = randn<S>({2, 3, 3}, generator);
  CHECK_SLOPE(a, linalg::inv(x) + linalg::solve(x[0], x) + linalg::solve(x, x[0][0]).unsqueeze(1));
  CHECK_SLOPE(a, linalg::det(x) + linalg::slogdet(x).sign + linalg::slogdet(x).logabsdet);
  CHECK_SLOPE(a, linalg::solve_triangular(x, x[1], {.upper = true}) +
                     linalg::solve_triangular(x, x, {.left = false, .unitriangular = true}));
  CHECK_SLOPE(a, linalg::cholesky(positive_definite(x)) + linalg::cholesky(positive_definite(x), {.upper = true}) * 2);
  CHECK_SLOPE(a, abs(linalg::eigh(x + adjoint_of(x)).eigenvectors) + linalg::eigvalsh(x + adjoint_of(x)).unsqueeze(1));
  CHECK_SLOPE(a, sum(abs(linalg::eig(x).eigenvectors) * exp(linalg::eig(x).eigenvalues).unsqueeze(1), -1) +
                     sum(sin(linalg::eigvals(x))));
  CHECK_SLOPE(a, linalg::matrix_exp(x * 2) + linalg::cross(x, x.mT()) + linalg::vecdot(x, x.mT()).unsqueeze(1));
  T const singular = tensor<S>({{1, 2, 3}, {2, 4, 6}, {0, 1, 5}});
  CHECK_SLOPE(singular, linalg::det(x));

  for (Sizes const& sizes : {Sizes{4, 3}, Sizes{2, 2, 4}}) {
    T const m = randn<S>(sizes, generator);
    CAPTURE(sizes);
    CHECK_SLOPE(m, linalg::lu_factor(x).LU);
    CHECK_SLOPE(m, linalg::qr(x).Q + sum(sin(linalg::qr(x).R)));
    CHECK_SLOPE(m, matmul(linalg::svd(x, {.full_matrices = false}).U, linalg::svd(x, {.full_matrices = false}).Vh));
    CHECK_SLOPE(m, linalg::svd(x).S + square(linalg::svdvals(x)));
    CHECK_SLOPE(m, linalg::pinv(x) + linalg::lstsq(x, sin(sum(x, -1, true))).solution);
  }
}

TEST_CASE("linalg::vector_norm takes the order before the dims") {
  Tensor<f64> const x = tensor<f64>({{3, -4}, {0, 12}});
  CHECK(holds(linalg::vector_norm(x), {13}, 1e-14));
  CHECK(holds(linalg::vector_norm(x, 1), {19}));
  CHECK(holds(linalg::vector_norm(x, INFINITY, 1), {4, 12}));
  CHECK(linalg::vector_norm(x, 1, {0, 1}, keepdim).sizes() == Sizes{1, 1});
}

TEST_CASE("gradients and shapes hold at the edges") {
  for (double const scale : {1e-107, 1e110}) {
    Parameter const a{eye<f64>(3) * scale};
    linalg::det(a).backward();
    CHECK(holds(a.grad() / scale / scale, {1, 0, 0, 0, 1, 0, 0, 0, 1}, 1e-12));
  }
  Tensor<f64> const many = randn<f64>({1, 3, 3, 3}), b = randn<f64>({3, 3});
  CHECK(is_close<Tensor<f64>>(matmul(linalg::solve(many, b, {.left = false}), many), b));
}

TEST_CASE("a bad matrix is named by its place in the batch") {
  for (int64_t const n : {3, 6}) {
    Tensor<f64> const a = eye<f64>(n).repeat({4, 5, 1, 1});
    a[2][3][1] = 0;
    CHECK(throws<ValueError>([&] { return linalg::inv(a); }, {"inv", "[2, 3]", "singular"}));
    CHECK(throws<ValueError>([&] { return linalg::solve(a, ones<f64>({n})); }, {"solve", "[2, 3]"}));
    CHECK(throws<ValueError>([&] { return linalg::cholesky(a); }, {"[2, 3]", "positive definite"}));
    CHECK(throws<ValueError>([&] { return linalg::solve_triangular(a, a, {}); }, {"[2, 3]", "singular"}));
    CHECK(holds(linalg::det(a)[2], {1, 1, 1, 0, 1}));

    for (double const bad : {NAN, INFINITY}) {
      a[2][3][1] = bad;
      CHECK(throws<ValueError>([&] { return linalg::svd(a); }, {"svd", "[2, 3]", "NaN"}));
      CHECK(throws<ValueError>([&] { return linalg::eigh(a); }, {"eigh", "[2, 3]"}));
      CHECK(throws<ValueError>([&] { return linalg::eigvals(a); }, {"[2, 3]"}));
      CHECK(throws<ValueError>([&] { return linalg::lstsq(eye<f64>(n), a); }, {"right side", "[2, 3]"}));
      CHECK(throws<ValueError>([&] { return linalg::cholesky(a); }, {"[2, 3]"}));
      CHECK(!all(isfinite(linalg::qr(a).R)).item());
      CHECK(isnan(linalg::matrix_exp(a)).any().item());
    }
  }
  // Many small matrices are refused as one is, where rounding decides.
  for (Tensor<f64> const& one : {arange<f64>(1, 10).reshape({3, 3}), full<f64>({2, 2}, 3)}) {
    Tensor<f64> const many = one.expand({8, -1, -1});
    CHECK(static_cast<bool>(throws<ValueError>([&] { return linalg::inv(one); })) ==
          static_cast<bool>(throws<ValueError>([&] { return linalg::inv(many); })));
    CHECK(static_cast<bool>(throws<ValueError>([&] { return linalg::cholesky(one); })) ==
          static_cast<bool>(throws<ValueError>([&] { return linalg::cholesky(many); })));
  }
  CHECK(throws<ShapeError>([] { return linalg::inv(ones<f64>({2, 3})); }, {"inv", "[2, 3]", "square"}));
  CHECK(throws<ShapeError>([] { return linalg::solve(eye<f64>(2), ones<f64>({3})); }, {"[3]", "[2, 2]"}));
  CHECK(throws<IndexError>([] { return linalg::lu_solve(eye<f64>(2), tensor({0, 2}), ones<f64>({2})); }, {"pivot"}));
}

TEST_CASE("solvers run from many threads at once") {
  Tensor<f64> const a = positive_definite(randn<f64>({150, 150})), expected = linalg::inv(a);
  std::atomic<int> agreeing = 0;
  tbb::parallel_for(0, 8, [&](int /*task*/) { agreeing += is_close(linalg::inv(a), expected) ? 1 : 0; });
  CHECK(agreeing == 8);
}

TEST_CASE("conjugate gradients solve, stop, refuse and differentiate") {
  Generator generator{4};
  Tensor<f64> const root = randn<f64>({2, 6, 6}, generator), a = positive_definite(root);
  Tensor<f64> const b = randn<f64>({2, 6}, generator) * tensor<f64>({{1e200}, {1e-200}});
  linalg::CgOptions const exact{.rtol = 1e-13};
  auto const found = linalg::cg(a, b, exact);
  CHECK((found.converged && allclose(found.solution, linalg::solve(a, b), {.atol = 0})));
  CHECK(linalg::cg(a, b, found.solution).iterations == 0);
  CHECK(allclose(linalg::cg(to_sparse(a[0]), b, exact).solution[1], linalg::solve(a[0], b[1]), {.atol = 0}));
  CHECK(!linalg::cg(a, b, {.maxiter = 2}).converged);
  CHECK(!linalg::cg(a, b * NAN).converged);
  CHECK(holds(linalg::cg(a[0], zeros<f64>({6})).solution, Values(6, 0)));
  CHECK(throws<ValueError>([&] { return linalg::cg(stack<0>(a[0], -a[1]), b); }, {"cg", "[1]", "positive definite"}));
  CHECK(allclose(linalg::cg(a[0], b[1], ones<f64>({6}), exact).solution, linalg::solve(a[0], b[1]), {.atol = 0}));
  CHECK(allclose(linalg::cg(a[0] * 1e-3, root[0][0], {.rtol = 0}).solution, linalg::solve(a[0] * 1e-3, root[0][0])));

  Parameter const side{root[0][0]};
  Tensor<f64> matrix = a[0].clone();
  sum(linalg::cg(matrix, side, {.rtol = 0, .atol = 1e-6}).solution * 1e-9).backward();
  CHECK(allclose(side.grad() * 1e9, linalg::solve(matrix, ones<f64>({6}))));
  auto const pending = sum(linalg::cg(matrix, side).solution);
  matrix *= 10;
  side.zero_grad();
  pending.backward();
  CHECK(allclose(side.grad(), linalg::solve(a[0], ones<f64>({6})), {.rtol = 1e-3, .atol = 1e-4}));
  CHECK_SLOPE(root, linalg::cg(positive_definite(x), x[0][0], exact).solution);
}
