// Optimizers, schedules and autocast against what tools/fixtures/make_training.py recorded, and batches.
#include <tenet/modules.hpp>
#include <tenet/safetensors.hpp>

#include "support/tensors.hpp"

using namespace tenet;

namespace {

constexpr int recorded_steps = 100, stop_at = 47;
using Reals = Parameter<Tensor<f64>>;

TensorDict const& training_record() {
  static TensorDict const record = load_safetensors(MODULE_TESTS "/training.safetensors");
  return record;
}

TensorDict through_bytes(TensorDict const& state) { return from_safetensors_bytes(to_safetensors_bytes(state)); }

/// Midway, a new optimizer takes over from the stored state of the first.
template <class Optimizer>
void check_path(char const* name, decltype(Optimizer::options) const& options, double tolerance = 1e-11) {
  Reals const x{tensor<f64>({-1.2, 0.4})}, y{tensor<f64>({1, -0.7})};
  Optimizer optimizer{{x, y}, options};
  auto const loss = [&] {
    optimizer.zero_grad();
    auto value = sum(square(1 - x) + 3 * square(y - x * x)) + sin(sum(x * y));
    value.backward();
    return value;
  };
  std::vector<Tensor<f64>> path;
  for (int step = 0; step < recorded_steps; ++step) {
    if (step == stop_at) {
      TensorDict const state = through_bytes(optimizer.state_dict());
      optimizer = Optimizer{{x, y}, options};
      optimizer.options.lr = 9;
      optimizer.load_state_dict(state);
    }
    if constexpr (std::is_same_v<Optimizer, Lbfgs>) {
      optimizer.step(loss);
    } else {
      loss();
      optimizer.step();
    }
    path.push_back(cat({x.detach(), y.detach()}));
  }
  CAPTURE(name);
  CHECK(amax(abs(stack(path) - training_record().at(name).as<f64>())).item() < tolerance);
}

Sgd two_groups() {
  Sgd optimizer{{Reals{zeros<f64>({1})}}, {.lr = 0.1, .momentum = 0.9}};
  optimizer.add_param_group({Reals{zeros<f64>({1})}}, {.lr = 0.03, .momentum = 0.9});
  return optimizer;
}

/// Midway, only the schedule's state passes to a new one on a new optimizer.
void check_rates(char const* name, auto const& make) {
  Sgd optimizer = two_groups();
  auto schedule = make(optimizer);
  std::vector<double> rows;
  for (int step = 0; step < recorded_steps; ++step) {
    if (step == stop_at) {
      TensorDict const state = through_bytes(schedule.state_dict());
      optimizer = two_groups();
      schedule = make(optimizer);
      schedule.load_state_dict(state);
    }
    rows.insert(rows.end(), {optimizer.options.lr, schedule.get_last_lr()[1], optimizer.options.momentum});
    if constexpr (requires { schedule.step(); }) schedule.step();
    else schedule.step(3 + (step * 7 % 11) / 5.0 - std::min(step, 40) / 20.0);
  }
  CAPTURE(name);
  CHECK(schedule.last_epoch() == recorded_steps);
  CHECK(allclose(tensor(rows), training_record().at(name).as<f64>().flatten(), {.rtol = 1e-10, .atol = 0}));
}

template <class Schedule> void check_rates(char const* name, typename Schedule::Options const& options) {
  check_rates(name, [&](Sgd& optimizer) { return Schedule{optimizer, options}; });
}

}  // namespace

