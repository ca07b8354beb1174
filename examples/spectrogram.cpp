// Draws the spectrogram of a rising whistle over a steady hum, in noise.
#include <iomanip>
#include <iostream>
#include <numbers>
#include <tenet/fft.hpp>

using namespace tenet;

namespace {

constexpr double rate = 8000, seconds = 2, hum = 1000, whistle_from = 200, whistle_to = 3800;
constexpr std::int64_t frame = 256, hop = 224, bins_per_row = 4;

Tensor<f64> recording() {
  Tensor<f64> const t = arange<f64>(rate * seconds) / rate;
  auto const cycles = whistle_from * t + (whistle_to - whistle_from) / (3 * seconds * seconds) * t * t * t;
  return sin(2 * std::numbers::pi * cycles) + 0.3 * sin(2 * std::numbers::pi * hum * t) + 0.02 * randn_like(t);
}

}  // namespace

int main() try {
  Tensor<f64> const signal = recording();
  Tensor<f64> const frequencies = fft::rfftfreq<f64>(frame, 1 / rate);
  Tensor<f64> const strength = abs(stft(signal, frame, hop, hann_window<f64>(frame)));

  // Each row shows the loudest of a few frequencies, over a range of 45 dB.
  constexpr std::string_view shades = " .:-=+*#%@";
  Tensor<f64> const decibels = 20 * log10(amax(strength.unfold(0, bins_per_row, bins_per_row), -1) / amax(strength));
  IndexTensor const levels = clamp((decibels + 45) / 5, 0, 9).to<i64>();
  for (std::int64_t row = levels.size(0); row-- > 0;) {
    std::cout << std::setw(4) << frequencies(row * bins_per_row) << " Hz |";
    for (std::int64_t const level : levels[row].elements()) std::cout << shades[static_cast<std::size_t>(level)];
    std::cout << '\n';
  }
  std::cout << "the steadiest tone is at " << frequencies(argmax(median(strength, 1).values)) << " Hz\n";
} catch (std::exception const& error) {
  std::cerr << "spectrogram: " << error.what() << '\n';
  return 1;
}
