#include <tenet/distributed.hpp>

int main() try {
  tenet::World const world;
  tenet::barrier(world);
  return world.size() == 1 ? 0 : 1;
} catch (tenet::Error const&) {
  return 2;
}
