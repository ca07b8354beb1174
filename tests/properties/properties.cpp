// What holds for every operation in the catalogue, and for its gradients.
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "catalogue.hpp"

using namespace tenet;
using namespace test;

namespace {

/// Inputs and a seed for the gradient, each of which S holds exactly.
template <ScalarType S> struct Sample {
  Doubles inputs;
  Double seed;

  /// Only the first `moved` inputs are scaled and then offset.
  Sample(Operation const& operation, std::uint64_t number, std::size_t moved = 0, double scale = 1, double offset = 0) {
    Generator generator{number};
    for (Input const& input : operation.inputs) {
      Double const drawn = rand<f64>(input.sizes, generator) * (input.high - input.low) + input.low;
      inputs.push_back(held(inputs.size() < moved ? Double{drawn * scale + offset} : drawn));
    }
    seed = held(randn<f64>(operation.in_f64(inputs, nullptr)[0].sizes(), generator));
  }

  static Double held(Double const& x) { return x.to<S>().template to<f64>(); }
};

double largest(std::vector<double> const& values) {
  double result = 0;
  for (double const value : values) result = std::fmax(result, std::abs(value));
  return result;
}

/// Checks the result and the gradients. `slack(expected, largest)` is how far an element may be off.
void check_outcomes(Doubles const& actual, Doubles const& expected,
                    std::function<double(double, double)> const& slack) {
  for (std::size_t output = 0; output < expected.size(); ++output) {
    std::vector<double> const got = actual[output].to_vector(), wanted = expected[output].to_vector();
    REQUIRE(got.size() == wanted.size());
    double const size = largest(wanted);
    std::size_t at = 0;
    while (at < got.size() && (std::isnan(wanted[at]) || std::isinf(slack(wanted[at], size)) ||
                               std::abs(got[at] - wanted[at]) <= slack(wanted[at], size)))
      ++at;
    if (at < got.size())
      FAIL_CHECK("output " << output << ", element " << at << " is " << got[at] << ", not " << wanted[at]);
    else SUCCEED();
  }
}

template <ScalarType S> void check_rounds_once(Operation const& operation, Run const& narrow) {
  using Limits = std::numeric_limits<element_t<S>>;
  for (std::uint64_t number = 0; number < 4; ++number) {
    CAPTURE(operation.name, name(S), number);
    Sample<S> const sample{operation, number, 1, number == 3 ? 3.0 : 1.0};
    check_outcomes(narrow(sample.inputs, &sample.seed), operation.in_f32(sample.inputs, &sample.seed),
                   [](double wanted, double size) {
                     if (std::abs(wanted) > Limits::max()) return HUGE_VAL;
                     double const step =
                         std::fmax(std::ldexp(1.0, std::ilogb(wanted == 0 ? 1e-60 : wanted) + 1 - Limits::digits),
                                   double{Limits::denorm_min()});
                     return 0.501 * step + 2e-7 * size;  // f32 sums may be taken in another order
                   });
  }
}

TEST_CASE("a 16-bit result or gradient is the f32 one, rounded", "[precisions]") {
  for (Operation const& operation : catalogue()) {
    check_rounds_once<f16>(operation, operation.in_f16);
    check_rounds_once<bf16>(operation, operation.in_bf16);
  }
}

TEST_CASE("an ordinary f32 result or gradient is the f64 one, at any scale and offset", "[precisions]") {
  for (Operation const& operation : catalogue()) {
    if (operation.errors == Errors::unchecked) continue;
    for (auto const& [scale, offset] :
         {std::pair{1e30, 0.0}, {1e-30, 0.0}, {1e19, 0.0}, {1e-22, 0.0}, {8.0, 1e7}, {8.0, -1e7}, {10.0, 0.0}}) {
      for (std::size_t moved = 1; moved <= std::min<std::size_t>(operation.inputs.size(), 2); ++moved) {
        CAPTURE(operation.name, scale, offset, moved);
        Sample<f32> const sample{operation, 1, moved, scale, offset};
        check_outcomes(operation.in_f32(sample.inputs, &sample.seed), operation.in_f64(sample.inputs, &sample.seed),
                       [&](double wanted, double size) {
                         double const measure = operation.errors == Errors::by_element ? std::abs(wanted) : size;
                         return measure > 1e37 ? HUGE_VAL : 1e-4 * measure + 1e-37;
                       });
      }
    }
  }
}

TEST_CASE("each gradient matches central differences", "[gradients]") {
  REQUIRE(catalogue().size() > 150);
  constexpr double step = 1e-6;
  for (Operation const& operation : catalogue()) {
    CAPTURE(operation.name);
    Sample<f64> const sample{operation, 2};
    Doubles const outcome = operation.in_f64(sample.inputs, &sample.seed);
    Generator generator{3};
    // The slope along a random direction tests all of an input's elements at once.
    for (std::size_t input = 0; input < sample.inputs.size(); ++input) {
      Double const direction = randn<f64>(sample.inputs[input].sizes(), generator);
      auto const moved_by = [&](double distance) {
        Doubles inputs = sample.inputs;
        inputs[input] = inputs[input] + direction * distance;
        return operation.in_f64(inputs, nullptr)[0];
      };
      double const slope = sum((moved_by(step) - moved_by(-step)) * sample.seed).item() / (2 * step);
      CAPTURE(input, slope);
      CHECK(std::abs(sum(outcome[1 + input] * direction).item() - slope) <= 1e-6 * (1 + std::abs(slope)));
    }
  }
}

TEST_CASE("each tangent is the transposed gradient, and its own gradient matches central differences", "[jets]") {
  constexpr double step = 1e-5;
  for (Operation const& operation : catalogue()) {
    CAPTURE(operation.name);
    Sample<f64> const sample{operation, 2};
    Doubles const outcome = operation.in_f64(sample.inputs, &sample.seed);
    Generator generator{3};
    Doubles tangents;
    for (Double const& input : sample.inputs) tangents.push_back(randn<f64>(input.sizes(), generator));
    auto const gradients_at = [&](double distance) {
      Doubles inputs;
      for (std::size_t i = 0; i < tangents.size(); ++i) inputs.emplace_back(sample.inputs[i] + tangents[i] * distance);
      return operation.in_f64(inputs, &sample.seed);
    };
    Doubles const pushed = operation.push(sample.inputs, tangents, sample.seed), ahead = gradients_at(step),
                  behind = gradients_at(-step);
    CHECK(allclose(pushed[0], outcome[0], {.rtol = 1e-13, .atol = 1e-13}));
    double slope = 0;
    for (std::size_t i = 0; i < tangents.size(); ++i) {
      slope += sum(outcome[1 + i] * tangents[i]).item();
      Double const differences = (ahead[1 + i] - behind[1 + i]) / (2 * step);
      double const size = amax(abs(differences)).item(), miss = amax(abs(pushed[2 + i] - differences)).item();
      CAPTURE(i, size);
      CHECK(miss <= 1e-5 * (1 + size));
    }
    CAPTURE(slope);
    CHECK(std::abs(sum(pushed[1] * sample.seed).item() - slope) <= 1e-10 * (1 + std::abs(slope)));
  }
}

}  // namespace
