// checkpoint store|resume FILE. Built with a release's headers, `store` saves a run in its middle, with the weights and
// random numbers that it went on to. `resume` must get to the same from there.
#include <iostream>
#include <tenet/modules.hpp>
#include <tenet/safetensors.hpp>

using namespace tenet;

namespace {

struct Net {
  nn::Linear<f32> first{4, 3}, second{3, 2};
  TENET_MODULE(first, second)
};

struct Run {
  Net net;
  AdamW adam{parameters(net.first), {}};
  Sgd descent{parameters(net.second), {}};

  /// Gives the weights after some steps on random inputs, and the next random numbers.
  TensorDict train() {
    for (int step = 0; step < 3; ++step) {
      adam.zero_grad();
      descent.zero_grad();
      mse_loss(net.second(tanh(net.first(randn({8, 4})))), ones({8, 2})).backward();
      adam.step();
      descent.step();
    }
    TensorDict outcome{{"draws", rand({5})}};
    outcome.insert_under("model.", state_dict(net));
    return outcome;
  }
};

void store(char const* path) {
  manual_seed(258);
  Run run;
  run.adam.options = {.lr = 0.1, .betas = {0.8, 0.9}};
  run.descent.options = {.lr = 0.1, .momentum = 0.9, .nesterov = true};
  (void)run.train();
  TensorDict saved{{"generator", default_generator().get_state()}};
  for (auto const& [key, value] : state_dict(run.net)) saved.insert_or_assign("model." + key, value.clone());
  saved.insert_under("adam.", run.adam.state_dict());
  saved.insert_under("descent.", run.descent.state_dict());
  saved.insert_under("outcome.", run.train());
  save_safetensors(path, saved);
}

int resume(char const* path) {
  TensorDict const saved = load_safetensors(path);
  Run run;
  load_state_dict(run.net, saved.under("model."));
  run.adam.load_state_dict(saved.under("adam."));
  run.descent.load_state_dict(saved.under("descent."));
  default_generator().set_state(saved.at("generator"));
  int faults = 0;
  for (auto const& [key, value] : run.train()) {
    Tensor<f32> const expected = saved.at("outcome." + key).as<f32>();
    if (amax(abs(value.as<f32>() - expected)).item() < 1e-5F) continue;
    std::cout << key << " is " << value << ", not " << expected << '\n';
    ++faults;
  }
  return faults;
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape)
  if (count != 3) return 2;
  if (words[1] != std::string_view{"store"}) return resume(words[2]);
  store(words[2]);
}
