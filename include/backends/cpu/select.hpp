// Finding the keys of some ranks without sorting.
#pragma once
#include <algorithm>
#include <bit>

#include "memory.hpp"
#include "threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Quickselect on a copy of one row. Equal keys never lie on both sides of a cut.
template <class Key> class RowSelector {
 public:
  RowSelector(Key const* keys, Key* room, int64_t length) : keys_{keys}, copy_{room}, length_{length} {
    std::copy_n(keys, length, room);
  }

  /// The place of the key that has this rank in stable order.
  int64_t place_of(int64_t rank) {
    if (rank < low_) sort_around(rank, 0, low_);
    else if (rank >= high_) sort_around(rank, high_, length_);
    Key const key = copy_[rank];
    Key const* found = std::find(keys_, keys_ + length_, key);
    for (int64_t equal = rank; equal > low_ && copy_[equal - 1] == key; --equal)
      found = std::find(found + 1, keys_ + length_, key);
    return found - keys_;
  }

 private:
  /// Cuts the range down to a short one that holds the rank, and leaves that sorted. Bad pivots only end the cutting.
  void sort_around(int64_t rank, int64_t low, int64_t high) {
    for (auto cuts = 3 * std::bit_width(to_size(high - low)); high - low > 8 && cuts > 0; --cuts) {
      int64_t const quarter = (high - low) / 4;
      Key const a = copy_[low + quarter], b = copy_[low + 2 * quarter], c = copy_[low + 3 * quarter];
      Key const pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
      int64_t cut = partition(low, high, [pivot](Key key) { return key < pivot; });
      if (cut == low) {
        cut = partition(low, high, [pivot](Key key) { return key == pivot; });
        if (rank < cut) return keep(low, cut);
      }
      (rank < cut ? high : low) = cut;
    }
    std::sort(copy_ + low, copy_ + high);
    keep(low, high);
  }

  void keep(int64_t low, int64_t high) {
    low_ = low;
    high_ = high;
  }

  /// It swaps whatever the answer, since a branch on that could not be predicted.
  int64_t partition(int64_t low, int64_t high, auto goes_first) const {
    Key* cut = copy_ + low;
    TENET_UNROLL_BY_4
    for (Key *next = cut, *const end = copy_ + high; next != end; ++next) {
      Key const key = *next;
      *next = *cut;
      *cut = key;
      cut += goes_first(key) ? 1 : 0;
    }
    return cut - copy_;
  }

  Key const* keys_;
  Key* copy_;
  int64_t length_, low_ = 0, high_ = 0;  // the copy is sorted from `low_` to before `high_`
};

template <class Key> void select_in_rows(Layout const& places, Layout const& keys, Sizes const& ranks) {
  int64_t const length = keys.sizes.back();
  parallel_ranges(keys.numel / length, keys.numel * 128, [&](int64_t first, int64_t last) {
    Scratch<Key> const room{length};
    int64_t* out = places.as<int64_t>() + first * ranks.ssize();
    for (int64_t row = first; row < last; ++row) {
      RowSelector<Key> selector{keys.as<Key>() + row * length, room.data(), length};
      for (int64_t const rank : ranks) *out++ = selector.place_of(rank);
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
