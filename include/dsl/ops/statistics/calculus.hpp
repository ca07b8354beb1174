// Differences, slopes, integrals and interpolation of sampled functions.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../arrange/join.hpp"
#include "../order/searching.hpp"

namespace tenet::detail {

struct TrapezoidOptions {
  double dx = 1;
  int64_t dim = -1;
};

inline namespace TENET_TARGET {

/// Each element along a dim but the last, and the one `distance` places after it.
template <class T> std::pair<T, T> neighbours(T const& x, int64_t dim, int64_t distance = 1) {
  int64_t const size = x.size(dim), length = larger(size - distance, 0);
  return {x.narrow(dim, 0, length), x.narrow(dim, size - length, length)};
}

struct Diff : Composed<Diff> {
  static constexpr std::string_view name = "diff";
  static constexpr Signature signature = Signature{}.with_dims_at(2);

  template <class T> T compose(T x, int64_t order, int64_t dim) const {
    dim = existing_dim(name, dim, x.dim());
    if (order < 0) fail<ValueError>(name, {"the order must not be negative, but is ", order});
    if (order == 0) return x.clone();
    for (order = smaller(order, x.size(dim)); order > 0; --order) {
      auto const [before, after] = neighbours(x, dim);
      if constexpr (T::dtype() == boolean) x = after != before;
      else x = after - before;
    }
    return x;
  }
};

struct Slope : Composed<Slope> {
  static constexpr std::string_view name = "gradient";
  static constexpr Signature signature =
      Signature{.domain = domain::numeric, .lift = Lift::to_floating}.with_dims_at(2);
  template <class X, class... Rest> using Shaped = Known<shape_of<X>>;

  template <class T> T compose(T const& y, double spacing, int64_t dim) const {
    dim = existing_dim(name, dim, y.dim());
    if (y.size(dim) < 2) fail<ShapeError>(name, {"dim ", dim, " of shape ", y.sizes(), " has fewer than two samples"});
    auto const over = [&](T const& samples, int64_t steps) -> T {
      auto const [before, after] = neighbours(samples, dim, steps);
      return (after - before) / (spacing * static_cast<double>(steps));
    };
    return cat({over(y.narrow(dim, 0, 2), 1), over(y, 2), over(y.narrow(dim, -2, 2), 1)}, dim);
  }
};

/// It is Wide if it has points, which may be large integers beside floating samples.
template <bool Wide> struct Trapezoid : Composed<Trapezoid<Wide>> {
  static constexpr std::string_view name = "trapezoid";
  static constexpr bool is_wide = Wide;
  static constexpr Signature signature =
      Signature{.domain = domain::numeric, .lift = Lift::to_floating, .promotes = true}.with_dims_at(2);

  template <class T> T compose(T const& y, TrapezoidOptions options) const {
    int64_t const dim = existing_dim(name, options.dim, y.dim()), size = y.size(dim);
    if (size < 2) return sum(y.narrow(dim, 0, 0), dim);
    return (sum(y.narrow(dim, 1, size - 2), dim) + (y.select(dim, 0) * 0.5 + y.select(dim, -1) * 0.5)) * options.dx;
  }

  template <class T> T compose(T const& y, T const& x, int64_t given) const {
    int64_t const dim = existing_dim(name, given, y.dim()), from_end = dim - y.dim();
    T const points = x.dim() == 1 ? x.reshape(replaced(Sizes(y.dim(), 1), dim, x.numel())) : x;
    if (points.dim() < -from_end || points.size(from_end) != y.size(dim))
      fail<ShapeError>(name, {"points of shape ", x.sizes(), " do not fit dim ", dim, " of shape ", y.sizes()});
    auto const [before, after] = neighbours(y, dim);
    auto const [left, right] = neighbours(points, from_end);
    return sum((before + after) * (right - left), from_end) / 2;
  }
};

struct Interp : Composed<Interp> {
  static constexpr std::string_view name = "interp";
  static constexpr bool is_wide = true;
  static constexpr Signature signature{.domain = domain::real_numeric, .lift = Lift::to_floating, .promotes = true};
  template <class X, class... Rest> using Shaped = Known<shape_of<X>>;

  template <class T> T compose(double x, T const& points, T const& values) const {
    return compose(T{points.new_full({}, x)}, points, values);
  }

  template <class T> T compose(T const& x, T const& points, T const& values) const {
    if (points.dim() != 1 || points.sizes() != values.sizes() || points.numel() == 0)
      fail<ShapeError>(
          name, {"the shapes ", points.sizes(), " and ", values.sizes(), " are not vectors of one length above 0"});
    if (auto const [before, after] = neighbours(plain(points), 0); !all(before <= after).item())
      fail<ValueError>(name, {"the points must not fall, nor be NaN; sort them first"});
    T const at = x.flatten();
    auto const next = searchsorted(plain(points), plain(at), {.right = true});
    // Outside the points both neighbours are the nearer end, and so they are beside a point at minus infinity.
    auto left = clamp(next - 1, 0).eval(), right = clamp(next, std::nullopt, points.numel() - 1).eval();
    if (std::isinf(plain(points).item(0))) {
      auto const is_endless = isinf(plain(points)[left]).eval();
      left = where(is_endless & isfinite(plain(at)), right, left);
      right = where(is_endless, left, right);
    }
    T const start = points[left], width = points[right] - start;
    T const share = where((left == right) & ~isnan(plain(at)), 0, at - start) / where(left == right, 1, width);
    T const nearer = values[left], further = values[right], between = lerp(nearer, further, share);
    // A sample is its own value, whatever its neighbour is, and so is all that lies between two equal infinities.
    auto const is_level = (plain(share) == 0) | ((plain(nearer) == plain(further)) & ~isnan(plain(share)));
    return T{where(isnan(plain(between)) & is_level, nearer, between)}.reshape(x.sizes());
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The differences between neighbours along a dim, taken n times.
template <detail::TensorArg X> [[nodiscard]] auto diff(X const& x, std::int64_t n = 1, std::int64_t dim = -1) {
  return detail::dispatch(detail::Diff{}, x, n, dim);
}
/// The slope along a dim of evenly spaced samples: by central differences, and one-sided ones at the ends.
template <detail::TensorArg X> [[nodiscard]] auto gradient(X const& y, double spacing, std::int64_t dim) {
  return detail::dispatch(detail::Slope{}, y, spacing, dim);
}
/// The integral of samples along a dim by the trapezoidal rule, at the points x or at even steps.
template <detail::TensorArg Y, detail::TensorArg X>
[[nodiscard]] auto trapezoid(Y const& y, X const& x, std::int64_t dim = -1) {
  return detail::dispatch(detail::Trapezoid<true>{}, y, x, dim);
}
template <detail::TensorArg Y> [[nodiscard]] auto trapezoid(Y const& y, detail::TrapezoidOptions options = {}) {
  return detail::dispatch(detail::Trapezoid<false>{}, y, options);
}
/// At each x, the broken line through the given points and values, which stays level beyond them.
template <detail::TensorOrReal X, detail::TensorArg P, detail::TensorArg V>
[[nodiscard]] auto interp(X const& x, P const& points, V const& values) {
  return detail::dispatch(detail::Interp{}, x, points, values);
}

TENET_USES_UP(diff)
TENET_USES_UP(gradient)
TENET_USES_UP(trapezoid)
TENET_USES_UP(interp)

TENET_REFUSES_FRACTION(diff)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {
template <class Self> struct SampleMembers {
  TENET_MEMBER(diff)
};
}  // namespace tenet::detail::base
