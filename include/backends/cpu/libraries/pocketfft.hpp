// Fourier transforms of rows, by pocketfft.
#pragma once
#include <algorithm>
#include <complex>

#include "../../../dsl/expr/kernels.hpp"
#include "../../fourier_plans.hpp"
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
    int64_t const group = length <= 16384 && rows >= 4 ? 16 : 1;
    parallel_ranges(ceil_div(rows, group), results->numel * 64, [&](int64_t first, int64_t last) {
      for (int64_t const step = group > 1 ? last - first : 1; first < last; first += step)
        transform_rows(*results, *signals, first * group, smaller((first + step) * group, rows), group > 1,
                       {length, sign < 0, static_cast<Real>(scale)});
    });
  }

 private:
  static constexpr bool is_real_in = std::is_same_v<In, Real>, is_real_out = std::is_same_v<Out, Real>;

  struct Job {
    int length;
    bool is_forward;
    Real scale;
  };

  static void in_lanes(Out* out, In const* in, int64_t rows, int64_t read, int64_t written, Job job) {
    pocket::shape_t const shape{to_size(rows), to_size(job.length)};
    pocket::stride_t const steps_in{read * bytes_of<In>, bytes_of<In>},
        steps_out{written * bytes_of<Out>, bytes_of<Out>};
    if constexpr (is_real_in)
      pocket::r2c(shape, steps_in, steps_out, std::size_t{1}, job.is_forward, in, out, job.scale);
    else if constexpr (is_real_out)
      pocket::c2r(shape, steps_in, steps_out, std::size_t{1}, job.is_forward, in, out, job.scale);
    else pocket::c2c(shape, steps_in, steps_out, {1}, job.is_forward, in, out, job.scale);
  }

  /// For one line a plan costs as much as the transform, so it is kept. A real one packs a spectrum as the first real
  /// part and then pairs.
  static void alone(Out* out, In const* in, Job job) {
    using Plan = std::conditional_t<is_real_in || is_real_out, pocket::detail::pocketfft_r<Real>,
                                    pocket::detail::pocketfft_c<Real>>;
    auto const kept = process::FourierPlans::get(
        {job.length, 0, sizeof(In), sizeof(Out), is_real_in}, [&]() -> void* { return new Plan{to_size(job.length)}; },
        [](void* made) { delete static_cast<Plan*>(made); });
    Plan const& plan = *static_cast<Plan const*>(kept.get());
    Real* const parts = reinterpret_cast<Real*>(out);
    if constexpr (is_real_in) {
      std::copy_n(in, job.length, parts + 1);
      plan.exec(parts + 1, job.scale, true);
      parts[0] = std::exchange(parts[1], 0);
      if (job.length % 2 == 0) parts[job.length + 1] = 0;
      for (int i = 0; !job.is_forward && i <= job.length / 2; ++i) out[i] = std::conj(out[i]);
    } else if constexpr (is_real_out) {
      out[0] = in[0].real();
      std::copy_n(reinterpret_cast<Real const*>(in + 1), job.length - 1, out + 1);
      for (int i = 2; job.is_forward && i < job.length; i += 2) out[i] = -out[i];
      plan.exec(out, job.scale, false);
    } else {
      std::copy_n(in, job.length, out);
      plan.exec(reinterpret_cast<pocket::detail::cmplx<Real>*>(parts), job.scale, job.is_forward);
    }
  }

  static void transform_rows(Layout const& to, Layout const& from, int64_t first, int64_t last, bool are_grouped,
                             Job job) try {
    int64_t const read = from.sizes.back(), written = to.sizes.back();
    In const* const in = from.as<In>() + first * read;
    Out* const out = to.as<Out>() + first * written;
    if (are_grouped) in_lanes(out, in, last - first, read, written, job);
    else alone(out, in, job);
    if constexpr (is_real_in)
      for (Out* row = out; row != out + (last - first) * written; row += written)
        for (int64_t i = job.length / 2 + 1; i < written; ++i) row[i] = std::conj(row[job.length - i]);
  } catch (std::bad_alloc const&) {
    if (!process::block_cache.release())
      fail<DeviceError>("fft", {"out of memory: the host has no room to transform a length of ", job.length});
    transform_rows(to, from, first, last, are_grouped, job);
  }
};

template <class In, class Out> struct FourierOf<CPU, In, Out> : std::type_identity<Fourier<In, Out>> {};

}  // namespace tenet::detail::inline TENET_TARGET
