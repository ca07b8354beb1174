// The lanes that CPU kernels run on: SIMD registers, or single values where nvcc, which cannot parse xsimd, compiles.
#pragma once
#include "../../dsl/expr/folds.hpp"
#ifndef __CUDACC__
// g++ 12.2 takes the undefined registers in its own AVX-512 intrinsics for uninitialised variables (GCC bug 105593).
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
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

template <class V> TENET_INLINE auto first_lane(V x) {
  using One = lane::Vec<typename V::value_type, 1>;
  if constexpr (lane::ComplexValued<V>) return lane::Complex<One>{x.re[0], x.im[0]};
  else return One{x[0]};
}

/// The mask of the first `count` lanes.
template <int N> TENET_INLINE lane::Mask<N> first_lanes(int64_t count) {
  using Counter = element_t<find_dtype(Category::integer, true, N == 1 ? 8 : TENET_REGISTER_BYTES / N)>;
  return lane::Vec<Counter, N>::iota() < count;
}

/// One element in all lanes.
template <class V, class E> TENET_INLINE V splat(E const& element) {
  if constexpr (lane::ComplexValued<V>) return {element.real(), element.imag()};
  else return element;
}

/// Loads `count` elements, fewer than a vector; the other lanes repeat the first.
template <class V, class E> TENET_INLINE V load_some(E const* from, int64_t count) {
  E padded[std::size_t{V::lanes}];
  for (int64_t i = 0; i < V::lanes; ++i) padded[i] = from[i < count ? i : 0];
  return V::load(padded);
}

template <class V, class E> TENET_INLINE void store_some(V values, E* to, int64_t count) {
  E padded[std::size_t{V::lanes}];
  values.store(padded);
  TENET_UNROLL
  for (int64_t i = 0; i < V::lanes; ++i)
    if (i < count) to[i] = padded[i];
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
