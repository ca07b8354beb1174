// AnyTensor: tensors whose dtype and device are known at run time.
#pragma once
// Programs on this header alone may have an `indexing` of their own, with which tenet's namespace would collide.
#define TENET_WITHOUT_INDEXING
#include "tenet.hpp"
#undef TENET_WITHOUT_INDEXING
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/erased/composition.hpp"
#include "../dsl/erased/default_dtype.hpp"
#include "../dsl/erased/visit.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
