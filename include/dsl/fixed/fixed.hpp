#pragma once
#include <span>

#include "members.hpp"

namespace tenet {

template <ScalarType S, auto... Extents> class Fixed;

namespace detail {

template <auto E>
concept PositiveExtent = Integer<decltype(E)> && E > 0;
template <ScalarType S, auto... E>
concept FixedParameters = !is_complex(S) && (PositiveExtent<E> && ...);

template <ScalarType S> struct FixedFamily {
  static constexpr ScalarType dtype = S;
  using Element = element_t<S>;
  template <auto... E> using Of = Fixed<S, int{E}...>;
};

}  // namespace detail

/// A small tensor as a value: its elements lie in it, row-major, and start as zeros.
template <ScalarType S, auto... Extents>
class Fixed : public detail::base::Small<Fixed<S, Extents...>, detail::FixedFamily<S>, Extents...> {
  using Base = detail::base::Small<Fixed, detail::FixedFamily<S>, Extents...>;
  using Element = element_t<S>;
  static constexpr std::size_t count = (std::size_t{1} * ... * std::size_t{Extents});

 public:
  using Base::Base;
  Fixed() = default;
  Fixed(Fixed const&) = default;
  /// The values of another of this dtype, whose shape must be the same.
  template <detail::SmallKind X>
    requires(Base::template converts_from<X>)
  TENET_TAGGED TENET_INLINE constexpr Fixed(X const& values) {
    this->convert_from(values);
  }
  Fixed& operator=(Fixed const&) & = default;
  template <detail::SmallKind X, auto Why = detail::part_assigned>
  Fixed& operator=(X const& values) && = delete;  // tenet: a part of a Fixed is a copy; join parts with cat<0>()
  ~Fixed() = default;

  /// Sets every element to a number.
  TENET_TAGGED TENET_INLINE constexpr Fixed& operator=(detail::Number auto value) & {
    this->fill_(value);
    return *this;
  }

  /// The element of a 0-d Fixed.
  TENET_INLINE constexpr operator Element() const
    requires(sizeof...(Extents) == 0)
  {
    return *data();
  }

  /// The first element's address.
  [[nodiscard]] TENET_INLINE constexpr Element* data() { return &detail::Access::element(*this, 0); }
  [[nodiscard]] TENET_INLINE constexpr Element const* data() const { return &detail::Access::element(*this, 0); }

  /// The elements in row-major order; of a temporary, a copy.
  [[nodiscard]] constexpr auto elements() & { return std::span<Element, count>{data(), count}; }
  [[nodiscard]] constexpr auto elements() const& { return std::span<Element const, count>{data(), count}; }
  [[nodiscard]] constexpr auto elements() const&& { return detail::bit_cast<std::array<Element, count>>(*this); }
  /// A copy of them.
  [[nodiscard]] std::vector<Element> to_vector() const { return {data(), data() + count}; }
};

template <ScalarType S, auto... Extents>
  requires(!detail::FixedParameters<S, Extents...>)
class Fixed<S, Extents...> : public detail::Poison {
  static_assert(
      detail::FixedParameters<S, Extents...>,
      "tenet: a Fixed has a real dtype and extents that are positive numbers; use a Tensor for anything else");
};

namespace detail::inline TENET_TARGET::fixed {

template <ScalarType S, class Cell, class Sh> class Item;

template <ScalarType S, class Cell> struct ItemFamily {
  static constexpr ScalarType dtype = S;
  using Element = Cell;
  template <int... E> using Of = Item<S, Cell, Shape<E...>>;
};

/// What stands for a Fixed within `vmap` and `jacobian`. Its Shape brings tenet's functions into a call's lookup.
template <ScalarType S, class Cell, auto... E>
class Item<S, Cell, Shape<E...>> : public base::Small<Item<S, Cell, Shape<E...>>, ItemFamily<S, Cell>, E...> {
  using Base = base::Small<Item, ItemFamily<S, Cell>, E...>;

 public:
  using Base::Base;
  Item() = default;
  Item(Item const&) = default;
  template <SmallKind X>
    requires(Base::template converts_from<X>)
  TENET_INLINE constexpr Item(X const& values) {
    this->convert_from(values);
  }
  Item& operator=(Item const&) & = default;
  template <Number T>
    requires(sizeof...(E) == 0)
  TENET_INLINE constexpr Item(T value) {
    this->fill_(value);
  }
  ~Item() = default;

  TENET_INLINE constexpr Item& operator=(Number auto value) & {
    this->fill_(value);
    return *this;
  }
};

template <ScalarType S, class Cell, class Sh> struct SmallFor : std::type_identity<Item<S, Cell, Sh>> {};
template <ScalarType S, Single Cell, auto... E>
struct SmallFor<S, Cell, Shape<E...>> : std::type_identity<Fixed<S, int{E}...>> {};

/// The Fixed or item of dtype S whose cells are like this one.
template <ScalarType S, class Cell, class Sh> using SmallOf = typename SmallFor<S, Retyped<Cell, S>, Sh>::type;

template <class X> struct CellIn : std::type_identity<Vec<bool, 1>> {};
template <SmallKind X>
struct CellIn<X> : std::conditional<Number<typename X::value_type>, Lanes<X::dtype(), 1>, typename X::value_type> {};
template <class X> using CellOf = typename CellIn<X>::type;

/// The cell in which these operands meet, in dtype S.
template <ScalarType S, class... X> using CellFor = CommonCell<Retyped<CellOf<X>, S>...>;

/// An element, by its place in row-major order, as a cell of type V.
template <class V, class X> TENET_INLINE constexpr V cell(X const& x, int at) {
  if constexpr (Number<typename X::value_type>) return as_cell<V>(CellOf<X>::load(&Access::element(x, at)));
  else return as_cell<V>(Access::element(x, at));
}

template <class X, class V> TENET_INLINE constexpr void set_cell(X& x, int at, V const& value) {
  if constexpr (Number<typename X::value_type>) as_cell<CellOf<X>>(value).store(&Access::element(x, at));
  else Access::element(x, at) = rounded_to<X::dtype()>(as_cell<CellOf<X>>(value));
}

/// The value whose cell at each place is `f(place)`, which takes about Work instructions.
template <ScalarType S, class Sh, int Work = 1, class F> TENET_INLINE constexpr auto tabulate(F const& f) {
  SmallOf<S, Bare<decltype(f(0))>, Sh> result{base::Unset{}};
  repeat<count_of<Sh>, Work * work_of<CellOf<decltype(result)>>>(
      [&](int i) TENET_INLINE_LAMBDA { set_cell(result, i, f(i)); });
  return result;
}

}  // namespace detail::inline TENET_TARGET::fixed
}  // namespace tenet

template <tenet::detail::SmallKind X>
  requires(std::is_same_v<X, typename X::tenet_small_type> && X::dim() > 0)
struct std::tuple_size<X> : std::integral_constant<std::size_t, static_cast<std::size_t>(X::size(0))> {};

template <std::size_t At, tenet::detail::SmallKind X>
  requires std::is_same_v<X, typename X::tenet_small_type>
struct std::tuple_element<At, X> : std::type_identity<decltype(std::declval<X>().template get<At>())> {};
