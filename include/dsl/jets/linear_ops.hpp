// An op with a `linearity` as a primitive. Its transposes are its own `derive`, run on plain tensors.
#pragma once
#include "trees.hpp"

namespace tenet::detail::inline TENET_TARGET::jets {

/// Whether an argument is one that derivatives pass through.
template <Role R, class X>
concept Flowing =
    TensorKind<X> && (R == Role::value || R == Role::stored || (R == Role::parameter && Inexact<Detached<X>>));

// How arguments are kept. These stand for towers, and for a number that the op places among its values.
struct OneOperand {};
struct ListedOperands {
  std::size_t count;
};
template <class X> struct Placed {
  X number;
};

template <class X> inline constexpr bool is_placed = false;
template <class X> inline constexpr bool is_placed<Placed<X>> = true;

template <class Op, Role R, ScalarType S, class X> auto kept_argument(X const& x, [[maybe_unused]] Towers& towers) {
  if constexpr (Flowing<R, X>) {
    towers.push_back(tower_of(x.template to<S>()));
    return OneOperand{};
  } else if constexpr (TensorList<X>) {
    std::size_t const before = towers.size();
    for_each_item(x, [&](auto const& item) { kept_argument<Op, R, S>(item, towers); });
    return ListedOperands{towers.size() - before};
  } else if constexpr (TensorKind<X>) {
    return SavedAsIs<Unshaped<X>>{detached(x)};
  } else if constexpr (std::is_same_v<X, std::vector<Index>>) {
    return SavedSubscripts{x};
  } else if constexpr (std::is_same_v<X, std::string_view>) {
    return SavedValue<std::string>{std::string{x}};
  } else if constexpr (std::is_same_v<X, Scalar> ||
                       (Number<X> &&
                        (R == Role::stored || (R == Role::value && (Op::signature.promotes || Op::places_numbers))))) {
    return Placed<X>{x};
  } else {
    return SavedValue<X>{x};
  }
}

/// A call whose operands have type T, and whose result has dtype R.
template <class Op, class T, ScalarType R, bool Pulls, class... Kept> class LinearCall {
 public:
  LinearCall(Op const& op, std::tuple<Kept...> kept) : op_{op}, kept_{std::move(kept)} {}

  static Tower run(std::shared_ptr<LinearCall const> const& call, Towers operands) {
    std::size_t const count = operands.size();
    if constexpr (Op::linearity == Linearity::in_each) {
      auto const derivative = [call, count](Towers const& sides, std::size_t wanted) {
        return wanted == count ? call->value(sides, false) : std::move(call->gradients(sides, wanted, wanted + 1)[0]);
      };
      return std::move((*std::make_shared<Multilinear>(Op::name, derivative, count))(std::move(operands))[0]);
    } else {
      auto const forward = [&](bool places_numbers) -> Mapping {
        return [call, places_numbers](Towers const& x) { return listed(call->value(x, places_numbers)); };
      };
      Mapping backward = [call, outlines = outlines_of(operands)](Towers grad) {
        return call->gradients(
            followed_by(transformed(outlines, [](Outline const& each) { return each.zeros(); }), std::move(grad)), 0,
            outlines.size());
      };
      return linearly(std::move(operands), forward(false), std::move(backward),
                      (is_placed<Kept> || ...) ? forward(true) : Mapping{});
    }
  }

 private:
  /// Calls f with the op's arguments, of which `next()` gives each operand.
  template <class Next, class F>
  auto with_arguments(Next const& next, bool places_numbers, InUse& use, F const& f) const {
    auto const restored = [&]<class X>([[maybe_unused]] X const& kept) {
      if constexpr (std::is_same_v<X, OneOperand>) {
        return next();
      } else if constexpr (std::is_same_v<X, ListedOperands>) {
        std::vector<decltype(next())> list;
        while (list.size() < kept.count) list.push_back(next());
        return list;
      } else if constexpr (is_placed<X>) {
        return places_numbers ? kept.number : decltype(kept.number){0};
      } else if constexpr (std::is_same_v<X, SavedValue<std::string>>) {
        return std::string_view{kept.value};
      } else {
        return kept.get(Op::name, use);
      }
    };
    return std::apply(
        [&](Kept const&... kept) { return std::apply(f, std::tuple<decltype(restored(kept))...>{restored(kept)...}); },
        kept_);
  }

  [[nodiscard]] Tower value(Towers const& operands, bool places_numbers) const {
    InUse use;
    auto next = operands.begin();
    return tower_of(with_arguments([&] { return Access::adopt<T>(next++->data.values(use)); }, places_numbers, use,
                                   [&](auto const&... arguments) { return op_(arguments...).eval(); }));
  }

  /// Those of the operands from `first` to before `last`. The result's gradient follows the operands.
  [[nodiscard]] Towers gradients([[maybe_unused]] Towers const& sides, [[maybe_unused]] std::size_t first,
                                 [[maybe_unused]] std::size_t last) const {
    if constexpr (Pulls) {
      Toolkit const* const kit = toolkit<T::dtype(), T::backend()>();
      InUse use;
      std::vector<NodePointer> ends(sides.size());
      for (std::size_t i = first; i < last; ++i) ends[i] = std::make_shared<GraphNode>(kit->accumulate, Flows{});
      Handle const grad = sides.back().data.values(use);
      std::size_t at = 0;
      auto const next = [&] {
        ++at;
        return Access::adopt<Variable<T>>(make_state(sides[at - 1].data.values(use), ends[at - 1]));
      };
      NodePointer const node = with_arguments(next, false, use, [&](auto const&... arguments) {
        return recorded<Joint<Tensor<R, T::backend()>, T>>(Op::name, grad,
                                                           [&](auto& tape) { derive(op_, tape, arguments...); });
      });
      BackwardPass pass;
      for (std::unique_ptr<Flow> const& flow : node->flows) flow->run(sides.back().kit->widened(grad), pass);
      Towers found;
      for (std::size_t i = first; i < last; ++i)
        found.emplace_back(kit->narrowed(std::move(pass.total_for(ends[i]))), kit);
      return found;
    } else {
      fail_escaped(Op::name);
    }
  }

  Op op_;
  std::tuple<Kept...> kept_;
};

/// Runs a linear op in dtype S, for a result in R.
template <ScalarType S, ScalarType R, Backend B, bool Pulls, class Op, class... Args>
Tower call_linear(Op const& op, Args const&... args) {
  return [&]<std::size_t... At>(std::index_sequence<At...>) {
    Towers operands;
    using Call = LinearCall<Op, Tensor<S, B>, R, Pulls,
                            decltype(kept_argument<Op, Op::signature.role(At), S>(args, operands))...>;
    auto const call =
        std::make_shared<Call const>(Call{op, {kept_argument<Op, Op::signature.role(At), S>(args, operands)...}});
    return Call::run(call, std::move(operands));
  }(std::index_sequence_for<Args...>{});
}

}  // namespace tenet::detail::inline TENET_TARGET::jets
