#pragma once
#include "../../../dsl/support/config.hpp"
#include "../../../dsl/support/integers.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

inline constexpr int64_t cache_line = 64;

/// Asks for memory that is needed soon. The processor's own prefetcher stops at each page, and between short rows.
TENET_INLINE void fetch_ahead(void const* start, int64_t bytes) {
  // The address may lie past the tensor, so it is no pointer's sum.
  auto const address = reinterpret_cast<std::uintptr_t>(start) + static_cast<std::uintptr_t>(bytes);
  __builtin_prefetch(reinterpret_cast<void const*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
}

/// Memory that is read next, and is asked for in shares while there is arithmetic to hide the wait.
struct Upcoming {
  void const* start;
  int64_t at, end, share;  // bytes

  TENET_INLINE void fetch_some() {
    for (int64_t const stop = smaller(at + share, end); at < stop; at += cache_line) fetch_ahead(start, at);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
