// Filters and spectra.
#include <numbers>
#include <tenet/fft.hpp>

#include "harness.hpp"

namespace programs {
namespace {

T fir(T x, T taps) {
  auto n = x.size(0) - taps.size(0) + 1;
  T y = zeros<f64>({n});
  for (Int k = 0; k < taps.size(0); ++k) y += taps(k) * x(Slice{k, k + n});
  return y;
}

T lms(T x, T wanted, Int order, double rate) {
  T w = zeros<f64>({order});
  for (Int t = order; t < x.size(0); ++t) {
    T recent = x(Slice{t - order, t});
    double error = wanted(t) - dot(w, recent).item();
    w += rate * error * recent;
  }
  return w;
}

T welch(T x, Int length) {
  T window = square(sin(arange<f64>(length) * (std::numbers::pi / static_cast<double>(length))));
  I starts = arange(0, x.size(0) - length + 1, length / 2);
  T frames = x[starts(_, newaxis) + arange(length)];
  frames -= frames.mean(1, keepdim);
  return square(abs(fft::rfft(frames * window))).mean(0);
}

}  // namespace

void race_signals() {
  RACE(fir, noise({20000}, 1), noise({64}, 2));
  RACE(lms, noise({5000}, 1), noise({5000}, 2), 32, 0.01);
  RACE(welch, noise({200000}, 1), 256);
}

}  // namespace programs
