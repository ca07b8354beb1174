// Operations with a backward of the user's own.
#pragma once
#include "picked.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// What a user's function gave, out of its reach: it may be a buffer that the function will use again.
template <class X> auto taken_over(X const& given) {
  if constexpr (RecordedKind<X>) return given.detach().clone();
  else if constexpr (Stored<X>) return Access::stored(given).is_unshared() ? given.eval() : given.clone();
  else return given.eval();
}

/// A user's gradient as a tensor like the input's, which it must match in shape.
template <class OpTape, class G, class X>
auto checked_gradient([[maybe_unused]] G const& grad, [[maybe_unused]] X const& input) {
  if constexpr (!TensorKind<G>) {
    return typename OpTape::Value{};
  } else {
    if (grad.sizes() != input.sizes())
      fail<ShapeError>("backward", {"a custom function gave a gradient of shape ", grad.sizes(),
                                    " for an input of shape ", input.sizes()});
    if constexpr (TypedKind<Detached<G>>) return conjugated(taken_over(grad));
    else return conjugated(taken_over(grad).template to<OpTape::dtype, OpTape::backend>());
  }
}

/// A user's function may write to what it gets, or read it on threads of its own, so nothing else may share that.
template <class X> struct SavedForUser : SavedHandle {
  explicit SavedForUser(X const& x) : SavedHandle{reading_of(Access::handle(x))} {}
  [[nodiscard]] X get(std::string_view operation, InUse& /*longer*/) const {
    Reading const& saved = reading(operation);
    InUse use;
    return saved.is_alone() ? Access::adopt<X>(saved.values()) : X{Access::adopt<X>(saved.values(use)).clone()};
  }
};

template <class Result, class OpTape, class Backward, class... X> struct CustomGradients {
  static constexpr bool takes_result = !std::is_invocable_v<Backward const&, Result, Evaluated<X>...>;
  Backward backward;
  ScalarType dtype;  // the result's

  auto operator()(auto const& grad, [[maybe_unused]] auto const& result, auto const&... saved) const {
    if constexpr (takes_result) return checked(backward(like_result(grad), saved..., result), std::tie(saved...));
    else return checked(backward(like_result(grad), saved...), std::tie(saved...));
  }

 private:
  /// A copy, since other gradients may share the elements.
  [[nodiscard]] Result like_result(auto const& grad) const {
    if constexpr (TypedKind<Result>) return conjugated(grad).template to<Result::dtype()>().clone();
    else return Result{conjugated(grad)}.to(dtype).clone();
  }

  template <class Given> static auto checked(Given const& given, auto const& inputs) {
    if constexpr (TensorKind<Given>) return each_checked(std::tie(given), inputs, std::index_sequence<0>{});
    else return each_checked(given, inputs, std::make_index_sequence<std::tuple_size_v<Given>>{});
  }

  template <class Given, std::size_t... At>
  static auto each_checked(Given const& given, auto const& inputs, std::index_sequence<At...> /*places*/) {
    static_assert(
        sizeof...(At) == sizeof...(X) && ((TensorKind<std::tuple_element_t<At, Given>> || !Differentiable<X>) && ...),
        "tenet: backward must give a gradient for each input, as a tuple if there are several; "
        "std::nullopt will do for one that is no floating Variable");
    return std::tuple{checked_gradient<OpTape>(std::get<At>(given), std::get<At>(inputs))...};
  }
};

template <class Result, class OpTape, class Backward, class... X>
void derive_custom(OpTape& tape, Backward const& backward, X const&... inputs) {
  using Gradients = CustomGradients<Result, OpTape, Backward, X...>;
  auto const result = [&] {
    if constexpr (Gradients::takes_result) return SavedForUser<Result>{tape.result};
    else return std::nullopt;
  }();
  tape.flow_jointly(std::tie(inputs...), Gradients{backward, tape.result.dtype()}, result,
                    SavedForUser<Evaluated<X>>{detached(inputs)}...);
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Records `forward(tensors...)` as one operation, whose gradients are `backward(grad, tensors...)`, which may take the
/// result last.
template <class Forward, class Backward, detail::TensorKind... X>
  requires(sizeof...(X) > 0)
[[nodiscard]] auto custom_function(Forward const& forward, Backward const& backward, X const&... inputs) {
  return [&](auto const&... stored) {
    auto result = [&] {
      auto const given = forward(detail::detached(stored)...);
      if (detail::process::records_gradients && detail::count_requiring_grad(given) > 0)
        detail::fail<GradError>("custom_function",
                                {"forward uses a Variable that is none of its inputs, which would get no "
                                 "gradient; pass it as an input, or detach() it"});
      return detail::taken_over(given);
    }();
    using Result = decltype(result);
    if (detail::overlaps_itself(*detail::Access::handle(result))) result = result.clone();
    detail::NodePointer node;
    if (detail::process::records_gradients && (detail::count_requiring_grad(stored) + ...) > 0)
      node = detail::recorded<detail::Joint<Result, X...>, 1>(
          "custom_function", detail::joint_dtype(result.dtype(), stored...),
          std::span{&detail::Access::handle(result), 1},
          [&](auto& tape) { detail::derive_custom<Result>(tape, backward, stored...); });
    return detail::Access::adopt<Variable<Result>>(detail::make_state(detail::Access::handle(result), std::move(node)));
  }(detail::evaluated(inputs)...);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET

// For cg, whose header may come first.
namespace tenet::detail::base {
using tenet_functions::custom_function;
}  // namespace tenet::detail::base
