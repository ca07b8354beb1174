// Fourier transforms of rows, by pocketfft.
#pragma once
#include <complex>

#include "../memory.hpp"
#include "../threads.hpp"

// Its code depends on the instruction set and on its macros, so tenet has an instance that no other file shares.
#pragma push_macro("POCKETFFT_HDRONLY_H")
#pragma push_macro("POCKETFFT_NO_MULTITHREADING")
#pragma push_macro("POCKETFFT_CACHE_SIZE")
#undef POCKETFFT_HDRONLY_H
#undef POCKETFFT_NO_MULTITHREADING
#undef POCKETFFT_CACHE_SIZE
#define POCKETFFT_NO_MULTITHREADING
#define pocketfft tenet_pocketfft::inline TENET_TARGET  // NOLINT(readability-identifier-naming)
#include <pocketfft_hdronly.h>
#undef pocketfft
#pragma pop_macro("POCKETFFT_CACHE_SIZE")
#pragma pop_macro("POCKETFFT_NO_MULTITHREADING")
#pragma pop_macro("POCKETFFT_HDRONLY_H")

namespace tenet::detail::inline TENET_TARGET {

namespace pocket = ::tenet_pocketfft::TENET_TARGET;

/// From rows of In to rows of Out. If one of them is real, the other's rows have the first half of a spectrum.
template <class In, class Out> struct Fourier {
  using Real = decltype(std::abs(In{}));

  /// The sign is that of the exponent. Output rows that are longer than half a spectrum get the mirrored rest.
  static void transform(Handle const& results, Handle const& signals, int length, int sign, double scale) {
    int64_t const rows = results->numel / results->sizes.back();
    // Short rows go one to a lane. Their groups are fixed, so that no bit depends on the threads' shares.
    int64_t const group = length <= 16384 ? 16 : 1;
    parallel_ranges(ceil_div(rows, group), results->numel * 64, [&](int64_t first, int64_t last) {
      for (int64_t const step = group > 1 ? last - first : 1; first < last; first += step)
        transform_rows(*results, *signals, first * group, smaller((first + step) * group, rows), length, sign,
                       static_cast<Real>(scale));
    });
  }

 private:
  static void transform_rows(Layout const& to, Layout const& from, int64_t first, int64_t last, int length, int sign,
                             Real scale) try {
    int64_t const read = from.sizes.back(), written = to.sizes.back();
    pocket::shape_t const shape{to_size(last - first), to_size(length)};
    pocket::stride_t const steps_in{read * bytes_of<In>, bytes_of<In>},
        steps_out{written * bytes_of<Out>, bytes_of<Out>};
    In const* const in = from.as<In>() + first * read;
    Out* const out = to.as<Out>() + first * written;
    if constexpr (std::is_same_v<In, Real>) {
      pocket::r2c(shape, steps_in, steps_out, std::size_t{1}, sign < 0, in, out, scale);
      for (Out* row = out; row != out + (last - first) * written; row += written)
        for (int64_t i = length / 2 + 1; i < written; ++i) row[i] = std::conj(row[length - i]);
    } else if constexpr (std::is_same_v<Out, Real>) {
      pocket::c2r(shape, steps_in, steps_out, std::size_t{1}, sign < 0, in, out, scale);
    } else {
      pocket::c2c(shape, steps_in, steps_out, {1}, sign < 0, in, out, scale);
    }
  } catch (std::bad_alloc const&) {
    if (!process::block_cache.release())
      fail<DeviceError>("fft", {"out of memory: the host has no room to transform a length of ", length});
    transform_rows(to, from, first, last, length, sign, scale);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
