// Host memory. Large blocks are kept for reuse, since fresh pages cost more than most kernels that fill them.
#pragma once
#include <bit>
#include <cstdlib>
#include <mutex>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include "../../dsl/storage/handle.hpp"

namespace tenet::detail {

class BlockCache {
 public:
  static constexpr int64_t smallest = int64_t{96} << 10, huge_page = int64_t{2} << 20, capacity = int64_t{512} << 20;

  struct Block {
    void* start;
    int64_t bytes;
  };

  /// Never destroyed, since static tensors may give blocks back to the end.
  static BlockCache& instance() {
    static auto* const cache = new BlockCache;
    return *cache;
  }

  Block take(int64_t wanted) {
    // Eight sizes for each power of two let similar requests share blocks, and waste at most an eighth.
    auto const step = static_cast<int64_t>(std::bit_floor(to_size(wanted)) / 8);
    int64_t const bytes = round_up(wanted, wanted >= 2 * huge_page ? larger(step, huge_page) : step);
    if (void* const kept = reuse(bytes)) return {kept, bytes};
    void* start = fresh(bytes);
    if (start == nullptr) {
      shrink_to(0);
      start = fresh(bytes);
    }
    if (start == nullptr) fail<DeviceError>("allocate", {"out of memory: the host cannot supply ", wanted, " bytes"});
    return {start, bytes};
  }

  void give_back(Block block) noexcept {
    if (block.bytes > capacity) return std::free(block.start);
    std::lock_guard const lock{mutex_};
    while (held_ + block.bytes > capacity || blocks_.ssize() == slots) drop_oldest();
    blocks_.push_back(block);
    held_ += block.bytes;
  }

 private:
  static constexpr int slots = 64;

  static void* fresh(int64_t bytes) {
    bool const huge = bytes % huge_page == 0;
    void* const start = std::aligned_alloc(to_size(huge ? huge_page : Handle::alignment), to_size(bytes));
#ifdef __linux__
    if (huge && start != nullptr) madvise(start, to_size(bytes), MADV_HUGEPAGE);
#endif
    return start;
  }

  // The newest block of a size is the likeliest to be in cache.
  void* reuse(int64_t bytes) {
    std::lock_guard const lock{mutex_};
    for (int64_t i = blocks_.ssize(); i-- > 0;) {
      Block const block = blocks_[i];
      if (block.bytes != bytes) continue;
      blocks_.erase(i);
      held_ -= bytes;
      return block.start;
    }
    return nullptr;
  }

  void shrink_to(int64_t bytes) {
    std::lock_guard const lock{mutex_};
    while (held_ > bytes) drop_oldest();
  }

  void drop_oldest() noexcept {
    std::free(blocks_[0].start);
    held_ -= blocks_[0].bytes;
    blocks_.erase(0);
  }

  std::mutex mutex_;
  SmallVector<Block, slots> blocks_;  // oldest first
  int64_t held_ = 0;
};

struct CachedBlock final : Owner {
  BlockCache::Block block;

  explicit CachedBlock(int64_t bytes) : block{BlockCache::instance().take(bytes)} {}
  CachedBlock(CachedBlock const&) = delete;
  CachedBlock& operator=(CachedBlock const&) = delete;
  ~CachedBlock() override { BlockCache::instance().give_back(block); }
};

TENET_NOINLINE inline Handle allocate_on_host(ScalarType dtype, Sizes const& sizes) {
  int64_t const numel = checked_numel("allocate", sizes), bytes = numel * itemsize(dtype);
  if (bytes < BlockCache::smallest) return Handle::with_inline_elements(dtype, sizes, numel);
  auto owner = std::make_unique<CachedBlock>(bytes);
  void* const start = owner->block.start;
  return Handle::on_memory(start, dtype, CPU, sizes, contiguous_strides(sizes), std::move(owner));
}

/// Uninitialised room for a kernel's own use.
template <class T> class Scratch {
 public:
  explicit Scratch(int64_t count) : bytes_{allocate_on_host(u8, {count * bytes_of<T>})} {}
  [[nodiscard]] T* data() const { return bytes_->as<T>(); }
  [[nodiscard]] std::byte* bytes() const { return bytes_->data; }

 private:
  Handle bytes_;
};

}  // namespace tenet::detail
