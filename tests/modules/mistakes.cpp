// Models that would train, load or switch other than they seem to.
#include <tenet/modules.hpp>
#include <tenet/sparse.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

struct Body {
  nn::Linear<f32> body{2, 2};
  TENET_MODULE(body)
};
struct WithoutBase : Body {
  nn::Linear<f32> head{2, 2};
  TENET_MODULE(head)
};
struct WithBase : Body {
  nn::Linear<f32> head{2, 2};
  std::unique_ptr<Body> teacher = std::make_unique<Body>();
  TENET_MODULE(body, head)
};
struct WithoutDropout {
  Body inner;
  nn::Dropout drop;
  TENET_MODULE(inner)
};
struct Tied {
  nn::Embedding<f32> table{5, 3};
  nn::Linear<f32> head{3, 5, {.bias = false}};
  TENET_MODULE(table, head)
  Tied() { head.weight = table.weight; }
};

}  // namespace

TEST_CASE("a module whose list lacks a layer is refused") {
  CHECK(throws<ValueError>([] { (void)parameters(WithoutBase{}); }, {"(head)", "inherited"}));
  std::vector<WithoutDropout> stack(2);
  CHECK(throws<ValueError>([&] { set_training(stack, false); }, {"'0'", "(inner)"}));
  CHECK(state_dict(WithBase{}).size() == 4);
}

TEST_CASE("one key loads two tied weights") {
  Tied const model;
  load_state_dict(model, {{"head.weight", ones({5, 3})}});
  CHECK(sum(model.table.weight).item() == 15);
  CHECK(throws<ValueError>([&] { load_state_dict(model, {}); }, {"missing"}));
}

TEST_CASE("an optimizer needs parameters that it may write to") {
  CHECK(throws<ValueError>([] { Sgd{parameters(nn::Dropout{}), {}}.step(); }, {"no parameters"}));
  std::vector<float> const constant{1, 2};
  Parameter const own{ones({2})}, lent{from_blob(constant.data(), {2})};
  sum(own * lent).backward();
  CHECK(throws<ValueError>([&] { Sgd{{own, lent}, {.lr = 1}}.step(); }, {"read-only"}));
  CHECK(own.item(0) == 1);
}

TEST_CASE("a sparse Parameter has each position once, and stays with its optimizer") {
  Parameter p{sparse_coo_tensor(tensor({{0, 0}}), tensor<f32>({1, 2}), {2})};
  Sgd optimizer{{p.values()}, {.lr = 1}};
  sum(p.to_dense()).backward();
  CHECK(p.grad().to_dense().item(0) == 1);
  optimizer.step();
  CHECK(p.detach().to_dense().item(0) == 2);
  NoGradGuard const guard;
  CHECK(throws<GradError>([&] { p += sparse_coo_tensor(tensor({{1}}), ones({1}), {2}); }, {"optimizer"}));
}

TEST_CASE("a custom function's buffers are its own business") {
  using Floats = Tensor<f32>;
  Parameter const x{ones({2})}, z{ones({2})};
  Floats const work = zeros({2});
  auto const times = [&](double k) {
    return custom_function([&, k](Floats const& in) { return work.copy_(in * k); },
                           [&, k](Floats const& grad, Floats const&) { return work.copy_(grad *= k); }, x);
  };
  auto const twice = times(2), fivefold = times(5), loss = (twice + fivefold + z) * tensor<f32>({1, 2});
  CHECK(loss.item(0) == 8);
  sum(loss).backward();
  CHECK(x.grad().to_vector() == std::vector<float>{7, 14});
  CHECK(z.grad().to_vector() == std::vector<float>{1, 2});
  auto const captures = [&](Floats const& in) { return in * z; };
  CHECK(throws<GradError>([&] { (void)custom_function(captures, [](Floats g, Floats const&) { return g; }, x); },
                          {"none of its inputs"}));
}

TEST_CASE("layers and losses take zeros, infinities and large scores") {
  Parameter const teacher{tensor<f32>({2, 1, -200})};
  auto const loss = kl_div(log_softmax(tensor<f32>({1, 2, -inf}), 0), softmax(teacher, 0), {.reduction = "sum"});
  loss.backward();
  CHECK(std::abs(loss.item() - std::tanh(0.5)) < 1e-6);
  CHECK(allclose(teacher.grad(), tensor<f32>({0.393224, -0.393224, 0})));

  Tensor<f32> const depth = tensor<f32>({1, 2, not_a_number, 4, 5, 6}).reshape({1, 1, 2, 3});
  CHECK(sum(isnan(interpolate(depth, {2, 3}, {.mode = "bilinear"}))).item() == 1);

  nn::MultiheadAttention<f16> const layer{2, 1, {.dropout = 1e-9, .bias = false}};
  state_dict(layer).at("in_proj_weight").copy_(eye(2).repeat({3, 1}));
  layer.out_proj.weight.detach().copy_(eye(2));
  Tensor<f16> const x = eye<f16>(2) * 400;
  CHECK(equal(layer(x, x, x).detach(), x));
}
