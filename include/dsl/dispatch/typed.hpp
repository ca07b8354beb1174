// The bottom layer of the front door: checks a call's static types, strips them, runs the op, and puts them back.
#pragma once
#include "operation.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The dtype and backend that a call runs in, or why it cannot.
struct Verdict {
  Judge judge;
  Backend backend = CPU;
  bool has_backend = false;

  template <class... T> constexpr void see(Role role, Types<T...> /*items*/) { (see_one<T>(role), ...); }

  template <class T> constexpr void see_one([[maybe_unused]] Role role) {
    if constexpr (TypedKind<T>) {
      if (has_backend && backend != T::backend()) judge.object(Fault::backends, T::dtype());
      backend = T::backend();
      has_backend = true;
      judge.see_tensor(role, T::dtype(), std::is_same_v<shape_of<T>, Shape<>>);
    } else if constexpr (SmallKind<T>) {
      judge.see_tensor(role, T::dtype(), std::is_same_v<shape_of<T>, Shape<>>);
    } else if constexpr (Number<T>) {
      judge.see_number(role, category_of_number<T>());
    } else if constexpr (std::is_same_v<T, Scalar>) {
      if (role == Role::value && judge.promotes()) judge.object(Fault::runtime_scalar, boolean);
    }
  }
};

template <class Op, class... Args> constexpr Verdict judge_types() {
  Verdict verdict{Judge{Op::signature}};
  std::size_t place = 0;
  (verdict.see(Op::signature.role(place++), typename Items<Args>::type{}), ...);
  verdict.judge.conclude();
  return verdict;
}

template <class T> inline constexpr bool is_static = false;
template <auto... Values> inline constexpr bool is_static<Static<Values...>> = true;

/// When the expressions that an op gets or builds are computed.
enum class Computed : std::uint8_t { at_once, later };

/// A tensor's values in dtype S, computed only if they have to be.
template <ScalarType S, class X> TENET_INLINE decltype(auto) handle_in(X&& x) {
  if constexpr (Bare<X>::dtype() == S) return Access::handle(TENET_FORWARD(x));
  else return evaluate<Bare<X>::backend()>(cast<S>(Access::lazy(TENET_FORWARD(x))));
}

/// An argument, with numbers in place of what was given as template arguments. `Source` is the call's first argument.
template <class Op, class Source, class Arg> TENET_INLINE decltype(auto) at_run_time(Arg const& arg) {
  if constexpr (is_static<Arg>) return Op::template read_static<Source>(arg);
  else return arg;
}

/// Turns an argument into what ops work on.
template <class Op, Role R, ScalarType S, class Source, class Arg> TENET_INLINE decltype(auto) lower(Arg&& arg) {
  using T = Bare<Arg>;
  static_assert(
      R == Role::dims ? Integer<T> || std::is_base_of_v<Sizes, T> || is_static<T> : R == Role::extents || !is_static<T>,
      "tenet: this op's signature does not say where its dims are");
  if constexpr (is_handed_on(R)) {
    return at_run_time<Op, Source>(arg);
  } else if constexpr (TypedKind<T>) {
    if constexpr (Op::signature.takes == Takes::expressions) return Access::lazy(TENET_FORWARD(arg));
    else return handle_in<arriving_dtype(R, S)>(TENET_FORWARD(arg));
  } else if constexpr (TensorList<T>) {
    std::vector<Handle> handles;
    for_each_item(used_up(TENET_FORWARD(arg)), [&](auto const& item) { handles.push_back(handle_in<S>(item)); });
    return handles;
  } else if constexpr (std::is_same_v<T, std::nullopt_t>) {
    return Handle{};
  } else if constexpr (Number<T> && (R == Role::stored || Op::signature.promotes)) {
    return Scalar{arg};
  } else {
    return lower<Op, Role::parameter, S, Source>(arg);
  }
}

template <class T> inline constexpr bool is_widening = false;
template <ScalarType S, Backend B, class Sh, ScalarType From>
inline constexpr bool is_widening<Expr<S, B, Sh, Cast<S, Load<From>>>> = Kernels<B>::widens(From, S);

