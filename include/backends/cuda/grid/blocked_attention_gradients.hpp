// The gradients of attention, from weights that are worked out again a block at a time.
#pragma once
#include "blocked_attention.hpp"
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET::gpu {

/// weight * (pull - mean) * scale, where the mean comes in two parts.
template <class Real> struct BeyondMean {
  template <ScalarType...> static constexpr bool may_fail = false;
  Real scale;
  template <class V> TENET_LANE V apply(V weight, V pull, V rough, V slip) const {
    return weight * (pull - rough - slip) * scale;
  }
};

/// The operands and `grad` have dtype F, and the results its compute dtype.
template <class Gpu, ScalarType F>
AttentionGradients attention_gradients(Attention const& attention, Handle const& grad, bool of_mask) {
  using restride::narrow;
  constexpr ScalarType S = compute_dtype(F);
  auto const as_factor = [](Handle const& x) {
    if constexpr (F == S) {
      return x;
    } else {
      Handle result = Gpu::allocate(F, x->sizes, x->device);
      map<Gpu>(Cast<F, Load<S>>{}, std::array{Leaf::of(x)}, result);
      return result;
    }
  };
  auto const zeros = [&](Sizes const& sizes) {
    Handle result = Gpu::allocate(S, sizes, grad->device);
    fill<Gpu>(result, ElementBytes{});
    return result;
  };
  auto const turned = [](Handle const& x) { return restride::transpose(x, -2, -1); };
  AttentionGradients to{zeros(attention.query->sizes), zeros(attention.key->sizes), zeros(attention.value->sizes),
                        of_mask ? zeros(attention.mask->sizes) : Handle{}};
  by_weights<Gpu, S>(attention, [&](Handle const& weights, int64_t first) {
    int64_t const last = weights->rank() - 1, keys = weights->sizes[last];
    auto const block = [&](Handle const& x) { return narrow(x, -2, first, weights->sizes[last - 1]); };
    auto const seen = [&](Handle const& x) { return narrow(x, -2, 0, keys); };
    Sizes const kept = replaced(weights->sizes, last, 1);
    Handle const pulls = Gpu::allocate(S, weights->sizes, grad->device), none = zeros(kept), rough = zeros(kept),
                 slip = zeros(kept);
    multiply<Gpu>(pulls, block(grad), turned(seen(attention.value)));
    multiply<Gpu>(seen(to.value), turned(as_factor(weights)), block(grad), true);

    Apply<BeyondMean<element_t<S>>, S, Load<S>, Load<S>, Load<S>, Load<S>> node{{1}, {}};
    auto const beyond = [&](Handle const& mean, Handle const& rest) {
      return std::array{Leaf::of(weights), Leaf::of(pulls), Leaf::of(mean), Leaf::of(rest)};
    };
    // Where one weight is nearly 1, its gradient is what the rounding of the mean hides.
    Reduction const rows{weights->sizes, kept, kept, keys, grad->device};
    reduce<Gpu, SumFold>(node, beyond(none, none), rows, rough);
    reduce<Gpu, SumFold>(node, beyond(rough, none), rows, slip);
    if (of_mask) map<Gpu>(node, beyond(rough, slip), narrow(block(to.mask), -1, 0, keys));
    if (to.query->numel == 0) return;
    node.op.scale = static_cast<element_t<S>>(attention.scale);
    map<Gpu>(node, beyond(rough, slip), pulls);
    Handle const of_scores = as_factor(pulls);
    multiply<Gpu>(block(to.query), of_scores, seen(attention.key));
    multiply<Gpu>(seen(to.key), turned(of_scores), block(attention.query), true);
  });
  return to;
}

}  // namespace tenet::detail::inline TENET_TARGET::gpu
