// The instances that the library has for tenet/autograd.hpp.
#pragma once
#include "../backends/cpu/kernels.hpp"
#include "../dsl/autograd/clipping.hpp"
#include "../dsl/autograd/optimizers.hpp"
#include "../dsl/nn/derivatives/attention_backward.hpp"
#include "../dsl/nn/derivatives/losses_backward.hpp"
#include "../dsl/nn/derivatives/norms_backward.hpp"
#include "../dsl/nn/derivatives/windows_backward.hpp"

#ifdef TENET_LINKS_DRIVERS
namespace tenet::detail::inline TENET_TARGET {

TENET_INSTANCE Handle summed_to<f32, CPU>(Handle const&, Sizes const&);
TENET_INSTANCE Handle accumulate_gradient<f32, CPU>(Handle, Handle const&);
TENET_INSTANCE void update_parameter<f32, CPU>(Handle const&, Handle const&, UpdateHistory&, SgdOptions const&);
TENET_INSTANCE void update_parameter<f32, CPU>(Handle const&, Handle const&, UpdateHistory&, AdamWOptions const&);
TENET_INSTANCE void step_leaf<AnyTensor>(VariableState const&, UpdateHistory&, SgdOptions const&);
TENET_INSTANCE void step_leaf<AnyTensor>(VariableState const&, UpdateHistory&, AdamWOptions const&);
TENET_INSTANCE Handle gradient_norm<AnyTensor>(Handle const&, double);
TENET_INSTANCE void scale_gradient<AnyTensor>(Handle const&, double);

TENET_INSTANCE Tensor<f32> class_gradient(Tensor<f32> const&, Tensor<f32> const&, Tensor<i64> const&,
                                          std::nullopt_t const&, ClassShares const&);
TENET_INSTANCE std::array<Tensor<f32>, 3> channel_norm_gradients<f32, CPU>(Handle const&, Handle const&, Handle const&,
                                                                           Handle const&, ChannelSets const&, Wanted);

#define TENET_FLOATING(S)                                                                                     \
  TENET_INSTANCE Handle ViewPlace::added_to<S, CPU>(Handle, Handle) const;                                    \
  TENET_INSTANCE Handle filter_gradient<S, CPU>(ConvPlan const&, Handle const&, Handle const&, Sizes const&); \
  TENET_INSTANCE Handle max_pool_gradient<S, CPU>(Handle const&, Handle const&, Window const&);               \
  TENET_INSTANCE void cpu::norm_gradients<S>(MeasureRow<true> const&, NormGradients const&);                  \
  TENET_INSTANCE void cpu::norm_gradients<S>(MeasureRow<false> const&, NormGradients const&);                 \
  TENET_INSTANCE AttentionGradients cpu::attention_gradients<S>(Attention const&, Layout const&, bool);
TENET_FLOATING(f32)
TENET_FLOATING(f64)
#undef TENET_FLOATING

}  // namespace tenet::detail::inline TENET_TARGET
#endif
