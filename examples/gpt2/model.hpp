// GPT-2, with a cache of the keys and values of the tokens that it has seen.
#pragma once
#include <tenet/nn.hpp>

#include "../text/checkpoint.hpp"
#include "config.hpp"

namespace gpt2 {

using namespace tenet;
using namespace tenet::indexing;
using text::F32;
using text::Weights;

// clang-format off
inline constexpr struct Token : NamedDim {} token;            // a place in the text
inline constexpr struct Vocabulary : NamedDim {} vocabulary;  // a token's id
inline constexpr struct Width : NamedDim {} width;            // the features that pass from block to block
inline constexpr struct Hidden : NamedDim {} hidden;          // those within a block's feed-forward part
inline constexpr struct Head : NamedDim {} head;
inline constexpr struct Channel : NamedDim {} channel;        // the features of one head
// clang-format on

template <auto In, auto Out> struct Dense {
  F32<In, Out> weight;
  F32<Out> bias;

  Dense(Weights const& from) : weight{from["weight"]}, bias{from["bias"]} {}
  /// An expression, so that adding the bias fuses with what follows.
  auto operator()(F32<token, In> const& x) const { return matmul(x, weight) + bias; }
};

struct Norm {
  F32<width> weight, bias;
  double eps;

  Norm(Weights const& from, Config const& config) : weight{from["weight"]}, bias{from["bias"]}, eps{config.eps} {}
  F32<token, width> operator()(F32<token, width> const& x) const {
    return layer_norm(x, weight.sizes(), weight, bias, {.eps = eps});
  }
};

class Attention {
 public:
  Attention(Weights const& from, Config const& config)
      : split_{from / "c_attn"},
        merge_{from / "c_proj"},
        cache_{empty({2, config.heads, config.positions, config.width / config.heads})} {}

  /// `past` tokens come before those of x.
  auto operator()(F32<token, width> const& x, std::int64_t past) {
    std::int64_t const count = x.size(0), heads = cache_.size(1);
    F32<token, 3, head, channel> const parts = split_(x).reshape({count, 3, heads, -1});
    auto const fresh = permute<1, head, token, channel>(parts);  // queries, keys and values

    auto const seen = cache_(ellipsis, Slice{_, past + count}, _);
    seen(ellipsis, Slice{past, _}, _) = fresh["1:"_s];
    auto const mixed =
        scaled_dot_product_attention(fresh[0], seen[0], seen[1], {.is_causal = true, .causal_offset = past});
    return merge_(reshape<token, width>(transpose<head, token>(mixed)));
  }

 private:
  Dense<width, dyn> split_;
  Dense<width, width> merge_;
  F32<2, head, token, channel> cache_;
};

struct Block {
  Norm before_attention, before_widening;
  Attention attend;
  Dense<width, hidden> widen;
  Dense<hidden, width> narrow;

  Block(Weights const& from, Config const& config)
      : before_attention{from / "ln_1", config},
        before_widening{from / "ln_2", config},
        attend{from / "attn", config},
        widen{from / "mlp.c_fc"},
        narrow{from / "mlp.c_proj"} {}

  void add_to(F32<token, width>& x, std::int64_t past) {
    x += attend(before_attention(x), past);
    x += narrow(gelu(widen(before_widening(x)), {.approximate = Approximate::tanh}));
  }
};

class Model {
 public:
  Model(TensorDict const& file, Config const& config)
      : Model{Weights{&file, file.contains("wte.weight") ? "" : "transformer."}, config} {}

  /// Reads the next tokens of the text, and gives the logits of the one after them.
  F32<vocabulary> operator()(IndexTensor const& ids) {
    F32<token, width> x = embedding(ids, words_) + places_.narrow(0, past_, ids.numel());
    for (Block& block : blocks_) block.add_to(x, past_);
    past_ += ids.numel();
    return linear(norm_(x["-1:"_s]), words_)[0];
  }

 private:
  Model(Weights const& from, Config const& config)
      : words_{from["wte.weight"]}, places_{from["wpe.weight"]}, norm_{from / "ln_f", config} {
    for (int layer = 0; layer < config.layers; ++layer)
      blocks_.emplace_back(from / "h" / std::to_string(layer), config);
  }

  F32<vocabulary, width> words_;
  F32<token, width> places_;
  Norm norm_;
  std::vector<Block> blocks_;
  std::int64_t past_ = 0;
};

}  // namespace gpt2
