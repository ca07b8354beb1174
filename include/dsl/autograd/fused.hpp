// `fused` on Variables: one kernel forward, one node, and one kernel backward for each argument.
#pragma once
#include "picked.hpp"
#include "pullback.hpp"

namespace tenet::detail {

/// What a fused function gets for a Variable. Only pointwise ops take it, since any other would hide from the type.
template <class Values>
class Traced : public base::Recorded,
               public base::OpMembers<Traced<Values>>,
               public base::DtypeMembers<Traced<Values>, Values> {
 public:
  using tensor_type = Values;
  static constexpr bool is_stored = false;

  [[nodiscard]] Values const& detach() const { return values_; }
  template <ScalarType S> [[nodiscard]] TENET_TAGGED auto to() const { return dispatch(To<S>{}, *this); }

 private:
  friend Access;
  Traced(Access /*key*/, Values values) : values_{std::move(values)} {}

  Values values_;
};

inline namespace TENET_TARGET {

template <class Op> struct TracedCall {
  template <class... Args> static auto run([[maybe_unused]] Op const& op, [[maybe_unused]] Args const&... args) {
    if constexpr (!Op::is_fusable || Op::is_typed_only ||
                  ((!is_traced<Args> && (RecordedKind<Args> || ErasedKind<Args>)) || ...)) {
      refuse<Fault::not_fusable, Op, Args...>();
      return Dependent<Op, Poison>{};
    } else {
      auto result = dispatch(op, detached(args)...);
      using Result = decltype(result);
      if constexpr (PoisonKind<Result>) return result;
      else return Access::adopt<Traced<Result>>(std::move(result));
    }
  }
};

/// An argument of a fused function on which its result depends.
template <int Argument, class X> struct Reached {
  X const& input;
};

/// A tuple of the argument, if it is Reached. Any other that requires a gradient gets zeros.
template <int Argument, class Node, class X>
auto if_reached([[maybe_unused]] auto& tape, [[maybe_unused]] X const& input) {
  if constexpr (Differentiable<X> && Trace<Node, 1>::template reaches<Argument>) {
    return std::tuple{Reached<Argument, X>{input}};
  } else {
    tape.flow(input, [](auto const& grad) { return grad.new_zeros({}); });
    return std::tuple{};
  }
}

template <class OpTape, class Node, ScalarType... S, std::size_t... At, int... Argument, class... X>
void derive_fused(OpTape& tape, Lazy<Node> const& body, Dtypes<S...> /*leaves*/, std::index_sequence<At...> /*places*/,
                  Reached<Argument, X>... reached) {
  if constexpr (sizeof...(X) > 0) {
    constexpr Backend B = OpTape::backend;
    constexpr ScalarType Real = ((real_dtype(X::dtype()) == f64) || ...) ? f64 : f32,
                         Common = (X::is_complex() || ...) ? complex_dtype(Real) : Real;
    tape.flow_jointly(
        std::tie(reached.input...),
        [node = body.node](auto const& grad, Tensor<S, B> const&... leaves) {
          auto widest = constant < Node::widest == 8 ? f64 : f32 > (0);
          auto const pulled = combine<Common>(Pullback<Node, Common, Argument...>{node}, std::move(widest),
                                              Access::lazy(grad), Access::lazy(leaves)...);
          std::array const gradients{((void)Argument, allocate_result<B>(Common, pulled.leaves, pulled.key))...};
          if constexpr (sizeof...(X) == 1) store<B>(pulled, gradients[0]);
          else std::apply([&](auto const&... each) { store_several<B>(pulled, each...); }, gradients);
          return transformed(gradients, [](Handle const& each) { return typed<Common, B>(each); });
        },
        Saved<S, B, Tensor<S, B>>{body.leaves[At]}...);
  }
}

template <int Argument, class X> auto traced(X const& x) {
  if constexpr (RecordedKind<X>) {
    using Base = Detached<X>;
    auto marked =
        combine<Base::dtype()>(Mark<Argument>{}, load_for_later<Base::dtype(), Base::backend()>(Access::handle(x)));
    using Values = Expr<Base::dtype(), Base::backend(), shape_of<Base>, typename decltype(marked)::Node>;
    return Access::adopt<Traced<Values>>(Access::adopt<Values>(std::move(marked)));
  } else {
    return x;
  }
}

template <class F, int... Argument, class... X>
auto fused_typed(F& f, std::integer_sequence<int, Argument...> /*numbers*/, X const&... inputs) {
  auto const body = f(traced<Argument>(inputs)...);
  using Body = Bare<decltype(body)>;
  if constexpr (PoisonKind<Body>) {
    return body;
  } else if constexpr (!is_traced<Body>) {
    refuse<Fault::not_fusable, Body>();
    return Dependent<Body, Poison>{};
  } else {
    auto const result = body.detach().eval();
    auto const lazy = Access::lazy(body.detach());
    using Node = typename decltype(lazy)::Node;
    NodePointer node;
    if (process::records_gradients && (count_requiring_grad(inputs) + ...) > 0) {
      node = recorded<Unshaped<Body>>("fused", Access::handle(result), [&](auto& tape) {
        std::apply(
            [&](auto... reached) {
              derive_fused(tape, lazy, LeafDtypes<Node>{}, std::make_index_sequence<std::size_t{Node::leaves}>{},
                           reached...);
            },
            std::tuple_cat(if_reached<Argument, Node>(tape, inputs)...));
      });
    }
    return Access::adopt<Variable<Bare<decltype(result)>>>(make_state(Access::handle(result), std::move(node)));
  }
}

template <class Dtypes, class F, class... X> Variable<AnyTensor> fused_erased(F& f, X const&... inputs) {
  return run_fused<Dtypes, Variable<AnyTensor>>(
      common_ground("fused", true, detached(inputs)...), [&]<ScalarType S, Backend B>() {
        using Operand = Variable<Tensor<S, B, Lenient>>;
        return fused_typed(f, std::make_integer_sequence<int, sizeof...(X)>{},
                           Access::adopt<Operand>(Access::inside(Dependent<X, Variable<AnyTensor>>{inputs}.to(S)))...);
      });
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Runs a pointwise function of Variables as one kernel, and its gradients as another, which needs only its inputs.
template <ScalarType... Listed, class F, detail::TensorKind... X>
  requires(detail::RecordedKind<X> || ...)
[[nodiscard]] auto fused(F&& f, X const&... inputs) {
  if constexpr ((detail::JetKind<X> || ...))
    return f(detail::WrappedLike<detail::Evaluated<X>, X...>{inputs}...).eval();
  else if constexpr ((detail::ErasedKind<detail::Detached<X>> || ...))
    return detail::fused_erased<detail::DtypeList<Listed...>>(f, inputs...);
  else return detail::fused_typed(f, std::make_integer_sequence<int, sizeof...(X)>{}, inputs...);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
