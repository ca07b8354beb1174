// Masks, complex numbers, histograms and particles.
#include "harness.hpp"

namespace programs {
namespace {

T azimint_hist(T signal, T radius, int rings) {
  return histogram(radius, rings, signal).hist / histogram(radius, rings).hist;
}

T arc_distance(T a, T b, T c, T d) {
  T h = square(sin((c - a) / 2)) + cos(a) * cos(c) * square(sin((d - b) / 2));
  return 2 * atan2(sqrt(h), sqrt(1 - h));
}

auto mandelbrot1(T xs, T ys, int limit) {
  Z c = xs + ys(_, newaxis) * 1i;
  Z z = zeros_like(c);
  I age = zeros<i64>(c.sizes());
  for (Int n = 0; n < limit; ++n) {
    Tensor live = abs(z) < 2;
    age[live] = n;
    z[live] = square(z[live]) + c[live];
  }
  age[age == limit - 1] = 0;
  return std::tuple{z, age};
}

auto gaps(T r) {
  T x = r(":, :1"_s), y = r(":, 1:2"_s), z = r(":, 2:3"_s);
  return std::tuple<T, T, T>{x.t() - x, y.t() - y, z.t() - z};
}
T pull(T r, T m, double G, double soft) {
  auto [x, y, z] = gaps(r);
  T w = square(x) + square(y) + square(z) + soft * soft;
  w[w > 0] = pow(w[w > 0], -1.5);
  return cat({matmul(G * (x * w), m), matmul(G * (y * w), m), matmul(G * (z * w), m)}, 1);
}
auto energies(T r, T v, T m, double G) {
  auto [x, y, z] = gaps(r);
  T w = sqrt(square(x) + square(y) + square(z));
  w[w > 0] = 1 / w[w > 0];
  return std::tuple{0.5 * sum(m * square(v)).item(), G * sum(triu(-(m * m.t()) * w, 1)).item()};
}
auto nbody(int steps, T m, T r, T v, double dt, double G, double soft) {
  v -= (m * v).mean(0) / m.mean();
  T a = pull(r, m, G, soft), kinetic = empty<f64>({steps + 1}), potential = empty<f64>({steps + 1});
  std::tie(kinetic(0), potential(0)) = energies(r, v, m, G);
  for (Int t = 1; t <= steps; ++t) {
    v += a * dt / 2;
    r += v * dt;
    a = pull(r, m, G, soft);
    v += a * dt / 2;
    std::tie(kinetic(t), potential(t)) = energies(r, v, m, G);
  }
  return std::tuple{kinetic, potential};
}

}  // namespace

void race_science() {
  RACE(azimint_hist, noise({400000}, 1), noise({400000}, 2), 1000);
  RACE(arc_distance, noise({100000}, 1), noise({100000}, 2), noise({100000}, 3), noise({100000}, 4));
  RACE(mandelbrot1, T(arange<f64>(125) / 62 - 1.75), T(arange<f64>(125) / 62 - 1), 60);
  RACE(nbody, 40, noise({25, 1}, 1), noise({25, 3}, 2), noise({25, 3}, 3), 0.005, 1.0, 0.1);
}

}  // namespace programs
