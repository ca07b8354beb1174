// Ranks, counts, distances and sampled functions.
#include <catch2/catch_test_macros.hpp>
#include <tenet/tenet.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("kthvalue finds what a stable sort would, with any number of ties") {
  RandomSource random{31};
  for (int64_t const length : {1, 2, 9, 10, 257, 5000}) {
    for (int64_t const spread : {0, 2, 100'000}) {
      Tensor<f32> const x = wholes<f32>(random, {length, 3}, -spread, spread);
      auto const sorted = sort(x, 0);
      for (int64_t const k : {int64_t{1}, random.integer(1, length), length}) {
        CAPTURE(length, spread, k);
        auto const [values, indices] = kthvalue(x, k, 0);
        CHECK(equal(values, sorted.values[k - 1]));
        CHECK(equal(indices, sorted.indices[k - 1]));
      }
      CHECK(equal(median(x, 0).values, sorted.values[(length - 1) / 2]));
      // Few quantiles are selected, in any order, and many are sorted.
      Tensor<f32> const shares = linspace(1, 0, 21), all = quantile(x, shares, 0);
      CHECK(equal(quantile(x, shares[Slice{.step = 3}], 0), all[Slice{.step = 3}]));
    }
  }
  CHECK(throws<ValueError>([] { return kthvalue(ones({3}), 4); }, {"kthvalue", "4"}));
}

TEST_CASE("medians and quantiles interpolate as asked, and give NaN where there is one") {
  Tensor<f32, CPU, Shape<2, 4>> const x = tensor<f32>({{4, 1, 3, 2}, {1, NAN, 2, 3}});
  static_assert(std::is_same_v<decltype(median<1>(x).values), Tensor<f32, CPU, Shape<2>>>);
  CHECK(holds(median<1>(x).values, {2, NAN}));
  CHECK(holds(median<1>(x).indices, {3, 1}));
  CHECK(holds(quantile(x, 0.25, 1), {1.75, NAN}));
  Tensor<f32> const row = x[0];
  CHECK(holds(median(row), {2}));
  for (auto const& [how, expected] : {std::pair{"lower", 1.0}, {"higher", 2}, {"midpoint", 1.5}, {"nearest", 2}})
    CHECK(holds(quantile(row, 0.25, how), {expected}));
  CHECK(holds(quantile(full({2}, INFINITY), 0.5), {INFINITY}));
  CHECK(holds(nanmean(x, 1), {2.5, 2}));
  CHECK(throws<ValueError>([&] { return quantile(row, 1.5); }, {"quantile", "1.5"}));
  CHECK(throws<ValueError>([&] { return quantile(row, 0.5, std::string{"cubic"}); }, {"cubic", "midpoint"}));
  CHECK(throws<ShapeError>([] { return quantile(ones({0}), 0.5); }, {"empty"}));
}

TEST_CASE("nanmedian and nanquantile give what median and quantile do of each line's numbers") {
  RandomSource random{32};
  Tensor<f64> x = wholes<f64>(random, {40, 7}, -9, 9);
  x[x > linspace<f64>(-5, 9, 7)] = NAN;
  for (std::string const how : {"linear", "lower", "higher", "midpoint", "nearest"}) {
    Tensor<f64> const found = nanquantile(x, {0, 0.3, 0.5, 1}, 0, false, how);
    for (int64_t column = 0; column < 7; ++column) {
      Tensor<f64> const line = x.select(1, column), numbers = line[~isnan(line)];
      CHECK(equal(found.select(1, column), quantile(numbers, {0, 0.3, 0.5, 1}, how)));
      CHECK(equal(line.nanquantile({0, 0.3, 0.5, 1}, how), found.select(1, column)));
      CHECK(equal(nanmedian(x, 0).values[column], median(numbers)));
      CHECK(equal(nanmedian(line), median(numbers)));
    }
  }
  Tensor<f32, CPU, Shape<2, 3>> const gaps = tensor<f32>({{NAN, 4, 1}, {NAN, NAN, NAN}});
  static_assert(std::is_same_v<decltype(nanmedian<1>(gaps).indices), Tensor<i64, CPU, Shape<2>>>);
  CHECK(holds(nanmedian<1>(gaps).values, {1, NAN}));
  CHECK(holds(nanmedian<1>(gaps).indices, {2, 0}));
  CHECK(holds(nanmedian(gaps[1]), {NAN}));
  CHECK(holds(nanquantile(gaps, 0.5, 1), {2.5, NAN}));
  CHECK(quantile(gaps, {0.5}, 1).sizes() == Sizes{1, 2});
  CHECK(holds(nanmedian(tensor({3, 1, 2, 4})), {2}));
}

