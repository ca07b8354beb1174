// Continues a text with GPT-2's likeliest tokens: gpt2 MODEL_DIR PROMPT [TOKENS [RECORD.safetensors]]
#include "../text/continuation.hpp"
#include "model.hpp"

constexpr char const* usage =
    "give MODEL_DIR PROMPT [TOKENS [RECORD.safetensors]], after downloading a model with\n"
    "  hf download openai-community/gpt2 config.json tokenizer.json model.safetensors --local-dir MODEL_DIR";

int main(int argc, char** argv) try {
  if (argc < 3 || argc > 5 || !std::filesystem::is_directory(argv[1])) throw tenet::ValueError{usage};
  std::filesystem::path const folder = argv[1];
  auto const wanted = text::parse_number<std::int64_t>(
      argc > 3 ? argv[3] : "32", 1, "TOKENS must be a whole number from 1; put a prompt of several words in quotes");
  auto const config = text::from_json_file<gpt2::Config>(folder / "config.json");
  auto const tokenizer = text::from_json_file<text::Tokenizer>(folder / "tokenizer.json");

  text::Continuation job{.prompt = tokenizer.encode(argv[2]),
                         .end_tokens = {config.end_of_text},
                         .wanted = wanted,
                         .limit = config.positions,
                         .record = argc > 4 ? argv[4] : ""};
  if (job.prompt.empty()) job.prompt = {config.end_of_text};  // which is also what a text starts after
  job.check_room();

  gpt2::Model model{text::load_weights(folder), config};
  std::cout << argv[2] << std::flush;
  job.stream(model, tokenizer);
} catch (std::exception const& error) {
  std::cerr << "gpt2: " << error.what() << '\n';
  return 1;
}
