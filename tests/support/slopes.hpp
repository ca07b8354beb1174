// Gradients of real and complex functions, against central differences.
#pragma once
#include <catch2/catch_test_macros.hpp>
#include <tenet/autograd.hpp>

#include "support/tensors.hpp"

namespace test {

template <tenet::ScalarType S> using Recorded = tenet::Variable<tenet::Tensor<S>>;

/// By PyTorch's convention a loss changes by real(conj(grad) * dz). One random direction tests all elements at once.
template <tenet::ScalarType S>
Verdict has_right_slope(tenet::Tensor<S> const& at, std::function<Recorded<S>(Recorded<S> const&)> const& f) {
  using namespace tenet;
  constexpr double step = 1e-6;
  Generator generator{11};
  Parameter const x{at.clone()};
  Recorded<S> const y = f(x);
  Tensor<S> const weights = randn<S>(y.sizes(), generator), direction = randn<S>(at.sizes(), generator);
  y.backward(weights);
  auto const inner = [](Tensor<S> const& a, Tensor<S> const& b) { return sum(real(conj(a) * b)).item(); };
  auto const loss_at = [&](double distance) { return inner(weights, f(at + direction * distance).detach()); };
  double const expected = (loss_at(step) - loss_at(-step)) / (2 * step), found = inner(x.grad(), direction);
  if (std::abs(found - expected) <= 1e-6 * (1 + std::abs(expected))) return {};
  return {"the slope is " + std::to_string(found) + ", not " + std::to_string(expected)};
}

}  // namespace test

/// Checks the gradient of an expression of `x`, whose value is converted to the dtype of `at`.
#define CHECK_SLOPE(at, ...)                                               \
  CHECK(test::has_right_slope<std::remove_cvref_t<decltype(at)>::dtype()>( \
      at, [&]<class V>(V const& x) -> V { return (__VA_ARGS__).template to<V::dtype()>(); }))
