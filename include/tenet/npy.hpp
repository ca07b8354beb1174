// load_npy and save_npy, on top of tenet.hpp.
#pragma once
#include "tenet.hpp"

// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/io/npy.hpp"
#include "../compiled/npy.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
