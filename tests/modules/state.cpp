// Walking modules, and the stored state of models, optimizers and generators.
#include <tenet/modules.hpp>
#include <tenet/quantized.hpp>
#include <tenet/safetensors.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

using Keys = std::vector<std::string>;

template <Quantization Q> struct Rounded {
  Quantized<Q> weight = quantize<Q>(zeros({2, 288}));
  TENET_MODULE(weight)
};

struct Scale {
  Parameter<Tensor<f32>> factor{ones({2})};
  bool training = true;
  TENET_MODULE(factor)
};

struct Nest {
  Tensor<i64> counter = zeros<i64>({});
  std::array<Scale, 2> pair;
  std::optional<Scale> absent, present{std::in_place};
  std::unique_ptr<Scale> owned = std::make_unique<Scale>();
  std::map<std::string, Scale> named = [] {
    std::map<std::string, Scale> made;
    made["left"];
    return made;
  }();
  std::tuple<nn::Dropout, std::vector<Scale>> mixed{nn::Dropout{}, std::vector<Scale>(1)};
  TENET_MODULE(counter, pair, absent, present, owned, named, mixed)
};

/// Three leaves in two groups, of which one never gets a gradient.
template <class Optimizer> struct Descent {
  Parameter<Tensor<f32>> wide{tensor<f32>({{1, 2}, {3, 4}})}, idle{ones({1})};
  Parameter<AnyTensor> narrow{tensor<bf16>({5, 6})};
  Optimizer optimizer;
  TENET_MODULE(wide, idle, narrow)

  explicit Descent(decltype(Optimizer::options) options) : optimizer{{wide, idle}, options} {
    options.lr /= 2;
    optimizer.add_param_group({narrow}, options);
  }

  Values run(int steps) {
    while (steps-- > 0) {
      wide.grad().copy_(wide.detach());
      narrow.grad().copy_(narrow.detach());
      optimizer.step();
    }
    return joined_values();
  }

  [[nodiscard]] Values joined_values() const {
    Values values = array_of(wide.detach()).values;
    for (double const value : narrow.detach().template to_vector<double>()) values.push_back(value);
    return values;
  }
};

template <class Optimizer> void check_resumes(decltype(Optimizer::options) const& options, char const* stored) {
  Descent<Optimizer> first{options}, second{{}}, third{{}};
  first.run(3);
  TensorDict const state = first.optimizer.state_dict();
  load_state_dict(second, state_dict(first));
  load_state_dict(third, state_dict(first));
  Values const onward = first.run(3);
  second.optimizer.load_state_dict(state);
  CHECK(second.run(3) == onward);

  // This file is in format version 1, and must always load.
  third.optimizer.load_state_dict(load_safetensors(std::filesystem::path{MODULE_TESTS} / stored));
  CHECK(compare({{6}, third.run(3)}, {{6}, onward}, 1e-6));
}

}  // namespace

TEST_CASE("a module is walked through its containers") {
  Nest nest;
  CHECK(state_dict(nest).keys() == Keys{"counter", "pair.0.factor", "pair.1.factor", "present.factor", "owned.factor",
                                        "named.left.factor", "mixed.1.0.factor"});
  set_training(nest, false);
  CHECK(!(nest.pair[1].training || nest.owned->training || nest.named["left"].training ||
          std::get<0>(nest.mixed).training));

  nest.pair[1].factor = nest.pair[0].factor;
  CHECK(state_dict(nest).size() == 7);
  CHECK(named_parameters(nest).at(1).first == "present.factor");
  CHECK(parameters(nest).size() == 5);
}

TEST_CASE("loading converts, writes in place, and may swap a module's own tensors") {
  std::array<Scale, 2> const pair;
  Tensor<f32> const held = pair[0].factor.detach();
  load_state_dict(pair, {{"0.factor", tensor<f64>({2, 3})}, {"1.factor", tensor<bf16>({4, 5})}});
  CHECK(holds(held, {2, 3}));
  load_state_dict(pair, {{"0.factor", pair[1].factor.detach()}, {"1.factor", held}});
  CHECK(holds(held, {4, 5}));
  CHECK(holds(pair[1].factor.detach(), {2, 3}));

  CHECK(throws<ValueError>(
      [&] { return load_state_dict(pair, {{"0.factor", zeros({2})}, {"1.factor", zeros({3})}}, {.strict = false}); },
      {"'1.factor' has shape [3], not [2]"}));
  CHECK(throws<ValueError>([&] { return load_state_dict(pair, {{"0.factor", zeros<c64>({2})}}); },
                           {"'0.factor' holds complex64", "missing: '1.factor'"}));
  CHECK(holds(held, {4, 5}));
}

TEST_CASE("a quantized weight is stored under its format's name") {
  Rounded<q8_0> const saved{quantize<q8_0>(randn({2, 288}))}, loaded;
  CHECK(state_dict(saved).keys() == Keys{"weight.q8_0"});
  CHECK(parameters(saved).empty());
  load_state_dict(loaded, state_dict(saved));
  CHECK(equal(dequantize(loaded.weight), dequantize(saved.weight)));
  CHECK(
      throws<ValueError>([&] { load_state_dict(Rounded<q4_0>{}, state_dict(saved)); }, {"weight.q4_0", "weight.q8_0"}));
}