TEST_CASE("each optimizer follows PyTorch's for 100 steps, across a checkpoint") {
  check_path<Sgd>("sgd", {.lr = 0.01, .momentum = 0.9, .weight_decay = 0.1, .nesterov = true});
  check_path<AdamW>("adamw", {.lr = 0.05});
  check_path<Adam>("adam", {.lr = 0.05});
  check_path<Adam>("amsgrad", {.lr = 0.05, .betas = {0.8, 0.9}, .weight_decay = 0.1, .amsgrad = true});
  check_path<RmsProp>("rmsprop", {});
  check_path<RmsProp>("rmsprop_momentum", {.lr = 0.002, .weight_decay = 0.1, .momentum = 0.8});
  check_path<RmsProp>("rmsprop_centered", {.lr = 0.002, .alpha = 0.9, .centered = true});
  check_path<Lbfgs>("lbfgs", {.lr = 0.02, .max_iter = 2, .max_eval = 5, .history_size = 3}, 1e-8);
  check_path<Lbfgs>("lbfgs_wolfe",
                    {.lr = 3, .max_iter = 1, .max_eval = 9, .history_size = 2, .line_search_fn = "strong_wolfe"}, 1e-8);
  check_path<Lbfgs>("lbfgs_short", {.lr = 1e-3, .max_iter = 1, .max_eval = 3, .line_search_fn = "strong_wolfe"}, 1e-8);
  check_path<Lbfgs>("lbfgs_usual", {}, 1e-8);
}

TEST_CASE("a moment that is switched on later leaves the others as they are") {
  Reals const x{ones<f64>({1})};
  Adam optimizer{{x}, {}};
  sum(x).backward();
  optimizer.step();
  optimizer.options.amsgrad = true;
  optimizer.load_state_dict(optimizer.state_dict());
  optimizer.step();
  CHECK(std::abs(optimizer.state_dict().at("state.0.exp_avg").item<double>() - 0.19) < 1e-15);
}

TEST_CASE("Lbfgs takes leaves of any dtype, leaves frozen ones alone, and backs away from a loss that is NaN") {
  Parameter const narrow{full({2}, 3.0)};
  Parameter const wave{zeros<c128>({1})};
  Reals frozen{ones<f64>({1})};
  frozen.requires_grad_(false);
  Lbfgs search{{narrow, wave, frozen}, {.lr = 100, .max_iter = 50, .line_search_fn = "strong_wolfe"}};
  double const first = search.step([&] {
    search.zero_grad();
    auto const loss = sum(narrow - log(narrow)).to<f64>() + sum(square(abs(wave - std::complex{1.0, 2.0})) * frozen);
    loss.backward();
    return loss.item();
  });
  CHECK(std::abs(first - (11 - 2 * std::log(3))) < 1e-6);
  CHECK(amax(abs(narrow.detach() - 1)).item() < 1e-2);
  CHECK(std::abs(wave.item() - std::complex{1.0, 2.0}) < 1e-2);
  CHECK(frozen.item() == 1);
  CHECK_THROWS_AS((Lbfgs{{narrow, narrow}}), ValueError);
  CHECK_THROWS_AS((Lbfgs{{narrow}, {.line_search_fn = std::string{"wolfe"}}}), ValueError);
  CHECK_THROWS_AS((Lbfgs{{narrow}}.load_state_dict(search.state_dict())), ValueError);
}

TEST_CASE("each schedule follows PyTorch's for 100 steps, across a checkpoint") {
  check_rates<StepLr>("step", {.step_size = 7, .gamma = 0.5});
  check_rates<ExponentialLr>("exponential", {.gamma = 0.97});
  check_rates<CosineAnnealingLr>("cosine", {.t_max = 30, .eta_min = 0.001});
  check_rates<LinearLr>("linear", {.start_factor = 0.1, .end_factor = 0.8, .total_iters = 60});
  check_rates<OneCycleLr>("one_cycle", {.max_lr = {0.5, 0.2}, .total_steps = recorded_steps});
  check_rates<OneCycleLr>(
      "three_phase", {.max_lr = 0.5, .total_steps = recorded_steps, .anneal_strategy = "linear", .three_phase = true});
  check_rates<ReduceLrOnPlateau>("plateau", {.factor = 0.5, .patience = 3, .cooldown = 2, .min_lr = 0.004});
  check_rates<ReduceLrOnPlateau>("plateau_max",
                                 {.mode = "max", .patience = 8, .threshold = 0.3, .threshold_mode = "abs"});
  check_rates("lambda", [](Sgd& o) {
    return LambdaLr{o, [](std::int64_t epoch) { return 1 / static_cast<double>(1 + epoch); }};
  });
  check_rates("sequential", [](Sgd& o) {
    return SequentialLr{o,
                        {LinearLr{o, {.start_factor = 0.01, .total_iters = 10}}, CosineAnnealingLr{o, {.t_max = 60}},
                         StepLr{o, {.step_size = 9}}},
                        {10, 70}};
  });
}

