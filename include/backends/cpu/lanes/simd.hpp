// The lanes that CPU kernels run on: SIMD registers, or single values where nvcc, which cannot parse xsimd, compiles.
#pragma once
#include "../../../dsl/expr/folds.hpp"
#ifndef __CUDACC__
// g++ 12.2 takes the undefined registers in its own AVX-512 intrinsics for uninitialised variables (GCC bug 105593).
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include "interleave.hpp"
#include "vector_special.hpp"
#pragma GCC diagnostic pop
#endif

namespace tenet::detail::inline TENET_TARGET::cpu {

/// The lane count of a kernel whose widest type has this many bytes.
constexpr int lanes_for([[maybe_unused]] int widest) {
#ifdef __CUDACC__
  return 1;
#else
  return TENET_REGISTER_BYTES / widest;
#endif
}

template <ScalarType S> using Full = Lanes<S, lanes_for(Load<S>::widest)>;

template <int Distance, class V> TENET_INLINE V swapped(V x) {
  if constexpr (lane::ComplexValued<V>) return {swapped<Distance>(x.re), swapped<Distance>(x.im)};
  else return swap_lanes<Distance>(x);
}

/// Merges all the lanes, and leaves the result in each.
template <int Distance = 1, class Fold, ScalarType S, int N>
TENET_INLINE Partial<Fold, S, N> across_lanes(Partial<Fold, S, N> partial) {
  if constexpr (Distance >= N) return partial;
  else if constexpr (Fold::locates)
    return across_lanes<2 * Distance>(
        partial.merged({swapped<Distance>(partial.value), swapped<Distance>(partial.position)}));
  else return across_lanes<2 * Distance>(partial.merged({swapped<Distance>(partial.value), {}}));
}

/// Every second lane of a followed by b, from lane `First`.
template <int First, class V> TENET_INLINE V alternate(V a, V b) {
  if constexpr (V::lanes == 1) return First == 0 ? a : b;
  else if constexpr (lane::ComplexValued<V>) return {alternate<First>(a.re, b.re), alternate<First>(a.im, b.im)};
  else return alternate_lanes<First>(a, b);
}

/// Merges each pair of neighbours in a followed by b.
template <class Fold, ScalarType S, int N>
TENET_INLINE Partial<Fold, S, N> merged_pairs(Partial<Fold, S, N> const& a, Partial<Fold, S, N> const& b) {
  if constexpr (Fold::locates)
    return Partial<Fold, S, N>{alternate<0>(a.value, b.value), alternate<0>(a.position, b.position)}.merged(
        {alternate<1>(a.value, b.value), alternate<1>(a.position, b.position)});
  else return {Fold::merge(alternate<0>(a.value, b.value), alternate<1>(a.value, b.value)), {}};
}

/// The mask of the first `count` lanes.
template <int N> TENET_INLINE lane::Mask<N> first_lanes(int64_t count) {
  using Counter = element_t<find_dtype(Category::integer, true, N == 1 ? 8 : TENET_REGISTER_BYTES / N)>;
  return lane::Vec<Counter, N>::iota() < count;
}

template <int N> TENET_INLINE lane::Mask<N> lanes_between(int64_t first, int64_t last) {
  return first_lanes<N>(last) & ~first_lanes<N>(first);
}

/// Stores past the caches, to an aligned address, if the lanes fill whole registers.
template <class V, class E> TENET_INLINE void store_past_cache(V values, E* to) {
#ifndef __CUDACC__
  if constexpr (sizeof(E) * V::lanes >= lane::register_bytes) {
    using Words = lane::Batch<std::int32_t>;
    alignas(Words) E held[std::size_t{V::lanes}];
    values.store(held);
    for (std::size_t i = 0; i < sizeof held / 4; i += Words::size)
      Words::load_aligned(reinterpret_cast<std::int32_t const*>(held) + i)
          .store(reinterpret_cast<std::int32_t*>(to) + i, xsimd::stream_mode{});
    return;
  }
#endif
  values.store(to);
}

/// x86 does not order those stores with the ones that tell another thread of them.
inline void finish_stores_past_cache() {
#if defined(__SSE2__) && !defined(__CUDACC__)
  _mm_sfence();
#endif
}

/// One element in all lanes.
template <class V, class E> TENET_INLINE V splat(E const& element) {
  if constexpr (lane::ComplexValued<V>) return {element.real(), element.imag()};
  else return element;
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
