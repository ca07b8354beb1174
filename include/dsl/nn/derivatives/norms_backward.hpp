// The derivatives of the norms.
#pragma once
#include "../../autograd/tape.hpp"
#include "../ops/batch_norm.hpp"
#include "../ops/group_norm.hpp"
#include "../ops/norms.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Which of a norm's gradients are needed.
struct Wanted {
  bool input, factors;

  static Wanted of(auto const& x, auto const& weight, auto const& bias) {
    return {count_requiring_grad(x) > 0, count_requiring_grad(weight) + count_requiring_grad(bias) > 0};
  }
};

template <Backend B, class X> Handle contiguous_if_given([[maybe_unused]] X const& x) {
  if constexpr (TensorKind<X>) return contiguous<B>(Access::handle(x));
  else return {};
}

/// x times a factor that may be absent.
auto times_if_given(auto const& x, [[maybe_unused]] auto const& factor) {
  if constexpr (TensorKind<decltype(factor)>) return x * factor;
  else return x;
}

/// The factor by which a norm scales each row of x, in a shape that broadcasts against x.
template <bool Centres, ScalarType S, Backend B>
Tensor<S, B> norm_scales(Tensor<S, B> const& x, Sizes const& shape, double eps) {
  Sizes const rows = part(x.sizes(), 0, x.dim() - shape.ssize());
  Tensor<S, B> const parts = x.new_empty({product(rows), 2});
  int64_t const length = product(shape);
  if (x.numel() > 0)
    Kernels<B>::template rows<S>(
        NormRow<Centres, true>{eps, static_cast<double>(length)},
        Rows{Access::handle(x.contiguous()), Access::handle(parts), {}, {}, product(rows), length});
  return (parts.select(1, 0) * parts.select(1, 1)).eval().reshape(joined(rows, Sizes(shape.ssize(), 1)));
}

/// Those of x, the weight and the bias, in ordinary ops.
template <bool Centres, class T, class Factor>
std::array<T, 3> norm_gradients(T const& grad, T const& x, Factor const& factor, Sizes const& shape, double eps,
                                Wanted wanted) {
  Sizes dims;
  for (int64_t d = 1; d <= shape.ssize(); ++d) dims.push_back(-d);
  T const unit = Norm<Centres>{}(x, shape, std::nullopt, std::nullopt, eps);
  auto const pull = times_if_given(grad, factor);
  auto const across = pull - unit * mean(pull * unit, dims, true);
  T const of_weight = wanted.factors ? T{grad * unit} : T{};
  if constexpr (Centres)
    return {(across - mean(pull, dims, true)) * norm_scales<Centres>(x, shape, eps), of_weight, grad};
  else return {across * norm_scales<Centres>(x, shape, eps), of_weight, grad};
}

/// The same by a backend's own kernel.
template <bool Centres, ScalarType S, Backend B>
std::array<Tensor<S, B>, 3> norm_gradients_by_rows(Handle const& grad, Handle const& x, Handle const& weight,
                                                   Sizes const& shape, double eps, Wanted wanted) {
  int64_t const length = product(shape), rows = x->numel / larger(length, 1),
                blocks = ceil_div(rows, clamped(rows / 16, 16, 256));
  NormGradients const job{contiguous<B>(x),
                          weight,
                          contiguous<B>(grad),
                          length,
                          wanted.input ? Kernels<B>::allocate(S, x->sizes, x->device) : Handle{},
                          wanted.factors ? Kernels<B>::allocate(S, joined({blocks, 2}, shape), x->device) : Handle{}};
  if (x->numel > 0) Kernels<B>::template norm_gradients<S>(MeasureRow<Centres>{eps, static_cast<double>(length)}, job);
  auto const factor = [&](int64_t which) {
    return wanted.factors ? typed<S, B>(restride::select(job.of_factors, 1, which)) : Tensor<S, B>{};
  };
  return {wanted.input ? typed<S, B>(job.of_input) : Tensor<S, B>{}, factor(0), factor(1)};
}

