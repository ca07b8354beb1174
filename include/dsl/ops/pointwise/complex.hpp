// The parts of complex numbers.
#pragma once
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct RealPart : Pointwise<RealPart, Yields::real> {
  static constexpr std::string_view name = "real";
  static constexpr Linearity linearity = Linearity::in_all;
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
  static constexpr Linearity linearity = Linearity::in_all;
  static constexpr Signature signature = pointwise(domain::complex);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static auto apply(V x) { return x.im; }
  template <class V> TENET_LANE static V derivative(V grad, Unused) {
    if constexpr (lane::ComplexValued<V>) return {0, -grad.re};
    else return 0;
  }
};

struct Conj : Pointwise<Conj> {
  static constexpr std::string_view name = "conj";
  static constexpr Linearity linearity = Linearity::in_all;
  static constexpr Signature signature = pointwise(domain::any);
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static V apply(V x) {
    if constexpr (lane::ComplexValued<V>) return {x.re, -x.im};
    else return x;
  }
  template <class V> TENET_LANE static V derivative(V grad, Unused) { return apply(grad); }
};

struct Angle : Pointwise<Angle, Yields::real> {
  static constexpr std::string_view name = "angle";
  static constexpr Signature signature = pointwise(domain::any, Lift::to_floating);
  static constexpr Effort effort = Effort::function;
  static constexpr bool keeps_zero = true;
  template <class V> TENET_LANE static auto apply(V x) {
    if constexpr (lane::ComplexValued<V>) return atan2(x.im, x.re);
    else return blend(is_nan(x), x, blend(x < 0, V{3.14159265358979323846}, V{0}));
  }
  template <class V>
    requires(!lane::ComplexValued<V>)
  TENET_LANE static V derivative(V /*grad*/, Unused) {
    return 0;
  }
  template <class V> TENET_LANE static lane::Complex<V> derivative(lane::Complex<V> grad, lane::Complex<V> x) {
    return blend(x == 0, x, lane::Complex<V>{0, -grad.re} / x);
  }
};

/// The derivatives of the ops that make complex numbers get their real operands as complex ones.
struct MakeComplex : Pointwise<MakeComplex, Yields::complex> {
  static constexpr std::string_view name = "make_complex";
  static constexpr Linearity linearity = Linearity::in_all;
  static constexpr Signature signature = pointwise(domain::floating);
  template <class V> TENET_LANE static lane::Complex<V> apply(V re, V im) { return {re, im}; }
  static PassedOn derivative(Wrt<0>, Unused, Unused, Unused);
  template <class Z> TENET_LANE static Z derivative(Wrt<1>, Z grad, Unused, Unused) {
    if constexpr (lane::ComplexValued<Z>) return {-grad.im, grad.re};
    else return 0;
  }
};

struct Polar : Pointwise<Polar, Yields::complex> {
  static constexpr std::string_view name = "polar";
  static constexpr Signature signature = pointwise(domain::floating);
  static constexpr Effort effort = Effort::function;
  template <class V> TENET_LANE static lane::Complex<V> apply(V length, V angle) { return lane::polar(length, angle); }
  template <class Z> TENET_LANE static Z derivative(Wrt<0>, Z grad, Unused, Z angle) {
    return grad * exp(MakeComplex::derivative(Wrt<1>{}, angle, 0, 0));
  }
  template <class Z> TENET_LANE static Z derivative(Wrt<1>, Z grad, Unused, Unused, Z y) {
    return MakeComplex::derivative(Wrt<1>{}, grad * y, 0, 0);
  }
};

/// In PyTorch a part is a view. Here it is an expression or a copy, so a write to it must not pass unnoticed.
template <class Op, class X> TENET_INLINE constexpr auto read_only_part(X&& x) {
  auto part = dispatch(Op{}, TENET_FORWARD(x));
  if constexpr (Stored<decltype(part)> && !SparseKind<decltype(part)>) Access::stored(part).make_read_only();
  return part;
}

/// A typed tensor's conjugate, computed; a real one is its own.
template <class X> X conjugated(X const& x) {
  if constexpr (X::is_complex()) return Conj{}(x);
  else return x;
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The real part.
TENET_OF_ONE(real, (), detail::read_only_part<detail::RealPart>(TENET_FORWARD(x)))
/// The imaginary part.
TENET_OF_ONE(imag, (), detail::read_only_part<detail::ImagPart>(TENET_FORWARD(x)))
/// The complex conjugate.
TENET_UNARY(conj, Conj)
/// The argument in radians: pi for a negative real number.
TENET_UNARY(angle, Angle)
/// The complex numbers with real parts a and imaginary parts b.
TENET_BINARY(make_complex, MakeComplex)
/// The complex numbers with lengths a and arguments b.
TENET_BINARY(polar, Polar)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet {
using tenet_functions::conj, tenet_functions::imag, tenet_functions::real;
}  // namespace tenet

namespace tenet::detail::base {

template <class Self> struct ComplexMembers {
  TENET_UNARY_MEMBER(real)
  TENET_UNARY_MEMBER(imag)
  TENET_UNARY_MEMBER(conj)
  TENET_UNARY_MEMBER(angle)
};

}  // namespace tenet::detail::base
