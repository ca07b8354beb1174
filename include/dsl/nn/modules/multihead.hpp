// Attention with its projections.
#pragma once
#include "linear.hpp"

namespace tenet::detail {

struct MultiheadSettings {
  double dropout = 0;
  bool bias = true;
  std::optional<int64_t> kdim{}, vdim{};
  bool batch_first = false;
};
struct MultiheadCall {
  bool is_causal = false;
};

}  // namespace tenet::detail

namespace tenet::nn {

/// Projects queries, keys and values into several heads, attends in each, and projects the results back.
template <ScalarType S, Backend B = CPU, auto Features = dyn> class MultiheadAttention : public detail::Layer<S, B> {
 public:
  using Options = detail::MultiheadSettings;

  // The first stands for the next three, unless `kdim` or `vdim` differs from the query's features.
  std::optional<Parameter<Tensor<S, B>>> in_proj_weight, q_proj_weight, k_proj_weight, v_proj_weight, in_proj_bias;
  Linear<S, B> out_proj;
  bool training = true;
  TENET_MODULE(in_proj_weight, q_proj_weight, k_proj_weight, v_proj_weight, in_proj_bias, out_proj)

  template <detail::Integer Count>
  TENET_TAGGED MultiheadAttention(std::int64_t embed_dim, Count num_heads, Options const& options = {})
      : out_proj{detail::layer_size<Features>(name, "embed_dim", embed_dim, 1), embed_dim, {.bias = options.bias}},
        features_{embed_dim, options.kdim.value_or(embed_dim), options.vdim.value_or(embed_dim)},
        heads_{detail::layer_size(name, "num_heads", detail::AnyInteger{num_heads}, 1)},
        options_{options} {
    if (embed_dim % heads_ != 0)
      detail::fail<ValueError>(name, {"embed_dim (", embed_dim, ") does not fall into ", heads_, " heads"});
    detail::Dropout::check(options.dropout);
    auto const xavier = [](std::int64_t rows, std::int64_t columns) {
      return MultiheadAttention::uniform({rows, columns}, std::sqrt(6 / static_cast<double>(rows + columns)));
    };
    if (features_ == Sizes(3, embed_dim)) {
      in_proj_weight.emplace(xavier(3 * embed_dim, embed_dim));
    } else {
      q_proj_weight.emplace(xavier(embed_dim, embed_dim));
      k_proj_weight.emplace(xavier(embed_dim, features_[1]));
      v_proj_weight.emplace(xavier(embed_dim, features_[2]));
    }
    if (options.bias) in_proj_bias.emplace(zeros<S, B>({3 * embed_dim}));
    if (out_proj.bias) out_proj.bias->detach().fill_(0);
  }
  /// For one whose features are in its type.
  TENET_TAGGED explicit MultiheadAttention(std::int64_t num_heads, Options const& options = {})
    requires detail::are_given<Features>
      : MultiheadAttention{Features, num_heads, options} {}

  /// A boolean mask hides the keys where it is true, as in PyTorch's layer; a floating one is added to the scores.
  template <detail::TensorKind Q, detail::TensorKind K, detail::TensorKind V, detail::OptionalTensorArg Padding,
            detail::OptionalTensorArg Mask = std::nullopt_t>
  TENET_TAGGED auto operator()(Q const& query, K const& key, V const& value, Padding const& key_padding_mask,
                               Mask const& attn_mask = std::nullopt, detail::MultiheadCall call = {}) const {
    using Value = typename MultiheadAttention::template ValueFor<Q, K, V, Padding, Mask>;
    return MultiheadAttention::template through<detail::KeepsFeatures<Features>>(query, [&](Value const& queries) {
      auto const other = [&](auto const& x) -> Value {
        if (static_cast<void const*>(&x) == &query) return queries;
        return MultiheadAttention::template through<detail::KeepsFeatures<dyn>>(x, std::identity{});
      };
      return attend<Value>({queries, other(key), other(value)}, added<Value>(key_padding_mask), added<Value>(attn_mask),
                           call.is_causal);
    });
  }
  template <detail::TensorKind Q, detail::TensorKind K, detail::TensorKind V>
  TENET_TAGGED auto operator()(Q const& query, K const& key, V const& value, detail::MultiheadCall call = {}) const {
    return (*this)(query, key, value, std::nullopt, std::nullopt, call);
  }
  template <detail::TensorKind Q, detail::TensorKind K, detail::TensorKind V, detail::OptionalTensorArg Padding>
  TENET_TAGGED auto operator()(Q const& query, K const& key, V const& value, Padding const& key_padding_mask,
                               detail::MultiheadCall call) const {
    return (*this)(query, key, value, key_padding_mask, std::nullopt, call);
  }

 private:
  using Held = std::optional<Variable<Tensor<S, B>>>;
  static constexpr std::string_view name = "MultiheadAttention";
  static constexpr double hidden = -detail::lane::infinity<double>;

  template <class Value, class Mask> TENET_TAGGED static std::optional<Value> added([[maybe_unused]] Mask const& mask) {
    if constexpr (detail::is_optional_tensor<Mask>) return mask ? added<Value>(*mask) : std::nullopt;
    else if constexpr (!detail::TensorKind<Mask>) return {};
    else if constexpr (MaskLike<Mask>) return Value{where(detail::detached(mask), hidden, 0.0).template to<S>()};
    else if constexpr (detail::ErasedKind<detail::Detached<Mask>>)
      return mask.dtype() == boolean ? added<Value>(mask.template as<boolean, B>()) : Value{mask.template as<S, B>()};
    else return Value{MultiheadAttention::template through<detail::KeepsFeatures<dyn>>(mask, std::identity{})};
  }

  /// Each as [batch, head, position, feature].
  template <class Value>
  [[nodiscard]] TENET_TAGGED std::array<Value, 3> projected(std::array<Value, 3> const& given) const {
    std::int64_t const width = features_[0];
    bool const is_self = in_proj_weight && detail::Access::inside(given[0]) == detail::Access::inside(given[1]) &&
                         detail::Access::inside(given[0]) == detail::Access::inside(given[2]);
    auto const third = [&](Held const& all, std::int64_t i) {
      return all ? Held{all->narrow(0, i * width, width)} : all;
    };
    Held const joint = MultiheadAttention::plain(in_proj_weight), biases = MultiheadAttention::plain(in_proj_bias);
    std::array const apart{&q_proj_weight, &k_proj_weight, &v_proj_weight};
    Value const all = is_self ? linear(given[0], joint.value(), biases) : given[0];
    auto const heads = [&](std::size_t at) {
      auto const i = static_cast<std::int64_t>(at);
      Value x = is_self ? all.narrow(-1, i * width, width)
                        : linear(given[at], (joint ? third(joint, i) : MultiheadAttention::plain(*apart[at])).value(),
                                 third(biases, i));
      x = x.dim() == 2 ? x.unsqueeze(0) : options_.batch_first ? x : x.transpose(0, 1);
      return x.reshape({x.size(0), x.size(1), heads_, width / heads_}).transpose(1, 2);
    };
    return {heads(0), heads(1), heads(2)};
  }

  template <class Value> void check(std::array<Value, 3> const& given) const {
    auto const& [query, key, value] = given;
    std::int64_t const rank = query.dim(), batch_dim = options_.batch_first ? 0 : 1;
    if ((rank != 2 && rank != 3) || key.dim() != rank || value.dim() != rank ||
        Sizes{query.size(-1), key.size(-1), value.size(-1)} != features_ ||
        detail::part(key.sizes(), 0, rank - 1) != detail::part(value.sizes(), 0, rank - 1) ||
        (rank == 3 && query.size(batch_dim) != key.size(batch_dim)))
      detail::fail<ShapeError>(
          name, {"the query ", query.sizes(), ", key ", key.sizes(), " and value ", value.sizes(), " are not ",
                 options_.batch_first ? "[N, L, E]" : "[L, N, E]", " or [L, E] with the features ", features_});
  }

  /// One mask that broadcasts to the scores, [batch, head, query, key].
  template <class Value>
  TENET_TAGGED static std::optional<Value> merged(std::optional<Value> const& padding, std::optional<Value> mask,
                                                  Sizes const& scores, bool is_batched) {
    Sizes const pairs = detail::part(scores, 2, 4), by_head = detail::joined({scores[0] * scores[1]}, pairs),
                keys = is_batched ? Sizes{scores[0], scores[3]} : Sizes{scores[3]};
    if (mask && mask->sizes() != pairs && mask->sizes() != by_head)
      detail::fail<ShapeError>(name, {"attn_mask must have shape ", pairs, " or ", by_head, ", not ", mask->sizes()});
    if (padding && padding->sizes() != keys)
      detail::fail<ShapeError>(name, {"key_padding_mask must have shape ", keys, ", not ", padding->sizes()});
    if (mask && mask->dim() == 3) mask = mask->reshape(scores);
    if (!padding) return mask;
    Value const by_key = padding->reshape({scores[0], 1, 1, scores[3]});
    return mask ? Value{*mask + by_key} : by_key;
  }

  template <class Value>
  [[nodiscard]] TENET_TAGGED Value attend(std::array<Value, 3> const& given, std::optional<Value> const& padding,
                                          std::optional<Value> const& pairs, bool is_causal) const {
    check(given);
    auto const [q, k, v] = projected(given);
    bool const is_batched = given[0].dim() == 3;
    auto const mask = merged(padding, pairs, detail::replaced(q.sizes(), 3, k.size(2)), is_batched);
    Value const mixed =
        training && options_.dropout > 0 && k.size(2) > 0
            ? Value{matmul(dropout(weights(widened(q), widened(k), mask, is_causal), options_.dropout), widened(v))
                        .template to<S>()}
            : scaled_dot_product_attention(q, k, v, mask, {.is_causal = is_causal});
    Value const by_position = options_.batch_first ? mixed.permute({0, 2, 1, 3}) : mixed.permute({2, 0, 1, 3});
    return out_proj(by_position.reshape(given[0].sizes()));
  }

  TENET_TAGGED static auto widened(auto const& x) { return x.template to<detail::compute_dtype(S)>(); }

  /// Dropout needs them all at once. A query that sees no key gives no weight to any.
  template <class Wide>
  TENET_TAGGED static Wide weights(Wide const& q, Wide const& k, auto const& mask, bool is_causal) {
    Wide scores = matmul(q * (1 / std::sqrt(static_cast<double>(q.size(3)))), k.transpose(2, 3));
    if (is_causal) scores = scores + Wide{triu(q.detach().new_full({q.size(2), k.size(2)}, hidden), 1)};
    if (!mask) return softmax(scores, 3);
    scores = scores + widened(*mask);
    auto const is_blind = (amax(scores.detach(), 3, true) == hidden).eval();
    return where(is_blind, 0, softmax(where(is_blind, 0, scores), 3));
  }

  Sizes features_;  // of the query, the key and the value
  std::int64_t heads_;
  Options options_;
};

}  // namespace tenet::nn
