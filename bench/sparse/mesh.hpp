// The problem that tenet and Eigen both solve: linear elements on a square of triangles. sparse_peer.py has the same.
#pragma once
#include <sys/resource.h>

#include <array>
#include <cmath>
#include <cstdint>

#include "../harness/timed_rows.hpp"

namespace bench {

inline constexpr int steps = 20, sides = 16, largest_direct_side = 500;

inline std::int64_t entry_count(int side) { return std::int64_t{18} * (side - 1) * (side - 1); }

/// Calls `add(row, column, value)` for nine entries of each triangle. A drift makes the matrix unsymmetric.
void assemble(int side, double drift, auto add) {
  constexpr std::array<std::array<double, 3>, 3> stiffness{{{2, -1, -1}, {-1, 1, 0}, {-1, 0, 1}}};
  constexpr std::array<double, 3> slope{-1, 1, 0};
  for (int triangle = 0; triangle < 2 * (side - 1) * (side - 1); ++triangle) {
    int const cell = triangle / 2, sign = triangle % 2 == 0 ? 1 : -1,
              corner = cell + cell / (side - 1) + triangle % 2 * (side + 1);
    std::array const nodes{corner, corner + sign, corner + sign * side};
    double const conductivity = 1 + 0.5 * std::sin(0.37 * triangle);
    for (std::size_t i = 0; i < 3; ++i)
      for (std::size_t j = 0; j < 3; ++j)
        add(nodes[i], nodes[j], conductivity * stiffness[i][j] + 0.001 + drift * sign * slope[j]);
  }
}

inline void report_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << "memory " << usage.ru_maxrss << " 1\n";
}

}  // namespace bench
