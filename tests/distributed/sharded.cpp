#include <mpi_traffic/traffic.hpp>
#include <sstream>
#include <tenet/nn.hpp>

#include "distributed/support.hpp"
#include "support/copies.hpp"

using namespace tenet;
using namespace tenet::indexing;
using namespace test;

TEST_CASE("a tensor is cut evenly, or as its parts come") {
  World const world;
  int const rank = world.rank(), size = world.size();
  Tensor<f64> const whole = seeded({3, 7});
  auto const x = shard(world, whole, -1);
  CHECK(x.sharded_dim() == 1);
  CHECK(x.to_local().size(1) == 7 / size + (rank < 7 % size ? 1 : 0));
  CHECK(equal(x.to_local(), whole.narrow(1, x.local_offset(), x.to_local().size(1))));
  CHECK(gathers_to(x, whole));
  CHECK(gathers_to(full_like<i32>(x, 4), full<i32>({3, 7}, 4)));

  int const start = rank * (rank - 1) / 2;
  CHECK(gathers_to(from_local(world, arange(start, start + rank)), arange(size * (size - 1) / 2)));
  CHECK(throws<IndexError>([&] { (void)shard(world, zeros({})); }, {"0-d"}));
  CHECK((std::ostringstream{} << x).str().find("along dim 1 of [3, 7]") != std::string::npos);
  CHECK((std::ostringstream{} << sum(ones_like(x))).str().starts_with("tensor(21."));
}

TEST_CASE("a sharded expression is a value, and a statement's own cost no copy") {
  World const world;
  Tensor<f64> const whole = seeded({7, 3});
  auto const x = shard(world, whole);
  auto const pending = x * 2;
  x *= 0;
  CHECK(gathers_to(pending, whole * 2));
  CHECK_NO_COPY(x += x * 2 + 1);
  CHECK_NO_COPY(x.copy_((x * 2).relu()));
  CHECK_NO_COPY(x -= mean(x * x, 0) - 1);
  CHECK_NO_COPY(x(_, 0) = x(_, 1) * 2);
  CHECK(gathers_to(x["0:2, ::-1"_s], tensor<f64>({{-1, -1, -2}, {-1, -1, -2}})));
  CHECK(throws<ShapeError>([&] { return x["::-1"_s]; }, {"full_tensor"}));
}

TEST_CASE("pointwise operations stay fused, and send nothing") {
  World const world;
  auto const rows = shard(world, seeded({7, 3}));
  Tensor<f64> const row = seeded({3}, 1), stack = seeded({2, 7, 1}, 2);
  mpi_traffic::take();
  auto const lazy = exp(rows * 2 - row) + stack;
  STATIC_CHECK(!decltype(lazy.to_local())::is_stored);
  (void)sum(lazy, 2);
  CHECK(mpi_traffic::take().calls == 0);

  CHECK_AS_WHOLE(rows, exp(x * 2 - row) + stack);
  CHECK_AS_WHOLE(rows, where(x > 0, x, mean(x, 0)).template to<f32>() * sum(x));
  CHECK_AS_WHOLE(rows, map([](double a, double b) { return std::fdim(a, b); }, x, row));
  CHECK_NEEDS_GATHER(rows + shard(world, seeded({7, 3}), 1));
  CHECK_NEEDS_GATHER(rows.narrow(0, 0, 1) + stack);
  CHECK_NEEDS_GATHER(rows.item());
  CHECK(throws<ShapeError>([&] { (void)(rows + seeded({6, 3})); }, {"[7, 3]", "[6, 3]"}));
  if (world.size() > 1) CHECK_NEEDS_GATHER(rows.narrow(0, 0, 4) + rows.narrow(0, 3, 4));
}

TEST_CASE("writes reach each process's part") {
  World const world;
  auto const written = [](auto x) {
    x += seeded({7, 1}, 1);
    x *= x;
    x.narrow(1, 1, 1) = x.narrow(1, 0, 1) * 2;
    x[Slice{2, 6, 3}] = 5;
    return x;
  };
  CHECK(gathers_to(written(shard(world, seeded({7, 3}))), written(seeded({7, 3}))));
  Tensor<f64> plain = zeros<f64>({7, 3});
  CHECK_NEEDS_GATHER(plain += shard(world, plain));
}

TEST_CASE("views keep the cut, or refuse") {
  World const world;
  for (int64_t const length : {1, 3, 11}) {
    auto const cube = shard(world, seeded({2, length, 4}), 1);
    CHECK_AS_WHOLE(cube, x.permute({1, 2, 0}).mT().movedim(0, -1).unsqueeze(1));
    CHECK_AS_WHOLE(cube, x.flatten(1).view({1, 2, -1}).squeeze(0).t());
    CHECK_AS_WHOLE(cube, x.reshape({2, 1, length, 2, 2}).expand({3, 2, 2, -1, 2, 2}));
    CHECK_AS_WHOLE(cube, x.narrow(1, -1, 1).narrow(2, 1, 2).select(0, 1));
    CHECK_AS_WHOLE(cube, x.index(newaxis, 1, Slice{.start = -9, .step = 2}, 3));
    CHECK_AS_WHOLE(cube, x.index(ellipsis, Slice{1, -1}, Slice{1, 3}));
    CHECK_AS_WHOLE(cube, x.index(0, ellipsis, newaxis, 1));
    CHECK_AS_WHOLE(cube, x.unfold(2, 2, 1).diagonal(0, 0, 3));
    CHECK_AS_WHOLE(cube, unbind(chunk(x, 2, 2)[1], 0)[1]);
    CHECK_AS_WHOLE(cube, topk(softmax(cumsum(x, 0), -1), 2).indices);
    CHECK_AS_WHOLE(cube, median(x, 0).values);
    CHECK_AS_WHOLE(cube, sort(sum(x, 1), 0).values);
    CHECK_NEEDS_GATHER(cube.select(1, 0));
    CHECK_NEEDS_GATHER(cube.index(0, 0));
    CHECK_NEEDS_GATHER(cube.flatten());
    CHECK_NEEDS_GATHER(cumsum(cube, 1));
    CHECK_NEEDS_GATHER(median(cube, 1));
    CHECK_NEEDS_GATHER(roll(cube, 1));
  }
}

