#include <tenet/derivatives.hpp>

#include "distributed/support.hpp"

using namespace tenet;
using namespace test;

namespace {

/// What `make(rank)` gives on each process, stacked.
auto from_each(World const& world, auto const& make) {
  std::vector<decltype(make(0).eval())> all;
  all.reserve(static_cast<std::size_t>(world.size()));
  for (int rank = 0; rank < world.size(); ++rank) all.push_back(make(rank));
  return stack(all);
}

}  // namespace

TEST_CASE("all_reduce and reduce_scatter combine any dtype under any strides") {
  World const world;
  for (int number = 0; number <= static_cast<int>(c128); ++number) {
    auto const dtype = static_cast<ScalarType>(number);
    CAPTURE(dtype);
    auto const make = [&](int rank) { return Tensor<f64>{(arange<f64>(14).reshape({2, 7}).t() + rank) % 3}; };
    AnyTensor const own = AnyTensor{make(world.rank()).t().contiguous()}.to(dtype).t();
    Tensor<f64> const all = AnyTensor{from_each(world, make)}.to(dtype).to<f64>();
    std::vector<std::pair<ReduceOp, Tensor<f64>>> cases{{ReduceOp::sum, sum(all, 0)},
                                                        {ReduceOp::product, prod(all, 0)}};
    if (!is_complex(dtype)) cases.insert(cases.end(), {{ReduceOp::min, amin(all, 0)}, {ReduceOp::max, amax(all, 0)}});
    if (number >= static_cast<int>(f16)) cases.emplace_back(ReduceOp::avg, mean(all, 0));
    for (auto const& [op, exact] : cases) {
      Tensor<f64> const expected = AnyTensor{exact}.to(dtype).to<f64>();
      AnyTensor const found = all_reduce(world, own, op);
      CHECK(found.dtype() == dtype);
      CHECK(are_close(found.to<f64>(), expected));
      CHECK(are_close(reduce_scatter(world, own, op).to<f64>(), shard(world, expected).to_local()));
    }
  }
}

TEST_CASE("16-bit sums round once, narrow integers wrap, and NaN wins") {
  World const world;
  int const size = world.size();
  CHECK(all_reduce(world, full<bf16>({}, world.rank() == 0 ? 256 : 1)).item<float>() ==
        full<bf16>({}, 255 + size).item<float>());
  CHECK(equal(all_reduce(world, full<u8>({1000}, 200)), full<u8>({1000}, 200 * size % 256)));
  for (int holder = 0; holder < size; ++holder)
    for (ReduceOp const op : {ReduceOp::min, ReduceOp::max})
      CHECK(all(isnan(all_reduce(world, full({100}, world.rank() == holder ? not_a_number : 1.0), op))).item());
  CHECK(throws<DtypeError>([&] { (void)all_reduce(world, zeros<i64>({1}), ReduceOp::avg); }, {"no avg of"}));
  CHECK(throws<DtypeError>([&] { (void)all_reduce(world, zeros<c64>({1}), ReduceOp::max); }, {"no max of"}));
}

TEST_CASE("all_gather, broadcast and send_receive take parts of any length") {
  World const world;
  int const rank = world.rank(), last = world.size() - 1;
  auto const make = [](int owner) { return seeded({3, owner}, owner).t(); };
  std::vector<Tensor<f64>> parts;
  for (int owner = 0; owner <= last; ++owner) parts.push_back(make(owner));
  CHECK(equal(all_gather(world, make(rank)), cat(parts)));
  CHECK(equal(all_gather(world, full({}, rank)), arange(last + 1)));
  CHECK(equal(broadcast(world, make(rank), last), make(last)));

  auto const next = rank < last ? std::optional{rank + 1} : std::nullopt,
             previous = rank > 0 ? std::optional{rank - 1} : std::nullopt;
  CHECK(equal(send_receive(world, make(rank), next, previous), rank > 0 ? make(rank - 1) : zeros<f64>({0})));
  CHECK(equal(send_receive(world, make(rank), rank, rank), make(rank)));
  CHECK(throws<ValueError>([&] { (void)broadcast(world, make(rank), last + 1); }, {"there is no process"}));
  CHECK(throws<ValueError>([&] { (void)send_receive(world, make(rank), rank == last ? -1 : rank, rank); },
                           {"no process -1"}));
}

TEST_CASE("a collective's tangent is that of the same op on all the parts") {
  World const world;
  auto const make = [](int owner) { return seeded({7, 3}, owner); };
  auto const change = [](int owner) { return seeded({7, 3}, 10 + owner); };
  auto const apart = [&](auto const& x) {
    return all_reduce(world, x) + all_reduce(world, x, ReduceOp::max) + all_reduce(world, x, ReduceOp::product) +
           all_gather(world, reduce_scatter(world, x));
  };
  auto const together = [](auto const& all) { return sum(all, 0) * 2 + amax(all, 0) + prod(all, 0); };
  CHECK(are_close(std::get<1>(jvp(apart, make(world.rank()), change(world.rank()))),
                  std::get<1>(jvp(together, from_each(world, make), from_each(world, change)))));
}