TEST_CASE("a schedule refuses what it cannot follow") {
  Sgd optimizer = two_groups(), other = two_groups();
  CHECK_THROWS_AS(StepLr{optimizer}, ValueError);
  CHECK_THROWS_AS(ExponentialLr{optimizer}, ValueError);
  CHECK_THROWS_AS(CosineAnnealingLr{optimizer}, ValueError);
  CHECK_THROWS_AS((LinearLr{optimizer, {.start_factor = 0}}), ValueError);
  CHECK_THROWS_AS((ReduceLrOnPlateau{optimizer, {.mode = std::string{"least"}}}), ValueError);
  ExponentialLr const own{optimizer, {.gamma = 0.5}}, foreign{other, {.gamma = 0.5}};
  CHECK_THROWS_AS((SequentialLr{optimizer, {own, own}, {}}), ValueError);
  CHECK_THROWS_AS((SequentialLr{optimizer, {own, foreign}, {1}}), ValueError);
  CHECK_THROWS_AS(ReduceLrOnPlateau{optimizer}.load_state_dict(own.state_dict()), ValueError);
  CHECK(optimizer.options.lr == 0.1);

  OneCycleLr cycle{optimizer, {.max_lr = 1, .total_steps = 4}};
  for (int step = 0; step < 4; ++step) cycle.step();
  CHECK_THROWS_AS(cycle.step(), ValueError);
  // As in PyTorch, whatever follows a cycle starts where that did.
  CHECK(LambdaLr{optimizer, [](std::int64_t /*epoch*/) { return 1.0; }}.get_last_lr()[0] == 1.0 / 25);
}

TEST_CASE("batches give each row once, in an order that the generator fixes") {
  Tensor<i64> const rows = arange(10);
  auto const order = [&](BatchesOptions options, Generator& generator) {
    std::vector<std::int64_t> seen;
    for (auto const& [ids, doubled, erased] :
         batches(std::tuple{rows, rows * 2, AnyTensor{rows}}, 4, options, generator)) {
      CHECK(equal(doubled, ids * 2));
      CHECK(equal(erased.as<i64>(), ids));
      for (std::int64_t const id : ids.to_vector()) seen.push_back(id);
    }
    return seen;
  };
  Generator first{1}, second{1};
  std::vector<std::int64_t> const shuffled = order({.shuffle = true}, first);
  CHECK(order({}, second) == rows.to_vector());
  CHECK(shuffled != rows.to_vector());
  CHECK(std::ranges::is_permutation(shuffled, rows.to_vector()));
  CHECK(order({.shuffle = true}, second) == shuffled);
  CHECK(order({.shuffle = true}, first) != shuffled);
  CHECK(order({.drop_last = true}, first).size() == 8);

  auto const alone = batches(rows, 4);
  CHECK(alone.size() == 3);
  alone[2].fill_(0);
  CHECK(alone[-1].to_vector() == std::vector<std::int64_t>{8, 9});
  CHECK(batches(arange(0), 4).size() == 0);
  CHECK_THROWS_AS(batches(rows, 0), ValueError);
  CHECK_THROWS_AS(batches(std::tuple{rows, arange(9)}, 4), ShapeError);
}

