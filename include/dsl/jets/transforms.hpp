// Derivatives of functions of tensors.
#pragma once
#include "../fixed/jacobian.hpp"
#include "modes.hpp"

namespace tenet::detail::inline TENET_TARGET::jets {

/// Calls a user's function with a tuple's items, or with the one argument.
template <class F> struct Unpacking {
  F& f;
  template <class X> auto operator()(X x) const {
    if constexpr (TupleLike<X>) return std::apply([this](auto&... items) { return this->call(items...); }, x);
    else return call(x);
  }
  template <class... X> auto call([[maybe_unused]] X&... x) const {
    if constexpr (std::is_invocable_v<F&, X&...>) return f(x...);
    else return refused<Fault::derivative_function, F>();
  }
};

/// What is known of a derivative of G at X before it is taken. The other Given trees are tangents or cotangents.
template <class G, class X, class... Given> class Plan {
  template <class... L> static constexpr Fault fault_of(Types<L...> /*leaves*/, Fault fault, bool needs_inexact) {
    if ((PoisonKind<L> || ...)) return Fault::all_declined;
    return ((needs_inexact ? Inexact<Detached<L>> : TypedKind<Detached<L>>) && ...) ? Fault::none : fault;
  }

  static auto probed() {
    using Known = OrderOf<X, Given...>;
    using Probe = Types<G, Known>;
    if constexpr (constexpr Fault fault =
                      fault_of(LeavesOf<std::tuple<X, Given...>>{}, Fault::derivative_argument, true);
                  fault != Fault::none) {
      return refused<fault == Fault::all_declined ? Fault::none : fault, X>();
    } else {
      using Y = decltype(std::declval<G const&>()(
          put_together<typename Known::template Probing<Probe>>(std::declval<Hollowed<X>>(), {})));
      if constexpr (constexpr Fault other = fault_of(LeavesOf<Y>{}, Fault::derivative_result, false);
                    other != Fault::none)
        return refused<other == Fault::all_declined ? Fault::none : other, Y>();
      else return typename WithoutProbe<Probe, OrderOf<Known, Y>>::type{};
    }
  }

 public:
  /// That of all the derivatives around this one which reach its result, or Poison.
  using Order = decltype(probed());
};

template <class G, class X, class... Given> using OrderAround = typename Plan<G, X, Given...>::Order;

/// Calls g on jets of this order, and gives the Hollows of its results.
template <class Order, class G, class Hollows>
auto run_on(G const& g, Hollows const& hollows, Towers inputs, Towers& results) {
  return taken_apart(g(put_together<Order>(hollows, std::move(inputs))), results);
}

template <class G, class X, class V>
auto pushed_forward(std::string_view operation, G const& g, X const& x, V const& v) {
  using Order = OrderAround<G, X, V>;
  if constexpr (PoisonKind<Order>) {
    return std::tuple<Order, Order>{};
  } else {
    Towers inputs, tangents = towers_of(v), results;
    auto const arguments = taken_apart(x, inputs);
    check_like(operation, "tangent", tangents, inputs);
    ForwardLevel const level;
    auto const hollows = run_on<typename Order::template Deeper<1, 0>>(
        g, arguments, level.entering(std::move(inputs), std::move(tangents)), results);
    tangents = level.leaving(results);
    return std::tuple{handed_out<Order>(hollows, std::move(results)), handed_out<Order>(hollows, std::move(tangents))};
  }
}

/// The gradient of a loss by itself.
inline Towers loss_seed(std::string_view operation, Towers const& results) {
  if (results.size() != 1) fail<GradError>(operation, {"the function must give one tensor, not ", results.size()});
  Outline const loss{results[0]};
  if (product(loss.sizes) != 1 || is_complex(loss.dtype))
    fail<GradError>(operation, {"the function must give one real number, not ", loss.dtype, " of shape ", loss.sizes,
                                "; sum it, or use vjp() or jacobian()"});
  return listed(Tower{loss.kit->filled(loss.dtype, loss.sizes, loss.device, 1), loss.kit});
}

/// Without a cotangent, g is a loss.
template <class G, class X, class... Cotangent>
auto pulled_back(std::string_view operation, G const& g, X const& x, Cotangent const&... cotangent) {
  using Order = OrderAround<G, X, Cotangent...>;
  if constexpr (PoisonKind<Order>) {
    return std::tuple<Order, Order>{};
  } else {
    Towers inputs, results, seeds = towers_of(std::tie(cotangent...)), gradients;
    auto const arguments = taken_apart(x, inputs);
    auto const hollows = [&] {
      ReverseLevel level{std::move(inputs), Order::total == 0};
      auto found = run_on<typename Order::template Deeper<0, 1>>(g, arguments, level.inputs(), results);
      if (sizeof...(Cotangent) == 0) seeds = loss_seed(operation, results);
      check_like(operation, "cotangent", seeds, results);
      gradients = level.pull(results, std::move(seeds), false);
      for (Tower& result : results) result = level.leaving(std::move(result));
      return found;
    }();
    return std::tuple{handed_out<Order>(hollows, std::move(results)),
                      handed_out<Order>(arguments, std::move(gradients))};
  }
}

inline int64_t total_elements(Towers const& towers) {
  int64_t count = 0;
  for (Tower const& tower : towers) count += tower.layout().numel;
  return count;
}

/// For each element of each of the `owners`, what `sweep(units)` gives, of units that are 1 there and empty elsewhere.
/// They are listed by owner, then by what the sweep gives, then by element.
template <class Sweep>
std::vector<std::vector<Towers>> swept(Towers const& owners, std::size_t gives, Sweep const& sweep) {
  std::vector<std::vector<Towers>> lines(owners.size(), std::vector<Towers>(gives));
  for (std::size_t at = 0; at < owners.size(); ++at) {
    Outline const own{owners[at]};
    for (int64_t element = 0; element < product(own.sizes); ++element) {
      Handle const unit = own.kit->filled(own.dtype, own.sizes, own.device, 0);
      own.kit->copier->copy(unit.view({}, {}, element), own.kit->filled(own.dtype, {}, own.device, 1));
      Towers units(owners.size());
      units[at] = {unit, own.kit};
      Towers found = sweep(std::move(units));
      for (std::size_t i = 0; i < gives; ++i) lines[at][i].push_back(std::move(found[i]));
    }
  }
  return lines;
}

/// The block of a Jacobian for a result of type Y, from its rows or columns, each of which is a Line.
template <class Order, class Y, class Line>
auto block_of(Towers const& lines, int64_t dim, Outline const& y, Sizes const& x) {
  using Block = Holder<Unshaped<Y>, Order>;
  Sizes const sizes = joined(y.sizes, x);
  if (lines.empty()) return face_of<Block>({y.kit->filled(y.dtype, sizes, y.device, 0), y.kit});
  auto const each = transformed(lines, [](Tower const& line) { return face_of<Holder<Unshaped<Line>, Order>>(line); });
  return Block{stack(each, dim).reshape(sizes).template to<Y::dtype(), Y::backend()>(y.device)};
}

enum class Mode : std::uint8_t { forward, reverse, cheaper };

template <class... L> constexpr bool are_real(Types<Hollow<L>...> /*leaves*/) {
  return (L::is_floating_point() && ...);
}

template <Mode How, class G, class X> auto with_jacobian(G const& g, X const& x) {
  using Order = OrderAround<G, X>;
  if constexpr (PoisonKind<Order>) {
    return ValueAndJacobian<Order, Order>{};
  } else {
    Towers inputs, results;
    auto const arguments = taken_apart(x, inputs);
    std::vector<RandomStream> streams;
    std::vector<std::vector<Towers>> rows, columns;
    auto const forward = [&](auto tangents, bool is_repeat) {
      Rerunning const same{streams, is_repeat};
      ForwardLevel const level;
      results.clear();
      auto const found = run_on<typename Dependent<decltype(tangents), Order>::template Deeper<1, 0>>(
          g, arguments, level.entering(inputs, padded(std::move(tangents), inputs)), results);
      return std::pair{found, level.leaving(results)};
    };
    // Only a first run shows how many results there are.
    auto const hollows = [&] {
      if constexpr (How == Mode::forward) {
        return forward(Towers(inputs.size()), false).first;
      } else {
        ReverseLevel level{inputs, Order::total == 0};
        auto found = (Rerunning{streams, false},
                      run_on<typename Order::template Deeper<0, 1>>(g, arguments, level.inputs(), results));
        if (How == Mode::reverse || total_elements(results) <= total_elements(inputs))
          rows =
              swept(results, inputs.size(), [&](Towers units) { return level.pull(results, std::move(units), true); });
        for (Tower& result : results) result = level.leaving(std::move(result));
        return found;
      }
    }();
    if constexpr (How != Mode::reverse)
      if (rows.empty())
        columns = swept(inputs, results.size(), [&](Towers units) { return forward(std::move(units), true).second; });

    if constexpr (!are_real(LeavesOf<std::tuple<decltype(hollows), decltype(arguments)>>{})) {
      return ValueAndJacobian<Poison, decltype(refused<Fault::derivative_result, X>())>{};
    } else {
      std::size_t result = 0;
      auto blocks = each_leaf(hollows, [&]<class Y>(Hollow<Y> /*leaf*/) {
        std::size_t const i = result++;
        std::size_t input = 0;
        return each_leaf(arguments, [&]<class Input>(Hollow<Input> /*leaf*/) {
          std::size_t const j = input++;
          Outline const y{results[i]};
          return rows.empty() ? block_of<Order, Y, Y>(columns[j][i], -1, y, inputs[j].layout().sizes)
                              : block_of<Order, Y, Input>(rows[i][j], 0, y, inputs[j].layout().sizes);
        });
      });
      auto value = handed_out<Order>(hollows, std::move(results));
      return ValueAndJacobian<decltype(value), decltype(blocks)>{std::move(value), std::move(blocks)};
    }
  }
}

template <class F, class X> auto hessian_of(F const& f, X const& x) {
  auto const slopes = [&](auto const& at) { return with_jacobian<Mode::reverse>(Unpacking<F const>{f}, at).jacobian; };
  return with_jacobian<Mode::forward>(slopes, x).jacobian;
}

}  // namespace tenet::detail::inline TENET_TARGET::jets

