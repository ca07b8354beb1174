// `custom_function` on jets. Forward mode takes the user's forward rule, and reverse mode the user's backward. Beyond
// the first order they get jets, so that they are differentiated in their turn.
#pragma once
#include "../autograd/custom.hpp"
#include "modes.hpp"

namespace tenet::detail::inline TENET_TARGET {
namespace jets {

template <class Order, class Forward, class Backward, class Rule, class... X>
class UsersPrimitive final : public Primitive {
  using Results = decltype(results_of(std::declval<Forward const&>(), std::declval<X const&>()...));
  using Inner = std::conditional_t<Order::total == 1, NoOrder, Order>;

 public:
  using Hollows = Hollowed<Results>;

  UsersPrimitive(Forward forward, Backward backward, Rule rule)
      : forward_{std::move(forward)}, backward_{std::move(backward)}, rule_{std::move(rule)} {}

  [[nodiscard]] Towers compute(Towers inputs) const override {
    return towers_of(
        std::apply([&](auto const&... x) { return results_of(forward_, x...); }, given<NoOrder>(Arguments{}, inputs)));
  }

  [[nodiscard]] Towers push([[maybe_unused]] Towers inputs, [[maybe_unused]] Towers tangents) const override {
    if constexpr (Order::forward > 0) {
      using Tangents = std::conditional_t<sizeof...(X) == 1, std::tuple_element_t<0, Arguments>, Arguments>;
      Towers results = (*this)(inputs);
      Towers found = checked(
          "tangent", call(rule_, given<Inner>(Tangents{}, padded(std::move(tangents), inputs)), inputs, results),
          Hollows{}, results);
      found = padded(std::move(found), results);
      return followed_by(std::move(results), std::move(found));
    } else {
      fail_escaped(name());
    }
  }

  void pull([[maybe_unused]] Towers const& inputs, [[maybe_unused]] Towers cotangents,
            [[maybe_unused]] std::vector<Total> const& totals) const override {
    if constexpr (Order::backward > 0) {
      for (Tower& cotangent : cotangents) cotangent = conjugate_of(std::move(cotangent));
      auto const grads = given<Inner>(Hollows{}, std::move(cotangents));
      Towers found = checked("gradient", call(backward_, grads, inputs, {}), Arguments{}, inputs);
      for (std::size_t i = 0; i < totals.size(); ++i) {
        if (totals[i].sum != nullptr && !found[i]) fail<GradError>(name(), {"backward gave no gradient for input ", i});
        if (found[i]) totals[i].add(conjugate_of(std::move(found[i])));
      }
    } else {
      fail_escaped(name());
    }
  }

  [[nodiscard]] std::string_view name() const override { return "custom_function"; }

 private:
  using Arguments = std::tuple<Hollow<X>...>;

  /// What a user's function gets is its own to write to.
  template <class As, class Tree> static auto given(Tree const& hollows, Towers towers) {
    return put_together<As>(hollows, As::is_plain ? unshared(std::move(towers)) : std::move(towers));
  }

  /// Calls a rule with the inputs and, if it takes them, the results, which are computed if they are not given.
  template <class F, class First>
  auto call(F const& f, First const& first, Towers const& inputs, Towers const& results) const {
    return std::apply(
        [&](auto const&... x) {
          if constexpr (std::is_invocable_v<F const&, First const&, decltype(x)...>) return f(first, x...);
          else return f(first, x..., given<Inner>(Hollows{}, results.empty() ? (*this)(inputs) : results));
        },
        given<Inner>(Arguments{}, inputs));
  }

  /// The towers of what a rule gave, in their owners' dtypes. `std::nullopt` gives an empty one.
  template <class Found, class Like>
  Towers checked(std::string_view what, Found const& found, Like /*hollows*/, Towers const& owners) const {
    auto const each = tupled(found);
    using Owners = decltype(tupled(Like{}));
    static_assert(std::tuple_size_v<decltype(each)> == std::tuple_size_v<Owners>,
                  "tenet: a forward rule must give a tangent for each result, and backward a gradient for each input, "
                  "as a tuple if there are several");
    auto const one = [&]<class Y, class Base>([[maybe_unused]] Y const& y, Hollow<Base> /*owner*/,
                                              [[maybe_unused]] Tower const& owner) {
      if constexpr (TensorKind<Y> && Inexact<Base>) {
        check_holds<Inner, Y>();
        Towers towers = unshared(listed(tower_of(y.template to<Base::dtype()>())));
        check_like(name(), what, towers, listed(owner));
        return std::move(towers[0]);
      } else {
        return Tower{};
      }
    };
    return [&]<std::size_t... At>(std::index_sequence<At...>) {
      return listed(one(std::get<At>(each), std::get<At>(Owners{}), owners[At])...);
    }(std::make_index_sequence<std::tuple_size_v<Owners>>{});
  }

  Forward forward_;
  Backward backward_;
  Rule rule_;
};

}  // namespace jets

template <class... X> struct CustomOnJets {
  using Order = jets::OrderOf<X...>;

  template <class Forward, class Backward, class Rule>
  static auto run([[maybe_unused]] Forward const& forward, [[maybe_unused]] Backward const& backward,
                  [[maybe_unused]] Rule const& rule, [[maybe_unused]] X const&... inputs) {
    using Users = jets::UsersPrimitive<Order, Forward, Backward, Rule, Evaluated<X>...>;
    constexpr bool lacks_rule = !Order::is_probe && Order::forward > 0 && std::is_same_v<Rule, std::nullopt_t>;
    jets::Towers results;
    if constexpr (lacks_rule) refuse<Fault::no_rule, Forward>();
    else if constexpr (!Order::is_probe)
      results = (*std::make_shared<Users>(forward, backward, rule))(jets::towers_of(std::tie(inputs...)));
    return jets::put_together<Order>(typename Users::Hollows{}, std::move(results));
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
