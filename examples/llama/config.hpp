#pragma once
#include <cmath>
#include <numbers>

#include "../text/json_file.hpp"

namespace llama {

using text::json;
using text::member;
using text::value_or;

/// One id, a list of them, or none.
inline std::vector<std::int64_t> ids_in(json const& given) { return {given.begin(), given.end()}; }

/// What config.json says.
struct Config {
  std::int64_t layers, width, hidden, heads, shared_heads, channels, positions;
  double eps;
  bool ties_embeddings;
  std::vector<std::int64_t> start_tokens, end_tokens;
  std::vector<float> frequencies;  // the angle by which each pair of channels turns from one token to the next

  explicit Config(json const& file) {
    text::require_settings(file, {{"model_type", "llama"},
                                  {"hidden_act", "silu"},
                                  {"attention_bias", false},
                                  {"mlp_bias", false},
                                  {"rope_interleaved", false},
                                  {"partial_rotary_factor", 1},
                                  {"sliding_window", nullptr},
                                  {"quantization_config", nullptr}});
    auto const count = [&](char const* key, std::int64_t otherwise = 0) {
      json const given = value_or<json>(file, key, otherwise);
      if (!given.is_number_integer() || given < 1 || given > 1 << 30)
        throw std::runtime_error{key + std::string{" must be a whole number from 1"}};
      return given.get<std::int64_t>();
    };
    layers = count("num_hidden_layers");
    width = count("hidden_size");
    hidden = count("intermediate_size");
    heads = count("num_attention_heads");
    shared_heads = count("num_key_value_heads", heads);
    channels = count("head_dim", width / heads);
    positions = count("max_position_embeddings", 2048);
    if (heads % shared_heads != 0) throw std::runtime_error{"num_key_value_heads must divide num_attention_heads"};
    if (channels % 2 != 0) throw std::runtime_error{"head_dim must be even"};
    eps = value_or(file, "rms_norm_eps", 1e-6);
    ties_embeddings = value_or(file, "tie_word_embeddings", false);
    start_tokens = ids_in(member(file, "bos_token_id"));
    end_tokens = ids_in(member(file, "eos_token_id"));
    read_frequencies(file, member(file, "rope_scaling").is_null() ? "rope_parameters" : "rope_scaling");
  }

 private:
  void read_frequencies(json const& file, std::string const& key) {
    json const& rope = member(file, key);
    std::string const type = value_or(rope, "rope_type", value_or<std::string>(rope, "type", "default"));
    if (type != "default" && type != "linear" && type != "llama3")
      throw std::runtime_error{key + " must have the rope_type default, linear or llama3, not " + type};
    text::require_settings(rope, {{"partial_rotary_factor", 1}});
    double const theta = value_or(rope, "rope_theta", value_or(file, "rope_theta", 10000.0));
    for (std::int64_t pair = 0; pair < channels; pair += 2) {
      double const plain = std::pow(theta, -static_cast<double>(pair) / static_cast<double>(channels));
      double const slowed = type == "default" ? plain : plain / rope.at("factor").get<double>();
      frequencies.push_back(
          static_cast<float>(type == "llama3" ? std::lerp(slowed, plain, share_kept(rope, plain)) : slowed));
    }
  }

  /// Llama 3 slows only the pairs that turned few times within the length that it was first trained on.
  static double share_kept(json const& rope, double frequency) {
    double const length = rope.at("original_max_position_embeddings"), few = rope.at("low_freq_factor"),
                 many = rope.at("high_freq_factor");
    return std::clamp((length * frequency / (2 * std::numbers::pi) - few) / (many - few), 0.0, 1.0);
  }
};

}  // namespace llama
