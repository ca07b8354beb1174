// The dot product of short vectors, read where they lie.
#pragma once
#include "../../../dsl/storage/handle.hpp"
#include "../lanes/simd.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// The products of `count` values of V from each, which lie so many elements apart, summed lane by lane.
template <class V, class T>
TENET_INLINE V summed_products(T const* a, int64_t a_step, T const* b, int64_t b_step, int64_t count) {
  V sums[4]{0, 0, 0, 0};
  int64_t at_a = 0, at_b = 0;
  auto const add = [&](V& sum) TENET_INLINE_LAMBDA {
    sum = multiply_add(V::load(a + at_a), V::load(b + at_b), sum);
    at_a += a_step;
    at_b += b_step;
  };
  for (int64_t left = count >> 2; left > 0; --left) add(sums[0]), add(sums[1]), add(sums[2]), add(sums[3]);
  if ((count & 2) != 0) add(sums[0]), add(sums[1]);
  if ((count & 1) != 0) add(sums[2]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Gives no handle if the vectors are so long that a sum would have more terms than one in the microkernel.
template <ScalarType S> Handle try_short_dot(Layout const& a, Layout const& b) {
  using T = element_t<S>;
  using V = Full<S>;
  constexpr int64_t most_steps = 1024, n = V::lanes;
  int64_t const count = a.numel;
  bool const by_vectors = a.contiguous && b.contiguous && count >= n;
  if (count > (by_vectors ? most_steps * n : most_steps)) return {};
  T const *const x = a.as<T>(), *const y = b.as<T>();
  Handle result = Handle::with_inline_elements(S, {}, 1, shape_key(nullptr, 0, CPU));
  if (!by_vectors) {
    summed_products<Lanes<S, 1>>(x, a.strides[0], y, b.strides[0], count).store(result->as<T>());
    return result;
  }
  // The last vector overlaps the one before.
  int64_t const before = (count - 1) / n;
  auto const last = [&, done = first_lanes<V::lanes>((before + 1) * n - count)](T const* from)
                        TENET_INLINE_LAMBDA { return blend(done, V{0}, V::load(from + count - n)); };
  V const total = across_lanes(Partial<SumFold, S, V::lanes>{
                                   multiply_add(last(x), last(y), summed_products<V>(x, n, y, n, before)), {}})
                      .value;
  if constexpr (is_complex(S)) *result->as<T>() = {total.re[0], total.im[0]};
  else *result->as<T>() = total[0];
  return result;
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
