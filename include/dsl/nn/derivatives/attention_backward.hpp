// The derivative of attention.
#pragma once
#include "../../autograd/tape.hpp"
#include "../ops/attention.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Keys or values, of which each head serves several of the query's.
class SharedHeads {
 public:
  SharedHeads(Sizes const& query, Sizes const& shared, AttentionOptions const& options)
      : heads_{ScaledDotProductAttention::heads_of(shared)},
        sharers_{options.enable_gqa && heads_ > 1 ? ScaledDotProductAttention::heads_of(query) / heads_ : 1} {}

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

/// Those of the query, the key, the value and, if it is wanted, the mask, which is absent, boolean or of T's dtype.
template <class T, class Factor>
std::array<T, 4> attention_gradients(T const& grad, Factor const& query, Factor const& key, Factor const& value,
                                     Handle const& mask, bool of_mask, AttentionOptions const& options) {
  if (grad.numel() == 0 || key.size(-2) == 0)
    return {grad.new_zeros({}), grad.new_zeros({}), grad.new_zeros({}), grad.new_zeros({})};
  Sizes const batch = part(grad.sizes(), 0, grad.dim() - 2);
  auto const expanded = [&](Factor const& x) { return restride::expand(Access::handle(x), joined(batch, {-1, -1})); };
  SharedHeads const keys{query.sizes(), key.sizes(), options}, values{query.sizes(), value.sizes(), options};
  Attention job = ScaledDotProductAttention::job_for(expanded(query), key.size(-2), options);
  job.key = expanded(keys.repeat(key));
  job.value = expanded(values.repeat(value));
  if (mask) job.mask = restride::expand(mask, joined(batch, {query.size(-2), key.size(-2)}));
  AttentionGradients const of = Kernels<T::backend()>::template attention_gradients<Factor::dtype()>(
      job, handle_in<Factor::dtype()>(grad), of_mask);
  return {Access::adopt<T>(of.query), keys.gather(Access::adopt<T>(of.key)), values.gather(Access::adopt<T>(of.value)),
          of_mask ? Access::adopt<T>(of.mask) : T{}};
}

template <class OpTape, class Mask>
void derive(ScaledDotProductAttention, OpTape& tape, auto const& q, auto const& k, auto const& v, Mask const& mask,
            AttentionOptions const& options) {
  auto const saved_mask = [&] {
    if constexpr (TensorKind<Mask>) return SavedAsIs<Unshaped<Mask>>{detached(mask)};
    else return std::nullopt;
  }();
  tape.flow_jointly(
      std::tie(q, k, v, mask),
      [options, of_mask = count_requiring_grad(mask) > 0](auto const& grad, auto const& query, auto const& key,
                                                          auto const& value, [[maybe_unused]] auto const& given) {
        Handle added;
        if constexpr (TensorKind<Mask>) added = Access::handle(given);
        if constexpr (TensorKind<Mask> && !MaskLike<Mask>)
          if (added->dtype != boolean)
            added = Access::handle(restored<OpTape::dtype, OpTape::backend, Unshaped<Mask>>(added));
        return attention_gradients(grad, query, key, value, added, of_mask, options);
      },
      tape.template as<OpTape::factor_dtype>(q), tape.template as<OpTape::factor_dtype>(k),
      tape.template as<OpTape::factor_dtype>(v), saved_mask);
}

template <class T, class Mask>
T formula(ScaledDotProductAttention, auto const& y, T const& q, T const& k, T const& v,
          [[maybe_unused]] Mask const& mask, AttentionOptions const& options) {
  constexpr double hidden = -lane::infinity<double>;
  if (y.numel() == 0 || k.size(-2) == 0) return y;
  Attention const job = ScaledDotProductAttention::job_for(Access::handle(q), k.size(-2), options);
  T scores = matmul(q * job.scale, SharedHeads{q.sizes(), k.sizes(), options}.repeat(k).mT());
  if constexpr (JetKind<Mask>) scores = scores + mask;
  else if constexpr (TensorKind<Mask>) scores = where(mask, scores, hidden);
  if (job.causal)
    scores = where(triu(plain(q).template new_ones<boolean>({q.size(-2), k.size(-2)}), job.causal_offset + 1), hidden,
                   scores);
  // A query that sees no key gives no weight to any.
  auto const is_blind = (amax(plain(scores), -1, true) == hidden).eval();
  return matmul(where(is_blind, 0, softmax(where(is_blind, 0, scores), -1)),
                SharedHeads{q.sizes(), v.sizes(), options}.repeat(v));
}

}  // namespace tenet::detail::inline TENET_TARGET
