// The algebra of sparse matrices, against that of their dense forms.
#include <tenet/autograd.hpp>
#include <tenet/sparse.hpp>

#include "support/tensors.hpp"
#include "support/threads.hpp"

using namespace tenet;
using namespace tenet::indexing;
using namespace test;

namespace {

/// Small whole values, so that sums are exact. Positions repeat, and the last row is empty.
SparseTensor<f32> speckled(int64_t rows, int64_t columns, int64_t count, Generator& generator) {
  return sparse_coo_tensor(stack({randint(0, rows - 1, {count}, generator), randint(0, columns, {count}, generator)}),
                           randint<f32>(-4, 5, {count}, generator), {rows, columns});
}

bool is_same_matrix(SparseTensor<f32> const& sparse, Tensor<f32> const& dense) {
  // Entries that claim to be in order must come out of a sort as they are.
  SparseTensor<f32> const sorted = sparse_coo_tensor(sparse.indices(), sparse.values(), sparse.sizes()).coalesce();
  return equal(sparse.to_dense(), dense) && (!sparse.is_coalesced() || equal(sparse.indices(), sorted.indices()));
}

}  // namespace

TEST_CASE("sparse algebra agrees with dense") {
  Generator generator{3};
  for (int64_t const count : {0, 9, 4000}) {
    CAPTURE(count);
    SparseTensor<f32> const a = speckled(7, 90, count, generator), b = speckled(90, 80, count, generator);
    Tensor<f32> const x = a.to_dense(), y = b.to_dense(), v = randint<f32>(-4, 5, {3, 7}, generator);
    IndexTensor const picks = tensor({5, 0, 5, 6});
    CHECK(is_same_matrix(a.t(), x.t()));
    CHECK(is_same_matrix(matmul(a, b), matmul(x, y)));
    CHECK(is_same_matrix(kron(a["1:4, :5"_s], b), kron(x["1:4, :5"_s], y)));
    CHECK(is_same_matrix(index_select(a, 0, picks), index_select(x, 0, picks)));
    CHECK(is_same_matrix(a(_, picks), x(_, picks)));
    CHECK(is_same_matrix(a[tensor({-2, 1})], x[tensor({-2, 1})]));
    CHECK(is_same_matrix(b.coalesce()["3:-2:4, ::-3"_s], y["3:-2:4, ::-3"_s]));
    CHECK(is_same_matrix(b.narrow(1, -9, 4), y.narrow(1, -9, 4)));
    for (int64_t const offset : {-9, -2, 0, 85}) CHECK(equal(diagonal(a, offset), diagonal(x, offset)));
    CHECK(equal(matmul(v, a), matmul(v, x)));
    CHECK(equal(matmul(v[0], a.coalesce()), matmul(v[0], x)));
    CHECK(equal(matmul(y.t(), a.t()), matmul(y.t(), x.t())));
    auto const [starts, columns, values] = to_csr(a);
    CHECK(is_same_matrix(sparse_csr_tensor(starts, columns, values, a.sizes()), x));
  }
}

TEST_CASE("sparse algebra takes time by the entries, not the sizes") {
  int64_t const huge = 3'000'000'000'000;
  SparseTensor<f32> const a = sparse_coo_tensor(tensor<i64>({{huge - 1, 4}, {4, 7}}), tensor<f32>({2, 3}),
                                                {huge, huge}),
                          twice = matmul(a, a);
  CHECK(equal(twice.indices(), tensor<i64>({{huge - 1}, {7}})));
  CHECK(twice.values().item() == 6);
  CHECK(equal(a["-1:, :6"_s].to_dense(), tensor<f32>({{0, 0, 0, 0, 2, 0}})));
}

