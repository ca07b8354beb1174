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
  bool contiguous = true, read_only = false;
  Device device;
  int64_t numel = 0;
  Sizes sizes, strides;  // strides count elements

  [[nodiscard]] int64_t rank() const { return sizes.ssize(); }
  template <class T> [[nodiscard]] T* as() const { return reinterpret_cast<T*>(data); }
};

inline bool is_row_major(Sizes const& sizes, Sizes const& strides) {
  int64_t expected = 1;
  for (int64_t d = sizes.ssize(); d-- > 0; expected *= sizes[d])
    if (sizes[d] != 1 && strides[d] != expected) return false;
  return true;
}

}  // namespace tenet::detail
