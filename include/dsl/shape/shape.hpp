// Shapes as types, and their translation to plain values so that rules can be ordinary constexpr functions.
#pragma once
#include <tuple>
#include <type_traits>
#include <utility>

#include "../support/faults.hpp"
#include "sizes.hpp"

namespace tenet {

/// The base of a dim's name: `inline constexpr struct Batch : NamedDim {} batch;`.
struct NamedDim {};

/// The type of `dyn`.
struct Dynamic {};
/// An extent that is known only at run time.
inline constexpr Dynamic dyn{};

/// A shape of known rank; each extent is an int, `dyn` or a name.
template <auto... Extents> struct Shape {
  static_assert(([] {
                  // nvcc makes a reference of it.
                  using Extent = std::remove_cvref_t<decltype(Extents)>;
                  if constexpr (detail::Integer<Extent>) return static_cast<std::int64_t>(Extents) >= 0;
                  else return std::is_same_v<Extent, Dynamic> || std::is_base_of_v<NamedDim, Extent>;
                }() &&
                 ...),
                "tenet: an extent is a size of zero or more, dyn, or a NamedDim; write dyn for an unknown size");
};

/// A shape of which nothing is known until run time.
struct AnyShape {};

namespace detail {

template <class T> inline constexpr bool is_ranked = false;
template <auto... Extents> inline constexpr bool is_ranked<Shape<Extents...>> = true;

/// The rank of a shape type, or -1.
template <class T> inline constexpr int static_rank = -1;
template <auto... Extents> inline constexpr int static_rank<Shape<Extents...>> = sizeof...(Extents);

/// Dims or sizes given as template arguments.
template <auto... Values> struct Static {};

/// A shape as a value. An entry is a size, `unknown`, or a name's code.
struct Extents {
  static constexpr int64_t unknown = -1;
  // Codes of names lie below any dim or size that a caller would write.
  static constexpr int64_t first_name = -(int64_t{1} << 62);
  static constexpr bool is_name(int64_t entry) { return entry <= first_name; }

  int rank = 0;  // -1 for AnyShape
  int64_t at[max_rank]{};
  Fault fault = Fault::none;

  static constexpr Extents any() { return {.rank = -1}; }
  static constexpr Extents failed(Fault why) { return {.rank = -1, .fault = why}; }
  [[nodiscard]] constexpr bool ranked() const { return rank >= 0; }
  constexpr void push(int64_t entry) { at[rank++] = entry; }
  [[nodiscard]] constexpr Extents with(int64_t entry) const {
    Extents longer = *this;
    longer.push(entry);
    return longer;
  }
};

/// All the extents that take part in one rule. A name's code is its first place among them.
template <auto... All> struct ExtentPool {
  template <auto Value> static constexpr int64_t encode() {
    using T = std::remove_cvref_t<decltype(Value)>;
    if constexpr (std::is_integral_v<T>) {
      return static_cast<int64_t>(Value);
    } else if constexpr (std::is_same_v<T, Dynamic>) {
      return Extents::unknown;
    } else {
      int64_t code = Extents::first_name;
      (void)((std::is_same_v<T, std::remove_cvref_t<decltype(All)>> || (--code, false)) || ...);
      return code;
    }
  }

  template <int64_t Code> static constexpr auto decode() {
    if constexpr (Extents::is_name(Code))
      return std::tuple_element_t<to_size(Extents::first_name - Code),
                                  std::tuple<std::remove_cvref_t<decltype(All)>...>>{};
    else if constexpr (Code < 0 || Code > std::numeric_limits<int>::max()) return dyn;
    else return static_cast<int>(Code);
  }

  template <template <auto...> class List, auto... Values> static constexpr Extents read(List<Values...> /*list*/) {
    return {.rank = sizeof...(Values), .at = {encode<Values>()...}};
  }
  static constexpr Extents read(AnyShape /*shape*/) { return Extents::any(); }
};

// Not members, since clang 22 cannot join a class's own pack to another if it holds a name.
template <auto... All, template <auto...> class List, auto... Values>
constexpr ExtentPool<All..., Values...> operator+(ExtentPool<All...> /*pool*/, List<Values...> /*list*/) {
  return {};
}
template <auto... All> constexpr ExtentPool<All...> operator+(ExtentPool<All...> pool, AnyShape /*shape*/) {
  return pool;
}

/// Applies a rule to Shapes and Statics, and gives its verdict as `fault` and its result as `type`.
template <class Rule, class... Lists> struct Infer {
  using Pool = decltype((ExtentPool<>{} + ... + Lists{}));
  static constexpr Extents result = Rule::apply(Pool::read(Lists{})...);
  static constexpr Fault fault = result.fault;

  template <std::size_t... D>
  static auto build(std::index_sequence<D...>) -> Shape<Pool::template decode<result.at[D]>()...>;
  using type =
      std::conditional_t<result.ranked(), decltype(build(std::make_index_sequence<to_size(larger(result.rank, 0))>{})),
                         AnyShape>;
};

/// The outcome of a rule that needs no working out.
template <class Sh> struct Known {
  static constexpr Fault fault = Fault::none;
  using type = Sh;
};

/// A shape's sizes, with -1 where only the run time knows.
template <auto... Values> Sizes known_sizes(Shape<Values...> /*shape*/) {
  return {larger(ExtentPool<Values...>::template encode<Values>(), Extents::unknown)...};
}

[[noreturn]] inline void fail_shape(Sizes const& sizes, Sizes const& wanted) {
  std::string spelled;
  for (int64_t const size : wanted) spelled += text({spelled.empty() ? "" : ", ", size < 0 ? "?" : text({size})});
  fail<ShapeError>("Tensor", {"the sizes ", sizes, " do not fit the declared shape [", spelled, "]"});
}

inline void check_shape(Sizes const& /*sizes*/, AnyShape /*shape*/) {}
template <auto... Values> TENET_INLINE void check_shape(Sizes const& sizes, Shape<Values...> shape) {
  [[maybe_unused]] auto fits = [&, d = 0](int64_t extent) mutable { return sizes[d++] == extent || extent < 0; };
  if (sizes.size() != sizeof...(Values) ||
      !(fits(std::integral_constant<int64_t, ExtentPool<Values...>::template encode<Values>()>::value) && ...))
    fail_shape(sizes, known_sizes(shape));
}

template <class Sh> inline constexpr bool is_fixed = false;
template <auto... Values> inline constexpr bool is_fixed<Shape<Values...>> = (Integer<decltype(Values)> && ...);

/// A Shape whose extents are all numbers.
template <class Sh>
concept FixedShape = is_fixed<Sh>;

}  // namespace detail
}  // namespace tenet
