// libtorch, with a fused op where it has one, and otherwise in-place ops that spare it temporaries.
#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>

#include "contestants/contestants.hpp"

namespace bench {
namespace {

at::Tensor borrow(Input const& input, at::ScalarType dtype = at::kFloat) {
  return at::from_blob(input.data<void>(), input.sizes(), dtype);
}

template <class Compute> Trial trial(Compute const& compute) {
  return make_trial(compute, [](at::Tensor const& result) {
    at::Tensor const dense = result.contiguous();
    return std::vector<float>(dense.data_ptr<float>(), dense.data_ptr<float>() + dense.numel());
  });
}

Trial chain(Inputs const& in) {
  return trial([a = borrow(in[0]), b = borrow(in[1]), c = borrow(in[2]), d = borrow(in[3])] {
    return (a * b).add_(c, 2).sub_(d);
  });
}

Trial gelu_formula(Inputs const& in) {
  return trial([x = borrow(in[0])] { return at::gelu(x, "tanh"); });
}

Trial exponential(Inputs const& in) {
  return trial([x = borrow(in[0])] { return at::exp(x); });
}

Trial normalize_image(Inputs const& in) {
  return trial([image = borrow(in[0], at::kByte), mean = borrow(in[1]), scale = borrow(in[2])] {
    return image.to(at::kFloat).sub_(mean).div_(scale);
  });
}

Trial squared_distance(Inputs const& in) {
  return trial([a = borrow(in[0]), b = borrow(in[1])] { return at::mse_loss(a, b, at::Reduction::Sum); });
}

Trial column_sum(Inputs const& in) {
  return trial([a = borrow(in[0])] { return a.sum(0); });
}

Trial add_transposed(Inputs const& in) {
  return trial([a = borrow(in[0]), b = borrow(in[1])] { return a + b.transpose(0, 1); });
}

Trial row_softmax(Inputs const& in) {
  return trial([x = borrow(in[0])] { return at::softmax(x, 1); });
}

Trial matrix_product(Inputs const& in) {
  return trial([a = borrow(in[0]), b = borrow(in[1])] { return at::matmul(a, b); });
}

Trial pairwise_distance(Inputs const& in) {
  return trial([p = borrow(in[0]), c = borrow(in[1])] { return at::cdist(p.squeeze(1), c).square_(); });
}

}  // namespace

Contestant libtorch_contestant() {
  static c10::InferenceMode const without_autograd;
  at::set_num_threads(thread_count);
  return {"libtorch",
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
