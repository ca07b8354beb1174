#include <tenet/autograd.hpp>
#include <tenet/sparse.hpp>

#include "harness/tenet_trial.hpp"
#include "ops/sweeps/gradients_and_sparse.hpp"

namespace bench {
namespace {

using namespace tenet;

struct Tenet {
  static Trial training_step(Inputs const& in) {
    auto const parameter = [&](std::size_t at) { return Parameter{borrow(in[at]) * weight_scale}; };
    Parameter const w1 = parameter(2), b1 = parameter(3), w2 = parameter(4), b2 = parameter(5);
    auto const optimizer = std::make_shared<Sgd>(std::vector{w1, b1, w2, b2}, SgdOptions{.lr = learning_rate});
    return tenet_trial([=, x = borrow(in[0]), labels = indices_below(in[1], 10)] {
      optimizer->zero_grad();
      cross_entropy(linear(relu(linear(x, w1, b1)), w2, b2), labels).backward();
      optimizer->step();
      return b2.grad();
    });
  }

  static Trial gelu_gradient(Inputs const& in) {
    return tenet_trial([input = Parameter{borrow(in[0])}, seed = borrow(in[1])] {
      input.zero_grad();
      fused([](auto x) { return 0.5 * x * (1 + tanh(0.7978846 * (x + 0.044715 * x * x * x))); }, input).backward(seed);
      return input.grad();
    });
  }

  static SparseTensor<f32> matrix(Inputs const& in, std::int64_t side) {
    return sparse_coo_tensor(indices_below(in[0], side), borrow(in[1]), {side, side});
  }

  static Trial coalesce(Inputs const& in, std::int64_t side) {
    return tenet_trial([s = matrix(in, side)] { return s.coalesce().values(); });
  }

  static Trial sparse_product(Inputs const& in, bool coalesced) {
    SparseTensor const given = matrix(in, in[2].size(0));
    return tenet_trial([s = coalesced ? given.coalesce() : given, dense = borrow(in[2])] { return matmul(s, dense); });
  }
};

}  // namespace

std::vector<Case> tenet_gradients_and_sparse() { return gradients_and_sparse<Tenet>(); }

}  // namespace bench
