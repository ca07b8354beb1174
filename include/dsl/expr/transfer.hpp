// Moving tensors between devices.
#pragma once
#include "lazy.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// A tensor on `device`: itself if it is there already.
template <Backend From, Backend To> Handle transferred(Handle const& x, Device device, bool blocking = true) {
  if (device.backend != To) fail<DeviceError>("to", {"the device ", device, " is not of the backend asked for"});
  if constexpr (is_host<From> && is_host<To>) {
    return x;
  } else {
    if (x->device == device) return x;
    using Mover = Kernels<is_host<From> ? To : From>;
    // As in PyTorch, such a copy lands in pinned memory.
    Handle result = is_host<To> && !blocking ? Mover::allocate_pinned(x->dtype, x->sizes)
                                             : Kernels<To>::allocate(x->dtype, x->sizes, device);
    Mover::transfer(result, contiguous<From>(x), blocking);
    return result;
  }
}

/// A table that the host has made for a device, which is not waited for.
template <Backend B> Handle on_device(Handle const& x, Device device) { return transferred<CPU, B>(x, device, false); }

/// A tensor's elements where the host can read them.
template <Backend B> Handle on_host(Handle const& x) { return transferred<B, CPU>(x, CPU); }

/// Calls `f.operator()<B>()` for the backend of a device that is known at run time.
template <class F> auto on_backend(std::string_view operation, Device device, F f) {
  if constexpr (cuda_compiled) {
    if (device.backend == CUDA) return f.template operator()<CUDA>();
  } else if (device.backend == CUDA) {
    fail<DeviceError>(operation, {"work on ", device, " needs nvcc; move this code to a .cu file"});
  }
  return f.template operator()<CPU>();
}

/// A function that takes a handle as this is a template, and so is compiled only where it is called, after the
/// backends.
template <class T>
concept AnyHandle = std::derived_from<T, Handle>;

/// `transferred`, for devices that are known at run time.
Handle transferred_to(AnyHandle auto const& x, Device device, bool blocking = true) {
  if (x->device == device) return x;
  return on_backend("to", x->device, [&]<Backend From>() {
    return on_backend("to", device, [&]<Backend To>() { return transferred<From, To>(x, device, blocking); });
  });
}

/// A reader of a tensor on a device that is known at run time.
Reading reading_of(AnyHandle auto const& x) {
  return on_backend("save", x->device, [&]<Backend B>() { return Reading{x, copier<B>}; });
}

/// `converted`, for a device that is known at run time.
Handle converted_to(AnyHandle auto const& x, ScalarType dtype) {
  if (x->dtype == dtype) return x;
  return on_backend("to", x->device, [&]<Backend B>() { return converted<B>(x, dtype); });
}

/// The same for a dtype that is known at compile time.
template <ScalarType To> Handle converted_to(Handle const& x) {
  if (x->dtype == To) return x;
  return on_backend("to", x->device, [&]<Backend B>() {
    Handle result = Kernels<B>::allocate(To, x->sizes, x->device);
    Kernels<B>::template convert_to<To>(result, contiguous<B>(x));
    return result;
  });
}

inline bool is_pinned(Handle const& x) { return x.owner() != nullptr && x.owner()->is_pinned(); }

/// The backend whose memory another copies from and to.
template <Backend> inline constexpr Backend host_of = CPU;

/// A host tensor in page-locked memory: itself if it is there already.
Handle pinned(AnyHandle auto const& x) {
  if (x->device.backend != CPU)
    fail<DeviceError>("pin_memory", {"only a CPU tensor can be pinned, not one on ", x->device});
  if (is_pinned(x)) return x;
  return on_backend("pin_memory", CUDA, [&]<Backend B>() {
    Handle result;
    if constexpr (!is_host<B>) {
      result = Kernels<B>::allocate_pinned(x->dtype, x->sizes);
      Kernels<host_of<B>>::copy(result, x);
    }
    return result;
  });
}

}  // namespace tenet::detail::inline TENET_TARGET
