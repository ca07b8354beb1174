// What stands for one element while a Fixed or an item is computed on: its cell.
//
// A cell is one lane for a Fixed, and a lane for each item within `vmap`. Where those outgrow a register, it is two
// Halves. Within `jacobian` a Dual wraps any of these, or another Dual. All behave as lanes, so op bodies run on them.
#pragma once
#include "../ops/pointwise/arithmetic.hpp"
#include "../ops/pointwise/comparison.hpp"
#include "walks.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

using lane::Mask;
using lane::Vec;

/// The operators of a cell that is made of others. `applied` is in compound.hpp.
template <class Self, int N> struct Operators {
  static constexpr int lanes = N;
  static constexpr bool is_complex = false;

#define TENET_OPERATOR(Result, symbol, Op) \
  friend TENET_INLINE constexpr Result operator symbol(Self const& a, Self const& b) { return applied(Op{}, a, b); }
  TENET_OPERATOR(Self, +, Add)
  TENET_OPERATOR(Self, -, Sub)
  TENET_OPERATOR(Self, *, Mul)
  TENET_OPERATOR(Self, /, Div)
  TENET_OPERATOR(Mask<N>, ==, Eq)
  TENET_OPERATOR(Mask<N>, !=, Ne)
  TENET_OPERATOR(Mask<N>, <, Lt)
  TENET_OPERATOR(Mask<N>, <=, Le)
  TENET_OPERATOR(Mask<N>, >, Gt)
  TENET_OPERATOR(Mask<N>, >=, Ge)
#undef TENET_OPERATOR
  friend TENET_INLINE constexpr Self operator-(Self const& a) { return applied(Neg{}, a); }
};

template <class V> struct Halves : Operators<Halves<V>, 2 * V::lanes> {
  using value_type = typename V::value_type;
  V low, high;

  Halves() = default;
  TENET_INLINE constexpr Halves(V first, V second) : low{first}, high{second} {}
  template <class U>
    requires std::is_arithmetic_v<U>
  TENET_INLINE constexpr Halves(U number) : low{number}, high{number} {}

  TENET_INLINE static Halves load(value_type const* from) { return {V::load(from), V::load(from + V::lanes)}; }
  TENET_INLINE void store(value_type* to) const {
    low.store(to);
    high.store(to + V::lanes);
  }
};

/// A value with its derivatives by Count inputs. The Tag tells the calls of `jacobian` apart when they nest.
template <class V, int Count, class Tag> struct Dual : Operators<Dual<V, Count, Tag>, V::lanes> {
  using value_type = typename V::value_type;
  static constexpr bool is_complex = V::is_complex;
  using Value = V;
  using Level = Tag;
  static constexpr int inputs = Count;

  V value;
  V tangents[std::size_t{Count}];
  /// The inputs that it depends on; the last bit stands for the rest. The compiler follows this through inlined code
  /// and drops the other tangents, which it may not do for a product with 0.0. Nor can they turn into 0 * inf.
  std::uint64_t live;

  Dual() = default;
  TENET_INLINE constexpr explicit Dual(V const& constant) : value{constant}, live{0} {
    repeat<Count>([&](int k) TENET_INLINE_LAMBDA { tangents[k] = 0; });
  }
  template <class U>
    requires std::is_arithmetic_v<U>
  TENET_INLINE constexpr Dual(U number) : Dual{V{number}} {}

  TENET_INLINE static constexpr std::uint64_t bit(int input) { return std::uint64_t{1} << (input < 63 ? input : 63); }
  [[nodiscard]] TENET_INLINE constexpr bool depends_on(int input) const { return (live & bit(input)) != 0; }
};

template <class C> inline constexpr bool is_dual = false;
template <class V, int Count, class Tag> inline constexpr bool is_dual<Dual<V, Count, Tag>> = true;
template <class C> inline constexpr bool is_halves = false;
template <class V> inline constexpr bool is_halves<Halves<V>> = true;

/// The cell of a Fixed.
template <class C>
concept Single = C::lanes == 1 && !is_dual<C>;

/// About how many instructions an operation on a cell takes.
template <class C> inline constexpr int work_of = 1;
template <class V, int Count, class Tag> inline constexpr int work_of<Dual<V, Count, Tag>> = (1 + Count) * work_of<V>;

template <class T, int N>
using LanesOf = std::conditional_t<(sizeof(T) * N > TENET_REGISTER_BYTES), Halves<Vec<T, N / 2>>, Vec<T, N>>;

template <class C, class T> struct Retype : std::type_identity<LanesOf<T, C::lanes>> {};
template <class V, int Count, class Tag, std::floating_point T>
struct Retype<Dual<V, Count, Tag>, T> : std::type_identity<Dual<typename Retype<V, T>::type, Count, Tag>> {};
/// A cell like C for another dtype. Only a floating one keeps derivatives.
template <class C, ScalarType S> using Retyped = typename Retype<C, real_t<S>>::type;

