// What TENET_STRICT_PROMOTION refuses, in the manner of rejected.cpp.
#define TENET_STRICT_PROMOTION
#include <tenet/tenet.hpp>

using namespace tenet;

void mistakes(Tensor<f64> x, Tensor<f32> y) {
#if CASE == 1
  auto r = x * (arange(3) * 0.1);  // refused: tenet: two floating dtypes meet
#elif CASE == 2
  x += sum(y);  // refused: tenet: two floating dtypes meet
#elif CASE == 3
  x[0] = y;  // refused: tenet: two floating dtypes meet
#endif
}
