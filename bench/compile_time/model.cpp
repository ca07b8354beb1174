// A file of the size that a small model has: a transformer's encoder, with its weights from a file.
#include <iostream>
#include <string>
#include <tenet/nn.hpp>
#include <tenet/safetensors.hpp>

using namespace tenet;

int main(int /*count*/, char** arguments) {  // NOLINT(bugprone-exception-escape)
  TensorDict const file = load_safetensors(arguments[1]);
  auto const weight = [&](std::string const& name) { return file.at(name).to<f32>(); };
  auto const dense = [&](Tensor<f32> const& x, std::string const& name) {
    return linear(x, weight(name + ".weight"), weight(name + ".bias"));
  };
  auto const norm = [&](Tensor<f32> const& x, std::string const& name) {
    return layer_norm(x, {x.size(-1)}, weight(name + ".weight"), weight(name + ".bias"));
  };

  IndexTensor const ids = tensor({101, 7592, 2088, 102});
  std::int64_t const tokens = ids.numel(), heads = 12;
  Tensor<f32> x = norm(embedding(ids, weight("words")) + weight("places").narrow(0, 0, tokens), "start");
  for (int number = 0; number < 6; ++number) {
    std::string const layer = "layer." + std::to_string(number);
    auto const by_head = [&](char const* part) {
      return dense(x, layer + part).reshape({tokens, heads, -1}).transpose(0, 1);
    };
    Tensor<f32> const mixed = scaled_dot_product_attention(by_head(".query"), by_head(".key"), by_head(".value"));
    x = norm(x + dense(mixed.transpose(0, 1).reshape({tokens, -1}), layer + ".merge"), layer + ".first");
    x = norm(x + dense(gelu(dense(x, layer + ".widen")), layer + ".narrow"), layer + ".second");
  }
  Tensor<f32> const pooled = mean(x, 0);
  auto const [chances, classes] = topk(softmax(dense(pooled / vector_norm(pooled), "classes"), -1), 3);
  std::cout << chances << '\n' << classes << '\n';
}
