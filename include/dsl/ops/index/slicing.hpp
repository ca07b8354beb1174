// The view that integers, slices, new axes and an ellipsis give.
#pragma once
#include "../../storage/subview.hpp"
#include "subscripts.hpp"

namespace tenet::detail {

/// The places that a slice takes along a dim.
struct Places {
  int64_t start, length;
};

TENET_ROUTINE Places places_by_steps(Slice const& range, int64_t size) {
  if (range.step == 0) fail<ValueError>("index", {"a slice's step cannot be zero"});
  // Running backwards, the bounds lie from before the first element to the last.
  int64_t const back = range.step < 0 ? 1 : 0;
  auto const bound = [=](std::optional<int64_t> given, bool is_last) {
    return given ? clamped(*given < 0 ? *given + size : *given, -back, size - back) : (is_last ? size : 0) - back;
  };
  int64_t const start = bound(range.start, back == 1), distance = bound(range.stop, back == 0) - start;
  bool const is_empty = back == 1 ? distance >= 0 : distance <= 0;
  return {start, is_empty ? 0 : (distance + 2 * back - 1) / range.step + 1};
}

TENET_INLINE Places places_of(Slice const& range, int64_t size) {
  if (range.step != 1) [[unlikely]]
    return places_by_steps(range, size);
  auto const bound = [size](int64_t given)
                         TENET_INLINE_LAMBDA { return given < 0 ? larger(given + size, 0) : smaller(given, size); };
  int64_t const start = range.start ? bound(*range.start) : 0;
  return {start, larger((range.stop ? bound(*range.stop) : size) - start, 0)};
}

[[noreturn, gnu::cold]] TENET_NOINLINE inline void fail_subscripts(Layout const& x, int64_t consumed, int ellipses) {
  if (consumed > x.rank()) fail<IndexError>("index", {consumed, " indices are too many for shape ", x.sizes});
  if (ellipses > 1) fail<IndexError>("index", {"there may be only one ellipsis"});
  fail<ShapeError>("index", {"the new axes take the rank of shape ", x.sizes, " over the limit of 64"});
}

/// How `sliced` takes a subscript of this type.
template <class T>
using Sliced =
    std::conditional_t<Integer<T>, AnyInteger, std::conditional_t<std::is_base_of_v<Slice, T>, Slice const&, T>>;

template <class T, class... Given> inline constexpr int count_of_type = (0 + ... + int{std::is_same_v<T, Given>});

template <class... Given> TENET_NOINLINE Handle sliced_to_any_rank(Handle const& x, Given... given) {
  constexpr int added = count_of_type<NewAxis, Given...>, ellipses = count_of_type<Ellipsis, Given...>,
                consumed = int{sizeof...(Given)} - added - ellipses;
  int64_t const spare = x->rank() - consumed, rank = x->rank() - count_of_type<AnyInteger, Given...> + added;
  if (spare < 0 || ellipses > 1 || (added > 0 && rank > max_rank)) fail_subscripts(*x, consumed, ellipses);
  Handle result = Subview::blank(x, rank);
  Subview view{*x, result};
  [[maybe_unused]] auto const apply = [&]<class T>([[maybe_unused]] T const& subscript) TENET_INLINE_LAMBDA {
    if constexpr (std::is_same_v<T, AnyInteger>) {
      view.select(wrap_index("index", subscript, view.dim(), view.size()));
    } else if constexpr (std::is_same_v<T, Slice>) {
      auto const [start, length] = places_of(subscript, view.size());
      view.slice(start, length, subscript.step);
    } else if constexpr (std::is_same_v<T, Ellipsis>) {
      view.keep(spare);
    } else {
      view.add_unit();
    }
  };
  (apply(given), ...);
  view.finish();
  return result;
}

/// For integers and at most one slice, which leave one dim.
template <class... Given> TENET_INLINE Handle sliced_to_line(Handle const& x, Given const&... given) {
  int64_t const *const sizes = x->sizes.data(), *const strides = x->strides.data();
  int64_t dim = 0, offset = 0, length = sizes[count_of_type<AnyInteger, Given...>],
          stride = strides[count_of_type<AnyInteger, Given...>];
  [[maybe_unused]] auto const apply = [&]<class T>(T const& subscript) TENET_INLINE_LAMBDA {
    if constexpr (std::is_same_v<T, Slice>) {
      Places const places = places_of(subscript, sizes[dim]);
      offset += places.start * strides[dim];
      length = places.length;
      stride = strides[dim] * (length > 1 ? subscript.step : 1);
    } else {
      offset += wrap_index("index", subscript, dim, sizes[dim]) * strides[dim];
    }
    ++dim;
  };
  (apply(given), ...);
  return Subview::line(x, offset, length, stride);
}

/// Loops take rows and columns most often, and knowing that rank halves the work.
template <class... Given> TENET_NOINLINE Handle sliced(Handle const& x, Given... given) {
  constexpr int integers = count_of_type<AnyInteger, Given...>, slices = count_of_type<Slice const&, Given...>;
  if constexpr (integers + slices == sizeof...(Given) && slices <= 1)
    if (x->rank() == integers + 1) [[likely]]
      return sliced_to_line(x, given...);
  return sliced_to_any_rank<Given...>(x, given...);
}

}  // namespace tenet::detail
