// Inputs on which vectorised arithmetic tends to go wrong.
#include <limits>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

/// Repeats a pattern of inputs or results over a vector of some length and stride.
struct Run {
  int64_t length, step;

  template <ScalarType S = f32> [[nodiscard]] Tensor<S> of(Values const& pattern) const {
    return cycled<S>(pattern, length, step);
  }
  [[nodiscard]] Verdict gives(auto const& x, Values const& pattern, double tolerance = 0) const {
    return matches(x, array_of(of<f64>(pattern)), tolerance);
  }
};

/// A lone element, vectors with a tail, and enough for threads; contiguous and strided.
constexpr Run runs[] = {{1, 1}, {67, 1}, {67, 3}, {140'003, 1}, {140'003, 2}};

template <ScalarType S> void check_quotient_signs(Run const& run) {
  Tensor<S> const a = run.of<S>({7, -7, 7, -7}), b = run.of<S>({3, 3, -3, -3});
  CHECK(run.gives(remainder(a, b), {1, 2, -2, -1}));
  CHECK(run.gives(fmod(a, b), {1, -1, 1, -1}));
  CHECK(run.gives(floor_divide(a, b), {2, -3, -3, 2}));
  CHECK(run.gives(trunc_divide(a, b), {2, -2, -2, 2}));
  static_assert(decltype(a / b)::dtype() == f32);
}

template <ScalarType S> void check_integer_division(Run const& run) {
  auto const least = static_cast<double>(std::numeric_limits<element_t<S>>::min());
  Tensor<S> const a = run.of<S>({least});
  Tensor<S> b = run.of<S>({-1});
  CHECK(run.gives(floor_divide(a, b), {least}));
  CHECK(run.gives(trunc_divide(a, b), {least}));
  CHECK(run.gives(remainder(a, b), {0}));
  CHECK(run.gives(fmod(a, b), {0}));

  b(run.length * 3 / 4) = 0;
  CHECK(throws<Error>([&] { return floor_divide(a, b).eval(); }, {"zero"}));
  CHECK(throws<Error>([&] { return remainder(a, b).eval(); }, {"zero"}));
}

}  // namespace

TEST_CASE("fmod and remainder are exact in a vector's body and in its tail") {
  for (Run const& run : runs) {
    CAPTURE(run.length, run.step);
    CHECK(run.gives(fmod(run.of({1e9}), run.of({7})), {6}));
    CHECK(run.gives(fmod(run.of({0x1p100}), run.of({3})), {1}));
    CHECK(run.gives(fmod(run.of({0x1p120}), run.of({0x3p-20})), {0x1p-20}));
    CHECK(run.gives(remainder(run.of({2.5}), run.of({inf})), {2.5}));
  }
}

TEST_CASE("remainders and quotients have Python's and C's signs") {
  for (Run const& run : runs) {
    CAPTURE(run.length, run.step);
    check_quotient_signs<i64>(run);
    check_quotient_signs<f32>(run);
  }
}

TEST_CASE("integer division wraps on overflow and throws on zero") {
  for (Run const& run : runs) {
    CAPTURE(run.length, run.step);
    check_integer_division<i32>(run);
    check_integer_division<i64>(run);
  }
}

TEST_CASE("a scalar outside the dtype's range compares mathematically") {
  for (Run const& run : runs) {
    CAPTURE(run.length, run.step);
    Tensor<u8> const bytes = run.of<u8>({0, 200});
    CHECK(run.gives(bytes < 300, {1}));
    CHECK(run.gives(bytes > -1, {1}));
    CHECK(run.gives(bytes == 456, {0}));
  }
}

TEST_CASE("sin and cos reduce large arguments that share a vector with small ones") {
  for (Run const& run : runs) {
    CAPTURE(run.length, run.step);
    Tensor<f32> const x = run.of({1e-6, 0x1p20, 0x1p33, 0x1p100});
    CHECK(run.gives(sin(x), {1e-6, 0.33049314, 0.8194597, -0.8721836}, 2e-7));
    CHECK(run.gives(cos(x), {1, 0.9438084, 0.5731368, 0.48917866}, 2e-7));
    CHECK(run.gives(sin(run.of<f64>({0x1p100})), {-0.8721836054182673}, 3e-16));
    CHECK(run.gives(sin(run.of({inf})), {not_a_number}));
  }
}

TEST_CASE("maximum and relu keep NaN from either side") {
  for (Run const& run : runs) {
    CAPTURE(run.length, run.step);
    Tensor<f32> const x = run.of({2, not_a_number, 7, not_a_number, -1}), zero = run.of({0});
    Values const expected{2, not_a_number, 7, not_a_number, 0};
    CHECK(run.gives(maximum(x, zero), expected));
    CHECK(run.gives(maximum(zero, x), expected));
    CHECK(run.gives(relu(x), expected));
  }
}
