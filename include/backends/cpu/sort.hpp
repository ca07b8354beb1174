// Stable sorting of unsigned keys, in little more memory than the result's.
#pragma once
#include <algorithm>
#include <bit>
#include <vector>

#include "lanes/simd.hpp"
#include "memory.hpp"
#include "threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// A word holds an element's place, and above that the leading bits of its key, so the result is sorted where it lies.
using Word = std::uint64_t;

/// Sorts words whose lowest `place_bits` already rise, least significant byte first. The spare room is as long.
TENET_DRIVER void sort_words(Word* words, int64_t count, unsigned place_bits, Word* spare) {
  if (count < 48) return std::sort(words, words + count);
  Word varying = 0, *from = words, *to = spare;
  for (int64_t i = 1; i < count; ++i) varying |= words[i] ^ words[0];
  for (unsigned shift = place_bits; shift < 64; shift += 8) {
    auto const digit = [shift](Word word) { return static_cast<std::uint8_t>(word >> shift); };
    if (digit(varying) == 0) continue;
    int64_t starts[256]{}, next = 0;
    for (int64_t i = 0; i < count; ++i) ++starts[digit(from[i])];
    for (int64_t& start : starts) next += std::exchange(start, next);
    for (int64_t i = 0; i < count; ++i) to[starts[digit(from[i])]++] = from[i];
    std::swap(from, to);
  }
  if (from != words) std::copy_n(from, count, words);
}

/// Puts the places of one row of keys in order.
template <class Key> class RowSorter {
 public:
  static constexpr int64_t long_row = 65536;

  RowSorter(Key const* keys, int64_t length, Word* words)
      : keys_{keys}, words_{words}, length_{length}, place_bits_{width_of(to_size(length))}, least_{keys[0]} {
    Key most = least_;
    for (int64_t i = 0; i < length; ++i) {
      least_ = std::min(least_, keys[i]);
      most = std::max(most, keys[i]);
    }
    key_bits_ = width_of(most - least_);
    kept_bits_ = std::min({key_bits_, std::max(place_bits_ + 16, 32U), 64 - place_bits_});
  }

  /// A row that is not long needs as much spare room.
  void run(Word* spare) const {
    if (length_ >= long_row) return run_by_buckets();
    for (int64_t i = 0; i < length_; ++i) words_[i] = word_of(to_size(i), key_bits_ - kept_bits_);
    finish(words_, length_, key_bits_ - kept_bits_, spare);
  }

 private:
  static unsigned width_of(Word value) { return static_cast<unsigned>(std::bit_width(value)); }

  /// Bits that are shifted out at the top are alike in all the words that are sorted together.
  [[nodiscard]] Word word_of(Word place, unsigned dropped) const {
    return Word{keys_[place] - least_} >> dropped << place_bits_ | place;
  }

  /// Sorts words that lack the lowest `dropped` bits of their keys, settles the ties by those, and leaves the places.
  void finish(Word* words, int64_t count, unsigned dropped, Word* spare) const {
    Word const place_mask = (Word{1} << place_bits_) - 1;
    sort_words(words, count, place_bits_, spare);
    for (Word *tie = words, *next = words, *const end = words + count; dropped > 0 && tie != end; tie = next) {
      while (++next != end && (*next ^ *tie) <= place_mask) continue;
      if (next - tie == 1) continue;
      unsigned const still_dropped = dropped - std::min(dropped, kept_bits_);
      for (Word* word = tie; word != next; ++word) *word = word_of(*word & place_mask, still_dropped);
      finish(tie, next - tie, still_dropped, spare);
    }
    for (int64_t i = 0; i < count; ++i) words[i] &= place_mask;
  }

  /// Deals the words into buckets that fit in cache. Each takes whole bins, so that uneven keys still fill them evenly.
  void run_by_buckets() const {
    unsigned const bin_bits = std::min({kept_bits_, place_bits_ - 5, 16U}), bin_shift = key_bits_ - bin_bits;
    int64_t const bins = int64_t{1} << bin_bits, parts = smaller(thread_count(), 16),
                  wanted = larger(length_ / 512, 8192);
    auto const bin_of = [keys = keys_, least = least_, bin_shift](int64_t i) { return (keys[i] - least) >> bin_shift; };
    auto const for_each_part = [&](auto const& f) {
      parallel_ranges(parts, length_ * 16, [&](int64_t first, int64_t last) {
        for (; first < last; ++first) f(first, length_ * first / parts, length_ * (first + 1) / parts);
      });
    };
    std::vector<int64_t> counts(to_size(parts * bins));
    for_each_part([&](int64_t part, int64_t first, int64_t last) {
      for (int64_t* const own = counts.data() + part * bins; first < last; ++first) ++own[bin_of(first)];
    });

    std::vector<std::uint16_t> bucket_of(to_size(bins));
    std::vector<int64_t> edges{0}, starts;  // the latter by bucket, then by part
    int64_t filled = 0;
    for (int64_t bin = 0; bin < bins; ++bin) {
      if (bin == 0 || filled - edges.back() >= wanted) {
        if (bin > 0) edges.push_back(filled);
        starts.resize(starts.size() + to_size(parts));
      }
      bucket_of[to_size(bin)] = static_cast<std::uint16_t>(edges.size() - 1);
      for (int64_t part = 0; part < parts; ++part) {
        starts.end()[part - parts] += counts[to_size(part * bins + bin)];
        filled += counts[to_size(part * bins + bin)];
      }
    }
    edges.push_back(length_);
    for (int64_t next = 0; int64_t& start : starts) next += std::exchange(start, next);

    for_each_part([&](int64_t part, int64_t first, int64_t last) {
      RowSorter const local = *this;
      std::vector<Word*> next;
      for (auto at = to_size(part); at < starts.size(); at += to_size(parts)) next.push_back(words_ + starts[at]);
      for (; first < last; ++first)
        *next[bucket_of[bin_of(first)]]++ = local.word_of(to_size(first), local.key_bits_ - local.kept_bits_);
    });
    parallel_ranges(std::ssize(edges) - 1, length_ * 256, [&](int64_t first, int64_t last) {
      for (auto at = to_size(first); at < to_size(last); ++at) {
        Scratch<Word> const spare{edges[at + 1] - edges[at]};
        finish(words_ + edges[at], edges[at + 1] - edges[at], key_bits_ - kept_bits_, spare.data());
      }
    });
  }

  Key const* keys_;
  Word* words_;
  int64_t length_;
  unsigned place_bits_, key_bits_, kept_bits_;
  Key least_;
};

