// The losses that are written in other ops.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../../ops/index/gather_scatter.hpp"
#include "../../ops/pointwise/activation.hpp"
#include "../../ops/pointwise/special.hpp"
#include "../../ops/reduce/sums.hpp"
#include "../../support/choice.hpp"
#include "losses.hpp"

namespace tenet::detail {

struct L1LossOptions {
  LossReduction reduction = LossReduction::mean;
};
struct HuberLossOptions {
  LossReduction reduction = LossReduction::mean;
  double delta = 1;
};
struct NllLossOptions {
  std::int64_t ignore_index = -100;
  LossReduction reduction = LossReduction::mean;
};
struct BinaryCrossEntropyOptions {
  LossReduction reduction = LossReduction::mean;
};
/// As `LossReduction`; `batchmean` divides the sum by the first size, which gives the true divergence.
struct KlDivReduction {
  enum class Value : std::uint8_t { none, mean, sum, batchmean };
  static constexpr std::string_view operation = "kl_div";
  static constexpr std::string_view words[]{"none", "mean", "sum", "batchmean"};
  static constexpr Value from(LossReduction reduction) { return static_cast<Value>(reduction); }
};
struct KlDivOptions {
  Choice<KlDivReduction> reduction = "mean";
  bool log_target = false;
};

}  // namespace tenet::detail

namespace tenet::detail::inline TENET_TARGET {

template <class T> T reduced_loss(auto const& losses, LossReduction reduction) {
  if (reduction == LossReduction::none) return losses;
  return reduction == LossReduction::sum ? T{sum(losses)} : T{mean(losses)};
}

template <class Op> struct ElementLoss : Composed<Op> {
  static constexpr Signature signature{.domain = domain::floating, .promotes = true};
  template <class X, class Target, class... Rest> struct Shaped : Known<AnyShape> {
    static constexpr Fault fault = InferBroadcast<shape_of<X>, shape_of<Target>>::fault;
  };
};

struct L1Loss : ElementLoss<L1Loss> {
  static constexpr std::string_view name = "l1_loss";
  template <class T> T compose(T const& x, T const& target, L1LossOptions options) const {
    broadcast(name, x.sizes(), target.sizes());
    return reduced_loss<T>(abs(x - target), options.reduction);
  }
};

struct Huber : Pointwise<Huber> {
  static constexpr std::string_view name = "huber_loss";
  static constexpr Signature signature = pointwise(domain::floating);
  double delta;
  template <class V> TENET_LANE V apply(V x, V target) const {
    V const distance = fabs(x - target);
    return blend(distance < delta, distance * distance * 0.5, (distance - 0.5 * delta) * delta);
  }
  template <int Operand, class V> TENET_LANE V derivative(Wrt<Operand>, V grad, V x, V target) const {
    return grad * least(greatest(Operand == 0 ? x - target : target - x, V{-delta}), V{delta});
  }
};

struct HuberLoss : ElementLoss<HuberLoss> {
  static constexpr std::string_view name = "huber_loss";
  template <class T> T compose(T const& x, T const& target, HuberLossOptions options) const {
    if (!(options.delta > 0)) fail<ValueError>(name, {"delta must be positive, not ", options.delta});
    return reduced_loss<T>(Huber{{}, options.delta}(x, target), options.reduction);
  }
};

/// As two terms of one sign, so that nothing cancels.
struct LogisticLoss : Pointwise<LogisticLoss> {
  static constexpr std::string_view name = "binary_cross_entropy_with_logits";
  static constexpr Signature signature = pointwise(domain::floating);
  template <class V> TENET_LANE static V softplus(V x) { return blend(x < 0, V{0}, x) + log1p(exp(-fabs(x))); }
  template <class V> TENET_LANE static V apply(V x, V target, V positive) {
    V const near = log1p(exp(-fabs(x)));
    return (V{1} - target) * (greatest(x, V{0}) + near) + positive * target * (greatest(-x, V{0}) + near);
  }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, V x, V target, V positive) {
    V const small = exp(-fabs(x));
    return grad * (((V{1} - target) * blend(x < 0, small, V{1}) - positive * target * blend(x < 0, V{1}, small)) /
                   (small + 1));
  }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V x, Unused, V positive) {
    return grad * ((positive - 1) * softplus(-x) - x);
  }
  template <class V> TENET_LANE static V derivative(Wrt<2>, V grad, V x, V target, Unused) {
    return grad * (target * softplus(-x));
  }
};

struct BinaryCrossEntropyWithLogits : ElementLoss<BinaryCrossEntropyWithLogits> {
  static constexpr std::string_view name = LogisticLoss::name;
  template <class T, class Weight, class Positive>
  T compose(T const& x, T const& target, [[maybe_unused]] Weight const& weight,
            [[maybe_unused]] Positive const& positive, BinaryCrossEntropyOptions options) const {
    if (x.sizes() != target.sizes())
      fail<ShapeError>(name, {"the target must have the input's shape ", x.sizes(), ", not ", target.sizes()});
    if constexpr (TensorKind<Weight>) check_broadcasts_to(name, weight.sizes(), x.sizes());
    if constexpr (TensorKind<Positive>) check_broadcasts_to(name, positive.sizes(), x.sizes());
    auto const losses = [&] {
      if constexpr (TensorKind<Positive>) return LogisticLoss{}(x, target, positive);
      else return LogisticLoss{}(x, target, 1);
    }();
    if constexpr (TensorKind<Weight>) return reduced_loss<T>(losses * weight, options.reduction);
    else return reduced_loss<T>(losses, options.reduction);
  }
};

