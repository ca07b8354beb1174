// Programs that compile, and could do something else than they say.
#include <tenet/any.hpp>

#include "support/tensors.hpp"

namespace {

using Floats = tenet::Tensor<tenet::f32>;

namespace own {
int gelu(Floats const& /*x*/) { return 1; }
int flip(Floats const& /*x*/) { return 1; }

int calls(Floats x) { return gelu(x) + gelu(x * 2) + gelu(x[0]) + flip(x) + flip(-x); }
}  // namespace own

}  // namespace

using namespace tenet;
using namespace test;

namespace {

namespace beside {
using tenet::softplus;
int softplus(Floats const& /*x*/) { return 1; }
}  // namespace beside

}  // namespace

TEST_CASE("a user's own function is not displaced") {
  Floats x = ones({2});
  CHECK(own::calls(x) == 5);
  CHECK(beside::softplus(x) + beside::softplus(x[0]) == 2);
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
