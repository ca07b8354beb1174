// By ATen's functions, which reach its fused attention and optimizers; its C++ modules do not.
#include <ATen/ATen.h>
#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>

#include "models/rows.hpp"

namespace bench {
namespace {

using at::Tensor;
using Function = std::function<Tensor(Tensor const&)>;

Tensor borrow(Input const& input) { return at::from_blob(input.data<void>(), input.sizes(), at::kFloat); }

Tensor cut(Input const& pool, at::IntArrayRef sizes, std::int64_t start = 0) {
  return borrow(pool).narrow(0, start, c10::multiply_integers(sizes)).reshape(sizes);
}

std::vector<float> values_of(Tensor const& x) { return {x.data_ptr<float>(), x.data_ptr<float>() + x.numel()}; }

/// Makes layers, with their weights in the order of tenet's.
struct Builder {
  Input const& pool;
  std::vector<Tensor> leaves{};

  Tensor weight(at::IntArrayRef sizes) {
    Tensor const values = cut(pool, sizes, std::ssize(leaves) + 1);
    return leaves.emplace_back((values / std::sqrt(values.numel() / sizes[0])).requires_grad_());
  }

  Function linear(std::int64_t in, std::int64_t out) {
    Tensor const w = weight({out, in}), b = weight({out});
    return [=](Tensor const& x) { return at::linear(x, w, b); };
  }
  Function conv2d(ConvShape s, bool has_bias) {
    Tensor const w = weight({s.out, s.in / s.groups, s.kernel, s.kernel}), b = has_bias ? weight({s.out}) : Tensor{};
    return [=](Tensor const& x) { return at::conv2d(x, w, b, s.stride, s.padding, 1, s.groups); };
  }
  Function batch_norm(std::int64_t channels) {
    Tensor const w = weight({channels}), b = weight({channels}), mean = at::zeros({channels}),
                 variance = at::ones({channels});
    return [=](Tensor const& x) { return at::batch_norm(x, w, b, mean, variance, true, 0.1, 1e-5, false); };
  }
  Function layer_norm(std::int64_t width) {
    Tensor const w = weight({width}), b = weight({width});
    return [=](Tensor const& x) { return at::layer_norm(x, {width}, w, b); };
  }
  Function attention(std::int64_t width, std::int64_t heads, bool is_causal) {
    Function const in = linear(width, 3 * width), out = linear(width, width);
    return [=](Tensor const& x) {
      auto const parts = in(x).unflatten(2, {3 * heads, width / heads}).transpose(1, 2).chunk(3, 1);
      return out(
          at::scaled_dot_product_attention(parts[0], parts[1], parts[2], {}, 0, is_causal).transpose(1, 2).flatten(2));
    };
  }
  std::vector<Tensor> recurrent(std::int64_t in, std::int64_t width, std::int64_t gates) {
    return {weight({gates * width, in}), weight({gates * width, width}), weight({gates * width}),
            weight({gates * width})};
  }

