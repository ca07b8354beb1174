// What keeping an expression's values costs: which writes make a copy, and how much that holds.
#include <algorithm>
#include <tenet/any.hpp>

#include "support/copies.hpp"
#include "support/tensors.hpp"

using namespace tenet;
using namespace tenet::indexing;
using namespace test;

namespace {

/// A view of a buffer that holds its own offsets, with any strides.
Tensor<f32> random_view(RandomSource& random, Tensor<f32> const& buffer, Repeats repeats) {
  Integers sizes(static_cast<std::size_t>(random.integer(1, 3)));
  for (int64_t& size : sizes) size = random.integer(1, 3);
  Placement const place = random.placement(sizes, repeats);
  int64_t const spread = random.integer(1, 3);
  Integers strides = place.strides;
  for (int64_t& stride : strides) stride *= spread;
  return buffer.as_strided(sizes, strides, place.offset * spread + random.integer(0, 9));
}

bool have_a_value_in_common(Tensor<f32> const& a, Tensor<f32> const& b) {
  Values const first = array_of(a).values, second = array_of(b).values;
  return std::ranges::find_first_of(first, second) != first.end();
}

/// The floats that are kept for a reader once its source is overwritten. Its values must stay.
int64_t floats_kept(Tensor<f32> const& source, auto const& reader) {
  Array const values = array_of(reader);
  int64_t const before = snapshot_memory();
  source += 1;
  CHECK(matches(reader, values));
  return (snapshot_memory() - before) / 4;
}

}  // namespace

TEST_CASE("a write makes a copy exactly if it meets an operand's elements") {
  RandomSource random{9};
  int copied = 0;
  for (int round = 0; round < 3000; ++round) {
    Tensor<f32> const buffer = arange<f32>(4000), read = random_view(random, buffer, Repeats::sometimes);
    Tensor<f32> const written = random_view(random, buffer, Repeats::never);
    CAPTURE(round, read, written);
    Array const values = array_of(read);
    auto const pending = read * 1;
    int64_t const last = written.size(0) - 1;
    Tensor<f32> const reached = round % 3 == 0 ? written : round % 3 == 1 ? written[last] : written.flatten()[0];
    bool const meets = have_a_value_in_common(read, reached);
    if (round % 3 == 0) written += 1;
    else if (round % 3 == 1) written[tensor({-1, last})] = 0;
    else buffer(reached.item<int64_t>()) = -1;
    REQUIRE((snapshot_memory() > 0) == meets);
    REQUIRE(matches(pending, values));
    copied += meets ? 1 : 0;
  }
  CHECK((copied > 300 && copied < 2700));
  CHECK(snapshot_memory() == 0);
}

TEST_CASE("a statement's own temporaries cost no copy") {
  Tensor<f32> a = ones({4});
  Tensor<f32> const m = ones({4, 4});
  IndexTensor const rows = tensor({3, 1, 0, 2});
  CHECK_NO_COPY(a = a + a);
  CHECK_NO_COPY(a += a * 2 + relu(a));
  CHECK_NO_COPY(a.copy_(a * 2));
  CHECK_NO_COPY(a.copy_((a * 2).to<f64>()));
  CHECK_NO_COPY(a["1:"_s] = a[":-1"_s] * 2);
  CHECK_NO_COPY(m[1] += m[2] * 2);
  CHECK_NO_COPY(m(_, 1) -= m(_, 2) * 2);
  CHECK_NO_COPY(m += m.t() * 2);
  CHECK_NO_COPY(a.clamp_(0, a * 2));
  CHECK_NO_COPY(a.masked_fill_(a > 0, 1));

  CHECK_NO_COPY(a += (a * 2).relu());
  CHECK_NO_COPY(a += (a * 2).maximum(a * 2));
  CHECK_NO_COPY(a += (a * 2).eval());
  CHECK_NO_COPY(a += (a * 2).clone());
  CHECK_NO_COPY(a += (a * 2).sort().values);
  CHECK_NO_COPY(a += Tensor<f32>{a * 2});
  CHECK_NO_COPY(m += (m * 2).t());
  CHECK_NO_COPY(m += (m * 2)[0]);
  CHECK_NO_COPY(m += (m * 2)(rows, "::-1"_s));
  CHECK_NO_COPY(m -= (m * 2).sum({0}));

  CHECK_NO_COPY(a -= sum(a * 2));
  CHECK_NO_COPY(a -= dot(a * 2, a));
  CHECK_NO_COPY(a += zeros_like(a * 2));
  CHECK_NO_COPY(a.copy_(matmul(m * 2, a * 2)));
  CHECK_NO_COPY(a.copy_(cat({a["2:"_s] * 2, a[":2"_s] * 2})));
  CHECK_NO_COPY(a.copy_(cat(std::tuple{a["2:"_s] * 2, a[":2"_s]})));
  CHECK_NO_COPY(a(0) = sum(a * 2));
  CHECK_NO_COPY(a(0) = (a * 2)(1));
  CHECK_NO_COPY(a(0) = (a[0] * 2).item());

  CHECK_NO_COPY(a[rows] = 7);
  CHECK_NO_COPY(a[rows] += 7);
  CHECK_NO_COPY(a[rows] = a * 2);
  CHECK_NO_COPY(a[rows] += a[rows] * 2);
  CHECK_NO_COPY(a[rows] = a[rows % 2]);
  CHECK_NO_COPY(a[a > 0] = 1);
  CHECK_NO_COPY(a[a > 0] *= a[a > 0]);
  CHECK_NO_COPY(rows[rows] = rows * 1);
  IndexTensor const many = arange(100);
  CHECK(test::copies_in([&] { many[many] = many * 1; }) == 1);  // of the indices, which the write changes
  CHECK_NO_COPY(m(a > 0, 0) = 1);
  CHECK_NO_COPY(a.index_put_({a > 0}, a * 2));
  CHECK_NO_COPY(a.index_add_(0, rows, a * 2));
  CHECK_NO_COPY(a.scatter_(0, rows, a * 2));
  CHECK_NO_COPY(a.scatter_add_(0, rows, a * 2));

  AnyTensor const any = a;
  CHECK_NO_COPY(any += a * 2);
  CHECK_NO_COPY(any[rows] += any[rows]);
  CHECK_NO_COPY(any.copy_(any[rows]));

  std::vector<float> mine{1, 2, 3, 4};
  CHECK_NO_COPY(a = as_tensor(mine) / 255);
  CHECK_NO_COPY(as_tensor(mine) += as_tensor(mine) * 2);
  CHECK(mine[3] == 12);
}

