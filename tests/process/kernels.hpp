#pragma once
#include <cstdint>

#include "support/array.hpp"

namespace test {

/// Runs each of the CPU's tuned kernels once, at large sizes drawn from the seed, and checks it against a plainer way.
/// The operands end where their memory does.
Verdict tuned_kernels_agree(std::uint64_t seed);

}  // namespace test
