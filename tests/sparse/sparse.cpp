#include <sstream>
#include <tenet/autograd.hpp>
#include <tenet/sparse.hpp>

#include "support/tensors.hpp"
#include "support/threads.hpp"

using namespace tenet;
using namespace test;

namespace {

SparseTensor<f32> with_duplicates() {
  return sparse_coo_tensor(tensor({{1, 0, 1}, {0, 2, 0}}), tensor<f32>({5, 2, -8}));
}

/// Small whole values at random positions, which repeat.
SparseTensor<f32> scattered(Sizes const& sizes, int64_t sparse_dim, int64_t count, Generator& generator) {
  IndexTensor const indices = empty<i64>({sparse_dim, count});
  Sizes value_sizes{count};
  for (int64_t d = 0; d < sizes.ssize(); ++d) {
    if (d < sparse_dim) indices[d] = randint(0, sizes[d], {count}, generator);
    else value_sizes.push_back(sizes[d]);
  }
  return sparse_coo_tensor(indices, randint<f32>(-4, 5, value_sizes, generator), sizes);
}

}  // namespace

TEST_CASE("duplicates add up in every op") {
  SparseTensor const s = with_duplicates();
  CHECK((s.sparse_dim() == 2 && s.dense_dim() == 0));
  CHECK(holds(s.to_dense(), {0, 0, 2, -3, 0, 0}));
  CHECK(holds(abs(s).to_dense(), {0, 0, 2, 3, 0, 0}));
  CHECK(holds((s * s).to_dense(), {0, 0, 4, 9, 0, 0}));
  CHECK(holds(pow(s, 2).to_dense(), {0, 0, 4, 9, 0, 0}));
  CHECK(holds(s.coalesce().indices(), {0, 1, 2, 0}));
  CHECK(holds(s.coalesce().values(), {2, -3}));
  CHECK(holds(matmul(s.coalesce().transpose(0, 1), tensor<f32>({{1}, {10}})), {-30, 0, 2}));
  CHECK(holds(sparse_coo_tensor(tensor({{0, 0}}), tensor<f32>({0.5, 0.5})).to<i32>().to_dense(), {1}));
  CHECK(sum(sparse_coo_tensor(tensor({{0, 0}}), tensor({true, true}))).item() == 1);
}

TEST_CASE("sparse ops agree with their dense forms") {
  Generator generator{11};
  for (int64_t const sparse_dim : {1, 2, 3}) {
    for (int64_t const count : {0, 1, 40}) {
      CAPTURE(sparse_dim, count);
      Sizes const sizes{4, 5, 3};
      SparseTensor a = scattered(sizes, sparse_dim, count, generator);
      SparseTensor const b = scattered(sizes, sparse_dim, 9, generator);
      Tensor<f32> const x = a.to_dense(), y = b.to_dense(), row = randint<f32>(-4, 5, {5, 1}, generator);
      CHECK(equal((a - b).to_dense(), x - y));
      CHECK(equal(y + a, x + y));
      CHECK(equal((a * b).to_dense(), x * y));
      CHECK(equal((row * a / 2).to_dense(), row * x / 2));
      CHECK(equal(sum(a, {0, 2}).to_dense(), sum(x, {0, 2})));
      CHECK(equal(sum(a, 1, keepdim).to_dense(), sum(x, 1, keepdim)));
      CHECK(equal(x.to_sparse(sparse_dim).to_dense(), x));
      a += b;
      CHECK(equal(a.to_dense(), x + y));
    }
  }
}

TEST_CASE("the sparse product is right at any width, on any threads") {
  Generator generator{12};
  for (int64_t const width : {0, 1, 7, 64, 101}) {
    CAPTURE(width);
    SparseTensor const s = scattered({9, 2000}, 2, 9000, generator);
    Tensor<f32> const whole = randint<f32>(-4, 5, {2000, width}, generator), real = randn({2000, width}, generator);
    CHECK(equal(matmul(s, whole), matmul(s.to_dense(), whole)));
    CHECK(equal(matmul(whole.transpose(0, 1), s.transpose(0, 1)), matmul(s.to_dense(), whole).transpose(0, 1)));
    CHECK(same_on_any_threads([&] { return array_of(matmul(s, real)); }));
  }
  CHECK(holds(matmul(with_duplicates(), tensor<f32>({1, 10, 100})), {200, -3}));
}

TEST_CASE("sizes may be far beyond what a dense tensor can have") {
  constexpr int64_t side = 1'000'000'000;
  IndexTensor const indices = tensor<i64>({{side - 1, 5, side - 1, 5}, {7, side - 1, 7, side - 1}, {1, 3, 1, 2}});
  SparseTensor const s = sparse_coo_tensor(indices, tensor<f32>({1, 2, 4, 8}), {side, side, side});
  CHECK(holds(s.coalesce().values(), {8, 2, 5}));
  CHECK(holds((s * s.clone() + s).values(), {72, 6, 30}));
  CHECK(holds(sum(s.transpose(0, 2), {1, 2}).values(), {5, 8, 2}));
  CHECK(throws<ShapeError>([&] { return s.to_dense(); }, {"overflow"}));
  CHECK(throws<ShapeError>([&] { return s.numel(); }, {"overflow"}));
}