  Function conv_norm(ConvShape s) {
    Function const conv = conv2d(s, false), norm = batch_norm(s.out);
    return [=](Tensor const& x) { return norm(conv(x)); };
  }
  Function residual(std::int64_t in, std::int64_t out) {
    Function const first = conv_norm({in, out, 3, out / in}), second = conv_norm({out, out, 3}),
                   shortcut = in != out ? conv_norm({in, out, 1, 2}) : Function{std::identity{}};
    return [=](Tensor const& x) { return second(first(x).relu_()).add_(shortcut(x)).relu_(); };
  }
  Function encoder(TransformerShape s) {
    Function const norm1 = layer_norm(s.width), attend = attention(s.width, s.heads, true), norm2 = layer_norm(s.width),
                   up = linear(s.width, 4 * s.width), down = linear(4 * s.width, s.width);
    return [=](Tensor const& x) {
      Tensor const mixed = x + attend(norm1(x));
      return mixed + down(at::gelu(up(norm2(mixed))));
    };
  }
};

struct Libtorch {
  /// `make(builder, sizes)` gives the layer for a batch.
  static Entry layer(std::function<Function(Builder&, Extents const&)> const& make) {
    return [=](Inputs const& in) {
      c10::InferenceMode const recording{false};
      Builder builder{in[1]};
      Function const f = make(builder, in[0].sizes());
      Tensor const x = builder.leaves.emplace_back(borrow(in[0]).requires_grad_());
      return make_trial(
          [=, leaves = builder.leaves, seed = cut(in[1], f(x).sizes())] {
            c10::InferenceMode const recording{false};
            for (Tensor const& leaf : leaves) leaf.mutable_grad().reset();
            f(x).backward(seed);
            return 0;
          },
          [leaves = builder.leaves](int /*nothing*/) {
            std::vector<Tensor> all;
            for (Tensor const& leaf : leaves) {
              Tensor const grad = (leaf.grad().defined() ? leaf.grad() : at::zeros(leaf.sizes())).flatten();
              all.push_back(grad / (grad.abs().mean() + 1));
            }
            return values_of(at::cat(all));
          });
    };
  }
  static Entry function(Function const& f) {
    return layer([f](Builder&, Extents const&) { return f; });
  }

  static Entry linear(std::int64_t out) {
    return layer([=](Builder& make, Extents const& x) { return make.linear(x.back(), out); });
  }
  static Entry embedding(std::int64_t count, std::int64_t width) {
    return layer([=](Builder& make, Extents const&) {
      return [=, w = make.weight({count, width})](Tensor const& x) {
        return at::embedding(w, (x.detach().abs() * (count / 4)).to(at::kLong));
      };
    });
  }
  static Entry conv1d(ConvShape s) {
    return layer([=](Builder& make, Extents const&) {
      Tensor const w = make.weight({s.out, s.in, s.kernel}), b = make.weight({s.out});
      return [=](Tensor const& x) { return at::conv1d(x, w, b, s.stride, s.padding); };
    });
  }
  static Entry conv2d(ConvShape s) {
    return layer([=](Builder& make, Extents const&) { return make.conv2d(s, true); });
  }
  static Entry conv_transpose2d(ConvShape s) {
    return layer([=](Builder& make, Extents const&) {
      Tensor const w = make.weight({s.in, s.out, s.kernel, s.kernel}), b = make.weight({s.out});
      return [=](Tensor const& x) { return at::conv_transpose2d(x, w, b, s.stride, s.padding); };
    });
  }
  static Entry max_pool2d(std::int64_t kernel, std::int64_t stride, std::int64_t padding) {
    return function([=](Tensor const& x) { return at::max_pool2d(x, kernel, stride, padding); });
  }
  static Entry avg_pool2d(std::int64_t kernel) {
    return function([=](Tensor const& x) { return at::avg_pool2d(x, kernel); });
  }
  static Entry global_pool() {
    return function([](Tensor const& x) { return at::adaptive_avg_pool2d(x, {1, 1}); });
  }
  static Entry batch_norm() {
    return layer([](Builder& make, Extents const& x) { return make.batch_norm(x[1]); });
  }
  static Entry group_norm(std::int64_t groups) {
    return layer([=](Builder& make, Extents const& sizes) {
      Tensor const w = make.weight({sizes[1]}), b = make.weight({sizes[1]});
      return [=](Tensor const& x) { return at::group_norm(x, groups, w, b); };
    });
  }
  static Entry layer_norm() {
    return layer([](Builder& make, Extents const& x) { return make.layer_norm(x.back()); });
  }
  static Entry rms_norm() {
    return layer([](Builder& make, Extents const& sizes) {
      return [w = make.weight({sizes.back()})](Tensor const& x) { return at::rms_norm(x, w.sizes(), w); };
    });
  }
  static Entry dropout() {
    return function([](Tensor const& x) { return at::dropout(x, 0.1, true); });
  }
  static Entry attention(std::int64_t heads, bool is_causal) {
    return layer([=](Builder& make, Extents const& x) { return make.attention(x.back(), heads, is_causal); });
  }
  static Entry lstm(std::int64_t width) {
    return layer([=](Builder& make, Extents const& sizes) {
      return [w = make.recurrent(sizes[2], width, 4), h = at::zeros({1, sizes[1], width})](Tensor const& x) {
        return std::get<0>(at::lstm(x, {h, h}, w, true, 1, 0, true, false, false));
      };
    });
  }
  static Entry gru(std::int64_t width) {
    return layer([=](Builder& make, Extents const& sizes) {
      return [w = make.recurrent(sizes[2], width, 3), h = at::zeros({1, sizes[1], width})](Tensor const& x) {
        return std::get<0>(at::gru(x, h, w, true, 1, 0, true, false, false));
      };
    });
  }
  static Entry unbind() {
    return function([](Tensor const& x) { return at::stack(x.unbind()); });
  }

