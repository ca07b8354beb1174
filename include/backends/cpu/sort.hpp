// Stable sorting of unsigned keys.
#pragma once
#include <algorithm>

#include "memory.hpp"
#include "threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Place is as narrow as the row's length allows, since sorting is bound by the bytes that it moves.
template <class Key, class Place> class RowSorter {
 public:
  RowSorter(int64_t length, int64_t wanted)
      : length_{length}, wanted_{wanted}, items_{selects() ? 2 * wanted + 64 : 2 * length} {}

  void operator()(Key const* keys, int64_t* order, int64_t threads) const {
    Item* items = items_.data();
    if (selects()) {
      select(keys);
    } else {
      for (int64_t i = 0; i < length_; ++i) items[i] = {keys[i], static_cast<Place>(i)};
      if (length_ < 16 * bytes_of<Key>) std::sort(items, items + length_);
      else items = radix_sorted(items, items + length_, threads);
    }
    for (int64_t i = 0; i < wanted_; ++i) order[i] = static_cast<int64_t>(items[i].place);
  }

 private:
  struct Item {
    Key key;
    Place place;
    bool operator<(Item const& other) const { return key < other.key || (key == other.key && place < other.place); }
  };

  [[nodiscard]] bool selects() const { return wanted_ * 8 <= length_; }

  /// Collects what beats the worst of the best so far, and thins the collection out whenever it fills up.
  void select(Key const* keys) const {
    Item *const items = items_.data(), *const last_wanted = items + wanted_ - 1, *const full = items + 2 * wanted_ + 64,
                *end = items;
    int64_t i = 0;
    for (; i < length_ && end != full; ++i) *end++ = {keys[i], static_cast<Place>(i)};
    while (i < length_) {
      std::nth_element(items, last_wanted, end);
      end = last_wanted + 1;
      for (Key const bound = last_wanted->key; i < length_ && end != full; ++i)
        if (keys[i] < bound) *end++ = {keys[i], static_cast<Place>(i)};
    }
    std::nth_element(items, last_wanted, end);
    std::sort(items, last_wanted);
  }

  /// Least significant byte first. Each thread counts and then places its own part of the row.
  Item* radix_sorted(Item* from, Item* to, int64_t threads) const {
    SmallVector<std::array<Place, 256>, 2> counts;
    counts.resize_uninitialized(threads);
    auto const for_each_part = [&](auto const& f) {
      parallel_ranges(threads, length_ * 16, [&](int64_t first, int64_t last) {
        for (int64_t part = first; part < last; ++part)
          f(counts[part], from + length_ * part / threads, from + length_ * (part + 1) / threads);
      });
    };
    Key varying = 0;
    for (int64_t i = 1; i < length_; ++i) varying |= from[i].key ^ from[0].key;
    for (unsigned shift = 0; shift < 8 * sizeof(Key); shift += 8) {
      auto const digit = [shift](Key key) { return static_cast<std::uint8_t>(key >> shift); };
      if (digit(varying) == 0) continue;
      for_each_part([digit](auto& count, Item const* item, Item const* end) {
        count = {};
        for (; item != end; ++item) ++count[digit(item->key)];
      });
      Place next = 0;
      for (std::size_t value = 0; value < 256; ++value)
        for (auto& count : counts) next += std::exchange(count[value], next);
      for_each_part([digit, to](auto& start, Item const* item, Item const* end) {
        for (; item != end; ++item) to[start[digit(item->key)]++] = *item;
      });
      std::swap(from, to);
    }
    return from;
  }

  int64_t length_, wanted_;
  Scratch<Item> items_;
};

template <class Key, class Place> void sort_rows(Layout const& order, Layout const& keys) {
  int64_t const length = keys.sizes.back(), wanted = order.sizes.back(), rows = keys.numel / length;
  parallel_ranges(rows, keys.numel * 16 + order.numel * 256, [&](int64_t first, int64_t last) {
    RowSorter<Key, Place> const sorter{length, wanted};
    int64_t const threads = length < 65536 ? 1 : larger(thread_count() / rows, 1);
    for (int64_t row = first; row < last; ++row)
      sorter(keys.as<Key>() + row * length, order.as<int64_t>() + row * wanted, threads);
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
