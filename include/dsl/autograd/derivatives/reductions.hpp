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

void derive(Prod, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/) {
  // The product of the others is nonzero only if no zero is among them.
  tape.flow(
      x,
      [over = Reduced{x, dims}](auto const& grad, auto const& in) {
        auto const is_zero = (in == 0).eval();
        auto const factors = where(is_zero, 1, in).eval();
        return where(over.total(is_zero) == is_zero, over.aligned(grad) * (prod(factors, over.dims, true) / factors),
                     0);
      },
      x);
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
void derive(Located<Greatest, true>, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/) {
  tape.flow(
      x,
      [over = Reduced{x, dims}, sizes = x.sizes()](auto const& grad, auto const& indices) {
        return grad.new_zeros(sizes).scatter_(over.dims[0], over.aligned(indices), over.aligned(grad));
      },
      tape.template as<i64>(tape.indices));
}

template <bool Root>
void derive(Spread<Root>, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/, VarianceOptions options = {}) {
  Reduced const over{x, dims};
  double const freedom = std::fmax(0, static_cast<double>(over.count) - options.correction);
  auto const centred = [over](auto const& in) { return in - mean(in, over.dims, true); };
  if constexpr (Root) {
    tape.flow(
        x,
        [=](auto const& grad, auto const& in, auto const& y) {
          return centred(in) * over.aligned(where(y == 0, 0, grad / (y * freedom)).eval());
        },
        x, tape.result);
  } else {
    tape.flow(
        x, [=](auto const& grad, auto const& in) { return centred(in) * over.aligned((grad * (2 / freedom)).eval()); },
        x);
  }
}

void derive(Logsumexp, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/) {
  tape.flow(
      x,
      [over = Reduced{x, dims}](auto const& grad, auto const& in, auto const& y) {
        return over.aligned(grad) * exp(in - over.aligned(y));
      },
      x, tape.result);
}

void derive(VectorNorm, auto& tape, auto const& x, Sizes const& dims, bool /*keep*/, NormOptions options = {}) {
  tape.flow(
      x,
      [over = Reduced{x, dims}, ord = options.ord]<class T>(T const& grad, T const& in, T const& y) -> T {
        if (ord == 0) return zeros_like(in);
        if (ord == 1) return over.aligned(grad) * sign(in);
        if (std::isinf(ord)) return over.shared(grad, ((abs(in) == over.aligned(y)) | isnan(in)).eval()) * sign(in);
        if (ord == 2) return in * over.aligned(where(y == 0, 0, grad / y).eval());
        return where((in == 0) | (over.aligned(y) == 0), 0,
                     over.aligned(grad) * sign(in) * pow(abs(in) / over.aligned(y), ord - 1));
      },
      x, tape.result);
}

auto cumsum_from_end(auto const& x, int64_t dim) { return flip(cumsum(flip(x, dim), dim), dim); }

void derive(Cumsum, auto& tape, auto const& x, Sizes const& dims) {
  tape.flow(x, [dim = dims[0]](auto const& grad) { return cumsum_from_end(grad, dim); });
}

void derive(Cumprod, auto& tape, auto const& x, Sizes const& dims) {
  // The first zero's gradient comes from the products in which it counts as one; later elements have none.
  tape.flow(
      x,
      [dim = dims[0]](auto const& grad, auto const& in, auto const& y) {
        auto const zeros_so_far = cumsum(in == 0, dim);
        auto const is_first_zero = ((in == 0) & (zeros_so_far == 1)).eval();
        return where(zeros_so_far == 0, cumsum_from_end(grad * y, dim) / in,
                     where(is_first_zero, cumsum_from_end(grad * cumprod(where(is_first_zero, 1, in), dim), dim), 0));
      },
      x, tape.result);
}

auto softmax_gradient(auto const& grad, auto const& y, int64_t dim) { return y * (grad - sum(grad * y, dim, true)); }

void derive(Softmax, auto& tape, auto const& x, Sizes const& dims) {
  tape.flow(
      x, [dim = dims[0]](auto const& grad, auto const& y) { return softmax_gradient(grad, y, dim); }, tape.result);
}

void derive(LogSoftmax, auto& tape, auto const& x, Sizes const& dims) {
  tape.flow(
      x, [dim = dims[0]](auto const& grad, auto const& y) { return grad - exp(y) * sum(grad, dim, true); },
      tape.result);
}

}  // namespace tenet::detail::inline TENET_TARGET
