// What can stand between a tensor's brackets.
#pragma once
#include <optional>

#include "../../dispatch/operands.hpp"

namespace tenet {

/// A Python slice: an absent bound is the dim's end, a negative one counts from the end, and a negative step runs
/// backwards.
struct Slice {
  std::optional<std::int64_t> start{}, stop{};
  std::int64_t step = 1;
};

/// The type of `ellipsis`.
struct Ellipsis {};
/// Stands for all the dims that the other subscripts leave.
inline constexpr Ellipsis ellipsis{};

/// The type of `newaxis`.
struct NewAxis {};
/// Adds a dim of size 1.
inline constexpr NewAxis newaxis{};

namespace detail {

/// The type of `indexing::_`.
struct Whole : Slice {
  constexpr operator std::optional<int64_t>() const { return {}; }
};

/// Those of one literal.
template <class... Item> struct SeveralSubscripts {
  std::tuple<Item...> items;
};
template <class... Item> constexpr SeveralSubscripts<Item...> several_subscripts(Item... items) { return {{items...}}; }
template <class T> inline constexpr bool is_several = false;
template <class... Item> inline constexpr bool is_several<SeveralSubscripts<Item...>> = true;

template <class T>
concept Marker = std::is_base_of_v<Slice, Bare<T>> || std::is_same_v<Bare<T>, Ellipsis> ||
                 std::is_same_v<Bare<T>, NewAxis> || is_several<Bare<T>>;

/// A subscript that gives a view.
template <class T>
concept BasicSubscript = Integer<T> || Marker<T>;

/// An integer, or what converts to one, such as the result of `argmax`.
template <class T>
concept ElementIndex = Integer<T> || (NumberTensor<T> && IndexLike<T>);

/// What is taken only to be refused in one sentence.
template <class T>
concept MistakenSubscript =
    !TensorArg<T> && (std::is_floating_point_v<Bare<T>> || std::is_convertible_v<T, std::string_view>);

template <class T>
concept SubscriptList = !TensorArg<T> && !MistakenSubscript<T> && requires(T const& list) {
  list.size();
  requires std::is_integral_v<typename Bare<T>::value_type>;
};

template <class T>
concept SubscriptArg = BasicSubscript<T> || TensorArg<T> || SubscriptList<T> || MistakenSubscript<T>;

struct Subscript {
  enum class Kind : std::uint8_t { integer, slice, ellipsis, newaxis, tensor, list };
  Kind kind = Kind::integer;
  int64_t integer = 0;
  Slice slice{};
  Handle tensor{};  // a list is a tensor on the host that may go to any device
};

}  // namespace detail

/// Any one subscript, for lists of them that are put together at run time.
class Index : public detail::Subscript {
 public:
  template <detail::Integer T> Index(T position) : Subscript{.integer = detail::AnyInteger{position}} {}
  Index(Slice range) : Subscript{.kind = Kind::slice, .slice = range} {}
  Index(Ellipsis /*all*/) : Subscript{.kind = Kind::ellipsis} {}
  Index(NewAxis /*added*/) : Subscript{.kind = Kind::newaxis} {}
  template <detail::TensorKind T>
  TENET_TAGGED Index(T&& picks)
      : Subscript{.kind = Kind::tensor, .tensor = detail::Access::handle(TENET_FORWARD(picks))} {}

  template <detail::SubscriptList T> Index(T const& list) : Subscript{.kind = Kind::list} {
    using Item = std::conditional_t<std::is_same_v<typename T::value_type, bool>, bool, std::int64_t>;
    auto const count = static_cast<std::int64_t>(list.size());
    tensor = detail::Handle::with_inline_elements(scalar_type_of<Item>, {count}, count);
    Item* out = tensor->as<Item>();
    for (typename T::value_type const item : list) {
      if constexpr (std::is_same_v<Item, bool>) *out++ = item;
      else *out++ = detail::AnyInteger{item};
    }
  }
};

/// Catches `t[a, b]`, which in C++20 would quietly mean `t[b]`.
template <detail::SubscriptArg A, detail::SubscriptArg B>
  requires(detail::Marker<A> || detail::Marker<B>)
detail::Dependent<A, detail::Poison> operator,(A const& /*first*/, B const& /*second*/) {
  detail::refuse<detail::Fault::comma, A, B>();
  return {};
}

}  // namespace tenet
