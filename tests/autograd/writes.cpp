// Gradients through views, indexing and writes.
#include "gradients.hpp"

using namespace tenet;
using namespace test;

using Var = Variable<Double>;

namespace {

Double matrix() {
  Generator generator{3};
  return randn<f64>({3, 4}, generator);
}

}  // namespace

// Generic code asks these before it converts or assigns.
static_assert(!std::is_constructible_v<double, Tensor<f32>> &&
              !std::is_constructible_v<Tensor<f32>, Variable<Tensor<f32>>>);
static_assert(!std::is_assignable_v<Tensor<f32>&, double> && !std::is_assignable_v<AnyTensor&, double> &&
              !std::is_assignable_v<Variable<Tensor<f32>>&, double> &&
              !std::is_assignable_v<Tensor<f32>&, Variable<Tensor<f32>>>);

TEST_CASE("chains of views have the gradient of their elements") {
  CHECK(matches_differences(matrix(), [](Var const& x) { return x.transpose(0, 1).reshape({2, 6}); }));
  CHECK(matches_differences(matrix(), [](Var const& x) { return x.reshape({2, 3, 2}).permute({2, 0, 1}); }));
  CHECK(matches_differences(matrix(),
                            [](Var const& x) { return x.index(Slice{1}, Slice{.step = 2}).expand({3, 2, 2}); }));
  CHECK(matches_differences(matrix(), [](Var const& x) { return x.unfold(1, 3, 1)[2]; }));
  CHECK(matches_differences(matrix(), [](Var const& x) { return x.as_strided({2, 3}, {-1, 2}, 4); }));
}

TEST_CASE("a leaf may lie in memory in any way") {
  Parameter const strided{zeros<f64>({4, 6}).index(Slice{.step = 2}, Slice{1, 4}).transpose(0, 1)};
  strided[1].backward(tensor<f64>({1, 2}));
  CHECK(holds(strided.grad(), {0, 0, 1, 2, 0, 0}));

  Parameter const expanded{zeros<f64>({2}).expand({2, 2})};
  expanded[1].backward(tensor<f64>({1, 2}));
  CHECK(holds(expanded.grad(), {0, 0, 1, 2}));
}

TEST_CASE("writes are recorded, through views too") {
  CHECK(matches_differences(matrix(), [](Var const& x) {
    Var y = x.clone();
    Var const earlier_view = y.transpose(0, 1);
    y[0] = x[1] * x[2];
    y.index(Slice{}, 1) *= x.index(Slice{}, 3);
    y[2][0] = 5;
    y += y[1];
    return earlier_view * 2;
  }));
  CHECK(matches_differences(matrix(), [](Var const& x) {
    Var y = zeros<f64>({2, 4});
    Var row = y[1];
    row.copy_(sum(x, 0));
    y.clamp_(-1, 1).masked_fill_(tensor({true, false, false, false}), x[0][0]);
    return y;
  }));
}

TEST_CASE("writes by index are recorded") {
  CHECK(matches_differences(matrix(), [](Var const& x) {
    Var y = x * 2;
    y[tensor({2, 0})] = x[Slice{1}];
    y[x > 0] *= 3;
    y.index_add_(0, tensor({1, 1, 0}), x);
    y.scatter_(1, tensor({{3}, {0}}), x);
    return y;
  }));
}

TEST_CASE("repeated indices each send their gradient") {
  Parameter const z{zeros<f64>({3})};
  IndexTensor picks = tensor({2, 0, 2, 2});
  sum(z[picks]).backward();
  CHECK(holds(z.grad(), {1, 0, 3}));

  Var const loss = sum(z[picks]);
  picks[0] = 1;
  loss.backward();
  CHECK(holds(z.grad(), {2, 0, 6}));
}

TEST_CASE("a write that cannot be recorded is refused and changes nothing") {
  Parameter w{ones<f64>({2})};
  CHECK(throws<GradError>([&] { w[0] = 3; }, {"leaf", "NoGradGuard"}));
  CHECK(throws<GradError>([&] { w[tensor({0})] = 3; }, {"leaf"}));

  Var y = w * 2, unrecorded;
  {
    NoGradGuard const off;
    unrecorded = y[0];
  }
  CHECK(!unrecorded.requires_grad());
  CHECK(throws<GradError>([&] { unrecorded += 1; }, {"made under a NoGradGuard"}));
  CHECK(throws<ShapeError>([&] { y.copy_(w.repeat({2})); }));
  sum(y).backward();
  CHECK(holds(y.detach(), {2, 2}));
  CHECK(holds(w.detach(), {1, 1}));
  CHECK(holds(w.grad(), {2, 2}));
}

TEST_CASE("an activation's input may be overwritten before backward") {
  Parameter const w{zeros<f16>({1})};
  Variable h = w * 2;
  h.copy_(tanh(h));
  h.copy_(exp(h));
  sum(h).backward();
  CHECK(holds(w.grad(), {2}));
}
