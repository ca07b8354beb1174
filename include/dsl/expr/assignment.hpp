// What comes before an expression is stored in a tensor that exists. None of it depends on the expression's type.
#pragma once
#include "leaves.hpp"

namespace tenet::detail {

TENET_ROUTINE void check_value_fits(std::string_view operation, Layout const& target, Leaves leaves) {
  for (Leaf const& leaf : leaves) {
    if (fits_into(*leaf.handle, target)) continue;
    check_same_device(operation, target, *leaf.handle);
    check_broadcasts_to(operation, sizes_of(leaves), target.sizes);
  }
}

/// Copies the leaves that a store would change before it has read them. Returns false if a copy of the whole result is
/// no more work.
TENET_ROUTINE bool copy_overlapping(Handle const& target, std::span<Leaf> leaves, Copier const& copier) {
  constexpr int64_t sooner_copied_than_searched = 256;
  Sizes overlapping;
  int64_t elements = 0;
  for (Leaf& leaf : leaves) {
    Layout const& x = *leaf.handle;
    if (!target.addresses().meet(leaf.handle.addresses()) || leaf.handle.is_copied() || is_same_view(*target, x))
      continue;
    if (x.numel > sooner_copied_than_searched ? !intersect(*target, x) : are_interleaved(*target, x)) continue;
    elements += x.numel;
    if (elements >= target->numel) return false;
    overlapping.push_back(&leaf - leaves.data());
  }
  for (int64_t const number : overlapping) {
    Leaf& leaf = leaves[to_size(number)];
    Handle const copy = copier.allocate(leaf.handle->dtype, leaf.handle->sizes, target->device);
    copier.copy(copy, LeafValues{{&leaf, 1}}[0].handle);
    leaf = Leaf::of(copy);
  }
  return true;
}

/// Checks that an expression with this key may be stored in `target`, and gets that ready. Returns false, short of the
/// latter, if it is to be computed apart first: for an overlap, or for being costly and broadcast.
TENET_ROUTINE bool prepare_assignment(std::string_view operation, Handle const& target, std::span<Leaf> leaves,
                                      std::uint64_t key, bool is_costly, Copier const& copier) {
  check_writable(operation, *target);
  if (key != target->key || key == 0) {
    check_value_fits(operation, *target, leaves);
    if (is_costly && target->numel >= 1024 && product(sizes_of(leaves)) < target->numel) return false;
  }
  bool clobbers = false;
  for (Leaf& leaf : leaves) {
    if (!target.addresses().meet(leaf.handle.addresses())) continue;
    if (is_same_view(*target, *leaf.handle)) leaf.handle.stop_reading();
    else clobbers = true;
  }
  if (clobbers && !copy_overlapping(target, leaves, copier)) return false;
  before_write(target);
  return true;
}

}  // namespace tenet::detail
