// The memory that a workload needs.
#pragma once

#include "harness/race.hpp"

namespace bench {

// The peak bytes of each lane's first few calls, beyond its inputs and its code. Each runs in a child process, so no
// thread may have been started yet.
Times measure_footprints(std::vector<Race> const& races);

}  // namespace bench
