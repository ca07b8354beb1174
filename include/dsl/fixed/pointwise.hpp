// Pointwise ops, conversions and stores on a Fixed, by each op's own body.
#pragma once
#include "../ops/pointwise/map.hpp"
#include "../ops/reduce/extremes.hpp"
#include "compound.hpp"
#include "fixed.hpp"
#include "packs.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

/// The dtype that an op runs in, and its result's shape. An op has a form on Fixed if a `compute` takes it.
template <ScalarType S, class Sh> struct Outcome {};

/// The cell of x that broadcasts to a place in shape Sh.
template <class V, class Sh, class X> TENET_INLINE constexpr V stretched(X const& x, int at) {
  if constexpr (count_of<shape_of<X>> == count_of<Sh>) return cell<V>(x, at);
  else if constexpr (count_of<shape_of<X>> == 1) return cell<V>(x, 0);
  else return cell<V>(x, Places<Stretched<>, shape_of<X>, Sh>::at(at));
}

/// An operand in the dtype that it joins an op in.
template <class Op, ScalarType S, Role R, class X> TENET_INLINE constexpr decltype(auto) operand_of(X const& x) {
  constexpr ScalarType J = Op::joining_dtype(S);
  if constexpr (!SmallKind<X>)
    return tabulate<J, Shape<>>([&](int) TENET_INLINE_LAMBDA { return Op::template number<S>(x).value; });
  else if constexpr (R != Role::mask && X::dtype() != S && compute_dtype(J) != J) return x.template to<J>();
  else return x;
}

template <class Op, std::size_t At> inline constexpr Role role_at = Op::signature.role(At);

template <ScalarType S, class Sh, class Op, std::size_t... At, class... X>
TENET_INLINE constexpr auto each_element(Op const& op, std::index_sequence<At...> /*places*/, X const&... x) {
  using V = CellFor<S, X...>;
  constexpr ScalarType R = Op::result_dtype(S);
  if constexpr (Op::is_arithmetic && static_rank<Sh> > 0 && pack_width<V>(2) > 1) {
    constexpr int length = extent_of<Sh, -1>;
    SmallOf<R, V, Sh> result{base::Unset{}};
    repeat<count_of<Sh> / length, pack_count<V>(length)>([&](int row) TENET_INLINE_LAMBDA {
      by_runs<V, length>([&](auto run) TENET_INLINE_LAMBDA {
        run.write(
            op.apply(run.read([&](int i) TENET_INLINE_LAMBDA { return stretched<V, Sh>(x, row * length + i); })...),
            [&](int i, V value) TENET_INLINE_LAMBDA { set_cell(result, row * length + i, value); });
      });
    });
    return result;
  } else {
    return tabulate<R, Sh, Op::is_arithmetic ? 1 : 8>([&](int i) TENET_INLINE_LAMBDA {
      if constexpr (Op::template may_fail<(void(At), S)...>)
        if (any_lane(op.fails(stretched<V, Sh>(x, i)...))) TENET_OR_TRAP(fail_division());
      return applied(op, stretched<std::conditional_t<role_at<Op, At> == Role::mask, Mask<V::lanes>, V>, Sh>(x, i)...);
    });
  }
}

template <class Op, ScalarType S, FixedShape Sh, class... X>
  requires Op::is_pointwise
TENET_INLINE constexpr auto compute(Op op, Outcome<S, Sh> /*outcome*/, X const&... x) {
  op.prepare(DtypeTag<S>{}, as_prepared(x)...);
  return [&]<std::size_t... At>(std::index_sequence<At...> places) TENET_INLINE_LAMBDA {
    return each_element<S, Sh>(op, places, operand_of<Op, S, role_at<Op, At>>(x)...);
  }(std::index_sequence_for<X...>{});
}

template <ScalarType Target, ScalarType S, class Sh, class X>
  requires(!is_complex(Target))
TENET_INLINE constexpr auto compute(To<Target> /*op*/, Outcome<S, Sh> /*outcome*/, X const& x) {
  return tabulate<Target, Sh>([&](int i) TENET_INLINE_LAMBDA { return cell<CellOf<X>>(x, i); });
}

template <class F, ScalarType S, class Sh, class... X>
  requires(Number<typename X::value_type> && ...)
constexpr auto compute(Map<F> const& op, Outcome<S, Sh> /*outcome*/, X const&... x) {
  using Result = typename CallPerElement<CPU, F, X::dtype()...>::Returned;
  return tabulate<scalar_type_of<Result>, Sh>([&](int i) {
    Result const value = op.f(Access::element(x, Places<Stretched<>, shape_of<X>, Sh>::at(i))...);
    return Lanes<scalar_type_of<Result>, 1>::load(&value);
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed
