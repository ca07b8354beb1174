// Each contestant is a translation unit of its own, so none sees another's headers or flags.
#pragma once

#include "harness/contestant.hpp"

namespace bench {

Contestant hand_contestant();
Contestant tenet_contestant();
Contestant libtorch_contestant();
Contestant eigen_contestant();
[[gnu::visibility("default")]] Contestant xtensor_contestant();

}  // namespace bench
