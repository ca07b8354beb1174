// AnyTensor: tensors whose dtype and device are known at run time.
#pragma once
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/erased/composition.hpp"
#include "../dsl/erased/default_dtype.hpp"
#include "../dsl/erased/visit.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
