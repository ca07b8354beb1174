// The derivatives of ranks, running extremes, distances and merging scatters.
#pragma once
#include "../../ops/index/scatter_reduce.hpp"
#include "../../ops/statistics/distances.hpp"
#include "../../ops/statistics/ranks.hpp"
#include "../../ops/statistics/running.hpp"
#include "reductions.hpp"

namespace tenet::detail::inline TENET_TARGET {

void derive(Median, auto& tape, auto const& x) { derive(Amax{}, tape, x, {}, false); }

auto formula(Median, auto const& y, auto const& x) { return formula(Amax{}, y, x, {}, false); }

template <bool Middle>
void derive(Ranked<Middle>, auto& tape, auto const& x, Sizes const& dims, bool keep, int64_t /*k*/ = 1) {
  derive(MaxAlong{}, tape, x, dims, keep);
}

template <bool Middle>
auto formula(Ranked<Middle>, auto const& y, auto const& x, Sizes const& dims, bool keep, int64_t /*k*/ = 1) {
  return formula(MaxAlong{}, y, x, dims, keep);
}

template <bool Greatest> void derive(RunningExtreme<Greatest>, auto& tape, auto const& x, Sizes const& dims) {
  tape.flow(
      x,
      [dim = dims[0]](auto const& grad, auto const& indices) {
        return zeros_like(grad).scatter_add_(dim, indices, grad);
      },
      tape.template result_at<i64>(1));
}

template <bool Greatest> auto formula(RunningExtreme<Greatest>, auto const& y, auto const& x, Sizes const& dims) {
  return gather(x, dims[0], std::get<1>(y));
}

void derive(Logcumsumexp, auto& tape, auto const& x, Sizes const& dims) {
  // The sum of grad * exp(x - y) over the later places, taken in logarithms for each sign of the gradient.
  tape.flow(
      x,
      [dim = dims[0]]<class Wide>(auto const& given, Wide const& in) {
        Wide const grad = given.template to<f64>(), y = logcumsumexp(in, dim);
        auto const share = [&](Wide const& of) {
          return exp(
              flip(logcumsumexp(flip(where(of <= 0, -lane::infinity<double>, log(abs(of)) - y), dim), dim), dim) + in);
        };
        return share(grad) - share(-grad);
      },
      tape.template as<f64>(x));
}

/// Each round doubles how far back the sums reach.
template <class T> T formula(Logcumsumexp, auto const& /*y*/, T x, Sizes const& dims) {
  int64_t const dim = dims[0], length = x.dim() == 0 ? 1 : x.size(dim);
  for (int64_t step = 1; step < length; step *= 2) {
    T const own = x.narrow(dim, step, length - step), earlier = x.narrow(dim, 0, length - step);
    auto const is_first = (plain(earlier) == -lane::infinity<double>).eval();
    x = cat({x.narrow(dim, 0, step), T{where(is_first, own, logaddexp(own, where(is_first, 0, earlier)))}}, dim);
  }
  return x;
}

/// What one coordinate's difference adds to the gradient of a point, given the distance's own.
struct DistanceSlope : Pointwise<DistanceSlope> {
  static constexpr std::string_view name = "cdist";
  static constexpr Signature signature = pointwise(domain::floating);
  double p;
  template <class V> TENET_LANE V apply(V grad, V difference, V distance) const {
    V const share = fabs(difference) / distance;
    V const slope = p == 2                        ? share
                    : p == 1                      ? V{1}
                    : p == lane::infinity<double> ? blend(share == 1, V{1}, V{0})
                                                  : pow(share, V{p - 1});
    return blend((difference == 0) | (p == 0), V{0}, grad * copysign(slope, difference));
  }
};

/// The gradient of f32 points by a matrix product, whose terms cancel. That is harmless in f64, unless two points are
/// very close; then this gives nothing.
template <class T> std::optional<T> pull_by_product(T const& grad, T const& from, T const& to, T const& distances) {
  if constexpr (T::dtype() == f32 && is_host<T::backend()>) {
    if (distances.numel() * from.size(-1) >= 4096 &&
        !any((distances > 0) & ~(distances >= amax(abs(from)) * 1e-7)).item()) {
      Tensor<f64, T::backend()> const pulls =
          where(distances == 0, 0, grad.template to<f64>() / distances.template to<f64>());
      return T{
          (from.template to<f64>() * sum(pulls, -1, true) - matmul(pulls, to.template to<f64>())).template to<f32>()};
    }
  }
  return {};
}

void derive(Cdist op, auto& tape, auto const& a, auto const& b, double p) {
  auto const of_first = [p]<class T>(T const& grad, T const& from, T const& to, T const& y) -> T {
    if (auto const pull = p == 2 ? pull_by_product(grad, from, to, y) : std::nullopt) return *pull;
    return sum(DistanceSlope{{}, p}(grad.unsqueeze(-1), from.unsqueeze(-2) - to.unsqueeze(-3), y.unsqueeze(-1)), -2);
  };
  auto const distances = tape.unrounded(op, a, b, p);
  tape.flow(a, of_first, a, b, distances);
  tape.flow(
      b,
      [of_first](auto const& grad, auto const& from, auto const& to, auto const& y) {
        return of_first(grad.mT(), from, to, y.mT());
      },
      b, a, distances);
}

auto formula(Cdist, auto const& y, auto const& a, auto const& b, double p) {
  return formula(VectorNorm{}, y, (a.unsqueeze(-2) - b.unsqueeze(-3)).eval(), {-1}, false, {.ord = p});
}

/// Equal extremes share the gradient.
template <bool Greatest>
void derive(ScatterFolded<ExtremeFold<Greatest>>, auto& tape, auto const& x, int64_t dim, auto const& index,
            auto const& source) {
  tape.flow_jointly(
      std::tie(x, source),
      [dim]<class T>(T const& grad, T const& own, auto const& indices, T const& given, T const& y) {
        T const own_wins = (own == y).template to<T::dtype()>(),
                given_wins = (given == gather(y, dim, indices)).template to<T::dtype()>();
        T const share = grad / scatter_add(own_wins, dim, indices, given_wins);
        return std::tuple{share * own_wins, gather(share, dim, indices) * given_wins};
      },
      x, tape.template as<i64>(index), source, tape.result);
}

template <bool Greatest, class T>
auto formula(ScatterFolded<ExtremeFold<Greatest>>, auto const& y, T const& x, int64_t dim, auto const& index,
             T const& source) {
  auto const own_wins = (x == y).eval(), given_wins = (source == gather(y, dim, index)).eval();
  return scatter_add(where(own_wins, x, 0), dim, index, where(given_wins, source, 0)) /
         scatter_add(own_wins.template to<T::dtype()>(), dim, index, given_wins.template to<T::dtype()>());
}

/// The product of a factor's fellows is nonzero only if no zero is among them.
void derive(ScatterFolded<ProductFold> op, auto& tape, auto const& x, int64_t dim, auto const& index,
            auto const& source) {
  tape.flow_jointly(
      std::tie(x, source),
      [op, dim]<class T>(T const& grad, T const& own, auto const& indices, T const& given) {
        auto const nonzero_of = [](T const& factors) -> T { return where(factors == 0, 1, factors); };
        auto const zeros_in = [](T const& factors) -> T { return (factors == 0).template to<T::dtype()>(); };
        T const scaled = grad * op(nonzero_of(own), dim, indices, nonzero_of(given));
        T const zeros = scatter_add(zeros_in(own), dim, indices, zeros_in(given));
        auto const without = [&](T const& factors, T const& all, T const& count) -> T {
          return where(count == zeros_in(factors), all / nonzero_of(factors), 0);
        };
        return std::tuple{without(own, scaled, zeros),
                          without(given, gather(scaled, dim, indices), gather(zeros, dim, indices))};
      },
      x, tape.template as<i64>(index), source);
}

template <class T>
auto formula(ScatterFolded<ProductFold> op, auto const& /*y*/, T const& x, int64_t dim, auto const& index,
             T const& source) {
  return products_of([&](auto const& own, auto const& given) { return scatter_add(own, dim, index, given); },
                     [&](auto const& own, auto const& given) { return op(own, dim, index, given); }, x, source);
}

}  // namespace tenet::detail::inline TENET_TARGET
