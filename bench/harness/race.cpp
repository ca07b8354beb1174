#include "harness/race.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <iostream>
#include <set>
#include <span>
#include <thread>

#include "harness/agreement.hpp"

namespace bench {
namespace {

// A pool's workers spin for a while after their last task, on the cores that the next implementation needs.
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
  explicit Track(Pace pace) : pace_{pace} {}

  void run(std::span<Race const> heat, Race const& race, std::size_t lane, benchmark::State& state) {
    if (pace_ == Pace::brisk && !prepared_.contains(race.name)) {
      prepared_.clear();
      for (Race const& each : heat) prepare(each);
    }
    Trial const& trial = prepare(race).trials[lane];
    // Google Benchmark calls several times as it seeks an iteration count, and those calls keep the threads warm.
    if (race.lanes[lane].implementation != previous_) wait_for_idle_threads();
    previous_ = race.lanes[lane].implementation;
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
      if (checked_.insert(race.name).second) check_agreement(race, prepared.trials);
      previous_.clear();
    }
    return prepared;
  }

  Pace pace_;
  std::map<std::string, Prepared> prepared_;
  std::set<std::string> checked_;
  std::string previous_;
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

Times run_races(std::vector<Race> const& races, Pace pace) {
  Track track{pace};
  // Rounds are outermost, so a burst of noise spoils one round of a few races and not every round of one.
  for (int round = 1; round <= (pace == Pace::brisk ? 3 : 5); ++round) {
    for (auto first = races.begin(), last = first; first != races.end(); first = last) {
      last = std::find_if(first, races.end(), [&](Race const& race) { return op_of(race.name) != op_of(first->name); });
      std::span const heat{first, last};
      for (std::size_t lane = 0; lane < first->lanes.size(); ++lane) {
        for (Race const& race : heat) {
          auto* const timed = benchmark::RegisterBenchmark(
              race.name + '/' + race.lanes[lane].implementation + "/round:" + std::to_string(round),
              [&track, &race, heat, lane](benchmark::State& state) { track.run(heat, race, lane, state); });
          timed->UseRealTime();
          if (pace == Pace::brisk) timed->MinTime(0.004);
        }
      }
    }
  }
  BestTimeReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::ClearRegisteredBenchmarks();
  return reporter.times();
}

}  // namespace bench
