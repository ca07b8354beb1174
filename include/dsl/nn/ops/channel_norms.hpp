// What `batch_norm` and `group_norm` share: they measure sets of planes, then scale and shift each channel.
#pragma once
#include "../../ops/reduce/sums.hpp"
#include "../../ops/statistics/spread.hpp"
#include "norms.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// A tensor as [outer, planes, length]. The planes take the channels in turn, and each `sharers` neighbours make a set
/// that has one mean and one deviation.
struct ChannelSets {
  int64_t outer, planes, length, channels, sharers;
  double eps;
  bool is_measured = true;  // otherwise the statistics do not depend on the tensor

  [[nodiscard]] TENET_LANE int64_t sets() const { return planes / sharers; }
  [[nodiscard]] TENET_LANE double count() const { return static_cast<double>(outer * sharers * length); }
  [[nodiscard]] Sizes by_plane() const { return {outer, planes, length}; }
};

/// How far a value is from a guess at the mean, and the square of that, as a pair.
struct DistanceAndSquare : Pointwise<DistanceAndSquare> {
  static constexpr std::string_view name = "batch_norm";
  template <class V> TENET_LANE static lane::Complex<V> apply(V x, V guess) {
    return {x - guess, (x - guess) * (x - guess)};
  }
};

struct MomentsFromSums {
  double *means, *deviations;
  double const *guesses, *sums;
  double count;

  TENET_LANE void operator()(int64_t i) const {
    double const miss = sums[2 * i] / count, variance = sums[2 * i + 1] / count - miss * miss;
    means[i] = guesses[i] + miss;
    deviations[i] = variance < 0 ? 0 : std::sqrt(variance);
  }
};

/// The means of the sets, and their deviations without Bessel's correction, as [2, sets].
template <ScalarType S, Backend B> Handle moments_of(Handle const& x, ChannelSets const& by) {
  Handle moments = filled<B>(f64, {2, by.sets()}, x->device, 0);
  if (x->numel == 0) return moments;
  Handle const sets = reshaped<B>(x, {by.outer, by.sets(), by.sharers * by.length});
  auto values = load<S>(sets);
  Reduction const shape = plan_reduction("batch_norm", values.leaves, {0, 2}, false);
  if constexpr (S == f64) {
    Kernels<B>::copy(restride::select(moments, 0, 0), mean_of<MeanOf::values, S, B>(values, shape, shape.count).handle);
    Kernels<B>::copy(restride::select(moments, 0, 1), Deviation::reduce<S, B>(values, shape, {.correction = 0}).handle);
  } else {
    // Any element is near enough to the mean for f64, so one pass does.
    Handle const guesses = converted<f64, S, B>(sets.view({by.sets(), 1}, {sets->strides[1], 1}));
    Handle const sums =
        fold<SumFold, B>(combine<c128>(DistanceAndSquare{}, cast<f64>(std::move(values)), load<f64>(guesses)), shape);
    Kernels<B>::for_each(by.sets(),
                         MomentsFromSums{moments->as<double>(), moments->as<double>() + by.sets(),
                                         guesses->as<double>(), sums->as<double>(), by.count()},
                         {moments}, {guesses, sums});
  }
  return moments;
}

/// What a kernel needs to know of each plane. Its mean is `centre`, which S holds exactly, plus `slip`.
template <ScalarType S> struct PlaneFacts {
  using T = element_t<S>;
  double const* moments;
  T const* weights;  // may be null
  ChannelSets by;

  [[nodiscard]] TENET_LANE T centre(int64_t plane) const { return static_cast<T>(moments[plane / by.sharers]); }
  [[nodiscard]] TENET_LANE double slip(int64_t plane) const { return moments[plane / by.sharers] - centre(plane); }
  [[nodiscard]] TENET_LANE double scale(int64_t plane) const {
    double const deviation = moments[by.sets() + plane / by.sharers];
    if (by.eps < 0) return 1 / std::sqrt(deviation * deviation + by.eps);
    return 1 / hypot(Lanes<f64, 1>{deviation}, Lanes<f64, 1>{std::sqrt(by.eps)}).raw;
  }
  [[nodiscard]] TENET_LANE double weight(int64_t plane) const {
    return weights == nullptr ? 1 : weights[plane % by.channels];
  }
};

