// The tensors that an expression reads, and the checks on them. None of this depends on the expression's type.
#pragma once
#include <span>

#include "../storage/reading.hpp"

namespace tenet::detail {

/// An operand, with the number of times that the building thread had written to it.
struct Leaf {
  Reading handle;
  Thread thread{};
  std::uint64_t writes = 0;

  TENET_INLINE static Leaf of(Handle const& handle) noexcept {
    Reading reading{handle};
    Thread const thread = pthread_self();
    std::uint64_t const writes = reading.settled_writes().writes_by(thread);
    return {std::move(reading), thread, writes};
  }

  void check_fresh() const {
    if (handle.writes().writes_by(thread) != writes)
      fail<StaleError>("eval", {"an operand of shape ", handle->sizes,
                                " was written to after this expression was built; call eval() on the expression, or "
                                "store it in a Tensor, before the write"});
  }
};

using Leaves = std::span<Leaf const>;

TENET_ROUTINE void check_fresh(Leaves leaves) {
  for (Leaf const& leaf : leaves) leaf.check_fresh();
}

/// The shape of an expression whose leaves are known to broadcast.
TENET_ROUTINE Sizes sizes_of(Leaves leaves) {
  Sizes sizes;
  for (Leaf const& leaf : leaves) broadcast_into(sizes, leaf.handle->sizes);
  return sizes;
}

/// Whether all the leaves have these sizes and are contiguous, so that one flat loop covers them.
inline bool all_flat(Leaves leaves, Sizes const& sizes) {
  for (Leaf const& leaf : leaves)
    if (!leaf.handle->contiguous || leaf.handle->sizes != sizes) return false;
  return true;
}

inline void check_same_device(std::string_view operation, Layout const& a, Layout const& b) {
  if (a.device != b.device)
    fail<DeviceError>(operation, {"the operands are on ", a.device, " and ", b.device, "; move one with to()"});
}

TENET_ROUTINE void check_unlike_operands(std::string_view operation, Layout const* const* leaves,
                                         std::initializer_list<int> counts) {
  Layout const& first = **leaves;
  Sizes sizes;
  for (int count : counts) {
    Sizes own;
    for (; count > 0; --count, ++leaves) {
      check_same_device(operation, first, **leaves);
      broadcast_into(own, (*leaves)->sizes);
    }
    sizes = broadcast(operation, sizes, own);
  }
}

[[gnu::pure]] TENET_ROUTINE bool are_alike(Layout const* const* leaves, int count) noexcept {
  for (int k = 1; k < count; ++k)
    if (leaves[k]->sizes != leaves[0]->sizes || leaves[k]->device != leaves[0]->device) return false;
  return true;
}

/// Checks that an expression may be stored in `target`. Returns whether it must first be computed elsewhere.
TENET_ROUTINE bool check_assignment(std::string_view operation, Layout const& target, Leaves leaves) {
  check_fresh(leaves);
  check_writable(operation, target);
  bool clobbered = false;
  for (Leaf const& leaf : leaves) {
    check_same_device(operation, target, *leaf.handle);
    if (leaf.handle->sizes != target.sizes) check_broadcasts_to(operation, sizes_of(leaves), target.sizes);
    clobbered = clobbered || clobbers(target, *leaf.handle);
  }
  return clobbered;
}

}  // namespace tenet::detail
