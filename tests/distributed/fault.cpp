// The last process fails in the given way, while the others wait for it.
#include <csignal>
#include <iostream>
#include <tenet/distributed.hpp>

namespace {

void work(std::string_view fault) {
  int granted = 0;
  if (fault == "finalize") MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
  tenet::World world;
  if (MPI_Comm own = MPI_COMM_NULL; fault == "return_from_own_communicator") {
    MPI_Comm_dup(MPI_COMM_WORLD, &own);
    world = tenet::World{own};
  }
  if (world.rank() == world.size() - 1) {
    if (fault == "kill") (void)std::raise(SIGKILL);
    if (fault == "finalize") MPI_Finalize();
    if (fault == "finalize" || fault.starts_with("return")) return;
    throw std::runtime_error{"the disk is on fire"};
  }
  // Not one of tenet's calls, which would notice by themselves.
  if (fault == "caught_beside_mpi") MPI_Barrier(MPI_COMM_WORLD);
  barrier(world);
}

}  // namespace

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape): that is one of the faults
  if (std::string_view{argv[1]} == "uncaught") work(argv[1]);
  try {
    work(argv[1]);
  } catch (std::exception const& error) {
    std::cerr << std::string{error.what()} + '\n';
    return 1;
  }
}
