// The ops behind `t[...]`, `t.index(...)` and `index_put`.
#pragma once
#include "../store.hpp"
#include "selection.hpp"

namespace tenet::detail::inline TENET_TARGET {

inline constexpr Signature subscripting{
    .roles = {Role::value, Role::subscript, Role::subscript, Role::subscript, Role::subscript}};

template <class T> constexpr rules::Step step_of() {
  if constexpr (std::is_same_v<T, Slice>) return rules::Step::slice;
  else if constexpr (std::is_same_v<T, NewAxis>) return rules::Step::newaxis;
  else return std::is_same_v<T, Ellipsis> ? rules::Step::ellipsis : rules::Step::integer;
}

struct IndexByView : View<IndexByView> {
  static constexpr std::string_view name = "index";
  static constexpr Signature signature = subscripting;
  template <class X, class... Given> using Shaped = Infer<rules::Subscripts<step_of<Given>()...>, shape_of<X>>;

  template <Backend B, class... Given> Handle run(Handle const& x, Given const&... given) const {
    return sliced<Sliced<Given>...>(x, given...);
  }
};

template <class T> inline constexpr bool is_index_tensor = false;
template <class Sh> inline constexpr bool is_index_tensor<Tensor<i64, CPU, Sh>> = true;

struct IndexByTensor : Rearrangement<IndexByTensor> {
  static constexpr std::string_view name = "index";
  static constexpr Gives gives = Gives::selection;
  static constexpr Signature signature = subscripting;

