// Elements on their way between a file and a tensor, whatever the format.
#pragma once
#include <algorithm>
#include <span>

#include "../dispatch/operands.hpp"
#include "../expr/transfer.hpp"
#include "file.hpp"
#include "float8.hpp"

namespace tenet::detail {

/// Files take any nonzero byte as true, but a C++ bool must be 0 or 1. Valid bytes are not written to.
inline void normalise_booleans(std::span<std::byte> bytes) {
  std::byte seen{0};
  for (std::byte const byte : bytes) seen |= byte;
  if (seen <= std::byte{1}) return;
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(byte != std::byte{0});
}

inline namespace TENET_TARGET {

// `Host` is the backend whose memory files are read into and written from, which is the CPU.

/// A row-major tensor of the next bytes of an input, which has been checked to hold them.
template <Backend Host = CPU> Handle read_next_elements(Input& input, ScalarType dtype, Sizes const& sizes) {
  Handle result = Kernels<Host>::allocate(dtype, sizes, CPU);
  input.read(result->data, byte_count(*result));
  return result;
}

/// The same so many bytes past the position, which stays. One thread cannot clear and fill pages as fast
/// as the cache gives them.
template <Backend Host = CPU>
Handle read_elements(StoredInput const& file, ScalarType dtype, Sizes const& sizes, int64_t skipped = 0) {
  constexpr int64_t piece = int64_t{4} << 20;
  Handle result = Kernels<Host>::allocate(dtype, sizes, CPU);
  int64_t const bytes = byte_count(*result);
  auto const read_piece = [&](int64_t i) {
    file.read_at(file.position() + skipped + i * piece, result->data + i * piece, smaller(piece, bytes - i * piece));
  };
  Kernels<Host>::for_each(ceil_div(bytes, piece), read_piece, {result}, {}, piece);
  return result;
}

/// The values of contiguous codes, in bf16.
template <Backend Host> Handle widened_float8(Float8 const& format, Handle const& codes) {
  Handle result = Kernels<Host>::allocate(bf16, codes->sizes, CPU);
  std::array<BFloat16, 256> const values = format.values();
  std::transform(codes->as<std::uint8_t>(), codes->as<std::uint8_t>() + codes->numel, result->as<BFloat16>(),
                 [&](std::uint8_t code) { return values[code]; });
  return result;
}

/// The values of a tensor or an expression, where the host can read them.
template <class X> Handle values_on_host(X const& x) {
  if constexpr (TypedKind<X>) return on_host<X::backend()>(Access::handle(x));
  else return transferred_to(Access::handle(x), CPU);
}

/// A tensor's values as a file holds them: on the host, and row-major.
template <Backend Host = CPU> Handle as_written(Handle const& x) { return contiguous<Host>(transferred_to(x, CPU)); }

}  // namespace TENET_TARGET
}  // namespace tenet::detail
