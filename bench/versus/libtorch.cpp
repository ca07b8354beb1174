// libtorch, with a fused op where it has one, and otherwise in-place ops that spare it temporaries.
#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>

#include "versus/implementations.hpp"

namespace bench {
namespace {

at::Tensor borrow(Input const& input, at::ScalarType dtype = at::kFloat) {
  return at::from_blob(input.data<void>(), input.sizes(), dtype);
}

using Shape = std::vector<std::int64_t>;

template <Results Mode> Trial trial(Shape const& sizes, auto const& fill) {
  return filling_trial<Mode>([sizes] { return at::empty(sizes); }, fill,
                             [](at::Tensor const& result) {
                               return std::vector<float>(result.data_ptr<float>(),
                                                         result.data_ptr<float>() + result.numel());
                             });
}

template <Results Mode> Trial chain(Inputs const& in) {
  return trial<Mode>(in[0].sizes(), [a = borrow(in[0]), b = borrow(in[1]), c = borrow(in[2]), d = borrow(in[3])](
                                        at::Tensor& out) { at::mul_out(out, a, b).add_(c, 2).sub_(d); });
}

template <Results Mode> Trial gelu_formula(Inputs const& in) {
  return trial<Mode>(in[0].sizes(), [x = borrow(in[0])](at::Tensor& out) { at::gelu_out(out, x, "tanh"); });
}

template <Results Mode> Trial exponential(Inputs const& in) {
  return trial<Mode>(in[0].sizes(), [x = borrow(in[0])](at::Tensor& out) { at::exp_out(out, x); });
}

template <Results Mode> Trial normalize_image(Inputs const& in) {
  return trial<Mode>(in[0].sizes(), [image = borrow(in[0], at::kByte), mean = borrow(in[1]), scale = borrow(in[2])](
                                        at::Tensor& out) { out.copy_(image).sub_(mean).div_(scale); });
}

// The squares are libtorch's large result here.
template <Results Mode> Trial squared_distance(Inputs const& in) {
  at::Tensor const kept = Mode == Results::reused ? at::empty(in[0].sizes()) : at::Tensor{};
  return trial<Mode>({}, [a = borrow(in[0]), b = borrow(in[1]), kept](at::Tensor& out) {
    at::Tensor squares = kept.defined() ? kept : at::empty_like(a);
    at::sum_out(out, at::mse_loss_out(squares, a, b, at::Reduction::None), {0, 1});
  });
}

template <Results Mode> Trial column_sum(Inputs const& in) {
  return trial<Mode>({in[0].size(1)}, [a = borrow(in[0])](at::Tensor& out) { at::sum_out(out, a, 0); });
}

template <Results Mode> Trial add_transposed(Inputs const& in) {
  return trial<Mode>(in[0].sizes(), [a = borrow(in[0]), b = borrow(in[1])](at::Tensor& out) {
    at::add_out(out, a, b.transpose(0, 1));
  });
}

template <Results Mode> Trial row_softmax(Inputs const& in) {
  return trial<Mode>(in[0].sizes(), [x = borrow(in[0])](at::Tensor& out) { at::_softmax_out(out, x, 1, false); });
}

template <Results Mode> Trial matrix_product(Inputs const& in) {
  return trial<Mode>({in[0].size(0), in[1].size(1)},
                     [a = borrow(in[0]), b = borrow(in[1])](at::Tensor& out) { at::mm_out(out, a, b); });
}

// What `cdist` does, without its copies and its root.
template <Results Mode> Trial pairwise_distance(Inputs const& in) {
  return trial<Mode>(
      {in[0].size(0), in[1].size(0)}, [p = borrow(in[0]).squeeze(1), c = borrow(in[1])](at::Tensor& out) {
        at::addmm_out(out, c.square().sum(1), p, c.t(), 1, -2).add_(at::linalg_vector_norm(p, 2, 1, true).square_());
      });
}

template <Results Mode> Implementation implementation() {
  return {"libtorch",
          {{"chain", chain<Mode>},
           {"gelu_formula", gelu_formula<Mode>},
           {"exp", exponential<Mode>},
           {"normalize", normalize_image<Mode>},
           {"squared_distance", squared_distance<Mode>},
           {"column_sum", column_sum<Mode>},
           {"add_transposed", add_transposed<Mode>},
           {"softmax", row_softmax<Mode>},
           {"matmul", matrix_product<Mode>},
           {"pairwise_distance", pairwise_distance<Mode>}}};
}

}  // namespace

Implementation libtorch_implementation(Results results) {
  static c10::InferenceMode const without_autograd;
  at::set_num_threads(thread_count);
  return results == Results::fresh ? implementation<Results::fresh>() : implementation<Results::reused>();
}

}  // namespace bench
