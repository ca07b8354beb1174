// The few tools that the hand-written loops are made of.
#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/partitioner.h>
#include <xsimd/xsimd.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "harness/trial.hpp"

namespace bench::hand {

using Index = std::int64_t;
using Batch = xsimd::batch<float>;
inline constexpr Index lanes = Batch::size;

inline Batch load(float const* source) { return Batch::load_aligned(source); }

// Writes past the cache, which saves reading a large output before overwriting it.
inline void stream(float* target, Batch const& value) { value.store(target, xsimd::stream_mode{}); }
inline void finish_streaming() { std::atomic_thread_fence(std::memory_order_seq_cst); }

// Calls `body(begin, end)` on each thread's equal share of [0, count), in whole multiples of `step`.
inline void split(Index count, Index step, auto const& body) {
  tbb::parallel_for(
      tbb::blocked_range<Index>{0, count / step},
      [&](tbb::blocked_range<Index> const& share) { body(share.begin() * step, share.end() * step); },
      tbb::static_partitioner{});
}

// Folds `term(i)` over [begin, end) in independent accumulators, which hide the latency of `combine`.
inline Batch fold(Index begin, Index end, float identity, auto const& combine, auto const& term) {
  constexpr Index accumulators = 4;
  std::array<Batch, accumulators> partial{identity, identity, identity, identity};
  for (Index i = begin; i < end; i += accumulators * lanes) {
    for (Index k = 0; k < accumulators; ++k) partial[k] = combine(partial[k], term(i + k * lanes));
  }
  return combine(combine(partial[0], partial[1]), combine(partial[2], partial[3]));
}

// Times `write(out)`, where `out` is one buffer of `count` floats that every call reuses.
template <class Write> Trial into_buffer(Index count, Write write) {
  return make_trial([buffer = allocate_aligned(count * sizeof(float)), count, write] {
    auto* const out = static_cast<float*>(buffer.get());
    write(out);
    return std::span<float const>(out, count);
  });
}

}  // namespace bench::hand