template <class C, class Tag> inline constexpr bool has_level = false;
template <class V, int Count, class Own, class Tag>
inline constexpr bool has_level<Dual<V, Count, Own>, Tag> = std::is_same_v<Own, Tag> || has_level<V, Tag>;

inline constexpr int value_part = -1;

/// The value, or the tangent for one input, at the level with this Tag, however deep that lies.
template <class Tag, class C> TENET_INLINE constexpr auto part(C const& x, int which) {
  if constexpr (!has_level<C, Tag>) {
    return which == value_part ? x : C{0};
  } else if constexpr (std::is_same_v<typename C::Level, Tag>) {
    return which == value_part ? x.value : x.tangents[which];
  } else {
    Dual<decltype(part<Tag>(x.value, which)), C::inputs, typename C::Level> result{part<Tag>(x.value, which)};
    repeat<C::inputs>([&](int k) TENET_INLINE_LAMBDA { result.tangents[k] = part<Tag>(x.tangents[k], which); });
    result.live = x.live;
    return result;
  }
}
template <class C, class Tag> using Without = decltype(part<Tag>(std::declval<C>(), value_part));

/// The cell that can hold the values of all these, which have one dtype.
template <class First, class... Rest> struct Common : std::type_identity<First> {};
template <class... C> using CommonCell = typename Common<C...>::type;

template <class A, class B> constexpr auto common_cell() {
  if constexpr (is_dual<A>)
    return std::type_identity<
        Dual<CommonCell<typename A::Value, Without<B, typename A::Level>>, A::inputs, typename A::Level>>{};
  else if constexpr (is_dual<B>) return common_cell<B, A>();
  else return std::type_identity<std::conditional_t<A::lanes == 1, B, A>>{};
}
template <class A, class B, class... Rest>
struct Common<A, B, Rest...> : Common<typename decltype(common_cell<A, B>())::type, Rest...> {};

template <class V, class Other> inline constexpr bool holds_cells_of = std::is_same_v<CommonCell<V, Other>, V>;

/// A cell without any of its derivatives.
template <class C> TENET_INLINE constexpr auto& primal(C& x) {
  if constexpr (is_dual<std::remove_const_t<C>>) return primal(x.value);
  else return x;
}
template <class C> using Primal = Bare<decltype(primal(std::declval<C&>()))>;

template <int Which, class C> TENET_INLINE auto half_of(C const& x) {
  if constexpr (is_halves<C>) {
    return Which == 0 ? x.low : x.high;
  } else {
    typename C::value_type items[std::size_t{C::lanes}];
    x.store(items);
    return Vec<typename C::value_type, C::lanes / 2>::load(items + Which * C::lanes / 2);
  }
}

template <class T, int N> TENET_INLINE LanesOf<T, 2 * N> from_halves(Vec<T, N> low, Vec<T, N> high) {
  T items[2 * std::size_t{N}];
  Halves{low, high}.store(items);
  return LanesOf<T, 2 * N>::load(items);
}

/// Converts a cell to another dtype, to more lanes, or to more levels of derivatives.
template <class To, class From> TENET_INLINE constexpr To as_cell(From const& x) {
  using T = typename To::value_type;
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (is_dual<To>) {
    using Tag = typename To::Level;
    To result{as_cell<typename To::Value>(part<Tag>(x, value_part))};
    if constexpr (has_level<From, Tag>) {
      repeat<To::inputs>(
          [&](int k) TENET_INLINE_LAMBDA { result.tangents[k] = as_cell<typename To::Value>(part<Tag>(x, k)); });
      result.live = std::is_same_v<typename From::Level, Tag> ? x.live : ~std::uint64_t{0};
    }
    return result;
  } else if constexpr (is_dual<From>) {
    return as_cell<To>(x.value);
  } else if constexpr (From::lanes < To::lanes) {
    return as_cell<Vec<T, 1>>(x).raw;
  } else if constexpr (is_halves<To> || is_halves<From>) {
    using Half = Vec<T, To::lanes / 2>;
    return from_halves(as_cell<Half>(half_of<0>(x)), as_cell<Half>(half_of<1>(x)));
  } else {
    return convert_lanes<scalar_type_of<T>>(x);
  }
}

/// Rounds a cell to a 16-bit dtype; any other leaves it as it is.
template <ScalarType S, class C> TENET_INLINE constexpr C rounded_to(C x) {
  if constexpr (compute_dtype(S) != S) {
    element_t<S> narrow[std::size_t{C::lanes}];
    primal(x).store(narrow);
    primal(x) = Primal<C>::load(narrow);
  }
  return x;
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed
