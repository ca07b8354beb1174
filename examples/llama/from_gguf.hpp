// A GGUF file, put in the terms of a model's folder: its config.json, its tokenizer.json and the names of its weights.
#pragma once
#include <numeric>
#include <tenet/gguf.hpp>

#include "../text/tokenizer.hpp"
#include "config.hpp"

namespace llama::gguf {

using namespace tenet;

inline json const& required(json const& metadata, std::string const& key) {
  if (!metadata.contains(key)) throw std::runtime_error{"the metadata lacks " + key};
  return metadata[key];
}

/// Chat models often end their answers with a token that the metadata does not name.
inline json end_tokens(json const& metadata) {
  json ids = json::array();
  for (std::string const kind : {"eos", "eot", "eom"})
    if (json const& id = member(metadata, "tokenizer.ggml." + kind + "_token_id"); !id.is_null()) ids.push_back(id);
  for (std::int64_t id = 0; json const& token : required(metadata, "tokenizer.ggml.tokens")) {
    for (char const* const end :
         {"<|eot_id|>", "<|eom_id|>", "<|im_end|>", "<|end|>", "<|endoftext|>", "<|end_of_text|>"})
      if (token.get_ref<std::string const&>() == end) ids.push_back(id);
    ++id;
  }
  return ids;
}

inline Config config_of(json const& metadata, TensorDict const& tensors) {
  text::require_settings(metadata, {{"general.architecture", "llama"}, {"llama.expert_count", 0}});
  if (value_or(metadata, "split.count", 1) > 1)
    throw std::runtime_error{"it is one part of several; merge them with llama-gguf-split"};
  auto const given = [&](std::string const& key) { return member(metadata, "llama." + key); };
  double const factor =
      value_or(metadata, "llama.rope.scaling.factor", value_or(metadata, "llama.rope.scale_linear", 1.0));
  auto const scaling = value_or<std::string>(metadata, "llama.rope.scaling.type", "linear");
  std::vector<std::string> const names = tensors.keys();
  Config config{json{
      {"num_hidden_layers", required(metadata, "llama.block_count")},
      {"hidden_size", required(metadata, "llama.embedding_length")},
      {"intermediate_size", required(metadata, "llama.feed_forward_length")},
      {"num_attention_heads", required(metadata, "llama.attention.head_count")},
      {"num_key_value_heads", given("attention.head_count_kv")},
      {"head_dim", given("attention.key_length")},
      {"max_position_embeddings", given("context_length")},
      {"rms_norm_eps", required(metadata, "llama.attention.layer_norm_rms_epsilon")},
      {"rope_theta", given("rope.freq_base")},
      {"rope_scaling", {{"rope_type", scaling == "none" ? "default" : scaling}, {"factor", factor}}},
      {"attention_bias", std::ranges::any_of(names, [](std::string const& name) { return name.ends_with(".bias"); })},
      {"tie_word_embeddings",
       std::ranges::none_of(names, [](std::string const& name) { return name.starts_with("output.weight"); }) &&
           !tensors.skipped().contains("output.weight")},
      {"bos_token_id", member(metadata, "tokenizer.ggml.bos_token_id")},
      {"eos_token_id", end_tokens(metadata)}}};
  text::require_settings(metadata, {{"llama.rope.dimension_count", config.channels}});
  // Llama 3's slowing of each pair comes as a tensor.
  if (tensors.contains("rope_freqs.weight"))
    config.frequencies = (tensor(config.frequencies) / tensors.at("rope_freqs.weight").to<f32>()).to_vector();
  return config;
}

/// GGUF puts the two channels of each pair side by side, and the model here has the first ones of a head first.
inline AnyTensor with_halves_apart(AnyTensor const& rows, Config const& config) {
  return rows.reshape({-1, config.channels / 2, 2, rows.size(-1)}).transpose(1, 2).reshape(rows.sizes());
}

inline TensorDict weights_of(TensorDict const& tensors, Config const& config) {
  if (auto const skipped = tensors.skipped(); !skipped.empty())
    throw std::runtime_error{skipped.begin()->first + ": " + skipped.begin()->second};
  TensorDict renamed;
  renamed.insert_under("model.embed_tokens.", tensors.under("token_embd."));
  renamed.insert_under("model.norm.", tensors.under("output_norm."));
  if (!config.ties_embeddings) renamed.insert_under("lm_head.", tensors.under("output."));
  constexpr std::pair<std::string_view, char const*> parts[]{
      {"attn_norm.", "input_layernorm."}, {"ffn_norm.", "post_attention_layernorm."},
      {"attn_q.", "self_attn.q_proj."},   {"attn_k.", "self_attn.k_proj."},
      {"attn_v.", "self_attn.v_proj."},   {"attn_output.", "self_attn.o_proj."},
      {"ffn_gate.", "mlp.gate_proj."},    {"ffn_up.", "mlp.up_proj."},
      {"ffn_down.", "mlp.down_proj."}};
  for (std::int64_t layer = 0; layer < config.layers; ++layer) {
    TensorDict const block = tensors.under("blk." + std::to_string(layer) + '.');
    for (auto const& [theirs, ours] : parts) {
      TensorDict part = block.under(theirs);
      if (theirs == "attn_q." || theirs == "attn_k.")
        for (std::string const& key : part.keys()) part.insert_or_assign(key, with_halves_apart(part.at(key), config));
      renamed.insert_under("model.layers." + std::to_string(layer) + '.' + ours, part);
    }
  }
  return renamed;
}

/// SentencePiece joins the pair whose token has the best score.
inline json merges_by_score(json const& vocabulary, json const& tokens, json const& scores) {
  std::vector<std::size_t> order(tokens.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](std::size_t id) { return scores.is_null() ? 0 : scores.at(id).get<double>(); });
  json merges = json::array();
  for (std::size_t const id : order) {
    std::string const token = tokens[id];
    for (std::size_t cut = 1; cut < token.size(); ++cut)
      if (vocabulary.contains(token.substr(0, cut)) && vocabulary.contains(token.substr(cut)))
        merges.push_back(json::array({token.substr(0, cut), token.substr(cut)}));
  }
  return merges;
}

