// Fixed: small tensors as values, with their solvers, `vmap` and forward derivatives.
// It brings no backend, which keeps it quick to compile. A file that also computes on tensors includes tenet.hpp too.
#pragma once
#include "version.hpp"
#ifdef __CUDACC__
#include "tenet.hpp"
#endif
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/support/faults.hpp"
#include "../dsl/fixed/fixed_call.hpp"
#include "../dsl/fixed/jacobian.hpp"
#include "../dsl/linalg/fixed/cofactors.hpp"
#include "../dsl/linalg/fixed/spectra.hpp"
#include "../dsl/fixed/vmap.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