template <bool Centres, class OpTape>
void derive(Norm<Centres>, OpTape& tape, auto const& x, Sizes const& shape, auto const& weight, auto const& bias,
            double eps) {
  [[maybe_unused]] constexpr Backend B = OpTape::backend;
  tape.flow_jointly(
      std::tie(x, weight, bias),
      [shape, eps, wanted = Wanted::of(x, weight, bias)](auto const& grad, auto const& in, auto const& factor) {
        if constexpr (!HasNorms<B>) return norm_gradients<Centres>(grad, in, factor, shape, eps, wanted);
        else
          return norm_gradients_by_rows<Centres, OpTape::dtype, B>(Access::handle(grad), Access::handle(in),
                                                                   contiguous_if_given<B>(factor), shape, eps, wanted);
      },
      x, weight);
}

/// x over its root mean square along some dims, about its mean if it Centres. Its own size is its unit, so that no
/// square overflows.
template <bool Centres, class T> T normalised(T x, Sizes const& dims, double eps) {
  if (x.numel() == 0) return x;
  if constexpr (Centres) x = x - mean(plain(x), dims, true);
  auto const size = amax(abs(plain(x)), dims, true);
  Detached<T> const unit = where(size > std::sqrt(std::abs(eps)), size, 1);
  x = x / unit;
  if constexpr (Centres) x = x - mean(x, dims, true);
  return x * rsqrt(mean(square(x), dims, true) + eps / unit / unit).eval();
}

/// The weight and the bias may be absent, and broadcast in this shape.
template <class T>
T scaled_and_shifted(T x, [[maybe_unused]] auto const& weight, [[maybe_unused]] auto const& bias,
                     [[maybe_unused]] Sizes const& shape) {
  if constexpr (TensorKind<decltype(weight)>) x = x * weight.reshape(shape);
  if constexpr (TensorKind<decltype(bias)>) x = x + bias.reshape(shape);
  return x;
}

template <bool Centres, class T>
T formula(Norm<Centres>, auto const& /*y*/, T const& x, Sizes const& shape, auto const& weight, auto const& bias,
          double eps) {
  Sizes dims;
  for (int64_t d = 1; d <= shape.ssize(); ++d) dims.push_back(-d);
  return scaled_and_shifted(normalised<Centres>(x, dims, eps), weight, bias, shape);
}

/// A gradient, and its product with the normalised value, as a pair.
struct PullAndLean : Pointwise<PullAndLean> {
  static constexpr std::string_view name = "batch_norm";
  template <class V> TENET_LANE static lane::Complex<V> apply(V grad, V unit) { return {grad, grad * unit}; }
};

/// From those sums over each plane of a set, fills [5, planes]: the gradients of the weight and the bias, and then what
/// the input's takes of the result's, of the normalised value and of 1.
template <ScalarType S> struct FindPlaneGradients {
  using T = element_t<S>;
  T* table;
  T const* sums;
  PlaneFacts<S> facts;

  TENET_LANE void operator()(int64_t set) const {
    ChannelSets const& by = facts.by;
    int64_t const first = set * by.sharers, last = first + by.sharers;
    double const scale = facts.scale(first), slip = facts.slip(first) * scale;
    double shift = 0, lean = 0;
    for (int64_t plane = first; plane < last; ++plane) {
      double const pull = sums[2 * plane], along = sums[2 * plane + 1] - slip * pull, weight = facts.weight(plane);
      table[plane] = static_cast<T>(along);
      table[by.planes + plane] = static_cast<T>(pull);
      table[2 * by.planes + plane] = static_cast<T>(weight * scale);
      shift += weight * pull;
      lean += weight * along;
    }
    for (int64_t plane = first; plane < last; ++plane) {
      table[3 * by.planes + plane] = static_cast<T>(-lean / by.count() * scale);
      table[4 * by.planes + plane] = static_cast<T>((slip * lean - shift) / by.count() * scale);
    }
  }
};

