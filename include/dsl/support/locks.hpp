// The locks that unrelated threads share. `fork` waits for them, so that a child never finds one held.
#pragma once
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <mutex>

#include "config.hpp"

namespace tenet::detail {

/// For waits that are nearly always over at once.
template <class Holds> void wait_while(Holds const& holds) {
  for (int tries = 0; holds(); ++tries) tries < 100 ? sched_yield() : usleep(50);
}

/// Costs one locked instruction, where a mutex costs two and a call.
class alignas(64) BriefLock {
 public:
  TENET_INLINE void lock() noexcept {
    if (is_held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait();
  }
  TENET_INLINE void unlock() noexcept { is_held_.store(false, std::memory_order_release); }

 private:
  [[gnu::cold]] TENET_NOINLINE void wait() noexcept {
    wait_while([this] { return is_held_.exchange(true, std::memory_order_acquire); });
  }

  std::atomic<bool> is_held_{false};
};

/// Lets in any number of threads of one kind at a time, in the order in which they come.
class Gate {
 public:
  void enter(int kind) {
    std::lock_guard const turn{turnstile_};
    if (kind != kind_) wait_while([this] { return inside_ > 0; });
    kind_ = kind;
    ++inside_;
  }
  void leave() { --inside_; }

  /// Keeps all out.
  void lock() {
    turnstile_.lock();
    wait_while([this] { return inside_ > 0; });
  }
  void unlock() { turnstile_.unlock(); }

 private:
  std::mutex turnstile_;
  std::atomic<int> inside_{0};
  int kind_ = 0;
};

namespace process {

struct Locks {
  struct alignas(64) Padded : std::mutex {};

  BriefLock storages[256];
  Gate solvers;        // OpenBLAS has one pool for the process, which a fork takes down
  Padded libraries;    // for the settings of LAPACK and the plans of transforms
  Padded block_cache;  // may be taken under one of those, by an allocation that fails

  [[nodiscard]] BriefLock& of_storage(void const* address) {
    return storages[reinterpret_cast<std::uintptr_t>(address) * 0x9E3779B97F4A7C15U >> 56U];
  }

  void lock_all() {
    solvers.lock();
    libraries.lock();
    for (BriefLock& each : storages) each.lock();
    block_cache.lock();
  }
  void unlock_all() {
    block_cache.unlock();
    for (BriefLock& each : storages) each.unlock();
    libraries.unlock();
    solvers.unlock();
  }
};

TENET_PROCESS_WIDE inline Locks locks;

TENET_PROCESS_WIDE inline int const locks_guarded =
    pthread_atfork([] { locks.lock_all(); }, [] { locks.unlock_all(); }, [] { locks.unlock_all(); });

}  // namespace process
}  // namespace tenet::detail
