// Who shares memory with whom, and when it is freed.
#include <thread>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("assigning to a named handle rebinds it, and to a temporary view writes") {
  Tensor<f32> t = zeros({2, 2});
  Tensor<f32> row = t[0];
  row = ones({2});
  CHECK(holds(t, {0, 0, 0, 0}));
  t[1] = row;
  CHECK(holds(t, {0, 0, 1, 1}));
  row = t[0];
  row.copy_(tensor({5, 6}));
  CHECK(holds(t, {5, 6, 1, 1}));
}

TEST_CASE("reshape shares where it can, and view never copies") {
  Tensor<f32> const t = arange<f32>(6).reshape({2, 3});
  CHECK(t.reshape({3, 2}).data() == t.data());
  CHECK(t.contiguous().data() == t.data());
  CHECK(t.clone().data() != t.data());
  CHECK(holds(t.transpose(0, 1).reshape({6}), {0, 3, 1, 4, 2, 5}));
  CHECK(throws<ShapeError>([&] { return t.transpose(0, 1).view({6}); }, {"view"}));
}

TEST_CASE("a deleter runs once, after the last view or expression is gone") {
  float memory[6]{1, 2, 3, 4, 5, 6};
  std::vector<float*> freed;
  Tensor<f32> whole = from_blob(memory, {2, 3}, {1, 2}, [&](float* data) { freed.push_back(data); });
  CHECK(holds(whole, {1, 3, 5, 2, 4, 6}));
  {
    auto const pending = whole[1] * 2;
    whole = {};
    CHECK(freed.empty());
    CHECK(holds(pending, {4, 8, 12}));
  }
  CHECK(freed == std::vector<float*>{memory});
}

TEST_CASE("shapes are told apart, and matched, at any rank and size") {
  Tensor<f32> const one = ones({});
  auto const of = [&](Sizes const& sizes) { return one.expand(sizes); };
  for (auto const& [a, b] : std::vector<std::pair<Sizes, Sizes>>{{{2, 3}, {3, 2}},
                                                                 {{3, 2}, {2, (1 << 27) + 2}},
                                                                 {{0, 2}, {2, 2}},
                                                                 {{2, 2, 2, 2, 2, 514}, {2, 2, 2, 2, 3, 2}},
                                                                 {{2, 2, 2, 2, 2, 2, 2}, {3, 2, 2, 2, 2, 2, 2}}}) {
    CAPTURE(a, b);
    CHECK(throws<ShapeError>([&] { return of(a) * 2 + of(b); }));
    CHECK(throws<ShapeError>([&] { return (of(a) + one) + (one + of(b)); }));
    CHECK((of(b) + of(b)).sizes() == b);
  }
  CHECK(throws<ShapeError>([&] { return (of({2, 3}) * 2).transpose(0, 1) + of({2, 3}); }));
}

TEST_CASE("sizes that no tensor can have are refused") {
  float memory[1]{};
  CHECK(throws<ShapeError>([] { return zeros({2, -1}); }, {"[2, -1]"}));
  CHECK(throws<ShapeError>([] { return empty({int64_t{1} << 40, int64_t{1} << 40}); }, {"overflow"}));
  CHECK(throws<ShapeError>([] { return zeros(Integers(65, 1)); }, {"65"}));
  CHECK(throws<ShapeError>([&] { return from_blob(memory, {1, 1}, Sizes{1}); }, {"from_blob"}));
  CHECK(throws<ValueError>([] { return from_blob(static_cast<float*>(nullptr), {1}); }, {"null"}));
  CHECK(throws<Error>([] { return zeros({4}).as_strided({2, 2}, {3, 1}); }, {"as_strided"}));
  CHECK(holds(ones(Integers(64, 1)) * 2, {2}));
}

TEST_CASE("memory from the block cache is not handed out twice") {
  constexpr int64_t count = 1 << 20;
  (void)full({count}, 7.0);
  Tensor<f32> const first = zeros({count}), second = ones({count});
  CHECK(holds(first, Values(count, 0)));
  CHECK(holds(second, Values(count, 1)));
}

TEST_CASE("rebinding an operand, or a refused write, copies nothing for an expression") {
  Tensor<f32> t = ones({3});
  auto const pending = t * 2;
  CHECK(throws<ShapeError>([&] { t.copy_(ones({2})); }));
  t = zeros({3});
  t += 1;
  CHECK(snapshot_memory() == 0);
  CHECK(holds(pending, {2, 2, 2}));
}

TEST_CASE("threads update their own rows of one tensor at the same time") {
  Tensor<f32> t = zeros({4, 3});
  {
    std::vector<std::jthread> workers;
    workers.reserve(4);
    for (int row = 0; row < 4; ++row)
      workers.emplace_back([&t, row] {
        for (int round = 0; round < 2000; ++round) t[row] = t[row] + row;
      });
  }
  CHECK(holds(t.index(Slice{}, 2), {0, 2000, 4000, 6000}));
}
