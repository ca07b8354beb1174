// Chooses how to multiply two stacks of matrices.
#pragma once
#include "../product_terms.hpp"
#include "matvec.hpp"
#include "reduce.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

template <ScalarType S> void multiply(Handle const& to, Handle const& a, Handle const& b) {
  if (to->sizes.back() > 1 && to->sizes[to->rank() - 2] > 1) return multiply_stacks<S>(*to, *a, *b);
  if constexpr (is_floating_point(S))
    if (Matvec<S>::try_multiply(*to, *a, *b)) return;
  // With a vector on either side each element is used once, so there is nothing to pack: it is a fused reduction.
  ProductTerms<S> const terms{to, a, b};
  reduce(fold_kernel<SumFold>(terms.node), terms.leaves, terms.shape, to->data, nullptr);
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
