// The check that a race's implementations all compute the same thing.
#pragma once

#include <vector>

#include "harness/race.hpp"

namespace bench {

// Reports each trial whose values differ from the first trial's by more than rounding explains. `trials` follows
// `race.lanes`.
void check_agreement(Race const& race, std::vector<Trial> const& trials);

// One disagreement fails a run, but only at its end, so that the other rows are not lost.
bool all_agreed();

}  // namespace bench
