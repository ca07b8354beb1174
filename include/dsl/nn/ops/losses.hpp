// Loss functions.
#pragma once
#include "../../ops/index/picking.hpp"
#include "../../ops/pointwise/comparison.hpp"
#include "../../ops/pointwise/selection.hpp"
#include "../../ops/reduce/means.hpp"
#include "../../ops/reduce/softmax.hpp"

namespace tenet {

/// What a loss does with its value for each sample.
enum class LossReduction : std::uint8_t { none, mean, sum };

/// The parameter of `mse_loss`.
struct MseLossOptions {
  LossReduction reduction = LossReduction::mean;
};

/// The parameters of `cross_entropy`.
struct CrossEntropyOptions {
  std::int64_t ignore_index = -100;
  LossReduction reduction = LossReduction::mean;
  double label_smoothing = 0;
};

}  // namespace tenet

namespace tenet::detail::inline TENET_TARGET {

template <Backend B, class Node> auto total(Lazy<Node> const& x) {
  return folded<SumFold, B>(x, plan_reduction("sum", x.leaves, {}, false));
}

struct MseLoss : Operation<MseLoss> {
  static constexpr std::string_view name = "mse_loss";
  static constexpr Signature signature = pointwise(domain::floating);
  static constexpr Use use = Use::computes;
  template <class X, class Target, class Options> struct Shaped : Known<AnyShape> {
    static constexpr Fault fault = InferBroadcast<shape_of<X>, shape_of<Target>>::fault;
  };

  template <ScalarType S, Backend B, class X, class Target>
  HandleOf<S> run(Lazy<X>&& x, Lazy<Target>&& target, MseLossOptions options) const {
    int64_t const count = product(broadcast(name, sizes_of(x.leaves), sizes_of(target.leaves)));
    auto errors = widened(Sub{}.run<S>(std::move(x), std::move(target)));
    if (options.reduction == LossReduction::none) return finish<S, B>(lazily(Square{}, std::move(errors)));
    Reduction const whole = plan_reduction(name, errors.leaves, {}, false);
    return mean_of<MeanOf::squares, S, B>(std::move(errors), whole,
                                          options.reduction == LossReduction::mean ? count : 1);
  }
};

struct LogTotalRow {
  TENET_ON_CALLERS_SIDE
  template <class Row> TENET_LANE void operator()(Row const& row) const {
    auto const parts = LogTotal<typename Row::Value>::of(row);
    row.summarize(parts.top, parts.rest);
  }
};

/// One sample's loss and weight, from its class index.
template <ScalarType S> struct ClassLoss {
  using Real = real_t<S>;
  element_t<S> const *logits, *class_weights;
  int64_t const *targets, *labels;  // the latter are safe to follow
  Real const *log_totals, *spread;  // spread: the sum of all the classes' losses, if there is smoothing
  Real *losses, *weights;
  int64_t classes, ignored;
  Real smoothing;

  TENET_LANE void operator()(int64_t i) const {
    losses[i] = weights[i] = 0;
    if (targets[i] == ignored) return;
    weights[i] = class_weights[labels[i]];
    Real const logit = logits[i * classes + labels[i]];
    losses[i] = weights[i] * (log_totals[2 * i + 1] - (logit - log_totals[2 * i]));
    if (spread != nullptr) losses[i] = (1 - smoothing) * losses[i] + smoothing / static_cast<Real>(classes) * spread[i];
  }
};

template <ScalarType S, Backend B> class CrossEntropyRows {
 public:
  CrossEntropyRows(Handle const& x, Handle const& weight, CrossEntropyOptions const& options)
      : class_dim_{x->rank() > 1 ? 1 : 0}, classes_{x->sizes[class_dim_]}, samples_{x->sizes}, options_{options} {
    samples_.erase(class_dim_);
    if (weight && weight->sizes != Sizes{classes_})
      fail<ShapeError>(name, {"the weight must have shape [", classes_, "], not ", weight->sizes});
    weight_ = weight ? contiguous<B>(weight) : filled<B>(S, {classes_}, x->device, 1);
    logits_ = as_rows(x);
    log_totals_ = Kernels<B>::allocate(C, {product(samples_), 2}, x->device);
    if (x->numel > 0)
      Kernels<B>::template rows<S>(LogTotalRow{}, Rows{logits_, log_totals_, {}, {}, product(samples_), classes_});
  }

  [[nodiscard]] Handle with_probabilities(Handle const& target) const {
    double const smoothing = options_.label_smoothing, floor = smoothing / static_cast<double>(classes_);
    Handle const losses = row_sums((widened(load<S>(as_rows(target))) * (1 - smoothing) + floor) * class_losses());
    return reduced(losses, [&] { return filled<B>(C, {}, losses->device, losses->numel); });
  }

  [[nodiscard]] Handle with_indices(Handle const& given) const {
    if (given->sizes != samples_ && !(class_dim_ == 0 && given->sizes == Sizes{1}))
      fail<ShapeError>(name, {"the class indices must have shape ", samples_, ", not ", given->sizes});
    Handle const target = contiguous<B>(given);
    auto is_ignored = lazily(Eq{}, load<i64>(target), options_.ignore_index);
    Handle const labels = usable_indices<B>(
        name, evaluate<B>(Where{}.run<i64>(std::move(is_ignored), 0, load<i64>(target))), class_dim_, classes_, false);

    Handle const spread = options_.label_smoothing > 0 ? row_sums(class_losses()) : Handle{};
    Handle const losses = Kernels<B>::allocate(C, {target->numel}, target->device),
                 weights = Kernels<B>::allocate(C, losses->sizes, target->device);
    using Real = real_t<S>;
    ClassLoss<S> const loss{logits_->as<element_t<S>>(),
                            weight_->as<element_t<S>>(),
                            target->as<int64_t>(),
                            labels->as<int64_t>(),
                            log_totals_->as<Real>(),
                            spread ? spread->as<Real>() : nullptr,
                            losses->as<Real>(),
                            weights->as<Real>(),
                            classes_,
                            options_.ignore_index,
                            static_cast<Real>(options_.label_smoothing)};
    Kernels<B>::for_each(target->numel, loss, {losses, weights},
                         {logits_, log_totals_, spread, weight_, target, labels});
    return reduced(losses, [&] { return finish<C, B>(total<B>(load<C>(weights))).handle; });
  }

 private:
  static constexpr std::string_view name = "cross_entropy";
  static constexpr ScalarType C = compute_dtype(S);

  [[nodiscard]] Handle as_rows(Handle const& x) const {
    return reshaped<B>(contiguous<B>(restride::movedim(x, {class_dim_}, {-1})), {product(samples_), classes_});
  }
  /// Minus each class's weighted log-probability.
  [[nodiscard]] auto class_losses() const {
    auto top = load<C>(restride::narrow(log_totals_, 1, 0, 1)), rest = load<C>(restride::narrow(log_totals_, 1, 1, 1));
    return (std::move(rest) - (widened(load<S>(logits_)) - std::move(top))) * load<S>(weight_);
  }
  template <class Node> static Handle row_sums(Lazy<Node> const& x) {
    return fold<SumFold, B>(x, plan_reduction(name, x.leaves, {1}, false));
  }

  template <class Divisor> [[nodiscard]] Handle reduced(Handle const& losses, Divisor divisor) const {
    if (options_.reduction == LossReduction::none) return converted<S, C, B>(reshaped<B>(losses, samples_));
    auto const each = load<C>(losses);
    if (options_.reduction == LossReduction::sum) return finish<S, B>(total<B>(each)).handle;
    return mean_of<MeanOf::values, S, B>(each, plan_reduction(name, each.leaves, {}, false), load<C>(divisor())).handle;
  }

  int64_t class_dim_, classes_;
  Sizes samples_;
  CrossEntropyOptions options_;
  Handle weight_, logits_, log_totals_;
};

struct CrossEntropy : Operation<CrossEntropy> {
  static constexpr std::string_view name = "cross_entropy";
  // The target's dtype decides whether it is an index or a value.
  static constexpr Signature signature{.domain = domain::floating, .roles = {Role::value, Role::parameter}};
  template <class X, class Target, class... Rest> struct Shaped : Known<AnyShape> {
    static constexpr Fault fault = IndexLike<Target> || Target::dtype() == X::dtype() ? Fault::none
                                   : FloatingLike<Target>                             ? Fault::dtypes_differ
                                                                                      : Fault::index_dtype;
  };

