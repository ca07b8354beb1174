// Fits a damped wave to noisy samples by Gauss-Newton. Only the model is written out; its derivatives are automatic.
#include <iostream>
#include <tenet/fixed.hpp>
#include <tenet/tenet.hpp>

using namespace tenet;

namespace {

/// The amplitude, the rate of decay, the angular frequency and the phase.
using Wave = Fixed<f64, 4>;
using Samples = Tensor<f64, CPU, Shape<dyn>>;

auto model(auto const& wave, auto const& time) {
  return wave[0] * exp(-wave[1] * time) * sin(wave[2] * time + wave[3]);
}

}  // namespace

int main() try {
  manual_seed(1);
  constexpr Wave truth{2, 0.3, 3, 0.5};
  Samples const times = linspace<f64>(0, 6, 10'000);
  Samples const heights =
      vmap([&](auto time) { return model(truth, time); }, times) + 0.1 * randn<f64>({times.numel()});

  Wave wave{1.5, 0.5, 2.8, 0};
  for (int step = 1; step <= 20; ++step) {
    auto const [fitted, slopes] =
        vmap([&](auto time) { return value_and_jacobian([&](auto w) { return model(w, time); }, wave); }, times);
    auto const normal = to_fixed(matmul(slopes.t(), slopes));
    Wave const change = linalg::solve(normal, to_fixed(matmul(heights - fitted, slopes)));
    double const variance = mean(square(heights - fitted));
    std::cout << "step " << step << ": residual " << std::sqrt(variance) << '\n';
    wave += change;
    if (vector_norm(change) > 1e-8) continue;

    std::cout << "truth  " << truth << "\nfitted " << wave << "\nerrors "
              << sqrt(einsum<"ii->i">(linalg::inv(normal)) * variance) << '\n';
    return 0;
  }
  std::cerr << "curve_fit: the fit did not converge\n";
  return 1;
} catch (std::exception const& error) {
  std::cerr << "curve_fit: " << error.what() << '\n';
  return 1;
}