  /// `update(leaves, gradients)` is the optimizer's step.
  static Trial steps(std::vector<Function> const& layers, std::vector<Tensor> const& leaves, Tensor const& batch,
                     Tensor const& labels, auto update) {
    return make_trial(
        [=] {
          c10::InferenceMode const recording{false};
          for (Tensor const& leaf : leaves) leaf.mutable_grad().reset();
          Tensor x = batch;
          for (Function const& f : layers) x = f(x);
          at::cross_entropy_loss(x, labels).backward();
          c10::NoGradGuard const off;
          std::vector<Tensor> gradients(leaves.size());
          std::ranges::transform(leaves, gradients.begin(), [](Tensor const& leaf) { return leaf.grad(); });
          update(leaves, gradients);
          return gradients[gradients.size() - 2];
        },
        values_of);
  }

  static std::vector<Tensor> zeros_like(std::vector<Tensor> tensors) {
    for (Tensor& each : tensors) each = at::zeros(each.sizes());
    return tensors;
  }

  static Trial resnet_step(Inputs const& in) {
    c10::InferenceMode const recording{false};
    Builder make{in[1]};
    std::vector<Function> const layers{
        make.conv_norm({3, 32, 3}), [](Tensor const& x) { return x.relu_(); },
        make.residual(32, 32),      make.residual(32, 64),
        make.residual(64, 128),     [](Tensor const& x) { return at::adaptive_avg_pool2d(x, {1, 1}).flatten(1); },
        make.linear(128, 10)};
    return steps(layers, make.leaves, borrow(in[0]), at::arange(in[0].size(0)) % 10,
                 [velocities = zeros_like(make.leaves)](at::TensorList leaves, at::TensorList gradients) {
                   at::_fused_sgd_(leaves, gradients, velocities, 0, step_momentum, step_rate, 0, false, false, false);
                 });
  }

  static Trial transformer_step(Inputs const& in) {
    c10::InferenceMode const recording{false};
    constexpr TransformerShape shape;
    Builder make{in[1]};
    std::vector<Function> layers{
        [w = make.weight({shape.tokens, shape.width})](Tensor const& x) { return at::embedding(w, x); }};
    for (std::int64_t i = 0; i < shape.layers; ++i) layers.push_back(make.encoder(shape));
    layers.emplace_back(
        [head = make.linear(shape.width, shape.tokens)](Tensor const& x) { return head(x).flatten(0, 1); });
    Tensor const tokens = (borrow(in[0]).abs().to(at::kDouble) / 2 * (shape.tokens - 1)).to(at::kLong);
    return steps(
        layers, make.leaves, tokens, tokens.flatten().roll(1),
        [means = zeros_like(make.leaves), squares = zeros_like(make.leaves),
         counts = std::vector(make.leaves.size(), at::zeros({}))](at::TensorList leaves, at::TensorList gradients) {
          counts[0].add_(1);
          at::_fused_adamw_(leaves, gradients, means, squares, {}, counts, step_rate, 0.9, 0.999, 1e-2, 1e-8, false,
                            false);
        });
  }
};

}  // namespace

std::vector<Case> libtorch_layers() { return layer_rows<Libtorch>(); }
std::vector<Case> libtorch_steps() { return step_rows<Libtorch>(); }

}  // namespace bench
