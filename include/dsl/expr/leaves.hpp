// The tensors that an expression reads, and the checks on them. None of this depends on the expression's type.
#pragma once
#include <span>

#include "../tensor/overlap.hpp"

namespace tenet::detail {

/// An operand, with the number of times that the building thread had written to it.
struct Leaf {
  Handle handle;
  WriteLog::Thread thread = nullptr;
  std::uint64_t writes = 0;

  static Leaf of(Handle handle) noexcept {
    WriteLog::Thread const thread = WriteLog::this_thread();
    std::uint64_t const writes = handle.writes().writes_by(thread);
    return {std::move(handle), thread, writes};
  }

  void check_fresh() const {
    if (handle.writes().writes_by(thread) != writes)
      fail<StaleError>("eval", {"an operand of shape ", handle->sizes,
                                " was written to after this expression was built; call eval() on the expression, or "
                                "store it in a Tensor, before the write"});
  }
};

using Leaves = std::span<Leaf const>;

TENET_NOINLINE inline void check_fresh(Leaves leaves) {
  for (Leaf const& leaf : leaves) leaf.check_fresh();
}

/// The shape of an expression whose leaves are known to broadcast.
TENET_NOINLINE inline Sizes sizes_of(Leaves leaves) {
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

/// Checks the operands of a new node. `counts` says how many of the leaves belong to each.
TENET_NOINLINE inline void check_operands(std::string_view operation, Leaves leaves,
                                          std::initializer_list<int> counts) {
  Layout const& first = *leaves.front().handle;
  bool alike = true;
  for (Leaf const& leaf : leaves.subspan(1)) {
    check_same_device(operation, first, *leaf.handle);
    alike = alike && leaf.handle->sizes == first.sizes;
  }
  if (alike) return;
  Sizes sizes;
  for (int const count : counts) {
    sizes = broadcast(operation, sizes, sizes_of(leaves.first(to_size(count))));
    leaves = leaves.subspan(to_size(count));
  }
}

/// Checks that an expression may be stored in `target`. Returns whether it must first be computed elsewhere.
TENET_NOINLINE inline bool check_assignment(std::string_view operation, Layout const& target, Leaves leaves) {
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