  template <Backend B> Selection run(Handle const& x, std::vector<Index> const& given) const {
    return kept<B>(selected<B>(x, given));
  }
  template <Backend B, class... Given> Selection run(Handle const& x, Given const&... given) const {
    if constexpr (is_host<B> && sizeof...(Given) == 1 && (is_index_tensor<Given> && ...))
      if (Selection few = try_read_at_once(x, *Access::stored(given...)); few.values) return few;
    return kept<B>(selected<B>(x, std::array<Index, sizeof...(Given)>{Index(given)...}));
  }
};

/// Writes to a selection of its first argument, or adds to it.
template <bool Accumulates> struct IndexPut : Operation<IndexPut<Accumulates>> {
  static constexpr std::string_view name = "index_put_";
  static constexpr Signature signature{.roles = {Role::value, Role::parameter, Role::stored}};
  static constexpr Gives gives = Gives::nothing;
  static constexpr Effect effect = Effect::replaces;

  template <ScalarType S, Backend B>
  NoResult run(Handle const& target, Selection const& selection, auto const& given) const {
    Handle values = as_values<B>(name, *target, given);
    while (values->rank() > selection.layout().rank() && values->sizes[0] == 1) values = restride::select(values, 0, 0);
    Handle const& view = selection.source;
    if constexpr (Accumulates) {
      Picks const whole{view, filled<B>(i64, {}, view->device, 0)};
      put_added<S, B>(name, view, selection.picks.index ? selection.picks : whole, values);
    } else if (selection.picks.index) {
      put<B>(name, view, selection.picks, values);
    } else {
      assign<B>(name, view, load<S>(values));
    }
    return {};
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet {

/// The parameter of `index_put`: whether to add, so that repeated indices all count.
struct IndexPutOptions {
  bool accumulate = false;
};

namespace detail::inline TENET_TARGET {

template <bool InPlace> struct IndexPutList : Operation<IndexPutList<InPlace>> {
  static constexpr std::string_view name = InPlace ? "index_put_" : "index_put";
  static constexpr Linearity linearity = Linearity::in_all;
  static constexpr Effect effect = InPlace ? Effect::updates : Effect::none;
  using OutOfPlace = IndexPutList<false>;
  static constexpr Signature signature = IndexPut<false>::signature;
  template <class X, class... Rest> using Shaped = Known<shape_of<X>>;

  template <ScalarType S, Backend B>
  Handle run(Handle const& x, std::vector<Index> const& subscripts, auto const& values, IndexPutOptions options) const {
    Handle target = InPlace ? x : clone<B>(x);
    Selection const selection = selected<B>(target, subscripts);
    if (options.accumulate) IndexPut<true>{}.run<S, B>(target, selection, values);
    else IndexPut<false>{}.run<S, B>(target, selection, values);
    return target;
  }
};

}  // namespace detail::inline TENET_TARGET

namespace tenet_functions::inline TENET_TARGET {

/// A copy of x in which the selected elements are set to, or increased by, `values`.
template <detail::TensorArg X, detail::OperandArg V>
[[nodiscard]] auto index_put(X&& x, std::vector<Index> const& subscripts, V&& values, IndexPutOptions options = {}) {
  return detail::dispatch(detail::IndexPutList<false>{}, TENET_FORWARD(x), subscripts, TENET_FORWARD(values), options);
}

}  // namespace tenet_functions::inline TENET_TARGET

namespace detail {
inline namespace TENET_TARGET {

/// A subscript as the ops take it.
template <class T> TENET_INLINE decltype(auto) for_ops(T&& subscript) {
  if constexpr (std::is_same_v<Bare<T>, Whole>) return Slice{};
  else if constexpr (Spent<T>) return TENET_FORWARD(subscript).eval();
  else return std::as_const(subscript);
}

template <class T> auto as_tuple(T&& subscript) {
  if constexpr (is_several<Bare<T>>) return subscript.items;
  else return std::forward_as_tuple(TENET_FORWARD(subscript));
}

template <class X, class... Given> TENET_INLINE auto subscripted(X&& x, Given&&... given) {
  if constexpr ((MistakenSubscript<Given> || ...)) {
    refuse<Fault::subscript_kind, Bare<Given>...>();
    return Dependent<X, Poison>{};
  } else if constexpr ((is_several<Bare<Given>> || ...)) {
    return std::apply([&](auto&&... each) { return subscripted(TENET_FORWARD(x), TENET_FORWARD(each)...); },
                      std::tuple_cat(as_tuple(TENET_FORWARD(given))...));
  } else {
    using Op = std::conditional_t<(BasicSubscript<Given> && ...), IndexByView, IndexByTensor>;
    return dispatch(Op{}, TENET_FORWARD(x), for_ops(TENET_FORWARD(given))...);
  }
}

/// With integers alone, what the kind of tensor gives for an element.
template <class X, class... Given> TENET_INLINE decltype(auto) parenthesised(X&& x, Given&&... given) {
  if constexpr ((ElementIndex<Given> && ...)) return Access::at(TENET_FORWARD(x), AnyInteger{given}.value...);
  else return subscripted(TENET_FORWARD(x), TENET_FORWARD(given)...);
}

}  // namespace TENET_TARGET

// Only C++23 lets brackets take several.
#ifdef __cpp_multidimensional_subscript
#define TENET_SEVERAL ...
#else
#define TENET_SEVERAL
#endif

#define TENET_SUBSCRIPT_MEMBERS(Reference, condition)                                           \
  template <SubscriptArg... Given>                                                              \
    requires(condition)                                                                         \
  [[nodiscard]] TENET_TAGGED auto index(Given&&... given) Reference {                           \
    return subscripted(static_cast<Self Reference>(*this), TENET_FORWARD(given)...);            \
  }                                                                                             \
  template <SubscriptArg TENET_SEVERAL Given>                                                   \
    requires(condition)                                                                         \
  [[nodiscard]] TENET_TAGGED auto operator[](Given&& TENET_SEVERAL given) Reference {           \
    return subscripted(static_cast<Self Reference>(*this), TENET_FORWARD(given) TENET_SEVERAL); \
  }                                                                                             \
  template <SubscriptArg... Given>                                                              \
    requires(condition)                                                                         \
  TENET_TAGGED TENET_INLINE decltype(auto) operator()(Given&&... given) Reference {             \
    return parenthesised(static_cast<Self Reference>(*this), TENET_FORWARD(given)...);          \
  }                                                                                             \
  template <std::same_as<std::vector<Index>> List>                                              \
    requires(condition)                                                                         \
  [[nodiscard]] TENET_TAGGED auto index(List const& given) Reference {                          \
    return dispatch(IndexByTensor{}, static_cast<Self Reference>(*this), given);                \
  }                                                                                             \
  template <std::same_as<std::vector<Index>> List>                                              \
    requires(condition)                                                                         \
  [[nodiscard]] TENET_TAGGED auto operator()(List const& given) Reference {                     \
    return dispatch(IndexByTensor{}, static_cast<Self Reference>(*this), given);                \
  }

namespace base {

/// Python's `t[a, b, ...]`, as `t(a, b, ...)` and `t.index(a, b, ...)`: a view, unless a subscript is a tensor or a
/// list. With integers alone, the parentheses give the element.
template <class Self> struct SubscriptMembers {
  TENET_SUBSCRIPT_MEMBERS(const&, true)
  TENET_SUBSCRIPT_MEMBERS(&&, holds_readers<Self>)
  template <Integer T> auto operator[](std::initializer_list<T> /*list*/) const& {
    return refused<Fault::braced_subscript, T>();
  }
};

#undef TENET_SUBSCRIPT_MEMBERS
#undef TENET_SEVERAL

}  // namespace base
}  // namespace detail
}  // namespace tenet