TEST_CASE("cat joins sparse tensors as it does their dense forms") {
  Generator generator{6};
  SparseTensor<f32> const a = speckled(4, 4, 9, generator), b = speckled(2, 4, 5, generator);
  Tensor<f32> const x = a.to_dense(), y = b.to_dense();
  CHECK(is_same_matrix(cat({cat({a, b.t()}, 1), cat({b, sparse_coo_tensor({2, 2})}, -1)}),
                       cat({cat({x, y.t()}, 1), cat({y, zeros({2, 2})}, -1)})));
  CHECK(is_same_matrix(cat<0>(b.coalesce(), SparseTensor<f32>{}, a.coalesce()), cat({y, x})));
  CHECK(equal(cat(std::tuple{a.to<i32>(), b * 0.5}).to_dense(), cat(std::tuple{x, y * 0.5})));
  CHECK(is_same_matrix(cat({to_sparse(x, 1), to_sparse(y.t(), 1)}, 1), cat({x, y.t()}, 1)));
  CHECK(throws<ShapeError>([&] { return cat({a, b}, 1); }, {"[4, 4]", "[2, 4]"}));
  CHECK(throws<ShapeError>([&] { return cat({a, to_sparse(x, 1)}); }, {"sparse dims"}));
  SparseTensor<f32> const vast = sparse_coo_tensor({int64_t{1} << 62, 4});
  CHECK(throws<ShapeError>([&] { return cat({vast, vast}); }, {"overflow"}));

  Parameter const values{b.values().clone()};
  Tensor<f32> const weights = arange<f32>(24).reshape({6, 4});
  sum(cat(std::tuple{a, sparse_coo_tensor(b.indices(), values, b.sizes())}).to_dense() * weights).backward();
  CHECK(equal(values.grad(), weights(b.indices()[0] + 4, b.indices()[1])));
}

TEST_CASE("matrices are made from their diagonals") {
  CHECK(is_same_matrix(sparse_eye(2, 3), eye(2, 3)));
  CHECK(is_same_matrix(sparse_diags(tensor<f32>({1, 2})), tensor<f32>({{1, 0}, {0, 2}})));
  CHECK(is_same_matrix(sparse_diags({tensor<f32>({1, 2}), tensor<f32>({7})}, {1, -1}, {2, 3}),
                       tensor<f32>({{0, 1, 0}, {7, 0, 2}})));
  CHECK(throws<ValueError>([] { return sparse_diags(ones({2}), {1, 1}, {3, 3}); }, {"repeated"}));
  CHECK(throws<ShapeError>([] { return sparse_diags(ones({2}), {0}, {3, 3}); }, {"has 3 elements"}));
  CHECK(throws<ValueError>([] { return sparse_csr_tensor(tensor({0, 2, 1}), tensor({0}), ones({1}), {2, 2}); },
                           {"must rise"}));
  CHECK(throws<IndexError>([] { return sparse_csr_tensor(tensor({0, 1}), tensor({2}), ones({1}), {1, 2}); }));
  CHECK(throws<ShapeError>([] { return matmul(sparse_eye(2), sparse_eye(3)); }, {"[2, 2]", "[3, 3]"}));
}

TEST_CASE("a product of sparse matrices does not depend on the threads") {
  Generator generator{4};
  SparseTensor<f32> const a = speckled(9000, 9000, 60000, generator) * 0.37F;
  Tensor<f32> alone;
  with_threads(1, [&] { alone = matmul(a, a).values(); });
  with_threads(4, [&] { CHECK(equal(matmul(a, a).values(), alone)); });
}

TEST_CASE("gradients pass through sparse algebra") {
  Generator generator{5};
  SparseTensor<f32> const given = speckled(5, 5, 14, generator);
  Tensor<f32> const weights = randint<f32>(-4, 5, {5, 5}, generator);
  Parameter const own{given.values().clone()}, other{given.values().clone()};
  auto const a = sparse_coo_tensor(given.indices(), own, {5, 5});
  auto const x = sparse_coo_tensor(given.indices(), other, {5, 5}).to_dense();
  auto const twice = [&](auto const& m) { return sum(matmul(matmul(weights[0], m), m) * weights[1]); };
  (sum(matmul(a, a.t()).to_dense() * weights) + sum(diagonal(kron(a, a["::2"_s]))) + twice(a.coalesce())).backward();
  (sum(matmul(x, x.t()) * weights) + sum(diagonal(kron(x, x["::2"_s]))) + twice(x)).backward();
  CHECK(equal(own.grad(), other.grad()));
}
