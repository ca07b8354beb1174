// The parts of complex numbers.
#pragma once
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct RealPart : Pointwise<RealPart, Yields::real> {
  static constexpr std::string_view name = "real";
  static constexpr Signature signature = pointwise(domain::any);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static auto apply(V x) {
    if constexpr (lane::ComplexValued<V>) return x.re;
    else return x;
  }
  static PassedOn derivative(Unused, Unused);
};

struct ImagPart : Pointwise<ImagPart, Yields::real> {
  static constexpr std::string_view name = "imag";
  static constexpr int differentiable_results = 0;
  static constexpr Signature signature = pointwise(domain::complex);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static auto apply(V x) { return x.im; }
};

struct Conj : Pointwise<Conj> {
  static constexpr std::string_view name = "conj";
  static constexpr Signature signature = pointwise(domain::any);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) {
    if constexpr (lane::ComplexValued<V>) return {x.re, -x.im};
    else return x;
  }
  static PassedOn derivative(Unused, Unused);
};

struct Angle : Pointwise<Angle, Yields::real> {
  static constexpr std::string_view name = "angle";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static auto apply(V x) {
    if constexpr (lane::ComplexValued<V>) return atan2(x.im, x.re);
    else return blend(is_nan(x), x, blend(x < 0, V{3.14159265358979323846}, V{0}));
  }
  template <class V> TENET_LANE static V derivative(V /*grad*/, Unused) { return 0; }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::inline TENET_TARGET {

/// The real part.
TENET_UNARY(real, RealPart)
/// The imaginary part.
TENET_UNARY(imag, ImagPart)
/// The complex conjugate.
TENET_UNARY(conj, Conj)
/// The argument in radians: pi for a negative real number.
TENET_UNARY(angle, Angle)

}  // namespace tenet::inline TENET_TARGET

namespace tenet::detail::base {

template <class Self> struct ComplexMembers {
  TENET_UNARY_MEMBER(real)
  TENET_UNARY_MEMBER(imag)
  TENET_UNARY_MEMBER(conj)
  TENET_UNARY_MEMBER(angle)
};

}  // namespace tenet::detail::base
