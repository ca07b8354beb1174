// The named ops that read or write by an index tensor or a mask.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../create/ranges.hpp"
#include "../reduce/extremes.hpp"
#include "selection.hpp"

namespace tenet::detail::rules {

struct IndexSelect : TakesDims<IndexSelect> {
  static constexpr Extents with_dims(Extents shape, Extents const& dims) {
    if (shape.rank > 0 && !Extents::is_name(shape.at[dims.at[0]])) shape.at[dims.at[0]] = Extents::unknown;
    return shape;
  }
};

}  // namespace tenet::detail::rules

namespace tenet::detail::inline TENET_TARGET {

inline constexpr Signature dim_and_index{.roles = {Role::value, Role::dims, Role::index}};

/// The picks of `gather` and `scatter`, whose index has x's rank and gives the shape.
template <Backend B>
Picks picks_by_element(std::string_view operation, Handle const& given, int64_t dim, Handle const& indices,
                       bool allows_negative = false) {
  Handle const x = restride::at_least_1d(given), index = restride::at_least_1d(indices);
  dim = wrap_dim(operation, dim, given->rank());
  if (index->numel == 0) return {x.view(index->sizes, index->strides), index};
  bool fits = index->rank() == x->rank();
  for (int64_t d = 0; fits && d < x->rank(); ++d) fits = d == dim || index->sizes[d] <= x->sizes[d];
  if (!fits)
    fail<ShapeError>(operation,
                     {"an index of shape ", index->sizes, " does not fit shape ", x->sizes, " apart from dim ", dim});
  return picks_along(x, dim, usable_indices<B>(operation, index, dim, x->sizes[dim], allows_negative), index->sizes);
}

/// The picks of `index_select` and `index_add`, whose index is a list.
template <Backend B>
Picks picks_by_list(std::string_view operation, Handle const& given, int64_t dim, Handle const& index) {
  Handle const x = restride::at_least_1d(given);
  dim = wrap_dim(operation, dim, given->rank());
  if (index->rank() > 1 || (given->rank() == 0 && index->numel != 1))
    fail<ShapeError>(operation,
                     {"an index of shape ", index->sizes, " is no list of indices into shape ", given->sizes});
  return picks_slices(x, dim, usable_indices<B>(operation, index, dim, x->sizes[dim], false));
}

struct Gather : Rearrangement<Gather> {
  static constexpr std::string_view name = "gather";
  static constexpr Signature signature = dim_and_index;
  template <class X, class Dim, class Indices> using Shaped = Known<shape_of<Indices>>;
  template <Backend B> Handle run(Handle const& x, int64_t dim, Handle const& index) const {
    return reshaped<B>(gathered<B>(picks_by_element<B>(name, x, dim, index)), index->sizes);
  }
};

struct TakeAlongDim : Rearrangement<TakeAlongDim> {
  static constexpr std::string_view name = "take_along_dim";
  static constexpr Signature signature{.roles = {Role::value, Role::index, Role::dims}};

