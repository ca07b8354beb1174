// Counting how many elements fall into each bin.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../create/ranges.hpp"
#include "../order/searching.hpp"
#include "../reduce/extremes.hpp"

namespace tenet::detail {

struct BincountOptions {
  int64_t minlength = 0;
};
/// If `min` equals `max`, the range is that of the elements.
struct HistcOptions {
  double min = 0, max = 0;
};
struct HistogramOptions {
  std::optional<std::pair<double, double>> range{};
  bool density = false;
};
template <class Values> struct HistogramBins {
  Values hist, bin_edges;
};

inline namespace TENET_TARGET {

template <class Bin> struct GivenBins {
  Bin const* bins;
  TENET_LANE int64_t operator()(int64_t i) const { return bins[i]; }
};

/// An element's bin by the edges themselves, or one past the last. Their even spacing only says where to look first.
template <ScalarType S> struct EvenBins {
  element_t<S> const *values, *edges;
  int64_t bins;
  double low = edge(0), high = edge(bins), scale = static_cast<double>(bins) / (high - low);

  [[nodiscard]] TENET_INLINE double edge(int64_t k) const { return Lanes<S, 1>::load(edges + k).raw; }
  TENET_INLINE int64_t operator()(int64_t i) const {
    double const x = Lanes<S, 1>::load(values + i).raw, guess = (x - low) * scale;
    if (!(x >= low && x <= high)) return bins;
    int64_t const place = guess < static_cast<double>(bins) ? static_cast<int64_t>(guess) : bins - 1;
    return edge(place) <= x && x < edge(place + 1) ? place : searched(x);
  }
  [[nodiscard]] TENET_NOINLINE int64_t searched(double x) const {
    int64_t first = 0;
    for (int64_t last = bins; last - first > 1;) {
      int64_t const middle = first + (last - first) / 2;
      (edge(middle) <= x ? first : last) = middle;
    }
    return first;
  }
};

/// Each chunk has totals of its own, so threads never meet. Those in i64 count, and the others add weights.
template <class BinOf, class Total> struct CountChunk {
  BinOf bin_of;
  Total const* weights;
  Total* totals;
  int64_t count, chunk, width;

  TENET_ON_CALLERS_SIDE
  TENET_LANE void operator()(int64_t number) const {
    BinOf const find = bin_of;
    Total* const own = totals + number * width;
    for (int64_t i = number * chunk, end = smaller(i + chunk, count); i < end; ++i)
      if constexpr (std::is_integral_v<Total>) ++own[find(i)];
      else own[find(i)] += weights[i];
  }
};

/// The totals of `width` bins, for the elements of x, which `bin_of` reads.
template <ScalarType Total, Backend B, class BinOf>
Tensor<Total, B> totals_by_chunks(BinOf const& bin_of, Handle const& x, int64_t width,
                                  element_t<Total> const* weights = nullptr) {
  int64_t const chunk = larger(32768, 4 * smaller(width, x->numel)), chunks = ceil_div(x->numel, chunk);
  Handle const totals = filled<B>(Total, {chunks, width}, x->device, 0);
  Kernels<B>::for_each(
      chunks,
      CountChunk<BinOf, element_t<Total>>{bin_of, weights, totals->as<element_t<Total>>(), x->numel, chunk, width},
      {totals}, {x}, 16 * chunk);
  if (chunks == 1) return typed<Total, B>(restride::select(totals, 0, 0));
  auto const terms = load<Total>(totals);
  return typed<Total, B>(fold<SumFold, B>(terms, plan_reduction("bincount", terms.leaves, {0}, false)));
}

/// How often each number below `width` occurs.
template <ScalarType S, Backend B> Tensor<i64, B> occurrences(Tensor<S, B> const& given, int64_t width) {
  Handle const bins = contiguous<B>(Access::handle(given));
  return totals_by_chunks<i64, B>(GivenBins<element_t<S>>{bins->as<element_t<S>>()}, bins, width);
}

/// The same with each occurrence weighted, in f64 so that no total stops growing.
template <Backend B>
Tensor<f64, B> weighted_occurrences(Tensor<i64, B> const& given, Tensor<f64, B> const& weights, int64_t width) {
  if constexpr (!Kernels<B>::adds_atomically) {
    Handle const bins = contiguous<B>(Access::handle(given)), terms = contiguous<B>(Access::handle(weights));
    return totals_by_chunks<f64, B>(GivenBins<int64_t>{bins->as<int64_t>()}, bins, width, terms->as<double>());
  } else {
    return weights.new_zeros({width}).index_add_(0, given.flatten(), weights.flatten());
  }
}

inline void check_weights(std::string_view operation, Layout const& x, Handle const& weights) {
  if (weights && weights->sizes != x.sizes)
    fail<ShapeError>(operation, {"the weights must have shape ", x.sizes, ", not ", weights->sizes});
}

template <bool Weighted> struct Bincount : Operation<Bincount<Weighted>> {
  static constexpr std::string_view name = "bincount";
  static constexpr int differentiable_results = 0;
  template <class... X> using Shaped = Known<Shape<dyn>>;
  // The weights decide the dtype, if there are any.
  static constexpr Signature signature =
      Weighted ? Signature{.domain = domain::real, .roles = {Role::whole}} : Signature{.domain = domain::integer};

  template <ScalarType S, Backend B> HandleOf<i64> run(Handle const& x, BincountOptions options) const {
    constexpr ScalarType Bin = S == i32 ? i32 : i64;
    Tensor<Bin, B> const bins = typed<Bin, B>(converted<Bin, S, B>(x));
    return {Access::handle(occurrences(bins, width(bins, options)))};
  }

  template <ScalarType S, Backend B> auto run(Handle const& x, Handle const& weights, BincountOptions options) const {
    constexpr ScalarType R = S == f32 ? f32 : f64;
    check_weights(name, *x, weights);
    Tensor<i64, B> const bins = typed<i64, B>(x);
    auto const totals = weighted_occurrences(bins, typed<f64, B>(converted<f64, S, B>(weights)), width(bins, options));
    return HandleOf<R>{converted<R, f64, B>(Access::handle(totals))};
  }

 private:
  template <ScalarType S, Backend B> static int64_t width(Tensor<S, B> const& bins, BincountOptions options) {
    if (bins.dim() != 1) fail<ShapeError>(name, {"needs a vector, not the shape ", bins.sizes()});
    if (options.minlength < 0) fail<ValueError>(name, {"minlength must not be negative, but is ", options.minlength});
    if (bins.numel() == 0) return options.minlength;
    // Read as unsigned, a negative number is the greatest, so one pass finds either.
    constexpr ScalarType Unsigned = S == i32 ? u32 : u64;
    auto const greatest = static_cast<element_t<S>>(amax(bins.template to<Unsigned>()).item());
    if (greatest < 0) fail<ValueError>(name, {"cannot count the negative number ", greatest});
    return larger(smaller(greatest, lane::highest<int64_t> - 1) + 1, options.minlength);
  }
};

/// The outer edges of equal bins: those given, or those of the elements. A single point gets a margin.
template <class T>
std::pair<double, double> outer_edges(std::string_view operation, T const& x, int64_t bins,
                                      std::optional<std::pair<double, double>> given, double margin) {
  if (bins < 1 || bins > 1 << 30) fail<ValueError>(operation, {"the number of bins must lie in [1, 2^30], not ", bins});
  auto const [low, high] = given ? *given
                           : x.numel() == 0
                               ? std::pair{0.0, 1.0}
                               : std::pair{amin(x).template item<double>(), amax(x).template item<double>()};
  if (!std::isfinite(high - low) || low > high)
    fail<ValueError>(operation,
                     {"[", low, ", ", high, "] is no finite range; give one, or remove the NaN and infinite elements"});
  return low == high ? std::pair{low - margin, high + margin} : std::pair{low, high};
}

/// An element's place among equal bins, or one past the last. It is found in f64, for elements of type T.
template <class T> struct EqualBin : Pointwise<EqualBin<T>> {
  static constexpr std::string_view name = "histc";
  double low, high;
  int bins;
  template <class V> TENET_LANE auto apply(V x) const {
    auto const is_inside = (x >= low) & (x <= high);
    double const span = high - low, unit = span * bins < largest_f64 ? 1 : 0x1p-32;
    V place = floor(blend(is_inside & (span > 0), (x - low) * (bins * unit) / (span * unit), V{0}));
    // An element that is an edge, rounded down to T, belongs above it.
    if constexpr (sizeof(T) < sizeof(double))
      place =
          blend(convert<double>(convert<T>((place + 1) * (span / bins) + low)) <= x, place + (span > 0 ? 1 : 0), place);
    using Bins = lane::Vec<std::int32_t, V::lanes>;
    return blend(is_inside, least(convert<std::int32_t>(place), Bins{bins - 1}), Bins{bins});
  }
};

struct Histc : Operation<Histc> {
  static constexpr std::string_view name = "histc";
  static constexpr Signature signature{.domain = domain::floating};
  static constexpr int differentiable_results = 0;
  template <class... X> using Shaped = Known<Shape<dyn>>;

  template <ScalarType S, Backend B> Handle run(Handle const& x, int64_t bins, HistcOptions options) const {
    auto const [low, high] =
        outer_edges(name, typed<S, B>(x), bins,
                    options.min == options.max ? std::nullopt : std::optional{std::pair{options.min, options.max}}, 1);
    auto const as_element = [](double edge) {
      return std::fabs(edge) > largest_f32 ? edge : double{static_cast<real_t<S>>(edge)};
    };
    EqualBin<real_t<S>> const op{{}, as_element(low), as_element(high), static_cast<int>(bins)};
    Handle const places = evaluate<B>(combine<i32>(op, promoted<f64>(load<S>(x))));
    return converted<S, i64, B>(Access::handle(occurrences(typed<i32, B>(places), bins + 1).narrow(0, 0, bins)));
  }
};

struct Histogram : Operation<Histogram> {
  static constexpr std::string_view name = "histogram";
  static constexpr Signature signature{.domain = domain::floating};
  static constexpr Gives gives = Gives::fields;
  static constexpr int differentiable_results = 0;
  template <class... X> using Shaped = Known<Shape<dyn>>;
  template <class T> static auto named(T hist, T edges) { return HistogramBins<T>{std::move(hist), std::move(edges)}; }

  template <ScalarType S, Backend B>
  auto run(Handle const& x, int64_t bins, Handle const& weights, HistogramOptions const& options) const {
    auto const [low, high] = outer_edges(name, typed<S, B>(x), bins, options.range, 0.5);
    Handle const edges = Linspace{low, high, bins + 1}.make<S, B>(x->device);
    if constexpr (!is_host<B>) {
      return run<S, B>(x, edges, weights, {.density = options.density});
    } else {
      check_weights(name, *x, weights);
      Tensor<f64, B> const widths = widths_of(typed<S, B>(edges));
      Handle const values = contiguous<B>(x), terms = weights ? contiguous<B>(converted<f64, S, B>(weights)) : weights;
      EvenBins<S> const bin_of{values->as<element_t<S>>(), edges->as<element_t<S>>(), bins};
      Tensor<f64, B> const totals = weights
                                        ? totals_by_chunks<f64, B>(bin_of, values, bins + 1, terms->as<double>())
                                        : totals_by_chunks<i64, B>(bin_of, values, bins + 1).template to<f64>().eval();
      return std::tuple{counts<S>(totals.narrow(0, 0, bins), widths, options), edges};
    }
  }

  template <ScalarType S, Backend B>
  auto run(Handle const& x, Handle const& given, Handle const& weights, HistogramOptions const& options) const {
    check_weights(name, *x, weights);
    if (options.range) fail<ValueError>(name, {"a range has no use beside given edges"});
    if (given->rank() != 1 || given->numel < 2)
      fail<ShapeError>(name, {"the edges must be a vector of two or more, not of shape ", given->sizes});
    int64_t const bins = given->numel - 1;
    Tensor<S, B> const edges = typed<S, B>(given), values = typed<S, B>(x);
    Tensor<f64, B> const widths = widths_of(edges);
    // Place 0 is below the first edge. The last bin takes its upper edge too.
    Tensor<i64, B> const places = where(values == edges[-1], bins, searchsorted(edges, values, {.right = true}));
    Tensor<f64, B> const totals =
        weights ? weighted_occurrences(places, typed<f64, B>(converted<f64, S, B>(weights)), bins + 2)
                : occurrences(places, bins + 2).template to<f64>().eval();
    return std::tuple{counts<S>(totals.narrow(0, 1, bins), widths, options), clone<B>(given)};
  }

 private:
  template <ScalarType S, Backend B> static Tensor<f64, B> widths_of(Tensor<S, B> const& edges) {
    int64_t const bins = edges.numel() - 1;
    Tensor<f64, B> widths = edges.narrow(0, 1, bins).template to<f64>() - edges.narrow(0, 0, bins).template to<f64>();
    if (!all(widths >= 0).item()) fail<ValueError>(name, {"the edges must not fall, nor be NaN"});
    return widths;
  }

  template <ScalarType S, Backend B>
  static Handle counts(Tensor<f64, B> totals, Tensor<f64, B> const& widths, HistogramOptions const& options) {
    if (options.density) totals = totals / sum(totals) / widths;
    return converted<S, f64, B>(Access::handle(totals));
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// How often each of 0, 1, 2 and so on occurs in a vector of integers, or the total of its weights.
template <detail::TensorArg X> [[nodiscard]] auto bincount(X const& x, detail::BincountOptions options = {}) {
  return detail::dispatch(detail::Bincount<false>{}, x, options);
}
template <detail::TensorArg X, detail::TensorArg W>
[[nodiscard]] auto bincount(X const& x, W const& weights, detail::BincountOptions options = {}) {
  return detail::dispatch(detail::Bincount<true>{}, x, weights, options);
}

/// How many elements lie in each of some equal bins.
template <detail::TensorArg X>
[[nodiscard]] auto histc(X const& x, std::int64_t bins = 100, detail::HistcOptions options = {}) {
  return detail::dispatch(detail::Histc{}, x, bins, options);
}

/// The count or weight in each bin, and the edges, for a number of equal bins or for given edges.
template <detail::TensorArg X, detail::TensorOrCount Bins, detail::OptionalTensorArg W>
[[nodiscard]] auto histogram(X const& x, Bins const& bins, W const& weight,
                             detail::HistogramOptions const& options = {}) {
  return detail::dispatch(detail::Histogram{}, x, bins, weight, options);
}
template <detail::TensorArg X, detail::TensorOrCount Bins = int>
[[nodiscard]] auto histogram(X const& x, Bins const& bins = 100, detail::HistogramOptions const& options = {}) {
  return detail::dispatch(detail::Histogram{}, x, bins, std::nullopt, options);
}

TENET_USES_UP(bincount)
TENET_USES_UP(histc)
TENET_USES_UP(histogram)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
