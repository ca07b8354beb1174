// Continues a text with a model of Llama's architecture.
#include "../text/continuation.hpp"
#include "from_gguf.hpp"
#include "model.hpp"

using namespace tenet;

namespace {

constexpr char const* usage =
    "give MODEL_DIR or FILE.gguf, PROMPT [--weights f32|f16|bf16|q8_0|q4_0] [--temperature T] [--seed N] [--tokens N]\n"
    "  [--record FILE.safetensors] [--perplexity], after downloading a model with\n"
    "  hf download HuggingFaceTB/SmolLM2-135M-Instruct config.json generation_config.json tokenizer.json "
    "model.safetensors --local-dir MODEL_DIR";

struct Arguments {
  std::vector<std::string> plain;  // the model and the prompt
  llama::Format format = llama::Format::as_stored;
  double temperature = 0;
  std::uint64_t seed = 0;
  std::int64_t tokens = 32;
  std::string record;
  bool scores = false;

  Arguments(int argc, char** argv) {
    bool has_options = true;
    for (int i = 1; i < argc; ++i) {
      std::string const word = argv[i];
      auto const value = [&] { return ++i < argc ? argv[i] : throw ValueError{word + " needs a value"}; };
      if (!has_options || !word.starts_with("--")) plain.push_back(word);
      else if (word == "--") has_options = false;
      else if (word == "--weights") format = llama::format_named(value());
      else if (word == "--temperature")
        temperature = text::parse_number(value(), 0.0, word + " must be a number from 0");
      else if (word == "--seed")
        seed = text::parse_number<std::uint64_t>(value(), 0, word + " must be a whole number from 0");
      else if (word == "--tokens")
        tokens = text::parse_number<std::int64_t>(value(), 1, word + " must be a whole number from 1");
      else if (word == "--record") record = value();
      else if (word == "--perplexity") scores = true;
      else throw ValueError{"there is no option " + word + "; put -- before a prompt that starts so\n" + usage};
    }
    if (plain.size() != 2 || !std::filesystem::exists(plain[0])) throw ValueError{usage};
  }
};

/// An instruction-tuned model may name further tokens that end its answer in this file.
struct GenerationConfig {
  std::vector<std::int64_t> end_tokens;
  explicit GenerationConfig(text::json const& file) : end_tokens{llama::ids_in(text::member(file, "eos_token_id"))} {}
};

struct Parts {
  llama::Config config;
  text::Tokenizer tokenizer;
  std::function<TensorDict()> weights;
};

Parts from_folder(std::filesystem::path const& folder) {
  auto config = text::from_json_file<llama::Config>(folder / "config.json");
  if (std::filesystem::path const generation = folder / "generation_config.json"; exists(generation))
    for (std::int64_t const id : text::from_json_file<GenerationConfig>(generation).end_tokens)
      config.end_tokens.push_back(id);
  return {config, text::from_json_file<text::Tokenizer>(folder / "tokenizer.json"),
          [=] { return text::load_weights(folder); }};
}

Parts from_gguf(std::filesystem::path const& path) {
  text::json const metadata = load_gguf_metadata(path);
  TensorDict const tensors = load_gguf(path, {.mapped = true});
  try {
    llama::Config const config = llama::gguf::config_of(metadata, tensors);
    return {config, llama::gguf::tokenizer_of(metadata),
            [=] { return llama::gguf::weights_of(load_gguf(path, {.mapped = true}), config); }};
  } catch (std::exception const& error) {
    throw std::runtime_error{"'" + path.string() + "': " + error.what()};
  }
}

/// How many tokens the model wavers between, on average. It works in pieces, so that the logits take little memory.
void print_perplexity(llama::Model& model, IndexTensor const& ids) {
  std::int64_t const count = ids.numel() - 1;
  if (count < 1) throw ValueError{"a perplexity needs a prompt of two tokens or more"};
  double surprise = 0;
  for (std::int64_t first = 0; first < count; first += 256) {
    std::int64_t const piece = std::min<std::int64_t>(256, count - first);
    surprise += cross_entropy(model(ids.narrow(0, first, piece), piece), ids.narrow(0, first + 1, piece)).item() *
                static_cast<double>(piece);
  }
  std::cout << "perplexity " << std::exp(surprise / static_cast<double>(count)) << " over " << count << " tokens\n";
}

}  // namespace

int main(int argc, char** argv) try {
  Arguments const given{argc, argv};
  std::filesystem::path const path = given.plain[0];
  auto const [config, tokenizer, weights] = is_directory(path) ? from_folder(path) : from_gguf(path);

  text::Continuation job{.prompt = tokenizer.encode(given.plain[1]),
                         .end_tokens = config.end_tokens,
                         .wanted = given.tokens,
                         .limit = config.positions,
                         .temperature = given.temperature,
                         .record = given.record};
  if (job.prompt.empty()) job.prompt = config.start_tokens;
  if (job.prompt.empty()) throw ValueError{"the prompt is empty, and config.json has no bos_token_id to start from"};
  job.check_room();

  llama::Model model{weights(), config, given.format, std::ssize(job.prompt) + job.count()};
  if (given.scores) {
    print_perplexity(model, tensor(job.prompt));
    return 0;
  }
  manual_seed(given.seed);
  std::cout << given.plain[1] << std::flush;
  job.stream(model, tokenizer);
} catch (std::exception const& error) {
  std::cerr << "llama: " << error.what() << '\n';
  return 1;
}
