// The examples against results that tools/fixtures/make_tiny_gpt2.py and make_tiny_llama.py recorded.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "gpt2/model.hpp"
#include "llama/from_gguf.hpp"
#include "support/scratch.hpp"
#include "text/tokenizer.hpp"

using namespace tenet;
using Catch::Matchers::ContainsSubstring;
using nlohmann::json;

namespace {

std::filesystem::path tiny(char const* name) { return std::filesystem::path{TINY_MODELS} / "tiny_gpt2" / name; }
json tiny_json(char const* name) { return json::parse(std::ifstream{tiny(name)}); }
std::filesystem::path tiny_llama(char const* name) { return std::filesystem::path{TINY_MODELS} / "tiny_llama" / name; }
json llama_json(char const* name) { return json::parse(std::ifstream{tiny_llama(name)}); }

/// What the example records for the known prompt.
TensorDict run_llama(std::string const& options, char const* file = "") {
  test::ScratchFolder const folder;
  std::ostringstream command;
  command << std::quoted(LLAMA) << ' ' << tiny_llama(file) << " \"They'll say it's\" --tokens 8 " << options
          << " --record " << folder / "record" << " >/dev/null 2>&1";
  REQUIRE(std::system(command.str().c_str()) == 0);  // NOLINT(concurrency-mt-unsafe)
  return load_safetensors(folder / "record");
}

}  // namespace

TEST_CASE("the tokenizer gives transformers' ids, and they decode to the text", "[gpt2]") {
  json description = tiny_json("tokenizer.json");
  bool const has_merges_as_text = GENERATE(false, true);
  if (has_merges_as_text)
    for (json& merge : description["model"]["merges"])
      merge = merge[0].get<std::string>() + ' ' + merge[1].get<std::string>();
  text::Tokenizer const tokenizer{description};

  json const cases = tiny_json("encodings.json");
  REQUIRE_FALSE(cases.empty());
  for (json const& known : cases) {
    std::string const text = known["text"];
    CHECK(tokenizer.encode(text) == known["ids"].get<std::vector<std::int64_t>>());
    std::string decoded;
    for (std::int64_t const id : known["ids"]) decoded += tokenizer.decode(id);
    CHECK(decoded == text);
  }
  CHECK_THROWS_WITH(tokenizer.encode("ok caf\xe9"), ContainsSubstring("UTF-8"));
}

TEST_CASE("the model gives transformers' logits, however the text is cut", "[gpt2]") {
  std::int64_t const step = GENERATE(1, 4, 12);
  TensorDict const known = load_safetensors(tiny("logits.safetensors"));
  IndexTensor const ids = known.at("ids").as<i64>();
  REQUIRE(ids.numel() == 12);
  gpt2::Model model{load_safetensors(tiny("model.safetensors")), gpt2::Config{tiny_json("config.json")}};
  for (std::int64_t first = 0; first < ids.numel(); first += step) {
    Tensor<f32> const expected = known.at("logits").as<f32>()[first + step - 1];
    CHECK(amax(abs(model(ids.narrow(0, first, step)) - expected)).item() < 2e-5);
  }
}

TEST_CASE("a variant of the model that would give other text is refused", "[gpt2]") {
  json config = tiny_json("config.json");
  config["activation_function"] = "relu";
  CHECK_THROWS_WITH(gpt2::Config{config}, ContainsSubstring("activation_function"));
}

TEST_CASE("each stage of a tokenizer gives the ids that the tokenizers library does", "[llama]") {
  json const kinds = llama_json("tokenizers.json");
  REQUIRE(kinds.size() == 6);
  for (auto const& kind : kinds.items()) {
    text::Tokenizer const tokenizer{kind.value()["file"]};
    for (json const& known : kind.value()["cases"]) {
      CAPTURE(kind.key(), known["text"]);
      CHECK(tokenizer.encode(known["text"].get<std::string>()) == known["ids"].get<std::vector<std::int64_t>>());
    }
  }
  text::Tokenizer const pieces{kinds["pieces"]["file"]};
  std::string decoded;
  for (std::int64_t const id : pieces.encode("say 東京")) decoded += pieces.decode(id);
  CHECK(decoded == "<s> say 東京</s>");
}

