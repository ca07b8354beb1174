// The short spellings of subscripts, and NumPy's other habits.
#include <sstream>
#include <tenet/any.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace tenet::indexing;
using namespace test;

namespace {

/// What a slice picks, as Python's manual defines it.
Values sliced_range(int64_t size, std::optional<int64_t> start, std::optional<int64_t> stop, int64_t step) {
  int64_t const lowest = step > 0 ? 0 : -1, highest = step > 0 ? size : size - 1;
  auto const bound = [&](int64_t given) { return std::clamp(given < 0 ? given + size : given, lowest, highest); };
  int64_t const end = stop ? bound(*stop) : step > 0 ? highest : lowest;
  Values picked;
  for (int64_t at = start ? bound(*start) : step > 0 ? lowest : highest; step > 0 ? at < end : at > end; at += step)
    picked.push_back(static_cast<double>(at));
  return picked;
}

bool is_one_view(Tensor<f32> const& a, Tensor<f32> const& b) {
  return a.const_data() == b.const_data() && a.sizes() == b.sizes() && a.strides() == b.strides();
}

}  // namespace

TEST_CASE("a slice picks what Python's does, forwards and backwards") {
  std::vector<std::optional<int64_t>> bounds{std::nullopt};
  for (int64_t bound = -7; bound <= 7; ++bound) bounds.emplace_back(bound);
  for (int64_t const size : {0, 1, 5})
    for (int64_t const step : {-9, -2, -1, 1, 3})
      for (auto const start : bounds)
        for (auto const stop : bounds) {
          CAPTURE(size, step, start.value_or(99), stop.value_or(99));
          REQUIRE(holds(arange<f32>(size)[Slice{start, stop, step}], sliced_range(size, start, stop, step)));
        }
  CHECK(holds(arange<f32>(5)[Slice{_, _, std::numeric_limits<int64_t>::min()}], {4}));
  CHECK(throws<ValueError>([] { return ones({3})[Slice{.step = 0}]; }, {"step", "zero"}));
}

TEST_CASE("a literal means what its subscripts do") {
  Tensor<f32> const t = arange<f32>(60).reshape({3, 4, 5});
  CHECK(is_one_view(t["1"_s], t[1]));
  CHECK(is_one_view(t[":"_s], t[_]));
  CHECK(is_one_view(t["::"_s], t));
  CHECK(is_one_view(t["-1, +2,"_s], t.index(-1, 2)));
  CHECK(is_one_view(t[" 1 : , : -1 , - 4 : 4 : 2 "_s], t(Slice{1}, Slice{_, -1}, Slice{-4, 4, 2})));
  CHECK(is_one_view(t["None:2:None, 3:0:-2"_s], t(Slice{_, 2}, Slice{3, 0, -2})));
  CHECK(is_one_view(t["None, ..., newaxis, 0"_s], t(newaxis, ellipsis, newaxis, 0)));
  CHECK(is_one_view(t(1, "1:, ::-1"_s), t(1, Slice{1, _}, Slice{_, _, -1})));
  CHECK(is_one_view(t[":9223372036854775807"_s], t));
  CHECK(holds(t("1, 2"_s, tensor({4, 0})), {34, 30}));
  CHECK(holds(t(std::vector<Index>{1, _, "-1"_s}), {24, 29, 34, 39}));
  static_assert(("2::-1"_s).start == 2 && !("2::-1"_s).stop && ("2::-1"_s).step == -1);

  Tensor<f32, CPU, Shape<3, 4, 5>> const shaped = t;
  static_assert(std::is_same_v<decltype(shaped["0, ..., None"_s])::shape_type, Shape<4, 5, 1>>);
}

TEST_CASE("parentheses give an element for integers, and otherwise what index gives") {
  Tensor<f32> const m = arange<f32>(6).reshape({2, 3});
  static_assert(std::is_same_v<decltype(m(1, argmax(m[0]))), float&>);
  static_assert(std::is_same_v<decltype((m * 2)(1, 2)), float>);
  CHECK(m(1, argmax(m[0])) == 5);
  CHECK((m * 2)(1, 2) == 10);
  m(_, 0) = -1;
  m(std::vector{1}, "1:"_s) += 10;
  m(m == 1) = 7;
  CHECK(holds(m, {-1, 7, 2, -1, 14, 15}));
  CHECK(holds((m * 2)(1, "::-1"_s), {30, 28, -2}));

  AnyTensor const any = m;
  any(0, 0) = 3;
  CHECK(holds(any(_, 0).as<f32>(), {3, -1}));
  CHECK(throws<IndexError>([&] { return any(0); }, {"1 indices"}));
}

TEST_CASE("a CPU tensor that is 0-d by its type is a number") {
  Tensor<f32> const x = tensor<f32>({1, 2, 3});
  double const average = sum(x) / x.numel();
  int64_t const count = sum(x > 1);
  bool const is_positive = all(x > 0);
  std::complex<float> const total = sum(make_complex(x, x));
  CHECK((average == 2 && count == 2 && is_positive && total == std::complex<float>{6, 6}));
  CHECK(std::pow(max(x), 2) == 9);
  CHECK(holds(x[Slice{_, argmax(x)}], {1, 2}));
  CHECK(holds(full({2}, mean(x)), {2, 2}));
  CHECK(holds(x.clone().fill_(max(x)), {3, 3, 3}));
  static_assert(!std::is_convertible_v<decltype(sum(x, 0)), float> && !std::is_convertible_v<AnyTensor, float>);
  static_assert(!std::is_convertible_v<Tensor<f32, CUDA, Shape<>>, float>);
}

TEST_CASE("&& and || join masks, and still cut short between truth values") {
  Tensor<f32> const x = arange<f32>(4);
  CHECK(holds(x > 0 && x < 3, {0, 1, 1, 0}));
  CHECK(holds(x < 1 || (x > 2 && true), {1, 0, 0, 1}));
  CHECK(holds(any(x > 2) && x < 1, {1, 0, 0, 0}));
  int evaluated = 0;
  bool const both = all(x > 0) && (++evaluated, any(x > 0));
  CHECK((!both && evaluated == 0));
  AnyTensor const mask = x > 0;
  CHECK(throws<ShapeError>([&] { return mask && mask; }, {"neither true nor false", "&"}));
}

TEST_CASE("sizes need no braces, and may be counts that a tensor gave") {
  CHECK(zeros(3).sizes() == Sizes{3});
  CHECK(ones<f64>(2, std::size_t{3}).reshape(3, -1).sizes() == Sizes{3, 2});
  CHECK(randn(2, 3).reshape(-1).sizes() == Sizes{6});
  CHECK(empty({sum(arange(4) > 1), 5}).sizes() == Sizes{2, 5});
}

TEST_CASE("without dims, flip, transpose and the running sums take all; values and indices print") {
  Tensor<f32> const m = arange<f32>(4).reshape({2, 2});
  CHECK(holds(flip(m), {3, 2, 1, 0}));
  CHECK(holds((m * 2).flip(), {6, 4, 2, 0}));
  CHECK(holds(flip(sum(m)), {6}));
  CHECK(ones(2, 3, 4).transpose().sizes() == Sizes{4, 3, 2});
  CHECK(holds(cumsum(m), {0, 1, 3, 6}));
  CHECK(holds((m + 1).cumprod(), {1, 2, 6, 24}));
  CHECK((std::ostringstream{} << m.max(0)).str() == "values=tensor([2., 3.]),\nindices=tensor([1, 1])");
}
