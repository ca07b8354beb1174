#include "gradients.hpp"

using namespace tenet;
using namespace test;

namespace {

/// Whether three steps down the sum of squares take 1 and -2 to these values, in a vector's body and tail, and strided.
template <class Optimizer, class Settings> Verdict descends_to(Settings const& settings, Values const& expected) {
  Parameter const dense{cycled<f64>({1, -2}, 67)};
  Parameter const strided{cycled<f32>({1, -2}, 67, 3)};
  Optimizer optimizer{{dense, strided}, settings};
  for (int step = 0; step < 3; ++step) {
    optimizer.zero_grad();
    (sum(dense * dense) + sum(strided * strided)).backward();
    optimizer.step();
  }
  Array const wanted = array_of(cycled<f64>(expected, 67));
  Verdict const first = matches(dense.detach(), wanted, 1e-12);
  return first ? matches(strided.detach(), wanted, 1e-6) : first;
}

}  // namespace

TEST_CASE("optimizers take PyTorch's steps") {
  CHECK(descends_to<Sgd>(SgdOptions{.lr = 0.1}, {0.512, -1.024}));
  CHECK(descends_to<Sgd>(SgdOptions{.lr = 0.1, .momentum = 0.9, .weight_decay = 0.01}, {0.058194199, -0.116388398}));
  CHECK(descends_to<Sgd>(SgdOptions{.lr = 0.1, .momentum = 0.9, .nesterov = true}, {-0.108352, 0.216704}));
  CHECK(descends_to<AdamW>(AdamWOptions{.lr = 0.1}, {0.6989111831582322, -1.6949445143849768}));
}

TEST_CASE("a step skips what has no gradient, reads the current options, and counts as a write") {
  std::vector const parameters{Parameter{ones({2})}, Parameter{ones({2})}};
  Sgd optimizer{parameters, {.lr = 1, .weight_decay = 1}};
  auto const loss = sum(parameters[0] * parameters[0]);
  loss.backward({.retain_graph = true});
  optimizer.options.lr = 0.25;
  optimizer.step();
  CHECK(holds(parameters[0].detach(), {0.25, 0.25}));
  CHECK(holds(parameters[1].detach(), {1, 1}));
  optimizer.zero_grad();
  loss.backward();
  CHECK(holds(parameters[0].grad(), {2, 2}));
}

TEST_CASE("an optimizer refuses bad settings and what is no leaf") {
  Parameter const w{ones({2})};
  CHECK(throws<ValueError>([&] { return Sgd{{w}, {.lr = -1}}; }, {"Sgd", "-1"}));
  CHECK(throws<ValueError>([&] { return AdamW{{w}, {.betas = {0.9, 1}}}; }, {"betas"}));
  CHECK(throws<ValueError>([&] { return Sgd{{w, w}, {}}; }, {"twice"}));
  CHECK(throws<GradError>([&] { return Sgd{{w * 2}, {}}; }, {"leaf"}));
}

TEST_CASE("a gradient that is only read is none, and one that is written counts") {
  Parameter const read{ones<f64>({1})}, filled{ones<f64>({1})}, zeroed{ones<f64>({1})}, poked{ones<f64>({1})};
  Sgd optimizer{{read, filled, zeroed, poked}, {.lr = 0.5, .weight_decay = 0.5}};
  CHECK(read.grad()(0) + sum(read.grad() * 2).item() == 0);
  filled.grad() += 1;
  zeroed.grad().zero_();
  *poked.grad().data() = 1;
  CHECK((!read.has_grad() && filled.has_grad() && zeroed.has_grad() && poked.has_grad()));
  optimizer.step();
  CHECK(holds(cat({read, filled, zeroed, poked}).detach(), {1, 0.25, 0.75, 0.25}));
  optimizer.zero_grad();
  CHECK(!filled.has_grad());
}

TEST_CASE("a frozen parameter keeps its gradient, takes no more, and is not stepped") {
  Parameter w{ones<f64>({1})};
  Sgd optimizer{{w}, {.lr = 1}};
  sum(w * 3).backward();
  auto const late = sum(w * 100);
  w.requires_grad_(false);
  late.backward();
  optimizer.step();
  sum(w.requires_grad_() * 4).backward();
  CHECK(holds(w.grad(), {7}));
  CHECK(holds(w.detach(), {1}));

  w.requires_grad_(false);
  optimizer.zero_grad();
  CHECK(!w.requires_grad_().has_grad());
}

TEST_CASE("copies of an optimizer share their whole history") {
  Parameter const alone{ones<f64>({1})}, shared{ones<f64>({1})};
  AdamW one{{alone}, {.lr = 0.1}}, original{{shared}, {.lr = 0.1}}, copy = original;
  for (int step = 0; step < 5; ++step) {
    alone.zero_grad();
    shared.zero_grad();
    sum(alone * alone + shared * shared).backward();
    one.step();
    (step % 2 == 0 ? copy : original).step();
  }
  CHECK(alone.item() == shared.item());
}

TEST_CASE("add leaves the settings for the next step to check") {
  Parameter const first{ones<f64>({1})}, second{ones<f64>({1})};
  Sgd optimizer{{first}};
  optimizer.options.lr = -1;
  optimizer.add(second);
  sum(second * 3).backward();
  CHECK_THROWS_AS(optimizer.step(), ValueError);
  optimizer.options.lr = 1;
  optimizer.step();
  CHECK(holds(second.detach(), {-2}));
}
