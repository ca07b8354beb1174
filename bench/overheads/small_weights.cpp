// Products with weights that do not fit in cache, against one row times f32 weights.
#include <tenet/quantized.hpp>

#include "harness/tenet_trial.hpp"
#include "overheads/overheads.hpp"

namespace bench {
namespace {

using namespace tenet;

/// Half a gigabyte, which all the races share.
Tensor<f32> const& all_weights() {
  static Tensor<f32> const weights = rand({std::int64_t{1} << 27});
  return weights;
}

/// Multiplies some rows of the input by each of many matrices, which `store` makes and `product` reads.
Entry through_layers(std::int64_t outputs, std::int64_t rows, auto store, auto product) {
  return [=](Inputs const& in) {
    Tensor<f32> const x = borrow(in[0]).narrow(0, 0, rows);
    std::vector<decltype(store(x))> layers;
    for (std::int64_t at = 0, size = outputs * x.size(1); at + size <= all_weights().numel(); at += size)
      layers.push_back(store(all_weights().narrow(0, at, size).reshape({outputs, -1})));
    return tenet_trial([=] {
      Tensor<f32> result;
      for (auto const& weight : layers) result = product(x, weight);
      return result[0];
    });
  };
}

}  // namespace

std::vector<Race> small_weight_overheads() {
  auto const as_is = [](Tensor<f32> const& w) { return w; };
  auto const direct = [](auto const& x, auto const& w) { return linear(x, w); };
  auto const widened = [](auto const& x, auto const& w) { return linear(x, w.template to<f32>()); };
  std::vector<Race> races;
  for (Sizes const& shape : {Sizes{4096, 4096}, Sizes{1536, 576}}) {
    auto const add = [&](std::string const& variant, std::int64_t rows, auto store, auto product) {
      races.push_back({"small_weights_" + std::to_string(shape[0]) + "x" + std::to_string(shape[1]) + "_" + variant,
                       {{{16, shape[1]}, Fill::positive_floats}},
                       {{"plain", through_layers(shape[0], 1, as_is, direct)},
                        {variant, through_layers(shape[0], rows, store, product)}},
                       5e-2});
    };
    for (std::int64_t const rows : {2, 4, 16}) add(std::to_string(rows) + "_rows", rows, as_is, direct);
    add("f16", 1, [](Tensor<f32> const& w) { return w.to<f16>().eval(); }, widened);
    add("bf16", 1, [](Tensor<f32> const& w) { return w.to<bf16>().eval(); }, widened);
    add("q8_0", 1, [](Tensor<f32> const& w) { return quantize<q8_0>(w); }, direct);
    add("q4_0", 1, [](Tensor<f32> const& w) { return quantize<q4_0>(w); }, direct);
  }
  return races;
}

}  // namespace bench
