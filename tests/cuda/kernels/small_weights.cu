// Products in 16 bits, and with quantized weights.
#include <tenet/autograd.hpp>
#include <tenet/quantized.hpp>

#include "agreement.hpp"

using namespace tenet;
using namespace test;

namespace {

template <Quantization Q> void check_quantized(RandomSource& random) {
  Quantized<Q> const here = quantize<Q>(reals<f32>(random, {7, 96}));
  Quantized<Q, CUDA> const there = here.template to<CUDA>();
  Tensor<f32> const values = dequantize(here), bias = reals<f32>(random, {7});
  CHECK(same(dequantize(there), values));
  CHECK(same(embedding(tensor<i64, CUDA>({6, 0}), there), embedding(tensor({6, 0}), values)));
  for (int64_t const rows : {1, 3, 9}) {
    Tensor<f32> const x = reals<f32>(random, {rows, 96});
    Parameter const sent{on_gpu(x)};
    auto const y = linear(sent, there, on_gpu(bias));
    sum(y).backward();
    CHECK(same(y.detach(), linear(x, values, bias), 1e-4));
    CHECK(same(sent.grad()[0], sum(values, 0), 1e-5));
  }
  CHECK(throws<DeviceError>([&] { return linear(ones<f32, CUDA>({96}), here); }, {"cuda:0", "cpu"}));
}

/// The greatest error of f in 16 bits on the device, over the greatest value that the CPU finds in f32.
template <class F, class... X> float relative_error(F const& f, X const&... operands) {
  Tensor<f32> const wanted = f(operands.template to<f32>().eval()...);
  return (amax(abs(f(on_gpu(operands)...).template to<f32, CPU>() - wanted)) / amax(abs(wanted))).item();
}

}  // namespace

TEST_CASE("quantized weights work on the device") {
  RandomSource random{26};
  check_quantized<q8_0>(random);
  check_quantized<q4_0>(random);
}

TEST_CASE("16-bit attention and convolution, and their gradients, are right to 16 bits") {
  RandomSource random{27};
  auto const attended = [](auto const& query, auto const& key, auto const& mask) {
    Parameter const q{query.clone()}, k{key.clone()};
    auto const y = scaled_dot_product_attention(q, k, k, mask, {.is_causal = true});
    sum(y * q).backward();
    return cat({y.detach(), q.grad(), k.grad()});
  };
  CHECK(relative_error(attended, reals<f16>(random, {2, 70, 4}), reals<f16>(random, {2, 70, 4}),
                       reals<f16>(random, {70})) < 5e-3);
  for (int64_t const groups : {1, 3}) {
    auto const convolved = [groups](auto const& images, auto const& filters) {
      Parameter const x{images.clone()}, w{filters.clone()};
      auto const y = conv2d(x, w, {.stride = {1, 2}, .padding = 1, .groups = groups});
      sum(y * y.detach()).backward();
      return cat({y.detach().flatten(), x.grad().flatten(), w.grad().flatten()});
    };
    CHECK(relative_error(convolved, reals<f16>(random, {2, 3, 6, 7}), reals<f16>(random, {6, 3 / groups, 3, 3})) <
          5e-3);
  }
}
