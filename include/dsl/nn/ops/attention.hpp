#pragma once
#include <numeric>

#include "../../ops/products/matmul.hpp"
#include "../../ops/reduce/reduction.hpp"

namespace tenet {

/// The parameters of `scaled_dot_product_attention`.
struct AttentionOptions {
  /// Lets query i see only the keys up to i + causal_offset.
  bool is_causal = false;
  /// The factor of the scores; by default one over the square root of the feature count.
  std::optional<double> scale{};
  /// The number of keys that come before the first query's own, as when decoding over a cache.
  std::int64_t causal_offset = 0;
  /// Lets keys and values have fewer heads, in the third dim from the end; neighbouring heads of the query share one.
  bool enable_gqa = false;
};

}  // namespace tenet

namespace tenet::detail::inline TENET_TARGET {

struct ScaledDotProductAttention : Operation<ScaledDotProductAttention> {
  static constexpr bool autocasts = true;
  static constexpr std::string_view name = "scaled_dot_product_attention";
  // The mask's dtype decides whether it selects or is added.
  static constexpr Signature signature = Signature{
      .domain = domain::floating,
      .roles = {Role::value, Role::value, Role::value,
                Role::parameter}}.widening_at(1, 2);
  template <class Q, class K, class V, class Mask, class Options>
  struct Shaped : Infer<rules::Attention, shape_of<Q>, shape_of<K>, shape_of<V>> {
    static constexpr Fault fault = [] {
      if constexpr (TypedKind<Mask>)
        if (Mask::dtype() != boolean && Mask::dtype() != Q::dtype())
          return FloatingLike<Mask> ? Fault::dtypes_differ : Fault::mask_dtype;
      return Infer<rules::Attention, shape_of<Q>, shape_of<K>, shape_of<V>>::fault;
    }();
  };

  template <ScalarType S, Backend B, class K, class V, class Mask>
  Handle run(Handle const& query, K const& key, V const& value, Mask const& mask,
             AttentionOptions const& options) const {
    constexpr ScalarType Key = stored_dtype<K, S>, Value = stored_dtype<V, S>,
                         Cache = read_dtype<B>(Key == Value ? Key : S, Kernels<B>::matmul_dtype(S));
    Handle given;
    if constexpr (TensorKind<Mask>) given = Access::handle(mask);
    return attend<S, B, Cache>(query, converted<Cache, Key, B>(as_stored_handle(key)),
                               converted<Cache, Value, B>(as_stored_handle(value)), given, options);
  }

  template <ScalarType S, Backend B, ScalarType Cache = S>
  static Handle attend(Handle const& query, Handle const& key, Handle const& value, Handle mask,
                       AttentionOptions const& options);

  /// All but the keys, the values and the mask.
  static Attention job_for(Handle const& query, int64_t keys, AttentionOptions const& options) {
    double const scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(larger(query->sizes.back(), 1))));
    return {query, {}, {}, {}, scale, options.is_causal, clamped(options.causal_offset, -rows_of(query), keys)};
  }

  static int64_t heads_of(Sizes const& sizes) { return sizes.size() < 3 ? 1 : sizes[sizes.ssize() - 3]; }

 private:
  static Sizes batch_of(Handle const& x) { return part(x->sizes, 0, x->rank() - 2); }
  static int64_t rows_of(Handle const& x) { return x->sizes[x->rank() - 2]; }

  /// The batch dims of keys or values, as if each head were repeated for the heads of the query that share it.
  static Sizes batch_beside(Handle const& query, Handle const& x, AttentionOptions const& options) {
    int64_t const wanted = heads_of(query->sizes), heads = heads_of(x->sizes);
    if (!options.enable_gqa || heads == 1 || heads == wanted) return batch_of(x);
    if (heads == 0 || wanted % heads != 0)
      fail<ShapeError>(name, {"the ", wanted, " heads of the query ", query->sizes, " are no multiple of the ", heads,
                              " in ", x->sizes});
    return replaced(batch_of(x), x->rank() - 3, wanted);
  }

  /// A view with the heads cut into groups.
  static Handle in_groups(Handle const& x, int64_t groups) {
    Sizes const outer = part(x->sizes, 0, x->rank() - 3);
    return restride::try_reshape(x, joined(outer, {groups, heads_of(x->sizes) / groups, rows_of(x), x->sizes.back()}));
  }

  /// Keys or values for these batch dims, whose last two are the groups and the heads in each.
  template <Backend B> static Handle shared_within(Handle x, Sizes const& batch) {
    int64_t const heads = heads_of(x->sizes), groups = batch[batch.ssize() - 2];
    if (heads != 1 && heads != groups) {  // only if keys and values differ in their heads
      Sizes const outer = part(x->sizes, 0, x->rank() - 3), each{rows_of(x), x->sizes.back()};
      x = restride::expand(restride::unsqueeze(x, -3), joined(joined(outer, {heads, groups / heads}), each));
      x = reshaped<B>(x, joined(joined(outer, {groups}), each));
    }
    return restride::expand(restride::unsqueeze(x, -3), joined(batch, {-1, -1}));
  }

  /// With one query for each head, as in decoding, a group's queries become rows, so that its keys are read once.
  static void join_single_queries(Handle& result, Attention& job) {
    int64_t const seen = job.causal ? clamped(job.causal_offset + 1, 0, rows_of(job.key)) : rows_of(job.key);
    if (rows_of(result) != 1 || seen == 0) return;
    job.causal = false;
    for (Handle* const x : {&result, &job.query, &job.mask})
      if (*x) *x = restride::transpose(*x, -3, -2);
    if (job.mask) job.mask = restride::narrow(job.mask, -1, 0, seen);
    for (Handle* const x : {&job.key, &job.value}) *x = restride::narrow(restride::narrow(*x, -3, 0, 1), -2, 0, seen);
  }
};

