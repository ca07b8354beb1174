#include "harness/agreement.hpp"

#include <cmath>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>

namespace bench {
namespace {

int disagreements = 0;

double mean_magnitude(std::vector<float> const& values) {
  double total = 0;
  for (float const value : values) total += std::abs(value);
  return total / static_cast<double>(values.size());
}

std::optional<std::string> first_difference(std::vector<float> const& actual, std::vector<float> const& expected,
                                            double tolerance) {
  std::ostringstream text;
  if (actual.size() != expected.size()) {
    text << actual.size() << " elements against " << expected.size();
    return text.str();
  }
  // An element that cancels to nearly zero still carries the rounding error of a typical one.
  double const typical = mean_magnitude(expected);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (actual[i] == expected[i]) continue;
    if (std::abs(actual[i] - expected[i]) <= tolerance * (std::abs(expected[i]) + typical)) continue;
    text << actual[i] << " against " << expected[i] << " at element " << i;
    return text.str();
  }
  return std::nullopt;
}

}  // namespace

void check_agreement(Race const& race, std::vector<Trial> const& trials) {
  Lane const* reference = nullptr;
  std::vector<float> expected;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (!trials[i].values) continue;
    if (reference == nullptr) {
      reference = &race.lanes[i];
      expected = trials[i].values();
    } else if (auto const difference = first_difference(trials[i].values(), expected, race.tolerance)) {
      std::cerr << "bench: " << race.name << ": " << race.lanes[i].implementation << " disagrees with "
                << reference->implementation << ": " << *difference << '\n';
      ++disagreements;
    }
  }
}

bool all_agreed() { return disagreements == 0; }

}  // namespace bench
