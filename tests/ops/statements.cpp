// The short ways for the statements of a loop, on each side of each length at which they change.
#include "support/tensors.hpp"

using namespace tenet;
using namespace tenet::indexing;
using namespace test;

namespace {

/// Elements of a buffer, as a test finds them and as tenet does.
struct Line {
  int64_t first, step, count;

  [[nodiscard]] int64_t place(int64_t i) const { return first + i * step; }
  template <ScalarType S> [[nodiscard]] Tensor<S> of(Tensor<S> const& buffer) const {
    return buffer[Slice{first, _, step}][Slice{0, count}];
  }
};

Line random_line(RandomSource& random, int64_t count) {
  static Integers const steps{1, 1, 1, 3, 3, -1, -2};
  int64_t const step = item(steps, random.integer(0, 6));
  return {random.integer(0, 4) + random.integer(0, 1) * 3 * count + (step < 0 ? 2 * count : 0), step, count};
}

/// Owned, since borrowed memory takes the long way.
template <ScalarType S> Tensor<S> small_wholes(RandomSource& random, Integers const& sizes) {
  return wholes<S>(random, sizes, 0, 5).clone();
}

template <ScalarType S> void check_updates_within_one_buffer() {
  RandomSource random{31};
  for (int64_t const count : {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 65, 127, 128, 129, 130, 261, 2048, 2049})
    for (int round = 0; round < (count < 1000 ? 40 : 8); ++round) {
      Tensor<S> const buffer = small_wholes<S>(random, {6 * count + 5});
      Line const to = random_line(random, count), a = random_line(random, count),
                 b = round % 4 == 0 ? to : random_line(random, count);
      CAPTURE(S, count, to.first, to.step, a.first, a.step, b.first, b.step);
      Values const before = array_of(buffer).values;
      Values expected = before, products;
      for (int64_t i = 0; i < count; ++i) {
        products.push_back(item(before, a.place(i)) * item(before, b.place(i)));
        item(expected, to.place(i)) += products.back();
      }
      auto const pending = round % 3 == 0 ? std::optional{a.of(buffer) * b.of(buffer)} : std::nullopt;
      if constexpr (S != u8) REQUIRE(holds(dot(a.of(buffer), b.of(buffer)), {total(products)}));
      REQUIRE(holds(sum(a.of(buffer) * b.of(buffer)), {total(products)}));
      to.of(buffer) += a.of(buffer) * b.of(buffer);
      REQUIRE(holds(buffer, expected));
      if (pending) REQUIRE(holds(*pending, products));
    }
}

}  // namespace

TEST_CASE("an update of a line reads its operands first, wherever they lie in its buffer") {
  check_updates_within_one_buffer<f64>();
  check_updates_within_one_buffer<f32>();
  check_updates_within_one_buffer<u8>();
}

TEST_CASE("a short statement keeps every check") {
  Tensor<f32> const m = ones({8, 8});
  CHECK(throws<ShapeError>([&] { m[0] += m(1, "1:"_s); }));
  CHECK(throws<ValueError>([&] { m(0, ":1"_s).expand({8}) += m[1]; }, {"share memory"}));
  CHECK(throws<IndexError>([&] { m(_, 8) += m[1]; }, {"8", "dim 1"}));
  CHECK(throws<IndexError>([&] { return m(0, 0, _); }, {"too many"}));
  std::vector<float> const constant(8);
  CHECK(throws<ValueError>([&] { from_blob(constant.data(), {8}) += m[1]; }, {"read-only"}));
  CHECK(holds(sum(m), {64}));
}

TEST_CASE("a row and a column of a matrix can update all of it") {
  RandomSource random{32};
  for (int64_t const n : {1, 3, 16, 20, 53, 300, 1000}) {
    Tensor<i32> const d = wholes<i32>(random, {n, n}, -9, 99).clone();
    Array const old = array_of(d);
    d.copy_(minimum(d, d(_, n / 2, newaxis) + d[n / 2]));
    CHECK(matches(d, tabulate({n, n}, [&](Integers const& at) {
                    return std::min(old.at(at), old.at({at[0], n / 2}) + old.at({n / 2, at[1]}));
                  })));
  }
}

