// The interface between the harness and the code that it times.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "harness/inputs.hpp"

namespace bench {

inline constexpr int thread_count = 2;

// How far two results may differ, relative to their size.
inline constexpr double usual_tolerance = 1e-4;

// One implementation's computation, bound to its inputs.
struct Trial {
  // Holds the loop, so that no indirect call is timed with a workload of a few nanoseconds.
  std::function<void(std::int64_t times)> repeat;
  // The result in row-major order. Unset for a trial that only models the cost of its workload.
  std::function<std::vector<float>()> values;
};

using Entry = std::function<Trial(Inputs const&)>;

struct Implementation {
  std::string name;
  std::map<std::string, Entry> entries;  // By Workload::kernel. An implementation may leave some out.
};

// One library's side of a row on which tenet meets a single peer.
struct Case {
  std::string name;
  std::vector<InputSpec> inputs;
  Entry entry;
  double tolerance = usual_tolerance;
};

// Makes the compiler assume that `value` is read, and that any memory changes.
inline void do_not_optimize(auto const& value) { asm volatile("" : : "r"(&value) : "memory"); }

template <class Compute, class ToValues> Trial make_trial(Compute const& compute, ToValues to_values) {
  return {.repeat =
              [compute](std::int64_t times) {
                for (; times > 0; --times) do_not_optimize(compute());
              },
          .values = [compute, to_values] { return to_values(compute()); }};
}

// For any result with contiguous `data()` and a `size()`.
template <class Compute> Trial make_trial(Compute const& compute) {
  return make_trial(
      compute, [](auto const& result) { return std::vector<float>(result.data(), result.data() + result.size()); });
}

// Whether each call makes its result, or writes over that of the call before.
enum class Results : std::uint8_t { fresh, reused };

// For a computation that is told where to write: `fill(result)`, on what `make()` gives.
template <Results Mode> Trial filling_trial(auto const& make, auto const& fill, auto... to_values) {
  using Result = decltype(make());
  if constexpr (Mode == Results::reused) {
    return make_trial(
        [fill, kept = std::make_shared<Result>(make())]() -> Result const& {
          fill(*kept);
          return *kept;
        },
        to_values...);
  } else {
    return make_trial(
        [make, fill] {
          Result result = make();
          fill(result);
          return result;
        },
        to_values...);
  }
}

}  // namespace bench