TEST_CASE("the forms of access that only read never copy, and the others do") {
  Tensor<f32> const x = tensor<f32>({1, 2});
  AnyTensor const any = x;
  auto const copies_by = [&](auto const& access) {
    auto const pending = x * 2;
    return copies_in([&] { CHECK(access() == 2); });
  };
  CHECK(copies_by([&] { return x.item(-1); }) == 0);
  CHECK(copies_by([&] { return any.item<float>(1); }) == 0);
  CHECK(copies_by([&] { return x.const_data()[1]; }) == 0);
  CHECK(copies_by([&] { return static_cast<float const*>(any.const_data())[1]; }) == 0);
  CHECK(copies_by([&] { return x.const_span()[1]; }) == 0);
  CHECK(copies_by([&] { return x.const_elements()[1]; }) == 0);
  CHECK(copies_by([&] { return x.const_accessor<1>()(1); }) == 0);
  CHECK(copies_by([&] { return x(1); }) == 1);
  CHECK(copies_by([&] { return x.data()[1]; }) == 1);
  CHECK(copies_by([&] { return static_cast<float*>(any.data())[1]; }) == 1);
  CHECK(copies_by([&] { return x.span()[1]; }) == 1);
  CHECK(copies_by([&] { return x.elements()[1]; }) == 1);
  CHECK(copies_by([&] { return x.accessor<1>()(1); }) == 1);
  CHECK(throws<IndexError>([&] { return x.item(2); }, {"out of range"}));
  CHECK(throws<IndexError>([&] { return x.item(0, 0); }, {"2 indices"}));
}

TEST_CASE("a copy holds only what the readers read") {
  Tensor<f32> const m = arange<f32>(10000).reshape({100, 100});
  CHECK(floats_kept(m, m * m + m) == 10000);
  CHECK(floats_kept(m, m + m.t()) == 10000);
  CHECK(floats_kept(m, (m * 2)[5]) == 100);
  CHECK(floats_kept(m, m(_, 3) * m("::-1"_s, 7)) == 200);
  CHECK(floats_kept(m, m(_, 3) * m(_, 3)) == 100);
  CHECK(floats_kept(m, m[0].expand({1000, 100}) * 2) == 100);
  CHECK(floats_kept(m, m[0].unfold(0, 50, 1) * 2) == 100);
  CHECK(floats_kept(m, m[0].as_strided({9, 9}, {5, 7}) * m[0].as_strided({9, 9}, {7, 5})) == 97);
  CHECK(floats_kept(m, m[":-2, 1:-1"_s] + m["2:, 1:-1"_s] + m["1:-1, 2:"_s]) == 9998);
  CHECK(floats_kept(m, m[tensor({4, 9})]) == 200);
  CHECK(floats_kept(m, m[m < 13]) == 3);
  CHECK(snapshot_memory() == 0);
}

TEST_CASE("one copy serves all later writes, and goes with its last reader") {
  Tensor<f32> const x = ones({1000});
  auto first = std::optional{x * 2};
  CHECK(copies_in([&] {
          for (int i = 0; i < 1000; ++i) x(i) += 1;
          x += x * 2;
        }) == 1);
  auto const second = x * 2;
  x.zero_();
  CHECK(snapshot_memory() == 8000);
  CHECK(holds(sum(*first + second), {14000}));
  first.reset();
  CHECK(snapshot_memory() == 4000);
}

TEST_CASE("an array that is filled row by row copies none of the rows that are still read") {
  Tensor<f32> const history = ones({2000, 4});
  std::vector<decltype(history[0] + 1)> steps;
  CHECK(copies_in([&] {
          for (int i = 0; i + 1 < 2000; ++i) history[i + 1] = steps.emplace_back(history[i] + 1);
        }) == 0);
  history.zero_();
  CHECK(holds(steps[1500], Values(4, 1502)));
}

TEST_CASE("writes between a reader's elements end in one copy, and change nothing for it") {
  Tensor<f32> const state = zeros({100, 1000});
  auto const column = state(_, 7) + 1;
  CHECK(copies_in([&] {
          for (int i = 0; i < 100; ++i)
            for (int j = 8; j < 1000; ++j) state(i, j) += 1;
        }) == 1);
  state(5, 7) = 3;
  CHECK(holds(sum(column), {100}));
}
