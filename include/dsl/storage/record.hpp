// What the handles to one tensor share.
//
// A reader is whatever will read a tensor later and counts on its values as they are now: an expression, a selection,
// a tensor that backward saved. Before a write, each record that it meets and that has readers gets a snapshot, which
// they read from then on. reading.hpp has the readers' side of this, and writing.hpp the writer's.
#pragma once
#include <limits>
#include <memory>

#include "../support/locks.hpp"
#include "overlap.hpp"

namespace tenet::detail {

class Handle;
class TensorRecord;

/// Gives memory back when the last tensor on it is gone.
struct Owner {
  Owner() = default;
  Owner(Owner const&) = delete;
  Owner& operator=(Owner const&) = delete;
  virtual ~Owner() = default;
  [[nodiscard]] virtual bool is_pinned() const { return false; }
  [[nodiscard]] virtual bool is_read_only() const { return false; }
  /// Returns once no device has work on this memory under way.
  virtual void wait_until_idle() {}
  /// Orders the work that the caller gives this device next after all on this memory so far, and before any to come.
  virtual void hand_to_caller(Device /*device*/) {}
};

/// The kernels that take a snapshot. The reader brings them, since the writer's file may lack that backend.
struct Copier {
  Handle (*allocate)(ScalarType dtype, Sizes const& sizes, Device device);
  void (*copy)(Handle const& to, Handle const& from);
};

/// What a reader keeps in place of a snapshot, if it needs less than all the elements.
struct Excerpt {
  Excerpt() = default;
  Excerpt(Excerpt const&) = delete;
  Excerpt& operator=(Excerpt const&) = delete;
  virtual ~Excerpt() = default;
  /// A new tensor, or none.
  [[nodiscard]] virtual Handle take() const = 0;
};

/// The views of one storage that may have readers. Changes need its lock.
class ReadViews {
 public:
  TensorRecord* first = nullptr;

  [[nodiscard]] BriefLock& lock() const { return process::locks.of_storage(this); }

  [[nodiscard]] TENET_INLINE int64_t count() const { return count_.load(std::memory_order_acquire); }
  TENET_INLINE void add_to_count(int64_t change) { count_.store(count() + change, std::memory_order_release); }

  /// False for most writes, as for each new row of an array whose earlier rows backward has saved.
  [[nodiscard]] TENET_INLINE bool may_meet(Addresses written) const {
    return written.begin < end_.load(std::memory_order_acquire) && begin_.load(std::memory_order_acquire) < written.end;
  }

  [[nodiscard]] Addresses hull() const {
    return {begin_.load(std::memory_order_relaxed), end_.load(std::memory_order_relaxed)};
  }
  void set_hull(Addresses hull) {
    begin_.store(hull.begin, std::memory_order_release);
    end_.store(hull.end, std::memory_order_release);
  }

 private:
  std::atomic<int64_t> count_{0};
  std::atomic<std::uintptr_t> begin_{Addresses{}.begin}, end_{Addresses{}.end};
};

namespace process {
/// Two tensors may borrow the same memory, so all that is borrowed counts as one storage.
TENET_PROCESS_WIDE inline ReadViews borrowed_views;
TENET_PROCESS_WIDE inline std::atomic<int64_t> snapshot_bytes{0}, snapshots_taken{0};
}  // namespace process

class TensorRecord : public Layout {
 public:
  // One word counts the handles, above them those that are readers, and says whether these have their snapshot and
  // whether the last of them has stopped reading the tensor itself. So each change takes one locked instruction.
  static constexpr int64_t per_handle = 1, as_reader = int64_t{1} << 32, per_reader = per_handle + as_reader;
  static constexpr int64_t copied = int64_t{1} << 62, detached = std::numeric_limits<int64_t>::min();
  static constexpr int64_t readers_in(int64_t word) { return (word & (copied - 1)) / as_reader; }

  std::atomic<int64_t> references{per_handle};
  TensorRecord* root = this;  // the record that holds the storage; a view counts as a handle to it
  Addresses addresses;        // of its elements
  std::unique_ptr<Owner> owner;
  static constexpr int single_use = -1;
  int spare_kind = single_use;  // otherwise it holds nothing to destroy, and can serve the next tensor as it is
  bool is_ordering = false;     // if so, it is what `<` or one of its kin gave

