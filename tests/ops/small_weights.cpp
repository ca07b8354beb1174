// Products that stream a weight, widen it or read it in blocks. Small whole numbers are exact in any order of
// summation.
#include <tenet/nn.hpp>
#include <tenet/quantized.hpp>

#include "support/tensors.hpp"
#include "support/threads.hpp"

using namespace tenet;
using namespace test;

namespace {

/// x @ weight.T + bias, for matrices.
Array naive_linear(Array const& x, Array const& weight, Values const& bias) {
  int64_t const depth = x.size(1);
  return tabulate({x.size(0), weight.size(0)}, [&](Integers const& at) {
    auto const row = x.values.begin() + at[0] * depth;
    return std::inner_product(row, row + depth, weight.values.begin() + at[1] * depth, item(bias, at[1]));
  });
}

template <ScalarType Stored> void check_widened_products() {
  RandomSource random{41};
  for (int64_t const rows : {1, 2, 3, 4, 5, 9, 16, 17, 31})
    for (auto const& [depth, columns] : {std::pair{7, 5}, {131, 47}, {300, 1100}, {4200, 65}}) {
      if (depth >= 300 && rows % 12 != 5 && rows != 1) continue;  // these take long under a sanitizer
      Tensor<f32> const x = wholes<f32>(random, {rows, depth}), bias = wholes<f32>(random, {columns});
      Tensor<Stored> const any = wholes<Stored>(random, {columns, depth});
      Array const expected = naive_linear(array_of(x), array_of(any), array_of(bias).values);
      for (Tensor<Stored> const& stored : {any, any.contiguous(), any.t().contiguous().t()}) {
        CAPTURE(Stored, rows, stored.sizes(), stored.strides(), x.strides());
        auto const weight = stored.template to<f32>();
        CHECK(matches(linear(x, weight, bias), expected));
        CHECK(matches(addmm(bias, x, weight.t()), expected));
        CHECK(matches(matmul(weight, x.t()).t() + bias, expected));
      }
    }
}

/// Blocks of any codes, with scales that are powers of two.
template <Quantization Q> Quantized<Q> any_blocks(RandomSource& random, int64_t columns, int64_t blocks) {
  Tensor<u8> const bytes = wholes<u8>(random, {columns, blocks, Q == q8_0 ? 34 : 18}, 0, 255).clone();
  bytes.select(2, 0) = 0;
  bytes.select(2, 1) = bytes.select(2, 1) % 2 * 0x84 + 0x38;  // 0.5 or -1
  return Quantized<Q>{bytes.reshape({columns, -1})};
}

template <Quantization Q> void check_block_products() {
  RandomSource random{42};
  for (int64_t const rows : {1, 2, 4, 5, 18})
    for (auto const& [blocks, columns] : {std::pair{1, 1}, {3, 50}, {4, 7}, {7, 97}, {18, 301}}) {
      CAPTURE(Q == q8_0, rows, blocks, columns);
      Quantized<Q> const weight = any_blocks<Q>(random, columns, blocks);
      // With 127 in each block, 8 bits hold these exactly.
      Tensor<f32> const x = wholes<f32>(random, {rows, int64_t{blocks} * 32}, -127, 127).clone(),
                        bias = wholes<f32>(random, {columns});
      x.reshape({-1, 32}).select(1, rows) = 127;
      x.reshape({-1, 32})[0] *= -2;
      Array const expected = naive_linear(array_of(x), array_of(dequantize(weight)), array_of(bias).values);
      CHECK(matches(linear(x, weight, bias), expected));
      CHECK(matches(linear(x, weight, bias.expand({rows, -1})), expected));

      // A processor with VNNI would never run these.
      Tensor<f32> const out = empty({rows, columns});
      detail::cpu::BlockKernels<Q, false>{
          {out.data(), x.data(), nullptr, weight.blocks().data(), rows, blocks, columns}}
          .run();
      CHECK(matches(out + bias, expected));
    }
}

}  // namespace

TEST_CASE("a few rows or many times a weight of any width and layout match a loop") {
  check_widened_products<f32>();
  check_widened_products<bf16>();
  check_widened_products<i8>();
}

TEST_CASE("a converted operand is read in batches, is rounded once, and keeps its values") {
  RandomSource random{43};
  Tensor<f16> const stack = wholes<f16>(random, {3, 20, 40});
  for (int64_t const columns : {1, 9}) {
    Tensor<f32> const right = wholes<f32>(random, {3, 40, columns});
    CHECK(equal(matmul(stack.to<f32>(), right), matmul(stack.to<f32>().eval(), right)));
  }
  CHECK(holds(linear(ones<f16>({2049}), ones<f16>({1, 2049}), ones<f16>({1})), {2050}));

  Tensor<f16> weight = ones<f16>({2, 2});
  auto const widened = weight.to<f32>();
  weight.fill_(2);
  CHECK(holds(matmul(widened, ones({2})), {2, 2}));
}

TEST_CASE("an infinity reaches only its own sums") {
  Tensor<f32> const x = ones({2, 45}), weight = ones({33, 45});
  x(0, 30) = weight(0, 31) = INFINITY;
  CHECK(holds(linear(x, weight).narrow(1, 0, 2), {inf, inf, inf, 45}));
  Tensor<f32> const rows = ones({6, 128});
  rows(0, 5) = NAN;
  rows(1, 100) = INFINITY;
  for (int64_t const count : {3, 6})
    CHECK(holds(isfinite(linear(rows.narrow(0, 0, count), quantize<q4_0>(ones({1, 128})))).narrow(0, 0, 3), {0, 0, 1}));
}

