#define XTENSOR_USE_XSIMD
#include <iostream>
#include <xtensor/containers/xarray.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/io/xio.hpp>

using Array = xt::xarray<float>;

int main() {  // NOLINT(bugprone-exception-escape)
  Array const a = xt::ones<float>({3, 4}), b = xt::ones<float>({4});
#if defined(TWENTY)
#include "twenty.inc"
#else
  std::cout << xt::sum(xt::exp(a + b), {1}) << '\n';
#endif
}
