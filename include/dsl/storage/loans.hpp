// `t(i)` gives a plain reference, so a write through it shows only as a changed value.
#pragma once
#include <cstddef>

#include "../support/integers.hpp"
#include "write_log.hpp"

namespace tenet::detail {

/// The elements of one storage that one thread was lately given references to, with the values that they had. That
/// thread adds to the ring without a lock; any thread may settle it, under the storage's lock.
class Loans {
 public:
  static constexpr int capacity = 256;
  /// So many references may still be in use in the statement that their thread is running, as in `std::swap`.
  static constexpr int in_use = 16;

  using Addresses = std::byte const* [capacity];

  Thread const thread = pthread_self();
  Loans* next = nullptr;

  /// Returns whether that filled the ring.
  bool add(void const* element, int64_t bytes) {
    std::uint64_t const end = end_.load(std::memory_order_relaxed);
    Loan& loan = ring_[end % capacity];
    loan.address = static_cast<std::byte const*>(element);
    loan.bytes = bytes;
    loan.update();
    end_.store(end + 1, std::memory_order_release);
    return end + 1 - first_.load(std::memory_order_acquire) == capacity;
  }

  [[nodiscard]] bool empty() const {
    return first_.load(std::memory_order_relaxed) == end_.load(std::memory_order_relaxed);
  }

  /// Lists the elements that have changed and returns their number. It forgets all loans but the `kept` newest.
  int settle(Addresses& changed, int kept) {
    std::uint64_t const first = first_.load(std::memory_order_relaxed), end = end_.load(std::memory_order_acquire);
    int count = 0;
    for (std::uint64_t at = first; at != end; ++at)
      if (Loan& loan = ring_[at % capacity]; loan.update()) changed[count++] = loan.address;
    if (end - first > to_size(kept)) first_.store(end - to_size(kept), std::memory_order_release);
    return count;
  }

 private:
  struct Loan {
    std::byte const* address = nullptr;
    int64_t bytes = 0;
    std::byte value[16]{};

    /// Returns whether the value had changed. Another thread may be writing it, but then nobody here is reading it.
    __attribute__((no_sanitize("thread"))) bool update() {
      bool changed = false;
      for (int64_t i = 0; i < bytes; ++i) {
        changed = changed || value[i] != address[i];
        value[i] = address[i];
      }
      return changed;
    }
  };

  std::atomic<std::uint64_t> first_{0}, end_{0};
  Loan ring_[capacity];
};

}  // namespace tenet::detail
