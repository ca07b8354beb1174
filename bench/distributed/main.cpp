// Times k-means and all_reduce, with one thread in each process. `run` has the command lines.
#include <sys/resource.h>

#include <iomanip>
#include <iostream>
#include <tenet/distributed.hpp>

#include "kmeans/lloyd.hpp"
#include "mpi_traffic/traffic.hpp"

using namespace tenet;

namespace {

constexpr std::int64_t rows = 4'000'000, features = 64, clusters = 16;
constexpr int steps = 10;

/// Until the slowest process is done.
double seconds_for(World const& world, auto const& work) {
  barrier(world);
  double const start = MPI_Wtime();
  work();
  barrier(world);
  return MPI_Wtime() - start;
}

void time_kmeans(World const& world, auto const& points, std::string const& name, std::ostream& out) {
  auto const traffic_of = [&](int count) {
    mpi_traffic::take();
    if (lloyd::kmeans<f32>(points, clusters, count).steps != count) throw std::runtime_error{"it settled too soon"};
    return mpi_traffic::take();
  };
  mpi_traffic::Counts const one = traffic_of(1), two = traffic_of(2);
  double best = INFINITY;
  for (int round = 0; round < 5; ++round) best = std::min(best, seconds_for(world, [&] { traffic_of(steps); }));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  out << "| " << name << " | " << best / steps * 1e3 << " ms | "
      << all_reduce(world, full({}, usage.ru_maxrss / 1024), ReduceOp::max).item() << " MiB | " << two.calls - one.calls
      << " | " << two.bytes - one.bytes << " |\n";
}

void time_all_reduce(World const& world, std::string_view transport, std::ostream& out) {
  for (int const length : {1, 1 << 18, 1 << 24}) {
    Tensor<f32> const x = randn({length}), result = zeros({length});
    int const calls = std::clamp((1 << 24) / length, 2, 1000);
    auto const each_takes = [&](auto const& call) {
      return seconds_for(world,
                         [&] {
                           for (int i = 0; i < calls; ++i) call();
                         }) /
             calls * 1e6;
    };
    double own = INFINITY, bare = INFINITY;
    for (int round = 0; round < 15; ++round) {
      own = std::min(own, each_takes([&] { (void)all_reduce(world, x); }));
      bare = std::min(bare, each_takes([&] {
                        MPI_Allreduce(x.data(), result.data(), length, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
                      }));
    }
    out << "| " << 4 * length << " bytes, " << transport << " | " << own << " us | " << bare << " us | " << own / bare
        << " |\n";
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument{"use ./run bench --distributed"};
  tbb::global_control const one_thread{tbb::global_control::max_allowed_parallelism, 1};
  World const world;
  std::ostream silence{nullptr};
  std::ostream& out = (world.rank() == 0 ? std::cout : silence) << std::fixed << std::setprecision(2);
  std::string_view const mode = argv[1];
  manual_seed(static_cast<std::uint64_t>(world.rank()));
  if (mode == "make") save_npy(argv[2], from_local(world, randn({rows / world.size(), features})));
  else if (mode == "plain") time_kmeans(world, load_npy<f32>(argv[2]), "a tensor", out);
  else if (mode == "sharded")
    time_kmeans(world, load_npy<f32>(world, argv[2]), std::to_string(world.size()) + " shards", out);
  else time_all_reduce(world, argv[2], out);
} catch (std::exception const& error) {
  std::cerr << "bench: " << error.what() << '\n';
  return 1;
}
