// Compiled to PTX, which expect_wide_accesses.cmake reads.
#include <tenet/cuda.hpp>

using namespace tenet;

Tensor<f32, CUDA> chain(Tensor<f32, CUDA> const& a, Tensor<f32, CUDA> const& b) { return a * b + a * 2 - b; }
Tensor<f16, CUDA> activation(Tensor<f16, CUDA> const& x) { return x * tanh(x); }
Tensor<f32, CUDA> distance(Tensor<f32, CUDA> const& a, Tensor<f32, CUDA> const& b) { return sum(square(a - b)); }
Tensor<f32, CUDA> weights(Tensor<f32, CUDA> const& x) { return softmax(x, -1); }
