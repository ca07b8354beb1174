// Composed ops on erased tensors: one switch on the dtype, and not one in each op within.
#pragma once
#include "../dispatch/composed.hpp"
#include "erased_call.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class Op> struct ErasedComposition {
  template <std::size_t... At, class... Args>
  static auto run(Op const& op, std::index_sequence<At...> places, Args const&... args) {
    RuntimeVerdict verdict{Op::name, signature};
    (verdict.see(signature.role(At), detached(args)), ...);
    ScalarType const dtype = verdict.conclude(), computed = working_dtype<Op>(dtype, verdict.rounds_integers());
    if constexpr (Op::is_dtype_blind) {
      return as<AnyTensor>(op, dtype, computed, places, args...);
    } else {
      auto* const chosen = on_backend(Op::name, verdict.device, [&]<Backend B>() {
        auto* instance = &as<Tensor<working_dtype<Op>(ErasedCall<Op>::sample), B>, decltype(places), Args...>;
        switch_instance<B>(verdict.rounds_integers() ? computed : dtype, [&]<ScalarType S>(DtypeTag<S>) {
          if constexpr (signature.runs_in(S))
            instance = &as<Tensor<working_dtype<Op>(S), B>, decltype(places), Args...>;
        });
        return instance;
      });
      return chosen(op, dtype, computed, places, args...);
    }
  }

 private:
  static constexpr Signature signature = Op::signature;

  template <class Values, class Places, class... Args>
  static auto as(Op const& op, ScalarType dtype, ScalarType computed, Places places, Args const&... args) {
    constexpr bool recorded = KindsOf<Args...>::recorded;
    return composed_result<Op>(composed<Values, recorded>(op, computed, places, args...),
                               [&](auto /*place*/, auto const& part) {
                                 WrappedLike<Dependent<Op, AnyTensor>, Args...> const result{part};
                                 return result.to(settled_dtype(result.dtype(), computed, dtype));
                               });
  }

  template <class Values, bool Recorded, std::size_t... At, class... Args>
  static auto composed(Op const& op, ScalarType dtype, std::index_sequence<At...> /*places*/, Args const&... args) {
    return op.compose(operand<signature.role(At), Values, Recorded>(at_run_time<Op, AnyTensor>(args), dtype)...);
  }

  template <Role R, class Values, bool Recorded, class X>
  static auto operand(X const& x, [[maybe_unused]] ScalarType dtype) {
    if constexpr (!TensorKind<X>) {
      return x;
    } else if constexpr (R == Role::index) {
      Handle const index = converted_to(Access::handle(x), i64);
      if constexpr (TypedKind<Values>) return typed<i64, Values::backend()>(index);
      else return Access::adopt<Values>(index);
    } else {
      auto const converted =
          std::conditional_t<Recorded, Variable<Dependent<X, AnyTensor>>, Dependent<X, AnyTensor>>{x}.to(dtype);
      if constexpr (TypedKind<Values>) return converted.template as<Values::dtype(), Values::backend()>();
      else return converted;
    }
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
