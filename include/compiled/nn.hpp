// The instances that the library has for tenet/nn.hpp.
#pragma once
#include "../backends/cpu/kernels.hpp"
#include "../dsl/nn/ops/attention.hpp"
#include "../dsl/nn/ops/batch_norm.hpp"
#include "../dsl/nn/ops/convolution.hpp"
#include "../dsl/nn/ops/dropout.hpp"
#include "../dsl/nn/ops/group_norm.hpp"
#include "../dsl/nn/ops/losses.hpp"
#include "../dsl/nn/ops/norms.hpp"
#include "../dsl/nn/ops/pooling.hpp"

#ifdef TENET_LINKS_DRIVERS
namespace tenet::detail::inline TENET_TARGET {

#define TENET_FLOATING(S)                                                                                              \
  TENET_INSTANCE Handle ScaledDotProductAttention::attend<S, CPU>(Handle const&, Handle const&, Handle const&, Handle, \
                                                                  AttentionOptions const&);                            \
  TENET_INSTANCE Handle CrossEntropy::against<S, CPU>(Handle const&, Handle const&, Handle const&,                     \
                                                      CrossEntropyOptions const&);                                     \
  TENET_INSTANCE Handle convolved<S, CPU>(ConvPlan const&, Handle const&, Handle const&, Handle const&);               \
  TENET_INSTANCE Handle resampled<S, CPU>(Handle, std::vector<Shares> const&);                                         \
  TENET_INSTANCE HandleOf<S> MaxPool2d::run<S, CPU>(Handle const&, HeightWidth, MaxPool2dOptions const&) const;        \
  TENET_INSTANCE HandleOf<S> AvgPool2d::run<S, CPU>(Handle const&, HeightWidth, AvgPool2dOptions const&) const;        \
  TENET_INSTANCE void cpu::run_rows<S>(NormRow<true> const&, Rows const&);                                             \
  TENET_INSTANCE void cpu::run_rows<S>(NormRow<false> const&, Rows const&);
TENET_FLOATING(f32)
TENET_FLOATING(f64)
#undef TENET_FLOATING
TENET_INSTANCE Handle drawn_kept<CPU>(Layout const&, double, Generator&);
TENET_INSTANCE Handle moments_of<f32, CPU>(Handle const&, ChannelSets const&);
TENET_INSTANCE Handle NormaliseChannels::run<f32, CPU>(Handle const&, Handle const&, Handle const&, Handle const&,
                                                       ChannelSets const&) const;

}  // namespace tenet::detail::inline TENET_TARGET
#endif