  template <ScalarType S, Backend B>
  Handle run(Handle const& x, auto const& given, Handle const& weight, CrossEntropyOptions const& options) const {
    return against<S, B>(x, Access::handle(given), weight, options);
  }

  template <ScalarType S, Backend B>
  static Handle against(Handle const& x, Handle const& target, Handle const& weight,
                        CrossEntropyOptions const& options);
};

template <ScalarType S, Backend B>
Handle CrossEntropy::against(Handle const& x, Handle const& target, Handle const& weight,
                             CrossEntropyOptions const& options) {
  if (x->rank() == 0) fail<ShapeError>(name, {"a 0-d input has no dim of classes"});
  if (!(options.label_smoothing >= 0 && options.label_smoothing <= 1))
    fail<ValueError>(name, {"label_smoothing must lie in [0, 1], not ", options.label_smoothing});
  if (target->dtype != S && target->dtype != i64 && target->dtype != i32)
    fail<DtypeError>(name,
                     {"the target must be int32 or int64 classes, or ", S, " probabilities, not ", target->dtype});
  if (target->dtype == S && target->sizes != x->sizes)
    fail<ShapeError>(name, {"the probabilities must have shape ", x->sizes, ", not ", target->sizes});
  CrossEntropyRows<S, B> const rows{x, weight, options};
  if (target->dtype == S) return rows.with_probabilities(target);
  return rows.with_indices(target->dtype == i64 ? target : converted<i64, i32, B>(target));
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The squared differences, by default their mean.
template <detail::TensorArg X, detail::TensorArg Target>
[[nodiscard]] auto mse_loss(X&& x, Target&& target, MseLossOptions options = {}) {
  return detail::dispatch(detail::MseLoss{}, TENET_FORWARD(x), TENET_FORWARD(target), options);
}

/// The loss of logits [N, C, ...] against class indices or probabilities, with an optional weight for each class.
template <detail::TensorArg X, detail::TensorArg Target, detail::OptionalTensorArg W>
[[nodiscard]] auto cross_entropy(X&& logits, Target&& target, W const& weight,
                                 CrossEntropyOptions const& options = {}) {
  return detail::dispatch(detail::CrossEntropy{}, TENET_FORWARD(logits), TENET_FORWARD(target), weight, options);
}
template <detail::TensorArg X, detail::TensorArg Target>
[[nodiscard]] auto cross_entropy(X&& logits, Target&& target, CrossEntropyOptions const& options = {}) {
  return detail::dispatch(detail::CrossEntropy{}, TENET_FORWARD(logits), TENET_FORWARD(target), std::nullopt, options);
}

TENET_USES_UP(cross_entropy)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
