// The layers that normalise.
#pragma once
#include "../ops/batch_norm.hpp"
#include "layer.hpp"

namespace tenet::detail {

struct BatchNormSettings {
  double eps = 1e-5;
  std::optional<double> momentum = 0.1;  // without one, all batches count alike
  bool affine = true, track_running_stats = true;
};
struct GroupNormSettings {
  double eps = 1e-5;
  bool affine = true;
};
struct LayerNormSettings {
  double eps = 1e-5;
  bool elementwise_affine = true, bias = true;
};
struct RmsNormSettings {
  std::optional<double> eps{};  // by default the epsilon of the dtype that it computes in
  bool elementwise_affine = true;
};

/// A layer whose weight starts as ones and whose bias as zeros.
template <ScalarType S, Backend B> class NormLayer : public Layer<S, B> {
 public:
  std::optional<Parameter<Tensor<S, B>>> weight, bias;
  TENET_MODULE(weight, bias)

 protected:
  TENET_TAGGED NormLayer(Sizes shape, bool has_weight, bool has_bias) : shape_{std::move(shape)} {
    if (has_weight) weight.emplace(ones<S, B>(shape_));
    if (has_weight && has_bias) bias.emplace(zeros<S, B>(shape_));
  }

  [[nodiscard]] Sizes const& shape() const { return shape_; }

  /// With constants in place of what is absent, one instance of the op serves all options.
  [[nodiscard]] TENET_TAGGED auto scale(auto const& beside) const { return or_constant(weight, beside, 1); }
  [[nodiscard]] TENET_TAGGED auto shift(auto const& beside) const { return or_constant(bias, beside, 0); }

 private:
  template <class Value>
  [[nodiscard]] TENET_TAGGED Value or_constant(auto const& given, Value const& beside, int value) const {
    return given ? Value{*given} : Value{beside.detach().new_full(shape_, value)};
  }

  Sizes shape_;
};

template <bool Centres, ScalarType S, Backend B, auto Features> class RowNormLayer : public NormLayer<S, B> {
 public:
  using Options = std::conditional_t<Centres, LayerNormSettings, RmsNormSettings>;

  template <Integer Count>
  TENET_TAGGED explicit RowNormLayer(Count features, Options const& options = {})
      : RowNormLayer{Sizes{features}, options} {}
  template <IntegerRange R = std::initializer_list<int64_t>>
  TENET_TAGGED explicit RowNormLayer(R const& normalized_shape, Options const& options = {})
      : NormLayer<S, B>{checked(Sizes(normalized_shape)), options.elementwise_affine, has_bias(options)},
        eps_{std::optional<double>{options.eps}.value_or(std::numeric_limits<real_t<S>>::epsilon())} {}
  TENET_TAGGED RowNormLayer(Options const& options = {})
    requires are_given<Features>
      : RowNormLayer{Features, options} {}

  template <TensorKind X> TENET_TAGGED auto operator()(X const& x) const {
    return RowNormLayer::template through<KeepsFeatures<Features>>(x, [this](auto const& in) {
      if constexpr (Centres) return layer_norm(in, this->shape(), this->scale(in), this->shift(in), {.eps = eps_});
      else return rms_norm(in, this->shape(), this->scale(in), {.eps = eps_});
    });
  }

 private:
  static bool has_bias([[maybe_unused]] Options const& options) {
    if constexpr (Centres) return options.bias;
    else return false;
  }

  static Sizes checked(Sizes const& shape) {
    constexpr std::string_view name = Centres ? "LayerNorm" : "RmsNorm";
    if (shape.empty()) fail<ShapeError>(name, {"normalized_shape needs at least one size"});
    layer_size<Features>(name, "the last size", shape.back());
    return shape;
  }

  double eps_;
};

}  // namespace tenet::detail

