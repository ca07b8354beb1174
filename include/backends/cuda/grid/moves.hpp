// Kernels that move bytes without reading them as numbers. Each exists once, for all dtypes.
#pragma once
#include "job.hpp"

namespace tenet::detail::inline TENET_TARGET::gpu {

/// Calls `f(Word<bytes>{})`.
template <class F> TENET_LANE void with_word(int bytes, F const& f) {
  switch (bytes) {
    case 1: return f(Word<1>{});
    case 2: return f(Word<2>{});
    case 4: return f(Word<4>{});
    case 8: return f(Word<8>{});
    default: return f(Word<widest_word>{});
  }
}

TENET_LANE void move_word(Address to, Address from, int bytes) {
  with_word(bytes, [=](auto word) { write(to, read<decltype(word)>(from)); });
}

/// Loops over the widest words that the layouts allow, which may hold several elements or part of one.
struct WordLoops {
  Loops loops;
  int bytes;

  /// The first `moved` operands hold the elements; any other stays put within a word. Words must also divide `jump`.
  WordLoops(LoopNest const& nest, int64_t moved, int64_t jump = 0) : loops{Loops::of(nest)} {
    Axis run{nest.itemsizes[0], PerOperand(nest.operands(), 0)};
    std::fill_n(run.strides.begin(), moved, 1);
    if (run.in_groups_of(run.size).strides == loops.axes[0].strides) {
      run.size *= loops.axes[0].size;
      loops.axes.erase(loops.axes.begin());
    }
    loops.axes.insert(loops.axes.begin(), run);
    int64_t bits = widest_word | run.size | jump;
    for (int64_t k = 0; k < moved; ++k) bits |= loops.run_bits(k);
    bytes = static_cast<int>(bits & -bits);
    loops.axes[0] = run.in_groups_of(bytes);
    if (loops.axes[0].size == 1 && loops.axes.size() > 1) loops.axes.erase(loops.axes.begin());
    loops.tile_transposed_operand();
  }
};

struct CopyWord {
  int bytes;
  Indexer<2> indexer;

  TENET_LANE void operator()(int64_t i) const {
    Offsets<2> const at = indexer.locate(i);
    move_word(at[0], at[1], bytes);
  }
};

template <class Gpu> void copy(Handle const& to, Handle const& from) {
  if (to->numel == 0) return;
  if (to->contiguous && from->contiguous && to->numel == from->numel) {
    if (to->data != from->data) Gpu::transfer(to, from, false);
    return;
  }
  LoopNest nest{to->sizes, 2};
  nest.add(*to);
  nest.add(*from);
  nest.simplify();
  WordLoops const words{nest, 2};
  Job<Gpu> job{{to, from}};
  job.for_each(words.loops.count(), CopyWord{words.bytes, job.template indexer<2>(words.loops)});
}

struct FillWord {
  int bytes;
  ElementBytes pattern;  // the element, over and over
  Indexer<1> indexer;

  TENET_LANE void operator()(int64_t i) const {
    Address const to = indexer.locate(i)[0];
    with_word(bytes, [&](auto word) {
#ifdef __CUDA_ARCH__
      word = reinterpret_cast<decltype(word) const*>(pattern.bytes)[to_size(i) % (widest_word / sizeof word)];
#else
      std::memcpy(&word, pattern.bytes + to_size(i) * sizeof word % widest_word, sizeof word);
#endif
      write(to, word);
    });
  }
};

template <class Gpu> void fill(Handle const& to, ElementBytes pattern) {
  if (to->numel == 0) return;
  int64_t const item = itemsize(to->dtype);
  for (int64_t i = item; i < widest_word; ++i) pattern.bytes[i] = pattern.bytes[i - item];
  LoopNest nest{to->sizes, 1};
  nest.add(*to);
  nest.simplify();
  WordLoops const words{nest, 1};
  Job<Gpu> job{{to}};
  job.for_each(words.loops.count(), FillWord{words.bytes, pattern, job.template indexer<1>(words.loops)});
}

}  // namespace tenet::detail::inline TENET_TARGET::gpu
