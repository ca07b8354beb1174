// The layers and losses of neural networks.
#pragma once
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/nn/ops/attention.hpp"
#include "../dsl/nn/ops/batch_norm.hpp"
#include "../dsl/nn/ops/group_norm.hpp"
#include "../dsl/nn/ops/composed_losses.hpp"
#include "../dsl/nn/ops/convolution.hpp"
#include "../dsl/nn/ops/cosine.hpp"
#include "../dsl/nn/ops/dropout.hpp"
#include "../dsl/nn/ops/losses.hpp"
#include "../dsl/nn/ops/norms.hpp"
#include "../dsl/nn/ops/pooling.hpp"
#include "../dsl/nn/ops/resample.hpp"
#include "../compiled/nn.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
