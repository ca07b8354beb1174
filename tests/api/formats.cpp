// The files that people have, and the rest of a training loop. Its argument is the folder ../formats. Run it in a
// scratch folder.
#include <filesystem>
#include <tenet/csv.hpp>
#include <tenet/gguf.hpp>
#include <tenet/modules.hpp>
#include <tenet/pt.hpp>
#include <tenet/safetensors.hpp>

#include "check.hpp"

using namespace tenet;

void files(std::filesystem::path const& folder) {
  // Nested dicts and lists give dotted names, numbers give 0-d tensors, and anything else is skipped, with its cause.
  TensorDict const saved = load_pt(folder / "checkpoint.pt");
  CHECK(holds(saved.at("model.weight"), {0, 1, 2, 3, 4, 5}) && holds(saved.at("transposed"), {0, 3, 1, 4, 2, 5}));
  CHECK(saved.at("half").dtype() == bf16 && saved.at("epoch").item<int>() == 7 && saved.skipped().contains("note"));
  nn::Linear<f32> layer{3, 2};
  load_state_dict(layer, saved.under("model."));
  CHECK(holds(layer.bias->detach(), {1, -1}));
  CHECK(throws<FileError>([&] { (void)load_pt(folder / "whole_module.pt"); },
                          {"state_dict"}));  // a pickle never runs code

  TensorDict const model = load_gguf(folder / "tiny.gguf");  // in row-major shapes, as the gguf package gives them
  CHECK(model.at("norm.weight").sizes() == Sizes{2, 3} && holds(model.at("norm.weight"), {0, 1, 2, 3, 4, 5}));

  // A table is its columns by name, or with a dtype, one matrix. Empty cells are NaN.
  for (char const* name : {"plain.csv", "spreadsheet.csv", "tabs.tsv"}) {
    TensorDict const table = load_csv(folder / name);
    CHECK(table.at("count").dtype() == i64 && holds(table.at("height"), {1.5, -2.25}) &&
          table.skipped().contains("name"));
    CHECK(holds(load_csv<f32>(folder / name, {.columns = {"height", "count"}}), {1.5, 3, -2.25, 4}));
    CHECK(throws<FileError>([&] { (void)load_csv<f32>(folder / name); }, {"name"}));
  }
  save_csv("out.csv", tensor<f64>({{0.1, 1e-300}, {3, 4}}));
  CHECK(equal(load_csv<f64>("out.csv"), tensor<f64>({{0.1, 1e-300}, {3, 4}})));

  std::vector<std::byte> const bytes = to_safetensors_bytes(state_dict(layer));
  CHECK(holds(from_safetensors_bytes(bytes).at("bias"), {1, -1}));
}

void training() {
  Tensor<f32> const x = arange<f32>(10).reshape({10, 1}), y = 2 * x + 1;
  nn::Linear<f32> model{1, 1};
  Adam optimizer{parameters(model), {.lr = 0.1}};
  CosineAnnealingLr schedule{optimizer, {.t_max = 4}};
  for (int epoch = 0; epoch < 2; ++epoch) {
    float seen = 0;
    for (auto const& [inputs, targets] : batches(std::tuple{x, y}, 4, {.shuffle = true})) {
      CHECK(equal(targets, 2 * inputs + 1));
      optimizer.zero_grad();
      mse_loss(model(inputs), targets).backward();
      optimizer.step();
      seen += sum(inputs).item();
    }
    CHECK(seen == 45);
    schedule.step();
  }
  CHECK(std::abs(optimizer.options.lr - 0.05) < 1e-12);

  Parameter p{tensor<f64>({-1.2, 1})};
  Lbfgs search{{p}, {.max_iter = 100, .line_search_fn = "strong_wolfe"}};
  search.step([&] {
    search.zero_grad();
    auto const loss = square(1 - p[0]) + 100 * square(p[1] - p[0] * p[0]);
    loss.backward();
    return loss;
  });
  CHECK(amax(abs(p.detach() - 1)).item() < 1e-3);
}

int main(int count, char** words) {
  CHECK(count == 2);
  files(words[1]);
  training();
}
