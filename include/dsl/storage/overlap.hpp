// Which writes could disturb which reads.
#pragma once
#include <compare>
#include <vector>

#include "layout.hpp"

namespace tenet::detail {

/// The lowest and one past the highest element offset that a layout reaches.
inline std::pair<int64_t, int64_t> reach(Layout const& layout) {
  if (layout.contiguous) return {0, layout.numel};
  int64_t low = 0, high = 1;
  for (int64_t d = 0; d < layout.rank(); ++d)
    (layout.strides[d] < 0 ? low : high) += (layout.sizes[d] - 1) * layout.strides[d];
  return {low, high};
}

/// A range of addresses, which is empty unless given.
struct Addresses {
  std::uintptr_t begin = ~std::uintptr_t{0}, end = 0;

  [[nodiscard]] int64_t bytes() const { return static_cast<int64_t>(end - begin); }
  [[nodiscard]] bool meet(Addresses other) const { return begin < other.end && other.begin < end; }
  [[nodiscard]] Addresses with(Addresses other) const {
    return {begin < other.begin ? begin : other.begin, end < other.end ? other.end : end};
  }
  auto operator<=>(Addresses const&) const = default;
  bool operator==(Addresses const&) const = default;
};

inline std::uintptr_t address_of(Layout const& layout) { return reinterpret_cast<std::uintptr_t>(layout.data); }

/// Those from the lowest byte of a tensor that is not empty to its highest.
inline Addresses addresses_of(Layout const& layout) {
  auto const [low, high] = reach(layout);
  int64_t const size = itemsize(layout.dtype);
  return {address_of(layout) + to_size(low * size), address_of(layout) + to_size(high * size)};
}

/// Whether two tensors' address ranges meet. Going by address also catches memory that was borrowed twice.
inline bool may_overlap(Layout const& a, Layout const& b) {
  return a.numel > 0 && b.numel > 0 && a.device == b.device && addresses_of(a).meet(addresses_of(b));
}

/// Whether the elements of two tensors lie in the same places, one for one.
inline bool is_same_view(Layout const& a, Layout const& b) {
  return a.data == b.data && itemsize(a.dtype) == itemsize(b.dtype) && a.sizes == b.sizes &&
         ((a.contiguous && b.contiguous) || a.strides == b.strides);
}

/// The greatest stride that does not step over all that the smaller ones reach; -1 in any slice or permutation.
inline int64_t widest_tangled_stride(Layout const& layout) {
  int64_t widest = -1;
  for (int64_t d = 0; d < layout.rank(); ++d) {
    int64_t const stride = std::abs(layout.strides[d]);
    int64_t inner = 0;
    for (int64_t other = 0; other < layout.rank(); ++other)
      if (other != d && std::abs(layout.strides[other]) <= stride)
        inner += (layout.sizes[other] - 1) * std::abs(layout.strides[other]);
    if (layout.sizes[d] > 1 && stride <= inner) widest = larger(widest, stride);
  }
  return widest;
}

inline bool strides_nest(Layout const& layout) { return widest_tangled_stride(layout) < 0; }

/// Whether two of a tensor's elements share an address.
inline bool overlaps_itself(Layout const& layout) {
  if (layout.contiguous || strides_nest(layout)) return false;
  auto const [low, high] = reach(layout);
  if (layout.numel > high - low) return true;
  std::vector<bool> seen(to_size(high - low));
  for (int64_t element = 0; element < layout.numel; ++element) {
    int64_t offset = -low;
    for (int64_t d = 0, rest = element; d < layout.rank(); rest /= layout.sizes[d++])
      offset += rest % layout.sizes[d] * layout.strides[d];
    if (seen[to_size(offset)]) return true;
    seen[to_size(offset)] = true;
  }
  return false;
}

/// Whether it is seen at a glance that `check_writable` would pass.
TENET_INLINE bool is_plainly_writable(Layout const& target) {
  if (target.read_only) return false;
  if (target.contiguous) return true;
  int64_t const* const strides = target.strides.data();
  if (target.rank() == 1) return strides[0] != 0;
  return target.rank() == 2 && strides[1] == 1 && strides[0] >= target.sizes[1];
}

inline void check_writable(std::string_view operation, Layout const& target) {
  if (is_plainly_writable(target)) return;
  if (target.read_only)
    fail<ValueError>(
        operation,
        {"cannot write to memory that was lent read-only, nor to what real() or imag() gave; clone() it first"});
  if (overlaps_itself(target))
    fail<ValueError>(operation, {"cannot write to a tensor whose elements share memory (sizes ", target.sizes,
                                 ", strides ", target.strides, "); clone() it first"});
}

}  // namespace tenet::detail
