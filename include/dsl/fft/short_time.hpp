// Spectra of a signal's overlapping frames, and the way back.
#pragma once
#include "transforms.hpp"

namespace tenet::fft {

/// Whether `stft` pads the signal so that each frame is centred on its time, with what, and whether it is orthonormal.
struct StftOptions {
  bool center = true;
  detail::Choice<detail::PadMode> pad_mode = "reflect";
  bool normalized = false;
};
/// The same for `istft`, and the length to which it cuts or pads the signal.
struct IstftOptions {
  bool center = true, normalized = false;
  std::optional<std::int64_t> length{};
};

}  // namespace tenet::fft

namespace tenet::detail::inline TENET_TARGET {

/// The window in the middle of a frame; without one, a frame is taken as it is.
template <class T, class Window>
T framed_window(std::string_view operation, T const& x, int64_t n_fft, int64_t hop,
                [[maybe_unused]] Window const& window) {
  if (n_fft < 1 || hop < 1)
    fail<ValueError>(operation, {"n_fft (", n_fft, ") and hop_length (", hop, ") must be positive"});
  if constexpr (TensorKind<Window>) {
    if (window.dim() != 1 || window.numel() < 1 || window.numel() > n_fft)
      fail<ShapeError>(operation,
                       {"the window must be a vector of 1 to ", n_fft, " elements, not of shape ", window.sizes()});
    int64_t const spare = n_fft - window.numel();
    return pad(window, {spare / 2, spare - spare / 2});
  } else {
    return x.new_ones({n_fft});
  }
}

inline constexpr Signature with_window{.domain = domain::inexact,
                                       .lift = Lift::to_floating,
                                       .promotes = true,
                                       .roles = {Role::value, Role::parameter, Role::parameter}};

struct Stft : Composed<Stft> {
  static constexpr std::string_view name = "stft";
  static constexpr Signature signature = with_window;

  template <class T>
  auto compose(T x, int64_t n_fft, int64_t hop, auto const& given, fft::StftOptions const& options) const {
    T const window = framed_window(name, x, n_fft, hop, given);
    int64_t const least = options.center ? shortest_to_pad(options.pad_mode.value, n_fft / 2) : n_fft;
    if (x.dim() == 0 || x.size(-1) < larger(least, 1))
      fail<ShapeError>(name,
                       {"a signal of shape ", x.sizes(), " has no frame of ", n_fft, "; it needs ", least, " samples"});
    if (options.center) x = pad(x, {n_fft / 2, n_fft / 2}, options.pad_mode);
    using Frames = std::conditional_t<T::is_complex(), Transform<fft_family, 1>, Transform<rfft_family, 1>>;
    return Frames{}
        .compose(T{x.unfold(-1, n_fft, hop) * window},
                 fft::FftOptions{.norm = options.normalized ? fft::Norm::ortho : fft::Norm::backward})
        .mT()
        .contiguous();
  }
};

struct Istft : Composed<Istft> {
  static constexpr std::string_view name = "istft";
  static constexpr Signature signature{
      .domain = domain::complex, .promotes = true, .roles = {Role::value, Role::parameter, Role::parameter}};

  template <class T>
  auto compose(T const& spectra, int64_t n_fft, int64_t hop, auto const& given,
               fft::IstftOptions const& options) const {
    using Real = WrappedLike<Tensor<real_dtype(T::dtype()), T::backend()>, T>;
    Real const window = real(framed_window(name, spectra, n_fft, hop, given));
    if (spectra.dim() < 2 || spectra.size(-2) != n_fft / 2 + 1 || spectra.size(-1) == 0)
      fail<ShapeError>(name, {"the shape ", spectra.sizes(), " does not end in ", n_fft / 2 + 1,
                              " frequencies and one or more frames"});
    if (options.length.value_or(0) < 0) fail<ValueError>(name, {"the length must not be negative"});
    int64_t const count = spectra.size(-1), whole = checked_numel(name, {hop, count - 1}) + n_fft,
                  start = options.center ? n_fft / 2 : 0;
    int64_t const wanted = options.length.value_or(whole - 2 * start), held = smaller(wanted, whole - start);
    auto const times =
        typed<i64, T::backend()>(counting<T::backend()>(whole, spectra.device())).unfold(0, n_fft, hop).flatten();
    auto const overlapped = [&](Real const& frames) {
      Real const samples = frames.flatten(-2);
      return index_add(samples.new_zeros(replaced(samples.sizes(), samples.dim() - 1, whole)), -1, times, samples)
          .narrow(-1, start, held);
    };
    Real const frames = Transform<irfft_family, 1>{}.compose(
        spectra.mT(), fft::FftOptions{.n = n_fft, .norm = options.normalized ? fft::Norm::ortho : fft::Norm::backward});
    Real const envelope = overlapped(Real{square(window)}.expand({count, n_fft}));
    if (any(plain(envelope) < 1e-11).item())
      fail<ValueError>(name, {"the windows leave a gap in the signal; use a shorter hop_length, or center"});
    return resized(Real{overlapped(frames * window) / envelope}, spectra.dim() - 2, wanted);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The spectra [..., frequency, frame] of frames of `n_fft` samples that start every `hop_length`; of a real signal,
/// halved.
template <detail::TensorArg X, detail::OptionalTensorArg Window = std::nullopt_t>
[[nodiscard]] auto stft(X const& x, std::int64_t n_fft, std::int64_t hop_length, Window const& window = std::nullopt,
                        fft::StftOptions const& options = {}) {
  return detail::dispatch(detail::Stft{}, x, n_fft, hop_length, window, options);
}
template <detail::TensorArg X>
[[nodiscard]] auto stft(X const& x, std::int64_t n_fft, std::int64_t hop_length, fft::StftOptions const& options) {
  return stft(x, n_fft, hop_length, std::nullopt, options);
}
/// The real signal whose `stft` is nearest to these spectra.
template <detail::TensorArg X, detail::OptionalTensorArg Window = std::nullopt_t>
[[nodiscard]] auto istft(X const& spectra, std::int64_t n_fft, std::int64_t hop_length,
                         Window const& window = std::nullopt, fft::IstftOptions const& options = {}) {
  return detail::dispatch(detail::Istft{}, spectra, n_fft, hop_length, window, options);
}
template <detail::TensorArg X>
[[nodiscard]] auto istft(X const& spectra, std::int64_t n_fft, std::int64_t hop_length,
                         fft::IstftOptions const& options) {
  return istft(spectra, n_fft, hop_length, std::nullopt, options);
}

TENET_USES_UP(stft)
TENET_USES_UP(istft)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
