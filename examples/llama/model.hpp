// A Llama, with a cache of the keys and values of the tokens that it has seen.
#pragma once
#include <tenet/nn.hpp>

#include "config.hpp"
#include "weight.hpp"

namespace llama {

using text::Weights;

// clang-format off
inline constexpr struct Token : NamedDim {} token;            // a place in the text
inline constexpr struct Vocabulary : NamedDim {} vocabulary;  // a token's id
inline constexpr struct Width : NamedDim {} width;            // the features that pass from block to block
inline constexpr struct Hidden : NamedDim {} hidden;          // those within a block's feed-forward part
inline constexpr struct Head : NamedDim {} head;
inline constexpr struct Channel : NamedDim {} channel;        // the features of one head
inline constexpr struct Pair : NamedDim {} pair;              // a channel in the first half, with its twin in the second
// clang-format on

struct Norm {
  F32<width> weight;
  double eps;

  Norm(Weights const& from, Config const& config) : weight{from["weight"]}, eps{config.eps} {}
  F32<token, width> operator()(F32<token, width> const& x) const {
    return rms_norm(x, weight.sizes(), weight, {.eps = eps});
  }
};

/// Turns each pair of channels by an angle that grows with the token's place.
struct Rotation {
  F32<token, pair> cosines, sines;

  explicit Rotation(F32<token, pair> const& angles) : cosines{cos(angles)}, sines{sin(angles)} {}
  F32<head, token, channel> operator()(F32<head, token, channel> const& x) const {
    std::int64_t const pairs = sines.size(1);
    F32<head, token, pair> const first = x.narrow(2, 0, pairs), second = x.narrow(2, pairs, pairs);
    return cat(std::tuple{first * cosines - second * sines, second * cosines + first * sines}, 2);
  }
};

class Block {
 public:
  Block(Weights const& from, Config const& config, Format format, std::int64_t room)
      : before_attention_{from / "input_layernorm", config},
        before_widening_{from / "post_attention_layernorm", config},
        split_{from / "self_attn", {"q_proj", "k_proj", "v_proj"}, format},
        merge_{from / "self_attn", {"o_proj"}, format},
        widen_{from / "mlp", {"gate_proj", "up_proj"}, format},
        narrow_{from / "mlp", {"down_proj"}, format},
        heads_{config.heads},
        cache_{empty({2, config.shared_heads, room, config.channels})} {}

  /// `past` tokens come before those of x.
  void add_to(F32<token, width>& x, Rotation const& rotate, std::int64_t past) {
    x += attend(before_attention_(x), rotate, past);
    F32<token, 2, hidden> const halves = widen_(before_widening_(x)).reshape({x.size(0), 2, -1});
    x += narrow_(F32<token, hidden>{silu(select<1>(halves, 0)) * select<1>(halves, 1)});
  }

 private:
  F32<token, width> attend(F32<token, width> const& x, Rotation const& rotate, std::int64_t past) {
    std::int64_t const count = x.size(0), shared = cache_.size(1);
    F32<token, head, channel> const parts = split_(x).reshape({count, heads_ + 2 * shared, cache_.size(3)});
    auto const fresh = transpose<token, head>(parts);  // the heads of the queries, then of the keys, then of the values
    auto const turned = rotate(fresh[Slice{_, heads_ + shared}]);

    F32<2, head, token, channel> const seen = cache_(_, _, Slice{_, past + count});
    seen(0, _, Slice{past, _}) = turned[Slice{heads_, _}];
    seen(1, _, Slice{past, _}) = fresh[Slice{heads_ + shared, _}];
    F32<head, token, channel> const mixed = scaled_dot_product_attention(
        turned[Slice{_, heads_}], seen[0], seen[1], {.is_causal = true, .causal_offset = past, .enable_gqa = true});
    return merge_(F32<token, dyn>{transpose<head, token>(mixed).reshape({count, -1})});
  }

  Norm before_attention_, before_widening_;
  Weight<width, dyn> split_;
  Weight<dyn, width> merge_;
  Weight<width, dyn> widen_;
  Weight<hidden, width> narrow_;
  std::int64_t heads_;
  F32<2, head, token, channel> cache_;
};

class Model {
 public:
  /// With `room` for that many tokens.
  Model(TensorDict const& file, Config const& config, Format format, std::int64_t room)
      : words_{{&file, "model."}, {"embed_tokens"}, format},
        guess_{config.ties_embeddings ? words_ : Weight<width, vocabulary>{{&file, ""}, {"lm_head"}, format}},
        norm_{{&file, "model.norm."}, config},
        frequencies_{tensor(config.frequencies)} {
    for (int layer = 0; layer < config.layers; ++layer)
      blocks_.emplace_back(Weights{&file, "model.layers."} / std::to_string(layer), config, format, room);
  }

  /// Reads the next tokens of the text, and gives the logits that follow each of the last `kept`.
  F32<token, vocabulary> operator()(IndexTensor const& ids, std::int64_t kept) {
    F32<token, width> x = words_.rows(ids);
    Rotation const rotate{outer(arange<f32>(past_, past_ + ids.numel()), frequencies_)};
    for (Block& block : blocks_) block.add_to(x, rotate, past_);
    past_ += ids.numel();
    return guess_(norm_(x.narrow(0, -kept, kept)));
  }
  F32<vocabulary> operator()(IndexTensor const& ids) { return (*this)(ids, 1)[0]; }

 private:
  Weight<width, vocabulary> words_, guess_;
  Norm norm_;
  F32<pair> frequencies_;
  std::vector<Block> blocks_;
  std::int64_t past_ = 0;
};

}  // namespace llama
