// Sparse tensors in coordinate form.
#pragma once
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/sparse/create.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
