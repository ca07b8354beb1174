// Each function's Jacobian, derived by hand and by `jacobian`.
#include <cmath>

#include "ops/fixed/tenet_items.hpp"
#include "overheads/overheads.hpp"

namespace bench {
namespace {

using namespace tenet;

template <int N> Race race(std::string const& name, auto by_hand, auto function) {
  auto const entry = [](auto f) -> Entry {
    return [f](Inputs const& in) {
      return one_by_one([f](Fixed<f64, N> const& x) { return std::tuple{f(x)}; },
                        TenetItems::items_of<double, Operand<N>>(in[0]));
    };
  };
  return {
      "jacobian_" + name,
      {{{few_items, N}, Fill::positive_floats}},
      {{"by hand", entry(by_hand)}, {"jacobian", entry([function](auto const& x) { return jacobian(function, x); })}}};
}

Race range_and_bearing() {
  return race<4>(
      "range_and_bearing",
      [](auto const& s) {
        double const x = s(0), y = s(1), inverse = 1 / std::sqrt(x * x + y * y), squared = inverse * inverse;
        return Fixed<f64, 2, 4>{{x * inverse, y * inverse, 0, 0}, {-y * squared, x * squared, 0, 0}};
      },
      [](auto const& s) { return stack<0>(hypot(s[0], s[1]), atan2(s[1], s[0])); });
}

Race pinhole() {
  return race<3>(
      "pinhole",
      [](auto const& p) {
        double const inverse = 1 / p(2), scale = 500 * inverse;
        return Fixed<f64, 2, 3>{{scale, 0, -p(0) * scale * inverse}, {0, scale, -p(1) * scale * inverse}};
      },
      [](auto const& p) { return 500 * narrow<0, 0, 2>(p) / p[2] + 320; });
}

Race spherical() {
  return race<3>(
      "spherical",
      [](auto const& p) {
        double const r = p(0), st = std::sin(p(1)), ct = std::cos(p(1)), sp = std::sin(p(2)), cp = std::cos(p(2));
        return Fixed<f64, 3, 3>{
            {st * cp, r * ct * cp, -r * st * sp}, {st * sp, r * ct * sp, r * st * cp}, {ct, -r * st, 0}};
      },
      [](auto const& p) { return p[0] * stack<0>(sin(p[1]) * cos(p[2]), sin(p[1]) * sin(p[2]), cos(p[1])); });
}

Race damped_wave() {
  static constexpr double t = 0.7;
  return race<4>(
      "damped_wave",
      [](auto const& p) {
        double const decay = std::exp(-p(1) * t), angle = p(2) * t + p(3), sine = decay * std::sin(angle),
                     cosine = p(0) * decay * std::cos(angle);
        return Fixed<f64, 4>{sine, -t * p(0) * sine, t * cosine, cosine};
      },
      [](auto const& p) { return p[0] * exp(-p[1] * t) * sin(p[2] * t + p[3]); });
}

}  // namespace

std::vector<Race> jacobian_overheads() { return {range_and_bearing(), pinhole(), spherical(), damped_wave()}; }

}  // namespace bench