  template <Backend B> Handle run(Handle const& x, Handle const& index) const {
    return run<B>(reshaped<B>(x, {x->numel}), reshaped<B>(index, {index->numel}), 0);
  }
  template <Backend B> Handle run(Handle const& x, Handle const& index, int64_t dim) const {
    if (x->rank() != index->rank())
      fail<ShapeError>(name, {"the shapes ", x->sizes, " and ", index->sizes, " differ in rank"});
    dim = existing_dim(name, dim, x->rank());
    Sizes const common = replaced(broadcast(name, replaced(x->sizes, dim, 1), replaced(index->sizes, dim, 1)), dim, -1);
    return gathered<B>(
        picks_by_element<B>(name, restride::expand(x, common), dim, restride::expand(index, common), true));
  }
};

struct IndexSelect : Rearrangement<IndexSelect> {
  static constexpr std::string_view name = "index_select";
  static constexpr Signature signature = dim_and_index;
  template <Backend B> Handle run(Handle const& x, int64_t dim, Handle const& index) const {
    Handle const result = gathered<B>(picks_by_list<B>(name, x, dim, index));
    return x->rank() == 0 ? restride::select(result, 0, 0) : result;
  }
};

/// The same with its dim given at compile time, so that the other extents stay in the type.
struct IndexSelectAlong : Composed<IndexSelectAlong> {
  static constexpr std::string_view name = "index_select";
  static constexpr Signature signature = dim_and_index;
  static constexpr bool is_dtype_blind = true;
  using Rule = rules::IndexSelect;
  template <class X, class Dims, class Indices> using Shaped = InferDims<Rule, shape_of<X>, Dims>;
  template <class T> T compose(T const& x, Sizes const& dims, auto const& index) const {
    return IndexSelect{}(x, dims[0], index);
  }
};

struct Embedding : Rearrangement<Embedding> {
  static constexpr std::string_view name = "embedding";
  static constexpr Signature signature{.roles = {Role::index}};
  template <Backend B> Handle run(Handle const& index, Handle const& weight) const {
    if (weight->rank() != 2) fail<ShapeError>(name, {"the weight must be a matrix, not of shape ", weight->sizes});
    Handle const rows = gathered<B>(picks_by_list<B>(name, weight, 0, reshaped<B>(index, {index->numel})));
    return reshaped<B>(rows, joined(index->sizes, {weight->sizes[1]}));
  }
};

/// The base of ops that write to x, or to a copy of it, by `write<S, B>(target, arguments...)`.
template <class Op, bool InPlace> struct Scattering : Operation<Op> {
  static constexpr Linearity linearity = Linearity::in_all;
  static constexpr bool places_numbers = true;
  static constexpr Signature signature = dim_and_index;
  static constexpr Effect effect = InPlace ? Effect::updates : Effect::none;
  template <class X, class... Rest> using Shaped = Known<shape_of<X>>;
  template <ScalarType S, Backend B> Handle run(Handle const& x, auto const&... args) const {
    Handle target = InPlace ? x : clone<B>(x);
    Op::template write<S, B>(target, args...);
    return target;
  }
};

template <bool Adds, bool InPlace> struct Scatter : Scattering<Scatter<Adds, InPlace>, InPlace> {
  static constexpr std::string_view name =
      Adds ? (InPlace ? "scatter_add_" : "scatter_add") : (InPlace ? "scatter_" : "scatter");
  using OutOfPlace = Scatter<Adds, false>;

  template <ScalarType S, Backend B, class Source>
  static void write(Handle const& target, int64_t dim, Handle const& index, Source const& source) {
    Picks const picks = picks_by_element<B>(name, target, dim, index);
    Handle values = as_values<B>(name, *target, source);
    if (index->numel == 0) return;
    if constexpr (std::is_same_v<Source, Handle>) values = corner(restride::at_least_1d(values), picks.base->sizes);
    if constexpr (Adds) put_added<S, B>(name, target, picks, values);
    else put<B>(name, target, picks, values);
  }

  static Handle corner(Handle const& source, Sizes const& sizes) {
    bool fits = source->rank() == sizes.ssize();
    for (int64_t d = 0; fits && d < source->rank(); ++d) fits = sizes[d] <= source->sizes[d];
    if (!fits)
      fail<ShapeError>(name, {"a source of shape ", source->sizes, " does not cover an index of shape ", sizes});
    return source.view(sizes, source->strides);
  }
};

template <bool InPlace> struct IndexAdd : Scattering<IndexAdd<InPlace>, InPlace> {
  static constexpr std::string_view name = InPlace ? "index_add_" : "index_add";
  static constexpr Signature signature = dim_and_index.widening_at(3);
  using OutOfPlace = IndexAdd<false>;

  template <ScalarType S, Backend B, class Source>
  static void write(Handle const& target, int64_t dim, Handle const& index, Source const& given) {
    Handle const& source = as_stored_handle(given);
    Picks const picks = picks_by_list<B>(name, target, dim, index);
    if (restride::at_least_1d(source)->sizes != picks.base->sizes)
      fail<ShapeError>(name, {"the source must have shape ", picks.base->sizes, ", not ", source->sizes});
    put_added<S, B, stored_dtype<Source, S>>(name, target, picks, source);
  }
};

struct MaskedSelect : Rearrangement<MaskedSelect> {
  static constexpr std::string_view name = "masked_select";
  static constexpr Signature signature{.roles = {Role::value, Role::mask}};
  template <Backend B> Handle run(Handle const& x, Handle const& mask) const {
    Sizes const sizes = broadcast(name, x->sizes, mask->sizes);
    Handle const positions = Kernels<B>::true_positions(contiguous<B>(restride::expand(mask, sizes)));
    return gathered<B>(picks_slices(reshaped<B>(restride::expand(x, sizes), {product(sizes)}), 0, positions));
  }
};

struct Nonzero : Operation<Nonzero> {
  static constexpr std::string_view name = "nonzero";
  static constexpr int differentiable_results = 0;
  static constexpr Signature signature{.lift = Lift::to_boolean};
  template <ScalarType S, Backend B> HandleOf<i64> run(Handle const& mask) const { return {true_coordinates<B>(mask)}; }
};

struct OneHot : Operation<OneHot> {
  static constexpr std::string_view name = "one_hot";
  static constexpr int differentiable_results = 0;
  // It has no values, so it runs in boolean alone.
  static constexpr Signature signature{.lift = Lift::to_boolean, .roles = {Role::index}};

