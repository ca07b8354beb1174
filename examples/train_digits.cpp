// Trains a 64-128-10 network on 1500 handwritten digits, and tests it on the other 297.
#include <iomanip>
#include <iostream>
#include <tenet/autograd.hpp>
#include <tenet/npy.hpp>

using namespace tenet;
using namespace tenet::indexing;

namespace {

constexpr std::int64_t training_rows = 1500, batch_rows = 50, epochs = 40;

struct Network {
  Parameter<Tensor<f32>> hidden_weight{randn({128, 64}) / 8}, hidden_bias{zeros({128})};
  Parameter<Tensor<f32>> output_weight{randn({10, 128}) / 11}, output_bias{zeros({10})};

  [[nodiscard]] auto logits(Tensor<f32> const& images) const {
    return linear(relu(linear(images, hidden_weight, hidden_bias)), output_weight, output_bias);
  }
};

void train(Network const& network, Tensor<f32> const& images, IndexTensor const& labels) {
  AdamW optimizer{{network.hidden_weight, network.hidden_bias, network.output_weight, network.output_bias},
                  {.lr = 5e-3}};
  for (std::int64_t epoch = 1; epoch <= epochs; ++epoch) {
    double total = 0;
    for (IndexTensor const& rows : split(randperm(images.size(0)), batch_rows)) {
      optimizer.zero_grad();
      Variable const loss = cross_entropy(network.logits(images[rows]), labels[rows]);
      loss.backward();
      optimizer.step();
      total += loss.item<double>() * static_cast<double>(rows.numel());
    }
    std::cout << "\repoch " << epoch << " of " << epochs << ", loss " << std::fixed << std::setprecision(4)
              << total / static_cast<double>(images.size(0)) << std::flush;
  }
  std::cout << '\n';
}

}  // namespace

int main() try {
  Tensor<f32> const images = load_npy<u8>(EXAMPLE_DATA "/digits_images.npy") / 16;
  IndexTensor const labels = load_npy<i64>(EXAMPLE_DATA "/digits_labels.npy");
  Slice const seen{_, training_rows}, unseen{training_rows, _};

  Network const network;
  train(network, images[seen], labels[seen]);

  NoGradGuard const off;
  auto const is_right = argmax(network.logits(images[unseen]).detach(), 1) == labels[unseen];
  std::cout << "accuracy on " << is_right.numel() << " unseen digits: " << std::setprecision(1)
            << 100 * mean(is_right.to<f32>()).item() << "%\n";
} catch (std::exception const& error) {
  std::cerr << "train_digits: " << error.what() << '\n';
  return 1;
}
