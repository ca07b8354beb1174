// The layers against what tools/fixtures/make_layer_losses.py recorded of PyTorch's, and their checks.
#include <tenet/modules.hpp>
#include <tenet/safetensors.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

using Floats = Variable<Tensor<f32>>;

/// Four steps of training, and one more in evaluation mode.
void check_losses(std::string const& name, std::function<void(TensorDict const&)> const& load,
                  std::function<void(bool)> const& set_mode, std::vector<Variable<AnyTensor>> const& weights,
                  std::function<Floats(Floats const&)> const& call) {
  CAPTURE(name);
  TensorDict const record = load_safetensors(MODULE_TESTS "/pytorch.safetensors");
  TensorDict state;
  for (auto const& [key, value] : record)
    if (key.starts_with(name + "/state/")) state.insert_or_assign(key.substr(key.rfind('/') + 1), value);
  load(state);
  Parameter const x{record.at(name + "/input").as<f32>().clone()};
  Sgd optimizer{weights, {.lr = 0.3, .momentum = 0.5}};
  optimizer.add(x);
  Tensor<f32> const losses = zeros({5});
  for (int step = 0; step < 5; ++step) {
    set_mode(step < 4);
    optimizer.zero_grad();
    Floats const y = call(x).flatten(), loss = mse_loss(y, sin(arange(y.numel())).eval());
    loss.backward();
    optimizer.step();
    losses(step) = loss.item();
  }
  CHECK(is_near(losses, record.at(name + "/losses").to_vector<double>(), 2e-5));
}

template <class Layer> void check_layer(std::string const& name, Layer layer, auto call) {
  check_losses(
      name, [&](TensorDict const& state) { load_state_dict(layer, state); },
      [&](bool mode) { set_training(layer, mode); }, parameters(layer),
      [&](Floats const& x) -> Floats { return call(layer, x); });
}
template <class Layer> void check_layer(std::string const& name, Layer layer) {
  check_layer(name, std::move(layer), [](Layer const& f, Floats const& x) { return f(x); });
}

}  // namespace

TEST_CASE("linear and convolutional layers train as PyTorch's do") {
  check_layer("linear", nn::Linear<f32>{5, 3});
  check_layer("embedding", nn::Embedding<f32>{5, 3, {.padding_idx = -4}},
              [](auto const& table, Floats const& x) { return table(((abs(x.detach()) * 4).to<i64>() % 5).eval()); });
  check_layer("conv1d", nn::Conv1d<f32>{4, 6, 3, {.stride = 2, .padding = 1, .groups = 2}});
  check_layer("conv2d", nn::Conv2d<f32, CPU, 2, 3>{{3, 2}, {.padding = 1, .dilation = {1, 2}}});
  check_layer("conv_transpose2d",
              nn::ConvTranspose2d<f32>{4, 2, 3, {.stride = 2, .padding = 1, .output_padding = 1, .groups = 2}});
}

TEST_CASE("norms train as PyTorch's do") {
  check_layer("batch_norm", nn::BatchNorm<f32>{3});
  check_layer("batch_norm_average", nn::BatchNorm<f32>{3, {.momentum = std::nullopt, .affine = false}});
  check_layer("batch_norm_untracked", nn::BatchNorm<f32>{3, {.track_running_stats = false}});
  check_layer("group_norm", nn::GroupNorm<f32>{2, 6});
  check_layer("layer_norm", nn::LayerNorm<f32>{{3, 7}});
  check_layer("rms_norm", nn::RmsNorm<f32, CPU, 7>{});
}

TEST_CASE("attention trains as PyTorch's does") {
  auto const to_past = [](auto const& attend, Floats const& x) {
    return attend(x, x, x, std::nullopt, {.is_causal = true});
  };
  check_layer("self_attention", nn::MultiheadAttention<f32>{6, 2, {.batch_first = true}}, to_past);
  // So small a probability drops nothing, but takes the way that dropout needs.
  check_layer("self_attention", nn::MultiheadAttention<f32>{6, 2, {.dropout = 1e-12, .batch_first = true}}, to_past);
  for (double const dropout : {0.0, 1e-12})
    check_layer("cross_attention", nn::MultiheadAttention<f32>{6, 2, {.dropout = dropout, .kdim = 4, .vdim = 5}},
                [](auto const& attend, Floats const& x) {
                  return attend(x, x.narrow(0, 0, 3).narrow(2, 0, 4), x.narrow(0, 2, 3).narrow(2, 1, 5),
                                tensor({{false, false, true}, {false, false, false}}),
                                sin(arange(60)).eval().reshape({4, 5, 3}));
                });
}

