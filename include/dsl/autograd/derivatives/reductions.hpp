// The derivatives of reductions, running folds and softmax.
#pragma once
#include "../tape.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The dims that a reduction ran over, with which its results are lined up against its input again.
struct Reduced {
  Sizes dims, kept;
  int64_t count = 1;

  Reduced(auto const& x, Sizes given) : dims{std::move(given)}, kept{x.sizes()} {
    DimSet const set = dims.empty() ? DimSet::all() : DimSet::of("backward", dims, kept.ssize());
    for (int64_t d = 0; d < kept.ssize(); ++d)
      if (set.has(d)) count *= std::exchange(kept[d], 1);
  }

  [[nodiscard]] auto aligned(auto const& result) const { return result.reshape(kept); }
  [[nodiscard]] auto total(auto const& x) const { return sum(x, dims, true); }

  /// Shares a gradient out among the elements at which a mask is true.
  [[nodiscard]] auto shared(auto const& grad, auto const& mask) const {
    return where(mask, (aligned(grad) / total(mask)).eval(), 0);
  }
};

void derive(Sum, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/) {
  tape.flow(x, [over = Reduced{x, dims}](auto const& grad) { return over.aligned(grad); });
}

void derive(Mean, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/) {
  tape.flow(x, [over = Reduced{x, dims}](auto const& grad) { return over.aligned(grad) / over.count; });
}

void derive(Nansum, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/) {
  tape.flow(
      x,
      [over = Reduced{x, dims}](auto const& grad, auto const& in) { return where(isnan(in), 0, over.aligned(grad)); },
      x);
}

auto formula(Nansum, auto const& /*y*/, auto const& x, Sizes const& dims, bool /*keep*/) {
  return sum(where(isnan(x), 0, x), dims);
}

/// A split product without one of its factors.
struct WithoutFactor : Pointwise<WithoutFactor> {
  static constexpr std::string_view name = "prod";
  template <class V> TENET_LANE static V apply(lane::Complex<V> product, V factor) {
    auto const own = SplitExponent::apply(factor);
    return times_power_of_two(product.re / own.re, product.im - own.im);
  }
};

/// For each factor, none of which is zero, `grad` times the product of the others.
template <class T> T times_others(T const& grad, T const& given, Sizes const& dims) {
  if constexpr (T::is_complex()) {
    auto const factors = given.template to<c128>();
    return (prod(factors, dims, true) / factors * grad.template to<c128>()).template to<T::dtype()>();
  } else {
    auto factors = promoted<f64>(Access::lazy(given));
    auto all = split_product<T::backend()>(factors, plan_reduction(Prod::name, factors.leaves, dims, true));
    auto const scaled = combine<f64>(WithoutFactor{}, std::move(all), std::move(factors)) * Access::lazy(grad);
    return Access::adopt<T>(finish<T::dtype(), T::backend()>(scaled).handle);
  }
}

void derive(Prod, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/) {
  // The product of the others is nonzero only if no zero is among them, and may be in range when that of all is not.
  tape.flow(
      x,
      [over = Reduced{x, dims}]<class T>(T const& grad, T const& in) -> T {
        if constexpr (is_host<T::backend()> && !T::is_complex())
          if (T const all = prod(in, over.dims, true);
              are_in_range<T::dtype(), CPU>(Access::handle(all), lane::least_normal<real_t<T::dtype()>>))
            return (all.template to<f64>() / in.template to<f64>() * over.aligned(grad).template to<f64>())
                .template to<T::dtype()>();
        auto const is_zero = (in == 0).eval();
        return where(over.total(is_zero) == is_zero,
                     times_others<T>(over.aligned(grad), where(is_zero, 1, in), over.dims), 0);
      },
      x);
}