template <ScalarType S, Backend B>
std::array<Tensor<S, B>, 3> channel_norm_gradients(Handle const& grad, Handle const& x, Handle const& weight,
                                                   Handle const& moments, ChannelSets const& by, Wanted wanted) {
  using T = element_t<S>;
  auto const plain = plane_lines<S, B>(moments, {}, {}, by);
  auto const pull = load<S>(reshaped<B>(grad, by.by_plane()));
  auto const unit = (load<S>(reshaped<B>(x, by.by_plane())) - plain[0]) * plain[1];
  Handle const sums =
      fold<SumFold, B>(combine<complex_dtype(S)>(PullAndLean{}, Bare<decltype(pull)>{pull}, Bare<decltype(unit)>{unit}),
                       plan_reduction("backward", pull.leaves, {0, 2}, false));
  PerPlane<S> const of{Kernels<B>::allocate(S, {5, by.planes, 1}, x->device)};
  Kernels<B>::for_each(
      by.sets(),
      FindPlaneGradients<S>{
          of.table->template as<T>(), sums->as<T>(), {moments->as<double>(), weight ? weight->as<T>() : nullptr, by}},
      {of.table}, {sums, moments, weight}, 400 * by.sharers);
  auto const factor = [&](int64_t row) {
    return typed<S, B>(restride::select(of.table, 0, row)).reshape({by.planes / larger(by.channels, 1), by.channels});
  };
  if (!wanted.input) return {Tensor<S, B>{}, factor(0), factor(1)};
  Handle const of_input =
      by.is_measured ? evaluate<B>(pull * of[2] + (unit * of[3] + of[4])) : evaluate<B>(pull * of[2]);
  return {typed<S, B>(of_input).reshape(x->sizes), factor(0), factor(1)};
}

template <class OpTape>
void derive(NormaliseChannels, OpTape& tape, auto const& x, auto const& weight, auto const& bias, Handle const& moments,
            ChannelSets const& by) {
  [[maybe_unused]] constexpr Backend B = OpTape::backend;
  tape.flow_jointly(
      std::tie(x, weight, bias),
      [moments, by, wanted = Wanted::of(x, weight, bias)](auto const& grad, auto const& in, auto const& factor) {
        return channel_norm_gradients<OpTape::dtype, B>(Access::handle(grad), Access::handle(in),
                                                        contiguous_if_given<B>(factor), moments, by, wanted);
      },
      x, weight);
}

template <class OpTape>
void derive(NormaliseGroups, OpTape& tape, auto const& x, auto const& weight, auto const& bias, ChannelSets const& by) {
  tape.flow_jointly(
      std::tie(x, weight, bias),
      [by, wanted = Wanted::of(x, weight, bias)]<class T>(T const& grad, T const& in, auto const& factor) {
        Sizes const planes{in.size(0), in.size(1), 2};
        T const of_input = wanted.input ? empty_like(in) : T{},
                of_factors = in.numel() > 0 ? in.new_empty(planes) : in.new_zeros(planes);
        if (in.numel() > 0)
          Kernels<T::backend()>::template group_gradients<T::dtype()>(
              MeasureRow<true>{by.eps, by.count()},
              {Access::handle(in), contiguous_if_given<T::backend()>(factor), by.sharers, by.length},
              Access::handle(grad.contiguous()), wanted.input ? Access::handle(of_input) : Handle{},
              Access::handle(of_factors));
        return std::array{of_input, of_factors.select(2, 0), of_factors.select(2, 1)};
      },
      x, weight);
}

template <class T>
T formula(NormaliseGroups, auto const& /*y*/, T const& x, auto const& weight, auto const& bias, ChannelSets const& by) {
  T const sets = normalised<true>(x.reshape({by.outer, by.sets(), by.sharers * by.length}), {0, 2}, by.eps);
  return scaled_and_shifted(sets.reshape({x.size(0), by.channels, by.length}), weight, bias, {by.channels, 1});
}

template <class T>
T formula(NormaliseChannels, auto const& y, T const& x, auto const& weight, auto const& bias, Handle const& moments,
          ChannelSets const& by) {
  if (by.is_measured) return formula(NormaliseGroups{}, y, x, weight, bias, by);
  auto const known = typed<f64, T::backend()>(moments).unsqueeze(-1);
  Detached<T> const centres = known[0].template to<T::dtype()>(),
                    scales = rsqrt(square(known[1]) + by.eps).template to<T::dtype()>();
  return scaled_and_shifted<T>((x.reshape(by.by_plane()) - centres) * scales, weight, bias, {by.channels, 1});
}

}  // namespace tenet::detail::inline TENET_TARGET
