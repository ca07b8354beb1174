// Gradients, optimizers and sparse tensors, which stand on the dense kernels.
#include <tenet/modules.hpp>
#include <tenet/sparse.hpp>

#include "agreement.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("training steps agree with the CPU's") {
  RandomSource random{61};
  auto const trained = [](auto const& x, auto const& start, auto const& labels) {
    Parameter const weight{start.clone()};
    AdamW optimizer{{weight}, {.lr = 0.1}};
    for (int step = 0; step < 2; ++step) {
      optimizer.zero_grad();
      cross_entropy(fused([](auto v) { return v * tanh(v); }, linear(x, weight)), labels).backward();
      optimizer.step();
    }
    return weight.detach() + weight.grad();
  };
  CHECK(nearly_agree(1e-4, trained, reals<f32>(random, {9, 7}), reals<f32>(random, {5, 7}),
                     wholes<i64>(random, {9}, 0, 4)));
}

TEST_CASE("the other optimizers, batches and autocast agree with the CPU's") {
  RandomSource random{62};
  auto const trained = [](auto const& x, auto const& start) {
    Parameter const weight{start.clone()};
    Adam adam{{weight}, {.lr = 0.1, .amsgrad = true}};
    RmsProp rms{{weight}, {.momentum = 0.5, .centered = true}};
    Lbfgs search{{weight}, {.max_iter = 3, .line_search_fn = "strong_wolfe"}};
    Generator generator{1};
    for (auto const& batch : batches(x, 5, {.shuffle = true}, generator)) {
      search.step([&] {
        search.zero_grad();
        auto const loss = sum(fused([](auto v) { return v * tanh(v); }, linear(batch, weight)));
        loss.backward();
        return loss;
      });
      adam.step();
      rms.step();
    }
    return weight.detach();
  };
  CHECK(nearly_agree(1e-3, trained, reals<f32>(random, {9, 7}), reals<f32>(random, {5, 7})));

  auto const narrowed = [](auto const& x, auto const& start) {
    Parameter const weight{start.clone()};
    AutocastGuard const guard;
    auto const y = linear(x, weight);
    y.backward(x);
    return cat({y.detach().flatten(), weight.grad().flatten()});
  };
  CHECK(nearly_agree(1e-5, narrowed, reals<f32>(random, {2, 9, 7}), reals<f32>(random, {7, 7})));
}

TEST_CASE("backward kernels agree with the CPU's") {
  RandomSource random{63};
  auto const gradients = [](auto const& images, auto const& filters, auto const& bias) {
    Parameter const x{images.clone()}, weight{filters.clone()}, mask{bias.clone()};
    Generator generator{1};
    auto y = conv2d(x, weight, {.stride = {2, 1}, .padding = 1, .groups = 2});
    y = max_pool2d(group_norm(conv_transpose2d(y, weight, {.stride = 2, .groups = 2}), 2), 3,
                   {.stride = 2, .padding = 1});
    y = layer_norm(dropout(interpolate(y, {5, 6}, {.mode = "bilinear"}), 0.3, true, generator), {6});
    y = scaled_dot_product_attention(y, y, y, mask, {.is_causal = true});
    sum(fused([](auto a, auto b) { return a * sin(b); }, y, y[0])).backward();
    return cat({x.grad().flatten(), weight.grad().flatten(), mask.grad()});
  };
  CHECK(nearly_agree(1e-3, gradients, reals<f32>(random, {3, 4, 7, 6}), reals<f32>(random, {6, 2, 3, 2}),
                     reals<f32>(random, {5})));
}

TEST_CASE("a module loads the CPU's state, and then agrees with it") {
  RandomSource random{64};
  auto const stepped = [](auto const& x) {
    constexpr Backend B = std::remove_cvref_t<decltype(x)>::backend();
    manual_seed(2);
    std::pair<nn::Lstm<f32, B>, nn::BatchNorm<f32, B>> const model{skip_init<nn::Lstm<f32, B>>(3, 5),
                                                                   nn::BatchNorm<f32, B>{2}};
    load_state_dict(model.first, state_dict(nn::Lstm<f32>{3, 5}), {.assign = true});
    load_state_dict(model, {{"1.weight", tensor<f64>({2, 3})}}, {.strict = false});
    sum(sin(model.second(model.first(x).output))).backward();
    return cat({parameters(model.first)[1].grad().template as<f32, B>().flatten(), model.second.running_var.value()});
  };
  CHECK(nearly_agree(1e-3, stepped, reals<f32>(random, {4, 2, 3})));
}

TEST_CASE("sparse products agree with the CPU's") {
  RandomSource random{62};
  auto const product = [](auto const& indices, auto const& values, auto const& factor) {
    auto const s = sparse_coo_tensor(indices, values, {6, 6});
    return matmul(abs(s) * factor, factor) + s;
  };
  CHECK(agree(product, dense<i64>(random, {2, 40}, 0, 5), dense<f32>(random, {40}), dense<f32>(random, {6, 6})));
}
