// Host memory for tensors, and for kernels' own use.
#pragma once
#include "../../dsl/storage/handle.hpp"
#include "block_cache.hpp"

namespace tenet::detail {

TENET_ROUTINE BlockCache::Block take_block(int64_t bytes) {
  release_on_failure.install();
  return process::block_cache.take(bytes);
}

struct CachedBlock final : Owner {
  BlockCache::Block block;

  explicit CachedBlock(int64_t bytes) : block{take_block(bytes)} {}
  CachedBlock(CachedBlock const&) = delete;
  CachedBlock& operator=(CachedBlock const&) = delete;
  ~CachedBlock() override { process::block_cache.give_back(block); }
};

TENET_ROUTINE Handle allocate_on_host(ScalarType dtype, Sizes const& sizes) try {
  int64_t const numel = checked_numel("allocate", sizes), bytes = numel * itemsize(dtype);
  if (bytes < BlockCache::smallest) return Handle::with_inline_elements(dtype, sizes, numel);
  auto owner = std::make_unique<CachedBlock>(bytes);
  void* const start = owner->block.start;
  return Handle::on_memory(start, dtype, CPU, sizes, contiguous_strides(sizes), std::move(owner));
} catch (std::bad_alloc const&) {
  // The program may have a new-handler of its own.
  if (!process::block_cache.release()) throw;
  return allocate_on_host(dtype, sizes);
}

/// A thread's spare buffers of one size. They stand in for its stack, which may be as small as 64 KiB.
class SpareBuffers {
 public:
  static constexpr int64_t size = BlockCache::smallest;

  TENET_ROUTINE static void* take() { return own.count > 0 ? own.buffers[--own.count] : first_use(); }

  TENET_ROUTINE static void give_back(void* buffer) noexcept {
    if (own.count < own.room) own.buffers[own.count++] = buffer;
    else std::free(buffer);
  }

 private:
  static constexpr int capacity = 8;

  // Apart from its closer, so that the destructors of static tensors can still run kernels.
  struct List {
    void* buffers[capacity];
    int count, room;
  };
  static inline thread_local List own{{}, 0, capacity};

  struct Closer {
    Closer() = default;
    Closer(Closer const&) = delete;
    Closer& operator=(Closer const&) = delete;
    ~Closer() {
      for (own.room = 0; own.count > 0;) std::free(own.buffers[--own.count]);
    }
  };

  static void* first_use() {
    if (own.room > 0) thread_local Closer const closer;
    return process::block_cache.fresh(size);
  }
};

/// Uninitialised room for a kernel's own use. With no cache it has just the size asked for, which lets a sanitizer see
/// its end.
template <class T> class Scratch {
 public:
  explicit Scratch(int64_t count = 0) {
    if (count > 0) reserve(count);
  }
  Scratch(Scratch const&) = delete;
  Scratch& operator=(Scratch const&) = delete;
  ~Scratch() {
    if (block_.bytes > 0) process::block_cache.give_back(block_);
    else if (block_.start != nullptr) SpareBuffers::give_back(block_.start);
  }

  /// For one that was made empty.
  void reserve(int64_t count) {
    int64_t const wanted = count * bytes_of<T>;
    if (wanted > SpareBuffers::size || process::block_cache.limit() == 0) block_ = take_block(wanted);
    else block_.start = SpareBuffers::take();
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(block_.start); }
  [[nodiscard]] std::byte* bytes() const { return static_cast<std::byte*>(block_.start); }

 private:
  BlockCache::Block block_{nullptr, 0};  // a spare buffer has no size
};

}  // namespace tenet::detail
