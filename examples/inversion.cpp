// Finds how well a rod conducts heat along its length, from its temperatures at a few times. Each gradient goes back
// through thousands of steps, but keeps only about twice the root of their number: ./run inversion [STEPS]
#include <sys/resource.h>

#include <iostream>
#include <sstream>
#include <tenet/derivatives.hpp>

using namespace tenet;
using namespace tenet::indexing;

namespace {

constexpr std::int64_t cells = 64;

/// The temperatures after each stretch of steps. The conductivities lie between the cells, and the ends stay as they
/// are.
auto readings(auto const& conductivity, std::int64_t steps) {
  auto const stretch = static_cast<std::int64_t>(std::sqrt(static_cast<double>(steps)));
  double const pace = 100.0 / static_cast<double>(stretch * stretch);
  auto const advanced = [=](auto u, auto const& k) {
    for (std::int64_t step = 0; step < stretch; ++step) {
      auto const flow = (k * (u["1:"_s] - u[":-1"_s])).eval();
      u["1:-1"_s] += pace * (flow["1:"_s] - flow[":-1"_s]);
    }
    return u;
  };
  auto u = conductivity.new_zeros({cells + 1});
  u += sin(linspace<f64>(0, 15, cells + 1)) + linspace<f64>(0, 3, cells + 1);
  std::vector<decltype(u)> all(static_cast<std::size_t>(stretch), u);
  for (auto& reading : all) reading = u = checkpoint(advanced, u, conductivity);
  return stack(all);
}

void draw(Tensor<f64> const& truth, Tensor<f64> const& found) {
  for (int row = 18; row >= 5; --row) {
    auto const meets = [row](Tensor<f64> const& k, std::int64_t i) { return std::lround(k.item(i) * 10) == row; };
    for (std::int64_t i = 0; i < cells; ++i)
      std::cout << (meets(found, i) ? (meets(truth, i) ? '*' : 'o') : meets(truth, i) ? '.' : ' ');
    std::cout << '\n';
  }
  std::cout << "true ., found o, both *\n";
}

long peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

}  // namespace

int main(int argc, char** argv) try {
  std::int64_t steps = 2025;
  if (argc > 1 && (!(std::istringstream{argv[1]} >> steps).eof() || steps < 625 || steps > 1000000))
    throw std::invalid_argument{"STEPS must be a whole number from 625 to 1000000"};
  Tensor<f64> const x = linspace<f64>(0, 1, cells),
                    truth = 1 + 0.7 * exp(-square((x - 0.3) * 10)) - 0.4 * exp(-square((x - 0.7) * 12)),
                    measured = readings(truth, steps);
  auto const misfit = [&](auto const& k) { return mean(square(readings(k, steps) - measured)); };

  long const before = peak_kilobytes();
  Parameter found{ones<f64>({cells})};
  AdamW optimizer{{found}, {.lr = 0.04, .betas = {0.8, 0.95}, .weight_decay = 0}};
  for (int round = 0; round < 50; ++round) {
    found.grad().copy_(grad(misfit, found.detach()));
    optimizer.step();
    optimizer.options.lr *= 0.97;
  }
  draw(truth, found.detach());
  std::cout << "mean error: " << std::fixed << mean(abs(found.detach() - truth)).item()
            << "\nmemory for the gradients: " << peak_kilobytes() - before << " kB\n";
} catch (std::exception const& error) {
  std::cerr << "inversion: " << error.what() << '\n';
  return 1;
}
