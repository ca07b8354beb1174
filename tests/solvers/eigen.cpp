// Sharing memory with Eigen.
#include <Eigen/Dense>

#include "matrices.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("a tensor shares any layout of Eigen's") {
  Eigen::MatrixXd columns{{1, 2, 3}, {4, 5, 6}};
  Eigen::Matrix<double, 2, 3, Eigen::RowMajor> rows = columns;
  Vector const expected = tensor<f64>({{1, 2, 3}, {4, 5, 6}});
  CHECK(equal(as_tensor(rows), expected));
  CHECK(equal(as_tensor(columns.transpose()), expected.t()));
  CHECK(equal(as_tensor(columns.row(1)), expected[1]));
  CHECK(equal(as_tensor(columns.diagonal()), expected.diagonal()));
  CHECK(
      equal(as_tensor(Eigen::Map<Eigen::VectorXd, 0, Eigen::InnerStride<2>>{rows.data(), 3}), tensor<f64>({1, 3, 5})));
  as_tensor(columns.block(0, 1, 2, 2)) *= 10;
  as_tensor(rows.rightCols(2)) *= 10;
  CHECK((columns(1, 2) == 60 && columns(1, 0) == 4 && columns == rows));
  CHECK(throws<Error>([&] { as_tensor(std::as_const(columns)).zero_(); }, {"read-only"}));
  CHECK(as_tensor(Eigen::MatrixXd{0, 3}).sizes() == Sizes{0, 3});
}

TEST_CASE("what would dangle is copied, or kept alive") {
  Vector const computed = as_tensor(Eigen::Vector2d{1, 2} * 3), owned = as_tensor(Eigen::VectorXd{{3, 6}});
  auto const kept = as_eigen(tensor<f64>({3, 6}));
  Vector const later = zeros<f64>({2});
  CHECK(equal(computed + later, tensor<f64>({3, 6})));
  CHECK(equal(owned, computed));
  CHECK(kept == Eigen::Vector2d{3, 6});
}

TEST_CASE("Eigen writes into any layout of a tensor") {
  using namespace tenet::indexing;
  Vector const t = zeros<f64>({3, 4});
  auto const before = t + 1;
  as_eigen(t.t()["1::2, ::-1"_s]) = Eigen::MatrixXd{{1, 2, 3}, {4, 5, 6}};
  CHECK(equal(t, tensor<f64>({{0, 3, 0, 6}, {0, 2, 0, 5}, {0, 1, 0, 4}})));
  CHECK(all(before == 1).item());
  CHECK(throws<ShapeError>([&] { return as_eigen(t.unsqueeze(0)); }, {"[1, 3, 4]"}));
}

TEST_CASE("sparse matrices go to Eigen and back") {
  Sparse const a = sparse_coo_tensor(tensor({{2, 0, 2}, {1, 3, 1}}), tensor<f64>({1, 2, 4}), {3, 4});
  Eigen::SparseMatrix<double> m = as_eigen(a);
  CHECK((m.nonZeros() == 2 && m.coeff(2, 1) == 5 && m.cols() == 4));
  m.insert(1, 0) = 7;
  CHECK(equal(as_tensor(m.transpose()).to_dense(), as_tensor(Eigen::MatrixXd{m}).t()));
}