TEST_CASE("autocast rounds the factors of a product and of its backward, and nothing else") {
  Tensor<f32> const a = randn({2, 5, 7}), b = randn({3, 7}), pull = randn({2, 5, 3});
  auto const rounded = [](Tensor<f32> const& x) { return x.to<bf16>().eval().to<f32>().eval(); };
  Parameter const weight{b};
  Tensor<f32> const covariance = cov(weight).detach();
  auto const y = [&] {
    AutocastGuard const narrow;
    CHECK(equal(cov(weight).detach(), covariance));
    CHECK_FALSE(equal(linear(a, b), linear(rounded(a), rounded(b))));
    auto product = linear(a, weight);
    AutocastGuard const wide{false};
    CHECK(equal(linear(a, weight).detach(), linear(a, b)));
    return product;
  }();
  CHECK(allclose(y.detach(), linear(rounded(a), rounded(b)), {.rtol = 0, .atol = 1e-5}));
  y.backward(pull);
  CHECK(allclose(weight.grad(), matmul(rounded(pull).view({10, 3}).mT(), rounded(a).view({10, 7})),
                 {.rtol = 0, .atol = 1e-5}));
}

TEST_CASE("training under autocast follows PyTorch's for 100 steps") {
  TensorDict const record = training_record().under("autocast.");
  std::pair<nn::Conv1d<f32>, nn::Linear<f32>> const model{nn::Conv1d<f32>{3, 8, 3}, nn::Linear<f32>{8, 4}};
  load_state_dict(model, record.under("state."));
  Adam optimizer{parameters(model), {.lr = 0.003}};
  std::vector<float> losses;
  for (int step = 0; step < recorded_steps; ++step) {
    optimizer.zero_grad();
    AutocastGuard const narrow;
    auto const y = model.first(record.at("x").as<f32>()).transpose(1, 2);
    auto const loss = cross_entropy(model.second(mean(scaled_dot_product_attention(y, y, y), 1)), arange(16) % 4);
    loss.backward();
    optimizer.step();
    losses.push_back(loss.item());
  }
  CHECK(allclose(tensor(losses), record.at("losses").as<f32>(), {.rtol = 1e-2, .atol = 0}));
}

TEST_CASE("a module that skips its first weights takes over those that it loads") {
  using Model = std::tuple<nn::Embedding<f32, CPU, 3, 2>, nn::Linear<f32, CPU, 2, 3>, nn::Linear<f32, CPU, 2, 3>,
                           nn::BatchNorm<f32, CPU, 2>>;
  auto const drawn_before = default_generator().get_state().to_vector();
  auto model = skip_init<Model>();
  CHECK(default_generator().get_state().to_vector() == drawn_before);
  auto& [table, tied, apart, norm] = model;
  CHECK(count_nonzero(table.weight.detach()).item() == 0);
  CHECK(count_nonzero(nn::Linear<f32>{2, 3}.weight.detach()).item() > 0);
  tied.weight = table.weight;
  Sgd optimizer{parameters(model), {.lr = 1}};

  Tensor<f32> const shared = randn({3, 2}), before = shared.clone(), means = ones({2});
  TensorDict state = state_dict(Model{});
  state.erase("1.weight");
  state.insert_under("", {{"0.weight", shared},
                          {"2.weight", shared},
                          {"2.bias", ones<f64>({3})},
                          {"1.bias", ones({1}).expand({3})},
                          {"3.running_mean", means}});
  load_state_dict(model, state, {.assign = true});
  CHECK(tied.weight.detach().const_data() == shared.const_data());
  CHECK(norm.running_mean->const_data() == means.const_data());
  CHECK(equal(apart.bias->detach(), tied.bias->detach()));

  (sum(table.weight) + sum(*tied.bias)).backward();
  optimizer.step();
  CHECK(equal(tied.weight.detach(), before - 1));
  CHECK(equal(apart.weight.detach(), before));
  CHECK(equal(tied.bias->detach(), zeros({3})));
  CHECK(skip_init<nn::Linear<f32>>(4, 5).weight.sizes() == Sizes{5, 4});
}
