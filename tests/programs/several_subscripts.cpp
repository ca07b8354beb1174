// Under C++23, brackets take several subscripts.
#include <tenet/tenet.hpp>

#include "../api/check.hpp"

using namespace tenet;
using namespace tenet::indexing;

int main() {  // NOLINT(bugprone-exception-escape)
  Tensor<f32> const m = arange<f32>(6).reshape({2, 3});
#ifdef __cpp_multidimensional_subscript
  m[1, 2] = 9;
  m[_, 0] += m[0, "1:"_s];
#endif
  CHECK((holds(m, {1, 1, 2, 5, 4, 9})));  // NOLINT(concurrency-mt-unsafe)
}
