#pragma once
#include <pthread.h>

#include <atomic>
#include <cstdint>

namespace tenet::detail {

/// Names a thread in every shared library alike, which the address of a thread_local would not.
using Thread = pthread_t;

/// Counts each thread's writes to one tensor, without a lock.
class WriteLog {
 public:
  WriteLog() = default;
  WriteLog(WriteLog const&) = delete;
  WriteLog& operator=(WriteLog const&) = delete;
  ~WriteLog() {
    Entry const* entry = first_.next.load(std::memory_order_relaxed);
    while (entry != nullptr) {
      Entry const* const next = entry->next.load(std::memory_order_relaxed);
      delete entry;
      entry = next;
    }
  }

  [[nodiscard]] std::uint64_t writes_by(Thread thread) const noexcept {
    for (Entry const* entry = &first_; entry != nullptr; entry = entry->next.load(std::memory_order_acquire))
      if (entry->thread.load(std::memory_order_relaxed) == thread) return entry->count.load(std::memory_order_relaxed);
    return 0;
  }

  [[nodiscard]] std::uint64_t total() const noexcept {
    std::uint64_t count = 0;
    for (Entry const* entry = &first_; entry != nullptr; entry = entry->next.load(std::memory_order_acquire))
      count += entry->count.load(std::memory_order_relaxed);
    return count;
  }

  void add(Thread thread) { entry_of(thread).count.fetch_add(1, std::memory_order_relaxed); }

 private:
  struct Entry {
    std::atomic<Thread> thread{};
    std::atomic<std::uint64_t> count{0};
    std::atomic<Entry*> next{nullptr};
  };

  Entry& entry_of(Thread thread) {
    for (Entry* entry = &first_; entry != nullptr; entry = entry->next.load(std::memory_order_acquire))
      if (entry->thread.load(std::memory_order_relaxed) == thread) return *entry;
    if (Thread vacant{}; first_.thread.compare_exchange_strong(vacant, thread)) return first_;
    auto* const added = new Entry{.thread = thread};
    Entry* head = first_.next.load();
    do added->next.store(head);
    while (!first_.next.compare_exchange_weak(head, added));
    return *added;
  }

  Entry first_;
};

}  // namespace tenet::detail
