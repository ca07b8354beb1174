// Ops that choose among their operands.
#pragma once
#include "pointwise.hpp"

namespace tenet {

/// What `nan_to_num` puts in; the infinities default to the dtype's extremes.
struct NanToNumOptions {
  double nan = 0;
  std::optional<double> posinf{}, neginf{};
};

}  // namespace tenet

namespace tenet::detail::inline TENET_TARGET {

struct Maximum : Pointwise<Maximum> {
  static constexpr std::string_view name = "maximum";
  static constexpr Signature signature = pointwise(domain::real);
  static constexpr Use use = Use::selects;
  template <class V> TENET_LANE static V apply(V a, V b) { return greatest(a, b); }
  // Equal operands share the gradient.
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, V a, V b) {
    return blend(a < b, V{0}, blend(a == b, grad * 0.5, grad));
  }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V a, V b) {
    return derivative(Wrt<0>{}, grad, b, a);
  }
};

struct Minimum : Pointwise<Minimum> {
  static constexpr std::string_view name = "minimum";
  static constexpr Signature signature = pointwise(domain::real);
  static constexpr Use use = Use::selects;
  template <class V> TENET_LANE static V apply(V a, V b) { return least(a, b); }
  template <class V> TENET_LANE static V derivative(auto operand, V grad, V a, V b) {
    return Maximum::derivative(operand, grad, b, a);
  }
};

struct Fmax : Pointwise<Fmax> {
  static constexpr std::string_view name = "fmax";
  static constexpr Signature signature = pointwise(domain::real);
  static constexpr Use use = Use::selects;
  template <class V> TENET_LANE static V apply(V a, V b) { return blend((a > b) | is_nan(b), a, b); }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, V a, V b) {
    return blend((a >= b) | is_nan(b), grad, V{0});
  }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V a, V b) {
    return blend((a >= b) | is_nan(b), V{0}, grad);
  }
};

struct Fmin : Pointwise<Fmin> {
  static constexpr std::string_view name = "fmin";
  static constexpr Signature signature = pointwise(domain::real);
  static constexpr Use use = Use::selects;
  template <class V> TENET_LANE static V apply(V a, V b) { return blend((a < b) | is_nan(b), a, b); }
  template <class V> TENET_LANE static V derivative(auto operand, V grad, V a, V b) {
    return Fmax::derivative(operand, grad, -a, -b);
  }
};

struct Clamp : Pointwise<Clamp> {
  static constexpr std::string_view name = "clamp";
  static constexpr Signature signature = pointwise(domain::real);
  static constexpr Use use = Use::selects;
  template <class V> TENET_LANE static V apply(V x, V low, V high) { return least(greatest(x, low), high); }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, V x, V low, V high) {
    return blend((x >= low) & (x <= high), grad, V{0});
  }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V x, V low, V high) {
    return blend((x < low) & (low < high), grad, V{0});
  }
  template <class V> TENET_LANE static V derivative(Wrt<2>, V grad, V x, V low, V high) {
    return blend((x > high) | (high < low), grad, V{0});
  }
};

/// `clamp` with one bound. Unlike in `maximum` and `minimum`, an x on the bound keeps the whole gradient.
template <bool Below> struct ClampOneSide : Pointwise<ClampOneSide<Below>> {
  static constexpr std::string_view name = "clamp";
  static constexpr Signature signature = pointwise(domain::real);
  static constexpr Use use = Use::selects;
  template <class V> TENET_LANE static V apply(V x, V bound) { return Below ? greatest(x, bound) : least(x, bound); }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, V x, V bound) {
    return blend(Below ? x >= bound : x <= bound, grad, V{0});
  }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, V x, V bound) {
    return blend(Below ? x < bound : x > bound, grad, V{0});
  }
};

struct Where : Pointwise<Where> {
  static constexpr std::string_view name = "where";
  static constexpr Signature signature{.promotes = true, .takes = Takes::expressions, .roles = {Role::mask}};
  static constexpr Use use = Use::selects;
  template <class V> TENET_LANE static V apply(lane::Mask<V::lanes> mask, V yes, V no) { return blend(mask, yes, no); }
  template <class V> TENET_LANE static V derivative(Wrt<1>, V grad, lane::Mask<V::lanes> mask, Unused, Unused) {
    return blend(mask, grad, V{0});
  }
  template <class V> TENET_LANE static V derivative(Wrt<2>, V grad, lane::Mask<V::lanes> mask, Unused, Unused) {
    return blend(mask, V{0}, grad);
  }
};

struct MaskedFill : Pointwise<MaskedFill> {
  static constexpr std::string_view name = "masked_fill";
  static constexpr Signature signature{.takes = Takes::expressions, .roles = {Role::value, Role::mask, Role::stored}};
  static constexpr Use use = Use::selects;

