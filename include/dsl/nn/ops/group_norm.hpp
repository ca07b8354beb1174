// A norm of groups of channels within each item.
#pragma once
#include "../../dispatch/composed.hpp"
#include "channel_norms.hpp"

namespace tenet::detail {

struct GroupNormOptions {
  double eps = 1e-5;
};

}  // namespace tenet::detail

namespace tenet::detail::inline TENET_TARGET {

/// `NormaliseChannels` for a backend whose kernel measures each group as it goes. x is contiguous.
struct NormaliseGroups : Operation<NormaliseGroups> {
  static constexpr std::string_view name = "group_norm";
  static constexpr Signature signature{.domain = domain::floating};

  template <ScalarType S, Backend B>
  Handle run(Handle const& x, Handle const& weight, Handle const& bias, ChannelSets const& by) const {
    Handle result = Kernels<B>::allocate(S, x->sizes, x->device);
    if (x->numel > 0)
      Kernels<B>::template normalise_groups<S>(MeasureRow<true>{by.eps, by.count()},
                                               {x, weight ? contiguous<B>(weight) : weight, by.sharers, by.length},
                                               result, bias ? contiguous<B>(bias) : bias);
    return result;
  }
};

struct GroupNorm : Composed<GroupNorm> {
  static constexpr std::string_view name = "group_norm";
  static constexpr Signature signature{.domain = domain::floating};
  template <class X, class... Rest> using Shaped = Known<shape_of<X>>;

  template <class T> T compose(T const& x, int64_t groups, auto const& weight, auto const& bias, double eps) const {
    check_channels(name, x, weight, bias);
    int64_t const channels = x.size(1);
    if (groups <= 0 || channels % groups != 0)
      fail<ShapeError>(name,
                       {"the ", channels, " channels of shape ", x.sizes(), " do not fall into ", groups, " groups"});
    ChannelSets const by{1,        x.size(0) * channels,         product(x.sizes(), 2, x.dim()),
                         channels, larger(channels / groups, 1), eps};
    T const dense = x.contiguous();
    if constexpr (HasNorms<T::backend()>) return NormaliseGroups{}(dense, weight, bias, by);
    else
      return NormaliseChannels{}(dense, weight, bias, moments_of<T::dtype(), T::backend()>(Access::handle(dense), by),
                                 by);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Normalises each group of channels within each item of [N, C, ...], then scales and shifts each channel.
template <detail::TensorArg X, detail::OptionalTensorArg W = std::nullopt_t,
          detail::OptionalTensorArg Bias = std::nullopt_t>
[[nodiscard]] auto group_norm(X const& x, std::int64_t num_groups, W const& weight = std::nullopt,
                              Bias const& bias = std::nullopt, detail::GroupNormOptions options = {}) {
  return detail::dispatch(detail::GroupNorm{}, x, num_groups, weight, bias, options.eps);
}
template <detail::TensorArg X>
[[nodiscard]] auto group_norm(X const& x, std::int64_t num_groups, detail::GroupNormOptions options) {
  return group_norm(x, num_groups, std::nullopt, std::nullopt, options);
}

TENET_USES_UP(group_norm)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
