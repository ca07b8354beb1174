// The rule by which a result matches what a case expects.
#pragma once
#include <string>
#include <vector>

#include "json.hpp"
#include "raw_tensor.hpp"

namespace conformance {

/// How the outputs differ from the expected tensor or list beyond the tolerances; empty if they match.
std::string difference(std::vector<RawTensor> const& outputs, Json const& expect, double rtol, double atol);

}  // namespace conformance
