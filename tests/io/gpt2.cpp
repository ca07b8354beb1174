// The GPT-2 example against results that tools/interop/make_tiny_gpt2.py recorded from transformers.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "model.hpp"
#include "tokenizer.hpp"

using namespace tenet;
using Catch::Matchers::ContainsSubstring;
using nlohmann::json;

namespace {

std::filesystem::path tiny(char const* name) { return std::filesystem::path{TINY_GPT2} / name; }
json tiny_json(char const* name) { return json::parse(std::ifstream{tiny(name)}); }

}  // namespace

TEST_CASE("the tokenizer gives transformers' ids, and they decode to the text", "[gpt2]") {
  json description = tiny_json("tokenizer.json");
  bool const has_merges_as_text = GENERATE(false, true);
  if (has_merges_as_text)
    for (json& merge : description["model"]["merges"])
      merge = merge[0].get<std::string>() + ' ' + merge[1].get<std::string>();
  gpt2::Tokenizer const tokenizer{description};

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
