#include <tenet/modules.hpp>

#include "near.hpp"

using namespace tenet;
using namespace test;

namespace {

TEST_CASE("a checkpoint gives gradients to what it captures, and draws the same random numbers again") {
  Parameter w{linspace<f64>(1, 2, 40).eval()};
  auto const gradient_by = [&](auto const& run) {
    Generator own{7};
    w.zero_grad();
    Variable const doubled = w * w;
    auto const inner = [&](auto const& t) { return std::tuple{dropout(t * doubled, 0.5, true, own), t * 3}; };
    auto const outer = [&](auto const& t, int power) {
      auto const [noisy, unused] = run(inner, t);
      return pow(dropout(noisy, 0.5, true, own), power);
    };
    Variable const loss = sum(run(outer, Reals{ones<f64>({40})}, 2));
    loss.backward({.retain_graph = true});
    loss.backward();
    CHECK_THROWS_AS(loss.backward(), GradError);
    return cat({w.grad(), rand<f64>({1}, own)});
  };
  CHECK(near(gradient_by([](auto const& f, auto const&... x) { return checkpoint(f, x...); }),
             gradient_by([](auto const& f, auto const&... x) { return f(x...); })));
}

TEST_CASE("a checkpoint updates running statistics once") {
  nn::BatchNorm<f64> const norm{1};
  sum(square(checkpoint(std::cref(norm), reals({1, 3}).unsqueeze(1)))).backward();
  CHECK(near(*norm.running_mean, reals({0.2})));
  CHECK(norm.num_batches_tracked->item() == 1);
}

TEST_CASE("a checkpoint's function may write to its inputs") {
  Parameter w{reals({3})};
  checkpoint([](auto t) { return t *= t.clone(); }, w).backward();
  CHECK((w.item() == 3 && w.grad().item() == 6));
}

TEST_CASE("a checkpoint notices that what it captures has changed") {
  Parameter w{reals({1})};
  double factor = 1;
  Variable const y = checkpoint([&](auto const& t) { return t * factor; }, w);
  factor = 2;
  CHECK_THROWS_AS(y.backward(), GradError);
}

TEST_CASE("with checkpoints, the root of the steps are held at once") {
  constexpr int root = 30;
  auto const token = std::make_shared<int>();
  long most = 0;
  // Each step's node holds a copy of the token.
  auto const stretch = [&](auto u) {
    for (int step = 0; step < root; ++step)
      u = custom_function([](auto const& t) { return t + 1; }, [token](auto const& g, auto const& /*t*/) { return g; },
                          u);
    most = std::max(most, token.use_count() - 1);
    return u;
  };
  auto const f = [&](auto u) {
    for (int part = 0; part < root; ++part) u = checkpoint(stretch, u);
    return sum(u);
  };
  CHECK(near(grad(f, reals({0})), reals({1})));
  CHECK(most == root);
}

TEST_CASE("checkpoints work under second derivatives") {
  int runs = 0;
  auto const f = [&](auto const& t) {
    return sum(checkpoint([&runs, t](auto const& s) { return ++runs, s * s * t; }, t));
  };
  CHECK(near(hvp(f, reals({1, 2}), reals({1, -1})), reals({6, -12})));
  CHECK(runs == 2);
}

}  // namespace
