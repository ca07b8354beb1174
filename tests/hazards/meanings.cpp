// Programs that compile, and could do something else than they say.
#include <tenet/any.hpp>

#include "support/tensors.hpp"

namespace mine::own {
inline int gelu(tenet::Tensor<tenet::f32> const& /*x*/) { return 1; }
inline int flip(tenet::Tensor<tenet::f32> const& /*x*/) { return 1; }

inline int calls(tenet::Tensor<tenet::f32> x) { return gelu(x) + gelu(x * 2) + gelu(x[0]) + flip(x) + flip(-x); }
}  // namespace mine::own

using namespace tenet;
using namespace test;

namespace mine::beside {
using tenet::softplus;
inline int softplus(tenet::Tensor<tenet::f32> const& /*x*/) { return 1; }
}  // namespace mine::beside

TEST_CASE("a user's own function is not displaced") {
  tenet::Tensor<tenet::f32> x = ones({2});
  CHECK(mine::own::calls(x) == 5);
  CHECK(mine::beside::softplus(x) + mine::beside::softplus(x[0]) == 2);
}

TEST_CASE("empty makes a tensor beside std::empty") {
  using std::empty, tenet::empty;
  CHECK(empty({2, 3}).sizes() == Sizes{2, 3});
}

TEST_CASE("an erased tensor refuses a chained comparison, and a write to a part") {
  AnyTensor const x = tensor<f32>({-1, 0.5, 2});
  CHECK(throws<ValueError>([&] { (void)((0 < x) < 1); }, {"(a < x) & (x < b)"}));
  AnyTensor const mask = 0 < x;
  CHECK(sum(mask < 1).item<int>() == 1);
  CHECK(throws<ValueError>([] { imag(AnyTensor{zeros<c64>({1})}) += 1; }, {"imag()"}));
}
