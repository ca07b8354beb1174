// Gradients through complex values.
#include "support/slopes.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("complex gradients follow PyTorch's convention") {
  using namespace std::complex_literals;
  Parameter z{tensor<c128>({3.0 + 4i, 0i})};
  sum(abs(z)).backward();
  CHECK(holds(view_as_real(z.grad()), {0.6, 0.8, 0, 0}, 1e-15));
  z.zero_grad();
  sum(real(z * 2i)).backward();
  CHECK(holds(view_as_real(z.grad()), {0, -2, 0, -2}));
  Sgd{{z}, {.lr = 0.5}}.step();
  CHECK(holds(view_as_real(z.detach()), {3, 5, 0, 1}));
  CHECK(throws<GradError>([&] { sum(z).backward(); }, {"complex128", "real loss"}));
}

TEST_CASE("each op on complex values has its gradient") {
  Generator generator{5};
  Tensor<c128> const z = randn<c128>({3, 4}, generator), other = randn<c128>({4}, generator);
  std::complex<double> const c{0.3, -1.2};
  CHECK_SLOPE(z, (x * other - c / x) * square(x) + reciprocal(x));
  CHECK_SLOPE(z, exp(x) + log(x) + sqrt(x) * rsqrt(x + 3) + pow(x, c) + pow(other, x));
  CHECK_SLOPE(z, sin(x) + cos(x) + tan(x) + sinh(x) + cosh(x) + tanh(x) + sigmoid(x));
  CHECK_SLOPE(z, abs(x) + angle(x) * 2 + real(x) * 3 + imag(x) * 4 + conj(x) * c);
  CHECK_SLOPE(z, polar(real(x), imag(x)) + make_complex(imag(x), real(x)));
  CHECK_SLOPE(z, view_as_complex(view_as_real(x) * view_as_real(other)));
  CHECK_SLOPE(z, prod(x, 0) + mean(cumprod(x, 1), 0) + var(x, 0) + stddev(x, 0));
  CHECK_SLOPE(z, vector_norm(x, 0) + vector_norm(x, 0, {.ord = 1}) + vector_norm(x, 0, {.ord = 3}));
  CHECK_SLOPE(z, addmm(x[0][0], x, x.t(), {.beta = c, .alpha = c}) + cov(x));
  CHECK_SLOPE(z, fused([&](auto v) { return polar(abs(v * c), imag(v)) * conj(v); }, x));
  // The user's backward is in PyTorch's convention.
  CHECK_SLOPE(z, custom_function([](auto const& v) { return v * v; },
                                 [](auto const& grad, auto const& v) { return grad * conj(v) * 2; }, x));
  Tensor<f64> const reals = real(z);
  CHECK_SLOPE(reals, abs(exp(x * c) + x.template to<c128>()));
}
