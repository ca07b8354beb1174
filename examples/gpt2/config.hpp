#pragma once
#include "../text/json_file.hpp"

namespace gpt2 {

/// What config.json says.
struct Config {
  std::int64_t layers, heads, width, positions, end_of_text;
  double eps;

  explicit Config(nlohmann::json const& json) {
    text::require_settings(json, {{"model_type", "gpt2"},
                                  {"activation_function", "gelu_new"},
                                  {"scale_attn_weights", true},
                                  {"scale_attn_by_inverse_layer_idx", false},
                                  {"tie_word_embeddings", true}});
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
