// Variables, which record operations and compute gradients, and optimizers.
#pragma once
#include "any.hpp"
#include "nn.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/autograd/clipping.hpp"
#include "../dsl/autograd/custom.hpp"
#include "../dsl/autograd/fused.hpp"
#include "../dsl/autograd/optimizers.hpp"
#include "../dsl/nn/derivatives/attention_backward.hpp"
#include "../dsl/nn/derivatives/losses_backward.hpp"
#include "../dsl/nn/derivatives/norms_backward.hpp"
#include "../dsl/nn/derivatives/windows_backward.hpp"
#include "../compiled/autograd.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