struct KlDiv : ElementLoss<KlDiv> {
  static constexpr std::string_view name = "kl_div";
  template <class T> T compose(T const& x, T const& target, KlDivOptions options) const {
    broadcast(name, x.sizes(), target.sizes());
    // A class that the target rules out adds nothing, whatever x says of it, so both are taken as certain there.
    auto const is_out =
        ((plain(target) == (options.log_target ? -lane::infinity<double> : 0)) & ~isnan(plain(x))).eval();
    T const wanted = where(is_out, options.log_target ? 0 : 1, target), given = where(is_out, 0, x);
    T const losses = options.log_target ? T{exp(wanted) * (wanted - given)} : T{wanted * (log(wanted) - given)};
    if (options.reduction.value != KlDivReduction::Value::batchmean)
      return reduced_loss<T>(losses, static_cast<LossReduction>(options.reduction.value));
    return sum(losses) / (x.dim() > 0 ? x.size(0) : 1);
  }
};

struct NllLoss : Composed<NllLoss> {
  static constexpr std::string_view name = "nll_loss";
  static constexpr Signature signature{.domain = domain::floating, .roles = {Role::value, Role::index}};

  template <class T, class Weight>
  T compose(T const& x, auto const& target, [[maybe_unused]] Weight const& weight, NllLossOptions options) const {
    if (x.dim() == 0) fail<ShapeError>(name, {"a 0-d input has no dim of classes"});
    int64_t const dim = x.dim() > 1 ? 1 : 0, classes = x.size(dim);
    Sizes samples = x.sizes();
    samples.erase(dim);
    if (target.sizes() != samples && !(dim == 0 && target.sizes() == Sizes{1}))
      fail<ShapeError>(name, {"the class indices must have shape ", samples, ", not ", target.sizes()});
    auto const counts = (target.reshape(samples) != options.ignore_index).eval();
    auto const labels = where(counts, target.reshape(samples), 0).eval();
    usable_indices<T::backend()>(name, Access::handle(labels), dim, classes, false);
    T shares = counts.template to<T::dtype()>();
    if constexpr (TensorKind<Weight>) {
      if (weight.sizes() != Sizes{classes})
        fail<ShapeError>(name, {"the weight must have shape [", classes, "], not ", weight.sizes()});
      shares = where(counts, index_select(weight, 0, labels.flatten()).reshape(samples), 0);
    }
    T losses = where(counts, -gather(x, dim, labels.unsqueeze(dim)).squeeze(dim) * shares, 0);
    if (options.reduction == LossReduction::none) return losses;
    return options.reduction == LossReduction::sum ? T{sum(losses)} : T{sum(losses) / sum(shares)};
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The absolute differences, by default their mean.
template <detail::TensorArg X, detail::TensorArg Target>
[[nodiscard]] auto l1_loss(X const& x, Target const& target, detail::L1LossOptions options = {}) {
  return detail::dispatch(detail::L1Loss{}, x, target, options);
}

/// Half the squared difference within `delta`, and a straight line beyond.
template <detail::TensorArg X, detail::TensorArg Target>
[[nodiscard]] auto huber_loss(X const& x, Target const& target, detail::HuberLossOptions options = {}) {
  return detail::dispatch(detail::HuberLoss{}, x, target, options);
}

/// target * (log(target) - x), for log-probabilities x.
template <detail::TensorArg X, detail::TensorArg Target>
[[nodiscard]] auto kl_div(X const& x, Target const& target, detail::KlDivOptions options = {}) {
  return detail::dispatch(detail::KlDiv{}, x, target, options);
}

/// Minus the log-probability, in [N, C, ...], of each target's class, with an optional weight for each class.
template <detail::TensorArg X, detail::TensorArg Target, detail::OptionalTensorArg W>
[[nodiscard]] auto nll_loss(X const& x, Target const& target, W const& weight, detail::NllLossOptions options = {}) {
  return detail::dispatch(detail::NllLoss{}, x, target, weight, options);
}
template <detail::TensorArg X, detail::TensorArg Target>
[[nodiscard]] auto nll_loss(X const& x, Target const& target, detail::NllLossOptions options = {}) {
  return nll_loss(x, target, std::nullopt, options);
}

/// The cross-entropy of sigmoid(logits) against probabilities; `pos_weight` scales the part for the positive class.
template <detail::TensorArg X, detail::TensorArg Target, detail::OptionalTensorArg W,
          detail::OptionalTensorArg Positive = std::nullopt_t>
[[nodiscard]] auto binary_cross_entropy_with_logits(X const& logits, Target const& target, W const& weight,
                                                    Positive const& pos_weight = std::nullopt,
                                                    detail::BinaryCrossEntropyOptions options = {}) {
  return detail::dispatch(detail::BinaryCrossEntropyWithLogits{}, logits, target, weight, pos_weight, options);
}
template <detail::TensorArg X, detail::TensorArg Target>
[[nodiscard]] auto binary_cross_entropy_with_logits(X const& logits, Target const& target,
                                                    detail::BinaryCrossEntropyOptions options = {}) {
  return binary_cross_entropy_with_logits(logits, target, std::nullopt, std::nullopt, options);
}
template <detail::TensorArg X, detail::TensorArg Target, detail::OptionalTensorArg W>
[[nodiscard]] auto binary_cross_entropy_with_logits(X const& logits, Target const& target, W const& weight,
                                                    detail::BinaryCrossEntropyOptions options) {
  return binary_cross_entropy_with_logits(logits, target, weight, std::nullopt, options);
}

TENET_USES_UP(l1_loss)
TENET_USES_UP(huber_loss)
TENET_USES_UP(kl_div)
TENET_USES_UP(nll_loss)
TENET_USES_UP(binary_cross_entropy_with_logits)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
