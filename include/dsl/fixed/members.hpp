// The members that a Fixed shares with the items that stand for one.
#pragma once
#include "../tensor/stored_members.hpp"
#include "cells.hpp"
#include "rows.hpp"

namespace tenet::detail::base {

/// An index, which may also be a 0-d Fixed of integers, as from `argmax`.
template <class T>
concept SmallIndex = Integer<T> || (SmallKind<T> && Integer<element_t<T::dtype()>> && static_rank<shape_of<T>> == 0);

template <int Length, class T> TENET_INLINE constexpr int checked_index(T const& given, [[maybe_unused]] int dim) {
  int64_t index = 0;
  if constexpr (Integer<T>) index = AnyInteger{given};
  else index = AnyInteger{given.item()};
  if (index < -Length || index >= Length) [[unlikely]]
    TENET_OR_TRAP(fail_index("index", index, dim, Length));
  return static_cast<int>(index < 0 ? index + Length : index);
}

template <class T> inline constexpr bool is_item = false;
template <SmallKind T> inline constexpr bool is_item<T> = !Number<typename T::value_type>;

template <class Row> struct ListOf : std::type_identity<Unset> {};
template <SmallKind Row> struct ListOf<Row> : std::type_identity<typename Row::tenet_listed> {};
/// What the braced list of a row holds.
template <class Row> using ListedIn = typename ListOf<Row>::type;

#define TENET_UPDATE_SMALL(symbol, Op)                                                                   \
  template <OperandArg X> TENET_TAGGED TENET_INLINE constexpr Self& operator symbol(X const& operand)& { \
    return store(dispatch(Op{}, self(), operand));                                                       \
  }

template <class Self, class Family, auto... E>
class Small : public Nesting<Family, E...>::Storage,
              public ArithmeticMembers<Self>,
              public DivisionMembers<Self>,
              public RoundingMembers<Self>,
              public ExponentialMembers<Self>,
              public PowerMembers<Self>,
              public TrigonometryMembers<Self>,
              public SpecialMembers<Self>,
              public LogicMembers<Self>,
              public ComparisonMembers<Self>,
              public SelectionMembers<Self>,
              public ActivationMembers<Self>,
              public SumMembers<Self>,
              public ExtremeMembers<Self>,
              public StatisticsMembers<Self>,
              public SoftmaxMembers<Self>,
              public ViewMembers<Self>,
              public SplitMembers<Self>,
              public MatmulMembers<Self> {
  using Nested = Nesting<Family, E...>;
  using Storage = typename Nested::Storage;
  using Row = typename Nested::Row;
  static constexpr int rank = sizeof...(E), length = Nested::length, count = (1 * ... * int{E});
  static constexpr bool is_plain = Number<typename Family::Element>;

 public:
  using tenet_small_type = Self;
  using value_type = typename Family::Element;
  using shape_type = Shape<int{E}...>;

  using Storage::Storage;
  Small() = default;

  // Lists that do not fit.
  template <Number T>
    requires(rank > 1 || length > 1)
  constexpr explicit Small(T const& /*only*/) {
    refuse<Fault::fixed_list, Self>();
  }
  template <class... T>
    requires(rank > 0 && ((Number<T> || SmallKind<T>) && ...) && sizeof...(T) > 1 &&
             (sizeof...(T) != length || (rank > 1 && (Number<T> && ...))))
  constexpr Small(T const&... /*list*/) {
    refuse<Fault::fixed_list, Self>();
  }
  template <class... T>
    requires(is_plain && rank > 0 && sizeof...(T) > 1 && sizeof...(T) == length && (is_item<T> || ...))
  constexpr Small(T const&... /*list*/) {
    refuse<Fault::item_list, Self>();
  }
  template <std::size_t... Length>
    requires(rank > 1 && sizeof...(Length) > 0 && sizeof...(Length) != length)
  constexpr Small(ListedIn<Row> const (&... rows)[Length]) {
    (void(rows), ...);
    refuse<Fault::fixed_list, Self>();
  }
  using tenet_listed = typename Nested::Given;

  [[nodiscard]] static constexpr ScalarType dtype() { return Family::dtype; }
  [[nodiscard]] static constexpr bool is_signed() { return std::bool_constant<::tenet::is_signed(dtype())>::value; }
  [[nodiscard]] static constexpr bool is_floating_point() {
    return std::bool_constant<::tenet::is_floating_point(dtype())>::value;
  }
  [[nodiscard]] static constexpr bool is_complex() { return false; }
  [[nodiscard]] static constexpr int64_t dim() { return rank; }
  [[nodiscard]] static constexpr int64_t numel() { return count; }
  [[nodiscard]] static Sizes sizes() { return {E...}; }
  [[nodiscard]] static constexpr int64_t size(int64_t dim) {
    int64_t const all[]{E..., 0};
    if (dim < -rank || dim >= rank) TENET_OR_TRAP(existing_dim("size", dim, rank));
    return all[dim < 0 ? dim + rank : dim];
  }

  /// One value in every element.
  [[nodiscard]] TENET_TAGGED TENET_INLINE static constexpr Self full(Number auto value) { return Self{}.store(value); }
  [[nodiscard]] TENET_TAGGED TENET_INLINE static constexpr Self zeros() { return {}; }
  [[nodiscard]] TENET_TAGGED TENET_INLINE static constexpr Self ones() { return full(1); }
  /// A matrix with ones on its diagonal.
  [[nodiscard]] TENET_TAGGED TENET_INLINE static constexpr Self eye() {
    Self result;
    if constexpr (rank != 2) refuse<Fault::matrix, Self>();
    else
      fixed::repeat<int{smaller(E...)}>(
          [&](int i) TENET_INLINE_LAMBDA { Access::element(result, i * (count / length + 1)) = 1; });
    return result;
  }

  /// A row, checked; a negative index counts from the end.
  TENET_INLINE constexpr auto& operator[](SmallIndex auto index) & { return row(*this, index); }
  TENET_INLINE constexpr auto& operator[](SmallIndex auto index) const& { return row(*this, index); }
  TENET_INLINE constexpr auto operator[](SmallIndex auto index) const&& { return row(*this, index); }

  /// An element, checked likewise.
  TENET_INLINE constexpr auto& operator()(SmallIndex auto... indices) & { return element(self(), indices...); }
  TENET_INLINE constexpr auto& operator()(SmallIndex auto... indices) const& { return element(self(), indices...); }
  TENET_INLINE constexpr auto operator()(SmallIndex auto... indices) const&& { return element(self(), indices...); }

  /// A row, for structured bindings.
  template <std::size_t At> [[nodiscard]] TENET_INLINE constexpr auto& get() & { return this->rows_[At]; }
  template <std::size_t At> [[nodiscard]] TENET_INLINE constexpr auto& get() const& { return this->rows_[At]; }
  template <std::size_t At> [[nodiscard]] TENET_INLINE constexpr auto get() const&& { return this->rows_[At]; }

  /// The values in another dtype.
  template <ScalarType Target> [[nodiscard]] TENET_TAGGED TENET_INLINE constexpr auto to() const {
    return dispatch(To<Target>{}, self());
  }
  [[nodiscard]] constexpr Self eval() const { return self(); }
  [[nodiscard]] constexpr Self clone() const { return self(); }
  [[nodiscard]] constexpr Self contiguous() const { return self(); }

  /// The only element, converted if a type is given.
  template <Number T = element_t<Family::dtype>> [[nodiscard]] TENET_TAGGED TENET_INLINE constexpr T item() const {
    refuse<!is_plain ? Fault::item_value : count != 1 ? Fault::conversion : Fault::none, Self>();
    if constexpr (!is_plain) return {};
    else if constexpr (std::is_same_v<T, value_type>) return this->element_at(0);
    else return item_as<T>(this->element_at(0));
  }
  explicit constexpr operator bool() const
    requires(rank > 0 || !is_plain)
  {
    refuse<is_plain ? Fault::truth_value : Fault::item_value, Self>();
    return false;
  }

  /// Sets every element to a number.
  TENET_TAGGED TENET_INLINE constexpr Self& fill_(Number auto value) & { return store(value); }
  TENET_TAGGED TENET_INLINE constexpr Self& zero_() & { return store(0); }
  /// Writes the values of a Fixed of any dtype, which broadcasts to this one.
  TENET_TAGGED TENET_INLINE constexpr Self& copy_(TensorArg auto const& source) & {
    return store(source.template to<dtype()>());
  }

  TENET_COMPOUND_ASSIGNMENTS(TENET_UPDATE_SMALL)

 protected:
  /// Whether a constructor from X is meant as a conversion, and not as a list of one row.
  template <class X>
  static constexpr bool converts_from = X::dtype() == Family::dtype && !std::is_base_of_v<Small, X> &&
                                        !(length == 1 && static_rank<shape_of<X>> == rank - 1);

  template <class X> TENET_TAGGED TENET_INLINE constexpr void convert_from(X const& values) {
    if constexpr (std::is_same_v<shape_of<X>, shape_type>) store(values);
    else refuse<Fault::conversion, Self, X>();
  }

 private:
  friend Access;
  using Storage::element_at;

  [[nodiscard]] TENET_INLINE constexpr Self& self() { return static_cast<Self&>(*this); }
  [[nodiscard]] TENET_INLINE constexpr Self const& self() const { return static_cast<Self const&>(*this); }

  template <class X> TENET_TAGGED TENET_INLINE constexpr Self& store(X const& values) {
    if constexpr (TensorKind<X> && !PoisonKind<X>) refuse<Fault::tensor_into_fixed, Self, X>();
    else if constexpr (!PoisonKind<X>) FixedCall<Dependent<X, Store>>::write(*this, values);
    return self();
  }

  template <class Own> TENET_INLINE static constexpr auto& row(Own& own, auto index) {
    refuse<rank == 0 ? Fault::index_count : Fault::none, Self>();
    if constexpr (rank == 0) return own.self();
    else return own.rows_[checked_index<length>(index, 0)];
  }

  /// An item has no bare numbers, so it gives a 0-d item.
  template <class Own, class... Index> TENET_INLINE static constexpr auto& element(Own& own, Index... indices) {
    if constexpr (sizeof...(Index) != rank) {
      refuse<Fault::index_count, Self, Index...>();
      return own.element_at(0);
    } else if constexpr (is_plain) {
      [[maybe_unused]] int at = 0, dim = 0;
      ((at = at * int{E} + checked_index<int{E}>(indices, dim++)), ...);
      return own.element_at(at);
    } else {
      return descend(own, indices...);
    }
  }
  TENET_INLINE static constexpr auto& descend(auto& own) { return own; }
  TENET_INLINE static constexpr auto& descend(auto& own, auto first, auto... rest) {
    return descend(own[first], rest...);
  }
};

#undef TENET_UPDATE_SMALL

}  // namespace tenet::detail::base
