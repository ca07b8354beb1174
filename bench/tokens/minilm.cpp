// MiniLM's encoder, written plainly, on texts of several lengths: minilm WEIGHTS.safetensors TOKENS... SECONDS
#include <tenet/modules.hpp>
#include <tenet/safetensors.hpp>

#include "../harness/timed_rows.hpp"

using namespace tenet;

namespace {

constexpr std::int64_t width = 384, heads = 12, hidden = 1536, layers = 6, words = 30522, places = 512;
using Features = Tensor<f32>;

struct Projections {
  nn::Linear<f32> query{width, width}, key{width, width}, value{width, width};
  TENET_MODULE(query, key, value)

  Features operator()(Features const& x) const {
    auto const by_head = [&](auto const& layer) {
      return layer(x).detach().view({-1, heads, width / heads}).transpose(0, 1);
    };
    return scaled_dot_product_attention(by_head(query), by_head(key), by_head(value))
        .transpose(0, 1)
        .reshape({-1, width});
  }
};

// The names of the members are the keys of the published weights.
// NOLINTBEGIN(readability-identifier-naming)
struct Residual {
  nn::Linear<f32> dense;
  nn::LayerNorm<f32> LayerNorm{width, {.eps = 1e-12}};
  TENET_MODULE(dense, LayerNorm)

  explicit Residual(std::int64_t features) : dense{features, width} {}
  Features operator()(Features const& change, Features const& x) const { return LayerNorm(dense(change) + x).detach(); }
};

struct Embeddings {
  nn::Embedding<f32> word_embeddings{words, width}, position_embeddings{places, width}, token_type_embeddings{2, width};
  nn::LayerNorm<f32> LayerNorm{width, {.eps = 1e-12}};
  TENET_MODULE(word_embeddings, position_embeddings, token_type_embeddings, LayerNorm)

  Features operator()(IndexTensor const& ids) const {
    return LayerNorm(word_embeddings(ids) + token_type_embeddings.weight[0] + position_embeddings(arange(ids.numel())))
        .detach();
  }
};
// NOLINTEND(readability-identifier-naming)

struct Attention {
  Projections self;
  Residual output{width};
  TENET_MODULE(self, output)
};

struct Widening {
  nn::Linear<f32> dense{width, hidden};
  TENET_MODULE(dense)
};

struct Block {
  Attention attention;
  Widening intermediate;
  Residual output{hidden};
  TENET_MODULE(attention, intermediate, output)

  Features operator()(Features const& x) const {
    Features const mixed = attention.output(attention.self(x), x);
    return output(gelu(intermediate.dense(mixed).detach()), mixed);
  }
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw ValueError{"give WEIGHTS.safetensors TOKENS... SECONDS"};
  TensorDict const weights = load_safetensors(argv[1]);
  auto embeddings = skip_init<Embeddings>();
  auto blocks = skip_init<std::array<Block, layers>>();
  load_state_dict(embeddings, weights.under("embeddings."), {.strict = false, .assign = true});
  load_state_dict(blocks, weights.under("encoder.layer."), {.assign = true});

  NoGradGuard const inference;
  for (int i = 2; i + 1 < argc; ++i) {
    IndexTensor const ids = 1000 + 37 * arange(std::stoi(argv[i]));
    auto const encode = [&] {
      Features x = embeddings(ids);
      for (Block const& block : blocks) x = block(x);
      return x;
    };
    bench::report(argv[i], std::stod(argv[argc - 1]), encode, [](Features const& x) { return sum(abs(x)).item(); });
  }
} catch (std::exception const& error) {
  std::cerr << "minilm: " << error.what() << '\n';
  return 1;
}
