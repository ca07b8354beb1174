// Scattering with any way of merging what lands on one element.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../../support/choice.hpp"
#include "../create/filled.hpp"
#include "../pointwise/division.hpp"
#include "gather_scatter.hpp"

namespace tenet::detail {

struct Merging {
  static constexpr std::string_view operation = "scatter_reduce", words[]{"sum", "prod", "mean", "amax", "amin"};
  enum class Value : std::uint8_t { sum, prod, mean, amax, amin };
};
struct ScatterReduceOptions {
  bool include_self = true;
};

inline namespace TENET_TARGET {

/// Merges a band of neighbouring lines of the source into those of a contiguous result. No two lines share a place.
template <ScalarType S, class Fold> struct MergeBand {
  static constexpr int64_t width = 16;
  element_t<S>* out;
  element_t<S> const* source;
  int64_t const *index, *starts;  // the latter of each line in the result
  Lines lines;
  int64_t scale;

  TENET_LANE void operator()(int64_t band) const {
    using V = Lanes<S, 1>;
    int64_t const bands = ceil_div(lines.inner, width), column = band % bands * width, outer = band / bands;
    int64_t const* const own = starts + outer * lines.inner + column;
    int64_t first = outer * lines.length * lines.inner + column;
    auto const merge = [&](int64_t i, int64_t start) TENET_INLINE_LAMBDA {
      element_t<S>* const to = out + start + index[i] * scale;
      Fold::merge(V::load(to), V::load(source + i)).store(to);
    };
    for (int64_t step = 0; step < lines.length; ++step, first += lines.inner) {
      merge(first, own[0]);
      for (int64_t j = 1; j < smaller(width, lines.inner - column); ++j) merge(first + j, own[j]);
    }
  }
};

/// Its source has the shape of its index.
template <class Fold> struct ScatterFolded : Operation<ScatterFolded<Fold>> {
  static constexpr std::string_view name = "scatter_reduce";
  static constexpr Signature signature{.domain = domain::real, .roles = {Role::value, Role::dims, Role::index}};

  template <ScalarType S, Backend B>
  Handle run(Handle const& x, int64_t dim, Handle const& index, Handle const& given) const {
    Handle const result = clone<B>(x), source = contiguous<B>(given);
    Picks const picks = picks_by_element<B>(name, result, dim, index);
    if (index->numel == 0) return result;
    Tensor<i64, B> starts = typed<i64, B>(filled<B>(i64, {}, x->device, 0));
    for (int64_t d = 0; d < picks.base->rank(); ++d)
      if (d != dim)
        starts =
            starts.unsqueeze(-1) + typed<i64, B>(counting<B>(picks.base->sizes[d], x->device)) * picks.base->strides[d];
    using Band = MergeBand<S, Fold>;
    Handle const places = contiguous<B>(picks.index);
    Lines const lines = lines_along(places->sizes, dim);
    Kernels<B>::for_each(lines.outer * ceil_div(lines.inner, Band::width),
                         Band{result->as<element_t<S>>(), source->as<element_t<S>>(), places->as<int64_t>(),
                              starts.data(), lines, picks.scale},
                         {result}, {source, places, Access::handle(starts)},
                         32 * lines.length * smaller(lines.inner, Band::width));
    return result;
  }
};

struct ScatterReduce : Composed<ScatterReduce> {
  static constexpr std::string_view name = "scatter_reduce";
  static constexpr Signature signature{.domain = domain::real_numeric, .roles = {Role::value, Role::dims, Role::index}};
  template <class X, class... Rest> using Shaped = Known<shape_of<X>>;

  template <class T>
  T compose(T const& x, int64_t dim, Tensor<i64, T::backend()> const& index, T source, Merging::Value how,
            bool include_self) const {
    dim = wrap_dim(name, dim, x.dim());
    picks_by_element<T::backend()>(name, Access::handle(x), dim, Access::handle(index));
    if (index.numel() == 0) return x.clone();
    bool covers = source.dim() == index.dim();
    for (int64_t d = 0; covers && d < index.dim(); ++d) covers = source.size(d) >= index.size(d);
    if (!covers)
      fail<ShapeError>(name,
                       {"a source of shape ", source.sizes(), " does not cover an index of shape ", index.sizes()});
    for (int64_t d = 0; d < index.dim(); ++d) source = source.narrow(d, 0, index.size(d));

    auto const start = [&]<class Fold>(Fold /*fold*/) {
      return include_self ? x : scatter(x, dim, index, Fold::template identity<Lanes<T::dtype(), 1>>().raw);
    };
    auto const merged = [&]<class Fold>(Fold fold) -> T {
      return ScatterFolded<Fold>{}(start(fold), dim, index, source);
    };
    if (how == Merging::Value::prod) {
      constexpr ScalarType C = carry_dtype(T::dtype());
      return ScatterFolded<ProductFold>{}(start(ProductFold{}).template to<C>(), dim, index, source.template to<C>())
          .template to<T::dtype()>();
    }
    if (how == Merging::Value::amax) return merged(MaxFold{});
    if (how == Merging::Value::amin) return merged(MinFold{});
    T totals = scatter_add(start(SumFold{}), dim, index, source);
    if (how == Merging::Value::sum) return totals;
    auto const counts =
        clamp(index.new_full(x.sizes(), include_self ? 1 : 0).scatter_add_(dim, index, ones_like(index)), 1);
    if constexpr (T::is_floating_point()) return totals / counts;
    else return floor_divide(totals, counts.template to<accumulator_dtype(T::dtype())>()).template to<T::dtype()>();
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// As `scatter_add`, merging by "sum", "prod", "mean", "amax" or "amin".
template <detail::TensorArg X, detail::TensorArg Indices, detail::TensorArg Source>
[[nodiscard]] auto scatter_reduce(X const& x, std::int64_t dim, Indices const& index, Source const& source,
                                  detail::Choice<detail::Merging> reduce, detail::ScatterReduceOptions options = {}) {
  return detail::dispatch(detail::ScatterReduce{}, x, dim, index, source, reduce.value, options.include_self);
}

TENET_USES_UP(scatter_reduce)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {
template <class Self> struct ScatterReduceMembers {
  [[nodiscard]] TENET_TAGGED auto scatter_reduce(int64_t dim, auto const& index, auto const& source,
                                                 Choice<Merging> reduce, ScatterReduceOptions options = {}) const {
    return ::tenet::scatter_reduce(static_cast<Self const&>(*this), dim, index, source, reduce, options);
  }
  TENET_MEMBER_USES_UP(scatter_reduce)
};
}  // namespace tenet::detail::base
