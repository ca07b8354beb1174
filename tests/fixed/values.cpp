// A Fixed as a C++ value.
#include <sstream>

#include "random_fixed.hpp"

using namespace tenet;
using namespace test;

namespace {

using Vec2 = Fixed<f32, 2>;
using Mat23 = Fixed<f32, 2, 3>;
constexpr Mat23 counted{{1, 2, 3}, {4, 5, 6}};

static_assert(sizeof(Fixed<u8, 2, 3, 5>) == 30 && sizeof(Fixed<f16>) == 2 && std::is_standard_layout_v<Mat23>);
static_assert(!std::is_convertible_v<float, Vec2> && !std::is_convertible_v<Vec2, Fixed<f64, 2>>);
static_assert(!std::is_assignable_v<decltype(counted.t()[0]), Vec2> && !std::is_assignable_v<Mat23, int>);
static_assert(std::is_same_v<decltype(Mat23{}(0, 0)), float> &&
              std::is_same_v<decltype(Mat23{}.elements()), std::array<float, 6>>);

// What can be computed at compile time.
static_assert(counted(-1, 0) == 4 && counted[1][-1].item() == 6 && Mat23::size(-1) == 3);
static_assert(equal(Fixed<i32, 1, 3>{{1, 2, 3}}.t(), Fixed<i32, 3, 1>{{1}, {2}, {3}}) &&
              Fixed<i8, 1, 1>{{7}}.item() == 7);
static_assert(equal(amax<1>(abs(-counted)), Vec2{3, 6}) && argmin(counted).item() == 0 && mean(counted).item() == 3.5);
static_assert(equal(clamp(counted[0], 2, 2.5), Fixed<f32, 3>{2, 2, 2.5}) && !equal(counted, counted.t()));
static_assert(equal(linalg::solve(Fixed<f32, 2, 2>{{0, 2}, {4, 0}}, Vec2{1, 1}), Vec2{0.25, 0.5}));
static_assert(equal(jacobian([](auto x) { return x[0] * x[1]; }, Vec2{2, 3}), Vec2{3, 2}));

}  // namespace

TEST_CASE("writes to a Fixed broadcast, and read their right side first") {
  Fixed<f32, 2, 2> m{{1, 2}, {3, 4}};
  m -= m[0];
  CHECK(equal(m, Fixed<f32, 2, 2>{{0, 0}, {2, 2}}));
  m[0] = 5;
  m[1][0] *= 4;
  m /= m[1][1];
  CHECK(equal(m, Fixed<f32, 2, 2>{{2.5, 2.5}, {4, 1}}));
  m.copy_(Fixed<i64, 2>{7, 8});
  CHECK(m.to_vector() == std::vector<float>{7, 8, 7, 8});
  CHECK(m[argmax(m[0])](1) == 8);
}

TEST_CASE("a Fixed refuses an index or a number that it has no answer for") {
  CHECK_THROWS_AS(counted[2], IndexError);
  CHECK_THROWS_AS(counted(0, -4), IndexError);
  CHECK_THROWS_AS(counted(std::size_t{0} - 1, 0), IndexError);
  CHECK_THROWS_AS(softmax(counted, 2), IndexError);
  Fixed<u8, 2> bytes{1, 2};
  CHECK_THROWS_AS(bytes = 256, ValueError);
  CHECK_THROWS_AS(bytes % 0, ValueError);
  CHECK(equal(bytes, Fixed<u8, 2>{1, 2}));
  CHECK(all(bytes < 256).item());
}

TEST_CASE("a Fixed prints without a backend") {
  std::ostringstream text;
  text << Fixed<i32, 2>{1, 2} << sum(counted);
  CHECK(text.str() == "tensor([1, 2], dtype=int32)tensor(21.)");
}

TEST_CASE("reductions of a Fixed keep their range and their digits") {
  for (float const scale : {1e-30F, 1e30F}) {
    CHECK(std::abs(vector_norm(Vec2{3, 4} * scale).item() / scale - 5) < 1e-6);
    CHECK(std::abs(stddev(Fixed<f32, 3>{1, 2, 3} * scale).item() / scale - 1) < 1e-6);
    CHECK(std::abs(vector_norm(Vec2{1, 1} * scale, {.ord = 4}).item() / scale - std::pow(2, 0.25)) < 1e-6);
    CHECK(std::abs(prod(Fixed<f32, 4>{scale, scale, 1 / scale, 1 / scale}).item() - 1) < 1e-6);
  }
  CHECK(mean(Vec2{3e38F, 3e38F}).item() == 3e38F);
  CHECK(std::abs(var(Fixed<f32, 3>{0, 1, 1} + 1e7).item() - 1.0 / 3) < 1e-6);
  CHECK(std::abs(logsumexp(Vec2{0, -40}).item() / std::exp(-40.0) - 1) < 1e-6);
  CHECK(std::abs(sum(Fixed<f32, 10001>::full(0.1)).item() - 1000.1) < 3e-4);
}
