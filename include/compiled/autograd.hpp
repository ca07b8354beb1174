// The instances that the library has for tenet/autograd.hpp.
#pragma once
#include "../backends/cpu/kernels.hpp"
#include "../dsl/autograd/optimizers.hpp"

#ifdef TENET_LINKS_DRIVERS
namespace tenet::detail::inline TENET_TARGET {

TENET_INSTANCE Handle summed_to<f32, CPU>(Handle const&, Sizes const&);
TENET_INSTANCE Handle accumulate_gradient<f32, CPU>(Handle, Handle const&);
TENET_INSTANCE void update_parameter<f32, CPU>(Handle const&, Handle const&, UpdateHistory&, SgdOptions const&);
TENET_INSTANCE void update_parameter<f32, CPU>(Handle const&, Handle const&, UpdateHistory&, AdamWOptions const&);

TENET_INSTANCE Tensor<f32> class_gradient(Tensor<f32> const&, Tensor<f32> const&, Tensor<i64> const&,
                                          std::nullopt_t const&, ClassShares const&);
TENET_INSTANCE Tensor<f32> norm_gradient<true>(Tensor<f32> const&, Tensor<f32> const&, Tensor<f32> const&, Sizes const&,
                                               double);
TENET_INSTANCE Tensor<f32> norm_gradient<false>(Tensor<f32> const&, Tensor<f32> const&, Tensor<f32> const&,
                                                Sizes const&, double);
TENET_INSTANCE class AttentionGradients<Tensor<f32>>;

}  // namespace tenet::detail::inline TENET_TARGET
#endif
