// load_safetensors and save_safetensors. Link tenet::io.
#pragma once
#include "any.hpp"
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/io/safetensors.hpp"
#include "../compiled/safetensors.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
