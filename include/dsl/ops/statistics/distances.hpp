// The distances between all pairs of points.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../products/matmul.hpp"
#include "spread.hpp"

namespace tenet::detail::rules {
struct Distances {
  static constexpr Extents apply(Extents const& a, Extents b) {
    if ((a.ranked() && a.rank < 2) || (b.ranked() && b.rank < 2)) return Extents::failed(Fault::matrices);
    if (b.ranked()) std::swap(b.at[b.rank - 2], b.at[b.rank - 1]);
    Extents const result = Matmul::apply(a, b);
    return result.fault == Fault::inner_sizes ? Extents::failed(Fault::coordinates) : result;
  }
};
}  // namespace tenet::detail::rules

namespace tenet::detail::inline TENET_TARGET {

/// A distance from the two squared lengths and the inner product; -1 where that has lost digits or range.
struct DistanceByProduct : Pointwise<DistanceByProduct> {
  static constexpr std::string_view name = "cdist";
  static constexpr Signature signature = pointwise(domain::floating);
  template <class V> TENET_LANE static V apply(V a, V b, V inner) {
    V const square = (a + b) - (inner + inner),
            floor = (a + b) * (1.0 / 32) + lane::least_normal<typename V::value_type> * 0x1p30;
    return blend(square > floor, sqrt(fabs(square)), V{-1});
  }
};

/// Works out those distances again, from the differences of contiguous points.
template <ScalarType S> struct MendDistances {
  using T = element_t<S>;
  static constexpr int widest = sizeof(T);
  T* distances;
  T const *a, *b;
  int64_t rows, columns, length;

  template <int N> TENET_LANE void at(int64_t first) const {
    if (!any_lane(Lanes<S, N>::load(distances + first) < 0)) return;
    for (int64_t i = first; i < first + N; ++i)
      if (distances[i] < 0)
        distances[i] = between<N>(a + i / columns * length, b + (i / columns / rows * columns + i % columns) * length);
  }
  TENET_LANE void operator()(int64_t i) const { at<1>(i); }

  /// A sum of squares that is out of range is taken again without squaring.
  template <int N> TENET_LANE T between(T const* x, T const* y) const {
    using V = Lanes<S, N>;
    using Wide = Lanes<f64, 1>;
    Wide total = 0;
    int64_t k = 0;
    while (k + N <= length) {
      V sums = 0;
      for (int64_t const end = smaller(length, k + int64_t{64} * N); k + N <= end; k += N) {
        V const difference = V::load(x + k) - V::load(y + k);
        sums = multiply_add(difference, difference, sums);
      }
      for (int at = 0; at < N; ++at) total = total + sums[at];
    }
    for (; k < length; ++k) total = multiply_add(Wide{x[k] - y[k]}, Wide{x[k] - y[k]}, total);
    if (!(total.raw < lane::least_normal<T> * 0x1p30 || total.raw > lane::highest<T>))
      return static_cast<T>(sqrt(total).raw);
    for (total = 0, k = 0; k < length; ++k)
      if (x[k] - y[k] != 0) total = hypot(total, Wide{x[k] - y[k]});
    return static_cast<T>(total.raw);
  }
};

struct Cdist : Operation<Cdist> {
  static constexpr std::string_view name = "cdist";
  static constexpr Signature signature{.domain = domain::floating};
  template <class A, class C, class Order> using Shaped = Infer<rules::Distances, shape_of<A>, shape_of<C>>;

  template <ScalarType S, Backend B> Handle run(Handle const& first, Handle const& second, double p) const {
    constexpr ScalarType C = compute_dtype(S);
    if (first->rank() < 2 || second->rank() < 2 || first->sizes.back() != second->sizes.back())
      fail<ShapeError>(name, {"the shapes ", first->sizes, " and ", second->sizes,
                              " are not rows of points with equally many coordinates"});
    if (!(p >= 0)) fail<ValueError>(name, {"p must not be negative, but is ", p});
    Sizes const batch =
        broadcast(name, part(first->sizes, 0, first->rank() - 2), part(second->sizes, 0, second->rank() - 2));
    auto const points = [&](Handle const& x) {
      return typed<C, B>(contiguous<B>(restride::expand(converted<C, S, B>(x), joined(batch, {-1, -1}))));
    };
    Tensor<C, B> const a = points(first), b = points(second);
    if (a.numel() == 0 || b.numel() == 0)
      return filled<B>(S, joined(batch, {a.size(-2), b.size(-2)}), first->device, 0);
    bool const repays_product = p == 2 && a.numel() * b.size(-2) > 4096;
    return converted<S, C, B>(Access::handle(
        repays_product ? euclidean(a, b) : vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), -1, {.ord = p})));
  }

 private:
  /// By a matrix product. Points that lie far from the origin are centred, or most distances would need mending.
  template <ScalarType S, Backend B> static Tensor<S, B> euclidean(Tensor<S, B> const& a, Tensor<S, B> const& b) {
    auto const squares_of = [](Tensor<S, B> const& points) { return sum(square(points), -1, true); };
    Tensor<S, B> const centre =
        nan_to_num(mean(b.narrow(-2, 0, smaller(b.size(-2), 64)), -2, true), {.posinf = 0, .neginf = 0});
    Tensor<S, B> left = a, right = b, of_right = squares_of(b);
    if (mean(squares_of(centre)).item() > 0.8 * mean(of_right).item()) {
      left = a - centre;
      right = b - centre;
      of_right = squares_of(right);
    }
    Tensor<S, B> result = matmul(left, right.mT());
    result.copy_(DistanceByProduct{}(squares_of(left), of_right.mT(), result));
    Handle const &rows = Access::handle(a), &columns = Access::handle(b);
    Kernels<B>::for_each(result.numel(),
                         MendDistances<S>{result.data(), rows->as<element_t<S>>(), columns->as<element_t<S>>(),
                                          a.size(-2), b.size(-2), a.size(-1)},
                         {Access::handle(result)}, {rows, columns}, 8);
    return result;
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The p-norm of the difference between each row of a and each row of b.
template <detail::TensorArg A, detail::TensorArg B> [[nodiscard]] auto cdist(A const& a, B const& b, double p = 2) {
  return detail::dispatch(detail::Cdist{}, a, b, p);
}

TENET_USES_UP(cdist)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
