// The rows of layers.hpp. Each has two inputs: the batch, and a pool from which its weights and its gradient are cut.
#pragma once

#include "models/models.hpp"

namespace bench {

using Extents = std::vector<std::int64_t>;

struct ConvShape {
  std::int64_t in, out, kernel, stride = 1, padding = kernel / 2, groups = 1;
};

struct TransformerShape {
  std::int64_t tokens = 1000, width = 256, heads = 4, layers = 2;
};

inline constexpr double step_rate = 1e-3, step_momentum = 0.9;

template <class Library> std::vector<Case> layer_rows() {
  std::vector<Case> rows;
  auto const add = [&](std::string const& name, Extents const& batch, Entry entry) {
    std::string sizes;
    for (std::int64_t const size : batch) sizes.append(sizes.empty() ? "" : "x").append(std::to_string(size));
    rows.push_back({"layer_" + name + "_" + sizes, {{batch}, {{1 << 22}}}, std::move(entry), 1e-3});
  };
  add("linear_to_1024", {512, 1024}, Library::linear(1024));
  add("linear_to_128", {64, 128}, Library::linear(128));
  add("embedding_10000_by_256", {32, 128}, Library::embedding(10000, 256));
  add("conv1d_5", {16, 64, 512}, Library::conv1d({64, 128, 5}));
  add("conv2d_3", {8, 64, 56, 56}, Library::conv2d({64, 64, 3}));
  add("conv2d_3", {8, 256, 14, 14}, Library::conv2d({256, 256, 3}));
  add("conv2d_3", {8, 512, 7, 7}, Library::conv2d({512, 512, 3}));
  add("conv2d_3", {32, 16, 32, 32}, Library::conv2d({16, 16, 3}));
  add("conv2d_3", {64, 128, 4, 4}, Library::conv2d({128, 128, 3}));
  add("conv2d_3_strided", {8, 64, 56, 56}, Library::conv2d({64, 128, 3, 2}));
  add("conv2d_7_strided", {4, 3, 224, 224}, Library::conv2d({3, 64, 7, 2}));
  add("conv2d_3_in_8_groups", {8, 128, 28, 28}, Library::conv2d({128, 128, 3, 1, 1, 8}));
  add("conv2d_1", {8, 64, 56, 56}, Library::conv2d({64, 128, 1}));
  add("conv2d_1", {16, 512, 7, 7}, Library::conv2d({512, 1024, 1}));
  add("conv2d_1_strided", {8, 128, 28, 28}, Library::conv2d({128, 256, 1, 2}));
  add("depthwise_3", {8, 128, 56, 56}, Library::conv2d({128, 128, 3, 1, 1, 128}));
  add("depthwise_3_strided", {8, 96, 28, 28}, Library::conv2d({96, 96, 3, 2, 1, 96}));
  add("depthwise_7", {8, 384, 14, 14}, Library::conv2d({384, 384, 7, 1, 3, 384}));
  add("conv_transpose2d_4", {16, 128, 16, 16}, Library::conv_transpose2d({128, 64, 4, 2, 1}));
  add("conv_transpose2d_2", {4, 64, 64, 64}, Library::conv_transpose2d({64, 32, 2, 2, 0}));
  add("max_pool2d_3", {8, 64, 56, 56}, Library::max_pool2d(3, 2, 1));
  add("max_pool2d_2", {64, 32, 16, 16}, Library::max_pool2d(2, 2, 0));
  add("max_pool2d_global", {32, 512, 7, 7}, Library::max_pool2d(7, 7, 0));
  add("avg_pool2d_2", {8, 64, 56, 56}, Library::avg_pool2d(2));
  add("avg_pool2d_global", {32, 512, 7, 7}, Library::avg_pool2d(7));
  add("adaptive_avg_pool2d_global", {32, 512, 7, 7}, Library::global_pool());
  add("batch_norm", {8, 64, 56, 56}, Library::batch_norm());
  add("batch_norm", {32, 512, 7, 7}, Library::batch_norm());
  add("batch_norm", {256, 1024}, Library::batch_norm());
  add("group_norm", {8, 64, 56, 56}, Library::group_norm(8));
  add("group_norm", {32, 256, 8, 8}, Library::group_norm(32));
  add("layer_norm", {2048, 768}, Library::layer_norm());
  add("layer_norm", {1024, 64}, Library::layer_norm());
  add("rms_norm", {2048, 768}, Library::rms_norm());
  add("dropout", {1024, 1024}, Library::dropout());
  add("attention", {8, 128, 256}, Library::attention(4, false));
  add("attention_causal", {2, 1024, 256}, Library::attention(4, true));
  add("lstm_to_256", {64, 32, 128}, Library::lstm(256));
  add("lstm_to_64", {100, 8, 32}, Library::lstm(64));
  add("gru_to_256", {64, 32, 128}, Library::gru(256));
  add("unbind", {1024, 256}, Library::unbind());
  return rows;
}

template <class Library> std::vector<Case> step_rows() {
  return {{"step_resnet_32x3x32x32", {{{32, 3, 32, 32}}, {{1 << 20}}}, Library::resnet_step, 1e-2},
          {"step_transformer_8x128", {{{8, 128}}, {{1 << 20}}}, Library::transformer_step, 1e-2}};
}

}  // namespace bench
