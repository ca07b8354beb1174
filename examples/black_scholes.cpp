// Prices a million European calls in one fused loop, and gets their sensitivities from its derivative.
#include <chrono>
#include <iostream>
#include <numbers>
#include <tenet/autograd.hpp>

using namespace tenet;

namespace {

constexpr double rate = 0.05;

auto normal_cdf(auto const& x) { return 0.5 * erfc(-x / std::numbers::sqrt2); }

auto call_price(auto const& spot, auto const& strike, auto const& years, auto const& volatility) {
  auto const spread = volatility * sqrt(years);
  auto const d = (log(spot / strike) + rate * years) / spread;
  return spot * normal_cdf(d + spread / 2) - strike * exp(-rate * years) * normal_cdf(d - spread / 2);
}

}  // namespace

int main() try {
  constexpr std::int64_t count = 1'000'001, middle = count / 2;
  Tensor<f64> const strike = linspace<f64>(50, 150, count), years = ones<f64>({count});
  Parameter const spot{full<f64>({count}, 100)}, volatility{full<f64>({count}, 0.2)};

  auto const start = std::chrono::steady_clock::now();
  Variable const price = fused([&](auto s, auto v) { return call_price(s, strike, years, v); }, spot, volatility);
  sum(price).backward();
  std::chrono::duration<double, std::milli> const time = std::chrono::steady_clock::now() - start;

  std::cout << "at the money: price " << price(middle) << ", delta " << spot.grad()(middle) << ", vega "
            << volatility.grad()(middle) << '\n'
            << count << " options in " << time.count() << " ms\n";
} catch (std::exception const& error) {
  std::cerr << "black_scholes: " << error.what() << '\n';
  return 1;
}
