#pragma once
#include <tenet/autograd.hpp>

#include "support/tensors.hpp"

namespace test {

using Double = tenet::Tensor<tenet::f64>;

/// Compares backward with central differences, for a function of one tensor that is weighted at random and summed.
inline Verdict matches_differences(Double const& at,
                                   std::function<tenet::Variable<Double>(tenet::Variable<Double> const&)> const& f) {
  constexpr double step = 1e-6;
  tenet::Parameter const x{at.clone()};
  auto const y = f(x);
  tenet::Generator generator{7};
  Double const weights = tenet::randn<tenet::f64>(y.sizes(), generator);
  y.backward(weights);

  Values slopes;
  for (int64_t i = 0; i < at.numel(); ++i) {
    auto const moved_by = [&](double distance) {
      Double const moved = at.clone();
      moved.data()[i] += distance;
      return tenet::sum(f(moved).detach() * weights).item();
    };
    slopes.push_back((moved_by(step) - moved_by(-step)) / (2 * step));
  }
  return holds(x.grad(), slopes, 1e-6);
}

}  // namespace test
