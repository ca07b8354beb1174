#include "harness/footprint.hpp"

#include <benchmark/benchmark.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <regex>
#include <stdexcept>

namespace bench {
namespace {

double status_bytes(std::string const& field) {
  std::ifstream status{"/proc/self/status"};
  double kibibytes = 0;
  for (std::string word; status >> word;)
    if (word == field + ':') status >> kibibytes;
  return kibibytes * 1024;
}

double footprint(Race const& race, Lane const& lane) {
  void* const shared = mmap(nullptr, sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t const child = fork();
  if (child == 0) {
    Inputs const inputs = make_inputs(race.inputs);
    double const before = status_bytes("RssAnon");
    lane.entry(inputs).repeat(5);
    *static_cast<double*>(shared) = status_bytes("VmHWM") - status_bytes("RssFile") - before;
    _exit(0);
  }
  if (int status = 0; waitpid(child, &status, 0) != child || status != 0)
    throw std::runtime_error{race.name + ": the memory of " + lane.implementation + " could not be measured"};
  double const bytes = *static_cast<double*>(shared);
  munmap(shared, sizeof(double));
  return bytes;
}

}  // namespace

Times measure_footprints(std::vector<Race> const& races) {
  std::regex const filter{benchmark::GetBenchmarkFilter()};
  Times bytes;
  for (Race const& race : races)
    for (Lane const& lane : race.lanes)
      if (std::regex_search(race.name, filter)) bytes[race.name][lane.implementation] = footprint(race, lane);
  return bytes;
}

}  // namespace bench
