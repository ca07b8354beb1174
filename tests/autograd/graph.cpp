// Recording, walking and freeing the graph.
#include <tbb/parallel_for.h>

#include <sstream>

#include "gradients.hpp"
#include "support/threads.hpp"

using namespace tenet;
using namespace test;

using Float = Variable<Tensor<f32>>;

TEST_CASE("gradients add up, and copies of a variable share them") {
  Parameter const x{tensor<f32>({1, 2})};
  Float const copy = x;
  CHECK(holds(x.grad(), {0, 0}));
  Float const y = x * x;
  sum(y + y * 2).backward({.retain_graph = true});
  sum(y).backward();
  CHECK(holds(copy.grad(), {8, 16}));
  CHECK(throws<GradError>([&] { sum(y).backward(); }, {"mul", "retain_graph"}));

  Tensor<f32> const earlier = x.grad();
  copy.zero_grad();
  sum(x).backward();
  CHECK(holds(x.grad(), {1, 1}));
  CHECK(holds(earlier, {8, 16}));
}

TEST_CASE("leaves never share a gradient with each other or with the caller") {
  Parameter const a{zeros({2})}, b{zeros({2})};
  Tensor<f32> const seed = ones({2});
  Float const total = a + b;
  total.backward(seed);
  a.grad() *= 5;
  total.backward(seed);
  CHECK(holds(a.grad(), {6, 6}));
  CHECK(holds(b.grad(), {2, 2}));
  CHECK(holds(seed, {1, 1}));
}

TEST_CASE("a misuse of backward is named") {
  Parameter const x{ones({2})};
  CHECK(throws<GradError>([&] { (x * 2).backward(); }, {"[2]"}));
  CHECK(throws<ShapeError>([&] { (x * 2).backward(ones({3})); }, {"[2]", "[3]"}));
  CHECK(throws<GradError>([] { sum(Float{ones({2})}).backward(); }, {"requires_grad_"}));
  CHECK(throws<GradError>([&] { return (x * 2).grad(); }, {"leaf"}));
  CHECK(throws<GradError>([&] { return (x * 2).requires_grad_(false); }, {"detach"}));
  CHECK(throws<GradError>([&] { return map([](float v) { return v; }, x); }, {"map", "no derivative"}));
  CHECK(throws<DtypeError>([] { return Parameter<AnyTensor>{ones<i32>({2})}; }, {"int32"}));
}

TEST_CASE("a backward that throws leaves the gradients alone") {
  Parameter const x{tensor<f32>({1, 2})};
  Float y = exp(x);
  sum(y).backward();
  x.zero_grad();
  CHECK(throws<GradError>([&] { sum(y + x).backward(); }, {"exp", "retain_graph"}));
  CHECK(holds(x.grad(), {0, 0}));

  y = x + 1;
  y *= 3;
  sum(y).backward();
  CHECK(holds(x.grad(), {3, 3}));
}

TEST_CASE("only what backward needs is saved, and only until it has passed") {
  int alive = 0;
  auto const watched = [&] {
    ++alive;
    return from_blob(new float[2]{1, 2}, {2}, [&](float const* memory) {
      delete[] memory;
      --alive;
    });
  };
  Parameter const x{ones({2})};
  Float const added = x + watched();
  CHECK(alive == 0);
  Float const loss = sum(x * watched());
  CHECK(alive == 1);
  loss.backward();
  CHECK(alive == 0);
}

TEST_CASE("a deep graph is walked and freed on a default stack") {
  for (bool const runs_backward : {true, false}) {
    Parameter const x{ones({1})};
    Float y = x;
    for (int i = 0; i < 500'000; ++i) y = y + x;
    if (runs_backward) y.backward();
    CHECK(holds(x.grad(), {runs_backward ? 500'001.0 : 0.0}));

    x.zero_grad();
    y = zeros({2});
    for (int i = 0; i < 100'000; ++i) y[i % 2] = y[1 - i % 2] + x[0];
    if (runs_backward) y[1].backward();
    CHECK(holds(x.grad(), {runs_backward ? 100'000.0 : 0.0}));
  }
}

TEST_CASE("guards belong to their thread, and threads may run backward into one leaf") {
  Parameter const x{ones({200'000})};
  std::vector<int> recorded(64);
  with_threads(7, [&] {
    tbb::parallel_for(std::size_t{0}, recorded.size(), [&](std::size_t task) {
      std::optional<NoGradGuard> off;
      if (task % 2 == 1) off.emplace();
      Float const total = sum(x);
      recorded[task] = total.requires_grad() ? 1 : 0;
      if (total.requires_grad()) total.backward();
    });
  });
  for (std::size_t task = 0; task < recorded.size(); ++task) CHECK(recorded[task] == (task % 2 == 0 ? 1 : 0));
  CHECK(is_grad_enabled());
  CHECK(all(x.grad() == 32).item());
}

TEST_CASE("static shapes pass through, and each gradient has its variable's type") {
  Parameter const w{ones<f16>(Shape<2, 3>{})};
  Parameter const b{ones<f64>(Shape<3>{})};
  auto const y = sum<0>(w * b);
  static_assert(std::is_same_v<decltype(y), Variable<Tensor<f64, CPU, Shape<3>>> const>);
  static_assert(std::is_same_v<decltype(w.grad()), Tensor<f16, CPU, Shape<2, 3>>>);
  static_assert(std::is_same_v<decltype(y > 0), Variable<Tensor<boolean, CPU, Shape<3>>>>);
  y.backward(tensor<f64>({1, 2, 3}));
  CHECK(holds(w.grad(), {1, 2, 3, 1, 2, 3}));
  CHECK(holds(b.grad(), {2, 4, 6}));
}

TEST_CASE("tensor detaches, as_tensor does not, and printing says so") {
  Parameter const x{tensor<f32>({1, 2})};
  static_assert(std::is_same_v<decltype(tensor(x)), Tensor<f32>> &&
                std::is_same_v<decltype(zeros_like(x)), Tensor<f32>>);
  CHECK(tensor(x).data() != x.detach().data());
  sum(as_tensor<f64>(x)).backward();
  CHECK(holds(x.grad(), {1, 1}));
  std::ostringstream text;
  text << x;
  CHECK(text.str() == "tensor([1., 2.], requires_grad=True)");
}
