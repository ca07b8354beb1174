// What the tests of Fixed share. It brings no backend, as a user's file may not.
#pragma once
#include <catch2/catch_test_macros.hpp>
#include <tenet/fixed.hpp>

#include "support/random_source.hpp"

namespace test {

template <tenet::ScalarType S, int... Extents>
auto random_fixed(RandomSource& random, double low = -2, double high = 2) {
  tenet::Fixed<S, Extents...> x;
  for (auto& element : x.elements()) element = static_cast<tenet::element_t<S>>(random.real(low, high));
  return x;
}

/// The largest difference, or infinity if some element is NaN.
template <class A, class B> double distance(A const& a, B const& b) {
  static_assert(std::is_same_v<typename A::shape_type, typename B::shape_type>);
  double largest = 0;
  for (int i = 0; i < A::numel(); ++i) {
    double const difference = std::abs(static_cast<double>(a.data()[i]) - static_cast<double>(b.data()[i]));
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
  }
  return largest;
}

template <class X> double largest(X const& x) { return distance(x, X{}); }

}  // namespace test
