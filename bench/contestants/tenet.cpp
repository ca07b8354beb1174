// tenet, written as a user would write it.
#include <tenet/nn.hpp>
#include <tenet/tenet.hpp>

#include "contestants/contestants.hpp"
#include "contestants/tenet_trial.hpp"

namespace bench {
namespace {

using namespace tenet;

Trial chain(Inputs const& in) {
  return tenet_trial(
      [a = borrow(in[0]), b = borrow(in[1]), c = borrow(in[2]), d = borrow(in[3])] { return a * b + c * 2 - d; });
}

Trial gelu_formula(Inputs const& in) {
  return tenet_trial([x = borrow(in[0])] { return 0.5 * x * (1 + tanh(0.7978846 * (x + 0.044715 * x * x * x))); });
}

Trial exponential(Inputs const& in) {
  return tenet_trial([x = borrow(in[0])] { return exp(x); });
}

Trial normalize_image(Inputs const& in) {
  return tenet_trial([image = borrow<std::uint8_t>(in[0]), mean = borrow(in[1]), scale = borrow(in[2])] {
    return (image - mean) / scale;
  });
}

Trial squared_distance(Inputs const& in) {
  return tenet_trial([a = borrow(in[0]), b = borrow(in[1])] { return sum(square(a - b)); });
}

Trial column_sum(Inputs const& in) {
  return tenet_trial([a = borrow(in[0])] { return sum(a, 0); });
}

Trial add_transposed(Inputs const& in) {
  return tenet_trial([a = borrow(in[0]), b = borrow(in[1])] { return a + b.transpose(0, 1); });
}

Trial row_softmax(Inputs const& in) {
  return tenet_trial([x = borrow(in[0])] { return softmax(x, 1); });
}

Trial matrix_product(Inputs const& in) {
  return tenet_trial([a = borrow(in[0]), b = borrow(in[1])] { return matmul(a, b); });
}

Trial pairwise_distance(Inputs const& in) {
  return tenet_trial([p = borrow(in[0]), c = borrow(in[1])] { return sum(square(p - c), -1); });
}

}  // namespace

Contestant tenet_contestant() {
  return {"tenet",
          {{"chain", chain},
           {"gelu_formula", gelu_formula},
           {"exp", exponential},
           {"normalize", normalize_image},
           {"squared_distance", squared_distance},
           {"column_sum", column_sum},
           {"add_transposed", add_transposed},
           {"softmax", row_softmax},
           {"matmul", matrix_product},
           {"pairwise_distance", pairwise_distance}}};
}

}  // namespace bench
