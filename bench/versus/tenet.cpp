// tenet, written as a user would write it.
#include <tenet/nn.hpp>
#include <tenet/tenet.hpp>

#include "harness/tenet_trial.hpp"
#include "versus/implementations.hpp"

namespace bench {
namespace {

using namespace tenet;

// Only expressions are told where to write. Any other result gets the memory that the one before gave back.
template <Results Mode> Trial pointwise(auto const& expression) {
  if constexpr (Mode == Results::fresh) return tenet_trial(expression);
  else
    return filling_trial<Mode>([=] { return expression().eval(); },
                               [=](Tensor<f32>& result) { result.copy_(expression()); }, values_of);
}

template <Results Mode> Trial chain(Inputs const& in) {
  return pointwise<Mode>(
      [a = borrow(in[0]), b = borrow(in[1]), c = borrow(in[2]), d = borrow(in[3])] { return a * b + c * 2 - d; });
}

template <Results Mode> Trial gelu_formula(Inputs const& in) {
  return pointwise<Mode>([x = borrow(in[0])] { return 0.5 * x * (1 + tanh(0.7978846 * (x + 0.044715 * x * x * x))); });
}

template <Results Mode> Trial exponential(Inputs const& in) {
  return pointwise<Mode>([x = borrow(in[0])] { return exp(x); });
}

template <Results Mode> Trial normalize_image(Inputs const& in) {
  return pointwise<Mode>([image = borrow<std::uint8_t>(in[0]), mean = borrow(in[1]), scale = borrow(in[2])] {
    return (image - mean) / scale;
  });
}

Trial squared_distance(Inputs const& in) {
  return tenet_trial([a = borrow(in[0]), b = borrow(in[1])] { return sum(square(a - b)); });
}

Trial column_sum(Inputs const& in) {
  return tenet_trial([a = borrow(in[0])] { return sum(a, 0); });
}

template <Results Mode> Trial add_transposed(Inputs const& in) {
  return pointwise<Mode>([a = borrow(in[0]), b = borrow(in[1])] { return a + b.transpose(0, 1); });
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

template <Results Mode> Implementation implementation() {
  return {"tenet",
          {{"chain", chain<Mode>},
           {"gelu_formula", gelu_formula<Mode>},
           {"exp", exponential<Mode>},
           {"normalize", normalize_image<Mode>},
           {"squared_distance", squared_distance},
           {"column_sum", column_sum},
           {"add_transposed", add_transposed<Mode>},
           {"softmax", row_softmax},
           {"matmul", matrix_product},
           {"pairwise_distance", pairwise_distance}}};
}

}  // namespace

Implementation tenet_implementation(Results results) {
  return results == Results::fresh ? implementation<Results::fresh>() : implementation<Results::reused>();
}

}  // namespace bench
