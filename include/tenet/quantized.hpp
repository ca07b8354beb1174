// Weights in GGUF's blocks of 8 and 4 bits, for `linear` and `embedding`.
#pragma once
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../backends/cpu/products/block_product.hpp"
#include "../dsl/quantized/layers.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
