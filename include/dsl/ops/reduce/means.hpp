// Means and norms, whose sums may leave the dtype's range though the results lie well inside it. The plain sum comes
// first; only if it has left the range is it taken again, of terms scaled by a power of two.
#pragma once
#include <atomic>

#include "../pointwise/exponential.hpp"
#include "reduction.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// A sum of squares below `least_total` has lost digits. Either scale brings the largest square to where 2^40 of them
/// fit.
template <class T> struct Rescaling {
  static constexpr bool is_single = sizeof(T) == 4;
  static constexpr double least_total = is_single ? 0x1p-100 : 0x1p-900;
  static constexpr double up = is_single ? 0x1p100 : 0x1p600, down = is_single ? 0x1p-86 : 0x1p-600;
};

template <class V> TENET_LANE auto is_finite_from(V total, double low) {
  return (largest_part(total) >= low) & (largest_part(total) < lane::infinity<double>);
}

/// What to scale the terms of a total by: 1 if it is finite and at least `low`.
template <class V> TENET_LANE auto scale_for(V total, double low) {
  using Real = decltype(largest_part(total));
  using By = Rescaling<typename V::value_type>;
  return blend(is_finite_from(total, low), Real{1}, blend(largest_part(total) < low, Real{By::up}, Real{By::down}));
}

template <ScalarType S> struct FindOutOfRange {
  static constexpr int widest = Load<S>::widest;
  element_t<S> const* totals;
  double low;
  std::atomic<bool>* found;

  template <int N> TENET_INLINE void at(int64_t i) const {
    if (any_lane(~is_finite_from(Lanes<S, N>::load(totals + i), low))) [[unlikely]]
      if (!found->load(std::memory_order_relaxed)) found->store(true, std::memory_order_relaxed);
  }
  void operator()(int64_t i) const { at<1>(i); }
};

/// Whether all are known to be finite and at least `low`. A device is not waited for to find that out.
template <ScalarType S, Backend B>
bool are_in_range([[maybe_unused]] Handle const& totals, [[maybe_unused]] double low) {
  std::atomic<bool> found = !is_host<B>;
  if constexpr (is_host<B>)
    Kernels<B>::for_each(totals->numel, FindOutOfRange<S>{totals->as<element_t<S>>(), low, &found}, {}, {},
                         itemsize(S));
  return !found.load();
}

struct ScaleFor : Pointwise<ScaleFor, Yields::real> {
  static constexpr std::string_view name = "mean";
  double low;
  template <class V> TENET_LANE auto apply(V total) const { return scale_for(total, low); }
};

/// Multiplies by a real scale to the Power, which is 1, -1 or -2.
template <int Power> struct Rescale : Pointwise<Rescale<Power>> {
  static constexpr std::string_view name = "mean";
  template <class V, class Real> TENET_LANE static V apply(V x, Real scale) {
    if constexpr (Power == -2) x = scaled_by(x, Real{1} / scale);
    return scaled_by(x, Power > 0 ? scale : Real{1} / scale);
  }
};

template <int Power, class Node, class Scale> auto rescaled(Lazy<Node> x, Lazy<Scale> scale) {
  return combine<Node::dtype>(Rescale<Power>{}, std::move(x), std::move(scale));
}

struct SquaredMagnitude : Pointwise<SquaredMagnitude, Yields::real> {
  static constexpr std::string_view name = "square";
  template <class V> TENET_LANE static auto apply(V x) {
    if constexpr (lane::ComplexValued<V>) return x.re * x.re + x.im * x.im;
    else return x * x;
  }
};

/// Divides totals where they lie, which spares a second tensor.
template <ScalarType S, bool Rooted> struct DivideTotals {
  static constexpr int widest = Load<S>::widest;
  element_t<S>* totals;
  real_t<S> divisor;

  template <int N> TENET_INLINE void at(int64_t i) const {
    Lanes<S, N> const quotient = Lanes<S, N>::load(totals + i) / divisor;
    if constexpr (Rooted) sqrt(quotient).store(totals + i);
    else quotient.store(totals + i);
  }
  void operator()(int64_t i) const { at<1>(i); }
};

enum class MeanOf : std::uint8_t { values, squares, squares_rooted };

/// The sum of an expression or of its squares over a divisor, in dtype R. If it HasRoom, it has been widened so far
/// that it cannot leave the range.
template <MeanOf Kind, ScalarType R, Backend B, bool HasRoom = false, class Node, class Divisor>
HandleOf<R> mean_of(Lazy<Node> x, Reduction const& shape, Divisor const& divisor) {
  constexpr ScalarType S = Node::dtype, T = Kind == MeanOf::values ? S : real_dtype(S);
  auto const total_of = [&](auto terms) {
    if constexpr (Kind == MeanOf::values) return fold<SumFold, B>(terms, shape);
    else return fold<SumFold, B>(lazily(SquaredMagnitude{}, std::move(terms)), shape);
  };
  auto const quotient = [&](Handle const& total) {
    if constexpr (Kind == MeanOf::squares_rooted) return lazily(Sqrt{}, load<T>(total) / divisor);
    else return load<T>(total) / divisor;
  };
  auto const divided = [&](Handle total) -> HandleOf<R> {
    if constexpr (is_host<B> && R == T && Number<Divisor>) {
      using Divide = DivideTotals<T, Kind == MeanOf::squares_rooted>;
      Kernels<B>::for_each(total->numel, Divide{total->as<element_t<T>>(), static_cast<real_t<T>>(divisor)}, {}, {});
      return {std::move(total)};
    } else {
      return finish<R, B>(quotient(total));
    }
  };
  if constexpr (HasRoom) {
    return divided(total_of(std::move(x)));
  } else if constexpr (!is_host<B> && carry_dtype(S) != S) {
    return mean_of<Kind, R, B, true>(cast<carry_dtype(S)>(std::move(x)), shape, divisor);
  } else {
    double const low = Kind == MeanOf::squares_rooted ? Rescaling<real_t<S>>::least_total : 0;
    Handle plain = total_of(x);
    if (are_in_range<T, B>(plain, low)) [[likely]]
      return divided(std::move(plain));
    Handle const scale = evaluate<B>(lazily(ScaleFor{{}, low}, load<T>(plain)));
    Handle const total = total_of(rescaled<1>(std::move(x), load<real_dtype(S)>(reshaped<B>(scale, shape.kept))));
    return finish<R, B>(rescaled < Kind == MeanOf::squares ? -2 : -1 > (quotient(total), load<real_dtype(S)>(scale)));
  }
}

}  // namespace tenet::detail::inline TENET_TARGET
