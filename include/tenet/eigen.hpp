// Eigen's matrices without a copy, and the sparse factorisations of tenet/linalg.hpp. It needs the target tenet::eigen.
#pragma once
#include <Eigen/Sparse>

#include "sparse.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../backends/cpu/libraries/eigen_sparse.hpp"
#include "../dsl/io/eigen.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
