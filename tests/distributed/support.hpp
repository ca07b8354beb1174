// Every process runs every test, in the same order.
#pragma once
#include <tenet/distributed.hpp>

#include "support/tensors.hpp"

namespace test {

/// The same on every process.
template <tenet::ScalarType S = tenet::f64> tenet::Tensor<S> seeded(tenet::Sizes const& sizes, int seed = 0) {
  tenet::Generator generator{static_cast<std::uint64_t>(seed)};
  return tenet::randn<S>(sizes, generator);
}

inline bool are_close(tenet::Tensor<tenet::f64> const& a, tenet::Tensor<tenet::f64> const& b,
                      double tolerance = 1e-12) {
  return a.sizes() == b.sizes() && tenet::allclose(a, b, {.rtol = tolerance, .atol = tolerance, .equal_nan = true});
}

/// Whether a Sharded is this tensor, in its dtype, its sizes and its values.
template <class Base, class X>
bool gathers_to(tenet::Sharded<Base> const& found, X const& expected, double tolerance = 1e-12) {
  using tenet::f64;
  return are_close(found.full_tensor().template to<f64>(), expected.template to<f64>(), tolerance) &&
         found.dtype() == expected.dtype() && found.sizes() == expected.sizes();
}

}  // namespace test

/// Checks that an expression of `x` gives the same for a Sharded as for the whole tensor.
#define CHECK_AS_WHOLE(sharded, ...)                                 \
  CHECK([&](auto const& f) {                                         \
    return test::gathers_to(f(sharded), f((sharded).full_tensor())); \
  }([&](auto const& x) { return __VA_ARGS__; }))

#define CHECK_NEEDS_GATHER(...) CHECK(test::throws<tenet::ShapeError>([&] { (void)(__VA_ARGS__); }, {"full_tensor()"}))
