// The programs whose compile times `run` compares. xtensor.cpp has the same in xtensor.
#include <iostream>
#ifdef ERASED
#include <tenet/any.hpp>
using Array = tenet::AnyTensor;
#else
#include <tenet/tenet.hpp>
using Array = tenet::Tensor<tenet::f32>;
#endif

using namespace tenet;

int main() {  // NOLINT(bugprone-exception-escape)
  Array const a = ones({3, 4}), b = ones({4});
#if defined(TWENTY)
#include "twenty.inc"
#elif defined(ADD_MULTIPLY_SUM)
  std::cout << sum((a + b) * a) << '\n';
#else
  std::cout << sum(exp(a + b), 1) << '\n';
#endif
}
