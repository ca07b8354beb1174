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

/// Each chunk has counters of its own, so threads never meet.
template <class Bin> struct CountChunk {
  Bin const* bins;
  int64_t* counters;
  int64_t count, chunk, width;
  TENET_LANE void operator()(int64_t number) const {
    int64_t* const own = counters + number * width;
    for (int64_t i = number * chunk, end = smaller(i + chunk, count); i < end; ++i) ++own[bins[i]];
  }
};

/// How often each number below `width` occurs.
template <ScalarType S, Backend B> Tensor<i64, B> occurrences(Tensor<S, B> const& given, int64_t width) {
  Handle const bins = contiguous<B>(Access::handle(given));
  int64_t const chunk = larger(32768, 8 * smaller(width, bins->numel)), chunks = ceil_div(bins->numel, chunk);
  Handle const counters = filled<B>(i64, {chunks, width}, bins->device, 0);
  Kernels<B>::for_each(
      chunks, CountChunk<element_t<S>>{bins->as<element_t<S>>(), counters->as<int64_t>(), bins->numel, chunk, width},
      {counters}, {bins}, 16 * chunk);
  return sum(typed<i64, B>(counters), 0);
}

/// The same with each occurrence weighted, in f64 so that no total stops growing.
template <Backend B>
Tensor<f64, B> weighted_occurrences(Tensor<i64, B> const& bins, Tensor<f64, B> const& weights, int64_t width) {
  return weights.new_zeros({width}).index_add_(0, bins.flatten(), weights.flatten());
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
    if (int64_t const least = amin(bins).item(); least < 0)
      fail<ValueError>(name, {"cannot count the negative number ", least});
    return larger(smaller(amax(bins).item(), lane::highest<int64_t> - 1) + 1, options.minlength);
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
    return run<S, B>(x, Linspace{low, high, bins + 1}.make<S, B>(x->device), weights, {.density = options.density});
  }

  template <ScalarType S, Backend B>
  auto run(Handle const& x, Handle const& given, Handle const& weights, HistogramOptions const& options) const {
    check_weights(name, *x, weights);
    if (options.range) fail<ValueError>(name, {"a range has no use beside given edges"});
    if (given->rank() != 1 || given->numel < 2)
      fail<ShapeError>(name, {"the edges must be a vector of two or more, not of shape ", given->sizes});
    int64_t const bins = given->numel - 1;
    Tensor<S, B> const edges = typed<S, B>(given), values = typed<S, B>(x);
    Tensor<f64, B> const widths =
        edges.narrow(0, 1, bins).template to<f64>() - edges.narrow(0, 0, bins).template to<f64>();
    if (!all(widths >= 0).item()) fail<ValueError>(name, {"the edges must not fall, nor be NaN"});
    // Place 0 is below the first edge. The last bin takes its upper edge too.
    Tensor<i64, B> const places = where(values == edges[-1], bins, searchsorted(edges, values, {.right = true}));
    Tensor<f64, B> totals = weights
                                ? weighted_occurrences(places, typed<f64, B>(converted<f64, S, B>(weights)), bins + 2)
                                : occurrences(places, bins + 2).template to<f64>().eval();
    totals = totals.narrow(0, 1, bins);
    if (options.density) totals = totals / sum(totals) / widths;
    return std::tuple{converted<S, f64, B>(Access::handle(totals)), clone<B>(given)};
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