  // Of a root.
  bool is_snapshot = false;
  std::atomic<bool> is_written{false};  // by an operation, since it was made
  ReadViews* read_views = &own_views_;
  TensorRecord* lender = nullptr;  // see borrowed.hpp

  /// On borrowed memory, the view of the lender that takes its readers; it counts as a handle to that.
  std::atomic<TensorRecord*> stand_in{nullptr};

  // Of one with readers.
  std::atomic<bool> is_listed{false};
  std::atomic<Copier const*> copier{nullptr};
  std::unique_ptr<Excerpt> excerpt;
  TensorRecord* snapshot = nullptr;  // counts as a handle to it
  TensorRecord* next = nullptr;
  std::atomic<int64_t> spent{0};  // by writes that missed its present readers, in the bytes that they could have copied

  TensorRecord() = default;
  TensorRecord(TensorRecord const&) = delete;
  TensorRecord& operator=(TensorRecord const&) = delete;
  ~TensorRecord() {
    if (is_snapshot) process::snapshot_bytes.fetch_sub(byte_count(*this), std::memory_order_relaxed);
  }

  /// Works out the rest of the layout from its `rank` sizes and strides.
  TENET_INLINE void measure(int64_t rank) {
    int64_t const *const lengths = sizes.data(), *const steps = strides.data();
    int64_t count = 1, low = 0, high = 1;
    bool is_dense = true;
    for (int64_t d = rank; d-- > 0; count *= lengths[d]) {
      int64_t const span = (lengths[d] - 1) * steps[d];
      is_dense = is_dense && (lengths[d] == 1 || steps[d] == count);
      low += smaller(span, 0);
      high += larger(span, 0);
    }
    int64_t const size = itemsize(dtype);
    std::uintptr_t const start = address_of(*this);
    key = shape_key(lengths, rank, device);
    numel = count;
    contiguous = is_dense || count == 0;
    addresses = count == 0 ? Addresses{} : Addresses{start + to_size(low * size), start + to_size(high * size)};
  }

  /// Whether some reader reads the elements themselves.
  [[nodiscard]] TENET_INLINE bool is_read() const { return references.load() >= per_reader; }
  [[nodiscard]] TENET_INLINE bool is_reusable() const {
    return spare_kind != single_use && stand_in.load(std::memory_order_relaxed) == nullptr;
  }
  [[nodiscard]] TENET_INLINE bool is_linked() const { return link_.load(std::memory_order_acquire) != nullptr; }

  /// Lets writers find a view.
  TENET_INLINE void enlist() {
    if (numel == 0) return;
    ReadViews& views = *root->read_views;
    std::lock_guard const lock{views.lock()};
    if (!is_linked()) {
      next = std::exchange(views.first, this);
      if (next != nullptr) next->link_.store(&next, std::memory_order_relaxed);
      link_.store(&views.first, std::memory_order_relaxed);
      views.set_hull(views.hull().with(addresses));
      views.add_to_count(1);
    }
    is_listed.store(true, std::memory_order_release);
  }

  /// Needs the lock. Its last store lets another thread free the view.
  TENET_INLINE void unlist() {
    TensorRecord** const link = link_.load(std::memory_order_relaxed);
    if (link == nullptr) return;
    is_listed.store(false, std::memory_order_relaxed);
    *link = next;
    if (next != nullptr) next->link_.store(link, std::memory_order_relaxed);
    ReadViews& views = *root->read_views;
    views.add_to_count(-1);
    if (views.first == nullptr) views.set_hull({});
    link_.store(nullptr, std::memory_order_release);
  }

  /// Unless its references have changed, as when a writer has found it.
  TENET_INLINE bool unlist_at(int64_t expected) {
    std::lock_guard const lock{root->read_views->lock()};
    if (references.load(std::memory_order_acquire) != expected) return false;
    return unlist(), true;
  }

  /// For one that nothing refers to.
  TENET_INLINE void leave_list() {
    if (!is_linked()) return;
    std::lock_guard const lock{root->read_views->lock()};
    unlist();
  }

  /// Needs the lock. A new reader counts itself and then looks at `is_listed`, so one of the two sees the other.
  bool unlist_if_unread() {
    if (is_read()) return false;
    is_listed.store(false);
    if (is_read()) return is_listed.store(true), false;
    return unlist(), true;
  }

 private:
  ReadViews own_views_;
  std::atomic<TensorRecord**> link_{nullptr};  // what points to it in the list
};

}  // namespace tenet::detail
