// Mistakes with gradients and sparse tensors that must not compile, in the manner of rejected.cpp.
#include <tenet/autograd.hpp>
#include <tenet/modules.hpp>
#include <tenet/sparse.hpp>

using namespace tenet;

struct Model {
  Parameter<Tensor<f32>> weight{ones({2})};
  TENET_MODULE(weight)
};
struct Stack {
  Model first;
  std::vector<Model> others;
  TENET_MODULE(first)
};

void mistakes(TensorDict& state, Tensor<f32> f, Variable<Tensor<i32>> count, Parameter<Tensor<f32>> w,
              SparseTensor<f32> s) {
#if CASE == 1
  w = w - w.grad();  // refused: tenet: assigning to a Parameter .* -=
#elif CASE == 2
  f += w;  // refused: tenet: writing a Variable into a plain tensor
#elif CASE == 3
  count.requires_grad_();  // refused: tenet: only a tensor of a floating or complex dtype can require a gradient
#elif CASE == 4
  auto r = fused([](auto x) { return sum(x); }, w);  // refused: tenet: a function fused over Variables must be
#elif CASE == 5
  auto r = exp(s);  // refused: tenet: this operation has no sparse form.*to_dense
#elif CASE == 6
  SparseTensor r = s + 1;  // refused: tenet: this operation has no sparse form.*to_dense
#elif CASE == 7
  f = w;  // refused: tenet: .*would lose .* gradient.*detach
#elif CASE == 8
  Tensor<f32> r{w * 2};  // refused: tenet: .*would lose .* gradient.*detach
#elif CASE == 9
  auto r = nn::Linear<f32, CPU, 4, 8>{}(zeros(Shape<2, 5>{}));  // refused: tenet: the input's shape does not have the
#elif CASE == 10
  auto r = nn::LayerNorm<f64>{4}(f);  // refused: tenet: this operation needs operands of one dtype
#elif CASE == 11
  auto r = parameters(SgdOptions{});  // refused: tenet: a module lists only .*TENET_MODULE
#elif CASE == 12
  struct Own {  // refused: tenet: a copy of a module would share its weights
    Tensor<f32> inner;
    TENET_MODULE(inner)
  } original, copy = original;
#elif CASE == 13
  auto r = parameters(Stack{});  // refused: tenet: this module has a container of layers
#elif CASE == 14
  state.at("weight") = f;  // refused: tenet: this would write the elements of a dict
#endif
}
