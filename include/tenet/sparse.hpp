// Sparse tensors in coordinate form, and the algebra of sparse matrices.
#pragma once
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/sparse/matrices.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
