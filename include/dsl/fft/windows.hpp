// Constructors of windows, and of the frequencies of a spectrum.
#pragma once
#include "../ops/create/create.hpp"
#include "../ops/pointwise/special.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct CosineSum {
  double constant, first, second;
  template <class V> TENET_LANE V operator()(V place) const {
    V const wave = cos(place * (2 * half_turn));
    return greatest(V{constant} - wave * first + (wave * wave * 2 - 1) * second, V{0});  // which rounding can miss
  }
};
struct Tent {
  template <class V> TENET_LANE V operator()(V place) const { return V{1} - fabs(place * 2 - 1); }
};
struct KaiserBell {
  double beta;
  template <class V> TENET_LANE V operator()(V place) const {
    double const size = beta < 0 ? -beta : beta, shift = size > 600 ? size - 600 : 0;
    return bessel_i<0>(sqrt(place * (V{1} - place)) * (beta * 2), shift) / bessel_i<0>(V{beta}, shift);
  }
};

/// Samples a curve on [0, 1]. A periodic window leaves out the end.
template <class Curve> struct WindowSamples {
  Curve curve;
  int64_t count;
  bool periodic;
  template <class V> TENET_LANE V operator()(V i) const {
    return count == 1 ? 1 : curve(i / (periodic ? count : count - 1));
  }
};

struct Frequencies {
  int64_t length, first_negative;
  double spacing;
  template <class V> TENET_LANE V operator()(V i) const {
    return blend(i < first_negative, i, i - length) / (static_cast<double>(length) * spacing);
  }
};

/// Writes N values of `f`, which takes their places in f64.
template <ScalarType S, class F, int N> struct SampleGroup {
  element_t<S>* out;
  int64_t count;
  F f;
  TENET_LANE void operator()(int64_t group) const {
    int64_t const first = group * N;
    auto const values = convert_lanes<S>(f(Lanes<f64, N>::iota() + first));
    if (first + N <= count) return values.store(out + first);
    for (int i = 0; first + i < count; ++i) Lanes<S, 1>{values[i]}.store(out + first + i);
  }
};

template <class F> struct Sampled {
  static constexpr Domain domain = domain::floating;
  std::string_view name;
  int64_t count;
  F f;
  template <ScalarType S, Backend B> Handle make(Device device) const {
    checked_numel(name, {count});
    constexpr int n = Kernels<B>::lanes_for(8);
    Handle result = Kernels<B>::allocate(S, {count}, device);
    Kernels<B>::for_each(ceil_div(count, n), SampleGroup<S, F, n>{result->as<element_t<S>>(), count, f}, {result}, {},
                         int64_t{32} * n);
    return result;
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

namespace tenet::tenet_functions::inline TENET_TARGET {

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

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::fft::inline TENET_TARGET {

/// The frequency of each element of `fft`, for n samples that are d apart.
TENET_FREQUENCIES(fftfreq, false)
/// The same for `rfft`.
TENET_FREQUENCIES(rfftfreq, true)

}  // namespace tenet::fft::inline TENET_TARGET

#undef TENET_FREQUENCIES
#undef TENET_WINDOW
