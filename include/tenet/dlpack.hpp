// to_dlpack and from_dlpack. Link tenet::io.
#pragma once
#include "any.hpp"
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/io/dlpack.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