/// The derivatives of products, of which `total` and `multiplied` say which factors go into each. Factors that are not
/// zero add up as logarithms; the product of the zeros follows from the sums of their powers, by Newton's identities.
template <class Total, class Multiplied, class... T>
auto products_of(Total const& total, Multiplied const& multiplied, T const&... factors) {
  auto const nonzero = [](auto const& x) { return where(x == 0, 1, x).eval(); };
  auto const logarithms = total(log(where(plain(factors) == 0, 1, factors / nonzero(plain(factors)))).eval()...);
  using Product = Bare<decltype(logarithms)>;
  Product const others = exp(logarithms) * multiplied(nonzero(plain(factors))...);
  if (!(any(plain(factors) == 0).item() || ...)) return others;
  auto const zeros = total((plain(factors) == 0).template to<Product::dtype()>().eval()...);
  std::tuple const bases{Product{where(plain(factors) == 0, factors, 0)}...};
  auto powers = bases;
  std::vector<Product> sums, symmetric{ones_like(others)};
  Product of_zeros = (zeros == 0).template to<Product::dtype()>();
  for (int k = 1; k <= std::max({depth_of(factors)...}); ++k) {
    sums.push_back(std::apply(total, powers));
    [&]<std::size_t... At>(std::index_sequence<At...>) {
      ((std::get<At>(powers) = Product{std::get<At>(powers) * std::get<At>(bases)}), ...);
    }(std::index_sequence_for<T...>{});
    Product next = zeros_like(others);
    for (int i = 1; i <= k; ++i)
      next = next + symmetric[to_size(k - i)] * sums[to_size(i - 1)] * ((i % 2 == 1 ? 1.0 : -1.0) / k);
    symmetric.push_back(next);
    of_zeros = where(zeros == k, next, of_zeros);
  }
  return Product{others * of_zeros};
}

template <class T> auto formula(Prod op, auto const& /*y*/, T const& x, Sizes const& dims, bool /*keep*/) {
  return products_of([&](auto const& terms) { return sum(terms, dims, true); },
                     [&](auto const& factors) { return op(factors, dims, true); },
                     x.template to<carry_dtype(T::dtype())>());
}

template <bool Greatest> void derive(Extreme<Greatest>, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/) {
  tape.flow(
      x,
      [over = Reduced{x, dims}](auto const& grad, auto const& in, auto const& y) {
        return over.shared(grad, ((in == over.aligned(y)) | isnan(in)).eval());
      },
      x, tape.result);
}

template <bool Greatest>
auto formula(Extreme<Greatest>, auto const& y, auto const& x, Sizes const& dims, bool /*keep*/) {
  Reduced const over{x, dims};
  auto const is_extreme = ((x == over.aligned(y)) | isnan(x)).eval();
  return over.total(where(is_extreme, x, 0)) / over.total(is_extreme);
}

template <bool Greatest>
void derive(Located<Greatest, true>, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/) {
  tape.flow(
      x,
      [over = Reduced{x, dims}, sizes = x.sizes()](auto const& grad, auto const& indices) {
        return grad.new_zeros(sizes).scatter_(over.dims[0], over.aligned(indices), over.aligned(grad));
      },
      tape.template result_at<i64>(1));
}

template <bool Greatest>
auto formula(Located<Greatest, true>, auto const& y, auto const& x, Sizes const& dims, bool /*keep*/) {
  return gather(x, dims[0], Reduced{x, dims}.aligned(std::get<1>(y)));
}

/// x over a length, which it does not much exceed, and zero where that is zero. The length's inverse might overflow.
auto over_length(auto const& x, auto const& length) {
  return x / where(length == 0, lane::infinity<double>, length).eval();
}

template <bool Root>
void derive(Spread<Root> op, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/,
            VarianceOptions options = {}) {
  Reduced const over{x, dims};
  double const freedom = std::fmax(0, static_cast<double>(over.count) - options.correction);
  // Far from zero the mean's own rounding matters, so a second pass finds what it missed.
  auto const centred = [over](auto const& given) {
    auto const in = conjugated(given);
    auto const rough = in - mean(in, over.dims, true);
    return rough - mean(rough, over.dims, true);
  };
  if constexpr (Root) {
    tape.flow(
        x,
        [=](auto const& grad, auto const& in, auto const& y) {
          return over_length(centred(in), over.aligned(y)) * over.aligned((grad / freedom).eval());
        },
        x, tape.unrounded(op, x, dims, true, options));
  } else {
    tape.flow(
        x, [=](auto const& grad, auto const& in) { return centred(in) * over.aligned((grad * (2 / freedom)).eval()); },
        x);
  }
}