/// The operand of a conversion, which is in use for as long as this lives. A writer can hold nothing in use.
template <ScalarType S> class Unconverted {
 public:
  template <class Node>
  explicit Unconverted(Lazy<Node>&& x) : leaf_{std::move(x.leaves[0])}, operand_{leaf_.handle.values(use_)} {}
  [[nodiscard]] HandleOf<S> const& operand() const { return operand_; }

 private:
  Leaf leaf_;
  InUse use_;
  HandleOf<S> operand_;
};

template <class Lowered> TENET_INLINE decltype(auto) as_lowered(Lowered&& lowered) { return TENET_FORWARD(lowered); }
template <ScalarType S> TENET_INLINE HandleOf<S> const& as_lowered(Unconverted<S>&& x) { return x.operand(); }

template <Computed When, class Op, std::size_t Place, ScalarType S, class Source, class Arg>
TENET_INLINE decltype(auto) lower_at(Arg&& arg) {
  using T = Bare<Arg>;
  if constexpr (TypedKind<T> && Stored<T> && Op::signature.takes == Takes::expressions) {
    if constexpr (When == Computed::at_once) return load_at_once<T::dtype()>(Access::handle(arg));
    else if constexpr (std::is_same_v<Arg, Tensor<T::dtype(), T::backend(), shape_of<T>>>)
      return load_for_later<T::dtype(), T::backend()>(Access::taken(TENET_FORWARD(arg)));
    else return load_for_later<T::dtype(), T::backend()>(Access::handle(arg));
  } else if constexpr (Op::template takes_lazily<T, S>) {
    return Access::lazy(TENET_FORWARD(arg));
  } else if constexpr ((Op::signature.widened_places >> Place & 1) != 0 && is_widening<T> && !Writes<Op>) {
    return Unconverted<decltype(Access::lazy(arg).node.child)::dtype>{Access::lazy(TENET_FORWARD(arg))};
  } else {
    return lower<Op, Op::signature.role(Place), S, Source>(TENET_FORWARD(arg));
  }
}

/// Whether an op only moves elements, so that one instance of it serves every dtype.
template <class Op>
concept DtypeBlind = Op::is_dtype_blind;

template <ScalarType S, Backend B, class Op, class... Lowered>
TENET_INLINE auto run_op(Op const& op, Lowered&&... lowered) {
  if constexpr (DtypeBlind<Op>) return op.template run<B>(TENET_FORWARD(lowered)...);
  else return op.template run<S, B>(TENET_FORWARD(lowered)...);
}

/// Gives an op's result its public type. `Wrap` says what a part becomes, and `field<At>()` what the one at a place
/// does.
template <class Op, class Wrap, class Result> TENET_INLINE auto publish(Wrap const& wrap, Result result) {
  static_assert(is_given_as<Result, Op::gives>,
                "tenet: this op's run() does not return what it declares that it gives");
  if constexpr (Op::gives == Gives::truth || Op::gives == Gives::nothing) {
    return result;
  } else if constexpr (Op::gives == Gives::fields) {
    return [&]<std::size_t... At>(std::index_sequence<At...>) {
      return Op::named(wrap.template field<At>()(std::move(std::get<At>(result)))...);
    }(std::make_index_sequence<std::tuple_size_v<Result>>{});
  } else if constexpr (Op::gives == Gives::views) {
    return transformed(result, wrap);
  } else {
    return wrap(std::move(result));
  }
}

template <class Sh, std::size_t At> struct FieldShape : std::type_identity<Sh> {};
template <class... Sh, std::size_t At>
struct FieldShape<Types<Sh...>, At> : std::tuple_element<At, std::tuple<Sh...>> {};

template <ScalarType S, Backend B, class Sh, bool FromStored> struct WrapTyped {
  template <std::size_t At> static constexpr WrapTyped<S, B, typename FieldShape<Sh, At>::type, FromStored> field() {
    return {};
  }

  template <ScalarType R> TENET_INLINE Tensor<R, B, Sh> operator()(HandleOf<R> result) const {
    check_shape(result.handle->sizes, Sh{});
    return Access::adopt<Tensor<R, B, Sh>>(std::move(result.handle));
  }
  TENET_INLINE auto operator()(Handle result) const { return (*this)(HandleOf<S>{std::move(result)}); }
  template <class Node> TENET_INLINE Expr<Node::dtype, B, Sh, Node> operator()(Lazy<Node>&& result) const {
    return Access::adopt<Expr<Node::dtype, B, Sh, Node>>(std::move(result));
  }
  auto operator()(std::same_as<Selection> auto&& result) const {
    return Access::adopt<Indexed<Tensor<S, B>, FromStored>>(TENET_FORWARD(result));
  }
};

