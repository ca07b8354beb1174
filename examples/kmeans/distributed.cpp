// The same k-means on several processes, each of which reads and holds only its own rows.
#include <iostream>
#include <tenet/distributed.hpp>

#include "report.hpp"

int main(int argc, char** argv) try {
  tenet::World const world;
  std::ostream silence{nullptr};
  lloyd::run(
      argc, argv, [&](char const* path) { return tenet::load_npy(world, path); },
      world.rank() == 0 ? std::cout : silence);
} catch (std::exception const& error) {
  std::cerr << std::string{"kmeans: "} + error.what() + '\n';  // in one piece, since others may be writing too
  return 1;
}
