// Totals and integers that a plain f32 formula would get wrong.
#include <tenet/any.hpp>
#include <tenet/fixed.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("a scatter's long totals keep their digits, on each of its paths") {
  constexpr int64_t terms = 200'000;
  IndexTensor const third = full({terms}, 2);
  for (int64_t const rows : {int64_t{3}, 5 * terms})
    for (int64_t const width : {1, 17}) {
      if (rows * width > 5 * terms) continue;
      CAPTURE(rows, width);
      Tensor<f32> const tenths = full({1}, 0.1).expand({terms, width});
      Tensor<f32> const added = index_add(ones({rows, width}), 0, third, tenths);
      CHECK(added.item(2, -1) == 20'001);
      CHECK(added.item(1, 0) == 1);
      CHECK(equal(added, scatter_add(ones({rows, width}), 0, third.unsqueeze(1).expand({terms, width}), tenths)));
      Tensor<f32> const wider = ones({rows, width, 2});
      wider.select(2, 1).index_put_({third - rows}, tenths, {.accumulate = true});
      CHECK(equal(added, wider.select(2, 1)));
    }
  CHECK(index_add(zeros<bf16>({3}), 0, third, full<bf16>({terms}, 0.125)).item<double>(2) == 24'960);
  CHECK(index_add(zeros<c64>({3}), 0, third, full<c64>({terms}, 0.1)).item(2).real() == 20'000);
}

TEST_CASE("a dense scatter adds rare and frequent terms along any dim") {
  Generator generator{6};
  for (int64_t const dim : {0, 1, 2}) {
    Sizes sizes{3, 5, 70}, given = sizes;
    sizes[dim] = 40;
    given[dim] = 2000;
    // Low places come hundreds of times, and the last hardly ever.
    IndexTensor const places = (pow(rand(given, generator), 30) * 39).to<i64>();
    Tensor<f32> const start = rand(sizes, generator), terms = rand(given, generator);
    Tensor<f64> const exact = scatter_add(start.to<f64>(), dim, places, terms.to<f64>());
    CHECK(amax(abs(scatter_add(start, dim, places, terms).to<f64>() / exact - 1)).item() < 5e-7);
  }
}

TEST_CASE("long totals are the sums of their own terms") {
  Generator generator{5};
  for (int64_t const rows : {4, 3000})
    for (int64_t const dim : {0, 1}) {
      IndexTensor const index = randint(0, 4, {500}, generator) * (rows / 4);
      Tensor<f32> const start = randn({rows, 20}, generator).movedim(0, dim),
                        terms = randn({500, 20}, generator).movedim(0, dim);
      Tensor<f64> const exact = index_add(start.to<f64>(), dim, index, terms.to<f64>());
      CHECK(allclose(start.index_add_(dim, index, terms), exact.to<f32>(), {.rtol = 2e-7, .atol = 0}));
    }
}

TEST_CASE("integers with plain numbers lose no digits to the default f32") {
  Tensor<i64> const seconds = tensor<i64>({1700000000, 1700000010, 1700000030, 1700000060});
  static_assert(decltype(seconds - 1.7e9)::dtype() == f32);
  CHECK((seconds - 1.7e9).to_vector() == std::vector<float>{0, 10, 30, 60});
  CHECK((seconds / 2 - 8.5e8).to_vector() == std::vector<float>{0, 5, 15, 30});
  CHECK(sum(seconds > 1700000020.5).item() == 2);
  CHECK(equal((seconds * 1.0).to<i64>(), seconds));
  CHECK((seconds * 1.0 - tensor<f64>({1.7e9}).reshape<>()).item(1) == 10);
  CHECK(searchsorted(seconds, 1700000020.5).item() == 2);
  CHECK((AnyTensor{seconds} - 1.7e9).as<f32>().item(1) == 10);
  CHECK((Fixed<i32, 2>{1700000000, 1700000010} - 1.7e9)(1) == 10);
  CHECK(gradient(seconds, 1, 0).to_vector() == std::vector<float>{10, 15, 25, 30});
  CHECK(cov(seconds).item() == 700);
  CHECK(std::isfinite(nan_to_num(seconds / 0).item(0)));
}

TEST_CASE("beside f64, what is f32 only by default is never rounded to it") {
  Tensor<f64> const x = ones<f64>({3});
  Tensor<u8> const bytes = tensor<u8>({0, 1, 2});
  CHECK((x * (arange(3) * 0.1)).item(1) == 0.1);
  CHECK((x * where(bytes > 0, 0.1, 0.2)).item(0) == 0.2);
  CHECK((x * sqrt(bytes / 255)).item(2) == std::sqrt(2. / 255));
  CHECK((x * (bytes * 0.1).to<f32>()).item(1) == double{0.1F});
  CHECK((bytes / 255).item(2) == 2.F / 255);
}

TEST_CASE("a sum is finite though a partial sum is not") {
  Tensor<f32> const x = tensor<f32>({{3e38, 3e38, -3e38}, {1e-40, 1e-40, 0}, {inf, 1, 1}});
  CHECK(sum(x, 1).to_vector() == std::vector<float>{3e38F, 2 * 1e-40F, static_cast<float>(inf)});
  CHECK(sum(-x[0]).item() == -3e38F);
  CHECK(sum(tensor<f64>({1e308, 1e308, -1e308, -1e308})).item() == 0);
}

TEST_CASE("a number that would wrap is refused where that changes the answer") {
  Tensor<u8> const x = tensor<u8>({200});
  CHECK(throws<ValueError>([&] { (void)floor_divide(x, 300); }, {"300", "uint8"}));
  CHECK(throws<ValueError>([&] { (void)(300 % x); }, {"300"}));
  CHECK(throws<ValueError>([&] { (void)pow(x, 256); }, {"256"}));
  CHECK(throws<ValueError>([&] { (void)(x >> 256); }, {"256"}));
  CHECK(throws<ValueError>([] { (void)tensor<f64>({3e10}).item<int>(); }, {"item", "int32"}));
  CHECK(throws<ValueError>([] { (void)AnyTensor{tensor<f64>({not_a_number})}.item<int64_t>(); }, {"item"}));
  CHECK(tensor<f64>({-2.9}).item<int>() == -2);
}

TEST_CASE("interp passes infinities, and histc has exact bins") {
  CHECK(interp(5.5, tensor<f64>({4, 5, 6}), tensor<f64>({1, inf, inf})).item() == inf);
  CHECK(interp(tensor<f64>({-inf, -5, 20, inf}), tensor<f64>({-inf, 0, 10, inf}), tensor<f64>({1, 3, 7, 9}))
            .to_vector() == std::vector<double>{1, 3, 7, 9});
  CHECK(all(histc(arange<f32>(50257), 50257, {.min = 0, .max = 50257}) == 1).item());
  CHECK(histc(tensor<f32>({0.7}), 10, {.min = 0, .max = 1}).item(7) == 1);
}