/// Fills [3, planes] with the centre, the slope and the offset of each plane.
template <ScalarType S> struct FindPlaneLines {
  using T = element_t<S>;
  T* lines;
  PlaneFacts<S> facts;
  T const* biases;  // may be null

  TENET_LANE void operator()(int64_t plane) const {
    double const slope = facts.scale(plane) * facts.weight(plane),
                 bias = biases == nullptr ? 0 : biases[plane % facts.by.channels];
    lines[plane] = facts.centre(plane);
    lines[facts.by.planes + plane] = static_cast<T>(slope);
    lines[2 * facts.by.planes + plane] = static_cast<T>(bias - facts.slip(plane) * slope);
  }
};

/// A tensor [rows, planes, 1], whose rows broadcast against [outer, planes, length].
template <ScalarType S> struct PerPlane {
  Handle table;
  auto operator[](int64_t row) const { return load<S>(restride::select(table, 0, row)); }
};

/// The weight and the bias are contiguous or absent.
template <ScalarType S, Backend B>
PerPlane<S> plane_lines(Handle const& moments, Handle const& weight, Handle const& bias, ChannelSets const& by) {
  using T = element_t<S>;
  Handle const lines = Kernels<B>::allocate(S, {3, by.planes, 1}, moments->device);
  Kernels<B>::for_each(by.planes,
                       FindPlaneLines<S>{lines->as<T>(),
                                         {moments->as<double>(), weight ? weight->as<T>() : nullptr, by},
                                         bias ? bias->as<T>() : nullptr},
                       {lines}, {moments, weight, bias}, 400);
  return {lines};
}

/// A step of either norm, in a compute dtype. The moments are a tensor that nothing else holds.
struct NormaliseChannels : Operation<NormaliseChannels> {
  static constexpr std::string_view name = "batch_norm";
  static constexpr Signature signature{
      .domain = domain::floating, .roles = {Role::value, Role::value, Role::value, Role::parameter, Role::parameter}};

  template <ScalarType S, Backend B>
  Handle run(Handle const& x, Handle const& weight, Handle const& bias, Handle const& moments,
             ChannelSets const& by) const;
};

template <ScalarType S, Backend B>
Handle NormaliseChannels::run(Handle const& x, Handle const& weight, Handle const& bias, Handle const& moments,
                              ChannelSets const& by) const {
  auto const lines =
      plane_lines<S, B>(moments, weight ? contiguous<B>(weight) : weight, bias ? contiguous<B>(bias) : bias, by);
  return reshaped<B>(evaluate<B>((load<S>(reshaped<B>(x, by.by_plane())) - lines[0]) * lines[1] + lines[2]), x->sizes);
}

/// Checks an input [N, C, ...] and the operands that have an element for each channel.
template <class X, class... Each> void check_channels(std::string_view operation, X const& x, Each const&... operands) {
  if (x.dim() < 2) fail<ShapeError>(operation, {"the input must be [N, C, ...], not ", x.sizes()});
  auto const check = [&]<class T>([[maybe_unused]] T const& operand) {
    if constexpr (TensorKind<T>) {
      check_same_device(operation, *Access::handle(x), *Access::handle(operand));
      if (operand.sizes() != Sizes{x.size(1)})
        fail<ShapeError>(operation, {"an input of shape ", x.sizes(), " needs an element for each of its ", x.size(1),
                                     " channels, not an operand of shape ", operand.sizes()});
    }
  };
  (check(operands), ...);
}

}  // namespace tenet::detail::inline TENET_TARGET