  constexpr void prepare(auto /*dtype*/, auto const& /*x*/, auto const& /*mask*/, auto const& value) {
    if constexpr (requires { value.leaves; })
      if (Sizes const sizes = sizes_of(value.leaves); !sizes.empty())
        fail<ShapeError>(name, {"the value must be 0-d, not of shape ", sizes, "; use where()"});
  }
  template <class V> TENET_LANE static V apply(V x, lane::Mask<V::lanes> mask, V value) {
    return blend(mask, value, x);
  }
  template <class V> TENET_LANE static V derivative(Wrt<0>, V grad, Unused, lane::Mask<V::lanes> mask, Unused) {
    return blend(mask, V{0}, grad);
  }
  template <class V> TENET_LANE static V derivative(Wrt<2>, V grad, Unused, lane::Mask<V::lanes> mask, Unused) {
    return blend(mask, grad, V{0});
  }
};

struct NanToNum : Pointwise<NanToNum> {
  static constexpr std::string_view name = "nan_to_num";
  static constexpr Signature signature = pointwise(domain::real);
  static constexpr bool keeps_zero = true, minds_dtype = true;
  double nan, posinf, neginf;
  bool has_posinf, has_neginf;

  template <ScalarType S> constexpr void prepare(DtypeTag<S> /*dtype*/, auto const& /*x*/) {
    constexpr double largest = info(S).largest;
    if (!has_posinf) posinf = largest;
    if (!has_neginf) neginf = -largest;
  }
  template <class V> TENET_LANE V apply(V x) const {
    if constexpr (lane::Floating<V>)
      return blend(is_nan(x), V{nan}, blend(is_infinite(x), blend(x > 0, V{posinf}, V{neginf}), x));
    else return x;
  }
  template <class V> TENET_LANE static V derivative(V grad, V x) {
    return blend(is_nan(x) | is_infinite(x), V{0}, grad);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The greater of two; NaN wins.
TENET_BINARY(maximum, Maximum)
/// The lesser of two; NaN wins.
TENET_BINARY(minimum, Minimum)
/// The greater of two; NaN loses.
TENET_BINARY(fmax, Fmax)
/// The lesser of two; NaN loses.
TENET_BINARY(fmin, Fmin)
/// `yes` where the mask is true, else `no`.
template <detail::TensorArg M, detail::OperandArg A, detail::OperandArg B>
[[nodiscard]] constexpr auto where(M&& mask, A&& yes, B&& no) {
  return detail::dispatch(detail::Where{}, TENET_FORWARD(mask), TENET_FORWARD(yes), TENET_FORWARD(no));
}
template <detail::TensorArg M> auto where(M&& /*mask*/) { return detail::refused<detail::Fault::where_alone, M>(); }
/// x, with `value` where the mask is true.
template <detail::TensorArg X, detail::TensorArg M, detail::OperandArg V>
[[nodiscard]] constexpr auto masked_fill(X&& x, M&& mask, V&& value) {
  return detail::dispatch(detail::MaskedFill{}, TENET_FORWARD(x), TENET_FORWARD(mask), TENET_FORWARD(value));
}
/// Limits each element to [low, high]; one of the bounds may be `std::nullopt`.
template <detail::TensorArg X, detail::OperandArg Low, detail::OperandArg High>
[[nodiscard]] constexpr auto clamp(X&& x, Low&& low, High&& high) {
  return detail::dispatch(detail::Clamp{}, TENET_FORWARD(x), TENET_FORWARD(low), TENET_FORWARD(high));
}
template <detail::TensorArg X, detail::OperandArg Low>
[[nodiscard]] constexpr auto clamp(X&& x, Low&& low, std::nullopt_t /*high*/ = std::nullopt) {
  return detail::dispatch(detail::ClampOneSide<true>{}, TENET_FORWARD(x), TENET_FORWARD(low));
}
template <detail::TensorArg X, detail::OperandArg High>
[[nodiscard]] constexpr auto clamp(X&& x, std::nullopt_t /*low*/, High&& high) {
  return detail::dispatch(detail::ClampOneSide<false>{}, TENET_FORWARD(x), TENET_FORWARD(high));
}
/// Replaces NaN and the infinities with finite values.
template <detail::TensorArg X> [[nodiscard]] constexpr auto nan_to_num(X&& x, NanToNumOptions const& with = {}) {
  return detail::dispatch(detail::NanToNum{{},
                                           with.nan,
                                           with.posinf.value_or(0),
                                           with.neginf.value_or(0),
                                           with.posinf.has_value(),
                                           with.neginf.has_value()},
                          TENET_FORWARD(x));
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet {
using tenet_functions::fmax, tenet_functions::fmin;
}  // namespace tenet

namespace tenet::detail::base {

template <class Self> struct SelectionMembers {
  TENET_MEMBER(maximum)
  TENET_MEMBER(minimum)
  TENET_MEMBER(fmax)
  TENET_MEMBER(fmin)
  TENET_MEMBER(masked_fill)
  TENET_MEMBER(clamp)
  TENET_MEMBER(nan_to_num)
  TENET_BRACED_MEMBER(nan_to_num, NanToNumOptions const&)
};

}  // namespace tenet::detail::base
