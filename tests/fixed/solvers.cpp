// Residuals and orthogonality of the solvers, on matrices that are hard for them.
#include "random_fixed.hpp"

using namespace tenet;
using namespace test;

namespace {

template <ScalarType S> constexpr double rounding = std::numeric_limits<element_t<S>>::epsilon();

/// A product of reflections, made without the solvers.
template <int N> Fixed<f64, N, N> random_rotation(RandomSource& random) {
  auto q = Fixed<f64, N, N>::eye();
  for (int i = 0; i < N; ++i) {
    auto const normal = random_fixed<f64, N>(random);
    q -= outer(matmul(q, normal), normal) * 2 / dot(normal, normal);
  }
  return q;
}

enum class Decay : std::uint8_t { none, repeated, graded, one_large, deficient };

struct Case {
  Decay decay;
  double condition, scale;

  /// With these singular values.
  template <int M, int N> [[nodiscard]] Fixed<f64, M, N> diagonal(RandomSource& random) const {
    Fixed<f64, M, N> values;
    constexpr int count = std::min(M, N);
    for (int i = 0; i < count; ++i) {
      double const share = decay == Decay::graded      ? i / std::max(count - 1.0, 1.0)
                           : decay == Decay::one_large ? std::min(i, 1)
                                                       : 0;
      values(i, i) = scale * std::pow(condition, -share) * (decay == Decay::repeated ? 1 + (i & 1) : random.real(1, 2));
      if (decay == Decay::deficient && 2 * i >= count) values(i, i) = 0;
    }
    return values;
  }
};

template <ScalarType S> void for_each_case(auto const& check) {
  double const far = S == f32 ? 1e30 : 1e280, worst = S == f32 ? 1e4 : 1e12;
  RandomSource random{5};
  for (double const scale : {1.0, far, 1 / far})
    for (Case const each : {Case{Decay::none, 1, scale},
                            {Decay::repeated, 1, scale},
                            {Decay::graded, worst, scale},
                            {Decay::one_large, 12, scale},
                            {Decay::one_large, 40, scale},
                            {Decay::one_large, worst, scale},
                            {Decay::deficient, HUGE_VAL, scale}})
      for (int turn = 0; turn < 20; ++turn) {
        CAPTURE(S, each.decay, each.condition, scale, turn);
        check(each, random);
      }
}

template <class Q> double skewness(Q const& q) {
  auto const wide = q.template to<f64>();
  return distance(matmul(wide.t(), wide), Fixed<f64, Q::size(1), Q::size(1)>::eye());
}

template <ScalarType S, int N> void check_square() {
  CAPTURE(N);
  constexpr double tolerance = 16 * N * rounding<S>;
  for_each_case<S>([&](Case const& each, RandomSource& random) {
    auto const left = random_rotation<N>(random);
    auto const values = each.diagonal<N, N>(random);
    auto const symmetric = matmul(matmul(left, values), left.t()).template to<S>();
    auto const [w, v] = linalg::eigh(symmetric);
    auto const vectors = v.template to<f64>();
    CHECK(distance(matmul(vectors * w, vectors.t()), symmetric) <= tolerance * each.scale);
    CHECK(skewness(v) <= tolerance);
    CHECK(std::ranges::is_sorted(w.elements()));
    if (each.decay == Decay::deficient) return;

    auto const factor = linalg::cholesky(symmetric);
    CHECK(distance(matmul(factor, factor.t()), symmetric) <= tolerance * each.scale);
    CHECK(distance(linalg::cholesky(symmetric, {.upper = true}), factor.t()) <=
          tolerance * each.condition * largest(factor));

    auto const a = matmul(matmul(left, values), random_rotation<N>(random)).template to<S>();
    auto const b = random_fixed<S, N, 2>(random);
    auto const x = linalg::solve(a, b).template to<f64>(),
               y = linalg::solve_triangular(factor.t(), b, {.upper = true}).template to<f64>();
    CHECK(distance(matmul(a.template to<f64>(), x), b) <= tolerance * each.scale * largest(x));
    CHECK(distance(matmul(factor.t().template to<f64>(), y), b) <= tolerance * largest(factor) * largest(y));
    CHECK(distance(matmul(a.template to<f64>(), linalg::inv(a).template to<f64>()), Fixed<f64, N, N>::eye()) <=
          tolerance * each.condition);
    // Both rotations are N reflections, so their signs cancel.
    double const volume = prod(einsum<"ii->i">(values));
    if (each.scale == 1 && std::isnormal(static_cast<element_t<S>>(volume)))
      CHECK(std::abs(linalg::det(a).item() / volume - 1) <= tolerance * each.condition);
  });
}

template <ScalarType S, int M, int N> void check_any_shape() {
  CAPTURE(M, N);
  constexpr int kept = std::min(M, N);
  constexpr double tolerance = 16 * std::max(M, N) * rounding<S>;
  for_each_case<S>([&](Case const& each, RandomSource& random) {
    auto const a = matmul(matmul(random_rotation<M>(random), each.diagonal<M, N>(random)), random_rotation<N>(random))
                       .template to<S>();
    auto const [q, r] = linalg::qr(a);
    CHECK(distance(matmul(q, r), a) <= tolerance * each.scale);
    CHECK(skewness(q) <= tolerance);
    CHECK(r(kept - 1, 0) == (kept > 1 ? 0 : r(0, 0)));

    auto const [u, s, vh] = linalg::svd(a);
    CHECK(distance(matmul(narrow<1, 0, kept>(u) * s, narrow<0, 0, kept>(vh)), a) <= tolerance * each.scale);
    CHECK(std::max(skewness(u), skewness(vh)) <= tolerance);
    CHECK((std::ranges::is_sorted(s.elements(), std::greater{}) && s(-1) >= 0));
  });
}

}  // namespace

