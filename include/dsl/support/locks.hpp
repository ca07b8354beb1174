// The locks that unrelated threads share. `fork` waits for them, so that a child never finds one held.
#pragma once
#include <pthread.h>

#include <cstdint>
#include <mutex>

#include "config.hpp"

namespace tenet::detail::process {

struct Locks {
  struct alignas(64) Padded : std::mutex {};

  Padded storages[32];
  Padded libraries;    // for the settings of LAPACK and the plans of FFTW
  Padded block_cache;  // may be taken under one of those, by an allocation that fails

  [[nodiscard]] std::mutex& of_storage(void const* address) {
    return storages[(reinterpret_cast<std::uintptr_t>(address) >> 8U) % std::size(storages)];
  }

  void lock_all() {
    libraries.lock();
    for (std::mutex& each : storages) each.lock();
    block_cache.lock();
  }
  void unlock_all() {
    block_cache.unlock();
    for (std::mutex& each : storages) each.unlock();
    libraries.unlock();
  }
};

TENET_PROCESS_WIDE inline Locks locks;

TENET_PROCESS_WIDE inline int const locks_guarded =
    pthread_atfork([] { locks.lock_all(); }, [] { locks.unlock_all(); }, [] { locks.unlock_all(); });

}  // namespace tenet::detail::process
