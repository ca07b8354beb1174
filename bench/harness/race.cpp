#include "harness/race.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <iostream>
#include <thread>

#include "harness/agreement.hpp"

namespace bench {
namespace {

constexpr int round_count = 5;

// A pool's workers spin for a while after their last task, on the cores that the next contestant needs.
void wait_for_idle_threads() {
  constexpr std::chrono::milliseconds nap{10};
  constexpr std::clock_t quiet = CLOCKS_PER_SEC / 1000;
  constexpr int most_naps = 100;
  for (int naps = 0; naps < most_naps; ++naps) {
    std::clock_t const before = std::clock();
    std::this_thread::sleep_for(nap);
    if (std::clock() - before < quiet) return;
  }
  std::clog << "warning: idle threads are still spinning, so the next timing may be too slow\n";
}

// Sets a race up on first use, so that one which the filter leaves out costs nothing.
class Track {
 public:
  void run(Race const& race, std::size_t lane, benchmark::State& state) {
    Trial const& trial = prepare(race).trials[lane];
    // Google Benchmark calls several times as it seeks an iteration count, and those calls keep the threads warm.
    if (&trial != previous_) wait_for_idle_threads();
    previous_ = &trial;
    while (state.KeepRunningBatch(state.max_iterations)) trial.repeat(state.max_iterations);
  }

 private:
  struct Prepared {
    Inputs inputs;
    std::vector<Trial> trials;
  };

  Prepared const& prepare(Race const& race) {
    auto const [position, is_new] = prepared_.try_emplace(race.name);
    Prepared& prepared = position->second;
    if (is_new) {
      prepared.inputs = make_inputs(race.inputs);
      for (Lane const& lane : race.lanes) prepared.trials.push_back(lane.entry(prepared.inputs));
      require_agreement(race, prepared.trials);
    }
    return prepared;
  }

  std::map<std::string, Prepared> prepared_;
  Trial const* previous_ = nullptr;
};

class BestTimeReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(Context const& context) override {
    PrintBasicContext(&GetErrorStream(), context);
    return true;
  }

  void ReportRuns(std::vector<Run> const& runs) override {
    for (Run const& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      std::string const& name = run.run_name.function_name;
      std::size_t const first = name.find('/'), last = name.rfind('/');
      double const seconds = run.real_accumulated_time / static_cast<double>(run.iterations);
      RaceTimes& race = times_[name.substr(0, first)];
      double& best = race.try_emplace(name.substr(first + 1, last - first - 1), seconds).first->second;
      best = std::min(best, seconds);
    }
  }

  [[nodiscard]] Times const& times() const { return times_; }

 private:
  Times times_;
};

}  // namespace

Times run_races(std::vector<Race> const& races) {
  Track track;
  // Rounds are outermost, so a burst of noise spoils one round of a few races and not every round of one.
  for (int round = 1; round <= round_count; ++round) {
    for (Race const& race : races) {
      for (std::size_t lane = 0; lane < race.lanes.size(); ++lane) {
        std::string const name = race.name + '/' + race.lanes[lane].contestant + "/round:" + std::to_string(round);
        benchmark::RegisterBenchmark(name, [&track, &race, lane](benchmark::State& state) {
          track.run(race, lane, state);
        })->UseRealTime();
      }
    }
  }
  BestTimeReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::ClearRegisteredBenchmarks();
  return reporter.times();
}

}  // namespace bench
