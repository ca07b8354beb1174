// A norm of each channel over a batch, and its running statistics.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../../ops/create/philox.hpp"
#include "../../ops/store.hpp"
#include "channel_norms.hpp"

namespace tenet::detail {

struct BatchNormOptions {
  bool training = false;
  double momentum = 0.1, eps = 1e-5;
};

}  // namespace tenet::detail

namespace tenet::detail::inline TENET_TARGET {

template <class Result, class Statistics> struct BatchNormed {
  Result result;
  Statistics running_mean, running_var;
};

/// Gives the running statistics as they are to be afterwards.
struct BatchNorm : Composed<BatchNorm> {
  static constexpr std::string_view name = "batch_norm";
  static constexpr Signature signature{.domain = domain::floating};
  static constexpr Gives gives = Gives::fields;
  template <class X, class... Rest> using Shaped = Known<Types<shape_of<X>, AnyShape, AnyShape>>;
  template <class Result, class Statistics> static auto named(Result result, Statistics mean, Statistics variance) {
    return BatchNormed<Result, Statistics>{result, mean, variance};
  }

  template <class T, class Mean, class Var>
  auto compose(T const& given, Mean const& mean, Var const& variance, auto const& weight, auto const& bias,
               BatchNormOptions const& options) const {
    constexpr ScalarType S = T::dtype();
    constexpr Backend B = T::backend();
    constexpr bool tracks = TensorKind<Mean> && TensorKind<Var>;
    // As in PyTorch, an empty list stands for a batch without items.
    T const x = given.sizes() == Sizes{0} ? given.reshape({0, first_count(mean, weight, bias)}) : given;
    check_channels(name, x, mean, variance, weight, bias);
    if (!(options.eps >= 0)) fail<ValueError>(name, {"eps must not be negative, but is ", options.eps});
    ChannelSets by{x.size(0), x.size(1), product(x.sizes(), 2, x.dim()), x.size(1), 1, options.eps, options.training};
    if (TensorKind<Mean> != TensorKind<Var> || (!tracks && !options.training))
      fail<ValueError>(name, {"needs both running_mean and running_var, unless it is training and has neither"});
    if (options.training && by.count() == 1)
      fail<ValueError>(name, {"training needs more than one value in each channel, not the shape ", x.sizes()});
    Tensor<f64, B> const moments =
        typed<f64, B>(options.training ? moments_of<S, B>(Access::handle(x), by)
                                       : Kernels<B>::allocate(f64, {2, by.planes}, x.device()));
    Tensor<S, B> next_mean, next_variance;
    if constexpr (tracks) {
      if constexpr (RecordedKind<T>)
        if (mean.requires_grad() || variance.requires_grad())
          fail<GradError>(name, {"the running statistics cannot require a gradient; pass their detach()"});
      next_mean = plain(mean);
      next_variance = plain(variance);
      if (!options.training) {
        moments[0] = next_mean.template to<f64>();
        // A stored variance may lie just below zero.
        moments[1] = sqrt(next_variance.template to<f64>() + std::exchange(by.eps, 0));
      } else if (x.numel() > 0) {
        auto const moved = [share = options.momentum](auto const& from, auto const& towards, double factor) {
          return (from.template to<f64>() * (1 - share) + towards * (share * factor)).template to<S>();
        };
        next_mean = moved(next_mean, moments[0], 1);
        next_variance = moved(next_variance, square(moments[1]).eval(), by.count() / (by.count() - 1));
      }
    }
    T const result = NormaliseChannels{}(x, weight, bias, Access::handle(moments), by);
    return std::tuple{given.dim() == 1 ? result.flatten() : result, next_mean, next_variance};
  }

 private:
  /// The elements of the first operand that is a tensor.
  template <class First, class... Rest>
  static int64_t first_count([[maybe_unused]] First const& first, [[maybe_unused]] Rest const&... rest) {
    if constexpr (TensorKind<First>) return first.numel();
    else if constexpr (sizeof...(Rest) > 0) return first_count(rest...);
    else return 0;
  }
};

template <class Running>
void update_running([[maybe_unused]] Running const& running, [[maybe_unused]] auto const& next) {
  if constexpr (is_optional_tensor<Running>) {
    if (running) update_running(*running, next);
  } else if constexpr (TensorKind<Running> && !Stored<Running>) {
    refuse<Fault::read_only, Running>();
  } else if constexpr (TensorArg<Running>) {
    dispatch(Store{{}, BatchNorm::name}, detached(running), detached(next));
  }
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Normalises each channel of [N, C, ...] by the running statistics or, in training, by its own, which then update
/// those.
template <detail::TensorArg X, detail::OptionalTensorArg Mean, detail::OptionalTensorArg Var,
          detail::OptionalTensorArg W, detail::OptionalTensorArg Bias>
[[nodiscard]] auto batch_norm(X const& x, Mean const& running_mean, Var const& running_var, W const& weight,
                              Bias const& bias, detail::BatchNormOptions const& options = {}) {
  auto const outcome = detail::dispatch(detail::BatchNorm{}, x, running_mean, running_var, weight, bias, options);
  if constexpr (detail::PoisonKind<decltype(outcome)>) {
    return outcome;
  } else {
    if (options.training && !detail::is_repeating()) {
      detail::update_running(running_mean, outcome.running_mean);
      detail::update_running(running_var, outcome.running_var);
    }
    return outcome.result;
  }
}
template <detail::TensorArg X, detail::OptionalTensorArg Mean, detail::OptionalTensorArg Var>
[[nodiscard]] auto batch_norm(X const& x, Mean const& running_mean, Var const& running_var,
                              detail::BatchNormOptions const& options = {}) {
  return batch_norm(x, running_mean, running_var, std::nullopt, std::nullopt, options);
}

TENET_USES_UP(batch_norm)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
