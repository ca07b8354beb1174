// Models as plain structs, PyTorch's layers, and the rest of a training loop: optimizers, schedules and batches.
#pragma once
#include "autograd.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/nn/modules/multihead.hpp"
#include "../dsl/nn/modules/convolutions.hpp"
#include "../dsl/nn/modules/linear.hpp"
#include "../dsl/nn/modules/norm_layers.hpp"
#include "../dsl/nn/modules/recurrent.hpp"
#include "../dsl/nn/modules/state_dict.hpp"
#include "../dsl/nn/training/adaptive.hpp"
#include "../dsl/nn/training/autocast.hpp"
#include "../dsl/nn/training/batches.hpp"
#include "../dsl/nn/training/lbfgs.hpp"
#include "../dsl/nn/training/schedules.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
