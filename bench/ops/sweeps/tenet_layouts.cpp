#include <tenet/nn.hpp>

#include "harness/tenet_trial.hpp"
#include "ops/sweeps/layouts.hpp"

namespace bench {
namespace {

using namespace tenet;

struct Tenet {
  template <Dtype D> static auto load(Input const& input) {
    constexpr ScalarType dtype = std::array{u8, i32, i64, f16, bf16, f32, f64, c64}[static_cast<std::size_t>(D)];
    return borrow<std::conditional_t<(D < Dtype::f16), std::uint8_t, float>>(input).template to<dtype>().eval();
  }
  static IndexTensor indices(Input const& input, std::int64_t bound) { return indices_below(input, bound); }

  static Trial trial(auto const& compute) {
    return make_trial([compute] { return compute().eval(); },
                      [](auto const& result) { return result.template to<f32>().to_vector(); });
  }

  static auto values(auto const& found) { return found.values; }
  static auto cat(Tensor<f32> const& a, Tensor<f32> const& b, int dim) { return tenet::cat({a, b}, dim); }
  static auto conv2d(Tensor<f32> const& x, Tensor<f32> const& weight, int stride, int padding) {
    return tenet::conv2d(x, weight, {.stride = stride, .padding = padding});
  }
  static auto causal_attention(Tensor<f32> const& query, Tensor<f32> const& key, Tensor<f32> const& value) {
    return scaled_dot_product_attention(query, key, value, {.is_causal = true});
  }
};

}  // namespace

std::vector<Case> tenet_layouts() { return Sweep<Tenet>{}.rows; }

}  // namespace bench
