// The two kinds of file in a corpus.
#pragma once
#include <filesystem>
#include <tenet/any.hpp>

#include "tally.hpp"

namespace conformance {

/// Runs each line of a .jsonl file.
void run_cases(std::filesystem::path const& file, tenet::Device device, Tally& tally);

/// Checks each entry of promotion.json.
void run_promotion(std::filesystem::path const& file, tenet::Device device, Tally& tally);

}  // namespace conformance
