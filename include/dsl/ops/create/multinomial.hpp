// Drawing indices by their weights.
#pragma once
#include "../order/searching.hpp"
#include "random.hpp"

namespace tenet {

/// The parameter of `multinomial`.
struct MultinomialOptions {
  bool replacement = false;
};

}  // namespace tenet

namespace tenet::detail::inline TENET_TARGET {

/// 1 for a weight that can be drawn, 0 for a zero, and NaN for one that is no weight.
struct Drawable : Pointwise<Drawable> {
  static constexpr std::string_view name = "multinomial";
  template <class V> TENET_LANE static V apply(V weight) {
    return blend((weight > 0) & ~is_infinite(weight), V{1}, blend(weight == 0, V{0}, V{lane::not_a_number<double>}));
  }
};

/// When an exponential clock that runs at the rate of its weight rings, as a logarithm so that no weight is too small
/// or too large. A weight of zero gives NaN, which sorts last.
struct RingingTime : Pointwise<RingingTime> {
  static constexpr std::string_view name = "multinomial";
  template <class V> TENET_LANE static V apply(V uniform, V weight) {
    return blend(weight > 0, log(-log(uniform)) - log(blend(weight > 0, weight, V{1})), V{lane::not_a_number<double>});
  }
};

struct Multinomial : Operation<Multinomial> {
  static constexpr std::string_view name = "multinomial";
  static constexpr Signature signature{.domain = domain::floating};
  static constexpr int differentiable_results = 0;

  template <ScalarType S, Backend B>
  HandleOf<i64> run(Handle const& given, int64_t count, MultinomialOptions options, Generator* generator) const {
    if (given->rank() != 1 && given->rank() != 2)
      fail<ShapeError>(name, {"the weights must be a vector or a matrix, not ", given->sizes});
    if (count <= 0) fail<ValueError>(name, {"the number of samples must be positive, not ", count});
    return {sample<B>(converted<f64, S, B>(given), count, options.replacement, *generator)};
  }

 private:
  template <Backend B>
  static Handle sample(Handle const& weights, int64_t count, bool replacement, Generator& generator) {
    int64_t const last = weights->rank() - 1, needed = replacement ? 1 : count;
    auto const drawable = lazily(Drawable{}, load<f64>(weights));
    Reduction const rows = plan_reduction(name, drawable.leaves, {last}, true);
    if (!holds_everywhere<B>(lazily(Ge{}, folded<SumFold, B>(drawable, rows), needed)))
      fail<ValueError>(
          name, {"each row needs ", needed, " or more positive weights, and none that is negative, infinite or NaN"});
    auto uniform = load<f64>(drawn<f64, B>(replacement ? replaced(weights->sizes, last, count) : weights->sizes,
                                           weights->device, generator, Uniform<f64>{}));
    if (replacement) {
      // Over the greatest, the weights add up to a normal number.
      Handle const shares = evaluate<B>(load<f64>(weights) / folded<MaxFold, B>(load<f64>(weights), rows));
      Handle const bounds = Cumsum{}.run<f64, B>(shares, {last}).handle;
      Handle const points = evaluate<B>(std::move(uniform) * load<f64>(restride::narrow(bounds, last, -1, 1)));
      return Searchsorted{}.run<f64, B>(bounds, points, {.right = true}).handle;
    }
    return first_in_order<f64, B>(evaluate<B>(lazily(RingingTime{}, std::move(uniform), load<f64>(weights))), last,
                                  count, false);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Draws `count` indices from each row of weights, which need not sum to 1.
template <detail::TensorArg X>
[[nodiscard]] auto multinomial(X&& weights, std::int64_t count, MultinomialOptions options = {},
                               Generator& generator = default_generator()) {
  return detail::dispatch(detail::Multinomial{}, TENET_FORWARD(weights), count, options, &generator);
}
template <detail::TensorArg X> [[nodiscard]] auto multinomial(X&& weights, std::int64_t count, Generator& generator) {
  return multinomial(TENET_FORWARD(weights), count, {}, generator);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