namespace tenet::tenet_functions::inline TENET_TARGET {

// In all of these, f takes its arguments as `auto`, and several arguments or results are a tuple.

/// f(x), and how it changes as x moves along a tangent, as a tuple.
template <class F, class X, class V> [[nodiscard]] auto jvp(F&& f, X const& x, V const& tangent) {
  return detail::jets::pushed_forward("jvp", detail::jets::Unpacking<F>{f}, x, tangent);
}

/// f(x), and the gradient of x if that of f(x) is the cotangent, as a tuple.
template <class F, class X, class V> [[nodiscard]] auto vjp(F&& f, X const& x, V const& cotangent) {
  return detail::jets::pulled_back("vjp", detail::jets::Unpacking<F>{f}, x, cotangent);
}

/// f(x), which is one real number, and its gradient, as a tuple.
template <class F, class X> [[nodiscard]] auto value_and_grad(F&& f, X const& x) {
  return detail::jets::pulled_back("grad", detail::jets::Unpacking<F>{f}, x);
}

/// That gradient alone.
template <class F, class X> [[nodiscard]] auto grad(F&& f, X const& x) { return std::get<1>(value_and_grad(f, x)); }

/// The Hessian of such a function times a tangent, without the Hessian.
template <class F, class X, class V> [[nodiscard]] auto hvp(F&& f, X const& x, V const& tangent) {
  auto const slope = [&](auto const& at) {
    return std::get<1>(detail::jets::pushed_forward("hvp", detail::jets::Unpacking<F>{f}, at, tangent));
  };
  return std::get<1>(detail::jets::pulled_back("hvp", slope, x));
}

/// As for a Fixed. It goes back once for each result, or forward once for each input, whichever are fewer.
template <class F, detail::TensorKind X> [[nodiscard]] auto value_and_jacobian(F const& f, X const& x) {
  return detail::jets::with_jacobian<detail::jets::Mode::cheaper>(detail::jets::Unpacking<F const>{f}, x);
}
template <class F, class... X> [[nodiscard]] auto value_and_jacobian(F const& f, std::tuple<X...> const& x) {
  return detail::jets::with_jacobian<detail::jets::Mode::cheaper>(detail::jets::Unpacking<F const>{f}, x);
}
template <class F, detail::TensorKind X> [[nodiscard]] auto jacobian(F const& f, X const& x) {
  return value_and_jacobian(f, x).jacobian;
}
template <class F, class... X> [[nodiscard]] auto jacobian(F const& f, std::tuple<X...> const& x) {
  return value_and_jacobian(f, x).jacobian;
}
template <class F, detail::TensorKind X> [[nodiscard]] auto hessian(F const& f, X const& x) {
  return detail::jets::hessian_of(f, x);
}
template <class F, class... X> [[nodiscard]] auto hessian(F const& f, std::tuple<X...> const& x) {
  return detail::jets::hessian_of(f, x);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