TEST_CASE("products, comparisons and indexing fit their other operands to the cut") {
  World const world;
  Tensor<f64> const whole = seeded({7, 3}), wide = seeded({2, 3, 7}, 1), line = seeded({7}, 2);
  auto const rows = shard(world, whole);
  CHECK_AS_WHOLE(rows, matmul(x, wide));
  CHECK_AS_WHOLE(rows, matmul(wide, x));
  CHECK_AS_WHOLE(rows, matmul(x.t(), x));
  CHECK_AS_WHOLE(rows, matmul(whole, x.t()));
  CHECK_AS_WHOLE(rows, matmul(line, x));
  CHECK_AS_WHOLE(rows, matmul(x.unsqueeze(2), x.unsqueeze(1)));
  CHECK_AS_WHOLE(rows, linear(x, whole, line));
  CHECK_AS_WHOLE(rows, linear(x, whole[0]));
  CHECK_AS_WHOLE(rows, linear(x, whole[0], line));
  CHECK_NEEDS_GATHER(linear(rows.t(), wide[0]));
  CHECK_NEEDS_GATHER(linear(whole, rows));
  CHECK(throws<ShapeError>([&] { (void)matmul(rows, rows); }, {"[7, 3] and [7, 3]"}));
  CHECK_AS_WHOLE(rows, dot(x.select(1, 0), line));
  CHECK_AS_WHOLE(rows, cat(std::tuple{x, line.unsqueeze(1), x * 2}, 1));
  CHECK(throws<ShapeError>([&] { (void)cat(std::tuple{rows, ones<f64>({1, 1})}, 1); }, {"[1, 1]", "7"}));
  CHECK_NEEDS_GATHER(matmul(rows, rows.t()));
  CHECK_NEEDS_GATHER(cat(std::tuple{rows, whole}, 0));
  CHECK(throws<ShapeError>([&] { (void)matmul(rows.t(), seeded({6, 2})); }, {"[6, 2]", "7"}));

  Tensor<f64> const changed = whole.clone();
  changed(6, 2) += 1e-9;
  CHECK(equal(rows, whole));
  CHECK_FALSE(equal(changed, rows));
  CHECK_FALSE(equal(rows, line));
  CHECK(allclose(rows, changed));

  CHECK_AS_WHOLE(rows, index_add(whole, 0, argmax(x, 1), x));
  CHECK_AS_WHOLE(rows, index_add(whole, 1, tensor({2, 0, 2}), x));
  CHECK_AS_WHOLE(rows, index_select(wide, 1, argmax(x, 1)));
  CHECK_AS_WHOLE(rows, index_select(x, 1, tensor({2, 0})));
  CHECK_NEEDS_GATHER(index_add(rows, 0, arange(7), whole));
  CHECK_NEEDS_GATHER(index_select(rows, 0, arange(2)));
  CHECK(
      throws<IndexError>([&] { (void)index_add(zeros<f64>({6, 3}), 0, shard(world, arange(7)), rows); }, {"index 6"}));
}

TEST_CASE("what goes wrong in one part throws on every process") {
  World const world;
  auto const x = shard(world, arange(7));
  CHECK(throws<ValueError>([&] { (void)sum(10 % x); }, {"by zero"}));
  CHECK(throws<ValueError>([&] { (void)argmax(10 % x); }, {"by zero"}));
  CHECK(throws<ValueError>([&] { (void)dot(10 % x, x); }, {"by zero"}));
  CHECK(throws<ValueError>([&] { (void)equal(10 % x, x); }, {"by zero"}));
  CHECK(throws<ValueError>([&] { (void)(10 % x).full_tensor(); }, {"by zero"}));
  if (world.size() > 1)
    CHECK(throws<ValueError>([&] { world.rank() == 0 ? (void)amax(x) : (void)amin(x); }, {"amax", "amin"}));
  CHECK(sum(x).item() == 21);
}

TEST_CASE("a random result that is whole is the same on every process") {
  World const world;
  manual_seed(static_cast<std::uint64_t>(world.rank()));
  auto const chances = mean(shard(world, full<f64>({5, 64}, 0.5)), 0);
  for (Tensor<f64> const& drawn :
       {Tensor<f64>{bernoulli(chances).to_local()}, Tensor<f64>{dropout(chances, 0.5).to_local()},
        Tensor<f64>{multinomial(chances, 9).to_local().to<f64>()}})
    CHECK(equal(drawn, broadcast(world, drawn, 0)));
}
