// The layers and losses of neural networks.
#pragma once
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/ops/nn/attention.hpp"
#include "../dsl/ops/nn/losses.hpp"
#include "../dsl/ops/nn/norms.hpp"
#include "../dsl/ops/nn/windows.hpp"
#include "../compiled/nn.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
