#include <benchmark/benchmark.h>
#include <tbb/global_control.h>

#include <cstdlib>
#include <exception>
#include <iostream>
#include <vector>

#include "harness/agreement.hpp"
#include "harness/footprint.hpp"
#include "harness/race.hpp"
#include "harness/tables.hpp"
#include "models/models.hpp"
#include "ops/every_op/every_op.hpp"
#include "ops/fixed/fixed.hpp"
#include "ops/science/science.hpp"
#include "ops/sweeps/sweeps.hpp"
#include "overheads/overheads.hpp"
#include "versus/implementations.hpp"
#include "versus/workloads.hpp"

namespace bench {
namespace {

std::vector<Race> comparison_with(Results results) {
  std::vector const implementations{hand_implementation(), tenet_implementation(results),
                                    libtorch_implementation(results), eigen_implementation(results),
                                    xtensor_implementation(results)};
  std::vector<Race> races;
  for (Workload const& workload : workloads()) {
    Race& race =
        races.emplace_back(Race{workload.name + (results == Results::reused ? "_reused" : ""), workload.inputs, {}});
    for (auto const& [name, entries] : implementations) {
      if (entries.contains(workload.kernel)) race.lanes.push_back({name, entries.at(workload.kernel)});
    }
  }
  return races;
}

std::vector<Race> races_between(std::vector<Case> const& tenet, std::vector<Case> const& other,
                                std::string const& peer = "libtorch") {
  std::vector<Race> races;
  races.reserve(tenet.size());
  for (std::size_t i = 0; i < tenet.size(); ++i)
    races.push_back(
        {tenet[i].name, tenet[i].inputs, {{"tenet", tenet[i].entry}, {peer, other.at(i).entry}}, tenet[i].tolerance});
  return races;
}

std::vector<Race> joined(std::vector<Race> races, auto const&... more) {
  (races.insert(races.end(), more.begin(), more.end()), ...);
  return races;
}

void race_every_op() {
  std::map<std::string, std::vector<Race>> families;
  std::vector<Race> all;
  for (auto const& [family, cases] : tenet_families)
    all = joined(all, families[family] = races_between(cases, libtorch_families.at(family)));
  Times const times = run_races(all, Pace::brisk);
  print_families(std::cout, families, times);
  for (auto const& [family, races] : families) print_family(std::cout, family, races, times);
}

void run() {
  tbb::global_control const threads{tbb::global_control::max_allowed_parallelism, thread_count};
  std::vector<Race> const steps = races_between(tenet_steps(), libtorch_steps());
  std::vector<Race> const training = joined(races_between(tenet_layers(), libtorch_layers()), steps);
  Times const footprints = measure_footprints(steps);

  Roles const roles{
      .subject = "tenet", .baseline = hand_implementation().name, .peers = {"libtorch", "Eigen", "xtensor"}};
  std::vector<Race> const fresh = comparison_with(Results::fresh), reused = comparison_with(Results::reused);
  std::vector<Race> const overheads = joined(static_shape_overheads(), any_tensor_overheads(), jacobian_overheads(),
                                             small_weight_overheads(), plain_loop_overheads());

  std::vector<Race> const cases = joined(races_between(tenet_layouts(), libtorch_layouts()),
                                         races_between(tenet_gradients_and_sparse(), libtorch_gradients_and_sparse()),
                                         races_between(tenet_statistics(), libtorch_statistics()));

  std::vector<Race> const small =
      joined(races_between(tenet_fixed(), eigen_fixed(), "Eigen"), races_between(tenet_bulk(), eigen_bulk(), "Eigen"));

  std::vector<Race> const dense = races_between(tenet_dense(), numpy_dense(), "NumPy");
  std::vector<Race> const iterative = races_between(tenet_iterative(), eigen_iterative(), "Eigen");

  Times const times = run_races(joined(fresh, reused, overheads, cases, small, dense, iterative, training));
  print_comparison(std::cout, "Fresh results.", fresh, roles, times);
  print_comparison(std::cout, "Reused results.", reused, roles, times);
  print_overheads(std::cout, overheads, times);
  print_against_peer(std::cout, cases, times);
  print_against_peer(std::cout, small, times);
  print_against_peer(std::cout, dense, times);
  print_against_peer(std::cout, iterative, times);
  print_against_peer(std::cout, training, times);
  print_footprints(std::cout, footprints);
  race_every_op();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;
  bench::run();
  benchmark::Shutdown();
  return bench::all_agreed() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (std::exception const& error) {
  std::cerr << "bench: " << error.what() << '\n';
  return EXIT_FAILURE;
}
