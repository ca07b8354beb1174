// The derivatives of norms, losses and attention.
#pragma once
#include "../../ops/nn/attention.hpp"
#include "../../ops/nn/losses.hpp"
#include "../../ops/nn/norms.hpp"
#include "reductions.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// x times a factor that may be absent.
auto times_if_given(auto const& x, [[maybe_unused]] auto const& factor) {
  if constexpr (TensorKind<decltype(factor)>) return x * factor;
  else return x;
}

/// The factor by which a norm scales each row of x, in a shape that broadcasts against x.
template <bool Centres, ScalarType S, Backend B>
Tensor<S, B> norm_scales(Tensor<S, B> const& x, Sizes const& shape, double eps) {
  Sizes const rows = part(x.sizes(), 0, x.dim() - shape.ssize());
  Tensor<S, B> const parts = x.new_empty({product(rows), 2});
  int64_t const length = product(shape);
  if (x.numel() > 0)
    Kernels<B>::template rows<S>(
        NormRow<Centres, true>{eps, static_cast<double>(length)},
        Rows{Access::handle(x.contiguous()), Access::handle(parts), {}, {}, product(rows), length});
  return (parts.select(1, 0) * parts.select(1, 1)).eval().reshape(joined(rows, Sizes(shape.ssize(), 1)));
}

template <bool Centres, class T, class Factor>
T norm_gradient(T const& grad, T const& x, Factor const& factor, Sizes const& shape, double eps) {
  Sizes dims;
  for (int64_t d = 1; d <= shape.ssize(); ++d) dims.push_back(-d);
  T const unit = Norm<Centres>{}(x, shape, std::nullopt, std::nullopt, eps);
  auto const pull = times_if_given(grad, factor);
  auto const across = pull - unit * mean(pull * unit, dims, true);
  if constexpr (Centres) return (across - mean(pull, dims, true)) * norm_scales<Centres>(x, shape, eps);
  else return across * norm_scales<Centres>(x, shape, eps);
}

template <bool Centres>
void derive(Norm<Centres> op, auto& tape, auto const& x, Sizes const& shape, auto const& weight, auto const& bias,
            double eps) {
  auto const normalised = [=](auto const& in) { return op(in, shape, std::nullopt, std::nullopt, eps); };
  tape.flow(x, [=](auto const&... tensors) { return norm_gradient<Centres>(tensors..., shape, eps); }, x, weight);
  tape.flow(weight, [=](auto const& grad, auto const& in) { return grad * normalised(in); }, x);
  tape.flow(bias, passed_on);
}

