// The JSON files of a model's folder.
#pragma once
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace gpt2 {

/// Makes a T from a JSON file, and puts the path in front of whatever goes wrong.
template <class T> T from_json_file(std::filesystem::path const& path) try {
  std::ifstream file{path};
  if (!file) throw std::system_error{errno, std::generic_category()};
  return T{nlohmann::json::parse(file)};
} catch (std::exception const& error) {
  throw std::runtime_error{"'" + path.string() + "': " + error.what()};
}

/// What config.json says.
struct Config {
  std::int64_t layers, heads, width, positions, end_of_text;
  double eps;

  explicit Config(nlohmann::json const& json) {
    // Variants that have the same weights, and would silently give other text.
    nlohmann::json const supported{{"model_type", "gpt2"},
                                   {"activation_function", "gelu_new"},
                                   {"scale_attn_weights", true},
                                   {"scale_attn_by_inverse_layer_idx", false},
                                   {"tie_word_embeddings", true}};
    for (auto const& item : supported.items())
      if (json.value(item.key(), item.value()) != item.value())
        throw std::runtime_error{item.key() + " must be " + item.value().dump()};
    layers = json.at("n_layer");
    heads = json.at("n_head");
    width = json.at("n_embd");
    positions = json.at("n_positions");
    end_of_text = json.at("eos_token_id");
    eps = json.at("layer_norm_epsilon");
    if (heads < 1 || width % heads != 0) throw std::runtime_error{"n_head must divide n_embd"};
  }
};

}  // namespace gpt2
