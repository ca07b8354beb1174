// Fourier transforms of rows, on FFTW's interface.
#pragma once
#include <fftw3.h>

#include <algorithm>
#include <complex>

#include "../../fourier_plans.hpp"
#include "../lanes/simd.hpp"
#include "../memory.hpp"
#include "../threads.hpp"

namespace tenet::detail {

/// The same names for both precisions.
template <class Real> struct Fftw;
#define TENET_FFTW(Real, prefix)                                                                    \
  template <> struct Fftw<Real> {                                                                   \
    using Plan = prefix##_plan;                                                                     \
    using Complex = prefix##_complex;                                                               \
    static Plan plan(int n, Complex* in, Complex* out, int sign) {                                  \
      return prefix##_plan_dft_1d(n, in, out, sign, FFTW_ESTIMATE);                                 \
    }                                                                                               \
    static Plan plan(int n, Real* in, Complex* out, int /*sign*/) {                                 \
      return prefix##_plan_dft_r2c_1d(n, in, out, FFTW_ESTIMATE);                                   \
    }                                                                                               \
    static Plan plan(int n, Complex* in, Real* out, int /*sign*/) {                                 \
      return prefix##_plan_dft_c2r_1d(n, in, out, FFTW_ESTIMATE);                                   \
    }                                                                                               \
    static void run(Plan made, Complex* in, Complex* out) { prefix##_execute_dft(made, in, out); }  \
    static void run(Plan made, Real* in, Complex* out) { prefix##_execute_dft_r2c(made, in, out); } \
    static void run(Plan made, Complex* in, Real* out) { prefix##_execute_dft_c2r(made, in, out); } \
    static void destroy(void* made) { prefix##_destroy_plan(static_cast<Plan>(made)); }             \
  };
TENET_FFTW(float, fftwf)
TENET_FFTW(double, fftw)
#undef TENET_FFTW

inline namespace TENET_TARGET {

/// From rows of In to rows of Out. If one of them is real, the other's rows have the first half of a spectrum.
template <class In, class Out> struct Fourier {
  using Real = decltype(std::abs(In{}));
  static constexpr bool is_real_in = std::is_same_v<In, Real>, is_real_out = std::is_same_v<Out, Real>;

  /// The sign is that of the exponent. Output rows that are longer than half a spectrum get the mirrored rest.
  static void transform(Handle const& results, Handle const& signals, int length, int sign, double scale) {
    Layout const &to = *results, &from = *signals;
    int64_t const read = from.sizes.back(), written = to.sizes.back();
    auto const plan = process::FourierPlans::get(
        {length, is_real_in || is_real_out ? 0 : sign, sizeof(In), sizeof(Out), is_real_in},
        [&]() -> void* {
          Scratch<In> const in{read};
          Scratch<Out> const out{written};
          void* const made = Fftw<Real>::plan(length, raw(in.data()), raw(out.data()), sign);
          if (made == nullptr) fail<ValueError>("fft", {"FFTW has no plan for a length of ", length});
          return made;
        },
        &Fftw<Real>::destroy);

    parallel_ranges(to.numel / written, to.numel * 64, [&](int64_t first, int64_t last) {
      Scratch<In> in_room;
      Scratch<Out> out_room;
      for (int64_t row = first; row < last; ++row) {
        In* in = from.as<In>() + row * read;
        Out* const out = to.as<Out>() + row * written;
        // A transform to real numbers destroys its input.
        if (is_real_out || !is_aligned(in)) {
          if (in_room.data() == nullptr) in_room.reserve(read);
          in = std::copy_n(in, read, in_room.data()) - read;
          if constexpr (is_real_out)
            if (sign < 0) conjugate(in, read);
        }
        if (!is_aligned(out) && out_room.data() == nullptr) out_room.reserve(written);
        Out* const target = is_aligned(out) ? out : out_room.data();
        Fftw<Real>::run(static_cast<typename Fftw<Real>::Plan>(plan.get()), raw(in), raw(target));
        finish(out, target, length, written, sign, static_cast<Real>(scale));
      }
    });
  }

 private:
  template <class T> static auto* raw(T* elements) {
    return reinterpret_cast<std::conditional_t<std::is_same_v<T, Real>, Real, typename Fftw<Real>::Complex>*>(elements);
  }

  /// A plan takes arrays that are aligned as those were that it was made for.
  static bool is_aligned(void const* address) { return reinterpret_cast<std::uintptr_t>(address) % 16 == 0; }

  static void conjugate(std::complex<Real>* values, int64_t count) {
    for (int64_t i = 0; i < count; ++i) values[i] = std::conj(values[i]);
  }

  static void finish(Out* out, Out const* found, int64_t length, int64_t written, [[maybe_unused]] int sign,
                     Real scale) {
    using V = cpu::Full<scalar_type_of<Real>>;
    int64_t const held = is_real_in ? length / 2 + 1 : written, parts = is_real_out ? held : 2 * held;
    if (scale != 1 || out != found) {
      auto* const to = reinterpret_cast<Real*>(out);
      auto const* const from = reinterpret_cast<Real const*>(found);
      int64_t i = 0;
      for (; i + V::lanes <= parts; i += V::lanes) (V::load(from + i) * scale).store(to + i);
      for (; i < parts; ++i) to[i] = from[i] * scale;
    }
    if constexpr (is_real_in) {
      if (sign > 0) conjugate(out, held);
      for (int64_t i = held; i < written; ++i) out[i] = std::conj(out[length - i]);
    }
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail
