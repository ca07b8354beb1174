// Factorisations, on the last device. Where signs and order are free, what the factors multiply to is compared.
#include <tenet/linalg.hpp>
#include <tenet/sparse.hpp>

#include "agreement.hpp"

using namespace tenet;
using namespace test;

namespace {

/// As `nearly_agree`, with operands on a device that need not be the current one.
template <class F, class... X> Verdict agree_on_last(F const& f, X const&... operands) {
  return same(f(operands.template to<CUDA>(Device{CUDA, cuda_device_count() - 1})...).eval(), f(operands...).eval(),
              1e-3);
}

template <ScalarType S> void check_solvers(Tensor<S> const& noise, Tensor<S> const& wide) {
  Tensor<S> const a = noise + 20 * eye<S>(5), positive = matmul(a, conj(a.mT()));
  CHECK(agree_on_last([](auto const& m, auto const& b) { return linalg::solve(m, b.mT()); }, a, wide));
  CHECK(agree_on_last([](auto const& m) { return linalg::lu_factor(m).pivots; }, noise));
  CHECK(agree_on_last([](auto const& m) { return linalg::inv(m); }, a));
  CHECK(agree_on_last([](auto const& m) { return linalg::det(m); }, noise));
  CHECK(agree_on_last([](auto const& m) { return cholesky_solve(m, linalg::cholesky(m)) + linalg::cholesky(m); },
                      positive));
  CHECK(agree_on_last([](auto const& m) { return linalg::eigh(m).eigenvalues; }, positive));
  CHECK(agree_on_last([](auto const& m) { return matmul(linalg::qr(m).Q, linalg::qr(m).R); }, wide));
  CHECK(agree_on_last(
      [](auto const& m) { return abs(linalg::det(linalg::qr(m.mT(), {.mode = linalg::QrMode::complete}).Q)); }, wide));
  CHECK(agree_on_last([](auto const& m) { return linalg::pinv(m); }, wide));
  CHECK(agree_on_last([](auto const& m, auto const& b) { return linalg::lstsq(m.mT(), b).solution; }, wide, a));
  CHECK(agree_on_last([](auto const& m, auto const& b) { return linalg::lstsq(m.mT(), b).residuals; }, wide, a));
  auto const error = [](auto const& m) {
    auto const [values, vectors] = linalg::eig(m);
    return matmul(m.template to<c64>(), vectors) - vectors * values.unsqueeze(-2) + vector_norm(vectors, -2, true);
  };
  CHECK(agree_on_last(error, noise));
}

}  // namespace

TEST_CASE("solvers agree with the CPU's") {
  RandomSource random{24};
  check_solvers(reals<f32>(random, {2, 5, 5}), reals<f32>(random, {2, 3, 5}));
  check_solvers(complexes<c64>(random, {2, 5, 5}), complexes<c64>(random, {2, 3, 5}));
  Tensor<f32> const small = reals<f32>(random, {40, 3, 3}) + 9 * eye(3);
  CHECK(agree_on_last([](auto const& m) { return linalg::inv(m); }, small));
  CHECK(agree_on_last([](auto const& m) { return linalg::svdvals(m); }, small));
}

TEST_CASE("a solver names the matrix that is at fault") {
  Tensor<f32, CUDA> a = eye<f32, CUDA>(5).repeat({3, 1, 1});
  a[2][3][3] = 0;
  CHECK(throws<ValueError>([&] { return linalg::inv(a); }, {"[2]", "singular"}));
  CHECK(throws<ValueError>([&] { return linalg::solve_triangular(a, a, {.upper = true}); }, {"[2]", "singular"}));
  a[1][0][0] = std::numeric_limits<float>::infinity();
  CHECK(throws<ValueError>([&] { return linalg::cholesky(a); }, {"[1]", "not positive definite"}));
}

TEST_CASE("sparse algebra and iterations agree with the CPU's") {
  RandomSource random{25};
  Tensor<f32> const bands = reals<f32>(random, {3, 12}) * 0.1F + tensor<f32>({{1}, {9}, {2}}),
                    b = reals<f32>(random, {12});
  auto const banded = [](auto const& x) { return sparse_diags(x, {-2, 0, 1}, {12, 12}); };
  auto const algebra = [&](auto const& x) {
    auto const a = banded(x), both = kron(matmul(a.t(), a), cat({a.narrow(0, 5, 1), a.narrow(0, 1, 1)}));
    auto const [starts, columns, values] = to_csr(index_select(both, 1, x.template new_tensor<i64>({7, 0, 7})));
    return diagonal(sparse_csr_tensor(starts, columns, values, {24, 3}));
  };
  auto const solutions = [&](auto const& x, auto const& side) {
    auto const a = banded(x);
    return stack({linalg::gmres(linalg::preconditioned(a, linalg::jacobi(a)), side).solution,
                  linalg::cg(a + a.t(), side).solution, linalg::minres(-a - a.t(), side).solution,
                  linalg::bicgstab([&](auto const& v) { return matmul(v, a); }, side).solution});
  };
  auto const gradient = [&](auto const& x, auto const& side) {
    Parameter const values{x.clone()};
    auto const shift = sparse_eye<f32, std::remove_cvref_t<decltype(x)>::backend()>(12);
    sum(linalg::gmres(banded(values) + shift, side).solution).backward();
    return values.grad();
  };
  CHECK(nearly_agree(1e-4, gradient, bands, b));
  CHECK(agree_on_last(algebra, bands));
  CHECK(agree_on_last(solutions, bands, b));
  CHECK(agree_on_last([&](auto const& x) { return linalg::svds(banded(x), 2).S; }, bands));
  CHECK(agree_on_last([&](auto const& x) { return linalg::eigsh(banded(x) + banded(x).t(), 2).eigenvalues; }, bands));
}
