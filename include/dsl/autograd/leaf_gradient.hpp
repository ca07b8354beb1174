// What a leaf has collected.
#pragma once
#include <cstring>
#include <mutex>

#include "../storage/handle.hpp"

namespace tenet::detail {

/// Threads may run backward into the same leaf, so each call locks.
class LeafGradient {
 public:
  /// Adds a gradient in the compute dtype to a total, which may be absent, and gives a tensor that nothing else holds.
  using Deposit = Handle (*)(Handle total, Handle more);

  explicit LeafGradient(Deposit deposit) : deposit_{deposit} {}

  void add(Handle more) {
    std::lock_guard const lock{mutex_};
    if (is_frozen_) return;
    is_blank_ = false;
    total_ = deposit_(std::move(total_), std::move(more));
  }

  /// The total so far. If there is none, `zeros()` stands in, and counts as one only once it is written to.
  template <class Zeros> Handle get(Zeros const& zeros) {
    std::lock_guard const lock{mutex_};
    if (!total_) {
      total_ = zeros();
      is_blank_ = true;
    }
    return total_;
  }

  /// Calls `f(total)` if there is one. `on_host(total)` gives its elements, for writes through a pointer.
  template <class OnHost, class F> void if_present(OnHost const& on_host, F const& f) {
    std::lock_guard const lock{mutex_};
    if (total_ && (!is_blank_ || total_.is_written() || !is_all_zero(*on_host(total_)))) f(total_);
  }

  void forget() {
    std::lock_guard const lock{mutex_};
    total_ = {};
  }

  /// A frozen leaf keeps what it has, and takes no more.
  void set_frozen(bool frozen) {
    std::lock_guard const lock{mutex_};
    is_frozen_ = frozen;
  }

 private:
  static bool is_all_zero(Layout const& x) {
    return x.numel == 0 || (x.data[0] == std::byte{0} &&
                            std::memcmp(x.data, x.data + 1, to_size(x.numel * itemsize(x.dtype) - 1)) == 0);
  }

  Deposit deposit_;
  std::mutex mutex_;
  Handle total_;
  bool is_blank_ = false, is_frozen_ = false;
};

}  // namespace tenet::detail