void derive(MseLoss, auto& tape, auto const& x, auto const& target, MseLossOptions options) {
  auto const gradient = [options](auto const& grad, auto const& own, auto const& other) {
    auto const difference = own - other;
    return difference *
           (grad * (options.reduction == LossReduction::mean ? 2 / static_cast<double>(difference.numel()) : 2)).eval();
  };
  tape.flow(x, gradient, x, target);
  tape.flow(target, gradient, target, x);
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

template <class Record>
void derive_from_probabilities(Record& tape, auto const& x, auto const& target, auto const& weight,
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
    Picks const at_labels =
        picks_along(Access::handle(result), by.class_dim, Access::handle(labels * counts), by.per_sample);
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

/// Recomputes the weights for a block of queries at a time, so that backward does not hold all the scores either.
template <class T> class AttentionGradients {
 public:
  T query, key, value, mask;

  /// `added` is added to the scores. Its gradient is only worked out if it is wanted.
  AttentionGradients(T const& grad, T const& q, T const& k, T const& v, T const& added, bool wants_mask,
                     AttentionOptions const& options);

  static constexpr double lowest = -lane::infinity<double>;

 private:
  static constexpr int64_t block_scores = int64_t{1} << 21;

  static auto positions(int64_t count, T const& beside) {
    return Access::adopt<Tensor<i64, T::backend()>>(counting<T::backend()>(count, beside.device()));
  }
};

template <class T>
AttentionGradients<T>::AttentionGradients(T const& grad, T const& q, T const& k, T const& v, T const& added,
                                          bool wants_mask, AttentionOptions const& options) {
  Sizes const batch = part(grad.sizes(), 0, grad.dim() - 2);
  int64_t const queries = q.size(-2), keys = k.size(-2);
  auto const zeros_for = [&](T const& x) { return x.new_zeros(joined(batch, {x.size(-2), x.size(-1)})); };
  query = zeros_for(q);
  key = zeros_for(k);
  value = zeros_for(v);
  if (wants_mask) mask = q.new_zeros(joined(batch, {queries, keys}));
  if (keys == 0) return;

  double const scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(larger(q.size(-1), 1))));
  int64_t const ahead = options.is_causal ? clamped(options.causal_offset, -queries, keys) : keys;
  int64_t const step = larger(block_scores / larger(product(batch) * keys, 1), 16);
  T const bias = added.expand(joined(batch, {queries, keys}));
  for (int64_t first = 0; first < queries; first += step) {
    int64_t const rows = smaller(step, queries - first);
    auto const block = [=](T const& x) { return x.narrow(-2, first, rows); };
    auto const is_seen = positions(keys, q) - positions(rows, q).unsqueeze(1) <= first + ahead;
    T const scores = where(is_seen.eval(), matmul(block(q), k.transpose(-2, -1)) * scale + block(bias), lowest);
    T const weights = where(amax(scores, -1, true) == lowest, 0, softmax(scores, -1));
    T const pull = softmax_gradient(matmul(block(grad), v.transpose(-2, -1)), weights, -1);
    block(query) = matmul(pull, k) * scale;
    key += matmul(pull.transpose(-2, -1), block(q)) * scale;
    value += matmul(weights.transpose(-2, -1), block(grad));
    if (wants_mask) block(mask) = pull;
  }
}

/// Keys or values, of which each head serves several of the query's.
class SharedHeads {
 public:
  SharedHeads(Sizes const& query, Sizes const& shared)
      : heads_{ScaledDotProductAttention::heads_of(shared)},
        sharers_{heads_ > 1 ? ScaledDotProductAttention::heads_of(query) / heads_ : 1} {}

  template <class T> [[nodiscard]] T repeat(T const& x) const {
    return sharers_ == 1 ? x : T{x.unsqueeze(-3).expand(grouped(x.sizes())).flatten(-4, -3)};
  }
  template <class T> [[nodiscard]] T gather(T const& grad) const {
    return sharers_ == 1 ? grad : T{sum(grad.reshape(grouped(grad.sizes())), -3)};
  }

 private:
  [[nodiscard]] Sizes grouped(Sizes const& sizes) const {
    return joined(part(sizes, 0, sizes.ssize() - 3), {heads_, sharers_, sizes[sizes.ssize() - 2], sizes.back()});
  }

  int64_t heads_, sharers_;
};

template <class Record, class Mask>
void derive(ScaledDotProductAttention, Record& tape, auto const& q, auto const& k, auto const& v, Mask const& mask,
            AttentionOptions const& options) {
  using Value = typename Record::Value;
  bool selects = false;
  if constexpr (TensorKind<Mask>) selects = mask.dtype() == boolean;
  bool const wants_mask = count_requiring_grad(mask) > 0;
  tape.flow_jointly(
      std::tie(q, k, v, mask),
      [=](auto const& grad, auto const& query, auto const& key, auto const& value, [[maybe_unused]] auto const& given) {
        Value added = query.new_zeros({});
        if constexpr (TensorKind<Mask>)
          added = selects ? Value{where(given != 0, added, AttentionGradients<Value>::lowest)} : given;
        if (!options.enable_gqa) {
          AttentionGradients<Value> const of{grad, query, key, value, added, wants_mask, options};
          return std::tuple{of.query, of.key, of.value, of.mask};
        }
        SharedHeads const keys{query.sizes(), key.sizes()}, values{query.sizes(), value.sizes()};
        AttentionGradients<Value> const of{grad,  query,      keys.repeat(key), values.repeat(value),
                                           added, wants_mask, options};
        return std::tuple{of.query, keys.gather(of.key), values.gather(of.value), of.mask};
      },
      q, k, v, mask);
}

}  // namespace tenet::detail::inline TENET_TARGET