TEST_CASE("what is not implemented is refused by name", "[llama]") {
  auto const with = [](char const* file, char const* patch) {
    json patched = llama_json(file);
    patched.merge_patch(json::parse(patch));
    return patched;
  };
  for (auto const& [patch, name] :
       {std::pair{R"({"normalizer":{"type":"NFKC"}})", "normalizer NFKC"},
        {R"({"pre_tokenizer":{"type":"Whitespace"}})", "pre_tokenizer Whitespace"},
        {R"({"pre_tokenizer":{"type":"Split","behavior":"Removed"}})", "behavior"},
        {R"({"post_processor":{"type":"BertProcessing"}})", "post_processor BertProcessing"},
        {R"({"decoder":{"type":"WordPiece"}})", "decoder WordPiece"},
        {R"({"model":{"type":"Unigram"}})", "Unigram"}})
    CHECK_THROWS_WITH(text::Tokenizer{with("tokenizer.json", patch)}, ContainsSubstring(name));
  for (char const* patch : {R"({"model_type":"qwen2"})", R"({"attention_bias":true})", R"({"hidden_act":"gelu"})",
                            R"({"rope_scaling":{"type":"yarn"}})", R"({"quantization_config":{"bits":4}})",
                            R"({"num_key_value_heads":3})", R"({"hidden_size":0})"})
    CHECK_THROWS_WITH(llama::Config{with("config.json", patch)}, ContainsSubstring(json::parse(patch).begin().key()));
}

TEST_CASE("the Llama gives transformers' tokens and logits in each format", "[llama]") {
  TensorDict const known = load_safetensors(tiny_llama("logits.safetensors"));
  for (std::string const weights : {"f32", "f16", "bf16"}) {
    TensorDict const record = run_llama("--weights " + weights);
    CHECK(record.at("tokens").to_vector<std::int64_t>() == known.at("tokens").to_vector<std::int64_t>());
    CHECK(amax(abs(record.at("logits").as<f32>() - known.at("logits").as<f32>())).item() < 1e-4);
  }
  // These were recorded with dequantised weights, and activations that are not rounded. The logits are about 1.
  for (std::string const weights : {"q8_0", "q4_0"})
    CHECK(mean(abs(run_llama("--weights " + weights).at("logits").as<f32>()[0] - known.at(weights).as<f32>())).item() <
          0.06);

  auto const sampled = [](char const* options) { return run_llama(options).at("tokens").to_vector<std::int64_t>(); };
  CHECK(sampled("--temperature 2 --seed 5") == sampled("--temperature 2 --seed 5"));
  CHECK(sampled("--temperature 2 --seed 5") != sampled("--temperature 2 --seed 6"));
  CHECK(sampled("--temperature 1e-30") == sampled(""));
}

TEST_CASE("the Llama gives the same from a GGUF file as from its folder", "[llama]") {
  for (auto const& [file, weights] : {std::pair{"bf16.gguf", "--weights bf16"}, {"q8_0.gguf", "--weights q8_0"}}) {
    TensorDict const actual = run_llama("", file), expected = run_llama(weights);
    CHECK(actual.at("prompt").to_vector<std::int64_t>() == expected.at("prompt").to_vector<std::int64_t>());
    CHECK(actual.at("tokens").to_vector<std::int64_t>() == expected.at("tokens").to_vector<std::int64_t>());
    CHECK(amax(abs(actual.at("logits").as<f32>()[0] - expected.at("logits").as<f32>()[0])).item() < 1e-3);
  }
  for (char const* patch :
       {R"({"general.architecture":"qwen2"})", R"({"llama.expert_count":8})", R"({"llama.rope.dimension_count":8})"}) {
    json metadata = load_gguf_metadata(tiny_llama("q8_0.gguf"));
    metadata.merge_patch(json::parse(patch));
    CHECK_THROWS_WITH(llama::gguf::config_of(metadata, {}), ContainsSubstring(json::parse(patch).begin().key()));
  }
}

TEST_CASE("a SentencePiece vocabulary joins the pair with the best score, and spells the rest in bytes", "[llama]") {
  text::Tokenizer const tokenizer = llama::gguf::tokenizer_of(json::parse(R"({
      "tokenizer.ggml.model": "llama", "tokenizer.ggml.bos_token_id": 0,
      "tokenizer.ggml.tokens": ["<s>", "<0x21>", "▁", "a", "b", "c", "ab", "bc", "▁a"],
      "tokenizer.ggml.token_type": [3, 6, 1, 1, 1, 1, 1, 1, 1], "tokenizer.ggml.scores": [0, 0, -9, -9, -9, -9, -2, -1, -3]})"));
  CHECK(tokenizer.encode("abc ab!") == std::vector<std::int64_t>{0, 8, 7, 2, 6, 1});
  CHECK(tokenizer.decode(8) + tokenizer.decode(1) == " a!");
}

TEST_CASE("patterns mean what they do to Oniguruma", "[llama]") {
  CHECK(text::Pattern{"a$"}.replace("a\na", "_") == "_\n_");
  CHECK(text::Pattern{"[a-z&&[^b]]"}.replace("abc", "_") == "_b_");
  CHECK(text::Pattern{R"(\p{N}{1,3}+)"}.replace("12345", "_") == "_");
  CHECK(text::Pattern{R"(\p{Han})"}.replace("東。", "_") == "_。");
  CHECK(text::Pattern{"(?=b)"}.replace("abb", "_") == "a_b_b");
}
