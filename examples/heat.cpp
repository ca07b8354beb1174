// Heat spreads from a hot square on a plate whose edges stay cold. Each step is one fused loop over five views.
#include <chrono>
#include <iostream>
#include <tenet/tenet.hpp>

using namespace tenet;
using namespace tenet::indexing;

namespace {

constexpr std::int64_t side = 256, steps = 2000;

void draw(Tensor<f64> const& plate) {
  constexpr std::string_view shades = " .:-=+*#%@";
  Tensor<f64> const coarse = mean(plate.reshape({16, side / 16, 32, side / 32}), {1, 3});
  for (IndexTensor const& row : unbind(round(coarse / amax(coarse) * 9).to<i64>().eval(), 0)) {
    for (std::int64_t const level : row.to_vector()) std::cout << shades[static_cast<std::size_t>(level)];
    std::cout << '\n';
  }
}

}  // namespace

int main() try {
  Tensor<f64> now = zeros<f64>({side, side}), next = zeros_like(now);
  now["96:160, 96:160"_s] = 100;

  auto const start = std::chrono::steady_clock::now();
  for (std::int64_t step = 0; step < steps; ++step) {
    Tensor const inside = now["1:-1, 1:-1"_s];
    next["1:-1, 1:-1"_s] =
        inside + 0.2 * (now[":-2, 1:-1"_s] + now["2:, 1:-1"_s] + now["1:-1, :-2"_s] + now["1:-1, 2:"_s] - 4 * inside);
    std::swap(now, next);
  }
  std::chrono::duration<double, std::micro> const time = std::chrono::steady_clock::now() - start;

  draw(now);
  std::cout << "centre " << now(side / 2, side / 2) << " degrees\n" << time.count() / steps << " us per step\n";
} catch (std::exception const& error) {
  std::cerr << "heat: " << error.what() << '\n';
  return 1;
}
