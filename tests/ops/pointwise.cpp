// Fused expressions against plain loops, over random shapes, layouts and broadcasts.
#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

/// Compares `fused` on three random operands with `naive` on each of their elements.
template <ScalarType A, ScalarType B, ScalarType C>
void check_fused(int64_t low, int64_t high, auto fused, double (*naive)(double, double, double)) {
  RandomSource random{2};
  for (Integers const& sizes : random.shapes()) {
    Tensor<A> const a = wholes<A>(random, random.broadcastable_to(sizes), low, high);
    Tensor<B> const b = wholes<B>(random, sizes, low, high);
    Tensor<C> const c = wholes<C>(random, random.broadcastable_to(sizes), low, high);
    CAPTURE(A, B, C, a.sizes(), a.strides(), b.sizes(), b.strides(), c.sizes(), c.strides());
    Array const x = array_of(a), y = array_of(b), z = array_of(c);
    Array const expected = tabulate(sizes, [&](Integers const& at) { return naive(x.at(at), y.at(at), z.at(at)); });
    auto const expression = fused(a, b, c);
    CHECK(matches(expression, expected));

    auto target = laid_out<decltype(expression)::dtype()>(random, y);
    CAPTURE(target.strides());
    target.copy_(expression);
    CHECK(matches(target, expected));
  }
}

constexpr auto polynomial = [](auto a, auto b, auto c) { return a * b + c - 3; };

}  // namespace

TEST_CASE("arithmetic matches a loop in each width") {
  check_fused<f32, f32, f32>(-99, 99, polynomial, polynomial);
  check_fused<f64, f64, f64>(-99, 99, polynomial, polynomial);
  check_fused<f16, f16, f16>(-9, 9, polynomial, polynomial);
  check_fused<i16, i16, i16>(-99, 99, polynomial, polynomial);
}

TEST_CASE("operands of mixed widths are promoted lane by lane") {
  check_fused<u8, f32, f64>(0, 255, polynomial, polynomial);
  check_fused<i8, i64, i32>(-128, 127, polynomial, polynomial);
  check_fused<boolean, bf16, f16>(0, 9, polynomial, polynomial);
}

TEST_CASE("bytes wrap") {
  check_fused<u8, u8, u8>(0, 255, polynomial,
                          [](double a, double b, double c) { return std::fmod(a * b + c + 253, 256); });
}

TEST_CASE("masks of one width select values of another") {
  check_fused<i8, f64, f32>(
      -5, 5, [](auto a, auto b, auto c) { return where((a > 0) & (c != b), abs(b), clamp(c, -2, 3)); },
      [](double a, double b, double c) { return a > 0 && c != b ? std::abs(b) : std::fmin(std::fmax(c, -2), 3); });
  check_fused<f64, i16, f32>(
      -2, 2, [](auto a, auto b, auto c) { return (a <= b) ^ !c; },
      [](double a, double b, double c) { return (a <= b) != (c == 0) ? 1.0 : 0.0; });
}

TEST_CASE("map fuses a caller's function") {
  check_fused<f32, f32, f32>(
      -9, 9,
      [](auto a, auto b, auto c) { return map([](float x, float y) { return x < y ? x : 2 * y; }, a + 1, b) * c; },
      [](double a, double b, double c) { return (a + 1 < b ? a + 1 : 2 * b) * c; });
}

TEST_CASE("a write to a view leaves the elements between its own alone") {
  RandomSource random{3};
  for (Integers const& sizes : random.shapes()) {
    Placement const place = random.placement(sizes, Repeats::never);
    CAPTURE(sizes, place.strides, place.offset);
    Tensor<i16> const buffer = full<i16>({place.length + 64}, -1);
    Tensor<i16> view = buffer.as_strided(sizes, place.strides, place.offset);
    view.fill_(5);
    view *= full<i16>(random.broadcastable_to(sizes), 3);
    Values expected(static_cast<std::size_t>(buffer.numel()), -1);
    for_each_position(sizes,
                      [&](Integers const& at) { item(expected, place.offset + offset_of(at, place.strides)) = 15; });
    CHECK(holds(buffer, expected));
  }
}

TEST_CASE("complex arithmetic matches std::complex") {
  using Complex = std::complex<double>;
  RandomSource random{4};
  std::vector<Complex> numbers(134);
  for (Complex& z : numbers) z = {random.real(-3, 3), random.real(-3, 3)};
  Tensor<c128> const a = as_tensor(numbers)[Slice{.stop = 67}], b = as_tensor(numbers)[Slice{.start = 1, .step = 2}];
  Tensor<c128> const result = a * conj(b) + a / b;
  for (int64_t i = 0; i < 67; ++i) {
    Complex const x = item(numbers, i), y = item(numbers, 2 * i + 1), expected = x * std::conj(y) + x / y;
    CHECK(std::abs(result(i) - expected) < 1e-14 * (1 + std::abs(expected)));
  }
}

TEST_CASE("a result too large for the cache is right at any alignment") {
  constexpr int64_t count = 4'200'003;
  Tensor<f32> const x = cycled({1, 2, 3, 4, 5, 6, 7}, count), target = zeros({count + 1});
  for (int64_t const start : {0, 1}) {
    target.narrow(0, start, count).copy_(x * 2);
    int64_t wrong = 0;
    for (int64_t i = 0; i < count; ++i) wrong += target.data()[start + i] != 2 * x.data()[i] ? 1 : 0;
    CHECK(wrong == 0);
  }
}

TEST_CASE("an update in place meets each element once") {
  for (int64_t const width : {3, 17, 49, 67, 130}) {
    Tensor<f32> const whole = ones({5, width + 2});
    Tensor<f32> part = whole.narrow(1, 1, width);
    part += part;
    CHECK(
        matches(whole, tabulate({5, width + 2}, [&](Integers const& at) { return at[1] % (width + 1) == 0 ? 1 : 2; })));
  }
}
