// Networks, spelt out in array operations as a NumPy user has to; images are [batch, height, width, channel].
#include "harness.hpp"

namespace programs {
namespace {

F softmax(F x) {
  F e = exp(x - x.amax(-1, keepdim));
  return e / e.sum(-1, keepdim);
}

F mlp(F x, F A, F a, F B, F b, F C, F c) {
  x = maximum(matmul(x, A) + a, 0);
  x = maximum(matmul(x, B) + b, 0);
  return softmax(matmul(x, C) + c);
}

F slide(F x, F w) {
  auto k = w.size(0);
  F y = empty({x.size(0), x.size(1) - k + 1, x.size(2) - k + 1, w.size(3)});
  for (Int i = 0; i < y.size(1); ++i)
    for (Int j = 0; j < y.size(2); ++j)
      y(_, i, j) = sum(x(_, Slice{i, i + k}, Slice{j, j + k}, _, newaxis) * w, {1, 2, 3});
  return y;
}
F conv2d(F x, F w, F bias) { return slide(x, w) + bias; }

}  // namespace

void race_learning() {
  RACE(softmax, noise32({16, 16, 128, 128}, 1));
  RACE(mlp, noise32({8, 3}, 1), noise32({3, 15000}, 2), noise32({15000}, 3), F(noise32({15000, 2000}, 4) / 32),
       noise32({2000}, 5), F(noise32({2000, 2000}, 6) / 8), noise32({2000}, 7));
  RACE(conv2d, noise32({8, 32, 32, 3}, 1), noise32({2, 2, 3, 16}, 2), noise32({16}, 3));
}

}  // namespace programs
