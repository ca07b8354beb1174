#pragma once
#include "../reduction.hpp"

namespace tenet {

/// The parameters of `scaled_dot_product_attention`.
struct AttentionOptions {
  /// Lets query i see only the keys up to i + causal_offset.
  bool is_causal = false;
  /// The factor of the scores; by default one over the square root of the feature count.
  std::optional<double> scale{};
  /// The number of keys that come before the first query's own, as when decoding over a cache.
  std::int64_t causal_offset = 0;
};

}  // namespace tenet

namespace tenet::detail::inline TENET_TARGET {

struct ScaledDotProductAttention : Operation<ScaledDotProductAttention> {
  static constexpr std::string_view name = "scaled_dot_product_attention";
  // The mask's dtype decides whether it selects or is added.
  static constexpr Signature signature{.domain = domain::floating,
                                       .roles = {Role::value, Role::value, Role::value, Role::parameter}};
  template <class Q, class K, class V, class Mask, class Options>
  struct Shaped : Infer<rules::Attention, shape_of<Q>, shape_of<K>, shape_of<V>> {
    static constexpr Fault fault = [] {
      if constexpr (TypedKind<Mask>)
        if (Mask::dtype() != boolean && Mask::dtype() != Q::dtype())
          return FloatingLike<Mask> ? Fault::dtypes_differ : Fault::mask_dtype;
      return Infer<rules::Attention, shape_of<Q>, shape_of<K>, shape_of<V>>::fault;
    }();
  };

  template <ScalarType S, Backend B, class Mask>
  Handle run(Handle const& query, Handle const& key, Handle const& value, Mask const& mask,
             AttentionOptions const& options) const {
    if constexpr (TensorKind<Mask>) return attend<S, B>(query, key, value, Access::handle(mask), options);
    else return attend<S, B>(query, key, value, {}, options);
  }

  template <ScalarType S, Backend B>
  static Handle attend(Handle const& query, Handle const& key, Handle const& value, Handle mask,
                       AttentionOptions const& options);

 private:
  static Sizes batch_of(Handle const& x) { return part(x->sizes, 0, x->rank() - 2); }
  static int64_t rows_of(Handle const& x) { return x->sizes[x->rank() - 2]; }
};

template <ScalarType S, Backend B>
Handle ScaledDotProductAttention::attend(Handle const& query, Handle const& key, Handle const& value, Handle mask,
                                         AttentionOptions const& options) {
  constexpr ScalarType C = compute_dtype(S);
  Sizes batch = batch_of(query);
  if (query->rank() < 2 || key->rank() < 2 || value->rank() < 2 || query->sizes.back() != key->sizes.back() ||
      rows_of(key) != rows_of(value) || !broadcast_into(batch, batch_of(key)) ||
      !broadcast_into(batch, batch_of(value)))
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

  auto const prepared = [&](Handle const& x) {
    return restride::expand(converted<C, S, B>(x), joined(batch, {-1, -1}));
  };
  double const scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(larger(query->sizes.back(), 1))));
  Handle const result = Kernels<B>::allocate(C, joined(batch, {rows_of(query), value->sizes.back()}), query->device);
  if (rows_of(key) == 0) Kernels<B>::fill_contiguous(result, ElementBytes{});
  else if (result->numel > 0)
    Kernels<B>::template attention<C>(
        result, Attention{prepared(query), prepared(key), prepared(value), mask, scale, options.is_causal,
                          clamped(options.causal_offset, -rows_of(query), rows_of(key))});
  return converted<S, C, B>(result);
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::inline TENET_TARGET {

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

}  // namespace tenet::inline TENET_TARGET
