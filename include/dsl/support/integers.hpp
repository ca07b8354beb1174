// Arithmetic on sizes, for the host and for devices.
#pragma once
#include <cstddef>
#include <cstdint>

#include "config.hpp"

namespace tenet::detail {

using std::int64_t;

template <class T> inline constexpr int64_t bytes_of = sizeof(T);

TENET_HD constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
TENET_HD constexpr int64_t round_up(int64_t a, int64_t step) { return ceil_div(a, step) * step; }
TENET_HD constexpr int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
TENET_HD constexpr int64_t larger(int64_t a, int64_t b) { return a < b ? b : a; }
TENET_HD constexpr int64_t clamped(int64_t a, int64_t low, int64_t high) { return larger(low, smaller(a, high)); }
TENET_HD constexpr std::size_t to_size(int64_t a) { return static_cast<std::size_t>(a); }

}  // namespace tenet::detail