TEST_CASE("square matrices are solved, inverted and factorised") {
  check_square<f64, 1>();
  check_square<f32, 2>();
  check_square<f32, 3>();
  check_square<f32, 4>();
  check_square<f64, 4>();
  check_square<f64, 11>();
}

TEST_CASE("matrices of any shape and rank have a QR and an SVD") {
  check_any_shape<f32, 3, 3>();
  check_any_shape<f32, 2, 5>();
  check_any_shape<f64, 9, 7>();
}

TEST_CASE("the solvers meet zeros, NaN and rows of unlike scale") {
  using Mat3 = Fixed<f64, 3, 3>;
  auto const [u, s, vh] = linalg::svd(Mat3{});
  CHECK(skewness(u) + skewness(vh) + largest(s) == 0);
  CHECK(equal(linalg::qr(Mat3::eye()).R, Mat3::eye()));
  CHECK(distance(linalg::qr(Fixed<f64, 2, 1>{{3}, {4}}).Q, Fixed<f64, 2, 1>{{-0.6}, {-0.8}}) < 1e-15);
  CHECK(linalg::det(Fixed<f64, 5, 5>::ones()).item() == 0);
  CHECK(!all(isfinite(linalg::solve(Mat3::ones(), Fixed<f64, 3>{1, 2, 3}))).item());
  for (double const first : {0.1, 0.7, 49.0}) {
    Fixed<f64, 2, 2> const twice{{first, 0.3}, {first, 0.3}};
    CHECK(linalg::det(twice).item() == 0);
    CHECK(!all(isfinite(linalg::inv(twice))).item());
  }
  CHECK(isnan(linalg::cholesky(Mat3::ones())[2][2]).item());

  Mat3 spoilt = Mat3::eye();
  spoilt(2, 0) = std::nan("");
  CHECK(any(isnan(linalg::eigh(spoilt).eigenvalues)).item());
  CHECK(any(isnan(linalg::svd(spoilt).S)).item());
  CHECK(equal(linalg::eigh(spoilt.t()).eigenvalues, Fixed<f64, 3>::ones()));
  CHECK(equal(linalg::solve_triangular(spoilt.t() * 2, Fixed<f64, 3>{1, 2, 3}, {.upper = false, .unitriangular = true}),
              Fixed<f64, 3>{1, 2, 3}));

  Mat3 const a{{2, 1, 0}, {1, 3, 1}, {0, 1, 4}};
  Fixed<f64, 3> const scales{1e-150, 1, 1e150};
  CHECK(distance(linalg::inv(a * unsqueeze<1>(scales)) * scales, linalg::inv(a)) < 1e-15);
}
