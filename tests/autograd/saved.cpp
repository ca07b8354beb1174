// What backward saved is a value, and keeping it so costs only the copies that it must.
#include <thread>

#include "autograd/gradients.hpp"
#include "support/copies.hpp"

using namespace tenet;
using namespace tenet::indexing;
using namespace test;

TEST_CASE("no write to a saved tensor changes a gradient") {
  auto const after = [](auto const& change) {
    Parameter const x{tensor<f64>({1, 2})};
    Variable<Double> const w = tensor<f64>({3, 4});
    auto const loss = sum(x * w) + sum(x);
    change(w);
    loss.backward();
    return holds(x.grad(), {4, 5});
  };
  CHECK(after([](auto const& w) { w += 1; }));
  CHECK(after([](auto const& w) { w["1:"_s] = 9; }));
  CHECK(after([](auto const& w) { std::ranges::fill(w.detach().span(), 9); }));
  CHECK(after([](auto const& w) { std::jthread{[&] { w.detach()(1) = 9; }}.join(); }));

  CHECK(matches_differences(tensor<f64>({0.5, -1}), [](Variable<Double> const& x) {
    Variable<Double> const y = exp(x);
    y += 1;
    y *= y["::-1"_s];
    y[0] = sin(y[0]);
    return y;
  }));
}

TEST_CASE("what a graph saved outlives the memory that it borrowed") {
  double memory[1]{2};
  Parameter const w{ones<f64>({1})};
  auto const loss = sum(w * from_blob(memory, {1}));
  memory[0] = 7;
  loss.backward();
  CHECK(holds(w.grad(), {2}));
}

TEST_CASE("a backward of the user's own may do what it likes with the inputs") {
  Parameter const x{tensor<f64>({1, 2})};
  auto const squared = custom_function([](Double const& in) { return in * in; },
                                       [](Double const& grad, Double const& in) {
                                         std::jthread{[&] { in(0) *= 2, in(1) *= 2; }}.join();
                                         return grad * in;
                                       },
                                       x);
  sum(squared + x * x).backward();
  CHECK(holds(x.grad(), {4, 8}));
  CHECK(holds(x.detach(), {1, 2}));
}

TEST_CASE("training copies nothing") {
  Parameter const w{ones<f64>({2, 2})};
  Double const batch = ones<f64>({2, 2});
  Sgd sgd{{w}, {.momentum = 0.9}};
  AdamW adam{{w}};
  auto const loss = [&] { return sum(tanh(matmul(batch, w)) * w); };
  for (int step = 0; step < 2; ++step) {
    auto const kept = loss();
    kept.backward();
    CHECK_NO_COPY(clip_grad_norm_({w}, 1e-3));
    CHECK_NO_COPY(sgd.step(), adam.step());
    CHECK_NO_COPY(batch += 1);
    NoGradGuard const off;
    CHECK_NO_COPY(w -= 0.1 * (w.grad() + w.detach()));
    CHECK_NO_COPY(w.copy_(w.detach() * 2));
    CHECK_NO_COPY(w[0] = w.detach()[0] * 2);
    CHECK_NO_COPY(w[w.detach() > 1] = 1);
    CHECK_NO_COPY(w.clamp_(0, w.detach() * 2));
  }

  auto const kept = loss();
  CHECK_NO_COPY(w(0, 1) + w.item(1, 1) + w.elements()[0]);
  CHECK(copies_in([&] { sgd.step(); }) == 1);
  CHECK(snapshot_memory() == 32);
  kept.backward();
  CHECK(snapshot_memory() == 0);
}

TEST_CASE("a weight that each step saved anew is copied once") {
  Parameter const w{ones<f64>({8, 8})};
  Variable<Double> state = ones<f64>({8});
  for (int step = 0; step < 100; ++step) state = tanh(matmul(state, w.t()));
  w.detach().zero_();
  CHECK(snapshot_memory() == 512);
}

TEST_CASE("a history of Variables that is filled row by row copies nothing") {
  Parameter const w{ones<f64>({4})};
  Variable<Double> const history = ones<f64>({501, 4});
  CHECK(copies_in([&] {
          for (int i = 0; i < 500; ++i) history[i + 1] = history[i] * w;
          sum(history[-1]).backward();
        }) == 0);
  CHECK(holds(w.grad(), Values(4, 500)));
}

TEST_CASE("gradients pass through steps that run backwards") {
  Double const at = arange<f64>(12).reshape({3, 4}) / 7;
  CHECK(matches_differences(at, [](Variable<Double> const& x) { return x["::-1, ::-1"_s]; }));
  CHECK(matches_differences(at, [](Variable<Double> const& x) { return x["2:0:-1, ::-3"_s].t() * x(0, "1::-1"_s); }));
  CHECK(matches_differences(at, [](Variable<Double> const& x) {
    Variable<Double> const y = x * 2;
    y["::-2, ::-1"_s] *= x[1];
    return y;
  }));
  Parameter const reversed{at.clone()["::-1"_s]};
  sum(reversed[0]).backward();
  CHECK(holds(reversed.grad()(_, 0), {1, 0, 0}));
}
