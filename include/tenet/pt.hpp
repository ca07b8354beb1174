// load_pt, for what torch.save writes. Link tenet::io.
#pragma once
#include "any.hpp"
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/io/pt/load.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