TEST_CASE("an update by a broadcast column adds to the last elements of each row once") {
  RandomSource random{35};
  for (int64_t const columns : {3, 9, 50, 64, 71, 1001}) {
    Tensor<f32> const u = small_wholes<f32>(random, {70, columns}), v = small_wholes<f32>(random, {70, 1});
    Array const old = array_of(u);
    u += v;
    CHECK(matches(u, transform(old, array_of(v), std::plus{})));
  }
}

TEST_CASE("a stencil updates rows of any length in place") {
  RandomSource random{33};
  for (int64_t const columns : {3, 9, 18, 37, 70, 1001}) {
    Tensor<f32> const u = small_wholes<f32>(random, {90, columns}), v = small_wholes<f32>(random, {90, columns});
    Array const old = array_of(u), other = array_of(v);
    u["1:, 1:"_s] -= v[":-1, 1:"_s] * v["0, :-1"_s];
    CHECK(matches(u, tabulate(old.sizes, [&](Integers const& at) {
                    bool const is_inside = at[0] > 0 && at[1] > 0;
                    return old.at(at) - (is_inside ? other.at({at[0] - 1, at[1]}) * other.at({0, at[1] - 1}) : 0);
                  })));
  }
}

TEST_CASE("a complex dot product of any length and stride does not conjugate") {
  for (int64_t const count : {0, 1, 3, 4, 9, 37})
    for (int64_t const step : {1, 2}) {
      Tensor<c128> const z = full<c128>({count * step}, std::complex{1.0, 2.0})[Slice{.step = step}];
      CHECK(dot(z, z).item() == std::complex{-3.0, 4.0} * static_cast<double>(count));
    }
  // The last vector overlaps the one before, whose infinity must count once.
  CHECK(holds(dot(where(arange(19) == 15, inf, ones({19})), ones({19})), {inf}));
}

TEST_CASE("a few picked elements are values, and can be written to") {
  for (int64_t const count : {2, 64, 65}) {
    Tensor<f64> const x = arange<f64>(200)["::-2"_s];
    IndexTensor const at = (arange(2 * count) - 2).eval()["::2"_s] % 101 - 1;
    Array const expected = transform(array_of(at), [](double i) { return 199 - 2 * (i < 0 ? i + 100 : i); });
    IndexTensor const places = at.clone();
    auto picked = x[at];
    Tensor<f64> const first = picked;
    first.zero_();
    x.zero_();
    at.zero_();
    CHECK(matches(picked, expected));
    std::move(picked) = 1;
    CHECK(holds(sum(x[places]), {static_cast<double>(count)}));
  }
  CHECK(throws<IndexError>([] { return ones({3})[tensor({0, -4})]; }, {"-4", "size 3"}));
}

TEST_CASE("a mask of any length and density gives its positions") {
  RandomSource random{34};
  for (int64_t const count : {0, 7, 8, 33, 64, 700, 16385, 200'001})
    for (double const density : {0.0, 0.01, 0.5, 1.0}) {
      Tensor<f64> const draws = reals<f64>(random, {count}, 0, 1);
      Values const values = array_of(draws).values;
      Values expected;
      for (int64_t i = 0; i < count; ++i)
        if (item(values, i) < density) expected.push_back(static_cast<double>(i));
      CAPTURE(count, density);
      CHECK(holds(arange(count)[draws < density], expected));
    }
}

TEST_CASE("small tensors of every size stay apart when their memory is used again") {
  for (int round = 0; round < 2; ++round) {
    std::vector<Tensor<u8>> all;
    for (int64_t room = 16; room <= 65536; room *= 2)
      for (int64_t const size : {room, room + 1, room * 3 / 2, room * 3 / 2 + 1})
        all.push_back(full<u8>({size + (round == 0 ? 0 : size / 4)}, all.size()));
    for (std::size_t k = 0; k < all.size(); ++k) CHECK(holds(sum(all[k] != k), {0}));
  }
}
