// Continues a text with GPT-2's likeliest tokens: gpt2 MODEL_DIR PROMPT [TOKENS [RECORD.safetensors]]
#include <charconv>
#include <chrono>
#include <iomanip>
#include <iostream>

#include "model.hpp"
#include "tokenizer.hpp"

using namespace tenet;

namespace {

constexpr char const* usage =
    "give MODEL_DIR PROMPT [TOKENS [RECORD.safetensors]], after downloading a model with\n"
    "  hf download openai-community/gpt2 config.json tokenizer.json model.safetensors --local-dir MODEL_DIR";

using Clock = std::chrono::steady_clock;

struct Continuation {
  std::vector<std::int64_t> ids;
  std::vector<Tensor<f32>> logits;
  std::chrono::duration<double> prompt_time{}, decoding_time{};  // up to the first token, and for the rest
};

Continuation stream(gpt2::Model& model, gpt2::Tokenizer const& tokenizer, IndexTensor input, std::int64_t count,
                    std::int64_t end_of_text) {
  Continuation result;
  for (std::int64_t step = 0; step < count; ++step) {
    auto const start = Clock::now();
    result.logits.emplace_back(model(input));
    input = argmax(result.logits.back()).unsqueeze(0);
    (step == 0 ? result.prompt_time : result.decoding_time) += Clock::now() - start;
    result.ids.push_back(input.item());
    if (input.item() == end_of_text) break;
    std::cout << tokenizer.decode(input.item()) << std::flush;
  }
  return result;
}

void report(char const* stage, std::size_t tokens, std::chrono::duration<double> time) {
  if (tokens == 0) return;
  std::cerr << stage << ": " << tokens << " tokens in " << std::fixed << std::setprecision(1) << time.count() * 1000
            << " ms, " << static_cast<double>(tokens) / time.count() << " tokens/s\n";
}

std::int64_t parse_count(std::string_view digits) {
  std::int64_t count = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), count).ptr != digits.data() + digits.size() ||
      count < 1)
    throw ValueError{"TOKENS must be a whole number from 1; put a prompt of several words in quotes"};
  return count;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3 || argc > 5 || !std::filesystem::is_directory(argv[1])) throw ValueError{usage};
  std::filesystem::path const folder = argv[1];
  std::int64_t const wanted = argc > 3 ? parse_count(argv[3]) : 32;
  auto const config = gpt2::from_json_file<gpt2::Config>(folder / "config.json");
  auto const tokenizer = gpt2::from_json_file<gpt2::Tokenizer>(folder / "tokenizer.json");

  std::vector<std::int64_t> prompt = tokenizer.encode(argv[2]);
  if (prompt.empty()) prompt = {config.end_of_text};  // which is also what a text starts after
  std::int64_t const room = config.positions - std::ssize(prompt);
  if (room < 1)
    throw ValueError{"the prompt has " + std::to_string(prompt.size()) + " tokens, and must have fewer than " +
                     std::to_string(config.positions)};

  gpt2::Model model{load_safetensors(folder / "model.safetensors"), config};
  std::cout << argv[2] << std::flush;
  Continuation const result = stream(model, tokenizer, as_tensor(prompt), std::min(wanted, room), config.end_of_text);
  std::cout << '\n';
  if (wanted > room && std::ssize(result.ids) == room)
    std::cerr << "stopped at the model's limit of " << config.positions << " tokens\n";
  report("prompt", prompt.size(), result.prompt_time);
  report("decoding", result.ids.size() - 1, result.decoding_time);
  if (argc > 4)
    save_safetensors(argv[4],
                     {{"prompt", tensor(prompt)}, {"tokens", tensor(result.ids)}, {"logits", stack(result.logits, 0)}});
} catch (std::exception const& error) {
  std::cerr << "gpt2: " << error.what() << '\n';
  return 1;
}
