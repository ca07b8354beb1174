#include "models/tenet_weights.hpp"

namespace bench {
namespace {

using namespace tenet;
using Value = Variable<Tensor<f32>>;

struct Tenet {
  /// `make(sizes)` gives the module for a batch, and `call(module, x)` its result.
  static Entry layer(auto make, auto call) {
    return [=](Inputs const& in) {
      auto const module = filled(in[1], make(Sizes(in[0].sizes())));
      Parameter const x{borrow(in[0])};
      auto leaves = parameters(*module);
      leaves.emplace_back(x);
      return make_trial(
          [=, seed = cut(in[1], call(*module, x).sizes())] {
            for (auto const& leaf : leaves) leaf.zero_grad();
            call(*module, x).backward(seed);
            return 0;
          },
          [leaves](int /*nothing*/) {
            std::vector<Tensor<f32>> all;
            for (auto const& leaf : leaves) {
              Tensor<f32> const grad = leaf.grad().template as<f32>().flatten();
              all.emplace_back(grad / (mean(abs(grad)) + 1));
            }
            return values_of(cat(all));
          });
    };
  }
  static Entry layer(auto make) {
    return layer(make, [](auto const& module, Value const& x) { return module(x); });
  }
  static Entry function(auto f) {
    return layer([](Sizes const&) { return std::tuple{}; },
                 [f](std::tuple<> /*none*/, Value const& x) { return f(x); });
  }

  static Entry linear(std::int64_t out) {
    return layer([=](Sizes const& x) { return nn::Linear<f32>{x.back(), out}; });
  }
  static Entry embedding(std::int64_t count, std::int64_t width) {
    return layer(
        [=](Sizes const&) { return nn::Embedding<f32>{count, width}; },
        [=](auto const& table, Value const& x) { return table((abs(x.detach()) * (count / 4)).template to<i64>()); });
  }
  static Entry conv1d(ConvShape s) {
    return layer([=](Sizes const&) { return nn::Conv1d<f32>{s.in, s.out, s.kernel, {s.stride, s.padding}}; });
  }
  static Entry conv2d(ConvShape s) {
    return layer(
        [=](Sizes const&) { return nn::Conv2d<f32>{s.in, s.out, s.kernel, {s.stride, s.padding, 1, s.groups}}; });
  }
  static Entry conv_transpose2d(ConvShape s) {
    return layer([=](Sizes const&) { return nn::ConvTranspose2d<f32>{s.in, s.out, s.kernel, {s.stride, s.padding}}; });
  }
  static Entry max_pool2d(std::int64_t kernel, std::int64_t stride, std::int64_t padding) {
    return function(
        [=](Value const& x) { return tenet::max_pool2d(x, kernel, {.stride = stride, .padding = padding}); });
  }
  static Entry avg_pool2d(std::int64_t kernel) {
    return function([=](Value const& x) { return tenet::avg_pool2d(x, kernel); });
  }
  static Entry global_pool() {
    return function([](Value const& x) { return adaptive_avg_pool2d(x, 1); });
  }
  static Entry batch_norm() {
    return layer([](Sizes const& x) { return nn::BatchNorm<f32>{x[1]}; });
  }
  static Entry group_norm(std::int64_t groups) {
    return layer([=](Sizes const& x) { return nn::GroupNorm<f32>{groups, x[1]}; });
  }
  static Entry layer_norm() {
    return layer([](Sizes const& x) { return nn::LayerNorm<f32>{x.back()}; });
  }
  static Entry rms_norm() {
    return layer([](Sizes const& x) { return nn::RmsNorm<f32>{x.back()}; });
  }
  /// The masks differ, so the results are not compared.
  static Entry dropout() {
    return [](Inputs const& in) { return Trial{layer([](Sizes const&) { return nn::Dropout{0.1}; })(in).repeat, {}}; };
  }
  static Entry attention(std::int64_t heads, bool is_causal) {
    return layer([=](Sizes const& x) { return nn::MultiheadAttention<f32>{x.back(), heads, {.batch_first = true}}; },
                 [=](auto const& attend, Value const& x) { return attend(x, x, x, {.is_causal = is_causal}); });
  }
  template <class Recurrent> static Entry recurrent(std::int64_t width) {
    return layer([=](Sizes const& x) { return Recurrent{x.back(), width}; },
                 [](auto const& module, Value const& x) { return module(x).output; });
  }
  static Entry lstm(std::int64_t width) { return recurrent<nn::Lstm<f32>>(width); }
  static Entry gru(std::int64_t width) { return recurrent<nn::Gru<f32>>(width); }
  static Entry unbind() {
    return function([](Value const& x) { return stack(tenet::unbind(x)); });
  }
};

}  // namespace

std::vector<Case> tenet_layers() { return layer_rows<Tenet>(); }

}  // namespace bench
