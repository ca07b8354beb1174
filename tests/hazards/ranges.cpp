// Ordinary results with an intermediate that overflows, underflows or cancels, and values that 16 bits cannot hold.
#include <tenet/any.hpp>
#include <tenet/nn.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

using Wide = std::complex<long double>;

/// Checks a complex function in c64 against the standard library's, wherever that gives an ordinary number.
void check_complex(char const* function, auto ours, auto reference) {
  std::vector<std::complex<float>> points{{1, 1e-5F}, {-100, 1},      {100, 1},       {88.9F, 0.8F},
                                          {-100, 0},  {3e38F, 3e38F}, {-3e38F, 2e38F}};
  RandomSource random{4};
  for (double const across : {1e-30, 1e-10, 1.0, 1e7, 1e30})
    for (double const up : {1e-30, 1.0, 1e7, 1e30})
      points.emplace_back(random.real(-2, 2) * across, random.real(-2, 2) * up);
  auto const results = ours(tensor(points)).to_vector();
  for (std::size_t i = 0; i < points.size(); ++i) {
    Wide const expected = reference(Wide{points[i]});
    if (!(std::fmax(std::abs(expected.real()), std::abs(expected.imag())) < 3e38L)) continue;
    CAPTURE(function, points[i], results[i], expected);
    CHECK(std::abs(Wide{results[i]} - expected) <= 4e-6L * std::abs(expected) + 1e-38L);
  }
}

}  // namespace

TEST_CASE("a number or a 0-d tensor stays in f32 beside a 16-bit float") {
  Tensor<f16> const big = tensor<f16>({60000});
  auto const total = sum(tensor<f32>({1e5, 2e5}));
  CHECK(is_near(big * 1e-8, {6e-4}, 5e-4));
  CHECK(is_near(big / total, {0.2}, 5e-4));
  CHECK(is_near(tensor({70000}) / big, {7. / 6}, 5e-4));
  CHECK(is_near(outer(tensor({70000}), tensor<f16>({0.125})), {8750}, 5e-4));

  AnyTensor erased = big.clone();
  AnyTensor const divisor = total;
  CHECK(is_near((erased / divisor).as<f16>(), {0.2}, 5e-4));
  CHECK(is_near(fused<f16, f32>([](auto a, auto b) { return a / b; }, erased, divisor).as<f16>(), {0.2}, 5e-4));
  erased /= divisor;
  CHECK(is_near(erased.as<f16>(), {0.2}, 5e-4));
}

TEST_CASE("a 16-bit scatter adds in f32, into any view") {
  Tensor<bf16> const table = zeros<bf16>({40000, 2});
  for (int64_t const rows : {3, 40000}) {
    table.narrow(0, 0, rows).select(1, 1).index_add_(0, full({4096}, 2), ones<bf16>({4096}));
    CHECK(holds(table[2], {0, rows == 3 ? 4096. : 8192.}));
  }
  CHECK(sum(table).item() == 8192);
}