TEST_CASE("recurrent layers train as PyTorch's do") {
  check_layer("lstm", nn::Lstm<f32>{3, 5, {.num_layers = 2, .batch_first = true, .bidirectional = true}},
              [](auto const& lstm, Floats const& x) {
                auto const first = lstm(x);
                auto const [output, h_n, c_n] = lstm(x, first.h_n, first.c_n);
                return cat({output.flatten(), h_n.flatten(), c_n.flatten()});
              });
  auto const twice = [](auto const& gru, Floats const& x) {
    auto [output, h_n] = gru(x, gru(x).h_n);
    output.copy_(output.clone());  // which must not spoil what backward needs
    return cat({output.flatten(), h_n.flatten()});
  };
  check_layer("gru", nn::Gru<f32>{3, 18, {.num_layers = 2}}, twice);
  check_layer("gru_unbatched", nn::Gru<f32>{3, 4, {.bias = false, .bidirectional = true}}, twice);
}

TEST_CASE("weights start as PyTorch's do") {
  manual_seed(1);
  auto const reaches = [](Tensor<f32> const& weight, double bound) {
    auto const [low, high] = std::ranges::minmax(weight.to_vector());
    return low >= -bound && low < -0.9 * bound && high <= bound && high > 0.9 * bound;
  };
  CHECK(reaches(nn::Linear<f32>{25, 200}.bias.value().detach(), 0.2));
  CHECK(reaches(nn::Conv2d<f32>{8, 20, 5, {.groups = 2}}.weight.detach(), 0.1));
  CHECK(reaches(nn::ConvTranspose2d<f32>{20, 4, 5}.weight.detach(), 0.1));
  CHECK(reaches(state_dict(nn::Gru<f32>{9, 16}).at("weight_ih_l0").as<f32>(), 0.25));
  nn::MultiheadAttention<f32> const attention{24, 2};
  CHECK(reaches(attention.in_proj_weight.value().detach(), 0.25));
  CHECK(holds(attention.out_proj.bias.value().detach(), Values(24, 0)));
  CHECK(holds(nn::Embedding<f32>{3, 2, {.padding_idx = 1}}.weight.detach()[1], {0, 0}));
}

TEST_CASE("a layer's sizes show in its result's type, and bad ones are refused") {
  Tensor<f32, CPU, Shape<7, 2, 5, 6>> const images = ones({7, 2, 5, 6});
  STATIC_CHECK(std::is_same_v<decltype(nn::Conv2d<f32, CPU, 2, 3>{1}(images)),
                              Variable<Tensor<f32, CPU, Shape<7, 3, dyn, dyn>>>>);
  CHECK(throws<ShapeError>([] { return nn::Conv2d<f32, CPU, 2, 3>{2, 4, 1}; }, {"Conv2d", "out_channels is 4", "3"}));
  CHECK(throws<ValueError>([] { return nn::Linear<f32>{-1, 2}; }, {"in_features"}));
  CHECK(throws<ValueError>([] { return nn::Conv1d<f32>{3, 4, 1, {.groups = 2}}; }, {"2 groups"}));
  CHECK(throws<ValueError>([] { return nn::MultiheadAttention<f32>{7, 2}; }, {"2 heads"}));
  CHECK(throws<ValueError>([] { return nn::Dropout{1.5}; }, {"1.5"}));
  CHECK(throws<ShapeError>([] { return nn::Lstm<f32>{3, 4}(Floats{ones({2, 4})}); }, {"Lstm", "[2, 4]"}));

  nn::BatchNorm<f32> const norm{3};
  CHECK(throws<ValueError>([&] { return norm(Floats{ones({1, 3})}); }, {"more than one value"}));
  CHECK(norm.num_batches_tracked.value().item() == 0);
  CHECK(norm(Floats{ones({0})}).sizes() == Sizes{0});
}

TEST_CASE("batch norm takes a checkpoint that was halved, with a variance that rounding left below zero") {
  nn::BatchNorm<f32> norm{1};
  load_state_dict(norm, {{"running_var", tensor<f32>({-1e-7})}, {"num_batches_tracked", full<f16>({}, 7)}},
                  {.strict = false});
  set_training(norm, false);
  CHECK(norm.num_batches_tracked.value().item() == 7);
  CHECK(is_near(norm(Floats{ones({1, 1})}).detach(), {317.8209}));
}
