// The rows whose code each library writes in its own way.
#pragma once

#include "ops/sweeps/sweeps.hpp"

namespace bench {

inline constexpr double learning_rate = 1e-3, weight_scale = 0.05;
inline constexpr std::int64_t huge_side = 1'000'000'000;

template <class Library> std::vector<Case> gradients_and_sparse() {
  auto const network = [](std::int64_t batch, std::int64_t features, std::int64_t hidden) {
    return std::vector<InputSpec>{{{batch, features}}, {{batch}},      {{hidden, features}},
                                  {{hidden}},          {{10, hidden}}, {{10}}};
  };
  auto const entries = [](std::int64_t count) { return std::vector<InputSpec>{{{2, count}}, {{count}}}; };
  auto const coalesce = [](std::int64_t side) {
    return [side](Inputs const& in) { return Library::coalesce(in, side); };
  };
  std::vector<InputSpec> product = entries(1'000'000);
  product.push_back({{100'000, 64}});
  return {
      {"train_64_128_10_batch_64", network(64, 64, 128), Library::training_step},
      {"train_784_1024_10_batch_256", network(256, 784, 1024), Library::training_step},
      {"gelu_formula_backward_1m", {{{1 << 20}}, {{1 << 20}}}, Library::gelu_gradient},
      {"sparse_coalesce_1e6", entries(1'000'000), coalesce(100'000)},
      {"sparse_coalesce_1e6_huge", entries(1'000'000), coalesce(huge_side)},
      {"sparse_coalesce_1e7_huge", entries(10'000'000), coalesce(huge_side)},
      {"sparse_matmul_1e6", product, [](Inputs const& in) { return Library::sparse_product(in, true); }},
      {"sparse_matmul_1e6_unsorted", product, [](Inputs const& in) { return Library::sparse_product(in, false); }},
  };
}

}  // namespace bench
