// CI runs these under AddressSanitizer, which sees the end of each buffer while there is no cache.
#include "kernels.hpp"

#include <tenet/any.hpp>
#include <tenet/nn.hpp>
#include <tenet/sparse.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

class KernelTrials {
 public:
  Verdict verdict;

  explicit KernelTrials(std::uint64_t seed) : random_{seed}, generator_{seed} {
    convolution();
    products();
    attention();
    reductions();
    moves();
  }

 private:
  using Floats = Tensor<f32>;

  int64_t from(int64_t low, int64_t high) { return random_.integer(low, high); }

  /// Small whole numbers, which add up exactly in any order.
  Floats filled(Sizes const& sizes) {
    Floats const drawn = randint<f32>(-3, 4, sizes, generator_);
    return from_blob(new float[static_cast<std::size_t>(drawn.numel())], sizes,
                     [](float const* memory) { delete[] memory; })
        .copy_(drawn);
  }

  Floats matrix(int64_t rows, int64_t columns) {
    return from(0, 1) == 0 ? filled({rows, columns}) : filled({columns, rows}).transpose(0, 1);
  }

  void expect(char const* kernel, Floats const& actual, Floats const& expected, double tolerance = 0) {
    if (!allclose(actual, expected, {.rtol = tolerance, .atol = tolerance}))
      verdict.difference += std::string{kernel} + " differs; ";
  }

  void convolution() {
    int64_t const height = from(1, 3), width = from(0, 1) == 0 ? from(1, 3) : from(20, 45), stride = from(1, 2),
                  padding = from(0, 3);
    int64_t const dilation = width > 3 ? 1 : from(1, 40), channels = from(1, 3);
    Floats const x =
        filled({1, channels, (height - 1) * dilation + from(1, 30), (width - 1) * dilation + from(1, 600)});
    Floats const weight = filled({from(1, 7), channels, height, width});
    Floats const result = conv2d(x, weight, {.stride = stride, .padding = padding, .dilation = dilation});
    Floats const padded = pad(x, {padding, padding, padding, padding});
    Floats const windows = padded.as_strided(
        {result.size(2), result.size(3), 1, channels, height, width},
        {stride * padded.stride(2), stride, 0, padded.stride(1), dilation * padded.stride(2), dilation});
    expect("conv2d", result, sum(windows * weight, {3, 4, 5}).movedim(2, 0));
  }

  void products() {
    int64_t const depth = from(1, 600);
    Floats const a = matrix(from(2, 60), depth), b = matrix(depth, from(2, 300));
    Floats const expected = sum(a.unsqueeze(2) * b, 1);
    expect("matmul", matmul(a, b), expected);
    expect("vector times matrix", matmul(a[0].clone(), b), expected[0]);
    expect("matrix times vector", matmul(a, b.select(1, -1).clone()), expected.select(1, -1));
    expect("sparse matmul", matmul(to_sparse(a), b), expected);
  }

  void attention() {
    int64_t const keys = from(1, 600), features = from(1, 40);
    Floats const q = matrix(from(0, 1) == 0 ? 1 : from(2, 120), features), k = matrix(keys, features),
                 v = matrix(keys, from(1, 40));
    expect("attention", scaled_dot_product_attention(q, k, v, {.scale = 0.1}),
           matmul(softmax(matmul(q, k.transpose(0, 1)) * 0.1, 1), v), 1e-4);
  }

  void reductions() {
    int64_t const columns = from(0, 1) == 0 ? from(1, 31) : from(32, 5000);
    Floats const x = matrix(from(100'000, 200'000) / columns, columns);
    for (int const dim : {0, 1}) {
      expect("sum and cumsum", sum(x, dim), cumsum(x, dim).select(dim, -1));
      expect("argmax and sort", argmax(x, dim).to<f32>(),
             argsort(x, dim, {.descending = true}).select(dim, 0).to<f32>());
      expect("amin and topk", amin(x, dim), topk(x, 1, dim, {.largest = false}).values.select(dim, 0));
      expect("softmax", softmax(x, dim), exp(x) / sum(exp(x), dim, true), 1e-4);
    }
    expect("rms_norm", rms_norm(x, {columns}, {.eps = 1}), x * rsqrt(mean(x * x, 1, true) + 1), 1e-4);
  }

  void moves() {
    int64_t const rows = from(100, 500), columns = from(1, 700), step = from(1, 4);
    Floats const x = matrix(rows, (columns - 1) * step + 1).index(Slice{}, Slice{.step = step}),
                 y = matrix(rows, columns);
    expect("pointwise", x * y + y[0], x.clone() * y.clone() + y[0].expand({rows, columns}).clone());
    expect("convert", AnyTensor{x}.to(i8).to<f32>(), x);
    IndexTensor const order = randperm(rows, generator_);
    expect("gather and scatter", index_add(zeros_like(x), 0, order, index_select(x, 0, order)), x);
    expect("masked_select", sum(masked_select(x, x > 0)), sum(relu(x)));
  }

  RandomSource random_;
  Generator generator_;
};

}  // namespace

Verdict test::tuned_kernels_agree(std::uint64_t seed) { return KernelTrials{seed}.verdict; }

TEST_CASE("the tuned kernels stay within their buffers") {
  set_cached_memory_limit(0);
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    CAPTURE(seed);
    CHECK(tuned_kernels_agree(seed));
  }
  set_cached_memory_limit(int64_t{512} << 20);
  for (int64_t const dilation : {24, 40})
    CHECK(amin(conv2d(ones({1, 1, 100, 512}), ones({1, 1, 3, 3}), {.dilation = dilation})).item() == 9);
}
