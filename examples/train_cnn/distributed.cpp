// The same training on several processes, each of which takes its share of every batch.
#include <iostream>
#include <tenet/distributed.hpp>

#include "training.hpp"

namespace {

struct Together : tenet::World {
  [[nodiscard]] double average(double own) const {
    return tenet::all_reduce(*this, tenet::full<tenet::f64>({}, own), tenet::ReduceOp::avg).item();
  }
  void average(cnn::Network const& network) const { tenet::average_gradients(*this, network); }
  void copy_first(cnn::Network const& network) const { tenet::broadcast_parameters(*this, network); }
};

}  // namespace

int main(int argc, char** argv) try {
  Together const team;
  std::ostream silence{nullptr};
  cnn::run(argc, argv, team, team.rank() == 0 ? std::cout : silence);
} catch (std::exception const& error) {
  std::cerr << std::string{"train_cnn: "} + error.what() + '\n';  // in one piece, since others may be writing too
  return 1;
}
