// The rule by which a result matches what a case expects.
#pragma once
#include <string>
#include <vector>

#include "json.hpp"
#include "raw_tensor.hpp"

namespace conformance {

/// How the outputs differ from the case's `expect` beyond its tolerances; empty if they match.
std::string difference(std::vector<RawTensor> const& outputs, Json const& test);

}  // namespace conformance
