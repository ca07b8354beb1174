// Fourier transforms, against the sums that define them.
#include <tbb/parallel_for.h>

#include <numbers>
#include <tenet/fft.hpp>

#include "support/slopes.hpp"

using namespace tenet;
using namespace test;

namespace {

using Spectrum = Tensor<c128>;

/// Along the last dim.
Spectrum summed_waves(Spectrum const& x, double sign) {
  Tensor<f64> const steps = arange<f64>(x.size(-1));
  return matmul(x, polar(1, outer(steps, steps) * (sign * 2 * std::numbers::pi / static_cast<double>(x.size(-1)))));
}

}  // namespace

TEST_CASE("each transform is its sum, at odd, even and prime lengths") {
  Generator generator{6};
  for (int64_t const n : {1, 2, 9, 16, 37}) {
    CAPTURE(n);
    Spectrum const z = randn<c128>({3, n}, generator);
    Tensor<f64> const x = real(z);
    Spectrum const whole = summed_waves(x.to<c128>(), -1), half = whole.narrow(1, 0, n / 2 + 1);
    CHECK(allclose(fft::fft(z), summed_waves(z, -1)));
    CHECK(allclose(fft::ifft(z.t(), {.dim = 0, .norm = fft::Norm::forward}).t(), summed_waves(z, 1)));
    CHECK(allclose(fft::fft(x), whole));
    CHECK(allclose(fft::ifft(x) * n, conj(whole)));
    CHECK(allclose(fft::rfft(x), half));
    CHECK(allclose(fft::irfft(half, {.n = n}), x));
    CHECK(allclose(fft::ihfft(x) * n, conj(half)));
    CHECK(allclose(fft::hfft(conj(half), {.n = n}), x * n));
    CHECK(
        allclose(fft::fft(z, {.n = 5, .norm = fft::Norm::ortho}) * std::sqrt(5), summed_waves(pad(z, {0, 5 - n}), -1)));
    CHECK(allclose(fft::fft2(z), summed_waves(summed_waves(z, -1).t(), -1).t()));
    CHECK(allclose(fft::rfftn(x), fft::fftn(x).narrow(1, 0, n / 2 + 1)));
    CHECK(allclose(fft::irfft2(fft::rfft2(x), {.s = {3, n}}), x));
    CHECK(allclose(fft::hfftn(fft::ihfftn(x), {.s = {3, n}}), x));
    // Rows of f32 lie at every alignment.
    CHECK(allclose(fft::rfft(x.to<f32>()).to<c128>(), half, {.atol = 1e-5}));
  }
  static_assert(std::is_same_v<decltype(fft::rfft(zeros(Shape<3, 8>{}))), Tensor<c64, CPU, Shape<3, 5>>>);
  CHECK(fft::fft(zeros({0, 4})).sizes() == Sizes{0, 4});
  CHECK(throws<ValueError>([] { return fft::fft(zeros({4, 0})); }, {"fft", "length"}));
  CHECK(throws<IndexError>([] { return fft::fft2(zeros({4})); }, {"fft2", "dim"}));
}

TEST_CASE("frequencies, shifts and windows have PyTorch's values") {
  CHECK(holds(fft::fftfreq<f64>(5, 0.2), {0, 1, 2, -2, -1}));
  CHECK(holds(fft::fftshift(fft::fftfreq<f64>(4, 0.25)), {-2, -1, 0, 1}));
  CHECK(holds(fft::ifftshift(tensor<f64>({-1, 0, 1})), {0, 1, -1}));
  CHECK(holds(hann_window<f64>(4), {0, 0.5, 1, 0.5}, 1e-15));
  CHECK(holds(hamming_window<f64>(3, false), {0.08, 1, 0.08}, 1e-15));
  CHECK(holds(blackman_window<f64>(4), {0, 0.34, 1, 0.34}, 1e-15));
  CHECK(holds(bartlett_window<f64>(5, false), {0, 0.5, 1, 0.5, 0}));
  CHECK(holds(kaiser_window<f64>(3, false, 1), {1 / 1.2660658777520084, 1, 1 / 1.2660658777520084}, 1e-15));
  CHECK(holds(hann_window<f64>(1), {1}));
}

TEST_CASE("istft undoes stft") {
  Tensor<f64> const x = randn<f64>({2, 50}), window = hann_window<f64>(12);
  Spectrum const spectra = stft(x, 16, 4, window);
  CHECK(spectra.sizes() == Sizes{2, 9, 13});
  CHECK(allclose(spectra.select(2, 3), fft::rfft(x.narrow(1, 4, 16) * pad(window, {2, 2}))));
  CHECK(allclose(istft(spectra, 16, 4, window, {.length = 50}), x));
  CHECK(allclose(istft(stft(x, 10, 5, {.center = false}), 10, 5, {.center = false}), x));
  CHECK(throws<ShapeError>([&] { return stft(x, 400, 160); }, {"stft", "201 samples"}));
  CHECK(throws<ValueError>([&] { return istft(spectra, 16, 13, window); }, {"istft", "gap"}));
}

TEST_CASE("each transform has its gradient") {
  Generator generator{7};
  Spectrum const z = randn<c128>({3, 6}, generator);
  Tensor<f64> const signal = real(z);
  for (int64_t const n : {4, 7, 14}) {
    CHECK_SLOPE(
        z, fft::fft(x, {.n = n}) + fft::irfft(x, {.n = n}) + fft::hfft(x, {.n = n}) * 2 + fft::ifft(real(x), {.n = n}));
    CHECK_SLOPE(signal, imag(fft::rfft(x, {.n = n})) + real(fft::ihfft(x, {.n = n})));
  }
  CHECK_SLOPE(signal, istft(stft(x, 4, 2, x[0].narrow(0, 0, 4)), 4, 1));
}

TEST_CASE("threads transform side by side") {
  std::atomic<int> right = 0;
  tbb::parallel_for(0, 400, [&](int task) {
    int const n = 1 + task % 100;
    right += std::abs(fft::fft(ones<c128>({n}))(0).real() - n) < 1e-9 ? 1 : 0;
  });
  CHECK(right == 400);
}

TEST_CASE("a line alone gives what it does in a batch") {
  Generator generator{9};
  for (int64_t const n : {1, 2, 7, 12, 211}) {
    Spectrum const z = randn<c128>({5, n}, generator);
    Tensor<f64> const x = real(z);
    CHECK(allclose(fft::ifft(z)[1], fft::ifft(z[1])));
    CHECK(allclose(fft::fft(x)[1], fft::fft(x[1])));
    CHECK(allclose(fft::ihfft(x)[1], fft::ihfft(x[1])));
    CHECK(allclose(fft::irfft(z, {.n = n})[1], fft::irfft(z[1], {.n = n})));
    CHECK(allclose(fft::hfft(z, {.n = n})[1], fft::hfft(z[1], {.n = n})));
  }
}
