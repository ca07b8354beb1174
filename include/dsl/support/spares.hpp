// Blocks that a thread has given back, and can have again without a call or a lock.
#pragma once
#include "config.hpp"

namespace tenet::detail {

/// `Blocks::release(block)` frees one for good. Those of one kind can stand in for each other.
template <class Blocks, int Capacity, int Kinds = 1> class Spares {
 public:
  /// Null if there is none.
  TENET_INLINE static void* take(int kind = 0) noexcept {
    return own.counts[kind] > 0 ? own.blocks[kind][--own.counts[kind]] : nullptr;
  }

  TENET_INLINE static void give_back(void* block, int kind = 0) noexcept {
    if (!try_keep(block, kind)) open_or_release(block, kind);
  }

  /// As that, where it takes no call. It fails until the thread has called `give_back`.
  TENET_INLINE static bool try_keep(void* block, int kind) noexcept {
    int const count = own.counts[kind];
    if (count >= own.room) return false;
    own.blocks[kind][count] = block;
    own.counts[kind] = count + 1;
    return true;
  }

 private:
  // Apart from their closer, so that the destructors of static tensors can still use them.
  struct Lists {
    int counts[static_cast<unsigned>(Kinds)], room;
    bool has_opened;
    void* blocks[static_cast<unsigned>(Kinds)][static_cast<unsigned>(Capacity)];
  };
  static inline thread_local constinit Lists own{};

  struct Closer {
    Closer() { own.room = Capacity; }
    Closer(Closer const&) = delete;
    Closer& operator=(Closer const&) = delete;
    ~Closer() {
      own.room = 0;
      for (int kind = 0; kind < Kinds; ++kind)
        while (void* const block = take(kind)) Blocks::release(block);
    }
  };

  TENET_NOINLINE static void open_or_release(void* block, int kind) noexcept {
    if (!own.has_opened) thread_local Closer const closer;
    own.has_opened = true;
    if (!try_keep(block, kind)) Blocks::release(block);
  }
};

}  // namespace tenet::detail