TEST_CASE("indices and values are shared, and indices are checked again after a write") {
  IndexTensor const indices = tensor({{0}, {1}});
  Tensor<f32> const values = ones({1});
  SparseTensor const s = sparse_coo_tensor(indices, values, {2, 2});
  CHECK(s.indices().data() == indices.data());
  CHECK(s.values().data() == values.data());
  indices[1] = 2;
  CHECK(throws<IndexError>([&] { return matmul(s, ones({2, 2})); }, {"index 2", "dim 1"}));
}

TEST_CASE("bad arguments are named") {
  SparseTensor const s = with_duplicates();
  CHECK(throws<IndexError>([] { return sparse_coo_tensor(tensor({{-1}}), ones({1})); }, {"-1"}));
  CHECK(throws<ShapeError>([] { return sparse_coo_tensor(tensor({{0, 1}}), ones({3})); }, {"[1, 2]", "[3]"}));
  CHECK(throws<ShapeError>([] { return sparse_coo_tensor({2, -2}); }, {"negative"}));
  CHECK(throws<ShapeError>([&] { return s + s.transpose(0, 1); }, {"[2, 3]", "[3, 2]"}));
  CHECK(throws<ShapeError>([&] { return matmul(s, ones({2, 2})); }, {"[2, 3]", "[2, 2]"}));
  CHECK(throws<ValueError>([&] { return pow(s, 0); }, {"to_dense"}));
  CHECK(throws<ValueError>([&] { return s / 0; }, {"to_dense"}));
}

TEST_CASE("gradients reach the values and the dense operand") {
  Parameter const s{with_duplicates()};
  Parameter const dense{tensor<f32>({{1}, {10}, {100}})};
  sum(matmul(square(s), dense)).backward();
  CHECK(holds(s.grad().values(), {400, -6}));
  CHECK(holds(dense.grad(), {9, 0, 4}));
}

TEST_CASE("a sparse tensor prints as in PyTorch") {
  std::ostringstream text;
  text << with_duplicates();
  CHECK(text.str() ==
        "tensor(indices=tensor([[1, 0, 1],\n"
        "                       [0, 2, 0]]),\n"
        "       values=tensor([ 5.,  2., -8.]),\n"
        "       size=(2, 3), nnz=3, layout=sparse_coo)");
}

TEST_CASE("an index written through t(i) is checked, and undoes coalescing") {
  SparseTensor const s = sparse_coo_tensor(tensor({{0, 1}, {0, 1}}), tensor<f32>({1, 2}), {2, 2}).coalesce();
  CHECK((s.indices()(0, 1) == 1 && s.is_coalesced()));
  std::swap(s.indices()(0, 0), s.indices()(0, 1));
  CHECK(holds(matmul(s, eye(2)), {0, 2, 1, 0}));
  s.indices()(1, 1) = 2;
  CHECK(throws<IndexError>([&] { return s.to_dense(); }));
}

TEST_CASE("a product sees an index that was written through a pointer") {
  SparseTensor const s = sparse_coo_tensor(tensor({{0, 1}, {0, 1}}), ones({2}), {2, 2}).coalesce();
  Tensor<f32> const v = tensor<f32>({1, 10});
  CHECK(holds(matmul(s, v), {1, 10}));
  auto const indices = s.indices().accessor<2>();
  CHECK((holds(matmul(s, v), {1, 10}) && s.is_coalesced()));
  indices(1, 0) = 1;
  CHECK(holds(matmul(s, v), {10, 10}));
  indices(0, 0) = 1;
  CHECK((holds(matmul(s, v), {0, 20}) && !s.is_coalesced()));
  CHECK(snapshot_memory() == 0);
}

TEST_CASE("repeated sums do not grow") {
  SparseTensor s = sparse_coo_tensor(tensor({{1, 0}}), tensor<f32>({1, 2}), {2});
  for (int i = 0; i < 10; ++i) s += s;
  CHECK(s.nnz() == 2);
  CHECK(holds(s.to_dense(), {2048, 1024}));
}

TEST_CASE("a step of descent leaves a sparse parameter a leaf, with its entries if they will do") {
  Parameter p{sparse_coo_tensor(tensor({{2, 0, 2}}), tensor<f32>({1, 2, 3}), {3})};
  auto const values = p.values();
  NoGradGuard const guard;
  p -= sparse_coo_tensor(tensor({{2}}), tensor<f32>({1}), {3});
  CHECK(holds(values.detach(), {2, 3}));
  p += sparse_coo_tensor(tensor({{1}}), tensor<f32>({7}), {3});
  CHECK((p.requires_grad() && p.is_leaf()));
  CHECK(holds(p.detach().to_dense(), {2, 7, 3}));
}

TEST_CASE("a product with a vector takes empty and long rows, and follows writes to the indices") {
  RandomSource random{44};
  Tensor<f32> dense = wholes<f32>(random, {300, 1500}).clone();
  dense.narrow(0, 0, 7).zero_();
  dense.narrow(0, 100, 200).narrow(1, 3, 1497).zero_();
  dense[-1].zero_();
  SparseTensor const matrix = to_sparse(dense);
  Tensor<f32> const v = wholes<f32>(random, {1500});
  CHECK(equal(matmul(matrix, v), matmul(dense, v)));
  matrix.values() *= 2;
  matrix.indices()[1] = 0;
  CHECK(equal(matmul(matrix, v), sum(dense, 1) * 2 * v[0]));
}
