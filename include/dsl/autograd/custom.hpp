// Operations with derivatives of the user's own.
#pragma once
#include "joint_flow.hpp"
#include "picked.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class... X> struct CustomOnJets;

/// What a user's function gave, out of its reach: it may be a buffer that the function will use again.
template <class X> auto taken_over(X const& given) {
  if constexpr (RecordedKind<X>) return given.detach().clone();
  else if constexpr (Stored<X>) return Access::stored(given).is_unshared() ? given.eval() : given.clone();
  else return given.eval();
}

/// Applies f to a tensor, or to each of a tuple of them.
template <class X, class F> auto each_result(X const& results, F const& f) {
  if constexpr (TensorKind<X>) return f(results);
  else return std::apply([&](auto const&... each) { return std::tuple<decltype(f(each))...>{f(each)...}; }, results);
}

template <class Forward, class... X> auto results_of(Forward const& forward, X const&... inputs) {
  return each_result(forward(inputs...), [](auto const& given) {
    if (count_requiring_grad(given) > 0 && (process::records_gradients || JetKind<decltype(given)>))
      fail<GradError>("custom_function", {"forward uses a Variable that is none of its inputs, which would get no "
                                          "gradient; pass it as an input, or detach() it"});
    auto const result = taken_over(given);
    return overlaps_itself(*Access::handle(result)) ? result.clone() : result;
  });
}

/// A user's function may write to what it gets, or read it on threads of its own, so nothing else may share that.
template <class X> struct SavedForUser : SavedHandle {
  explicit SavedForUser(X const& x) : SavedHandle{reading_of(Access::handle(x))} {}
  [[nodiscard]] X get() const {
    Reading const& saved = reading("custom_function");
    InUse use;
    return saved.is_alone() ? Access::adopt<X>(saved.values()) : X{Access::adopt<X>(saved.values(use)).clone()};
  }
};

/// An input of type X, and where its gradient goes.
template <class X> struct CustomInput {
  SavedForUser<Evaluated<X>> saved;
  std::optional<Destination<Unshaped<X>>> destination;

  explicit CustomInput(X const& x) : saved{detached(x)} {
    if constexpr (Differentiable<X>)
      if (x.requires_grad()) destination.emplace(Access::inside(x)->node, *Access::handle(x));
  }

  template <class G> void send([[maybe_unused]] G const& grad, [[maybe_unused]] BackwardPass& pass) const {
    if constexpr (TensorKind<G>) {
      Sizes const& sizes = saved.reading("custom_function")->sizes;
      if (grad.sizes() != sizes)
        fail<ShapeError>("backward", {"a custom function gave a gradient of shape ", grad.sizes(),
                                      " for an input of shape ", sizes});
      if (!destination) return;
      if constexpr (Differentiable<X> && TypedKind<Detached<G>>) destination->send(conjugated(taken_over(grad)), pass);
      else if constexpr (Differentiable<X>)
        on_inexact<Unshaped<X>>("backward", destination->dtype, destination->device, [&]<ScalarType S, Backend B>() {
          destination->send(conjugated(taken_over(grad).template to<compute_dtype(S), B>()), pass);
        });
    }
  }
};

/// A result of type Y, whose values are saved only if backward takes them.
template <class Y> struct CustomResult {
  std::optional<SavedForUser<Y>> saved;
  ScalarType dtype;
  Sizes sizes;
  Device device;

  /// A copy, since other gradients may share the elements. Zeros if it got none.
  [[nodiscard]] Y gradient(Handle const& grad) const {
    Handle own;
    if (grad)
      on_inexact<Y>("backward", dtype, device, [&]<ScalarType S, Backend B>() {
        own = clone<B>(other_convention<S, B>(converted<S, compute_dtype(S), B>(grad)));
      });
    else own = on_backend("backward", device, [&]<Backend B>() { return filled<B>(dtype, sizes, device, 0); });
    return Access::adopt<Y>(own);
  }
};

template <class Y> struct CustomResults : std::type_identity<CustomResult<Y>> {};
template <class... Y> struct CustomResults<std::tuple<Y...>> : std::type_identity<std::tuple<CustomResult<Y>...>> {};