template <class T> auto squared_size(T const& x) {
  if constexpr (T::is_complex()) return square(real(x)) + square(imag(x));
  else return square(x);
}

template <bool Root, class T>
auto formula(Spread<Root>, auto const& /*y*/, T const& x, Sizes const& dims, bool /*keep*/,
             VarianceOptions options = {}) {
  double const freedom = std::fmax(0, static_cast<double>(Reduced{x, dims}.count) - options.correction);
  T const rough = x - mean(plain(x), dims, true), centred = rough - mean(rough, dims, true);
  if constexpr (Root) return VectorNorm{}(centred, dims, true, NormOptions{}) / std::sqrt(freedom);
  else return sum(squared_size(centred), dims, true) / freedom;
}

void derive(Logsumexp op, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/) {
  // Far from zero y has lost the logarithm of the total, so the weights are normalised again.
  tape.flow(
      x,
      [over = Reduced{x, dims}](auto const& grad, auto const& in, auto const& y) {
        auto const weights = exp(in - over.aligned(y)).eval();
        auto const total = over.total(weights);
        return weights * (over.aligned(grad) / where(isnan(total), 1, total)).eval();
      },
      x, tape.unrounded(op, x, dims, true));
}

template <class T> T tangent(Logsumexp, T const& y, T const& x, T const& dx, Sizes const& dims, bool /*keep*/) {
  Reduced const over{x, dims};
  T const weights = exp(x - over.aligned(y)), total = over.total(weights);
  return (over.total(weights * dx) / where(isnan(total), 1, total)).eval().reshape(y.sizes());
}

struct AbsSlope : Pointwise<AbsSlope> {
  static constexpr std::string_view name = "vector_norm";
  static constexpr Signature signature = pointwise(domain::inexact);
  template <class V> TENET_LANE static V apply(V x) { return Abs::derivative(V{1}, x); }
};

void derive(VectorNorm op, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/, NormOptions options = {}) {
  tape.flow(
      x,
      [over = Reduced{x, dims}, ord = options.ord]<class T>(T const& grad, T const& in, T const& y) -> T {
        if (ord == 0) return zeros_like(in);
        if (ord == 1) return over.aligned(grad) * AbsSlope{}(in);
        if (std::isinf(ord))
          return over.shared(grad, ((abs(in) == over.aligned(y)) | isnan(in)).eval()) * AbsSlope{}(in);
        if (ord == 2) return over_length(conjugated(in), over.aligned(y)) * over.aligned(grad);
        return where((in == 0) | (over.aligned(y) == 0), 0,
                     over.aligned(grad) * AbsSlope{}(in)*pow(abs(in) / over.aligned(y), ord - 1));
      },
      x, tape.unrounded(op, x, dims, true, options));
}

template <class T, class Y>
WrappedLike<Y, T> formula(VectorNorm, Y const& y, T const& x, Sizes const& dims, bool /*keep*/,
                          NormOptions options = {}) {
  Reduced const over{x, dims};
  if (options.ord == 0 || x.numel() == 0) return y;
  if (options.ord == 1) return over.total(abs(x));
  if (std::isinf(options.ord)) return formula(Amax{}, y, abs(x).eval(), dims, true);
  // In units of the length no power overflows. A length of zero has no slope.
  auto const is_null = (over.aligned(y) == 0).eval();
  Y const unit = where(is_null, 1, over.aligned(y));
  T const scaled = where(is_null, 1, x / unit);
  if (options.ord == 2) return sqrt(over.total(squared_size(scaled))) * unit;
  auto const is_zero = (plain(scaled) == 0).eval();
  return pow(over.total(where(is_zero, 0, pow(abs(where(is_zero, 1, scaled)), options.ord))), 1 / options.ord) * unit;
}

