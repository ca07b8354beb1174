// The layer of the front door for an op that is written in other ops, from which its gradients follow.
//
// Its `compose(arguments...)` gets all its values as one type T: a Tensor in the compute dtype and with no static
// shape, or the Variable or jet of one. Indices are plain tensors of i64. It gives a tensor, or a tuple of its fields,
// and a result in the compute dtype is rounded to the op's. A dtype-blind op gets its values unwidened, and perhaps
// erased.
#pragma once
#include "../expr/folds.hpp"
#include "../expr/narrowing.hpp"
#include "dispatch.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class Op> struct ErasedComposition;

template <class Op> constexpr ScalarType working_dtype(ScalarType dtype, bool rounds_integers = false) {
  return Op::is_dtype_blind ? dtype : Op::is_wide || rounds_integers ? carry_dtype(dtype) : compute_dtype(dtype);
}

/// The dtype for a part of the result of an op in `dtype`, which has worked in another.
constexpr ScalarType settled_dtype(ScalarType part, ScalarType worked_in, ScalarType dtype) {
  if (part == worked_in) return dtype;
  if (worked_in == compute_dtype(dtype) || real_dtype(part) != real_dtype(worked_in)) return part;
  return is_complex(part) ? complex_dtype(dtype) : real_dtype(dtype);
}

/// The result of `compose`, with each tensor in it put through `finish(place, tensor)`.
template <class Op, class Result, class Finish> auto composed_result(Result const& result, Finish const& finish) {
  if constexpr (Op::gives == Gives::fields) {
    return [&]<std::size_t... At>(std::index_sequence<At...>) {
      return Op::named(finish(std::index_sequence<At>{}, std::get<At>(result))...);
    }(std::make_index_sequence<std::tuple_size_v<Result>>{});
  } else {
    return finish(std::index_sequence<0>{}, result);
  }
}

template <class Op> struct ComposedCall {
  template <class... Args> static auto run([[maybe_unused]] Op const& op, [[maybe_unused]] Args const&... args) {
    Scoped const products{process::autocast, Op::autocasts ? process::autocast : nullptr};
    if constexpr ((is_traced<Args> || ...)) {
      refuse<Fault::not_fusable, Op, Args...>();
      return Dependent<Op, Poison>{};
    } else if constexpr (KindsOf<decltype(detached(args))...>::erased) {
      return ErasedComposition<Op>::run(op, std::index_sequence_for<Args...>{}, args...);
    } else {
      using Call = TypedCall<Op, Bare<decltype(detached(args))>...>;
      if constexpr (Call::fault == Fault::none) {
        return typed<Call>(op, std::index_sequence_for<Args...>{}, args...);
      } else {
        if constexpr (!Call::lenient) refuse<Call::fault, Op, Args...>();
        return Dependent<Op, Poison>{};
      }
    }
  }

 private:
  template <class Call, std::size_t... At, class... Args>
  static auto typed(Op const& op, std::index_sequence<At...> /*places*/, Args const&... args) {
    using First = std::tuple_element_t<0, std::tuple<Args...>>;
    using Values = Tensor<working_dtype<Op>(Call::S, Call::verdict.judge.rounds_integers()), Call::B>;
    return composed_result<Op>(
        op.compose(
            operand<Op::signature.role(At), WrappedLike<Values, Args...>>(at_run_time<Op, Detached<First>>(args))...),
        []<std::size_t Place, class Part>(std::index_sequence<Place> /*place*/, Part const& part) {
          constexpr ScalarType R = settled_dtype(Part::dtype(), Values::dtype(), Call::S);
          auto const values = part.template to<R>().eval();
          using Result = Tensor<R, Call::B, typename FieldShape<typename Call::Sh, Place>::type>;
          if constexpr (std::is_same_v<shape_of<Result>, Lenient>) return values;
          else return WrappedLike<Result, Args...>{values};
        });
  }

  template <Role R, class Values, class X> static auto operand(X const& x) {
    if constexpr (!TensorKind<X>) return x;
    else if constexpr (R == Role::index) return Tensor<i64, Values::backend()>{detached(x).template to<i64>()};
    else return Values{x.template to<Values::dtype()>()};
  }
};

/// The plain tensor within a value of a composed op.
template <class T> Detached<T> plain(T const& x) { return detached(x); }

/// The typed tensor on a handle, for an op's `run` that goes on in public ops.
template <ScalarType S, Backend B> Tensor<S, B> typed(Handle handle) {
  return Access::adopt<Tensor<S, B>>(std::move(handle));
}

}  // namespace tenet::detail::inline TENET_TARGET
