// From erased tensors back to typed code, with one switch.
#pragma once
#include "erased_call.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The dtypes that a visit instantiates: those listed, or all.
template <ScalarType... Listed> struct DtypeList {
  static constexpr bool has(ScalarType dtype) { return sizeof...(Listed) == 0 || ((dtype == Listed) || ...); }
  static constexpr ScalarType first = std::array{Listed..., f32}[0];
};

template <class Dtypes, class Result, class Call>
Result visit_one(std::string_view operation, ScalarType dtype, Device device, Call& call) {
  if (!Dtypes::has(dtype))
    fail<DtypeError>(operation, {dtype, " is not among the listed dtypes; list it, or convert with to()"});
  Result (*chosen)(Call&) = nullptr;
  on_backend(operation, device, [&]<Backend B>() {
    switch_dtype(dtype, [&]<ScalarType S>(DtypeTag<S>) {
      if constexpr (Dtypes::has(S)) chosen = [](Call& inner) -> Result { return inner.template operator()<S, B>(); };
    });
  });
  return chosen(call);
}

/// The dtype and device that some tensors come to, by promotion or because they all have them.
struct CommonGround {
  ScalarType dtype;
  Device device;
  bool would_round;  // some tensor, by converting it to a 16-bit float
};

template <class... X> CommonGround common_ground(std::string_view operation, bool promotes, X const&... tensors) {
  RuntimeVerdict verdict{operation, Signature{.promotes = promotes}};
  (verdict.see(Role::value, tensors), ...);
  ScalarType const dtype = verdict.conclude();
  return {dtype, verdict.device, verdict.would_round(dtype)};
}

/// Gives the Result of `run<S, B>()`, a fused function of erased tensors. Where S would round one of them, the function
/// runs in f32 if it may, and only its result is rounded.
template <class Dtypes, class Result, class Run> Result run_fused(CommonGround const& ground, Run const& run) {
  auto call = [&]<ScalarType S, Backend B>() -> Result {
    using Typed = decltype(run.template operator()<S, B>());
    if constexpr (PoisonKind<Typed>) {
      fail<DtypeError>("fused", {"the function uses an operation that is not defined for ", S});
    } else {
      if constexpr (compute_dtype(S) != S && Dtypes::has(f32) && TypedKind<Detached<Typed>>) {
        if constexpr (!PoisonKind<decltype(run.template operator()<f32, B>())>)
          if (ground.would_round) return Result{run.template operator()<f32, B>()}.to(Typed::dtype());
      }
      return run.template operator()<S, B>();
    }
  };
  return visit_one<Dtypes, Result>("fused", ground.dtype, ground.device, call);
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Calls f with typed tensors in place of erased ones, which must share a dtype that is listed, if any are.
template <ScalarType... Listed, class F, detail::ErasedKind... X>
  requires(sizeof...(X) > 0)
decltype(auto) visit(F&& f, X const&... tensors) {
  using Dtypes = detail::DtypeList<Listed...>;
  using Result = std::invoke_result_t<F&, detail::Dependent<X, Tensor<Dtypes::first>>...>;
  detail::CommonGround const ground = detail::common_ground("visit", false, tensors...);
  auto call = [&]<ScalarType S, Backend B>() -> Result { return f(tensors.template as<S, B>()...); };
  return detail::visit_one<Dtypes, Result>("visit", ground.dtype, ground.device, call);
}

/// Runs a function of tensors as fused kernels. Erased ones are first promoted to one dtype, which must be listed if
/// any are.
template <ScalarType... Listed, class F, detail::TensorKind... X>
  requires(sizeof...(X) > 0 && !(detail::RecordedKind<X> || ...))
[[nodiscard]] auto fused(F&& f, X const&... tensors) {
  if constexpr (!(detail::ErasedKind<X> || ...)) {
    return f(tensors...).eval();
  } else {
    return detail::run_fused<detail::DtypeList<Listed...>, AnyTensor>(
        detail::common_ground("fused", true, tensors...), [&]<ScalarType S, Backend B>() {
          using Operand = Tensor<S, B, detail::Lenient>;
          return f(detail::Access::adopt<Operand>(detail::converted_to(detail::Access::handle(tensors), S))...);
        });
  }
}

TENET_USES_UP(fused)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

// For cg, whose header may come first.
namespace tenet::detail::base {
using tenet_functions::visit;
}  // namespace tenet::detail::base
