// Typed tensors, their expressions and their operations.
#pragma once
#include "version.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/support/faults.hpp"  // first, so that a refusal is reported one include deep
#include "../dsl/expr/kernels.hpp"
#include "../dsl/tensor/expressions.hpp"
#include "../dsl/ops/create/random.hpp"
#include "../dsl/ops/linalg/einsum.hpp"
#include "../dsl/ops/pointwise/map.hpp"
#include "../backends/cpu/kernels.hpp"
#ifdef __CUDACC__
#include "../backends/cuda/kernels.hpp"
#endif
#include "../dsl/support/restore_macros.inc"
// clang-format on
