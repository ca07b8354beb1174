#pragma once
#include <catch2/catch_test_macros.hpp>
#include <tenet/derivatives.hpp>

namespace test {

using Reals = tenet::Tensor<tenet::f64>;

inline bool near(Reals const& actual, Reals const& expected) {
  return actual.sizes() == expected.sizes() && tenet::allclose(actual, expected, {.rtol = 1e-11, .atol = 1e-12});
}

inline Reals reals(std::initializer_list<double> values) { return tenet::tensor<tenet::f64>(std::vector(values)); }

}  // namespace test
