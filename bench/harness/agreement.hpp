// The check that a race's implementations all compute the same thing.
#pragma once

#include <vector>

#include "harness/race.hpp"

namespace bench {

// Throws if the values of a trial differ from the first trial's by more than rounding explains. `trials` follows
// `race.lanes`.
void require_agreement(Race const& race, std::vector<Trial> const& trials);

}  // namespace bench
