#pragma once
#include <cstdint>
#include <ostream>

#include "../support/errors.hpp"

namespace tenet {

/// The kind of processor that holds a tensor and computes on it.
enum class Backend : std::uint8_t { CPU, CUDA };
inline constexpr Backend CPU = Backend::CPU, CUDA = Backend::CUDA;

/// A backend, and which of its devices.
struct Device {
  Backend backend = CPU;
  int index = 0;

  constexpr Device() = default;
  constexpr Device(Backend kind, int number = 0) : backend{kind}, index{number} {}
  friend constexpr bool operator==(Device const&, Device const&) = default;
};

/// The type of `non_blocking`.
struct NonBlocking {};
/// Lets a copy between host and device return before it has finished.
inline constexpr NonBlocking non_blocking{};

namespace detail {

/// Whether the caller can reach a backend's memory, and its kernels are done when they return. A file that cannot
/// compute on the backend knows this too; `Kernels` declares the rest.
template <Backend B> inline constexpr bool is_host = false;
template <> inline constexpr bool is_host<CPU> = true;

inline void append_text(Message out, Device device) {
  out.text += device.backend == CPU ? "cpu" : text({"cuda:", device.index});
}
}  // namespace detail

/// Prints a device as `cpu` or `cuda:0`.
inline std::ostream& operator<<(std::ostream& out, Device device) { return out << detail::text({device}); }

}  // namespace tenet
