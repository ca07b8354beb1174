// The layers and losses of neural networks.
#pragma once
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/ops/nn/attention.hpp"
#include "../dsl/ops/nn/batch_norm.hpp"
#include "../dsl/ops/nn/group_norm.hpp"
#include "../dsl/ops/nn/composed_losses.hpp"
#include "../dsl/ops/nn/convolution.hpp"
#include "../dsl/ops/nn/directions.hpp"
#include "../dsl/ops/nn/dropout.hpp"
#include "../dsl/ops/nn/losses.hpp"
#include "../dsl/ops/nn/norms.hpp"
#include "../dsl/ops/nn/pooling.hpp"
#include "../dsl/ops/nn/resample.hpp"
#include "../compiled/nn.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
