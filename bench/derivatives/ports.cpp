// Times each function, its jvp and its hvp, and prints a line for each: name, seconds, checksum. derivative_peer.py has
// the same.
#include <tenet/derivatives.hpp>

#include "../harness/timed_rows.hpp"

using namespace tenet;
using namespace tenet::indexing;

namespace {

template <ScalarType S> Tensor<S> wave(Sizes const& sizes, double pace, double height = 1) {
  return (sin(arange<f64>(zeros(sizes).numel()) * pace) * height).to<S>().eval().reshape(sizes);
}

template <class... X> double checksum(std::tuple<X...> const& all) {
  return std::apply([](X const&... each) { return (sum(abs(each).template to<f64>()).item() + ...); }, all);
}

void report(std::string const& name, double budget, auto const& run) {
  bench::report(name, budget, run, [](auto const& results) { return checksum(results); });
}

void race(std::string const& name, double budget, auto const& f, auto const& x, auto const& v) {
  report(name + "/function", budget, [&] { return std::tuple{std::apply(f, x)}; });
  report(name + "/jvp", budget, [&] { return jvp(f, x, v); });
  report(name + "/hvp", budget, [&] { return hvp(f, x, v); });
}

/// Ten steps of the Allen-Cahn equation.
void stencil(double budget) {
  auto const f = [](auto const& start) {
    auto u = start.clone();
    for (int step = 0; step < 10; ++step) {
      auto const inside = u["1:-1, 1:-1"_s];
      u["1:-1, 1:-1"_s] = inside +
                          0.2 * (u[":-2, 1:-1"_s] + u["2:, 1:-1"_s] + u["1:-1, :-2"_s] + u["1:-1, 2:"_s] - 4 * inside) +
                          0.1 * inside * (1 - square(inside));
    }
    return sum(square(u));
  };
  race("stencil", budget, f, std::tuple{wave<f64>({512, 512}, 0.37)}, std::tuple{wave<f64>({512, 512}, 0.11)});
}

/// A classifier's loss, by all its weights.
void mlp(double budget) {
  Tensor<f32> const batch = wave<f32>({256, 784}, 0.37);
  IndexTensor const labels = arange(256) % 10;
  auto const f = [&](auto const& w1, auto const& b1, auto const& w2, auto const& b2, auto const& w3, auto const& b3) {
    return cross_entropy(linear(tanh(linear(tanh(linear(batch, w1, b1)), w2, b2)), w3, b3), labels);
  };
  auto const weights = [](double pace) {
    auto const made = [pace](Sizes const& sizes) { return wave<f32>(sizes, pace, 0.05); };
    return std::tuple{made({256, 784}), made({256}), made({256, 256}), made({256}), made({10, 256}), made({10})};
  };
  race("mlp", budget, f, weights(0.71), weights(0.23));
}

/// A regression with Student's errors, whose scale depends on the predictor too.
void likelihood(double budget) {
  Tensor<f64> const x = wave<f64>({500000}, 0.37), y = wave<f64>({500000}, 0.11, 2);
  auto const f = [&](auto const& p) {
    auto const log_scale = p[2] + p[3] * x;
    return sum(log_scale + 2.5 * log1p(square((y - p[0] - p[1] * x) * exp(-log_scale)) / 4));
  };
  race("likelihood", budget, f, std::tuple{wave<f64>({4}, 0.71, 0.5)}, std::tuple{wave<f64>({4}, 0.23)});
}

}  // namespace

int main(int argc, char** argv) try {
  double const budget = argc > 1 ? std::stod(argv[1]) : 0.3;
  stencil(budget);
  mlp(budget);
  likelihood(budget);
} catch (std::exception const& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
