// Fourier transforms.
#include <tenet/fft.hpp>

#include "../registry.hpp"

namespace conformance {
namespace {

namespace fft = tenet::fft;

fft::Norm norm_of(Arguments const& a) {
  std::string const word = a.text("norm");
  return word == "ortho" ? fft::Norm::ortho : word == "forward" ? fft::Norm::forward : fft::Norm::backward;
}

tenet::Sizes sizes_or_none(Arguments const& a, char const* name) {
  return a.given(name) ? a.sizes(name) : tenet::Sizes{};
}

fft::FftOptions along_one(Arguments const& a) {
  return {
      .n = a.given("n") ? std::optional{a.integer("n")} : std::nullopt, .dim = a.integer("dim"), .norm = norm_of(a)};
}
fft::FftnOptions along_several(Arguments const& a) {
  return {.s = sizes_or_none(a, "s"), .dim = sizes_or_none(a, "dim"), .norm = norm_of(a)};
}

#define OP_IN(space, function, ...)                                                       \
  Op {                                                                                    \
    #function, [](Arguments const& a) { return space::function(a.input(), __VA_ARGS__); } \
  }
#define FFT_OP(function, ...) OP_IN(fft, function, __VA_ARGS__)
#define FRAMED_OP(function) \
  OP_IN(tenet, function, a.integer("n_fft"), a.integer("hop_length"), a.tensor("window"), {.center = a.flag("center")})

[[maybe_unused]] bool const has_transforms = Op::add({
    FFT_OP(fft, along_one(a)),
    FFT_OP(ifft, along_one(a)),
    FFT_OP(rfft, along_one(a)),
    FFT_OP(irfft, along_one(a)),
    FFT_OP(fftn, along_several(a)),
    FFT_OP(ifftn, along_several(a)),
    FFT_OP(rfftn, along_several(a)),
    FFT_OP(irfftn, along_several(a)),
    FFT_OP(fftshift, sizes_or_none(a, "dim")),
    FFT_OP(ifftshift, sizes_or_none(a, "dim")),
    FRAMED_OP(stft),
    FRAMED_OP(istft),
});

}  // namespace
}  // namespace conformance
