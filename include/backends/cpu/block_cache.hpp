// Large blocks of host memory are kept for reuse, since fresh pages cost more than most kernels that fill them.
#pragma once
#include <atomic>
#include <bit>
#include <cstdlib>
#include <new>

#include "../../dsl/support/errors.hpp"
#include "../../dsl/support/locks.hpp"
#include "../../dsl/support/pages.hpp"

namespace tenet {
namespace detail {

/// It has no destructor, since static tensors may give blocks back to the end.
class BlockCache {
 public:
  static constexpr int64_t smallest = int64_t{96} << 10;

  struct Block {
    void* start;
    int64_t bytes;
  };

  TENET_ROUTINE Block take(int64_t wanted) {
    // Eight sizes for each power of two let similar requests share blocks, and waste at most an eighth.
    int64_t const step = larger(static_cast<int64_t>(std::bit_floor(to_size(wanted)) / 8), 1);
    int64_t const bytes = wanted > limit() ? wanted : round_up(wanted, step);
    Block const kept = reuse(bytes);
    return kept.start != nullptr ? kept : Block{fresh(bytes), bytes};
  }

  TENET_ROUTINE void give_back(Block block) noexcept {
    std::lock_guard const lock{process::locks.block_cache};
    if (block.bytes > limit_) return discard(block);
    while (held_ + block.bytes > limit_ || count_ == capacity) discard(removed(0));
    blocks_[count_++] = block;
    held_ += block.bytes;
  }

  /// New memory for `std::free`, aligned for any vector.
  TENET_ROUTINE void* fresh(int64_t bytes) {
    bool const huge = bytes >= huge_page;
    void* start = nullptr;
    while (posix_memalign(&start, huge ? huge_page : 64, to_size(bytes)) != 0)
      if (!release()) fail<DeviceError>("allocate", {"out of memory: the host cannot supply ", bytes, " bytes"});
#ifdef __linux__
    if (huge) madvise(start, to_size(bytes), MADV_HUGEPAGE);
#endif
    return start;
  }

  /// Frees the oldest blocks down to `kept` bytes, and returns whether there were any to free.
  TENET_ROUTINE bool release(int64_t kept = 0) noexcept {
    std::lock_guard const lock{process::locks.block_cache};
    bool const has_spare = held_ > kept;
    while (held_ > kept) discard(removed(0));
    return has_spare;
  }

  [[nodiscard]] int64_t held() const { return held_; }
  [[nodiscard]] int64_t limit() const { return limit_.load(std::memory_order_relaxed); }
  void set_limit(int64_t bytes) {
    limit_ = bytes;
    release(bytes);
  }

 private:
  static constexpr int capacity = 64;
  static constexpr int64_t huge_page = int64_t{2} << 20;

  /// A block serves requests down to two thirds of its size.
  static bool serves(int64_t block, int64_t request) { return request <= block && 2 * block < 3 * request; }

  /// The closest fit, and of those the newest, which is the likeliest to be in cache.
  Block reuse(int64_t bytes) {
    std::lock_guard const lock{process::locks.block_cache};
    int best = -1;
    for (int i = 0; i < count_; ++i)
      if (serves(blocks_[i].bytes, bytes) && (best < 0 || blocks_[i].bytes <= blocks_[best].bytes)) best = i;
    if (best >= 0) return removed(best);
    // The new block will stand in for those a little smaller, so a tensor that keeps growing leaves no trail.
    for (int i = count_; i-- > 0;)
      if (serves(bytes, blocks_[i].bytes)) discard(removed(i));
    return {nullptr, 0};
  }

  Block removed(int at) {
    Block const block = blocks_[at];
    for (--count_; at < count_; ++at) blocks_[at] = blocks_[at + 1];
    held_ -= block.bytes;
    return block;
  }

  /// `free` alone would leave the pages resident in the C library's heap.
  static void discard(Block block) {
    drop_pages(block.start, block.bytes);
    std::free(block.start);
  }

  Block blocks_[capacity]{};  // oldest first
  int count_ = 0;
  std::atomic<int64_t> held_{0}, limit_{int64_t{512} << 20};
};

namespace process {
TENET_PROCESS_WIDE inline constinit BlockCache block_cache;
}  // namespace process

/// Once installed, makes a `new` that fails empty the cache and try again, unless the program has a handler of its own.
class ReleaseOnFailure {
 public:
  ReleaseOnFailure() = default;
  ReleaseOnFailure(ReleaseOnFailure const&) = delete;
  ReleaseOnFailure& operator=(ReleaseOnFailure const&) = delete;
  // A plugin must not leave its handler behind.
  ~ReleaseOnFailure() {
    if (std::get_new_handler() == &handler) std::set_new_handler(nullptr);
  }

  void install() {
    if (is_installed_.load(std::memory_order_relaxed) || is_installed_.exchange(true)) return;
    if (std::get_new_handler() == nullptr) std::set_new_handler(&handler);
  }

 private:
  static void handler() {
    if (!process::block_cache.release()) throw std::bad_alloc{};
  }

  std::atomic<bool> is_installed_{false};
};

inline ReleaseOnFailure release_on_failure;

}  // namespace detail

/// The bytes of host memory that no tensor uses and that tenet keeps for later ones.
[[nodiscard]] inline std::int64_t cached_memory() { return detail::process::block_cache.held(); }

/// Gives that memory back to the system.
inline void release_cached_memory() { detail::process::block_cache.release(); }

/// Keeps at most this many bytes from now on; the limit starts at 512 MiB.
inline void set_cached_memory_limit(std::int64_t bytes) {
  if (bytes < 0)
    detail::fail<ValueError>("set_cached_memory_limit", {"the limit must not be negative, but is ", bytes});
  detail::process::block_cache.set_limit(bytes);
}

}  // namespace tenet
