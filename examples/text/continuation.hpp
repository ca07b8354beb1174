// Streams the tokens that a model adds to a text, and times them.
#pragma once
#include <charconv>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <tenet/safetensors.hpp>

#include "tokenizer.hpp"

namespace text {

/// The whole of an argument as a number from `least` on.
template <class T> T parse_number(std::string_view digits, T least, std::string const& complaint) {
  T number = 0;
  auto const [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size() || !(number >= least))
    throw tenet::ValueError{complaint};
  return number;
}

struct Continuation {
  using Logits = tenet::Tensor<tenet::f32>;

  std::vector<Id> prompt, end_tokens;
  std::int64_t wanted, limit;  // new tokens, and those that the model can hold in all
  double temperature = 0;
  std::string record{};  // a file for the ids and each step's logits

  void check_room() const {
    if (std::ssize(prompt) >= limit)
      throw tenet::ValueError{"the prompt has " + std::to_string(prompt.size()) + " tokens, and must have fewer than " +
                              std::to_string(limit)};
  }
  [[nodiscard]] std::int64_t count() const { return std::min(wanted, limit - std::ssize(prompt)); }

  /// `model(ids)` reads the next tokens of the text, and gives the logits of the one after them.
  void stream(auto& model, Tokenizer const& tokenizer) const {
    std::vector<Id> ids;
    std::vector<Logits> recorded;
    std::chrono::duration<double> prompt_time{}, decoding_time{};  // up to the first token, and for the rest
    while (std::ssize(ids) < count()) {
      auto const start = std::chrono::steady_clock::now();
      Logits const logits = model(tenet::tensor(ids.empty() ? prompt : std::vector{ids.back()}));
      ids.push_back(choose(logits));
      (ids.size() == 1 ? prompt_time : decoding_time) += std::chrono::steady_clock::now() - start;
      if (!record.empty()) recorded.push_back(logits);
      if (std::ranges::count(end_tokens, ids.back()) > 0) break;
      std::cout << tokenizer.decode(ids.back()) << std::flush;
    }
    std::cout << '\n';
    if (wanted > count() && std::ssize(ids) == count())
      std::cerr << "stopped at the model's limit of " << limit << " tokens\n";
    report("prompt", prompt.size(), prompt_time);
    report("decoding", ids.size() - 1, decoding_time);
    if (!record.empty())
      tenet::save_safetensors(
          record,
          {{"prompt", tenet::tensor(prompt)}, {"tokens", tenet::tensor(ids)}, {"logits", tenet::stack(recorded, 0)}});
  }

 private:
  [[nodiscard]] Id choose(Logits const& logits) const {
    if (temperature == 0) return tenet::argmax(logits).item();
    // The greatest is 0 before the division, so that no temperature is too low.
    return tenet::multinomial(exp((logits - tenet::amax(logits)).to<tenet::f64>() / temperature), 1).item();
  }

  static void report(char const* stage, std::size_t tokens, std::chrono::duration<double> time) {
    if (tokens == 0) return;
    std::cerr << stage << ": " << tokens << " tokens in " << std::fixed << std::setprecision(1) << time.count() * 1000
              << " ms, " << static_cast<double>(tokens) / time.count() << " tokens/s\n";
  }
};

}  // namespace text
