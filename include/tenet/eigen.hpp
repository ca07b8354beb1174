// Eigen's matrices without a copy, and the sparse factorisations of tenet/linalg.hpp. It needs the target tenet::eigen.
#pragma once
// g++ 12 takes the undefined registers in Eigen's AVX-512 code for uninitialised variables.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <Eigen/Sparse>
#pragma GCC diagnostic pop

#include "sparse.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../backends/cpu/libraries/eigen_sparse.hpp"
#include "../dsl/io/eigen.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
