// Derivatives of functions of tensors, in both modes and of any order; users' pointwise ops; checkpoints.
#pragma once
#include "autograd.hpp"
#include "fixed.hpp"
#include "sparse.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/jets/checkpoint.hpp"
#include "../dsl/jets/custom.hpp"
#include "../dsl/jets/custom_pointwise.hpp"
#include "../dsl/jets/sparse.hpp"
#include "../dsl/jets/transforms.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
