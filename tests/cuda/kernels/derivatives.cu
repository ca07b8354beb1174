// Forward mode, second derivatives and checkpoints.
#include <tenet/derivatives.hpp>

#include "agreement.hpp"

using namespace tenet;
using namespace test;

namespace {

struct Cube {
  __host__ __device__ auto operator()(auto x) const { return x * x * x; }
};
struct CubeSlope {
  __host__ __device__ auto operator()(auto x, auto /*y*/) const { return 3 * x * x; }
};

struct Loss {
  template <class X> auto operator()(X const& x) const {
    X u = checkpoint(custom_pointwise(Cube{}, CubeSlope{}), x);
    u[0] += tanh(u[1] * x[2]);
    return sum(log_softmax(matmul(u, x.t()), 1));
  }
};

}  // namespace

TEST_CASE("tangents and second derivatives agree with the CPU's") {
  RandomSource random{67};
  auto const derivatives = [](auto const& x, auto const& v) {
    return (hvp(Loss{}, x, v) + std::get<1>(jvp(Loss{}, x, v))).eval();
  };
  CHECK(nearly_agree(1e-9, derivatives, reals<f64>(random, {3, 5}), reals<f64>(random, {3, 5})));
}

TEST_CASE("whole Jacobians and Hessians agree with the CPU's") {
  RandomSource random{68};
  auto const derivatives = [](auto const& x) {
    auto const places = x.template new_tensor<i64>({0, 1, 2});
    auto const wave = [&](auto const& at) { return where(places % 2 == 0, sin(at), at) * at[0]; };
    auto const height = [&](auto const& at) { return sum(wave(at)); };
    return (jacobian(wave, x) + hessian(height, x) + std::get<1>(vjp(wave, x, x))).eval();
  };
  CHECK(nearly_agree(1e-9, derivatives, reals<f64>(random, {3})));
}
