// Teams: the threads of a block that work on one result.
#pragma once
#include "loops.hpp"

namespace tenet::detail::inline TENET_TARGET::gpu {

/// How a block is divided. A team has `size()` members, which lie `spacing()` threads apart; both are powers of two.
struct Teams {
  int size_bits, spacing_bits;

  static Teams of(int64_t size, int64_t spacing = 1) {
    return {std::countr_zero(to_size(size)), std::countr_zero(to_size(spacing))};
  }

  /// Neighbouring threads, with about four terms for each unless a block is too small for that.
  static Teams for_terms(int64_t terms, int block_threads) {
    return of(smaller(power_of_two_above(ceil_div(terms, 4)), block_threads));
  }

  [[nodiscard]] TENET_LANE int size() const { return 1 << size_bits; }
  [[nodiscard]] TENET_LANE int spacing() const { return 1 << spacing_bits; }
  /// The blocks that hold this many teams.
  [[nodiscard]] int64_t blocks_for(int64_t teams, int block_threads) const {
    return ceil_div(teams, block_threads >> size_bits);
  }

  template <class Thread> [[nodiscard]] TENET_LANE int member(Thread const& thread) const {
    return (thread.index() >> spacing_bits) & (size() - 1);
  }

  /// The number of a thread's team, if its block counts as number `block`.
  template <class Thread> [[nodiscard]] TENET_LANE int64_t team(Thread const& thread, unsigned block) const {
    int const index = thread.index();
    int const within = (index & (spacing() - 1)) | (index >> (spacing_bits + size_bits) << spacing_bits);
    return int64_t{block} * (Thread::block_threads >> size_bits) + within;
  }

  /// Merges the members' partial folds in a fixed tree, and gives each the result.
  template <class Thread, class Part> TENET_LANE Part merged(Thread const& thread, Part part) const {
    TENET_ROLLED
    for (int distance = spacing(); distance < spacing() * size(); distance *= 2)
      part = part.merged(exchanged(thread, part, distance));
    return part;
  }

  /// The value of the thread whose index differs in the bit `distance`.
  template <class Thread, class T> TENET_LANE static T exchanged(Thread const& thread, T const& value, int distance) {
    if (distance < Thread::warp_threads) return thread.shuffle(value, distance);
    T* const slots = thread.template shared<T>();
    slots[thread.index()] = value;
    thread.sync();
    T const other = slots[thread.index() ^ distance];
    thread.sync();
    return other;
  }
};

}  // namespace tenet::detail::inline TENET_TARGET::gpu
