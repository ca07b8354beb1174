// The layer of the front door for Variables: it unwraps them, calls the layers below, and records.
#pragma once
#include "derivatives/moves.hpp"
#include "derivatives/nn.hpp"
#include "derivatives/pointwise.hpp"
#include "derivatives/products.hpp"
#include "derivatives/reductions.hpp"
#include "derivatives/windows.hpp"
#include "views.hpp"

namespace tenet::detail {

template <class Base, bool Writable> class PickedVariable;
template <class Values> class Traced;
template <class T> inline constexpr bool is_traced = false;
template <class Values> inline constexpr bool is_traced<Traced<Values>> = true;

/// What an assignment to a temporary `v[indices]` writes to.
struct PickedFrom {
  StatePointer source;
  std::vector<Index> subscripts;
};

inline namespace TENET_TARGET {

/// Applies f to an argument, or to each item if it is a list of tensors.
template <class X, class F> decltype(auto) each_item(X const& argument, F const& f) {
  if constexpr (!TensorList<X>) {
    return f(argument);
  } else if constexpr (requires { argument.begin(); }) {
    std::vector<Bare<decltype(f(argument[0]))>> items;
    items.reserve(argument.size());
    for (auto const& item : argument) items.push_back(f(item));
    return items;
  } else {
    return std::apply([&](auto const&... items) { return std::make_tuple(f(items)...); }, argument);
  }
}

/// An argument without its Variables.
template <class X> decltype(auto) plain(X const& argument) {
  return each_item(argument, []<class T>(T const& item) -> decltype(auto) {
    if constexpr (RecordedKind<T>) return item.detach();
    else return item;
  });
}

/// An argument without expressions, so that one that is saved is not computed twice.
template <class X> decltype(auto) computed(X const& argument) {
  return each_item(argument, []<class T>(T const& item) -> decltype(auto) {
    if constexpr ((TypedKind<T> || ErasedKind<T>) && !Stored<T>) return item.eval();
    else return item;
  });
}

/// The op that gives what an op in place leaves in its first argument.
template <class Op> struct OutOfPlace {};
template <bool Adds> struct OutOfPlace<Scatter<Adds, true>> : std::type_identity<Scatter<Adds, false>> {};
template <> struct OutOfPlace<IndexAdd<true>> : std::type_identity<IndexAdd<false>> {};
template <> struct OutOfPlace<IndexPutList<true>> : std::type_identity<IndexPutList<false>> {};

template <class... Args> void derive_if_defined([[maybe_unused]] Args&&... args) {
  if constexpr (requires { derive(args...); }) derive(args...);
}

template <class Op> struct TracedCall;

template <class Op> struct RecordedCall {
  template <class First, class... Rest> static auto run(Op const& op, First const& first, Rest const&... rest) {
    if constexpr ((is_traced<First> || ... || is_traced<Rest>)) {
      return TracedCall<Op>::run(op, first, rest...);
    } else if constexpr (writes && !RecordedKind<First>) {
      refuse<Fault::unrecorded_write, Op, First, Rest...>();
      return Done{};
    } else if constexpr (writes) {
      write(op, first, rest...);
      return Done{};
    } else {
      return read(op, computed(first), computed(rest)...);
    }
  }

  template <class Target, class... Operands>
  static void update(Op const& op, Target const& target, Operands const&... operands) {
    if constexpr (!RecordedKind<Target>) {
      refuse<Fault::unrecorded_write, Op, Target, Operands...>();
    } else if (!must_record_write(Op::name, *Access::inside(target), (count_requiring_grad(operands) + ...) > 0)) {
      detail::update(op, target.detach(), plain(operands)...);
    } else if constexpr (std::is_same_v<Op, Add> || std::is_same_v<Op, Sub>) {
      dispatch(Store{{}, Op::name}, target, dispatch(op, target, operands...));
    } else {
      // The op may save the value that is about to be overwritten.
      dispatch(Store{{}, Op::name}, target, dispatch(op, target.clone(), operands...));
    }
  }

 private:
  static constexpr bool writes =
      std::is_same_v<Op, Store> || std::is_same_v<Op, IndexPut<false>> || requires { typename OutOfPlace<Op>::type; };
  static constexpr bool may_view = Op::is_view || std::is_same_v<Op, Copy<false>>;

  template <class Target, class... Rest> static void write(Op const& op, Target const& target, Rest const&... rest) {
    auto const unrecorded = [&] { dispatch(op, target.detach(), plain(rest)...); };
    if constexpr (std::is_same_v<Op, Store>) {
      overwrite(op.update.empty() ? Op::name : op.update, target, rest..., unrecorded);
    } else if (must_record_write(Op::name, *Access::inside(target), (count_requiring_grad(rest) + ...) > 0)) {
      dispatch(Store{}, target, dispatch(typename OutOfPlace<Op>::type{}, target, rest...));
    } else {
      unrecorded();
    }
  }

  template <class First, class... Rest> static auto read(Op const& op, First const& first, Rest const&... rest) {
    auto const result = dispatch(op, plain(first), plain(rest)...);
    using Result = Bare<decltype(result)>;
    if constexpr (PoisonKind<Result> || std::is_same_v<Result, bool>) {
      return result;
    } else if constexpr (may_view) {
      return view_of(first, result);
    } else if constexpr (std::is_same_v<Op, IndexByTensor>) {
      auto const picked = variable(op, result.eval(), {}, first, rest...);
      using Base = Plain<decltype(picked)>;
      PickedFrom from;
      if constexpr (RecordedKind<First> && Stored<First>) from = {Access::inside(first), subscript_list(rest...)};
      return Access::adopt<PickedVariable<Base, RecordedKind<First> && Stored<First>>>(
          std::pair{Access::inside(picked), std::move(from)});
    } else if constexpr (TensorKind<Result>) {
      return variable(op, result.eval(), {}, first, rest...);
    } else if constexpr (requires { result.counts; }) {
      return UniqueValues{variable(op, result.values, {}, first, rest...), Variable{result.inverse},
                          Variable{result.counts}};
    } else if constexpr (requires { result.indices; }) {
      return ValuesAndIndices{variable(op, result.values, Access::handle(result.indices), first, rest...),
                              Variable{result.indices}};
    } else if constexpr (TensorList<Result>) {
      return each_item(result, [&](auto const& part) { return view_of(first, part); });
    } else {
      return std::apply([&](auto const&... parts) { return std::array{view_of(first, parts)...}; }, result);
    }
  }

  /// A view of what is read-only stays so. A reshape that had to copy is no view.
  template <class Viewed, class Result> static auto view_of(Viewed const& viewed, Result const& result) {
    Handle const& value = Access::handle(result);
    StatePointer state = value.shares_storage(Access::handle(viewed))
                             ? view_state<Unshaped<Result>>(value, Access::inside(viewed))
                             : Access::inside(variable(Reshape{}, result, {}, viewed));
    if constexpr (Stored<Viewed>) return Access::adopt<Variable<Result>>(std::move(state));
    else return Access::adopt<PickedVariable<Result, false>>(std::pair{std::move(state), PickedFrom{}});
  }

  template <class Derived, class Result, class... Args>
  static Variable<Result> variable(Derived const& op, Result const& result, Handle const& indices,
                                   Args const&... args) {
    using First = Plain<std::tuple_element_t<0, std::tuple<Args...>>>;
    NodePointer node;
    if (int const wanted = process::records_gradients ? (count_requiring_grad(args) + ...) : 0; wanted > 0) {
      node = recorded<Unshaped<Result>>(Op::name, Access::handle(result), [&]<class T>(T& tape) {
        if (indices) tape.indices = Access::adopt<Tensor<i64, T::backend>>(indices);
        derive_if_defined(op, tape, with_run_time_dims<First>(args)...);
        if (tape.served < wanted)
          fail<GradError>(Op::name,
                          {"there is no derivative for an argument that requires a gradient; pass its detach()"});
      });
    }
    return Access::adopt<Variable<Result>>(make_state(Access::handle(result), std::move(node)));
  }

  template <class First, class X> static decltype(auto) with_run_time_dims(X const& argument) {
    if constexpr (is_static<X>) return Op::template read_static<First>(argument);
    else return argument;
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail
