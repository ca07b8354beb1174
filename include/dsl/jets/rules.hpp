// Forward rules. An op that is neither pointwise nor linear has one beside its `derive`, written in ordinary ops, from
// which its derivatives of every order follow in both modes. It gets its operands as jets of one type, in the compute
// dtype. The first of these that exists is taken:
//
//   expansion(op, arguments...)      its result, by other ops
//   tangent(op, y, x, dx, rest...)   the tangent of its result y, or a tuple for several, if it has one operand
//   formula(op, y, arguments...)     anything with its derivatives; y is the plain result, whose values are kept
#pragma once
#include "linear_ops.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The highest order of derivative that can still be asked of a jet.
template <JetKind X> int depth_of(X const& x) { return Access::inside(x)->whole().depth(); }

/// For an op that is linear only with some of its parameters.
template <class Op, class Base, class Order> Jet<Base, Order> as_linear(Op const& op, Jet<Base, Order> const& x) {
  return jets::face_of<Jet<Base, Order>>(
      jets::call_linear<Base::dtype(), Base::dtype(), Base::backend(), (Order::backward > 0)>(op, x));
}

template <JetKind X> NodePointer graph_node_of(X const& x) { return jets::tower_of(x).bottom().node; }

/// f(x), for a linear function of plain tensors, with its transpose.
template <class Base, class Order, class F, class Transposed>
Jet<Base, Order> by_linear_map(Jet<Base, Order> const& x, F const& f, Transposed const& transposed) {
  return jets::face_of<Jet<Base, Order>>(
      jets::linearly(jets::listed(jets::tower_of(x)), jets::on_tensor<Base>(f), jets::on_tensor<Base>(transposed)));
}

/// The solution of linear equations, with its derivatives. `residual(x)` is a jet, and the other two solve with the
/// plain matrix and with its transpose. Each correction by the residual makes one more order right.
template <class Plain, class Residual, class Solve, class Transposed>
auto with_derivatives_of(Plain const& solution, Residual const& residual, Solve const& solve,
                         Transposed const& transposed) {
  using T = WrappedLike<Plain, decltype(residual(solution))>;
  auto const correction = [&](T const& missed, Plain const& values) {
    return jets::face_of<T>(jets::linearly(
        jets::listed(jets::tower_of(missed)), jets::on_tensor<Plain>(solve), jets::on_tensor<Plain>(transposed),
        [values](jets::Towers const& /*missed*/) { return jets::listed(jets::tower_of(values)); }));
  };
  T const missed = residual(solution);
  T x = correction(missed, solution);
  for (int order = 1; order < depth_of(missed); ++order) x = x + correction(residual(x), zeros_like(solution));
  return x;
}

namespace jets {

template <class... Args>
concept HasExpansion = requires(Args const&... args) { expansion(args...); };
template <class... Args>
concept HasFormula = requires(Args const&... args) { formula(args...); };
template <class Op, class Y, class X, class... Rest>
concept HasTangent =
    requires(Op const& op, Y const& y, X const& x, Rest const&... rest) { tangent(op, y, x, x, rest...); };

template <Role R, class T, class X> decltype(auto) rule_operand(X const& x) {
  if constexpr (Flowing<R, X>) return T{x.template to<T::dtype()>()};
  else if constexpr (TensorKind<X> && R == Role::index)
    return Tensor<i64, T::backend()>{detached(x).template to<i64>()};
  else if constexpr (TensorKind<X>) return Unshaped<X>{detached(x)};
  else return x;
}

template <class X> auto tupled(X x) {
  if constexpr (TupleLike<X>) return x;
  else return std::tuple<X>{std::move(x)};
}

/// The towers of some results, in the dtypes of as many of the Hollows.
template <class Hollows, class Results> Towers towers_like(Results const& results) {
  return [&]<std::size_t... At>(std::index_sequence<At...>) {
    using Like = decltype(tupled(Hollows{}));
    return listed(tower_of(std::get<At>(results).template to<std::tuple_element_t<At, Like>::type::dtype()>())...);
  }(std::make_index_sequence<std::tuple_size_v<Results>>{});
}

/// An op's results, as jets or a tuple of them, by its tangent or its formula. Poison if it has neither.
template <class Order, class Op, class First, class... Rest>
auto by_rule(Op const& op, First const& x, Rest const&... rest) {
  using Below = std::conditional_t<Op::gives == Gives::fields, Unnamed<Op>, Op>;
  auto const y = each_leaf(dispatch(Below{op}, detached(x), detached(rest)...),
                           []<class Y>(Y const& field) { return Unshaped<Y>{field}; });
  using Hollows = Hollowed<decltype(y)>;
  using Results = decltype(put_together<Order>(Hollows{}, {}));
  Towers results = towers_of(y);
  if constexpr (HasTangent<Op, Results, First, Rest...>) {
    results =
        by_tangents(tower_of(x), std::move(results), [&](Tower const& at, Towers const& values, Tower const& change) {
          Towers tangents = towers_like<Hollows>(tupled(tangent(op, put_together<Order>(Hollows{}, values),
                                                                face_of<First>(at), face_of<First>(change), rest...)));
          for (std::size_t i = 0; i < tangents.size(); ++i) {
            Sizes const& sizes = values[i].layout().sizes;
            tangents[i] = fitted(std::move(tangents[i]), sizes);
          }
          return tangents;
        });
    return put_together<Order>(Hollows{}, std::move(results));
  } else if constexpr (HasFormula<Op, decltype(y), First, Rest...>) {
    Handle const values = results[0].values();
    results[0] = std::move(towers_like<Hollows>(std::tuple{formula(op, y, x, rest...).reshape(values->sizes)})[0])
                     .with_values(values);
    return put_together<Order>(Hollows{}, std::move(results));
  } else {
    return Dependent<Op, Poison>{};
  }
}

}  // namespace jets
}  // namespace tenet::detail::inline TENET_TARGET
