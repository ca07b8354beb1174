// Several implementations on the same inputs: one row of a table.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/trial.hpp"

namespace bench {

struct Lane {
  std::string implementation;
  Entry entry;
};

struct Race {
  std::string name;
  std::vector<InputSpec> inputs;
  std::vector<Lane> lanes;
  double tolerance = usual_tolerance;
};

// The races of one op are named `op.case`.
inline std::string op_of(std::string const& name) { return name.substr(0, name.find('.')); }

// The best seconds per call, by race and then by implementation. What the filter left out is absent.
using RaceTimes = std::map<std::string, double>;
using Times = std::map<std::string, RaceTimes>;

// Thousands of races are each timed briefly, and one implementation runs all those of an op before the next takes over.
enum class Pace : std::uint8_t { thorough, brisk };

// Times the races that Google Benchmark's flags select, as benchmarks named `race/implementation/round:N`. Each race's
// results are compared before it is first timed, and a disagreement throws.
Times run_races(std::vector<Race> const& races, Pace pace = Pace::thorough);

}  // namespace bench
