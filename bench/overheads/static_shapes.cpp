// What shapes in the types cost at run time. The tensors are small, so that any overhead shows.
#include <tenet/tenet.hpp>

#include "harness/tenet_trial.hpp"
#include "overheads/overheads.hpp"

namespace bench {
namespace {

using namespace tenet;

constexpr struct Batch : NamedDim {
} batch;

using Plain = Tensor<f32>;
template <auto... Extents> using Shaped = Tensor<f32, CPU, Shape<Extents...>>;

template <class X, class Weight, class Bias, class Result> Trial layer(Inputs const& in) {
  X const x = borrow(in[0]);
  Weight const weight = borrow(in[1]);
  Bias const bias = borrow(in[2]);
  return tenet_trial<Result>([x, weight, bias] { return relu(matmul(x, weight) + bias); });
}

template <class Operand> Trial chain(Inputs const& in) {
  Operand const a = borrow(in[0]), b = borrow(in[1]), c = borrow(in[2]), d = borrow(in[3]);
  return tenet_trial<Operand>([a, b, c, d] { return a * b + c * 2 - d; });
}

}  // namespace

std::vector<Race> static_shape_overheads() {
  InputSpec const x{{4, 64}}, weight{{64, 10}}, bias{{10}};
  return {
      {"shaped_layer_4x64x10",
       {x, weight, bias},
       {{"plain", layer<Plain, Plain, Plain, Plain>},
        {"Shape", layer<Shaped<batch, 64>, Shaped<64, 10>, Shaped<10>, Shaped<batch, 10>>}}},
      {"shaped_chain_4x64", {x, x, x, x}, {{"plain", chain<Plain>}, {"Shape", chain<Shaped<batch, 64>>}}},
  };
}

}  // namespace bench
