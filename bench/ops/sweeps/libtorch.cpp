#include <ATen/ATen.h>
#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>

#include "ops/science/rows.hpp"
#include "ops/sweeps/gradients_and_sparse.hpp"
#include "ops/sweeps/layouts.hpp"

namespace bench {
namespace {

at::Tensor borrow(Input const& input, at::ScalarType dtype = at::kFloat) {
  return at::from_blob(input.data<void>(), input.sizes(), dtype);
}

struct Libtorch {
  static at::Tensor load(Input const& input) { return borrow(input); }
  template <Dtype D> static at::Tensor load(Input const& input) {
    constexpr std::array dtypes{at::kByte,     at::kInt,   at::kLong,   at::kHalf,
                                at::kBFloat16, at::kFloat, at::kDouble, at::kComplexFloat};
    return borrow(input, D < Dtype::f16 ? at::kByte : at::kFloat).to(dtypes[static_cast<std::size_t>(D)]);
  }
  static at::Tensor indices(Input const& input, std::int64_t bound) {
    return (borrow(input).abs().to(at::kDouble) / 2 * (bound - 1)).to(at::kLong);
  }

  static Trial trial(auto const& compute) {
    return make_trial(compute, [](at::Tensor const& result) {
      at::Tensor const dense = at::real(result).to(at::kFloat).contiguous();
      return std::vector<float>(dense.data_ptr<float>(), dense.data_ptr<float>() + dense.numel());
    });
  }

  static at::Tensor values(auto const& found) { return std::get<0>(found); }
  static at::Tensor cat(at::Tensor const& a, at::Tensor const& b, int dim) { return at::cat({a, b}, dim); }
  static at::Tensor conv2d(at::Tensor const& x, at::Tensor const& weight, std::int64_t stride, std::int64_t padding) {
    return at::conv2d(x, weight, {}, stride, padding);
  }
  static at::Tensor causal_attention(at::Tensor const& query, at::Tensor const& key, at::Tensor const& value) {
    return at::scaled_dot_product_attention(query, key, value, {}, 0, true);
  }

  static Trial training_step(Inputs const& in) {
    c10::InferenceMode const recording{false};
    std::vector<at::Tensor> parameters;
    for (std::size_t at = 2; at < in.size(); ++at)
      parameters.push_back((borrow(in[at]) * weight_scale).requires_grad_());
    return trial([p = parameters, x = borrow(in[0]), labels = indices(in[1], 10)] {
      c10::InferenceMode const recording{false};
      for (at::Tensor const& each : p) each.mutable_grad().reset();
      at::cross_entropy_loss(at::linear(at::linear(x, p[0], p[1]).relu_(), p[2], p[3]), labels).backward();
      c10::NoGradGuard const off;
      for (at::Tensor const& each : p) each.sub_(each.grad(), learning_rate);
      return p[3].grad();
    });
  }

  static Trial gelu_gradient(Inputs const& in) {
    c10::InferenceMode const recording{false};
    return trial([x = borrow(in[0]).requires_grad_(), seed = borrow(in[1])] {
      c10::InferenceMode const recording{false};
      x.mutable_grad().reset();
      (0.5 * x * (1 + at::tanh(0.7978846 * (x + 0.044715 * x * x * x)))).backward(seed);
      return x.grad();
    });
  }

  static at::Tensor matrix(Inputs const& in, std::int64_t side) {
    return at::sparse_coo_tensor(indices(in[0], side), borrow(in[1]), {side, side});
  }

  static Trial coalesce(Inputs const& in, std::int64_t side) {
    return trial([s = matrix(in, side)] { return s.coalesce().values(); });
  }

  static Trial sparse_product(Inputs const& in, bool coalesced) {
    at::Tensor const given = matrix(in, in[2].size(0));
    return trial([s = coalesced ? given.coalesce() : given, dense = borrow(in[2])] { return at::mm(s, dense); });
  }
};

}  // namespace

std::vector<Case> libtorch_layouts() { return Sweep<Libtorch>{}.rows; }
std::vector<Case> libtorch_statistics() { return statistics_rows<Libtorch>(); }
std::vector<Case> libtorch_gradients_and_sparse() { return gradients_and_sparse<Libtorch>(); }

}  // namespace bench
