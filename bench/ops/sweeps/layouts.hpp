// The search for cliffs. The two libraries spell most calls alike, and `Library` supplies the rest.
#pragma once

#include <array>
#include <string>
#include <utility>

#include "ops/sweeps/sweeps.hpp"

namespace bench {

enum class Dtype : std::uint8_t { u8, i32, i64, f16, bf16, f32, f64, c64 };

template <class Library> class Sweep {
 public:
  std::vector<Case> rows;

  Sweep() {
    dtype<Dtype::u8>("u8");
    dtype<Dtype::i32>("i32");
    dtype<Dtype::i64>("i64");
    dtype<Dtype::f16>("f16");
    dtype<Dtype::bf16>("bf16");
    dtype<Dtype::f64>("f64");
    dtype<Dtype::c64>("c64");
    inner_sizes();
    axes();
    layouts();
    selections();
    products<Dtype::f32>("f32");
    products<Dtype::f64>("f64");
    layers();
    growth();
  }

 private:
  using Shape = std::vector<std::int64_t>;
  static constexpr std::int64_t million = 1 << 20;

  template <Dtype D, std::size_t... At>
  static Trial trial(auto compute, Inputs const& in, std::index_sequence<At...> /*places*/) {
    std::array const operands{Library::template load<D>(in[At])...};
    return Library::trial([compute, operands] { return compute(operands[At]...); });
  }

  // Integer dtypes take their values from bytes.
  template <Dtype D = Dtype::f32, class Compute, class... Shapes>
  void add(std::string const& name, Compute compute, Shapes const&... shapes) {
    Fill const fill = D < Dtype::f16 ? Fill::bytes : D == Dtype::f32 ? Fill::signed_floats : Fill::positive_floats;
    rows.push_back({name,
                    {InputSpec{shapes, fill}...},
                    [compute](Inputs const& in) { return trial<D>(compute, in, std::index_sequence_for<Shapes...>{}); },
                    D == Dtype::f16 || D == Dtype::bf16 ? 1e-2 : usual_tolerance});
  }

  template <Dtype D> void dtype(std::string const& name) {
    Shape const square{1024, 1024};
    add<D>("mul_" + name, [](auto const& a, auto const& b) { return a * b; }, square, square);
    add<D>("sum_rows_" + name, [](auto const& a) { return a.sum(1); }, square);
    add<D>("sum_columns_" + name, [](auto const& a) { return a.sum(0); }, square);
  }

  void inner_sizes() {
    for (std::int64_t inner = 1; inner <= 17; ++inner) {
      Shape const tall{million / inner, inner};
      add("add_row_inner_" + std::to_string(inner), plus, tall, Shape{inner});
      add("add_column_inner_" + std::to_string(inner), plus, tall, Shape{tall[0], 1});
      add("sum_rows_inner_" + std::to_string(inner), sum_over(1), tall);
      add("sum_columns_inner_" + std::to_string(inner), sum_over(0), tall);
    }
  }

  void axes() {
    Shape const images{32, 48, 28, 28};
    for (int axis = 0; axis < 4; ++axis) {
      std::string const suffix = "_axis_" + std::to_string(axis);
      add("sum" + suffix, sum_over(axis), images);
      add("argmax" + suffix, [axis](auto const& a) { return a.argmax(axis); }, images);
      add("cumsum" + suffix, [axis](auto const& a) { return a.cumsum(axis); }, images);
      add("softmax" + suffix, [axis](auto const& a) { return a.softmax(axis); }, images);
      add("cat" + suffix, [axis](auto const& a, auto const& b) { return Library::cat(a, b, axis); }, images, images);
    }
  }

  void layouts() {
    Shape const square{1024, 1024}, images{16, 64, 32, 32};
    add("add_narrowed", [](auto const& a) { return a.narrow(1, 1, 1001) + a.narrow(1, 20, 1001); }, square);
    add("add_every_second", [](auto const& a) { return a.select(1, 0) + a.select(1, 1); }, Shape{million, 2});
    add("add_every_third", [](auto const& a) { return a.select(1, 0) + a.select(1, 2); }, Shape{million, 3});
    add(
        "add_both_permuted",
        [](auto const& a, auto const& b) { return (a.transpose(0, 1) + b.transpose(0, 1)).contiguous(); }, square,
        square);
    add("to_channels_last", [](auto const& a) { return a.permute({0, 2, 3, 1}).contiguous(); }, images);
    add("to_channels_first", [](auto const& a) { return a.permute({2, 0, 1}).contiguous(); }, Shape{600, 600, 3});
    add("sum_permuted", [](auto const& a) { return a.permute({3, 0, 2, 1}).sum(2); }, images);
  }

  void selections() {
    Shape const flat{million}, square{1024, 1024};
    add("argmax_1m", [](auto const& a) { return a.argmax(); }, flat);
    add("cumsum_1m", [](auto const& a) { return a.cumsum(0); }, flat);
    add("sort_1m", [](auto const& a) { return Library::values(a.sort()); }, flat);
    add("sort_rows", [](auto const& a) { return Library::values(a.sort()); }, square);
    add("sort_short_rows", [](auto const& a) { return Library::values(a.sort()); }, Shape{million / 16, 16});
    add("topk_10_rows", [](auto const& a) { return Library::values(a.topk(10)); }, square);
    add("topk_50_of_50k", [](auto const& a) { return Library::values(a.topk(50)); }, Shape{50'000});
    add("mask_select", [](auto const& a) { return a.masked_select(a > 0); }, square);
    with_indices("gather_rows", square, 1024, [](auto const& a, auto const& at) { return a.gather(1, at); });
    with_indices("index_select_rows", {4096}, 1024,
                 [](auto const& a, auto const& at) { return a.index_select(0, at); });
  }

  void with_indices(std::string const& name, Shape const& shape, std::int64_t bound, auto compute) {
    rows.push_back({name, {{{1024, 1024}}, {shape}}, [=](Inputs const& in) {
                      return Library::trial([compute, a = Library::template load<Dtype::f32>(in[0]),
                                             at = Library::indices(in[1], bound)] { return compute(a, at); });
                    }});
  }

  template <Dtype D> void products(std::string const& dtype_name) {
    std::string const name = "matmul_" + dtype_name + "_";
    auto const product = [](auto const& a, auto const& b) { return a.matmul(b); };
    for (std::int64_t const side : {256, 1024, 2048})
      add<D>(name + std::to_string(side), product, Shape{side, side}, Shape{side, side});
    add<D>(name + "odd", product, Shape{777, 1001}, Shape{1001, 555});
    Shape const square{1024, 1024};
    add<D>(
        name + "left_transposed", [](auto const& a, auto const& b) { return a.transpose(0, 1).matmul(b); }, square,
        square);
    add<D>(
        name + "right_transposed", [](auto const& a, auto const& b) { return a.matmul(b.transpose(0, 1)); }, square,
        square);
    add<D>(name + "tall", product, Shape{20000, 64}, Shape{64, 16});
    add<D>(name + "matrix_vector", product, square, Shape{1024});
    add<D>(name + "vector_matrix", product, Shape{1024}, square);
    add<D>(name + "batch_of_32", product, Shape{512, 32, 32}, Shape{512, 32, 32});
  }

  void layers() {
    auto const convolution = [](int stride, int padding) {
      return [=](auto const& x, auto const& weight) { return Library::conv2d(x, weight, stride, padding); };
    };
    add("conv_7x7_stem", convolution(2, 3), Shape{4, 3, 224, 224}, Shape{64, 3, 7, 7});
    add("conv_3x3_64_at_56", convolution(1, 1), Shape{4, 64, 56, 56}, Shape{64, 64, 3, 3});
    add("conv_3x3_256_at_14", convolution(1, 1), Shape{4, 256, 14, 14}, Shape{256, 256, 3, 3});
    add("conv_1x1_512_at_28", convolution(1, 0), Shape{4, 512, 28, 28}, Shape{128, 512, 1, 1});
    for (std::int64_t const tokens : {256, 1024}) {
      Shape const heads{1, 12, tokens, 64};
      add(
          "causal_attention_" + std::to_string(tokens),
          [](auto const&... qkv) { return Library::causal_attention(qkv...); }, heads, heads, heads);
    }
  }

  void growth() {
    for (std::int64_t const millions : {10, 100}) {
      Shape const flat{millions * million};
      add("scale_" + std::to_string(millions) + "m", [](auto const& a) { return a * 3; }, flat);
      add("amax_" + std::to_string(millions) + "m", [](auto const& a) { return a.amax(0); }, flat);
    }
  }

  static constexpr auto plus = [](auto const& a, auto const& b) { return a + b; };
  static auto sum_over(int dim) {
    return [dim](auto const& a) { return a.sum(dim); };
  }
};

}  // namespace bench
