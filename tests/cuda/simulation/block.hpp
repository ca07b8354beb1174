// The threads of one simulated block, as fibers that take turns.
#pragma once
#include <functional>

namespace simulation {

/// Calls `thread(index)` for each index. A thread runs alone until it ends or waits, so a missing wait always shows.
void run_block(int threads, std::function<void(int)> const& thread);

/// Returns once all the threads of the block have come here. `run_block` throws if some end instead.
void wait_for_block();

}  // namespace simulation
