// Incompressible flow on a square grid of spacing h. w, c and e pick the columns to the west, in the centre and to the
// east.
#include "harness.hpp"

namespace programs {
namespace {

void source(T b, T u, T v, auto w, auto c, auto e, double h, double dt) {
  T ux = (u("1:-1"_s, e) - u("1:-1"_s, w)) / (2 * h);
  T vy = (v("2:"_s, c) - v(":-2"_s, c)) / (2 * h);
  b("1:-1"_s, c) = (ux + vy) / dt - square(ux) - square(vy) -
                   2 * (u("2:"_s, c) - u(":-2"_s, c)) / (2 * h) * (v("1:-1"_s, e) - v("1:-1"_s, w)) / (2 * h);
}
void relax(T p, T old, T b, auto w, auto c, auto e, double h) {
  p("1:-1"_s, c) =
      ((old("1:-1"_s, e) + old("1:-1"_s, w)) * (h * h) + (old("2:"_s, c) + old(":-2"_s, c)) * (h * h)) / (4 * h * h) -
      h * h / 4 * b("1:-1"_s, c);
}
auto carried(T f, T u, T v, auto w, auto c, auto e, double h, double dt, double nu) {
  T mid = f("1:-1"_s, c);
  return mid - u("1:-1"_s, c) * dt / h * (mid - f("1:-1"_s, w)) - v("1:-1"_s, c) * dt / h * (mid - f(":-2"_s, c)) +
         nu * (dt / (h * h) * (f("1:-1"_s, e) - 2 * mid + f("1:-1"_s, w)) +
               dt / (h * h) * (f("2:"_s, c) - 2 * mid + f(":-2"_s, c)));
}
void advance(T u, T v, T u0, T v0, T p, auto w, auto c, auto e, double h, double dt, double nu, double force) {
  u("1:-1"_s, c) =
      carried(u0, u0, v0, w, c, e, h, dt, nu) - dt / (2 * h) * (p("1:-1"_s, e) - p("1:-1"_s, w)) + force * dt;
  v("1:-1"_s, c) = carried(v0, u0, v0, w, c, e, h, dt, nu) - dt / (2 * h) * (p("2:"_s, c) - p(":-2"_s, c));
}
auto cavity_flow(int steps, T u, T v, T p, int sweeps, double h, double dt, double nu) {
  Slice const w{0, -2}, c{1, -1}, e{2};
  T b = zeros_like(p);
  for (Int t = 0; t < steps; ++t) {
    source(b, u, v, w, c, e, h, dt);
    for (Int s = 0; s < sweeps; ++s) {
      relax(p, p.clone(), b, w, c, e, h);
      p(_, -1) = p(_, -2);
      p[0] = p[1];
      p(_, 0) = p(_, 1);
      p[-1] = 0;
    }
    advance(u, v, u.clone(), v.clone(), p, w, c, e, h, dt, nu, 0);
    for (T const& f : {u, v}) {
      f[0] = 0;
      f[-1] = 0;
      f(_, 0) = 0;
      f(_, -1) = 0;
    }
    u[-1] = 1;
  }
  return std::tuple{u, v, p};
}

}  // namespace

void race_flows() {
  RACE(cavity_flow, 25, zeros<f64>({61, 61}), zeros<f64>({61, 61}), zeros<f64>({61, 61}), 5, 1.0 / 30, 0.001, 0.1);
}

}  // namespace programs
