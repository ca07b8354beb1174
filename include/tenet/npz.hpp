// load_npz, save_npz and load_sparse_npz. Link tenet::io.
#pragma once
#include "any.hpp"
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/io/npz.hpp"
#include "../dsl/io/sparse_npz.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