template <class Results, class Backward, class... X> class CustomFlow final : public JointFlow {
 public:
  CustomFlow(Backward backward, Results const& results, X const&... inputs)
      : backward_{std::move(backward)},
        inputs_{CustomInput<X>{inputs}...},
        results_{each_result(results, [](auto const& y) { return kept(y); })} {}

  void release_saved() override {
    std::apply([](auto&... inputs) { (inputs.saved.release(), ...); }, inputs_);
    if constexpr (takes_results) std::apply([](auto&... results) { (results.saved->release(), ...); }, tied(results_));
  }

 private:
  static constexpr bool takes_results = !std::is_invocable_v<Backward const&, Results, Evaluated<X>...>;

  template <class Y> static CustomResult<Y> kept(Y const& y) {
    return {takes_results ? std::optional{SavedForUser<Y>{y}} : std::nullopt, y.dtype(), y.sizes(), y.device()};
  }
  template <class T> static auto tied(T& one) {
    if constexpr (TensorKind<Results>) return std::tie(one);
    else return std::apply([](auto&... each) { return std::tie(each...); }, one);
  }
  template <class F> [[nodiscard]] Results like_results(F const& f) const {
    return std::apply([&](auto const&... results) { return Results{f(results)...}; }, tied(results_));
  }

  void run_jointly(std::vector<Handle> grads, BackwardPass& pass) const override {
    std::size_t next = 0;
    Results gradients = like_results([&](auto const& result) { return result.gradient(grads[next++]); });
    auto const given = std::apply(
        [&](auto const&... inputs) {
          if constexpr (!takes_results) return backward_(std::move(gradients), inputs.saved.get()...);
          else
            return backward_(std::move(gradients), inputs.saved.get()...,
                             like_results([](auto const& result) { return result.saved->get(); }));
        },
        inputs_);
    if constexpr (TensorKind<decltype(given)>) send(std::tie(given), std::index_sequence<0>{}, pass);
    else send(given, std::make_index_sequence<std::tuple_size_v<decltype(given)>>{}, pass);
  }

  template <class Given, std::size_t... At>
  void send(Given const& given, std::index_sequence<At...> /*places*/, BackwardPass& pass) const {
    constexpr bool fits = [] {
      if constexpr (sizeof...(At) != sizeof...(X)) return false;
      else return ((TensorKind<std::tuple_element_t<At, Given>> || !Differentiable<X>) && ...);
    }();
    static_assert(fits,
                  "tenet: backward must give a gradient for each input, as a tuple if there are several; "
                  "std::nullopt will do for one that is no floating Variable");
    if constexpr (fits) (std::get<At>(inputs_).send(std::get<At>(given), pass), ...);
  }

  Backward backward_;
  std::tuple<CustomInput<X>...> inputs_;
  typename CustomResults<Results>::type results_;
};

template <class Forward, class Backward, class... X>
auto custom_on_variables(Forward const& forward, Backward const& backward, X const&... inputs) {
  auto const results = results_of(forward, detached(inputs)...);
  std::vector<GraphNode::Accumulate> adders;
  each_result(results, [&]<class Y>(Y const& y) {
    adders.emplace_back();
    on_inexact<Y>("custom_function", y.dtype(), y.device(),
                  [&]<ScalarType S, Backend B>() { adders.back() = &accumulate_gradient<compute_dtype(S), B>; });
    return 0;
  });
  std::vector<NodePointer> nodes(adders.size());
  if (process::records_gradients && (count_requiring_grad(inputs) + ...) > 0)
    nodes = JointFlow::nodes_of(
        std::make_unique<CustomFlow<Bare<decltype(results)>, Backward, X...>>(backward, results, inputs...), adders);
  std::size_t next = 0;
  return each_result(results, [&]<class Y>(Y const& y) {
    return Access::adopt<Variable<Y>>(make_state(Access::handle(y), nodes[next++]));
  });
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Records `forward(tensors...)`, which gives a tensor or a tuple, as one operation. Its gradients are
/// `backward(grad, tensors...)` and its tangents `forward_rule(tangent, tensors...)`; each may take the result last.
template <class Forward, class Backward, class Rule, detail::TensorKind... X>
  requires(sizeof...(X) > 0 && !detail::TensorKind<Rule>)
[[nodiscard]] auto custom_function(Forward const& forward, Backward const& backward,
                                   [[maybe_unused]] Rule const& forward_rule, X const&... inputs) {
  if constexpr ((detail::JetKind<X> || ...))
    return detail::CustomOnJets<X...>::run(forward, backward, forward_rule, inputs...);
  else return detail::custom_on_variables(forward, backward, detail::evaluated(inputs)...);
}
template <class Forward, class Backward, detail::TensorKind... X>
  requires(sizeof...(X) > 0)
[[nodiscard]] auto custom_function(Forward const& forward, Backward const& backward, X const&... inputs) {
  return custom_function(forward, backward, std::nullopt, inputs...);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET

// For cg, whose header may come first.
namespace tenet::detail::base {
using tenet_functions::custom_function;
}  // namespace tenet::detail::base
