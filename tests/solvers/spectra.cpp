// A few eigenvalues and singular values, against all of them from the dense matrix.
#include <catch2/catch_template_test_macros.hpp>

#include "matrices.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("eigsh finds each end, and every copy of a value") {
  Sparse const a = laplacian(10) - sparse_eye<f64>(100) * 3.3;
  Vector const all = linalg::eigvalsh(a.to_dense());
  auto const best = [&](Vector const& badness) { return sort(all[argsort(badness).narrow(0, 0, 6)]).values; };
  auto const check = [&](auto const& found, Vector const& expected) {
    auto const& [values, vectors] = found;
    CHECK(is_within(expected, values));
    CHECK(is_within(matmul(a, vectors), vectors * values));
    CHECK(is_within(eye<f64>(6), matmul(vectors.t(), vectors)));
  };
  check(linalg::eigsh(a), best(-abs(all)));
  check(linalg::eigsh(a, 6, {.which = "SA"}), best(all));
  check(linalg::eigsh(a, 6, {.which = "SM"}), best(abs(all)));
  check(linalg::eigsh(a, 6, {.sigma = -2}), best(abs(all + 2)));
  check(linalg::eigsh([&](Vector const& v) { return matmul(a, v); }, ones<f64>({100}), 6, {.which = "LA"}), best(-all));
  CHECK(is_within(ones<f64>({5}), linalg::eigsh(sparse_eye<f64>(70), 5).eigenvalues));
  CHECK(is_within(tensor<f64>({1, 3}), linalg::eigsh(second_difference(2), 2).eigenvalues));
}

TEST_CASE("eigsh stops early on a large matrix, but not before every copy") {
  Vector const diagonal = linspace<f64>(0, 1, 20000);
  diagonal[tensor({5, 700, 19000, 3})] = tensor<f64>({9000, 9000, 9000, 4000});
  CHECK(is_within(tensor<f64>({9000, 9000, 9000}), linalg::eigsh(sparse_diags(diagonal), 3).eigenvalues));
}

TEST_CASE("eigsh is not misled by a penalty or a symmetric start") {
  Sparse const line = second_difference(100);
  Vector const ends = eye<f64>(100)[0] + eye<f64>(100)[99], inner = linalg::eigvalsh(second_difference(98).to_dense());
  CHECK(is_within(inner.narrow(0, 0, 3), linalg::eigsh(line + sparse_diags(ends * 1e30), 3, {.sigma = 0}).eigenvalues));
  CHECK(throws<ValueError>([&] { return linalg::eigsh(line + sparse_diags(ends * 1e15), 3, {.which = "SA"}); },
                           {"sigma"}));
  CHECK(is_within(linalg::eigsh(line, 1).eigenvalues,
                  linalg::eigsh([&](Vector const& v) { return matmul(line, v); }, ones<f64>({100}), 1).eigenvalues));
  CHECK(is_within(zeros<f64>({1}), linalg::eigsh(sparse_diags(arange<f64>(90)), 1, {.which = "SA"}).eigenvalues));
}

TEMPLATE_TEST_CASE("svds agrees with svd", "", Tensor<f64>, Tensor<c128>) {
  constexpr ScalarType S = TestType::dtype();
  Generator generator{4};
  SparseTensor<S> const tall = lopsided<S>(70, generator).narrow(1, 0, 45);
  Vector const all = flip(linalg::svdvals(tall.to_dense()), {0});
  for (SparseTensor<S> const& a : {tall, tall.t()}) {
    auto const [u, s, vh] = linalg::svds(a, 3);
    CHECK(is_within(s, all.narrow(0, -3, 3)));
    CHECK(is_within(matmul(a, conj(vh).eval().t()), u * s));
    CHECK(is_within(all.narrow(0, 0, 2), linalg::svds(a, 2, {.which = "SM"}).S));
    CHECK(is_within(all.narrow(0, 20, 1), linalg::svds(a, 1, {.sigma = all.item(20) + 1e-4}).S));
  }
}

TEST_CASE("eigsh refuses what it cannot find") {
  Generator generator{5};
  CHECK(throws<ValueError>([&] { return linalg::eigsh(lopsided<f64>(50, generator), 2); }));
  CHECK(throws<ValueError>([] { return linalg::eigsh(second_difference(4), 5); }, {"[1, 4]"}));
  CHECK(throws<ValueError>([] { return linalg::eigsh(second_difference(900), 2, {.maxiter = 1}); }, {"converge"}));
  CHECK(throws<ValueError>([] { return linalg::eigsh(second_difference(3), 1, {.sigma = 2}); }, {"move sigma"}));
}
