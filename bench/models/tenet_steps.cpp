#include "models/tenet_weights.hpp"

namespace bench {
namespace {

using namespace tenet;
using Value = Variable<Tensor<f32>>;

struct ConvNorm {
  nn::Conv2d<f32> conv;
  nn::BatchNorm<f32> norm;
  TENET_MODULE(conv, norm)

  explicit ConvNorm(ConvShape s)
      : conv{s.in, s.out, s.kernel, {.stride = s.stride, .padding = s.padding, .bias = false}}, norm{s.out} {}
  Value operator()(Value const& x) const { return norm(conv(x)); }
};

struct Residual {
  ConvNorm first, second;
  std::optional<ConvNorm> shortcut;
  TENET_MODULE(first, second, shortcut)

  Residual(std::int64_t in, std::int64_t out) : first{{in, out, 3, out / in}}, second{{out, out, 3}} {
    if (in != out) shortcut.emplace(ConvShape{in, out, 1, 2});
  }
  Value operator()(Value const& x) const { return relu(second(relu(first(x))) + (shortcut ? (*shortcut)(x) : x)); }
};

struct ResNet {
  ConvNorm stem{{3, 32, 3}};
  std::array<Residual, 3> blocks{{{32, 32}, {32, 64}, {64, 128}}};
  nn::Linear<f32> head{128, 10};
  TENET_MODULE(stem, blocks, head)

  Value operator()(Value x) const {
    x = relu(stem(x));
    for (Residual const& block : blocks) x = block(x);
    return head(adaptive_avg_pool2d(x, 1).flatten(1));
  }
};

constexpr TransformerShape shape;

struct Encoder {
  nn::LayerNorm<f32> norm1{shape.width};
  nn::MultiheadAttention<f32> attention{shape.width, shape.heads, {.batch_first = true}};
  nn::LayerNorm<f32> norm2{shape.width};
  nn::Linear<f32> up{shape.width, 4 * shape.width}, down{4 * shape.width, shape.width};
  TENET_MODULE(norm1, attention, norm2, up, down)

  Value operator()(Value const& x) const {
    Value const normed = norm1(x), mixed = x + attention(normed, normed, normed, {.is_causal = true});
    return mixed + down(gelu(up(norm2(mixed))));
  }
};

struct Transformer {
  nn::Embedding<f32> table{shape.tokens, shape.width};
  std::array<Encoder, shape.layers> layers;
  nn::Linear<f32> head{shape.width, shape.tokens};
  TENET_MODULE(table, layers, head)

  Value operator()(IndexTensor const& tokens) const {
    Value x = table(tokens);
    for (Encoder const& layer : layers) x = layer(x);
    return head(x).flatten(0, 1);
  }
};

struct Tenet {
  template <class Optimizer>
  static Trial steps(auto const& model, auto const& options, auto const& x, IndexTensor const& labels) {
    return tenet_trial([=, optimizer = std::make_shared<Optimizer>(parameters(*model), options)] {
      optimizer->zero_grad();
      cross_entropy((*model)(x), labels).backward();
      optimizer->step();
      return Tensor<f32>{model->head.weight.grad()};
    });
  }

  static Trial resnet_step(Inputs const& in) {
    return steps<Sgd>(filled(in[1], ResNet{}), SgdOptions{.lr = step_rate, .momentum = step_momentum}, borrow(in[0]),
                      arange(in[0].size(0)) % 10);
  }

  static Trial transformer_step(Inputs const& in) {
    IndexTensor const tokens = indices_below(in[0], shape.tokens);
    return steps<AdamW>(filled(in[1], Transformer{}), AdamWOptions{.lr = step_rate}, tokens,
                        roll(tokens.flatten(), {1}, {0}));
  }
};

}  // namespace

std::vector<Case> tenet_steps() { return step_rows<Tenet>(); }

}  // namespace bench
