#pragma once
#include <functional>

#include "array.hpp"

namespace test {

/// Runs `work` in an arena of this many threads, however few cores there are.
void with_threads(int count, std::function<void()> const& work);

/// Whether `compute` gives the same bits on 1, 2 and 7 threads.
Verdict same_on_any_threads(std::function<Array()> const& compute);

}  // namespace test
