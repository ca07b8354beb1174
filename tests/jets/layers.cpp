// Modules take jets, so a loss may be made of a model's derivatives by its input.
#include <tenet/modules.hpp>
#include <tenet/quantized.hpp>

#include "near.hpp"

using namespace tenet;
using namespace test;

namespace {

struct Model {
  nn::Conv1d<f64> convolution{2, 4, 3};
  nn::LayerNorm<f64> norm{{4}};
  nn::MultiheadAttention<f64> attention{4, 2};
  nn::Gru<f64> recurrent{4, 3};
  nn::Linear<f64> head{3, 1};
  TENET_MODULE(convolution, norm, attention, recurrent, head)

  auto operator()(auto const& x) const {
    auto const features = norm(convolution(x).t());
    return sum(head(recurrent(attention(features, features, features)).output));
  }
};

TEST_CASE("a gradient penalty reaches every weight") {
  manual_seed(3);
  Model const model;
  Reals const x = randn<f64>({2, 7});
  auto const penalty = [&] { return sum(square(grad(model, x))); };
  Parameter input{x};
  model(input).backward();
  CHECK(near(penalty().detach(), sum(square(input.grad()))));

  for (auto const& weight : parameters(model)) weight.zero_grad();
  penalty().backward();
  for (auto const& [key, weight] : named_parameters(model)) {
    Reals const values = weight.detach().as<f64>(), direction = randn_like(values);
    auto const moved_by = [&](double distance) {
      values += direction * distance;
      return penalty().item();
    };
    double const ahead = moved_by(1e-6), behind = moved_by(-2e-6), slope = (ahead - behind) / 2e-6;
    values += direction * 1e-6;
    CAPTURE(key, slope);
    CHECK(std::abs(sum(weight.grad().as<f64>() * direction).item() - slope) < 1e-8 + 1e-5 * std::abs(slope));
  }
}

TEST_CASE("a quantized weight is a constant") {
  auto const weight = quantize<q8_0>(ones({3, 32}) * 127);
  auto const [value, tangent] =
      jvp([&](auto const& t) { return linear(t, weight, ones({3})); }, zeros({32}), ones({32}));
  CHECK(equal(value, ones({3})));
  CHECK(allclose(tangent, full({3}, 127.0 * 32), {.rtol = 1e-3}));
}

}  // namespace
