// The operations whose kernels are written once for both backends.
#include "agreement.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("ranks, counts, distances and running folds agree") {
  RandomSource random{23};
  Tensor<f32> const x = wholes<f32>(random, {9, 37}, -20, 20);
  CHECK(agree([](auto const& t) { return median(t, 1).indices; }, x));
  CHECK(agree([](auto const& t) { return quantile(t, 0.25, 0); }, x));
  CHECK(agree([](auto const& t) { return nanquantile(masked_fill(t, t > 0, NAN), {0.25, 0.6}, 0); }, x));
  CHECK(agree([](auto const& t) { return nanmedian(masked_fill(t, t > 0, NAN), 0).values; }, x));
  CHECK(agree([](auto const& t) { return histc(t, 8); }, x));
  CHECK(agree([](auto const& t) { return cummax(t, 0).indices; }, x));
  CHECK(agree([](auto const& t, auto const& i) { return scatter_reduce(t, 0, i, -t, "amax"); }, x,
              wholes<i64>(random, {5, 37}, 0, 8)));
  CHECK(nearly_agree(1e-5, [](auto const& t) { return logcumsumexp(t, 1); }, x));
  CHECK(nearly_agree(1e-5, [](auto const& t) { return cdist(t, t); }, x));
  CHECK(nearly_agree(
      1e-5,
      [](auto const& t) { return erfinv(t / 21) + i0(t / 2) + sinc(t / 3) + digamma(abs(t) + 1) + nextafter(t, 0); },
      x));
  auto const counts = [](auto const& t) {
    Generator generator{1};
    return poisson(abs(t), generator);
  };
  CHECK(agree(counts, x));
}