namespace tenet::nn {

/// `batch_norm` over inputs [N, Channels, ...] of any rank, with its running statistics.
template <ScalarType S, Backend B = CPU, auto Channels = dyn> class BatchNorm : public detail::NormLayer<S, B> {
 public:
  using Options = detail::BatchNormSettings;

  std::optional<Tensor<S, B>> running_mean, running_var;
  std::optional<Tensor<i64, B>> num_batches_tracked;
  bool training = true;
  TENET_MODULE(this->weight, this->bias, running_mean, running_var, num_batches_tracked)

  template <detail::Integer Count>
  TENET_TAGGED explicit BatchNorm(Count num_features, Options const& options = {})
      : detail::NormLayer<S, B>{{detail::layer_size<Channels>("BatchNorm", "num_features",
                                                              detail::AnyInteger{num_features})},
                                options.affine,
                                true},
        options_{options} {
    if (!options.track_running_stats) return;
    running_mean = zeros<S, B>(this->shape());
    running_var = ones<S, B>(this->shape());
    num_batches_tracked = zeros<i64, B>({});
  }
  TENET_TAGGED BatchNorm(Options const& options = {})
    requires detail::are_given<Channels>
      : BatchNorm{Channels, options} {}

  template <detail::TensorKind X> TENET_TAGGED auto operator()(X const& x) const {
    return BatchNorm::template through<detail::KeepsFeatures<Channels, 1>>(x, [this](auto const& in) {
      detail::BatchNormOptions options{
          .training = true, .momentum = options_.momentum.value_or(0), .eps = options_.eps};
      if (!running_mean || !running_var)
        return batch_norm(in, std::nullopt, std::nullopt, this->scale(in), this->shift(in), options);
      options.training = training;
      Tensor<i64, B> count = num_batches_tracked.value_or(Tensor<i64, B>{});
      if (training && !options_.momentum) options.momentum = 1 / static_cast<double>(count.item() + 1);
      auto result = batch_norm(in, *running_mean, *running_var, this->scale(in), this->shift(in), options);
      if (training && !detail::is_repeating()) count += 1;
      return result;
    });
  }

 private:
  Options options_;
};

/// `group_norm` over inputs [N, Channels, ...].
template <ScalarType S, Backend B = CPU, auto Channels = dyn> class GroupNorm : public detail::NormLayer<S, B> {
 public:
  using Options = detail::GroupNormSettings;

  template <detail::Integer Count>
  TENET_TAGGED GroupNorm(std::int64_t num_groups, Count num_channels, Options options = {})
      : detail::NormLayer<S, B>{{detail::layer_size<Channels>("GroupNorm", "num_channels",
                                                              detail::AnyInteger{num_channels})},
                                options.affine,
                                true},
        groups_{detail::layer_size("GroupNorm", "num_groups", num_groups, 1)},
        eps_{options.eps} {
    if (this->shape()[0] % groups_ != 0)
      detail::fail<ValueError>("GroupNorm", {"the ", num_channels, " channels do not fall into ", groups_, " groups"});
  }
  /// For one whose channels are in its type.
  TENET_TAGGED explicit GroupNorm(std::int64_t num_groups, Options options = {})
    requires detail::are_given<Channels>
      : GroupNorm{num_groups, Channels, options} {}

  template <detail::TensorKind X> TENET_TAGGED auto operator()(X const& x) const {
    return GroupNorm::template through<detail::KeepsFeatures<Channels, 1>>(
        x, [this](auto const& in) { return group_norm(in, groups_, this->scale(in), this->shift(in), {.eps = eps_}); });
  }

 private:
  std::int64_t groups_;
  double eps_;
};

/// `layer_norm` over the last dims, the last of which has so many Features.
template <ScalarType S, Backend B = CPU, auto Features = dyn>
using LayerNorm = detail::RowNormLayer<true, S, B, Features>;
/// `rms_norm`, likewise.
template <ScalarType S, Backend B = CPU, auto Features = dyn>
using RmsNorm = detail::RowNormLayer<false, S, B, Features>;

}  // namespace tenet::nn
