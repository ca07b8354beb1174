// A network learns to solve u'' + 0.6 u' + 9 u = 0 from the equation alone. Its loss is made of its own first and
// second derivatives in time, and backward passes through them to its weights.
#include <iostream>
#include <tenet/derivatives.hpp>
#include <tenet/modules.hpp>

using namespace tenet;

namespace {

constexpr double damping = 0.3, stiffness = 9, duration = 5;

struct Network {
  nn::Linear<f32> first{1, 24}, second{24, 24}, last{24, 1};
  TENET_MODULE(first, second, last)

  /// Whatever the weights, it starts from rest at 1.
  auto operator()(auto const& t) const { return 1 + square(tanh(t * 2)) * last(sin(second(sin(first(t * 2))))); }
};

void draw(Tensor<f32> const& exact, Tensor<f32> const& learned) {
  for (int row = 7; row >= -7; --row) {
    auto const meets = [row](Tensor<f32> const& u, std::int64_t i) { return std::lround(u.item(i) * 7) == row; };
    for (std::int64_t i = 0; i < exact.numel(); ++i)
      std::cout << (meets(learned, i) ? (meets(exact, i) ? '*' : 'o') : meets(exact, i) ? '.' : row == 0 ? '-' : ' ');
    std::cout << '\n';
  }
  std::cout << "exact ., learned o, both *\n";
}

}  // namespace

int main() try {
  Network const u;
  Tensor<f32> const times = linspace(0, duration, 72).unsqueeze(1), forward = ones_like(times);
  auto const with_speed = [&](auto const& t) { return jvp(u, t, forward); };

  AdamW optimizer{parameters(u), {.weight_decay = 0}};
  constexpr int steps = 3000;
  for (int step = 0; step < steps; ++step) {
    auto const [state, change] = jvp(with_speed, times, forward);
    auto const [place, speed] = state;
    Variable const loss = mean(square(std::get<1>(change) + 2 * damping * speed + stiffness * place));
    optimizer.options.lr = 0.01 * (steps - step) / steps;
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
  }

  double const pitch = std::sqrt(stiffness - damping * damping);
  Tensor<f32> const t = times.flatten(), learned = u(times).detach().flatten(),
                    exact = exp(-damping * t) * (cos(pitch * t) + damping / pitch * sin(pitch * t));
  draw(exact, learned);
  std::cout << "largest error: " << std::fixed << amax(abs(learned - exact)).item() << '\n';
} catch (std::exception const& error) {
  std::cerr << "oscillator: " << error.what() << '\n';
  return 1;
}
