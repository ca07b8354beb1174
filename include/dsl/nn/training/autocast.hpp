// Training with products in bf16 on weights in f32.
#pragma once
#include "../../autograd/variable.hpp"

namespace tenet {
namespace detail::inline TENET_TARGET {

/// A broadcast factor is still held once, and a transposed one stays so.
template <AnyHandle X = Handle> Handle narrowed_to_bf16(X const& x) {
  if (x->rank() >= 2 && x->strides.back() > 1 && x->strides[x->rank() - 2] == 1)
    return restride::transpose(narrowed_to_bf16(restride::transpose(x, -2, -1)), -2, -1);
  Sizes distinct = x->sizes;
  for (int64_t d = 0; d < x->rank() - 2; ++d)
    if (x->strides[d] == 0) distinct[d] = smaller(distinct[d], 1);
  return on_backend("autocast", x->device, [&]<Backend B>() {
    Handle const narrow = converted<bf16, f32, B>(contiguous<B>(x.view(distinct, x->strides)));
    return restride::expand(converted<Kernels<B>::matmul_dtype(bf16), bf16, B>(narrow), x->sizes);
  });
}

}  // namespace detail::inline TENET_TARGET

/// While it lives, this thread's products of f32 Variables round their factors to bf16, and so does their backward.
class AutocastGuard {
 public:
  template <class X = detail::Handle>
  [[nodiscard]] TENET_TAGGED explicit AutocastGuard(bool enabled = true)
      : scope_{detail::process::autocast, enabled ? &detail::narrowed_to_bf16<X> : nullptr} {}

 private:
  detail::Scoped<detail::Narrowing> scope_;
};

}  // namespace tenet
