// The derivatives of the losses that are not written in other ops, and of dropout.
#pragma once
#include "../../autograd/derivatives/reductions.hpp"
#include "../ops/dropout.hpp"
#include "../ops/losses.hpp"

namespace tenet::detail::inline TENET_TARGET {

void derive(MseLoss, auto& tape, auto const& x, auto const& target, MseLossOptions options) {
  auto const gradient = [options](auto const& grad, auto const& own, auto const& other) {
    auto const difference = own - other;
    return difference *
           (grad * (options.reduction == LossReduction::mean ? 2 / static_cast<double>(difference.numel()) : 2)).eval();
  };
  tape.flow(x, gradient, x, target);
  tape.flow(target, gradient, target, x);
}

template <class T> T formula(MseLoss, auto const& /*y*/, T const& x, T const& target, MseLossOptions options) {
  T const errors = square(x - target);
  return options.reduction == LossReduction::none  ? errors
         : options.reduction == LossReduction::sum ? T{sum(errors)}
                                                   : T{mean(errors)};
}

/// A sample's loss is minus the sum, over the classes, of a share times the log-probability.
struct ClassShares {
  CrossEntropyOptions options;
  int64_t class_dim, classes;
  Sizes per_sample, per_class;  // shapes that broadcast against the logits

  ClassShares(Sizes const& logits, CrossEntropyOptions const& given)
      : options{given},
        class_dim{logits.size() > 1 ? 1 : 0},
        classes{logits[class_dim]},
        per_sample{replaced(logits, class_dim, 1)},
        per_class{replaced(Sizes(logits.ssize(), 1), class_dim, classes)} {}

  [[nodiscard]] auto weighted(auto const& x, [[maybe_unused]] auto const& weight) const {
    if constexpr (TensorKind<decltype(weight)>) return x * weight.reshape(per_class);
    else return x;
  }

  [[nodiscard]] auto smoothed(auto const& probabilities) const {
    return probabilities * (1 - options.label_smoothing) + options.label_smoothing / static_cast<double>(classes);
  }

  /// The gradient of each sample's loss; a mean divides by `count()`.
  template <class T, class Count> [[nodiscard]] T of_samples(T const& grad, Count const& count) const {
    if (options.reduction == LossReduction::none) return grad.reshape(per_sample);
    return options.reduction == LossReduction::sum ? grad : T{grad / count()};
  }

  [[nodiscard]] auto of_logits(auto const& logits, auto const& shares) const {
    return -log_softmax_gradient(shares, log_softmax(logits, class_dim), class_dim);
  }
};

template <class OpTape>
void derive_from_probabilities(OpTape& tape, auto const& x, auto const& target, auto const& weight,
                               ClassShares const& by) {
  auto const samples = [count = product(by.per_sample)] { return count; };
  tape.flow(
      x,
      [=](auto const& grad, auto const& logits, auto const& wanted, auto const& weights) {
        return by.of_logits(logits, by.weighted(by.smoothed(wanted), weights)) * by.of_samples(grad, samples);
      },
      x, target, weight);
  tape.flow(
      target,
      [=](auto const& grad, auto const& logits, auto const& weights) {
        return by.weighted(log_softmax(logits, by.class_dim), weights) * by.of_samples(grad, samples) *
               (by.options.label_smoothing - 1);
      },
      x, weight);
}

/// With no weights and no smoothing the gradient is the softmax less 1 at the label, and needs no other large tensor.
template <class T>
T plain_class_gradient(T const& grad, auto const& logits, auto const& labels, auto const& counts,
                       ClassShares const& by) {
  auto result = softmax(logits, by.class_dim);
  if (by.classes > 0) {
    // That difference would cancel, so it is taken as minus the sum of the others.
    // A label is out of range if it is ignored, or if its check was deferred.
    Picks const at_labels = picks_along(Access::handle(result), by.class_dim,
                                        Access::handle(clamp(labels, 0, by.classes - 1)), by.per_sample);
    Kernels<T::backend()>::scatter(at_labels, Access::handle(result.new_zeros({})));
    Kernels<T::backend()>::scatter(at_labels, Access::handle(-sum(result, by.class_dim, true)));
  }
  result.copy_(where(counts, result * by.of_samples(grad, [&] { return sum(counts); }), 0));
  return result;
}

template <class T, class Weights>
T class_gradient(T const& grad, T const& logits, Tensor<i64, T::backend()> const& given, Weights const& weights,
                 ClassShares const& by) {
  auto const labels = given.reshape(by.per_sample);
  auto const counts = (labels != by.options.ignore_index).eval();
  if constexpr (!TensorKind<Weights>)
    if (by.options.label_smoothing == 0) return plain_class_gradient(grad, logits, labels, counts, by);
  auto const classes = Access::adopt<Tensor<i64, T::backend()>>(counting<T::backend()>(by.classes, given.device()));
  auto const hot = ((labels == classes.reshape(by.per_class)) & counts).template to<T::dtype()>().eval();
  auto const scale = by.of_samples(grad, [&] { return sum(by.weighted(hot, weights)); });
  return where(counts, by.of_logits(logits, by.weighted(by.smoothed(hot), weights)) * scale, 0);
}

template <class Target>
void derive(CrossEntropy, auto& tape, auto const& x, Target const& target, auto const& weight,
            CrossEntropyOptions const& options) {
  ClassShares const by{x.sizes(), options};
  if constexpr (!IndexLike<Target>)
    if (is_floating_point(target.dtype())) return derive_from_probabilities(tape, x, target, weight, by);
  if constexpr (!FloatingLike<Target>)
    tape.flow(
        x, [by](auto const&... tensors) { return class_gradient(tensors..., by); }, x, tape.template as<i64>(target),
        weight);
}

template <class T, class Target>
T formula(CrossEntropy, auto const& /*y*/, T const& x, Target const& target, auto const& weight,
          CrossEntropyOptions const& options) {
  ClassShares const by{x.sizes(), options};
  T const logarithms = by.weighted(log_softmax(x, by.class_dim), weight);
  T losses, count = x.new_full({}, product(by.per_sample));
  if constexpr (JetKind<Target>) {
    losses = -sum(logarithms * by.smoothed(target), by.class_dim, true);
  } else {
    Tensor<i64, T::backend()> const given = target.template to<i64>().reshape(by.per_sample);
    auto const counts = (given != options.ignore_index).eval();
    auto const labels = where(counts, given, 0).eval();
    losses = gather(logarithms, by.class_dim, labels);
    if (options.label_smoothing > 0)
      losses = losses * (1 - options.label_smoothing) + mean(logarithms, by.class_dim, true) * options.label_smoothing;
    losses = where(counts, -losses, 0);
    if constexpr (TensorKind<decltype(weight)>) count = sum(where(counts, weight[labels], 0));
    else count = sum(counts).template to<T::dtype()>();
  }
  return options.reduction == LossReduction::none  ? losses
         : options.reduction == LossReduction::sum ? T{sum(losses)}
                                                   : T{sum(losses) / count};
}

void derive(Dropout, auto& tape, auto const& x, double p, Generator* /*generator*/) {
  tape.flow(
      x, [p](auto const& grad, auto const& kept) { return grad * kept * Dropout::scale(p); },
      tape.template result_at<boolean>(1));
}

auto formula(Dropout, auto const& y, auto const& x, double p, Generator* /*generator*/) {
  return x * std::get<1>(y) * Dropout::scale(p);
}

}  // namespace tenet::detail::inline TENET_TARGET
