// Elements on their way between a file and a tensor, whatever the format.
#pragma once
#include <span>

#include "../expr/transfer.hpp"
#include "file.hpp"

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
template <Backend Host = CPU> Handle read_elements(Input& input, ScalarType dtype, Sizes const& sizes) {
  Handle result = Kernels<Host>::allocate(dtype, sizes, CPU);
  input.read(result->data, byte_count(*result));
  return result;
}

/// The same from a file, so many bytes past its position, which stays. One thread cannot clear and fill pages as fast
/// as the cache gives them.
template <Backend Host = CPU>
Handle read_elements(InputFile& file, ScalarType dtype, Sizes const& sizes, int64_t skipped = 0) {
  constexpr int64_t piece = int64_t{4} << 20;
  Handle result = Kernels<Host>::allocate(dtype, sizes, CPU);
  int64_t const bytes = byte_count(*result);
  auto const read_piece = [&](int64_t i) {
    file.read_at(file.position() + skipped + i * piece, result->data + i * piece, smaller(piece, bytes - i * piece));
  };
  Kernels<Host>::for_each(ceil_div(bytes, piece), read_piece, {result}, {}, piece);
  return result;
}

/// A tensor's values as a file holds them: on the host, and row-major.
template <Backend Host = CPU> Handle as_written(Handle const& x) { return contiguous<Host>(transferred_to(x, CPU)); }

}  // namespace TENET_TARGET
}  // namespace tenet::detail
