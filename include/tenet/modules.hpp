// Models as plain structs, PyTorch's layers, and the state of both models and optimizers.
#pragma once
#include "autograd.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/modules/attention.hpp"
#include "../dsl/modules/convolutions.hpp"
#include "../dsl/modules/linear.hpp"
#include "../dsl/modules/norms.hpp"
#include "../dsl/modules/optimizer_state.hpp"
#include "../dsl/modules/recurrent.hpp"
#include "../dsl/modules/state_dict.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
