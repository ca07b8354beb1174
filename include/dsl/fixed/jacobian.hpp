// Forward derivatives: a function is called once, on Duals that carry a tangent for each input.
#pragma once
#include "compound.hpp"
#include "fixed.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

template <auto... A, auto... B> Shape<A..., B...> followed_by(Shape<A...>, Shape<B...>);

template <class X>
concept Differentiated = SmallKind<X> && (X::dtype() == f32 || X::dtype() == f64);

template <class Tag, class X> TENET_INLINE constexpr auto seeded(X const& x) {
  using D = Dual<CellOf<X>, count_of<shape_of<X>>, Tag>;
  return tabulate<X::dtype(), shape_of<X>>([&](int i) TENET_INLINE_LAMBDA {
    D input{cell<CellOf<X>>(x, i)};
    input.tangents[i] = 1;
    input.live = D::bit(i);
    return input;
  });
}

template <class F, class X> using SeededResult = Bare<decltype(std::declval<F const&>()(seeded<F>(std::declval<X>())))>;

}  // namespace tenet::detail::inline TENET_TARGET::fixed

namespace tenet {

/// What `value_and_jacobian` gives.
template <class Value, class Jacobian> struct ValueAndJacobian {
  Value value;
  Jacobian jacobian;
};

namespace tenet_functions::inline TENET_TARGET {

/// f(x) and its derivatives, whose dims are those of f(x) and then those of x; f must take its argument as `auto`.
template <class F, detail::TensorArg X>
[[nodiscard, gnu::flatten]] TENET_INLINE constexpr auto value_and_jacobian(F const& f, X const& x) {
  using namespace detail::fixed;
  using Refused = ValueAndJacobian<detail::Dependent<F, detail::Poison>, detail::Poison>;
  if constexpr (!Differentiated<X>) {
    detail::refuse<detail::Fault::jacobian_types, X>();
    return Refused{};
  } else if constexpr (!Differentiated<SeededResult<F, X>>) {
    using Y = SeededResult<F, X>;
    detail::refuse<detail::PoisonKind<Y> ? detail::Fault::none : detail::Fault::jacobian_types, Y>();
    return Refused{};
  } else {
    using Y = SeededResult<F, X>;
    constexpr int inputs = count_of<detail::shape_of<X>>;
    using Slopes = decltype(followed_by(detail::shape_of<Y>{}, detail::shape_of<X>{}));
    Y const y = f(seeded<F>(x));
    auto const value = tabulate<Y::dtype(), detail::shape_of<Y>>(
        [&](int i) TENET_INLINE_LAMBDA { return part<F>(cell<CellOf<Y>>(y, i), value_part); });
    auto const slopes = tabulate<Y::dtype(), Slopes>(
        [&](int i) TENET_INLINE_LAMBDA { return part<F>(cell<CellOf<Y>>(y, i / inputs), i % inputs); });
    return ValueAndJacobian<detail::Bare<decltype(value)>, detail::Bare<decltype(slopes)>>{value, slopes};
  }
}

/// Those derivatives alone.
template <class F, detail::TensorArg X> [[nodiscard]] TENET_INLINE constexpr auto jacobian(F const& f, X const& x) {
  return value_and_jacobian(f, x).jacobian;
}

/// The second derivatives, whose dims are those of f(x) and then twice those of x.
template <class F, detail::TensorArg X> [[nodiscard]] TENET_INLINE constexpr auto hessian(F const& f, X const& x) {
  return jacobian([&f](auto const& at) { return jacobian(f, at); }, x);
}

}  // namespace tenet_functions::inline TENET_TARGET
}  // namespace tenet
