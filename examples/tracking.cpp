// A radar follows 100,000 turning targets, each with an extended Kalman filter. The filter is written for one target,
// `jacobian` derives its matrices, and `vmap` runs it on all.
#include <chrono>
#include <iostream>
#include <numbers>
#include <tenet/fixed.hpp>
#include <tenet/tenet.hpp>

using namespace tenet;

namespace {

template <auto... Extents> using Many = Tensor<f32, CPU, Shape<dyn, Extents...>>;

constexpr std::int64_t targets = 100'000, steps = 60, drawn = 6;
constexpr float field = 1000;                     // metres on each side of the radar
constexpr Fixed<f32, 2> reading_error{8, 0.02F};  // metres and radians
constexpr Fixed<f32, 5> drift{0.1F, 0.1F, 0.1F, 0.002F, 0.001F};

/// A second later. A state is x, y, speed, heading and rate of turn.
constexpr auto move = [](auto s) { return s + stack<0>(s[2] * cos(s[3]), s[2] * sin(s[3]), 0, s[4], 0); };
/// The range and the bearing.
constexpr auto observe = [](auto s) { return stack<0>(hypot(s[0], s[1]), atan2(s[1], s[0])); };
constexpr auto locate = [](auto reading) { return reading[0] * stack<0>(cos(reading[1]), sin(reading[1])); };

constexpr auto filter = [](auto state, auto covariance, auto reading) {
  auto const [expected, f] = value_and_jacobian(move, state);
  auto const spread = matmul(matmul(f, covariance), f.t()) + Fixed<f32, 5, 5>::eye() * square(drift);
  auto const [predicted, h] = value_and_jacobian(observe, expected);
  auto const seen = matmul(h, spread);
  auto const gain = linalg::solve(matmul(seen, h.t()) + Fixed<f32, 2, 2>::eye() * square(reading_error), seen).t();

  auto surprise = reading - predicted;
  surprise[1] -= round(surprise[1] / (2 * std::numbers::pi)) * (2 * std::numbers::pi);
  auto const narrowed = spread - matmul(gain, seen);
  return std::tuple{expected + matmul(gain, surprise), (narrowed + narrowed.t()) / 2};
};

float distance(Many<2> const& places, Many<5> const& truth) {
  return mean(vector_norm<1>(places - narrow<1, 0, 2>(truth)));
}

class Screen {
 public:
  void plot(Fixed<f32, 2> const& place, char mark) {
    auto const [column, row] = floor((place / field + 1) / 2 * Fixed<f32, 2>{columns, rows}).to<i32>();
    if (column >= 0 && column < columns && row >= 0 && row < rows)
      lines_[static_cast<std::size_t>(rows - 1 - row)][column.item<std::size_t>()] = mark;
  }
  void show() const {
    for (std::string const& line : lines_) std::cout << '|' << line << "|\n";
  }

 private:
  static constexpr int columns = 72, rows = 28;
  std::vector<std::string> lines_{rows, std::string(columns, ' ')};
};

}  // namespace

int main() try {
  manual_seed(1);
  Many<5> truth =
      (rand({targets, 5}) * 2 - 1) * Fixed<f32, 5>{600, 600, 3, 3.14F, 0.05F} + Fixed<f32, 5>{0, 0, 10, 0, 0};
  constexpr Fixed<f32, 5> first_error{20, 20, 2, 0.3F, 0.03F};
  Many<5> states = truth + randn({targets, 5}) * first_error;
  Many<5, 5> covariances = (eye(5) * square(first_error)).expand({targets, 5, 5});

  Screen screen;
  screen.plot({0, 0}, '+');
  Many<2> readings;
  std::chrono::duration<double, std::nano> time{};
  for (std::int64_t step = 0; step < steps; ++step) {
    truth = vmap(move, truth) + randn({targets, 5}) * drift;
    readings = vmap(observe, truth) + randn({targets, 2}) * reading_error;

    auto const start = std::chrono::steady_clock::now();
    std::tie(states, covariances) = vmap(filter, states, covariances, readings);
    time += std::chrono::steady_clock::now() - start;

    for (int i = 0; i < drawn; ++i)
      screen.plot(narrow<0, 0, 2>(to_fixed(states[i])), static_cast<char>((step + 1 < steps ? 'a' : 'A') + i));
  }

  screen.show();
  std::cout.precision(3);
  std::cout << "mean error: " << distance(vmap(locate, readings), truth) << " m as read, "
            << distance(narrow<1, 0, 2>(states), truth) << " m as filtered\n"
            << time.count() / (steps * targets) << " ns for each target and step\n";
} catch (std::exception const& error) {
  std::cerr << "tracking: " << error.what() << '\n';
  return 1;
}
