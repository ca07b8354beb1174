// Each implementation is a translation unit of its own, so none sees another's headers or flags.
#pragma once

#include "harness/trial.hpp"

namespace bench {

Implementation hand_implementation();
Implementation tenet_implementation(Results results);
Implementation libtorch_implementation(Results results);
Implementation eigen_implementation(Results results);
[[gnu::visibility("default")]] Implementation xtensor_implementation(Results results);

}  // namespace bench