TEST_CASE("bins take their lower edge, and the last its upper one too") {
  Tensor<f32> const x = tensor<f32>({0, 1, 1, 2.5, 4, 5, -1, NAN});
  CHECK(holds(histc(x, 4, {.min = 0, .max = 4}), {1, 2, 1, 1}));
  CHECK(holds(histc(full({3}, 2.F), 3), {0, 3, 0}));
  CHECK(holds(histc(tensor<f32>({-3e38, 1e30, 3e38}), 2), {1, 2}));
  CHECK(holds(histc(arange<f32>(100'000), 2), {50'000, 50'000}));
  CHECK(throws<ValueError>([&] { return histc(x); }, {"histc", "finite"}));

  auto const [counts, edges] = histogram(x, 2, {.range = {{0, 4}}});
  CHECK(holds(counts, {3, 2}));
  CHECK(holds(edges, {0, 2, 4}));
  CHECK(holds(histogram(x, tensor<f32>({0, 1, 5}), full({8}, 3.F), {.density = true}).hist, {1.0 / 6, 5.0 / 24}, 1e-7));
  CHECK(throws<ValueError>([&] { return histogram(x, tensor<f32>({1, 0})); }, {"edges"}));

  CHECK(holds(bincount(tensor<u8>({2, 0, 2}), {.minlength = 4}), {1, 0, 2, 0}));
  CHECK(holds(bincount(tensor({2, 0, 2}), tensor<f32>({1, 2, 4})), {2, 0, 5}));
  CHECK(throws<ValueError>([] { return bincount(tensor({-1})); }, {"negative"}));
}

TEST_CASE("distances keep their digits between near points, far out and at any scale") {
  Generator generator{3};
  for (auto const& [scale, offset] : {std::pair{1.0, 0.0}, {1, 1e4}, {1e25, 0}, {1e-25, 0}}) {
    for (int64_t const length : {3, 37}) {
      Tensor<f32> const a = randn({2, 20, length}, generator) * scale + offset,
                        b = a[0] + randn({20, length}, generator) * (scale / 1000);
      CAPTURE(scale, offset, length);
      CHECK(is_near(cdist(a, b), array_of(vector_norm(a.to<f64>().unsqueeze(2) - b.to<f64>(), -1)).values, 3e-5));
      CHECK(holds(cdist(b, b).diagonal(), Values(20, 0)));
    }
  }
  CHECK(holds(cdist(tensor<f32>({{0, 0}, {INFINITY, 0}}), tensor<f32>({{3, 4}})), {5, INFINITY}));
  CHECK(holds(cdist(zeros({1, 2}), tensor<f32>({{3, -4}}), 1), {7}));
}

TEST_CASE("sampled functions are differenced, integrated and interpolated") {
  Tensor<f32> const x = tensor<f32>({0, 1, 3, 4}), y = tensor<f32>({1, 2, 8, 4});
  CHECK(holds(diff(y, 2), {5, -10}));
  CHECK(holds(diff(y > 1), {1, 0, 0}));
  CHECK(holds(gradient(y, 0.5, 0), {2, 7, 2, -8}));
  CHECK(holds(trapezoid(y, x), {17.5}));
  CHECK(holds(trapezoid(y, {.dx = 2}), {25}));
  CHECK(holds(interp(tensor<f32>({-INFINITY, 0.5, 2, 4, 9, NAN}), x, y), {1, 1.5, 5, 4, 4, NAN}));
  CHECK(holds(interp(x, x, tensor<f32>({1, NAN, INFINITY, 2})), {1, NAN, INFINITY, 2}));
  Tensor<i64> const times = tensor({1'700'000'000, 1'700'000'010});
  CHECK(holds(trapezoid(ones({2}), times), {10}));
  CHECK(holds(interp(1'700'000'005, times, tensor<f32>({0, 10})), {5}));
  CHECK(throws<ValueError>([&] { return interp(x, y, x); }, {"interp", "sort"}));
  CHECK(holds(cov(stack({x, y})), {10.0 / 3, 4, 4, 115.0 / 12}, 1e-6));
  CHECK(holds(corrcoef(stack<0>(x, 1e7 - 2 * x)), {1, -1, -1, 1}, 1e-6));
}

TEST_CASE("running folds and sets treat ties and NaN as PyTorch does") {
  Tensor<f32> const x = tensor<f32>({1, 3, 3, 0, NAN, 5});
  CHECK(holds(cummax(x, 0).values, {1, 3, 3, 3, NAN, NAN}));
  CHECK(holds(cummax(x, 0).indices, {0, 1, 2, 2, 4, 4}));
  CHECK(holds(cummin(x, 0).indices, {0, 0, 0, 3, 4, 4}));
  CHECK(holds(logcumsumexp(tensor<f32>({-INFINITY, 1000, 1000}), 0), {-INFINITY, 1000, 1000 + std::log(2)}, 1e-7));
  CHECK(holds(isin(x, tensor<f32>({NAN, 5, 3, NAN})), {0, 1, 1, 0, 0, 1}));
  auto const [values, inverse, counts] = unique(tensor<f32>({{2, 1, 2, 1}, {0, 5, 0, 4}}), 1);
  CHECK(holds(values, {1, 1, 2, 4, 5, 0}));
  CHECK(holds(inverse, {2, 1, 2, 0}));
  CHECK(holds(counts, {1, 1, 2}));
}

TEST_CASE("trapezoid keeps large integers, and floats near the end of their range") {
  CHECK(holds(trapezoid(tensor<i32>({100'000'001, 1, -100'000'000})), {1.5}));
  CHECK(is_near(trapezoid(tensor({3e38F, 3e38F})), {3e38}));
  CHECK(holds(trapezoid(ones({2, 1})), {0, 0}));
}

TEST_CASE("equal bins take what their edges would, on the edges and where those coincide too") {
  RandomSource random{38};
  for (double const width : {1.0, 1e-5}) {
    Tensor<f32> const inner = reals<f32>(random, {70'000}, 1, 1 + width), edges = histogram(inner, 333).bin_edges;
    Tensor<f32> const x = cat({inner, edges}), weights = wholes<f32>(random, {x.numel()});
    CHECK(matches(histogram(x, 333).hist, array_of(histogram(x, edges).hist)));
    CHECK(matches(histogram(x, 333, weights).hist, array_of(histogram(x, edges, weights).hist)));
  }
}
