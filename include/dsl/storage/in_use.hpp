// Which tensors each thread is reading for a reader right now. Another thread may write to one at any time, since eager
// code would be done with it; that thread takes the snapshot, and then waits for such reads to end.
#pragma once
#include "record.hpp"

namespace tenet::detail {

/// One thread's stack of those records. Once it overflows it stands for all.
struct ReadsUnderWay {
  static constexpr int capacity = 64;

  std::atomic<int> count{0};
  std::atomic<TensorRecord const*> records[capacity]{};
  std::atomic<bool> has_thread{true};
  ReadsUnderWay* next = nullptr;

  [[nodiscard]] bool include(TensorRecord const* record) const {
    int const held = count.load();
    if (held > capacity) return true;
    for (int i = 0; i < held; ++i)
      if (records[i].load(std::memory_order_acquire) == record) return true;
    return false;
  }
};

namespace process {
/// They are never freed, but pass from a thread that ends to one that starts.
TENET_PROCESS_WIDE inline std::atomic<ReadsUnderWay*> all_reads{nullptr};
TENET_PROCESS_WIDE inline thread_local constinit ReadsUnderWay* own_reads = nullptr;
/// Whether this thread is running a share of a kernel, perhaps of another thread's.
TENET_PROCESS_WIDE inline thread_local constinit bool shares_kernel = false;

TENET_PROCESS_WIDE inline int const reads_guarded = pthread_atfork(nullptr, nullptr, [] {
  for (ReadsUnderWay* reads = all_reads; reads != nullptr; reads = reads->next)
    if (reads != own_reads) reads->count = 0;
});
}  // namespace process

[[gnu::cold]] TENET_ROUTINE ReadsUnderWay* claim_reads() {
  struct Closer {
    Closer() = default;
    Closer(Closer const&) = delete;
    Closer& operator=(Closer const&) = delete;
    ~Closer() { std::exchange(process::own_reads, nullptr)->has_thread = false; }
  };
  ReadsUnderWay* reads = process::all_reads;
  while (reads != nullptr && reads->has_thread.exchange(true)) reads = reads->next;
  if (reads == nullptr) {
    reads = new ReadsUnderWay{.next = process::all_reads};
    while (!process::all_reads.compare_exchange_weak(reads->next, reads)) continue;
  }
  // The destructors of static tensors may come here after the closer.
  if (thread_local constinit bool has_closer = false; !std::exchange(has_closer, true))
    thread_local Closer const closer;
  return process::own_reads = reads;
}

/// Holds writers off the records that are added to it, for as long as it lives.
class InUse {
 public:
  InUse() = default;
  InUse(InUse const&) = delete;
  InUse& operator=(InUse const&) = delete;
  TENET_INLINE ~InUse() {
    if (reads_ != nullptr) reads_->count.store(first_, std::memory_order_release);
  }

  TENET_INLINE void add(TensorRecord const* record) {
    if (reads_ == nullptr) {
      reads_ = process::own_reads != nullptr ? process::own_reads : claim_reads();
      first_ = end_ = reads_->count.load(std::memory_order_relaxed);
    }
    if (end_ < ReadsUnderWay::capacity) reads_->records[end_].store(record, std::memory_order_release);
    ++end_;
  }

  /// From here on, either a writer sees those records or this thread sees their snapshots.
  TENET_INLINE void announce() {
    if (reads_ != nullptr) reads_->count.store(end_);
  }

 private:
  ReadsUnderWay* reads_ = nullptr;
  int first_ = 0, end_ = 0;
};

class SharingKernel {
 public:
  SharingKernel() = default;
  SharingKernel(SharingKernel const&) = delete;
  SharingKernel& operator=(SharingKernel const&) = delete;
  ~SharingKernel() { process::shares_kernel = previous_; }

 private:
  bool previous_ = std::exchange(process::shares_kernel, true);
};

/// A thread within a kernel does not wait: the function of a `map` may ask for an element of its own operand.
inline void wait_until_unused(TensorRecord const* record) {
  if (process::shares_kernel || (process::own_reads != nullptr && process::own_reads->count > 0)) return;
  for (ReadsUnderWay const* reads = process::all_reads; reads != nullptr; reads = reads->next)
    wait_while([&] { return reads->include(record); });
}

}  // namespace tenet::detail