TEST_CASE("products with blocks match a loop") {
  check_block_products<q8_0>();
  check_block_products<q4_0>();
}

TEST_CASE("narrow products do not depend on the number of threads") {
  RandomSource random{44};
  Tensor<f32> const weight = reals<f32>(random, {1001, 1056}).contiguous();
  Tensor<bf16> const narrow = weight.to<bf16>();
  Quantized<q4_0> const blocks = quantize<q4_0>(weight);
  for (int64_t const rows : {1, 3, 13}) {
    Tensor<f32> const x = reals<f32>(random, {rows, 1056});
    CHECK(same_on_any_threads([&] { return array_of(linear(x, narrow.to<f32>())); }));
    CHECK(same_on_any_threads([&] { return array_of(matmul(x, narrow.reshape({1056, -1}).to<f32>())); }));
    CHECK(same_on_any_threads([&] { return array_of(linear(x, blocks)); }));
  }
}

TEST_CASE("quantize gives the bytes that GGUF defines") {
  Tensor<f32> const values = zeros({2, 32});
  values[0].narrow(0, 0, 5) = tensor<f32>({127, 0.5, -2.5, 0.49999997, -127});
  Tensor<u8> const eight = quantize<q8_0>(values).blocks();
  CHECK(holds(eight[0].narrow(0, 0, 7), {0x00, 0x3C, 127, 1, 253, 0, 129}));
  CHECK(holds(eight[1], Values(34, 0)));

  values[0].narrow(0, 0, 5) = tensor<f32>({8, -8, 0.5, -0.5, 0});
  values(0, 16) = 3;
  Quantized<q4_0> const four = quantize<q4_0>(values);
  CHECK(holds(four.blocks()[0].narrow(0, 0, 7), {0x00, 0xBC, 0x50, 0x8F, 0x88, 0x89, 0x88}));
  CHECK(holds(four.blocks()[1].narrow(0, 0, 3), {0x00, 0x80, 0x88}));  // the scale is -0
  CHECK(holds(embedding(tensor({{0}}), four).narrow(2, 0, 4), {8, -7, 0, -1}));
  CHECK(holds(dequantize(quantize<q8_0>(full({32}, 1e-44))), Values(32, 0)));
}

TEST_CASE("blocks refuse what they cannot hold, and take empty tensors") {
  Quantized<q8_0> const weight = quantize<q8_0>(ones({3, 32}));
  CHECK(throws<ValueError>([] { return quantize<q4_0>(full({32}, 1e6)); }, {"quantize", "too large"}));
  CHECK(throws<ValueError>([] { return quantize<q4_0>(full({32}, NAN)); }));
  CHECK(throws<ShapeError>([] { return quantize<q8_0>(ones({})); }));
  CHECK(throws<ShapeError>([] { return Quantized<q4_0>{zeros<u8>({2, 34})}; }, {"[2, 34]", "18 bytes"}));
  CHECK(throws<ShapeError>([&] { return linear(ones({2, 64}), weight); }, {"[2, 64]", "[3, 32]"}));
  CHECK(throws<ShapeError>([&] { return linear(ones({32}), weight, ones({2})); }));
  CHECK(throws<IndexError>([&] { return embedding(tensor({3}), weight); }));
  CHECK(linear(ones({4, 0, 32}), weight).sizes() == Sizes{4, 0, 3});
  CHECK(holds(linear(ones({1, 0}), quantize<q8_0>(ones({2, 0})), ones({2})), {1, 1}));
}

TEST_CASE("grouped heads attend as repeated ones do, over a narrow cache too") {
  RandomSource random{45};
  for (auto const& [key_heads, value_heads] : {std::pair{2, 2}, {1, 1}, {6, 6}, {2, 3}})
    for (int64_t const queries : {1, 3, 20})
      for (int64_t const offset : {-1, 7, 400}) {
        CAPTURE(key_heads, value_heads, queries, offset);
        Tensor<f32> const query = reals<f32>(random, {2, 6, queries, 24}).contiguous(),
                          mask = reals<f32>(random, {6, queries, 300});
        Tensor<bf16> const key = reals<bf16>(random, {key_heads, 300, 24}).contiguous(),
                           value = reals<bf16>(random, {2, value_heads, 300, 19}).contiguous();
        auto const repeated = [](Tensor<f32> const& x) { return repeat_interleave(x, 6 / x.size(-3), -3); };
        AttentionOptions options{.is_causal = true, .causal_offset = offset};
        Array const expected = array_of(
            scaled_dot_product_attention(query, repeated(key.to<f32>()), repeated(value.to<f32>()), mask, options));
        options.enable_gqa = true;
        CHECK(matches(scaled_dot_product_attention(query, key.to<f32>(), value.to<f32>(), mask, options), expected,
                      1e-5));
      }

  Tensor<f32, CPU, Shape<6, 2, 4>> const query = ones({6, 2, 4});
  Tensor<f32, CPU, Shape<3, 5, 4>> const cache = ones({3, 5, 4});
  auto const mixed = scaled_dot_product_attention(query, cache, cache, {.enable_gqa = true});
  STATIC_CHECK(std::is_same_v<decltype(mixed), decltype(query)>);
  CHECK(throws<ShapeError>([&] { return scaled_dot_product_attention(query, cache, cache); }));
  CHECK(throws<ShapeError>(
      [&] { return scaled_dot_product_attention(ones({4, 2, 4}), cache, cache, {.enable_gqa = true}); },
      {"4 heads", "3"}));
}