TEST_CASE("a state with a prefix is told so") {
  nn::Linear<f32> const layer{2, 3};
  TensorDict all;
  all.insert_under("model.head.", state_dict(layer));
  CHECK(throws<ValueError>([&] { load_state_dict(layer, all); }, {"prefix 'model.head.'"}));
  CHECK(throws<ValueError>([&] { load_state_dict(layer, all.under("model.head")); }, {"starts with a dot"}));
  CHECK(load_state_dict(layer, all.under("model.head.")).unexpected_keys.empty());
}

TEST_CASE("an optimizer resumes from its state, settings and all") {
  check_resumes<Sgd>({.lr = 0.1, .momentum = 0.9, .weight_decay = 0.01, .nesterov = true}, "sgd_1.safetensors");
  check_resumes<AdamW>({.lr = 0.1, .betas = {0.8, 0.9}}, "adamw_1.safetensors");

  Descent<Sgd> late{{.lr = 0.5}};
  CHECK(late.run(1) == Values{0.5, 1, 1.5, 2, 3.75, 4.5});
  late.optimizer.group_options(1).momentum = 0.5;
  late.optimizer.load_state_dict(late.optimizer.state_dict());
  CHECK(late.run(1) == Values{0.25, 0.5, 0.75, 1, 2.8125, 3.375});
}

TEST_CASE("a state that does not fit an optimizer is refused by key, and changes nothing") {
  Descent<AdamW> descent{{.lr = 0.1}}, twin{{.lr = 0.1}}, other{{.lr = 0.7}};
  descent.run(1);
  other.run(2);
  auto const refuses = [&](std::string const& key, AnyTensor const& value, std::string_view words) {
    TensorDict state = other.optimizer.state_dict();
    state.insert_or_assign(key, value);
    return throws<ValueError>([&] { descent.optimizer.load_state_dict(state); }, {words});
  };
  CHECK(refuses("format_version", tensor(2), "'format_version' is 2"));
  CHECK(throws<ValueError>(
      [&] { descent.optimizer.load_state_dict(TensorDict{{"param_groups.0.params.0", tensor(0)}}); }, {"PyTorch's"}));
  CHECK(refuses("state.2.exp_avg_sq", zeros({3}), "'state.2.exp_avg_sq' has shape [3]"));
  CHECK(refuses("state.2.group", tensor(0), "'state.2.group' is 0, not 1"));
  CHECK(refuses("state.1.step", tensor(4), "missing: 'state.1.exp_avg'"));
  CHECK(refuses("state.3.step", tensor(0), "unexpected: 'state.3.step'"));
  CHECK(refuses("param_groups.1.beta1", tensor(1.0), "'param_groups.1'"));
  CHECK(throws<ValueError>([&] { descent.optimizer.add_param_group({Parameter{ones({1})}, descent.idle}, {}); },
                           {"twice"}));
  CHECK(descent.optimizer.state_dict().keys() == other.optimizer.state_dict().keys());
  CHECK(descent.run(1) == twin.run(2));
}

TEST_CASE("a generator resumes from its state") {
  Generator generator{258}, other;
  (void)rand({10}, generator);
  Tensor<u8> const state = generator.get_state();
  // Format version 1, which must always load.
  CHECK(holds(state, {'P', 'H', 'L', 'X', 1, 0, 0, 0, 2, 1, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0}));
  other.set_state(AnyTensor{state});
  state(4) = 2;
  CHECK(throws<ValueError>([&] { other.set_state(state); }, {"version 2"}));
  CHECK(throws<ValueError>([&] { other.set_state(zeros<u8>({24})); }, {"get_state"}));
  CHECK(throws<ValueError>([&] { other.set_state(zeros<u8>({5056})); }, {"[5056]"}));
  CHECK(rand({5}, other).to_vector() == rand({5}, generator).to_vector());
}

TEST_CASE("clipping scales all gradients together, and makes none") {
  Parameter const first{zeros({1})}, unused{zeros({1})};
  Parameter<AnyTensor> const second{zeros<f64>({2})};
  first.grad().fill_(3e30);
  second.grad().as<f64>()(1) = -4e30;
  CHECK(is_near(clip_grad_norm_({first, second, unused}, 1).as<f64>(), {5e30}));
  CHECK(is_near(clip_grad_norm_({first, second}, 2, {.norm_type = INFINITY}).as<f64>(), {0.8}));
  CHECK(is_near(first.grad(), {0.6}));
  CHECK(!unused.has_grad());
  first.grad().fill_(NAN);
  CHECK(throws<GradError>([&] { return clip_grad_norm_({first, second}, 0.1, {.error_if_nonfinite = true}); }));
  CHECK(is_near(second.grad().as<f64>(), {0, -0.8}));
}