TEST_CASE("means and norms reach the ends of the range") {
  CHECK(is_near(vector_norm(tensor<f32>({{3e19, 4e19}, {3, 4}, {3e-25, 4e-25}, {0, 0}}), 1), {5e19, 5, 5e-25, 0}));
  CHECK(is_near(vector_norm(tensor<f64>({{3e200, 4e200}, {3e-200, 4e-200}}), 1), {5e200, 5e-200}, 1e-14));
  CHECK(is_near(vector_norm(tensor<c64>({std::complex{3e30, 4e30}})), {5e30}));
  CHECK(is_near(stddev(tensor<f64>({{1e308, 1.2e308, 1.4e308}, {1e-200, 2e-200, 3e-200}}), 1), {2e307, 1e-200}, 1e-14));
  CHECK(is_near(mean(full({100'000}, 3e38)), {3e38}));
  CHECK(is_near(avg_pool2d(full({1, 2, 2}, 3e38), 2), {3e38}));
  CHECK(is_near(mse_loss(full({1000}, 1e19), zeros({1000})), {1e38}));
  CHECK(holds(layer_norm(full({2, 67}, 3e38), {67}), Values(134, 0)));
  CHECK(holds(vector_norm(tensor<f32>({{inf, 1}, {not_a_number, 1}}), 1), {inf, not_a_number}));
  CHECK(is_near(lerp(tensor<f32>({-3e38}), tensor<f32>({3e38}), 0.75), {1.5e38}));
}

TEST_CASE("a product may leave the range and come back") {
  CHECK(holds(prod(cycled({0x1p100, -0x1p-100}, 1002)), {-1}));
  CHECK(holds(prod(cycled<f64>({0x1p1000, 0x1p-1030, 0x1p30}, 999)), {1}));
  CHECK(is_near(prod(tensor<f32>({{1e-22, 1e-22, 1e30}, {1e30, 1e-22, 1e-22}, {1e-22, 1e30, 1e-22}}), 1),
                {1e-14, 1e-14, 1e-14}));
  CHECK(holds(prod(tensor<f32>({{1e30, 1e30, 0}, {1e30, -1e30, 1}, {inf, 0, 1}}), 1), {0, -inf, not_a_number}));
  CHECK(is_near(imag(prod(cycled({0x1p100, 0x1p-100}, 64) * std::complex{0.0, 1.0}) * std::complex{0.0, 1.0}), {1}));
}

TEST_CASE("small terms survive beside a one") {
  Tensor<f32> const logits = tensor<f32>({{0, -18, -18}});
  CHECK(is_near(log_softmax(logits, 1), {-3.0459959e-8, -18, -18}));
  CHECK(is_near(logsumexp(logits, 1), {3.0459959e-8}));
  CHECK(is_near(cross_entropy(logits, tensor({0})), {3.0459959e-8}));
  CHECK(is_near(gelu(tensor<f32>({-5.25, -7})), {-3.9926e-7, -8.9587e-12}, 1e-4));
}

TEST_CASE("linspace is exact between integers, and spans the whole range") {
  CHECK(linspace<i64>(0, INT64_MAX, 3).to_vector() == std::vector<int64_t>{0, INT64_MAX / 2, INT64_MAX});
  CHECK(linspace<u64>(UINT64_MAX, 1, 2).to_vector() == std::vector<std::uint64_t>{UINT64_MAX, 1});
  CHECK(is_near(linspace<f64>(-1.5e308, 1.5e308, 4), {-1.5e308, -5e307, 5e307, 1.5e308}));
}

TEST_CASE("complex functions keep their digits at any scale") {
  check_complex("exp", [](auto z) { return exp(z); }, [](Wide z) { return std::exp(z); });
  check_complex("log", [](auto z) { return log(z); }, [](Wide z) { return std::log(z); });
  check_complex("sqrt", [](auto z) { return sqrt(z); }, [](Wide z) { return std::sqrt(z); });
  check_complex("rsqrt", [](auto z) { return rsqrt(z); }, [](Wide z) { return 1.0L / std::sqrt(z); });
  check_complex("sin", [](auto z) { return sin(z); }, [](Wide z) { return std::sin(z); });
  check_complex("cos", [](auto z) { return cos(z); }, [](Wide z) { return std::cos(z); });
  check_complex("tan", [](auto z) { return tan(z); }, [](Wide z) { return std::tan(z); });
  check_complex("sinh", [](auto z) { return sinh(z); }, [](Wide z) { return std::sinh(z); });
  check_complex("cosh", [](auto z) { return cosh(z); }, [](Wide z) { return std::cosh(z); });
  check_complex("tanh", [](auto z) { return tanh(z); }, [](Wide z) { return std::tanh(z); });
  check_complex("sigmoid", [](auto z) { return sigmoid(z); }, [](Wide z) { return 1.0L / (1.0L + std::exp(-z)); });
  check_complex("abs", [](auto z) { return abs(z); }, [](Wide z) { return std::abs(z); });
  check_complex("angle", [](auto z) { return angle(z); }, [](Wide z) { return std::arg(z); });
  check_complex("div", [](auto z) { return z / conj(z); }, [](Wide z) { return z / std::conj(z); });
  for (double const power : {3.0, -2.0, 0.5, 1.25})
    check_complex(
        "pow", [=](auto z) { return pow(z, power); },
        [=](Wide z) { return std::pow(z, static_cast<long double>(power)); });
  CHECK(pow(tensor<c64>({-100}), 3).item() == std::complex<float>{-1e6, 0});
}