/// Finds the first few places by collecting what beats the worst of the best so far, and thinning out when full.
template <class Key> class FirstFew {
 public:
  explicit FirstFew(int64_t wanted) : wanted_{wanted}, items_{2 * wanted + 64} {}

  void operator()(Key const* keys, int64_t length, int64_t* order) const {
    Item *const items = items_.data(), *const last_wanted = items + wanted_ - 1, *const full = items + 2 * wanted_ + 64,
                *end = items;
    int64_t i = 0;
    for (; i < length && end != full; ++i) *end++ = {keys[i], i};
    while (i < length) {
      std::nth_element(items, last_wanted, end);
      end = last_wanted + 1;
      for (Key const bound = last_wanted->key; i < length && end != full;) {
        while (i + V::lanes < length && !any_lane(V::load(keys + i) < bound)) i += V::lanes;
        for (int64_t const stop = smaller(i + V::lanes, length); i < stop && end != full; ++i) {
          *end = {keys[i], i};
          end += keys[i] < bound ? 1 : 0;
        }
      }
    }
    std::nth_element(items, last_wanted, end);
    std::sort(items, last_wanted);
    for (i = 0; i < wanted_; ++i) order[i] = items[i].place;
  }

 private:
  using V = Full<scalar_type_of<Key>>;
  struct Item {
    Key key;
    int64_t place;
    bool operator<(Item const& other) const { return key < other.key || (key == other.key && place < other.place); }
  };

  int64_t wanted_;
  Scratch<Item> items_;
};

template <class Key> void sort_rows(Layout const& order, Layout const& keys) {
  int64_t const length = keys.sizes.back(), wanted = order.sizes.back();
  parallel_ranges(keys.numel / length, keys.numel * 32 + order.numel * 256, [&](int64_t first, int64_t last) {
    if (wanted * 8 <= length) {
      FirstFew<Key> const select{wanted};
      for (; first < last; ++first)
        select(keys.as<Key>() + first * length, length, order.as<int64_t>() + first * wanted);
      return;
    }
    Scratch<Word> const spare{length < RowSorter<Key>::long_row ? length : 0}, whole{wanted < length ? length : 0};
    for (; first < last; ++first) {
      Word* const out = order.as<Word>() + first * wanted;
      RowSorter<Key>{keys.as<Key>() + first * length, length, wanted < length ? whole.data() : out}.run(spare.data());
      if (wanted < length) std::copy_n(whole.data(), wanted, out);
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
