// The front door: every public operation hands its op and arguments to `dispatch`.
#pragma once
#include "../expr/transfer.hpp"
#include "overrides.hpp"
#include "typed.hpp"

namespace tenet::detail::inline TENET_TARGET {

// The layers that tenet/sparse.hpp, tenet/autograd.hpp and tenet/any.hpp define.
template <class Op> struct SparseCall;
template <class Op> struct RecordedCall;
template <class Op> struct ErasedCall;

template <class List> struct Kinds;
template <class... T> struct Kinds<Types<T...>> {
  static constexpr bool poisoned = (PoisonKind<T> || ...), erased = (ErasedKind<T> || ...);
  static constexpr bool sparse = (SparseKind<T> || ...), recorded = (RecordedKind<T> || ...);
  static constexpr bool overridable = (std::is_base_of_v<Overridable, T> || ...);
  static constexpr bool overridden = [] {
    if constexpr (overridable) return Overrides<Types<T...>>::present;
    else return false;
  }();
  using Layer = Overrides<Types<T...>>;
};

template <class... Args> using KindsOf = Kinds<decltype((typename Items<Bare<Args>>::type{} + ...))>;

template <class Op, class... Args> TENET_INLINE auto dispatch(Op const& op, Args&&... args) {
  using Present = KindsOf<Args...>;
  if constexpr (Present::poisoned) {
    return Dependent<Op, Poison>{};
  } else if constexpr (Present::overridden) {
    return Present::Layer::call(op, TENET_FORWARD(args)...);
  } else if constexpr (Present::sparse || Op::makes_sparse) {
    return SparseCall<Op>::run(op, args...);
  } else if constexpr (Present::recorded) {
    return RecordedCall<Op>::run(op, args...);
  } else if constexpr (Present::erased) {
    return ErasedCall<Op>::run(op, args...);
  } else {
    using Call = TypedCall<Op, Bare<Args>...>;
    if constexpr (Call::fault == Fault::none) {
      return Call::run(std::make_index_sequence<sizeof...(Args) - 1>{}, op, TENET_FORWARD(args)...);
    } else {
      if constexpr (!Call::lenient) refuse<Call::fault, Op, Bare<Args>...>();
      return Dependent<Op, Poison>{};
    }
  }
}

/// The base of every op. An op adds a `name` and `run<S, B>(arguments...)`, and replaces the defaults that differ.
template <class Op> struct Operation {
  static constexpr Signature signature{};
  static constexpr Use use = Use::selects;
  /// If so, it has `run<B>` instead, and its results have the dtype of its values.
  static constexpr bool is_dtype_blind = false;
  /// If so, it is also dtype-blind, and its one result may share its first argument's storage.
  static constexpr bool is_view = false;
  static constexpr bool is_pointwise = false, makes_sparse = false;
  /// If so, it is pointwise and gives zero for zero, so that it takes a sparse tensor.
  static constexpr bool keeps_zero = false;
  /// The static shape of its results, or the fault in its arguments' shapes.
  template <class... Args> using Shaped = Known<AnyShape>;

  /// Turns dims given as template arguments into numbers, by the op's `Rule`.
  template <class X> static Sizes read_static(auto dims) { return dim_numbers<typename Op::Rule, shape_of<X>>(dims); }

  /// Runs the op on other arguments: this is how a `tensor_function` hands the work back.
  template <class... Args> auto operator()(Args&&... args) const {
    return dispatch(static_cast<Op const&>(*this), TENET_FORWARD(args)...);
  }
};

template <class Op> struct Rearrangement : Operation<Op> {
  static constexpr bool is_dtype_blind = true;
};

template <class Op> struct View : Rearrangement<Op> {
  static constexpr bool is_view = true;
};

}  // namespace tenet::detail::inline TENET_TARGET

// A member that calls the free function of its name, for use in a mixin `template <class Self>`.
#define TENET_MEMBER_AS(member, function)                                                                \
  template <auto... Given, class... Args> [[nodiscard]] TENET_TAGGED auto member(Args&&... args) const { \
    if constexpr (sizeof...(Given) == 0)                                                                 \
      return ::tenet::function(static_cast<Self const&>(*this), TENET_FORWARD(args)...);                 \
    else return ::tenet::function<Given...>(static_cast<Self const&>(*this), TENET_FORWARD(args)...);    \
  }
#define TENET_MEMBER(function) TENET_MEMBER_AS(function, function)

// The same for a function of the tensor alone, which is cheaper to compile.
#define TENET_UNARY_MEMBER(function) \
  [[nodiscard]] TENET_TAGGED auto function() const { return ::tenet::function(static_cast<Self const&>(*this)); }

// A further overload, whose first parameter can be given in braces.
#define TENET_BRACED_MEMBER_AS(member, function, Braced)                                                     \
  template <class... Args> [[nodiscard]] TENET_TAGGED auto member(Braced first, Args const&... args) const { \
    return ::tenet::function(static_cast<Self const&>(*this), first, args...);                               \
  }
#define TENET_BRACED_MEMBER(function, Braced) TENET_BRACED_MEMBER_AS(function, function, Braced)

// The overloads of a function along one dim: f(x, dim) and f<dim>(x).
#define TENET_ALONG_DIM(function, Op)                                                   \
  template <detail::TensorArg X> [[nodiscard]] auto function(X&& x, std::int64_t dim) { \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), Sizes{dim});                \
  }                                                                                     \
  template <auto Dim, detail::TensorArg X> [[nodiscard]] auto function(X&& x) {         \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), detail::Static<Dim>{});     \
  }
