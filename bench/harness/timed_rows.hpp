// The line that a program prints for each of its rows, for timed_rows.py to collect.
#pragma once
#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <string>

namespace bench {

/// Prints the name, the best of the times that fit into `budget` seconds, and a checksum of the result.
void report(std::string const& name, double budget, auto const& run, auto const& checksum) {
  using Clock = std::chrono::steady_clock;
  double best = budget * 1e9, spent = 0, check = 0;
  for (int count = 0; spent < budget * (count < 3 ? 3 : 1); ++count) {
    auto const start = Clock::now();
    auto const result = run();
    double const time = std::chrono::duration<double>{Clock::now() - start}.count();
    best = std::min(best, time);
    spent += time;
    if (count == 0) check = checksum(result);
  }
  std::cout << name << ' ' << best << ' ' << std::setprecision(17) << check << '\n';
}

}  // namespace bench
