// Repeats, grids, diagonals, merging scatters, and views in another dtype.
#include <catch2/catch_test_macros.hpp>
#include <tenet/tenet.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("elements are repeated, turned and padded with their own") {
  Tensor<f32> const v = tensor<f32>({1, 2, 3}), m = tensor<f32>({{1, 2}, {3, 4}});
  CHECK(holds(tile(m, {2}), {1, 2, 1, 2, 3, 4, 3, 4}));
  CHECK(holds(repeat_interleave(m, 2, 1), {1, 1, 2, 2, 3, 3, 4, 4}));
  CHECK(holds(repeat_interleave(v, tensor({2, 0, 1})), {1, 1, 3}));
  CHECK(throws<ValueError>([&] { return repeat_interleave(v, tensor({1, -1, 1})); }, {"negative"}));
  CHECK(holds(rot90(m), {2, 4, 1, 3}));
  CHECK(holds(rot90(m, -1), {3, 1, 4, 2}));
  CHECK(holds(pad(v, {2, 1}, "reflect"), {3, 2, 1, 2, 3, 2}));
  CHECK(holds(pad(v, {2, -1}, "replicate"), {1, 1, 1, 2}));
  CHECK(holds(pad(v, {2, 1}, "circular"), {2, 3, 1, 2, 3, 1}));
  CHECK(throws<ShapeError>([&] { return pad(v, {3, 0}, "reflect"); }, {"reflect", "3"}));
}

TEST_CASE("diagonals, grids and contractions have their shapes") {
  Tensor<f32, CPU, Shape<2>> const v = tensor<f32>({1, 2});
  Tensor<f32, CPU, Shape<2, 2>> const m = tensor<f32>({{1, 2}, {3, 4}});
  static_assert(std::is_same_v<decltype(diag(v))::shape_type, Shape<2, 2>> &&
                std::is_same_v<decltype(kron(m, v))::shape_type, Shape<2, 4>>);
  CHECK(holds(diag(v, -1), {0, 0, 0, 1, 0, 0, 0, 2, 0}));
  CHECK(holds(diag(m), {1, 4}));
  CHECK(holds(diag_embed(m), {1, 0, 0, 2, 3, 0, 0, 4}));
  CHECK(holds(trace(m), {5}));
  CHECK(holds(kron(m, v), {1, 2, 2, 4, 3, 6, 4, 8}));
  CHECK(holds(tensordot(m, m), {30}));
  CHECK(holds(tensordot(m, v, {0}, {0}), {7, 10}));

  Tensor<f32> const across = arange<f32>(3), down = v;
  auto const [rows, columns] = meshgrid(down, across);
  CHECK(holds(rows * 10 + columns, {10, 11, 12, 20, 21, 22}));
  auto const [xs, ys] = meshgrid({across, down}, "xy");
  CHECK((equal(xs, columns) && equal(ys, rows)));
  auto const [wide, tall] = broadcast_tensors(across, v.unsqueeze(1));
  CHECK((equal(wide, columns) && equal(tall, rows)));
  CHECK(throws<ShapeError>([] { return broadcast_shapes({3}, {2}); }, {"[3]", "[2]"}));
}

TEST_CASE("scatter_reduce merges in each way, with and without the target's own values") {
  Tensor<f32> const x = tensor<f32>({2, 3, 4}), source = tensor<f32>({5, 1, -6});
  Tensor<i64> const index = tensor({0, 0, 1});
  CHECK(holds(scatter_reduce(x, 0, index, source, "sum"), {8, -3, 4}));
  CHECK(holds(scatter_reduce(x, 0, index, source, "prod"), {10, -18, 4}));
  CHECK(holds(scatter_reduce(x, 0, index, source, "amin"), {1, -6, 4}));
  CHECK(holds(scatter_reduce(x, 0, index, source, "amax", {.include_self = false}), {5, -6, 4}));
  CHECK(holds(scatter_reduce(x, 0, index, source, "mean", {.include_self = false}), {3, -6, 4}));
  Tensor<f32> const wide = randn({5, 37});
  CHECK(equal(scatter_reduce(wide.narrow(0, 0, 1), 0, zeros<i64>({5, 37}), wide, "amax"), amax(wide, 0, true)));
  CHECK(throws<IndexError>([&] { return scatter_reduce(x, 0, index + 2, source, "amax"); }, {"scatter_reduce", "3"}));
}

TEST_CASE("a view in another dtype shares its bytes, and its writes are seen") {
  Tensor<f32> const pairs = tensor<f32>({{1, 2}, {3, 4}});
  Tensor<c64> z = view_as_complex(pairs);
  auto const pending = pairs + 1;
  z *= std::complex<float>{0, 1};
  CHECK(holds(pairs, {-2, 1, -4, 3}));
  CHECK(holds(pending, {2, 3, 4, 5}));
  CHECK(view_as_real(z).data() == pairs.data());
  CHECK(pairs.view<u8>().sizes() == Sizes{2, 8});
  CHECK(throws<ShapeError>([&] { return view_as_complex(pairs.t()); }, {"strides"}));
  CHECK(throws<ShapeError>([&] { return pairs.view<u8>()[0].narrow(0, 1, 4).view<i32>(); }, {"aligned"}));
}

TEST_CASE("elements() walks any layout, and its iterators outlive it") {
  Tensor<f32> const m = tensor<f32>({{6, 5, 4}, {3, 2, 1}});
  static_assert(std::ranges::random_access_range<decltype(m.elements())>);
  auto const first = m.t().elements().begin();
  std::sort(first, first + 6);
  CHECK(holds(m, {1, 3, 5, 2, 4, 6}));
  CHECK(std::ranges::max((-m).elements()) == -1);
  CHECK(sum(m).elements().size() == 1);
  CHECK(ones({0, 3}).elements().empty());
}
