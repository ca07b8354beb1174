// Constructors of windows, and of the frequencies of a spectrum.
#pragma once
#include "../ops/create/create.hpp"
#include "../ops/pointwise/special.hpp"

namespace tenet::detail::inline TENET_TARGET {

using Sample = Lanes<f64, 1>;

struct CosineSum {
  double constant, first, second;
  TENET_LANE Sample operator()(double place) const {
    return constant - first * std::cos(2 * half_turn * place) + second * std::cos(4 * half_turn * place);
  }
};
struct Tent {
  TENET_LANE Sample operator()(double place) const { return 1 - std::fabs(2 * place - 1); }
};
struct KaiserBell {
  double beta;
  TENET_LANE Sample operator()(double place) const {
    return bessel_i<0>(Sample{beta * 2 * std::sqrt(place * (1 - place))}) / bessel_i<0>(Sample{beta});
  }
};

/// Samples a curve on [0, 1]. A periodic window leaves out the end.
template <class Curve> struct WindowSamples {
  Curve curve;
  int64_t count;
  bool periodic;
  TENET_LANE Sample operator()(int64_t i) const {
    return count == 1 ? 1 : curve(static_cast<double>(i) / static_cast<double>(periodic ? count : count - 1));
  }
};

struct Frequencies {
  int64_t length, first_negative;
  double spacing;
  TENET_LANE Sample operator()(int64_t i) const {
    return static_cast<double>(i < first_negative ? i : i - length) / (static_cast<double>(length) * spacing);
  }
};

template <class F> struct Sampled {
  static constexpr Domain domain = domain::floating;
  std::string_view name;
  int64_t count;
  F f;
  template <ScalarType S, Backend B> Handle make(Device device) const {
    checked_numel(name, {count});
    return tabulated<S, B>({count}, device, f);
  }
};

template <class Curve>
Sampled<WindowSamples<Curve>> window_of(std::string_view name, int64_t count, bool periodic, Curve curve) {
  return {name, count, {curve, count, periodic}};
}

inline Sampled<Frequencies> frequencies(int64_t n, double spacing, bool is_halved) {
  int64_t const half = n < 0 ? n : n / 2 + 1;
  return {is_halved ? "rfftfreq" : "fftfreq", is_halved ? half : n, {n, is_halved ? half : (n + 1) / 2, spacing}};
}

}  // namespace tenet::detail::inline TENET_TARGET

#define TENET_WINDOW(function, ...)                                                                   \
  template <ScalarType S = f32, Backend B = CPU>                                                      \
  [[nodiscard]] Tensor<S, B> function(std::int64_t length, bool periodic = true) {                    \
    return detail::create<S, B>(detail::window_of(#function, length, periodic, __VA_ARGS__));         \
  }                                                                                                   \
  template <std::same_as<bool> Flag>                                                                  \
  [[nodiscard]] auto function(std::int64_t length, Flag periodic, Options const& options) {           \
    return detail::create(detail::window_of(#function, length, Flag{periodic}, __VA_ARGS__), options, \
                          detail::default_floating());                                                \
  }

#define TENET_FREQUENCIES(function, is_halved)                                                                       \
  template <ScalarType S = f32, Backend B = CPU> [[nodiscard]] Tensor<S, B> function(std::int64_t n, double d = 1) { \
    return detail::create<S, B>(detail::frequencies(n, d, is_halved));                                               \
  }                                                                                                                  \
  template <class Maker = detail::Sampled<detail::Frequencies>>                                                      \
  [[nodiscard]] auto function(std::int64_t n, double d, Options const& options) {                                    \
    return detail::create(Maker{detail::frequencies(n, d, is_halved)}, options, detail::default_floating());         \
  }

namespace tenet::inline TENET_TARGET {

/// A raised cosine.
TENET_WINDOW(hann_window, detail::CosineSum{0.5, 0.5, 0})
/// A raised cosine that ends at 0.08.
TENET_WINDOW(hamming_window, detail::CosineSum{0.54, 0.46, 0})
/// A sum of three cosines, which leaks less.
TENET_WINDOW(blackman_window, detail::CosineSum{0.42, 0.5, 0.08})
/// A triangle.
TENET_WINDOW(bartlett_window, detail::Tent{})
/// A window that leaks less, and resolves less, as beta grows.
template <ScalarType S = f32, Backend B = CPU>
[[nodiscard]] Tensor<S, B> kaiser_window(std::int64_t length, bool periodic = true, double beta = 12) {
  return detail::create<S, B>(detail::window_of("kaiser_window", length, periodic, detail::KaiserBell{beta}));
}
template <class Curve = detail::KaiserBell>
[[nodiscard]] auto kaiser_window(std::int64_t length, bool periodic, double beta, Options const& options) {
  return detail::create(detail::window_of("kaiser_window", length, periodic, Curve{beta}), options,
                        detail::default_floating());
}

}  // namespace tenet::inline TENET_TARGET

namespace tenet::fft::inline TENET_TARGET {

/// The frequency of each element of `fft`, for n samples that are d apart.
TENET_FREQUENCIES(fftfreq, false)
/// The same for `rfft`.
TENET_FREQUENCIES(rfftfreq, true)

using ::tenet::bartlett_window, ::tenet::blackman_window, ::tenet::hamming_window, ::tenet::hann_window,
    ::tenet::kaiser_window;

}  // namespace tenet::fft::inline TENET_TARGET

#undef TENET_FREQUENCIES
#undef TENET_WINDOW
