// Every public op against libtorch's. A family is a table of rows, which is compiled once for each library.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/trial.hpp"

namespace bench {

// By family. A case is named `op.pass.size.layout`, and those of one op follow each other.
using Families = std::map<std::string, std::vector<Case>>;

inline Families tenet_families, libtorch_families;

}  // namespace bench