/// The file only names its way of cutting words.
inline json word_cutter(std::string const& name) {
  json bytes{{"type", "ByteLevel"}, {"add_prefix_space", false}, {"use_regex", name != "llama-bpe"}};
  json first{{"type", "Digits"}, {"individual_digits", true}};
  if (name == "gpt-2") return bytes;
  if (name == "llama-bpe")
    first = {
        {"type", "Split"},
        {"pattern",
         {{"Regex",
           R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)"}}}};
  else if (name != "smollm")
    throw std::runtime_error{"tokenizer.ggml.pre must be gpt-2, llama-bpe or smollm, not '" + name + "'"};
  return {{"type", "Sequence"}, {"pretokenizers", {first, bytes}}};
}

inline text::Tokenizer tokenizer_of(json const& metadata) {
  auto const given = [&](std::string const& key) -> json const& { return required(metadata, "tokenizer.ggml." + key); };
  std::string const model = given("model"), cutter = value_or<std::string>(metadata, "tokenizer.ggml.pre", "");
  if (model != "gpt2" && model != "llama")
    throw std::runtime_error{"tokenizer.ggml.model must be gpt2 or llama, not " + model};
  json file{{"added_tokens", json::array()}, {"model", {{"vocab", json::object()}}}};
  json& pairs = file["model"];
  for (std::size_t id = 0; id < given("tokens").size(); ++id) {
    pairs["vocab"][given("tokens")[id].get<std::string>()] = id;
    // The types of the unknown token, of control tokens and of the user's own.
    if (json const& types = member(metadata, "tokenizer.ggml.token_type");
        !types.is_null() && types.at(id) >= 2 && types.at(id) <= 4)
      file["added_tokens"].push_back({{"id", id}, {"content", given("tokens")[id]}});
  }
  if (model == "gpt2") {
    pairs["merges"] = given("merges");
    pairs["ignore_merges"] = cutter == "llama-bpe";
    file["pre_tokenizer"] = word_cutter(cutter);
    file["decoder"] = {{"type", "ByteLevel"}};
  } else {
    pairs["merges"] = merges_by_score(pairs["vocab"], given("tokens"), member(metadata, "tokenizer.ggml.scores"));
    pairs["byte_fallback"] = true;
    json steps = json::array({{{"type", "Replace"}, {"pattern", {{"String", " "}}}, {"content", "\u2581"}}});
    if (value_or(metadata, "tokenizer.ggml.add_space_prefix", true))
      steps.push_back({{"type", "Prepend"}, {"prepend", "\u2581"}});
    file["normalizer"] = {{"type", "Sequence"}, {"normalizers", steps}};
    file["decoder"] = {{"type", "Sequence"},
                       {"decoders", {{{"type", "Metaspace"}, {"replacement", "\u2581"}}, {{"type", "ByteFallback"}}}}};
  }
  if (value_or(metadata, "tokenizer.ggml.add_bos_token", model == "llama" || cutter == "llama-bpe"))
    file["post_processor"] = {{"type", "TemplateProcessing"},
                              {"single", {{{"SpecialToken", {{"id", "start"}}}}, {{"Sequence", nullptr}}}},
                              {"special_tokens", {{"start", {{"ids", json::array({given("bos_token_id")})}}}}}};
  return text::Tokenizer{file};
}

}  // namespace llama::gguf
