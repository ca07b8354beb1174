// Running extremes, and the running `logsumexp`.
#pragma once
#include "../pointwise/exponential.hpp"
#include "../reduce/sums.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <ScalarType S, bool Greatest> struct ExtremeAlongLine {
  element_t<S> const* from;
  element_t<S>* values;
  int64_t* indices;
  Lines lines;

  TENET_LANE void operator()(int64_t line) const {
    using V = Lanes<S, 1>;
    int64_t at = line / lines.inner * lines.length * lines.inner + line % lines.inner, place = 0;
    V best = V::load(from + at);
    for (int64_t i = 0; i < lines.length; ++i, at += lines.inner) {
      V const next = V::load(from + at);
      if (!ExtremeFold<Greatest>::beats(best, next).raw) {
        best = next;
        place = i;
      }
      best.store(values + at);
      indices[at] = place;
    }
  }
};

template <bool Greatest> struct RunningExtreme : Running<RunningExtreme<Greatest>, void> {
  static constexpr std::string_view name = Greatest ? "cummax" : "cummin";
  static constexpr Signature signature = Signature{.domain = domain::real}.with_dims_at(1);
  static constexpr Gives gives = Gives::fields;
  static auto named(auto values, auto indices) { return ValuesAndIndices{std::move(values), std::move(indices)}; }

  template <ScalarType S, Backend B> auto run(Handle const& given, Sizes const& dims) const {
    using T = element_t<S>;
    Handle const x = contiguous<B>(given), values = Kernels<B>::allocate(S, x->sizes, x->device),
                 indices = Kernels<B>::allocate(i64, x->sizes, x->device);
    Lines const lines = lines_along(x->sizes, wrap_dim(name, dims[0], x->rank()));
    Kernels<B>::for_each(x->numel == 0 ? 0 : lines.outer * lines.inner,
                         ExtremeAlongLine<S, Greatest>{x->as<T>(), values->as<T>(), indices->as<int64_t>(), lines},
                         {values, indices}, {x}, 32 * lines.length);
    return std::tuple{values, HandleOf<i64>{indices}};
  }
};

struct LogaddexpFold {
  static constexpr bool locates = false;
  template <class V> TENET_LANE static V identity() { return -lane::infinity<double>; }
  template <class V> TENET_LANE static V merge(V a, V b) { return Logaddexp::apply(a, b); }
};

struct Logcumsumexp : Running<Logcumsumexp, LogaddexpFold> {
  static constexpr std::string_view name = "logcumsumexp";
  static constexpr Signature signature = Signature{.domain = domain::real, .lift = Lift::to_floating}.with_dims_at(1);
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The greatest value so far along a dim, and where it last stood.
TENET_ALONG_DIM(cummax, RunningExtreme<true>)
/// The least value so far along a dim, and where it last stood.
TENET_ALONG_DIM(cummin, RunningExtreme<false>)
/// log(cumsum(exp(x))), without overflow on the way.
TENET_ALONG_DIM(logcumsumexp, Logcumsumexp)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {
template <class Self> struct RunningMembers {
  TENET_MEMBER(cummax)
  TENET_MEMBER(cummin)
  TENET_MEMBER(logcumsumexp)
};
}  // namespace tenet::detail::base
