// Fourier transforms of rows, on cuFFT.
#pragma once
#include <cufftXt.h>

#include "../fourier_plans.hpp"
#include "kernels.hpp"

namespace tenet::detail::cudart {

inline void check(std::string_view operation, cufftResult status) {
  if (status != CUFFT_SUCCESS) fail<DeviceError>(operation, {"cuFFT fails with status ", int{status}});
}

/// A plan for contiguous rows on the current device. It has no working memory of its own, so any stream may use it.
class FourierPlan {
 public:
  FourierPlan() { check("cufftCreate", cufftCreate(&handle_)); }
  FourierPlan(FourierPlan const&) = delete;
  FourierPlan& operator=(FourierPlan const&) = delete;
  ~FourierPlan() {
    quietly([&] {
      OnDevice const on{device_};
      cufftDestroy(handle_);
    });
  }

  void make(ScalarType to, ScalarType from, long long length, int64_t rows) {
    check("fft", cufftSetAutoAllocation(handle_, 0));
    check("fft", cufftXtMakePlanMany(handle_, 1, &length, nullptr, 1, 1, data_type(from), nullptr, 1, 1, data_type(to),
                                     rows, &work_bytes_, data_type(complex_dtype(from))));
  }

  void run(Handle const& to, Handle const& from, int sign) {
    Handle const work = allocate<DeviceMemory>(u8, {work_bytes_ + 1}, to->device, device_);
    enqueue({{to, work}, {from}}, [&](cudaStream_t stream) {
      std::lock_guard const lock{mutex_};
      check("fft", cufftSetStream(handle_, stream));
      check("fft", cufftSetWorkArea(handle_, work->data));
      check("fft", cufftXtExec(handle_, from->data, to->data, sign));
    });
  }

 private:
  int device_ = current_device();
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
  std::mutex mutex_;
};

}  // namespace tenet::detail::cudart

namespace tenet::detail::inline TENET_TARGET {
namespace gpu {

/// Scales rows of complex numbers. Where a source row is shorter, it is half a spectrum, whose mirror image follows.
template <class Real> struct CopySpectrum {
  Real* to;
  Real const* from;
  int64_t written, held, length;
  Real scale, imaginary_scale;
  bool is_of_real_signal;  // if so, a frequency that is its own mirror image is real

  TENET_LANE void operator()(int64_t i) const {
    int64_t const k = i % written, source = i / written * held + (k < held ? k : length - k);
    Real const imaginary = from[2 * source + 1] * (k < held ? imaginary_scale : -imaginary_scale);
    to[2 * i] = from[2 * source] * scale;
    to[2 * i + 1] = is_of_real_signal && (k == 0 || 2 * k == length) ? 0 : imaginary;
  }
};

}  // namespace gpu

/// As `Fourier`. With a real side, cuFFT has only one sign, so the other goes through the conjugate.
template <class In, class Out> struct Cufft {
  using Real = real_t<scalar_type_of<In>>;
  using Gpu = Dependent<In, gpu::CudaGpu>;
  static constexpr bool is_real_in = std::is_same_v<In, Real>, is_real_out = std::is_same_v<Out, Real>;

  static void transform(Handle const& to, Handle from, int length, int sign, double scale) {
    auto const copy_spectrum = [&](Handle const& target, Handle const& source, bool conjugates) {
      gpu::Job<Gpu>{{target}, {source}}.for_each(
          target->numel,
          gpu::CopySpectrum<Real>{target->as<Real>(), source->as<Real>(), target->sizes.back(), source->sizes.back(),
                                  length, static_cast<Real>(scale), static_cast<Real>(conjugates ? -scale : scale),
                                  is_real_in || is_real_out});
    };
    // A transform to real numbers destroys its input, and any needs the alignment of a complex number.
    if (is_real_out || gpu::address_of(from->data) % (2 * int{sizeof(Real)}) != 0) {
      Handle const given = std::exchange(from, Gpu::allocate(from->dtype, from->sizes, from->device));
      if (is_real_out) copy_spectrum(from, given, sign < 0);
      else gpu::copy<Gpu>(from, given);
    }
    Sizes const sizes = is_real_in ? replaced(to->sizes, to->rank() - 1, length / 2 + 1) : to->sizes;
    Handle const found = sizes == to->sizes ? to : Gpu::allocate(to->dtype, sizes, to->device);
    static_cast<cudart::FourierPlan*>(plan_for(*to, length).get())
        ->run(found, from,
              is_real_in    ? CUFFT_FORWARD
              : is_real_out ? CUFFT_INVERSE
                            : sign);
    bool const conjugates = is_real_in && sign > 0;
    if (!is_real_out && (scale != 1 || conjugates || sizes != to->sizes)) copy_spectrum(to, found, conjugates);
  }

 private:
  static std::shared_ptr<void> plan_for(Layout const& to, int length) {
    int64_t const rows = to.numel / to.sizes.back();
    return process::FourierPlans::get(
        {length, 0, sizeof(In), sizeof(Out), is_real_in, to.device, rows},
        [&] {
          cudart::OnDevice const on{to.device.index};
          auto plan = std::make_unique<cudart::FourierPlan>();
          plan->make(to.dtype, scalar_type_of<In>, length, rows);
          return plan.release();
        },
        [](void* plan) { delete static_cast<cudart::FourierPlan*>(plan); });
  }
};

template <class In, class Out> struct FourierOf<CUDA, In, Out> : std::type_identity<Cufft<In, Out>> {};

}  // namespace tenet::detail::inline TENET_TARGET