template <ScalarType S, Backend B, ScalarType Cache>
Handle ScaledDotProductAttention::attend(Handle const& query, Handle const& key, Handle const& value, Handle mask,
                                         AttentionOptions const& options) {
  constexpr ScalarType C = Kernels<B>::matmul_dtype(S);
  Sizes batch = batch_of(query);
  if (query->rank() < 2 || key->rank() < 2 || value->rank() < 2 || query->sizes.back() != key->sizes.back() ||
      rows_of(key) != rows_of(value) || !broadcast_into(batch, batch_beside(query, key, options)) ||
      !broadcast_into(batch, batch_beside(query, value, options)))
    fail<ShapeError>(name, {"the query ", query->sizes, ", key ", key->sizes, " and value ", value->sizes,
                            " do not fit each other"});
  if (options.causal_offset != 0 && !options.is_causal) fail<ValueError>(name, {"causal_offset needs is_causal"});
  if (mask) {
    if (mask->dtype != boolean && mask->dtype != S)
      fail<DtypeError>(name, {"the mask must be bool or ", S, ", not ", mask->dtype});
    Sizes const scores = joined(batch, {rows_of(query), rows_of(key)});
    check_broadcasts_to(name, mask->sizes, scores);
    mask = restride::expand(mask->dtype == S ? converted<C, S, B>(mask) : mask, scores);
  }

  Handle const result = Kernels<B>::allocate(C, joined(batch, {rows_of(query), value->sizes.back()}), query->device);
  if (rows_of(key) == 0) Kernels<B>::fill_contiguous(result, ElementBytes{});
  if (rows_of(key) == 0 || result->numel == 0) return converted<S, C, B>(result);

  auto const expanded = [&](Handle const& x) { return restride::expand(x, joined(batch, {-1, -1})); };
  Attention job = job_for(expanded(converted<C, S, B>(query)), rows_of(key), options);
  job.mask = mask;
  Handle target = result;
  if (options.enable_gqa && !batch.empty()) {
    int64_t const groups = std::lcm(heads_of(key->sizes), heads_of(value->sizes));
    for (Handle* const x : {&target, &job.query, &job.mask})
      if (*x) *x = in_groups(*x, groups);
    job.key = shared_within<B>(key, batch_of(target));
    job.value = shared_within<B>(value, batch_of(target));
    join_single_queries(target, job);
  } else {
    job.key = expanded(key);
    job.value = expanded(value);
  }
  Kernels<B>::template attention<C, Cache>(target, job);
  return converted<S, C, B>(result);
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// softmax(scale * query @ key.T + mask) @ value; a boolean mask keeps where it is true, and a query that sees no key
/// gives zeros.
template <detail::TensorArg Q, detail::TensorArg K, detail::TensorArg V, detail::OptionalTensorArg Mask>
[[nodiscard]] auto scaled_dot_product_attention(Q&& query, K&& key, V&& value, Mask const& mask,
                                                AttentionOptions const& options = {}) {
  return detail::dispatch(detail::ScaledDotProductAttention{}, TENET_FORWARD(query), TENET_FORWARD(key),
                          TENET_FORWARD(value), mask, options);
}
template <detail::TensorArg Q, detail::TensorArg K, detail::TensorArg V>
[[nodiscard]] auto scaled_dot_product_attention(Q&& query, K&& key, V&& value, AttentionOptions const& options = {}) {
  return detail::dispatch(detail::ScaledDotProductAttention{}, TENET_FORWARD(query), TENET_FORWARD(key),
                          TENET_FORWARD(value), std::nullopt, options);
}

TENET_USES_UP(scaled_dot_product_attention)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
