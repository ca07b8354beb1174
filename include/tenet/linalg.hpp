// Solvers and factorisations on tensors. It needs a LAPACK, which the target tenet::linalg brings.
#pragma once
// clang-format off
#include "tenet.hpp"
#include "fixed.hpp"
#include "../dsl/support/hide_macros.inc"
#include "../backends/cpu/libraries/lapack.hpp"
#ifdef __CUDACC__
#include "../backends/cuda/solvers.hpp"
#endif
#include "../dsl/linalg/sparse/extremes.hpp"
#include "../dsl/linalg/tensor/functions.hpp"
#include "../dsl/linalg/derivatives/factorisations.hpp"
#include "../dsl/linalg/derivatives/systems.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
