// Gradients, optimizers and sparse tensors, which stand on the dense kernels.
#include "agreement.hpp"
// After the backend.
#include <tenet/autograd.hpp>
#include <tenet/sparse.hpp>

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

TEST_CASE("sparse products agree with the CPU's") {
  RandomSource random{62};
  auto const product = [](auto const& indices, auto const& values, auto const& factor) {
    auto const s = sparse_coo_tensor(indices, values, {6, 6});
    return matmul(abs(s) * factor, factor) + s;
  };
  CHECK(agree(product, dense<i64>(random, {2, 40}, 0, 5), dense<f32>(random, {40}), dense<f32>(random, {6, 6})));
}
