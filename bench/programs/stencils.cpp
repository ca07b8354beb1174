// Stencils and sweeps over grids.
#include "harness.hpp"

namespace programs {
namespace {

void smooth_plane(T to, T A) {
  to("1:-1, 1:-1"_s) =
      0.2 * (A(":-2, 1:-1"_s) + A("1:-1, :-2"_s) + A("1:-1, 1:-1"_s) + A("1:-1, 2:"_s) + A("2:, 1:-1"_s));
}
T jacobi_2d(int steps, T A, T B) {
  for (Int t = 0; t < steps; ++t) {
    smooth_plane(B, A);
    smooth_plane(A, B);
  }
  return A;
}

auto fdtd_2d(T X, T Y, T H, T source) {
  for (Int t = 0; t < source.size(0); ++t) {
    Y[0] = source(t);
    Y("1:"_s) -= 0.5 * (H("1:"_s) - H(":-1"_s));
    X(":, 1:"_s) -= 0.5 * (H(":, 1:"_s) - H(":, :-1"_s));
    H(":-1, :-1"_s) -= 0.7 * (X(":-1, 1:"_s) - X(":-1, :-1"_s) + Y("1:, :-1"_s) - Y(":-1, :-1"_s));
  }
  return std::tuple{X, Y, H};
}

void implicit_sweep(T to, T A, T p, T q, double own, double other) {
  auto n = A.size(0);
  to("1:-1, 0"_s) = 1;
  to("1:-1, -1"_s) = 1;
  p("1:-1, 0"_s) = 0;
  q("1:-1, 0"_s) = 1;
  for (Int j = 1; j < n - 1; ++j) {
    p("1:-1"_s, j) = own / (1 + 2 * own - own * p("1:-1"_s, j - 1));
    q("1:-1"_s, j) =
        (other * A(":-2"_s, j) + (1 - 2 * other) * A("1:-1"_s, j) + other * A("2:"_s, j) + own * q("1:-1"_s, j - 1)) /
        (1 + 2 * own - own * p("1:-1"_s, j - 1));
  }
  for (Int j = n - 2; j > 0; --j) to("1:-1"_s, j) = p("1:-1"_s, j) * to("1:-1"_s, j + 1) + q("1:-1"_s, j);
}
T adi(int steps, T u) {
  T v = zeros_like(u), p = zeros_like(u), q = zeros_like(u);
  double rate = static_cast<double>(u.numel()) / steps;
  for (Int t = 0; t < steps; ++t) {
    implicit_sweep(v.t(), u.t(), p, q, rate, rate / 2);
    implicit_sweep(u, v, p, q, rate / 2, rate);
  }
  return u;
}

T hdiff(T u, T out, T rate) {
  T lap = 4 * u("1:-1, 1:-1"_s) - (u("2:, 1:-1"_s) + u(":-2, 1:-1"_s) + u("1:-1, 2:"_s) + u("1:-1, :-2"_s));
  T dx = lap("1:, 1:-1"_s) - lap(":-1, 1:-1"_s);
  T fx = where(dx * (u("2:-1, 2:-2"_s) - u("1:-2, 2:-2"_s)) > 0, 0, dx);
  T dy = lap("1:-1, 1:"_s) - lap("1:-1, :-1"_s);
  T fy = where(dy * (u("2:-2, 2:-1"_s) - u("2:-2, 1:-2"_s)) > 0, 0, dy);
  out.copy_(u("2:-2, 2:-2"_s) - rate * (fx("1:"_s) - fx(":-1"_s) + fy(":, 1:"_s) - fy(":, :-1"_s)));
  return out;
}

}  // namespace

void race_stencils() {
  RACE(jacobi_2d, 49, noise({150, 150}, 1), noise({150, 150}, 2));
  RACE(fdtd_2d, noise({200, 220}, 1), noise({200, 220}, 2), noise({200, 220}, 3), noise({20}, 4));
  RACE(adi, 5, noise({100, 100}, 1));
  RACE(hdiff, noise({68, 68, 60}, 1), noise({64, 64, 60}, 2), noise({64, 64, 60}, 3));
}

}  // namespace programs