/// A view of an expression is the expression of its leaves' views: still fused, and still read-only.
template <Backend B, class Op, class Node, class... Lowered>
Lazy<Node> view_leaves(Op const& op, Lazy<Node> x, Lowered const&... lowered) {
  Sizes const sizes = sizes_of(x.leaves);
  for (std::size_t k = 0; k < std::size_t{Node::leaves}; ++k)
    x.leaves[k].handle = x.leaves[k].handle.viewed(copier<B>, [&](Handle const& values) {
      return op.template run<B>(restride::expand(values, sizes), lowered...);
    });
  x.key = x.leaves[0].handle->key;
  return x;
}

/// Throws unless all the tensors among these arguments are on one device.
template <class... Args> void check_one_device(std::string_view operation, Args const&... args) {
  std::optional<Device> first;
  auto const see = [&]<class T>([[maybe_unused]] T const& item) {
    if constexpr (TypedKind<T>) {
      if (!first) first = item.device();
      check_same_device(operation, *first, item.device());
    }
  };
  auto const see_all = [&]<class T>(T const& argument) {
    if constexpr (TensorList<T>) for_each_item(argument, see);
    else see(argument);
  };
  (see_all(args), ...);
}

template <class Op, class First, class... Rest> struct TypedCall {
  static constexpr Verdict verdict = judge_types<Op, First, Rest...>();
  static constexpr ScalarType S = verdict.judge.dtype;
  static constexpr Backend B = verdict.backend;
  using Shaped = typename Op::template Shaped<First, Rest...>;

  static constexpr bool lenient =
      (std::is_same_v<shape_of<First>, Lenient> || ... || std::is_same_v<shape_of<Rest>, Lenient>);
  // `fused` tries dtypes that a program may never use, so they are not held against it.
  static constexpr Fault fault = verdict.judge.fault != Fault::none ? verdict.judge.fault
                                 : TENET_REFUSES_MIXED_PRECISION && verdict.judge.mixes_precisions && !lenient
                                     ? Fault::mixed_precision
                                     : Shaped::fault;
  using Sh = std::conditional_t<lenient && !is_ranked<typename Shaped::type>, Lenient, typename Shaped::type>;

  template <Computed When, std::size_t... At>
  TENET_INLINE static auto run(std::index_sequence<At...> /*rest*/, Op const& op, auto&& first, auto&&... rest) {
    constexpr WrapTyped<S, B, Sh, Stored<First>> wrap;
    if constexpr (!is_host<B>) check_one_device(Op::name, first, rest...);
    if constexpr (Op::is_view && !Stored<First>) {
      auto result = view_leaves<B>(op, Access::lazy(TENET_FORWARD(first)),
                                   lower<Op, Op::signature.role(At + 1), S, First>(rest)...);
      check_shape(result.leaves[0].handle->sizes, Sh{});
      return wrap(std::move(result));
    } else {
      return publish<Op>(wrap, run_op<S, B>(op, as_lowered(lower_at<When, Op, 0, S, First>(TENET_FORWARD(first))),
                                            as_lowered(lower_at<When, Op, At + 1, S, First>(TENET_FORWARD(rest)))...));
    }
  }
};

template <Computed When, class Op, class... Args> TENET_INLINE auto typed_call(Op const& op, Args&&... args) {
  using Call = TypedCall<Op, Bare<Args>...>;
  if constexpr (Call::fault == Fault::none) {
    return Call::template run<When>(std::make_index_sequence<sizeof...(Args) - 1>{}, op, TENET_FORWARD(args)...);
  } else {
    if constexpr (!Call::lenient) refuse<Call::fault, Op, Bare<Args>...>();
    return Dependent<Op, Poison>{};
  }
}

}  // namespace tenet::detail::inline TENET_TARGET
