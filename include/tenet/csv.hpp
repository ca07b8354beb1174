// load_csv, load_csv_categories and save_csv. Link tenet::csv.
#pragma once
#include "any.hpp"
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../dsl/io/csv/load.hpp"
#include "../dsl/io/csv/save.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
