// Products of floats, whose partial products may leave the dtype's range and come back. Where the plain product shows
// signs of that, it is taken again with the exponents kept apart.
#pragma once
#include "means.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Turns a partial product that has lost digits into zero, which shows in the result.
struct FlushingProductFold : ProductFold {
  template <class V> TENET_LANE static V merge(V a, V b) {
    V const product = a * b;
    return blend(largest_part(product) < lane::least_normal<typename V::value_type>, V{0}, product);
  }
};

// A split number is re * 2^im, in f64 lanes, where |re| lies in [1, 2) unless it is zero or not finite.

struct SplitExponent : Pointwise<SplitExponent> {
  static constexpr std::string_view name = "prod";
  template <class V> TENET_LANE static lane::Complex<V> apply(V x) {
    constexpr int64_t exponent_mask = int64_t{0x7FF} << 52, bits_of_one = int64_t{0x3FF} << 52;
    auto const is_subnormal = fabs(x) < lane::least_normal<double>, is_plain = (x != 0) & is_finite_from(x, 0);
    auto const bits = reinterpret<int64_t>(blend(is_subnormal, x * 0x1p64, x));
    V const exponent = convert<double>(convert<int>(reinterpret<std::uint64_t>(bits & exponent_mask) >> 52));
    return {blend(is_plain, reinterpret<double>((bits & ~exponent_mask) | bits_of_one), x),
            blend(is_plain, exponent - blend(is_subnormal, V{1023 + 64}, V{1023}), V{0})};
  }
};

struct SplitProductFold : ProductFold {
  template <class Z> TENET_LANE static Z merge(Z a, Z b) {
    auto const product = a.re * b.re;
    auto const carries = fabs(product) >= 2;
    return {blend(carries, product * 0.5, product), blend(carries, a.im + b.im + 1, a.im + b.im)};
  }
};

/// In two steps, each of which is a normal number.
template <class V> TENET_LANE V times_power_of_two(V x, V exponent) {
  exponent = least(greatest(exponent, V{-2000}), V{2000});
  V const half = trunc(exponent * 0.5);
  return x * exp2(half) * exp2(exponent - half);
}

struct JoinExponent : Pointwise<JoinExponent, Yields::real> {
  static constexpr std::string_view name = "prod";
  template <class Z> TENET_LANE static auto apply(Z x) { return times_power_of_two(x.re, x.im); }
};

/// The product of a real expression as a split number, in c128.
template <Backend B, class Node> auto split_product(Lazy<Node> x, Reduction const& shape) {
  return folded<SplitProductFold, B>(combine<c128>(SplitExponent{}, promoted<f64>(std::move(x))), shape);
}

struct Direction : Pointwise<Direction> {
  static constexpr std::string_view name = "prod";
  template <class Z> TENET_LANE static Z apply(Z z) { return blend(z == 0, Z{1}, z / Z{magnitude(z), 0}); }
};

/// The plain product where that is a normal number, and where the careful one is no better.
struct BetterProduct : Pointwise<BetterProduct> {
  static constexpr std::string_view name = "prod";
  template <class V> TENET_LANE static V apply(V plain, V careful) {
    return blend(is_finite_from(plain, lane::least_normal<typename V::value_type>) | is_nan(careful), plain, careful);
  }
};

template <Backend B, class Node> Handle floating_product(Lazy<Node> const& x, Reduction const& shape) {
  constexpr ScalarType S = Node::dtype;
  Handle plain = fold<FlushingProductFold, B>(x, shape);
  if (are_in_range<S, B>(plain, lane::least_normal<real_t<S>>)) return plain;
  if constexpr (is_complex(S)) {
    auto const wide = promoted<c128>(Lazy<Node>{x});
    return evaluate<B>(lazily(BetterProduct{}, load<S>(plain),
                              rescaled<1>(folded<ProductFold, B>(lazily(Direction{}, wide), shape),
                                          lazily(JoinExponent{}, split_product<B>(lazily(Abs{}, wide), shape)))));
  } else {
    return evaluate<B>(lazily(BetterProduct{}, load<S>(plain), lazily(JoinExponent{}, split_product<B>(x, shape))));
  }
}

}  // namespace tenet::detail::inline TENET_TARGET