TEST_CASE("the gradient of a collective is that of the sum of all losses") {
  using Tracked = Variable<Tensor<f64>>;
  World const world;
  int const rank = world.rank();
  // With ties and zeros.
  auto const make = [](int owner) { return round(seeded({7, 3}, owner)); };
  auto const check = [&](auto const& apart, auto const& together) {
    Parameter const own{make(rank)}, all{from_each(world, make)};
    Tracked const result = apart(own);
    result.backward(seeded(result.sizes(), 10 + rank));
    for (int owner = 0; owner < world.size(); ++owner) {
      Tracked const expected = together(all, owner);
      expected.backward(seeded(expected.sizes(), 10 + owner));
    }
    CHECK(are_close(own.grad(), all.grad()[rank]));
  };
  IndexTensor const counts = all_gather(world, full({}, shard(world, arange(7)).to_local().numel()));
  for (ReduceOp const op : {ReduceOp::sum, ReduceOp::avg, ReduceOp::product, ReduceOp::min, ReduceOp::max}) {
    auto const reduced = [op](Tracked const& all, int /*owner*/) -> Tracked {
      if (op == ReduceOp::sum || op == ReduceOp::avg) return sum(all, 0) / (op == ReduceOp::avg ? all.size(0) : 1);
      return op == ReduceOp::product ? prod(all, 0) : op == ReduceOp::min ? amin(all, 0) : amax(all, 0);
    };
    check([&](Tracked const& x) { return all_reduce(world, x, op); }, reduced);
    check([&](Tracked const& x) { return reduce_scatter(world, x, op); },
          [&](Tracked const& all, int owner) {
            return split(reduced(all, owner), Sizes(counts.to_vector()))[static_cast<std::size_t>(owner)];
          });
  }
  check([&](Tracked const& x) { return all_gather(world, x.narrow(0, 0, rank)); },
        [&](Tracked const& all, int /*owner*/) {
          std::vector<Tracked> parts;
          parts.reserve(static_cast<std::size_t>(world.size()));
          for (int owner = 0; owner < world.size(); ++owner) parts.push_back(all[owner].narrow(0, 0, owner));
          return cat(parts);
        });
}

TEST_CASE("a disagreement throws on every process, and the next call works") {
  World const world;
  CHECK_NOTHROW(barrier(world));
  if (world.size() == 1) return;
  bool const is_odd = world.rank() == world.size() - 1;
  std::string const culprit = "process " + std::to_string(world.size() - 1);
  AnyTensor const x = zeros({2, 3});
  CHECK(throws<ShapeError>([&] { (void)all_reduce(world, is_odd ? x.t() : x); }, {"[2, 3]", "[3, 2]", culprit}));
  CHECK(throws<ShapeError>([&] { (void)all_gather(world, is_odd ? x.t() : x); }, {"[any, 3]", "[any, 2]"}));
  CHECK(throws<ShapeError>([&] { (void)shard(world, is_odd ? x.t() : x); }, {"shard"}));
  CHECK(throws<DtypeError>([&] { (void)reduce_scatter(world, x.to(is_odd ? i32 : f32)); }, {culprit}));
  CHECK(throws<ValueError>([&] { (void)all_reduce(world, x, is_odd ? ReduceOp::max : ReduceOp::sum); }, {"(max)"}));
  CHECK(throws<ValueError>([&] { (void)broadcast(world, x, is_odd ? 1 : 0); }, {"broadcast from 1"}));
  CHECK(throws<ValueError>([&] { is_odd ? barrier(world) : (void)all_gather(world, x); }, {"barrier", "all_gather"}));
  CHECK(throws<ValueError>([&] { (void)send_receive(world, x, 0, 0); }, {"process 1 sends to 0"}));
  CHECK(all_reduce(world, ones({})).item<int>() == world.size());
}

TEST_CASE("a World takes the program's communicator, and the processes share the cores") {
  World const world;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank() % 2, 0, &half);
  World const team{half};
  MPI_Comm_free(&half);
  CHECK(all_reduce(team, ones({})).item<int>() == (world.size() + 1 - world.rank() % 2) / 2);
  CHECK(world == World{MPI_COMM_WORLD});
  CHECK(throws<ValueError>([&] { (void)(shard(world, ones({4})) + shard(team, ones({4}))); }, {"different Worlds"}));
  CHECK(throws<ValueError>([] { (void)World{MPI_COMM_NULL}; }, {"MPI_COMM_NULL"}));
  CHECK(thread_count() == std::max(1, tbb::this_task_arena::max_concurrency() / world.size()));
}

TEST_CASE("collectives pass 2^31 bytes", "[.large]") {
  World const world;
  constexpr int64_t length = (int64_t{1} << 31) + 5;
  int const rank = world.rank(), size = world.size();
  Tensor<u8> const x = full<u8>({length}, rank + 1);
  x(-1) = 9;
  auto const has_ends = [](Tensor<u8> const& found, int body, int end) {
    return all(found.narrow(0, 0, found.numel() - 1) == body).item() && found(-1) == end;
  };
  int const total = size * (size + 1) / 2;
  CHECK(has_ends(all_reduce(world, x), total, 9 * size));
  CHECK(has_ends(reduce_scatter(world, x), total, rank == size - 1 ? 9 * size : total));
  CHECK(has_ends(broadcast(world, x, 0), 1, 9));
  CHECK(has_ends(send_receive(world, x, (rank + 1) % size, (rank + size - 1) % size), (rank + size - 1) % size + 1, 9));
  Tensor<u8> const joined = all_gather(world, rank == 0 ? x : x.narrow(0, -1, 1));
  CHECK(has_ends(joined.narrow(0, 0, length), 1, 9));
  CHECK(all(joined[Slice{.start = length}] == 9).item());
}
