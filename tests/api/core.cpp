// Static dtypes, construction, views and fused expressions.
#include <tenet/tenet.hpp>

#include <sstream>
#include <vector>

#include "check.hpp"

using namespace tenet;

static_assert(std::is_same_v<element_t<f32>, float> && scalar_type_of<double> == f64);
static_assert(itemsize(bf16) == 2 && name(bf16) == "bfloat16");
static_assert(promote_types(u8, i8) == i16 && promote_types(f16, bf16) == f32 && promote_types(i64, f16) == f16);
static_assert(can_cast(f64, f16) && !can_cast(f32, i64));
static_assert(Tensor<i8>::is_signed() && !Tensor<u8>::is_signed() && Tensor<f16>::is_floating_point());
static_assert(Tensor<c64>::is_complex() && Tensor<f32>::dtype() == f32 && Tensor<f32>::backend() == CPU);
static_assert(std::is_same_v<BoolTensor, Tensor<boolean>> && std::is_same_v<IndexTensor, Tensor<i64>>);

auto outlives_its_locals() {
  Tensor<f32> local = tensor({1.0, 2.0});
  float factor = 3;
  return local * factor + ones({2});
}

int chosen(Tensor<f32> const&) { return 32; }
int chosen(Tensor<f64> const&) { return 64; }

void construction() {
  CHECK(tensor({true, false}).dtype() == boolean && tensor({1, 2}).dtype() == i64 && tensor({0.5}).dtype() == f32);
  CHECK(tensor<f32>({{1}, {2}}).sizes() == Sizes{2, 1});
  CHECK(tensor<f64>({{1, 2.5}, {3, 4}})(0, 1) == 2.5);
  CHECK(throws<ShapeError>([] { (void)tensor<f32>({{1, 2}, {3}}); }));

  std::vector<double> mine{1, 2, 3};
  Tensor<f64> copied = tensor(mine), shared = as_tensor(mine), matrix = from_blob(mine.data(), {1, 3});
  mine[0] = 9;
  CHECK(copied(0) == 1 && shared(0) == 9 && matrix(0, 0) == 9);
  CHECK(as_tensor<f64>(copied).data() == copied.data() && tensor(copied).data() != copied.data());

  Tensor<i16> like = zeros<i16>({2, 3});
  CHECK(is<Tensor<i16>>(like.new_ones({4})) && is<Tensor<f64>>(like.new_zeros<f64>({4})));
  CHECK(holds(like.new_full({2}, 7), {7, 7}) && like.new_tensor({1, 2}).dtype() == i16 &&
        like.new_empty({0}).numel() == 0);
  CHECK(holds(arange(2, 8, 2), {2, 4, 6}) && holds(linspace(0, 1, 3), {0, 0.5, 1}) && holds(eye(2), {1, 0, 0, 1}));
  CHECK(zeros({}).dim() == 0 && zeros({mine.size()}).numel() == 3 && is<Tensor<i16>>(zeros_like(like)) &&
        is_signed(like));
  CHECK(Tensor<f32>{}.numel() == 0 && chosen(copied + 1) == 64);

  Generator first{42}, second{42};
  CHECK(equal(randn<f32>({100}, first), randn<f32>({100}, second)));
}

void views() {
  Tensor<f32> t = arange<f32>(12).reshape({3, -1});
  CHECK(t.dim() == 2 && t.size(-1) == 4 && t.numel() == 12 && t.is_contiguous());
  CHECK(t.transpose(0, 1).strides() == Sizes{1, 4} && t(-1, -1) == 11 && t.accessor<2>()(1, 2) == 6);
  CHECK(holds(t[1], {4, 5, 6, 7}) && holds(t.index(Slice{}, 0), {0, 4, 8}));
  CHECK(holds(t.index(Slice{.start = 1}, Slice{.step = 2}), {4, 6, 8, 10}));
  CHECK(t.index(ellipsis, newaxis).sizes() == Sizes{3, 4, 1});

  Tensor<f32> alias = t, own = t.clone();
  t[0] = 0;
  t(0, 1) = 5;
  t.index(Slice{}, -1) += 100;
  CHECK(holds(alias[0], {0, 5, 0, 100}) && own(0, 1) == 1);
  CHECK(throws<IndexError>([&] { (void)t(3, 0); }, {"3"}));
}

void expressions() {
  Tensor<u8> pixels = tensor<u8>({{0, 255}, {51, 102}});
  Tensor<f32> offset = tensor({0.0, 1.0});
  Tensor scaled = pixels / 255 - offset;
  CHECK(is<Tensor<f32>>(scaled) && holds(scaled, {0, 0, 0.2, -0.6}));
  static_assert(decltype(offset * 2.0)::dtype() == f32 && decltype(pixels < 3)::dtype() == boolean);
  static_assert(decltype(sum(pixels))::dtype() == i64 && decltype(offset * sum(offset.to<f64>()))::dtype() == f32);
  CHECK(holds(where(pixels > 100, offset, -1), {-1, 1, -1, 1}));
  CHECK(holds(map([](float v) { return v * v + 1; }, offset), {1, 2}));
  CHECK(holds(outlives_its_locals(), {4, 7}));

  Tensor<f32> m = tensor<f32>({{1, 2}, {3, 4}});
  CHECK(sum(square(m - 1)).item() == 14 && holds(m.mean(0), {2, 3}) && holds(argmax(m, 1), {1, 1}));
  CHECK(sum(m, {0, 1}, keepdim).sizes() == Sizes{1, 1} && holds(var(m, 0, {.correction = 0}), {1, 1}));
  CHECK(holds(var(m, {.correction = 0}), {1.25}) && holds(stddev(m, 1), {0.7071068, 0.7071068}));
  auto [largest, position] = max(m, 0);
  CHECK(holds(largest, {3, 4}) && holds(position, {1, 1}));
  CHECK(holds(matmul(m, m + 1), {10, 13, 22, 29}) && allclose(log(exp(m)), m));
  CHECK(throws<ShapeError>([&] { (void)(m + ones({3})); }, {"add", "[2, 2]", "[3]"}));

  auto pending = m * 2;
  Tensor<f32> done = pending.eval();
  m += m.transpose(0, 1);
  CHECK(holds(m, {2, 5, 5, 8}) && holds(done, {2, 4, 6, 8}));
  CHECK(holds(pending, {2, 4, 6, 8}));

  float* buffer = done.data();
  done.copy_(m * 10);
  CHECK(done.data() == buffer && holds(done, {20, 50, 50, 80}));

  std::ostringstream text;
  text << tensor<i32>({{1, 2}, {3, 4}});
  CHECK(text.str() == "tensor([[1, 2],\n        [3, 4]], dtype=int32)");
}

int main() {
  construction();
  views();
  expressions();
}
