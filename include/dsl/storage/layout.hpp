#pragma once
#include <cstddef>

#include "../dtype/table.hpp"
#include "../shape/sizes.hpp"
#include "device.hpp"

namespace tenet::detail {

/// Where a tensor's elements lie. It never changes once made.
struct Layout {
  std::byte* data = nullptr;
  ScalarType dtype = f32;
  bool contiguous = true, read_only = false, pinned = false;
  Device device;
  int64_t numel = 0;
  std::uint64_t key = 0;  // see `shape_key`
  Sizes sizes, strides;   // strides count elements

  [[nodiscard]] int64_t rank() const { return sizes.ssize(); }
  template <class T> [[nodiscard]] T* as() const { return reinterpret_cast<T*>(data); }
};

/// The bytes of its elements, without any gaps between them.
inline int64_t byte_count(Layout const& x) { return x.numel * itemsize(x.dtype); }

/// Sizes and a device in one word, so that small operands are compared at once. It is 0 for those that do not fit.
TENET_INLINE std::uint64_t shape_key(int64_t const* sizes, int64_t rank, Device device) {
  // The bits that each size has, by rank.
  constexpr std::uint64_t widths = 0x09'0A'0D'12'1B'36'00;
  if (rank > 6 || static_cast<unsigned>(device.index) >= 32) return 0;
  std::uint64_t const bits = widths >> to_size(8 * rank) & 0xFFU;
  std::uint64_t packed = 0, all = 0;
  for (int64_t d = 0; d < rank; ++d) {
    packed = packed << bits | to_size(sizes[d]);
    all |= to_size(sizes[d]);
  }
  auto const place = static_cast<unsigned>(2 * device.index + static_cast<int>(device.backend));
  return all >> bits != 0 ? 0 : packed << 9U | place << 3U | to_size(rank + 1);
}
inline std::uint64_t shape_key(Sizes const& sizes, Device device) {
  return shape_key(sizes.data(), sizes.ssize(), device);
}

/// Whether two tensors are known by their keys to have the same sizes and device.
inline bool have_one_key(Layout const& a, Layout const& b) { return a.key == b.key && a.key != 0; }

inline bool is_row_major(Sizes const& sizes, Sizes const& strides) {
  int64_t expected = 1;
  for (int64_t d = sizes.ssize(); d-- > 0; expected *= sizes[d])
    if (sizes[d] != 1 && strides[d] != expected) return false;
  return true;
}

}  // namespace tenet::detail
