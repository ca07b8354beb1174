// vmap gives each item what it would get alone.
#include "random_fixed.hpp"
#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

template <ScalarType S, auto... Extents> using Many = Tensor<S, CPU, Shape<dyn, Extents...>>;

/// Whether the bits are those of a call on each Fixed.
template <class... X> bool is_itemwise(auto const& f, X const&... x) {
  auto const results = vmap(f, x...);
  bool same = ((results.size(0) == x.size(0)) && ...);
  for (int64_t i = 0; i < results.size(0); ++i) same = same && equal(to_fixed(results[i]), f(to_fixed(x[i])...));
  return same;
}

template <ScalarType S, int... Length> void check_moves(RandomSource& random) {
  for (int64_t const count : {0, 1, 37}) {
    auto const running_sums = [](auto const& x) { return cumsum<0>(x).template to<S>(); };
    CHECK(
        (is_itemwise(running_sums, Many<S, Length>{wholes<S>(random, {37, Length}, 0, 9).narrow(0, 0, count)}) && ...));
  }
}

}  // namespace

TEST_CASE("items of any length, dtype and layout reach their lanes") {
  RandomSource random{8};
  check_moves<f32, 1, 2, 3, 4, 7>(random);
  check_moves<f64, 2, 3, 5>(random);
  check_moves<u8, 3>(random);
  check_moves<bf16, 2>(random);
}

TEST_CASE("each item takes its own pivots, rotations and slow paths") {
  RandomSource random{9};
  Many<f32, 3, 3> a = reals<f32>(random, {3001, 3, 3}).clone();
  a[5] *= 1e25;
  a[6] *= 1e-25;
  a[7] = eye(3);
  a[8] += 50;
  CHECK(is_itemwise(
      [](auto const& m) {
        auto const [w, v] = linalg::eigh(m);
        auto const [u, s, vh] = linalg::svd(m);
        return cat<0>(linalg::inv(m), v, u, vh, linalg::qr(m).Q,
                      stack<0>(w, s, linalg::solve(m, m[1]), vector_norm<0>(m)));
      },
      a));
  CHECK(is_itemwise([](auto const& m) { return matmul(linalg::inv(m), m[0]) * linalg::det(m); },
                    Many<f64, 4, 4>{reals<f64>(random, {99, 4, 4})}));
}

TEST_CASE("within vmap a value may be wider than the arguments") {
  RandomSource random{10};
  Many<f32, 3> const x = reals<f32>(random, {45, 3});
  Fixed<f64, 3> const offset{1e9, 2e9, 3e9};
  CHECK(is_itemwise([&](auto const& v) { return (sqrt(v + offset) - 3e4).template to<f32>() * sum(v > 0); }, x));
  CHECK(is_itemwise(
      [&](auto const& v) { return jacobian([&](auto const& p) { return p * vector_norm(p * offset); }, v); }, x));

  auto const [values, places] = vmap([](auto const& v) { return max<0>(v); }, x * 2);
  CHECK(equal(values, amax<1>(x) * 2));
  CHECK(equal(places, argmax<1>(x)));
  auto const [signs, constant] =
      vmap([&](auto const& v, auto const& k) { return std::pair{v > k, offset}; }, x, places);
  CHECK(equal(signs, x > unsqueeze<1>(places)));
  CHECK(all(constant == offset).item());
}

TEST_CASE("an item is a variable like a Fixed, but no number") {
  Many<f64, 2> const x = tensor<f64>({{1, 2}, {3, 4}});
  auto const f = []<class Item>(Item v) {
    static_assert(!std::is_convertible_v<decltype(v[0]), double> && !std::is_convertible_v<decltype(v[0] > 0), bool>);
    auto total = zeros_like(v);
    for (int i = 0; i < 2; ++i) total[1 - i] += v[i] * v(i);
    v = Fixed<f64, 2>{10, 20};
    return total + v + Item{v[0], 1};
  };
  CHECK(holds(vmap(f, x), {24, 22, 36, 30}));
}

TEST_CASE("an error within vmap reaches the caller, and spare lanes raise none") {
  Many<i32> const divisors = arange<i32>(1, 100004);
  auto const by_itself = [](auto const& k) { return floor_divide(k, k); };
  CHECK(all(vmap(by_itself, divisors) == 1).item());
  CHECK(throws<ValueError>([&] { return vmap(by_itself, divisors - 90000); }, {"by zero"}));
}