auto cumsum_from_end(auto const& x, int64_t dim) { return flip(cumsum(flip(x, dim), dim), dim); }

void derive(Cumsum, auto& tape, auto const& x, Sizes const& dims) {
  tape.flow(x, [dim = dims[0]](auto const& grad) { return cumsum_from_end(grad, dim); });
}

template <class OpTape> void derive(Cumprod, OpTape& tape, auto const& x, Sizes const& dims) {
  // The first zero's gradient comes from the products in which it counts as one; later elements have none.
  // In f64, a product that is too small for f32 still has its digits when it is divided again.
  tape.flow(
      x,
      [dim = dims[0]]<class Wide>(auto const& given, Wide const& in) -> Wide {
        auto const grad = given.template to<Wide::dtype()>();
        auto const y = cumprod(in, dim);
        if (is_host<Wide::backend()> && all(in != 0).item()) return cumsum_from_end(grad * y, dim) / in;
        auto const zeros_so_far = cumsum(in == 0, dim);
        auto const is_first_zero = ((in == 0) & (zeros_so_far == 1)).eval();
        return where(zeros_so_far == 0, cumsum_from_end(grad * y, dim) / in,
                     where(is_first_zero, cumsum_from_end(grad * cumprod(where(is_first_zero, 1, in), dim), dim), 0));
      },
      tape.template as<carry_dtype(OpTape::dtype)>(x));
}

template <class T> auto formula(Cumprod op, auto const& /*y*/, T const& x, Sizes const& dims) {
  return products_of([&](auto const& terms) { return Cumsum{}(terms, dims); },
                     [&](auto const& factors) { return op(factors, dims); }, x.template to<carry_dtype(T::dtype())>());
}

/// Where one weight is nearly 1, its gradient is what the rounding of the weighted mean hides, so a second pass finds
/// that.
auto softmax_gradient(auto const& grad, auto const& y, int64_t dim) {
  auto const rough = grad - sum(grad * y, dim, true);
  return y * (rough - sum(rough * y, dim, true));
}

void derive(Softmax op, auto& tape, auto const& x, Sizes const& dims) {
  tape.flow(
      x, [dim = dims[0]](auto const& grad, auto const& y) { return softmax_gradient(grad, y, dim); },
      tape.unrounded(op, x, dims));
}

auto tangent(Softmax, auto const& y, auto const& /*x*/, auto const& dx, Sizes const& dims) {
  return softmax_gradient(dx, y, dims[0]);
}

/// grad - e^y * total, which would cancel where e^y is nearly 1.
struct LessShareOfTotal : Pointwise<LessShareOfTotal> {
  static constexpr std::string_view name = "log_softmax";
  static constexpr Signature signature = pointwise(domain::floating);
  template <class V> TENET_LANE static V apply(V grad, V y, V total) {
    V const plain = grad - exp(y) * total;
    return any_lane(y > -0.25) ? blend(y > -0.25, (grad - total) - expm1(y) * total, plain) : plain;
  }
};

auto log_softmax_gradient(auto const& grad, auto const& y, int64_t dim) {
  return LessShareOfTotal{}(grad, y, sum(grad, dim, true));
}

void derive(LogSoftmax op, auto& tape, auto const& x, Sizes const& dims) {
  tape.flow(
      x, [dim = dims[0]](auto const& grad, auto const& y) { return log_softmax_gradient(grad, y, dim); },
      tape.unrounded(op, x, dims));
}

auto tangent(LogSoftmax, auto const& y, auto const& /*x*/, auto const& dx, Sizes const& dims) {
  return dx - sum(exp(y) * dx, dims[0], true);
}

}  // namespace tenet::detail::inline TENET_TARGET
