// What kinds of argument there are, and how the library reaches inside them.
#pragma once
#include <tuple>
#include <vector>

#include "../expr/hoisting.hpp"
#include "../shape/rules.hpp"
#include "../support/faults.hpp"

namespace tenet {

template <ScalarType S, Backend B = CPU, class Sh = AnyShape> class Tensor;
class AnyTensor;
template <class Base> class Variable;
template <class Values, class Indices> struct ValuesAndIndices;
template <class Values, class Indices> struct UniqueValues;

/// The base of a user's type that takes over tenet's functions through a static `tensor_function`.
struct Overridable {};

/// The type of `disabled`.
struct Disabled {};
/// As a class's `tensor_function`, switches off the handler that it inherits.
inline constexpr Disabled disabled{};

namespace detail {

template <ScalarType S, Backend B, class Sh, class Node> class Expr;
template <class Base, bool Writable> class Indexed;
struct Poison;

// The bases of tensors have a namespace of their own, so that calls on a tensor do not look into `detail`.
namespace base {
struct AnyKind {};
struct Typed : AnyKind {};      // has a static dtype(), backend() and shape_type
struct Erased : AnyKind {};     // knows them at run time
struct Recorded : AnyKind {};   // a Variable, whose `detach()` is of its `tensor_type`
struct Carrying : Recorded {};  // a jet, which a function gets from `jvp` or `grad`
struct Sparse : AnyKind {};     // holds indices and values
struct Poisoned : AnyKind {};   // stands for the result of a refused call
}  // namespace base

template <class T> using Bare = std::remove_cvref_t<T>;

/// T, named so that it need not be complete until a template on `On` is instantiated.
template <class On, class T> using Dependent = std::conditional_t<std::is_void_v<On>, On, T>;

/// The result of a call that is there only to be refused.
template <Fault Why, class On> auto refused() {
  refuse<Why, On>();
  return Dependent<On, Poison>{};
}

template <class T>
concept TensorKind = std::is_base_of_v<base::AnyKind, Bare<T>>;
template <class T>
concept TypedKind = std::is_base_of_v<base::Typed, Bare<T>>;
template <class T>
concept ErasedKind = std::is_base_of_v<base::Erased, Bare<T>>;
template <class T>
concept RecordedKind = std::is_base_of_v<base::Recorded, Bare<T>>;
template <class T>
concept JetKind = std::is_base_of_v<base::Carrying, Bare<T>>;
template <class T>
concept SparseKind = std::is_base_of_v<base::Sparse, Bare<T>>;
template <class T>
concept PoisonKind = std::is_base_of_v<base::Poisoned, Bare<T>>;

/// A Fixed, or an item that stands for one within `vmap` or `jacobian`. A shared base would cost each row a byte.
template <class T>
concept SmallKind = requires { typename Bare<T>::tenet_small_type; };

/// A tensor with storage of its own, as opposed to an expression.
template <class T>
concept Stored = TensorKind<T> && Bare<T>::is_stored;

template <class T> inline constexpr bool is_values_and_indices = false;
template <class... Field> inline constexpr bool is_values_and_indices<ValuesAndIndices<Field...>> = true;
template <class... Field> inline constexpr bool is_values_and_indices<UniqueValues<Field...>> = true;

/// What a public function takes where PyTorch takes a tensor, or takes to refuse it in one sentence.
template <class T>
concept TensorArg =
    TensorKind<T> || SmallKind<T> || std::is_base_of_v<Overridable, Bare<T>> || is_values_and_indices<Bare<T>>;
/// What it takes where PyTorch takes a tensor or a number.
template <class T>
concept OperandArg = TensorArg<T> || ScalarLike<T>;
template <class T>
concept TensorOrReal = TensorArg<T> || std::is_arithmetic_v<T>;
template <class T>
concept TensorOrCount = TensorArg<T> || Integer<T>;
/// Operands of which at least one is a tensor.
template <class... T>
concept OperandArgs = (TensorArg<T> || ...) && (OperandArg<T> && ...);
template <class T> inline constexpr bool is_optional_tensor = false;
template <class T> inline constexpr bool is_optional_tensor<std::optional<T>> = TensorArg<T>;
/// A tensor, `std::nullopt` for none, or a `std::optional` of one.
template <class T>
concept OptionalTensorArg = TensorArg<T> || std::is_same_v<Bare<T>, std::nullopt_t> || is_optional_tensor<Bare<T>>;

template <class... T> struct Types {
  template <class... More> constexpr Types<T..., More...> operator+(Types<More...> /*more*/) const { return {}; }
};

/// The types that one argument holds: those of a list's items, or its own.
template <class T> struct Items {
  using type = Types<T>;
};
template <class T> struct Items<std::vector<T>> {
  using type = Types<T>;
};
template <class... T> struct Items<std::tuple<T...>> {
  using type = Types<Bare<T>...>;
};

template <class T> inline constexpr bool is_tensor_list = false;
template <class T> inline constexpr bool is_tensor_list<std::vector<T>> = TensorArg<T>;
template <class... T>
inline constexpr bool is_tensor_list<std::tuple<T...>> = (TensorArg<T> && ...) && sizeof...(T) > 0;

template <class T>
concept TensorList = is_tensor_list<Bare<T>>;

/// Whether a type holds readers: an expression, a selection, or a list of them. nvcc asks while it is incomplete.
template <class T> inline constexpr bool holds_readers = false;
template <ScalarType S, Backend B, class Sh, class Node>
inline constexpr bool holds_readers<Expr<S, B, Sh, Node>> = true;
template <class Base, bool Writable> inline constexpr bool holds_readers<Indexed<Base, Writable>> = true;
template <class T> inline constexpr bool holds_readers<std::vector<T>> = holds_readers<T>;
template <class... T> inline constexpr bool holds_readers<std::tuple<T...>> = (holds_readers<T> || ...);

/// Of a forwarded argument: whether it is a temporary that does.
template <class X>
concept Spent = std::is_same_v<X, Bare<X>> && holds_readers<X>;

/// Moves such a temporary to one that ends with the caller's own statement.
template <class X> TENET_INLINE constexpr decltype(auto) used_up(X&& argument) {
  if constexpr (Spent<X>) return X(TENET_FORWARD(argument));
  else return TENET_FORWARD(argument);
}

/// The same, as a constant.
template <class X>
TENET_INLINE constexpr std::conditional_t<Spent<X>, X const, X&&> held(
    X&& argument) {  // NOLINT(readability-const-return-type)
  return TENET_FORWARD(argument);
}
/// A literal that is passed on is no constant any more, so its word is checked at run time.
template <std::size_t N> constexpr std::string_view held(char const (&word)[N]) { return word; }

/// Computes such a temporary.
template <class X> TENET_INLINE constexpr decltype(auto) computed(X&& argument) {
  if constexpr (Spent<X>) return TENET_FORWARD(argument).eval();
  else return TENET_FORWARD(argument);
}

template <class List, class F> void for_each_item(List const& list, F f) {
  if constexpr (requires { list.begin(); }) {
    for (auto const& item : list) f(item);
  } else {
    std::apply([&](auto const&... items) { (f(items), ...); }, list);
  }
}

/// The list of what f gives for each item of a vector, an array or a tuple.
template <class T, class F> auto transformed(std::vector<T> const& list, F const& f) {
  std::vector<Bare<decltype(f(list[0]))>> items;
  items.reserve(list.size());
  for (T const& item : list) items.push_back(f(item));
  return items;
}
template <class T, std::size_t N, class F> auto transformed(std::array<T, N> const& list, F const& f) {
  return std::apply([&](auto const&... items) { return std::array{f(items)...}; }, list);
}
template <class... T, class F> auto transformed(std::tuple<T...> const& list, F const& f) {
  return std::apply([&](auto const&... items) { return std::make_tuple(f(items)...); }, list);
}

template <class T> struct DetachedOf {
  using type = T;
};
template <RecordedKind T> struct DetachedOf<T> {
  using type = typename T::tensor_type;
};
/// The tensor type within a Variable; any other type is its own.
template <class T> using Detached = typename DetachedOf<Bare<T>>::type;

/// A tensor type without its static shape.
template <class X> struct UnshapedOf {
  using type = AnyTensor;
};
template <TypedKind X> struct UnshapedOf<X> {
  using type = Tensor<X::dtype(), X::backend()>;
};
template <class X> using Unshaped = typename UnshapedOf<Detached<X>>::type;

/// What a fused function gets for a Variable.
template <class Values> class Traced;
template <class T> inline constexpr bool is_traced = false;
template <class Values> inline constexpr bool is_traced<Traced<Values>> = true;

/// Applies f to an argument, or to each item if it is a list of tensors.
template <class X, class F> decltype(auto) each_item(X const& argument, F const& f) {
  if constexpr (TensorList<X>) return transformed(argument, f);
  else return f(argument);
}

/// An argument without its Variables.
template <class X> decltype(auto) detached(X const& argument) {
  return each_item(argument, []<class T>(T const& item) -> decltype(auto) {
    if constexpr (RecordedKind<T>) return item.detach();
    else return item;
  });
}

/// An unknown shape under which a refused call gives Poison and no error, so that `fused` can try each dtype.
struct Lenient : AnyShape {};

template <class T> struct ShapeOf {
  using type = std::conditional_t<ErasedKind<T>, AnyShape, Shape<>>;
};
template <class T>
  requires TypedKind<T> || SmallKind<T>
struct ShapeOf<T> {
  using type = typename T::shape_type;
};
template <RecordedKind T> struct ShapeOf<T> : ShapeOf<typename T::tensor_type> {};
/// An argument's static shape; a number counts as 0-d.
template <class T> using shape_of = typename ShapeOf<Bare<T>>::type;

/// A plain tensor or expression that converts to its element.
template <class T>
concept NumberTensor = TypedKind<T> && is_host<Bare<T>::backend()> && std::is_same_v<shape_of<T>, Shape<>>;

/// The one friend of every tensor class.
struct Access {
  template <class T> TENET_INLINE static T adopt(auto&& inside) { return T{Access{}, TENET_FORWARD(inside)}; }
  /// A stored tensor's handle, or that of an expression's values, computed now. That uses up a temporary one.
  template <class T> TENET_TAGGED TENET_INLINE static decltype(auto) handle(T&& x) {
    return TENET_FORWARD(x).as_handle();
  }
  /// The handle of a temporary Tensor, which is left empty. A borrow stays, since its end would call for a snapshot.
  template <ScalarType S, Backend B, class Sh> TENET_INLINE static Handle taken(Tensor<S, B, Sh>&& x) {
    return x.handle_ && !x.handle_.is_borrowed() ? std::move(x.handle_) : Handle{x.as_handle()};
  }
  template <class T> TENET_TAGGED TENET_INLINE static auto lazy(T&& x) { return TENET_FORWARD(x).as_lazy(); }
  template <class T> static decltype(auto) sizes(T const& x) { return x.own_sizes(); }
  template <class T> static decltype(auto) stored(T const& x) { return x.as_handle(); }
  template <class T> TENET_TAGGED static auto entries(T const& x) { return x.entries(); }
  template <class T> static auto const& inside(T const& x) { return x.inside(); }
  template <class T> TENET_TAGGED TENET_INLINE static decltype(auto) at(T&& x, auto... indices) {
    return TENET_FORWARD(x).at(indices...);
  }
  template <class T> static ScalarType dtype(T const& x) { return x.own_dtype(); }
  template <class T> static Device device(T const& x) { return x.own_device(); }
  /// An element of a Fixed, by its place in row-major order.
  template <class T> TENET_INLINE static constexpr auto& element(T& x, int at) { return x.element_at(at); }
};

}  // namespace detail

/// The values that `max`, `min`, `sort` or `topk` found, and where.
template <class Values, class Indices> struct ValuesAndIndices {
  Values values;
  Indices indices;
};

/// The sorted distinct values, each element's place among them, and how often each occurs.
template <class Values, class Indices> struct UniqueValues {
  Values values;
  Indices inverse, counts;
};

/// Any tensor or expression, typed or erased.
template <class T>
concept TensorLike = detail::TensorKind<T>;
/// A typed tensor or expression of a real floating dtype.
template <class T>
concept FloatingLike = detail::TypedKind<detail::Detached<T>> && is_floating_point(detail::Bare<T>::dtype());
/// A typed tensor or expression of indices: i32 or i64.
template <class T>
concept IndexLike =
    detail::TypedKind<detail::Detached<T>> && (detail::Bare<T>::dtype() == i32 || detail::Bare<T>::dtype() == i64);
/// A typed boolean tensor or expression.
template <class T>
concept MaskLike = detail::TypedKind<detail::Detached<T>> && detail::Bare<T>::dtype() == boolean;
/// A typed tensor or expression whose static shape has this rank.
template <class T, int Rank>
concept OfRank =
    detail::TypedKind<detail::Detached<T>> && Rank >= 0 && detail::static_rank<detail::shape_of<T>> == Rank;

}  // namespace tenet
