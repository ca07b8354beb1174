// Trains a convolutional network on 1500 handwritten digits, and tests it on the other 297.
// It saves a checkpoint after each epoch, and goes on from there if it is run again.
#pragma once
#include <iomanip>
#include <tenet/modules.hpp>
#include <tenet/npy.hpp>
#include <tenet/safetensors.hpp>

namespace cnn {

using namespace tenet;
using namespace tenet::indexing;

constexpr std::int64_t training_rows = 1500, batch_rows = 50, epochs = 20;

struct Network {
  nn::Conv2d<f32> conv1{1, 16, 3, {.padding = 1}}, conv2{16, 32, 3, {.padding = 1}};
  nn::BatchNorm<f32> norm1{16}, norm2{32};
  nn::Dropout drop{0.3};
  nn::Linear<f32> head{512, 10};
  TENET_MODULE(conv1, norm1, conv2, norm2, drop, head)

  auto operator()(Tensor<f32> const& images) const {
    auto const features = relu(norm2(conv2(relu(norm1(conv1(images))))));
    return head(drop(max_pool2d(features, 2).flatten(1)));
  }
};

/// A Team has a `rank()` and a `size()`, can `average` a number or a network's gradients, and can `copy_first` its
/// state.
template <class Team> struct Training {
  Team const& team;
  Network network{};
  AdamW optimizer{parameters(network)};
  std::vector<double> losses{};  // one for each epoch

  /// One file holds it all, and is replaced at once, so a kill never leaves parts of two epochs.
  void save(std::filesystem::path const& path) const {
    TensorDict all{{"losses", tensor(losses)}, {"generator", default_generator().get_state()}};
    all.insert_under("model.", state_dict(network));
    all.insert_under("optimizer.", optimizer.state_dict());
    save_safetensors(path, all);
  }

  void load(std::filesystem::path const& path) {
    TensorDict const all = load_safetensors(path);
    losses = all.at("losses").to_vector<double>();
    load_state_dict(network, all.under("model."));
    optimizer.load_state_dict(all.under("optimizer."));
    default_generator().set_state(all.at("generator"));
  }

  void run_epoch(Tensor<f32> const& images, IndexTensor const& labels, std::ostream& out) {
    optimizer.options.lr = 5e-3 * (1 - static_cast<double>(losses.size()) / epochs);
    Generator order{losses.size()};  // the same for the whole team
    std::vector const batches = split(randperm(images.size(0), order), batch_rows);
    double total = 0;
    for (std::size_t done = 1; done <= batches.size(); ++done) {
      optimizer.zero_grad();
      IndexTensor const rows = batches[done - 1][Slice{team.rank(), _, team.size()}];
      auto const loss = cross_entropy(network(images[rows]), labels[rows], {.label_smoothing = 0.1});
      // Weighted by its rows, so that the mean over the team is the whole batch's.
      double const weight = static_cast<double>(rows.numel() * team.size()) / batch_rows;
      (loss * weight).backward();
      team.average(network);
      clip_grad_norm_(parameters(network), 5);
      optimizer.step();
      total += team.average(loss.template item<double>() * weight);
      out << "\repoch " << std::setw(2) << losses.size() + 1 << " [" << std::string(done, '#')
          << std::string(batches.size() - done, '.') << "] loss " << total / static_cast<double>(done) << std::flush;
    }
    out << '\n';
    team.copy_first(network);  // each has its own running statistics
    losses.push_back(total / static_cast<double>(batches.size()));
  }
};

/// On a logarithmic scale.
inline void draw_curve(std::vector<double> const& losses, std::ostream& out) {
  constexpr int rows = 10;
  auto const [least, most] = std::ranges::minmax(losses);
  for (int row = rows - 1; row >= 0; --row) {
    out << std::setw(7) << least * std::pow(most / least, row / (rows - 1.0)) << " |";
    for (double const loss : losses)
      out << (std::lround(std::log(loss / least) / std::log(most / least) * (rows - 1)) == row ? " * " : "   ");
    out << '\n';
  }
  out << "        +" << std::string(3 * losses.size(), '-') << " epoch\n";
}

template <class Team> void run(int argc, char** argv, Team const& team, std::ostream& out) {
  if (argc > 2) throw std::invalid_argument{"usage: train_cnn [CHECKPOINT]"};
  if (team.size() > batch_rows) throw std::invalid_argument{"there are more processes than rows in a batch"};
  std::filesystem::path const checkpoint = argc == 2 ? argv[1] : "train_cnn.safetensors";
  Tensor<f32> const images = load_npy<u8>(EXAMPLE_DATA "/digits_images.npy").reshape({-1, 1, 8, 8}) / 16;
  IndexTensor const labels = load_npy<i64>(EXAMPLE_DATA "/digits_labels.npy");
  Slice const seen{_, training_rows}, unseen{training_rows, _};

  Training<Team> training{team};
  if (exists(checkpoint)) {
    training.load(checkpoint);
    out << "resuming after epoch " << training.losses.size() << "; delete " << checkpoint << " to start anew\n";
  }
  if (auto const done = static_cast<double>(training.losses.size()); team.average(done) != done)
    throw std::invalid_argument{"the checkpoint must be in a folder that all processes share"};
  team.copy_first(training.network);
  out << std::fixed << std::setprecision(4);
  while (std::ssize(training.losses) < epochs) {
    training.run_epoch(images[seen], labels[seen], out);
    if (team.rank() == 0) training.save(checkpoint);
  }
  draw_curve(training.losses, out);

  set_training(training.network, false);
  NoGradGuard const off;
  auto const is_right = argmax(training.network(images[unseen]).detach(), 1) == labels[unseen];
  out << "accuracy on " << is_right.numel() << " unseen digits: " << std::setprecision(1)
      << 100 * mean(is_right.template to<f32>()).item() << "%\n";
}

}  // namespace cnn
