// The usual short statement neither reads a snapshot nor calls for one. This finds that out in a fraction of the time
// that `prepare_assignment` and `LeafValues` take.
#pragma once
#include "leaves.hpp"

namespace tenet::detail {

/// A store of fewer than 64 leaves that have the target's shape. They are in use for as long as it lives.
class PlainStore {
 public:
  /// A thread that is within a kernel goes the long way.
  [[nodiscard]] TENET_INLINE static bool may_start(Layout const& target) {
    ReadsUnderWay const* const reads = process::own_reads != nullptr ? process::own_reads : claim_reads();
    return !target.read_only && !target.pinned && reads->count.load(std::memory_order_relaxed) == 0;
  }

  TENET_INLINE explicit PlainStore(Handle const& target) : target_{*target.record_}, written_{target_.addresses} {}
  PlainStore(PlainStore const&) = delete;
  PlainStore& operator=(PlainStore const&) = delete;
  TENET_INLINE ~PlainStore() { process::own_reads->count.store(0, std::memory_order_release); }

  TENET_INLINE void add(Leaf const& leaf, std::size_t number) {
    TensorRecord const* const record = leaf.handle.record_;
    process::own_reads->records[number].store(record, std::memory_order_release);
    if (record->addresses.meet(written_) && record != &target_) meets_ = true;
  }

  // The rest comes after all the leaves are added.

  /// Whether writing one element may change a leaf's element at another place.
  [[nodiscard]] TENET_INLINE bool may_clobber(Leaves leaves) const { return meets_ && may_clobber(target_, leaves); }

  /// If this fails, nothing must be written.
  [[nodiscard]] TENET_INLINE bool try_start(Leaves leaves) const {
    TensorRecord const* const root = target_.root;
    // If these leaves are all the readers that the storage has, none has to be searched for.
    int64_t others = TensorRecord::readers_in(root->references.load()) + root->read_views->count();
    process::own_reads->count.store(static_cast<int>(leaves.size()));
    for (Leaf const& leaf : leaves) {
      if (leaf.handle.weight_ <= TensorRecord::per_handle) continue;
      TensorRecord const* const record = leaf.handle.record_;
      int64_t const word = record->references.load();
      if (to_size(word) >= TensorRecord::copied) return false;
      if (record->root == root && (record == root || (word < 2 * TensorRecord::as_reader && record->is_listed.load())))
        --others;
    }
    return others == 0 || !(root->is_read() || root->read_views->may_meet(target_.addresses));
  }

 private:
  TENET_ROUTINE static bool may_clobber(TensorRecord const& target, Leaves leaves) noexcept {
    for (Leaf const& leaf : leaves)
      if (TensorRecord const& x = *leaf.handle.record_; &x != &target && x.addresses.meet(target.addresses) &&
                                                        !are_interleaved(target, x) && !is_same_view(target, x))
        return true;
    return false;
  }

  TensorRecord const& target_;
  Addresses written_;
  bool meets_ = false;
};

}  // namespace tenet::detail