  template <ScalarType S, Backend B> HandleOf<i64> run(Handle const& index, int64_t classes) const {
    auto labels = load<i64>(restride::unsqueeze(index, -1));
    if (classes == -1) {
      Reduction const whole = plan_reduction(name, labels.leaves, {}, false);
      check_not_empty(name, whole);
      classes =
          clamped(*on_host<B>(fold<MaxFold, B>(labels, whole))->template as<int64_t>(), 0, lane::highest<int64_t> - 1) +
          1;
    }
    if (classes < 1) fail<ValueError>(name, {"the number of classes must be positive, not ", classes});
    usable_indices<B>(name, index, index->rank(), classes, false);
    return finish<i64, B>(lazily(Eq{}, std::move(labels), load<i64>(counting<B>(classes, index->device))));
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// For each position of `index`, the element of x that has that index along `dim`.
template <detail::TensorArg X, detail::TensorArg Indices>
[[nodiscard]] auto gather(X&& x, std::int64_t dim, Indices&& index) {
  return detail::dispatch(detail::Gather{}, TENET_FORWARD(x), dim, TENET_FORWARD(index));
}

/// As `gather`, with broadcasting; without a dim, x is flattened.
template <detail::TensorArg X, detail::TensorArg Indices>
[[nodiscard]] auto take_along_dim(X&& x, Indices&& index, std::int64_t dim) {
  return detail::dispatch(detail::TakeAlongDim{}, TENET_FORWARD(x), TENET_FORWARD(index), dim);
}
template <detail::TensorArg X, detail::TensorArg Indices> [[nodiscard]] auto take_along_dim(X&& x, Indices&& index) {
  return detail::dispatch(detail::TakeAlongDim{}, TENET_FORWARD(x), TENET_FORWARD(index));
}

/// The listed slices of x along a dim.
template <detail::TensorArg X, detail::TensorArg Indices>
[[nodiscard]] auto index_select(X&& x, std::int64_t dim, Indices&& index) {
  return detail::dispatch(detail::IndexSelect{}, TENET_FORWARD(x), dim, TENET_FORWARD(index));
}
template <auto Dim, detail::TensorArg X, detail::TensorArg Indices>
[[nodiscard]] auto index_select(X const& x, Indices const& index) {
  return detail::dispatch(detail::IndexSelectAlong{}, x, detail::Static<Dim>{}, index);
}

/// The row of `weight` for each index.
template <detail::TensorArg Indices, detail::TensorArg W> [[nodiscard]] auto embedding(Indices&& index, W&& weight) {
  return detail::dispatch(detail::Embedding{}, TENET_FORWARD(index), TENET_FORWARD(weight));
}

/// A copy of x with `source` written where `gather` would read.
template <detail::TensorArg X, detail::TensorArg Indices, detail::OperandArg Source>
[[nodiscard]] auto scatter(X&& x, std::int64_t dim, Indices&& index, Source&& source) {
  return detail::dispatch(detail::Scatter<false, false>{}, TENET_FORWARD(x), dim, TENET_FORWARD(index),
                          TENET_FORWARD(source));
}

/// A copy of x with `source` added where `gather` would read; repeated indices all count.
template <detail::TensorArg X, detail::TensorArg Indices, detail::TensorArg Source>
[[nodiscard]] auto scatter_add(X&& x, std::int64_t dim, Indices&& index, Source&& source) {
  return detail::dispatch(detail::Scatter<true, false>{}, TENET_FORWARD(x), dim, TENET_FORWARD(index),
                          TENET_FORWARD(source));
}

/// A copy of x with `source` added to the listed slices; repeated indices all count.
template <detail::TensorArg X, detail::TensorArg Indices, detail::TensorArg Source>
[[nodiscard]] auto index_add(X&& x, std::int64_t dim, Indices&& index, Source&& source) {
  return detail::dispatch(detail::IndexAdd<false>{}, TENET_FORWARD(x), dim, TENET_FORWARD(index),
                          TENET_FORWARD(source));
}

/// The elements at which a broadcast mask is true, as a list.
template <detail::TensorArg X, detail::TensorArg M> [[nodiscard]] auto masked_select(X&& x, M&& mask) {
  return detail::dispatch(detail::MaskedSelect{}, TENET_FORWARD(x), TENET_FORWARD(mask));
}

/// The coordinates of the nonzero elements, one row each.
TENET_UNARY(nonzero, Nonzero)

/// A new last dim that is 1 at each index and 0 elsewhere; by default it is just long enough.
template <detail::TensorArg Indices> [[nodiscard]] auto one_hot(Indices&& index, std::int64_t classes = -1) {
  return detail::dispatch(detail::OneHot{}, TENET_FORWARD(index), classes);
}

TENET_USES_UP(index_select)

TENET_REFUSES_FRACTION(gather)
TENET_REFUSES_FRACTION(index_select)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {

template <class Self> struct GatherMembers {
  TENET_MEMBER(gather)
  TENET_MEMBER(take_along_dim)
  TENET_MEMBER(index_select)
  TENET_MEMBER(scatter)
  TENET_MEMBER(scatter_add)
  TENET_MEMBER(index_add)
  TENET_MEMBER(masked_select)
  TENET_UNARY_MEMBER(nonzero)
};

}  // namespace tenet::detail::base
