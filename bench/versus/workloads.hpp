// What is compared. To add a workload, add a row here and an entry for its kernel to each file in implementations/.
#pragma once

#include <string>
#include <vector>

#include "harness/inputs.hpp"

namespace bench {

struct Workload {
  std::string name;
  std::string kernel;
  std::vector<InputSpec> inputs;
};

inline std::vector<Workload> workloads() {
  InputSpec const flat_16{{16}}, flat_4k{{1 << 12}}, flat_1m{{1 << 20}}, flat_16m{{1 << 24}};
  InputSpec const square_1024{{1024, 1024}}, square_4096{{4096, 4096}};
  InputSpec const image{{1080, 1920, 3}, Fill::bytes}, per_channel{{3}, Fill::positive_floats};
  InputSpec const points{{20000, 1, 64}}, centres{{16, 64}};
  return {
      {"chain_16", "chain", std::vector(4, flat_16)},
      {"chain_4k", "chain", std::vector(4, flat_4k)},
      {"chain_16m", "chain", std::vector(4, flat_16m)},
      {"gelu_formula_1m", "gelu_formula", {flat_1m}},
      {"exp_1m", "exp", {flat_1m}},
      {"normalize_u8_hwc", "normalize", {image, per_channel, per_channel}},
      {"squared_distance_16m", "squared_distance", {square_4096, square_4096}},
      {"column_sum_4096", "column_sum", {square_4096}},
      {"add_transposed_4096", "add_transposed", {square_4096, square_4096}},
      {"softmax_1024", "softmax", {square_1024}},
      {"matmul_1024", "matmul", {square_1024, square_1024}},
      {"pairwise_distance", "pairwise_distance", {points, centres}},
  };
}

}  // namespace bench
