// Normalisation over the last dims, fused by row.
#pragma once
#include "../../ops/reduce/means.hpp"
#include "../../ops/reduce/softmax.hpp"

namespace tenet {

/// The parameter of `layer_norm`.
struct LayerNormOptions {
  double eps = 1e-5;
};
/// The parameter of `rms_norm`.
struct RmsNormOptions {
  double eps = 1e-6;
};

}  // namespace tenet

namespace tenet::detail::inline TENET_TARGET {

/// The mean, if it Centres, and the mean square about that, of a row's values as `read` gives them.
template <bool Centres, class V> struct RowMoments {
  V mean, slip, variance;

  TENET_ON_CALLERS_SIDE
  template <class Row, class Read> TENET_LANE static RowMoments of(Row const& row, Read read, double length) {
    RowMoments found{0, 0, 0};
    if constexpr (Centres) {
      // Far from zero the mean's own rounding matters, so a second pass finds what it missed.
      found.mean = row.fold(SumFold{}, read) / length;
      found.slip = row.fold(SumFold{}, [read, found](V x) { return read(x) - found.mean; }) / length;
    }
    found.variance = row.fold(SumFold{}, [read, found](V x) { return Square::apply(found.centred(read(x))); }) / length;
    return found;
  }

  [[nodiscard]] TENET_LANE V centred(V x) const { return Centres ? x - mean - slip : x; }
};

/// Normalises the elements of one row, which are first multiplied by a `unit` that keeps their squares in range.
template <bool Centres, class V> struct RowNorm {
  RowMoments<Centres, V> moments;
  V unit, scale;

  TENET_LANE V operator()(V x) const { return moments.centred(x * unit) * scale; }
  [[nodiscard]] TENET_LANE V slope() const { return scale * unit; }
};

template <bool Centres> struct MeasureRow {
  static constexpr bool centres = Centres;
  double eps, length;

  TENET_ON_CALLERS_SIDE
  template <class Row> TENET_LANE auto operator()(Row const& row) const {
    using V = typename Row::Value;
    auto moments = RowMoments<Centres, V>::of(row, Unchanged{}, length);
    V unit = scale_for(moments.variance + eps, Rescaling<typename V::value_type>::least_total);
    if (row.any(unit != 1)) {
      moments = RowMoments<Centres, V>::of(row, [unit](V x) { return x * unit; }, length);
      // A constant row has only eps to go by, which might vanish in other units.
      auto const is_constant = moments.variance == 0;
      moments.mean = blend(is_constant, moments.mean / unit, moments.mean);
      moments.slip = blend(is_constant, moments.slip / unit, moments.slip);
      unit = blend(is_constant, V{1}, unit);
    }
    return RowNorm<Centres, V>{moments, unit, V{1} / sqrt(moments.variance + unit * eps * unit)};
  }
};

/// Normalises a row, or, if OnlyScale, gives two numbers whose product is the factor by which it would.
template <bool Centres, bool OnlyScale = false> struct NormRow {
  double eps, length;

  TENET_ON_CALLERS_SIDE
  template <class Row> TENET_LANE void operator()(Row const& row) const {
    auto const normal = MeasureRow<Centres>{eps, length}(row);
    if constexpr (OnlyScale) row.summarize(normal.scale, normal.unit);
    else row.store(normal);
  }
};

template <bool Centres> struct Norm : Operation<Norm<Centres>> {
  static constexpr std::string_view name = Centres ? "layer_norm" : "rms_norm";
  static constexpr Signature signature{.domain = domain::floating};
  template <class X, class... Rest> using Shaped = Known<shape_of<X>>;

  template <ScalarType S, Backend B>
  Handle run(Handle const& x, Sizes const& shape, Handle weight, Handle bias, double eps) const {
    if (shape.empty() || shape.ssize() > x->rank() || part(x->sizes, x->rank() - shape.ssize(), x->rank()) != shape)
      fail<ShapeError>(name, {"the shape ", x->sizes, " does not end in ", shape});
    for (Handle* const factor : {&weight, &bias}) {
      if (!*factor) continue;
      if ((*factor)->sizes != shape)
        fail<ShapeError>(name, {"the weight and bias must have shape ", shape, ", not ", (*factor)->sizes});
      *factor = contiguous<B>(*factor);
    }
    Handle result = Kernels<B>::allocate(S, x->sizes, x->device);
    int64_t const length = product(shape);
    if (x->numel > 0)
      Kernels<B>::template rows<S>(NormRow<Centres>{eps, static_cast<double>(length)},
                                   Rows{contiguous<B>(x), result, weight, bias, x->numel / length, length});
    return result;
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Brings the last dims, which have the given shape, to mean 0 and variance 1, then scales and shifts them.
template <detail::TensorArg X, detail::OptionalTensorArg W = std::nullopt_t,
          detail::OptionalTensorArg Bias = std::nullopt_t>
[[nodiscard]] auto layer_norm(X&& x, Sizes const& shape, W const& weight = std::nullopt,
                              Bias const& bias = std::nullopt, LayerNormOptions options = {}) {
  return detail::dispatch(detail::Norm<true>{}, TENET_FORWARD(x), shape, weight, bias, options.eps);
}
template <detail::TensorArg X> [[nodiscard]] auto layer_norm(X&& x, Sizes const& shape, LayerNormOptions options) {
  return layer_norm(TENET_FORWARD(x), shape, std::nullopt, std::nullopt, options);
}

/// Divides the last dims, which have the given shape, by their root mean square, then scales them.
template <detail::TensorArg X, detail::OptionalTensorArg W = std::nullopt_t>
[[nodiscard]] auto rms_norm(X&& x, Sizes const& shape, W const& weight = std::nullopt, RmsNormOptions options = {}) {
  return detail::dispatch(detail::Norm<false>{}, TENET_FORWARD(x), shape, weight, std::nullopt, options.eps);
}
template <detail::TensorArg X> [[nodiscard]] auto rms_norm(X&& x, Sizes const& shape, RmsNormOptions options) {
  return rms_norm(TENET_FORWARD(x), shape, std::nullopt, options);
}

TENET_USES_UP(layer_norm)
TENET_USES_UP(rms_norm)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
