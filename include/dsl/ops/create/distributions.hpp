// Random numbers whose distribution has parameters, which may differ from element to element.
#pragma once
#include "../../dispatch/composed.hpp"
#include "random.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The base of an op whose `sample(generator, parameters...)` works in f64. As in PyTorch, its gradients are zero.
template <class Op> struct Sampling : Operation<Op> {
  static constexpr Signature signature{.domain = domain::floating, .promotes = true};
  template <class... X> using Shaped = InferBroadcast<shape_of<X>...>;
  Generator* generator;

  template <ScalarType S, Backend B, class... Given> Handle run(Given const&... parameters) const {
    Device device;
    (
        [&] {
          if constexpr (std::is_same_v<Given, Handle>) device = parameters->device;
        }(),
        ...);
    return converted<S, f64, B>(Access::handle(Op::sample(*generator, widened<S, B>(parameters, device)...)));
  }

  static void require(auto const& condition, char const* rule) {
    if (!all(condition).item()) fail<ValueError>(Op::name, {rule});
  }

 private:
  template <ScalarType S, Backend B> static Tensor<f64, B> widened(Handle const& x, Device /*device*/) {
    return typed<f64, B>(converted<f64, S, B>(x));
  }
  template <ScalarType S, Backend B> static Tensor<f64, B> widened(Scalar const& x, Device device) {
    return typed<f64, B>(filled<B>(f64, {}, device, x));
  }
};

template <class Op>
  requires std::is_base_of_v<Sampling<Op>, Op>
void derive(Op const& /*op*/, auto& tape, auto const&... parameters) {
  (tape.flow(parameters, [](auto const& grad) { return grad.new_zeros({}); }), ...);
}

template <class Op, class... Parameters>
  requires std::is_base_of_v<Sampling<Op>, Op>
auto expansion(Op const& op, Parameters const&... parameters) {
  return op(detached(parameters)...);
}

struct Bernoulli : Sampling<Bernoulli> {
  static constexpr std::string_view name = "bernoulli";
  template <class T> static T sample(Generator& generator, T const& chance) {
    require((chance >= 0) & (chance <= 1), "each probability must lie in [0, 1]");
    return (rand_like(chance, generator) < chance).template to<f64>();
  }
};

struct Gaussian : Sampling<Gaussian> {
  static constexpr std::string_view name = "normal";
  template <class T> static T sample(Generator& generator, T const& mean, T const& deviation) {
    require(deviation >= 0, "a standard deviation must not be negative, nor NaN");
    return randn_like(mean.expand(broadcast(name, mean.sizes(), deviation.sizes())), generator) * deviation + mean;
  }
};

struct Exponential : Sampling<Exponential> {
  static constexpr std::string_view name = "exponential";
  template <class T> static T sample(Generator& generator, T const& rate) {
    require(rate > 0, "each rate must be positive");
    return -log1p(-rand_like(rate, generator)) / rate;
  }
};

struct PoissonDraw {
  double const* rates;
  RandomStream stream;

  TENET_LANE Lanes<f64, 1> operator()(int64_t i) const { return rates[i] < 10 ? by_inversion(i) : by_rejection(i); }

  [[nodiscard]] TENET_LANE double by_inversion(int64_t i) const {
    double uniform[2];
    Uniform<f64>{}(stream.block(i), uniform);
    double count = 0;
    for (double chance = std::exp(-rates[i]), left = uniform[0]; left >= chance && chance > 1e-20;
         chance *= rates[i] / ++count)
      left -= chance;
    return count;
  }

  /// Hörmann's transformed rejection (1993).
  [[nodiscard]] TENET_LANE double by_rejection(int64_t i) const {
    double const rate = rates[i], b = 0.931 + 2.53 * std::sqrt(rate), a = 0.02483 * b - 0.059;
    for (std::uint32_t attempt = 0;; ++attempt) {
      double uniform[2];
      Uniform<f64>{}(stream.block(i, attempt), uniform);
      double const u = uniform[0] - 0.5, v = uniform[1], edge = 0.5 - std::fabs(u);
      double const count = std::floor((2 * a / edge + b) * u + rate + 0.43);
      if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
      if (count < 0 || (edge < 0.013 && v > edge)) continue;
      if (std::log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b)) <= log_chance(count, rate))
        return count;
    }
  }

  /// For a large count the plain terms would cancel, so Stirling's series stands in.
  TENET_LANE static double log_chance(double count, double rate) {
    if (count < 1000) return count * std::log(rate) - rate - lgamma(Lanes<f64, 1>{count + 1}).raw;
    return (count - rate) - count * std::log1p((count - rate) / rate) - 0.5 * std::log(6.283185307179586 * count) -
           1 / (12 * count);
  }
};

struct Poisson : Sampling<Poisson> {
  static constexpr std::string_view name = "poisson";
  template <class T> static T sample(Generator& generator, T const& given) {
    constexpr Backend B = T::backend();
    require((given >= 0) & (given <= 1e18), "each rate must lie in [0, 1e18]");
    T const rates = given.contiguous(), counts = empty_like(rates);
    PoissonDraw const draw{Access::handle(rates)->template as<double>(),
                           GeneratorAccess::reserve(generator, rates.numel())};
    Kernels<B>::for_each(counts.numel(), Tabulate<f64, PoissonDraw>{counts.data(), draw}, {Access::handle(counts)},
                         {Access::handle(rates)}, 1024);
    return counts;
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Ones with these probabilities, and otherwise zeros.
template <detail::TensorArg X>
[[nodiscard]] auto bernoulli(X const& probabilities, Generator& generator = default_generator()) {
  return detail::dispatch(detail::Bernoulli{{{}, &generator}}, probabilities);
}

/// Normal random numbers with these means and standard deviations, which broadcast, or with one of each and given
/// sizes.
template <class Mean, class Deviation>
  requires detail::OperandArgs<Mean, Deviation>
[[nodiscard]] auto normal(Mean const& mean, Deviation const& deviation, Generator& generator = default_generator()) {
  return detail::dispatch(detail::Gaussian{{{}, &generator}}, mean, deviation);
}
template <ScalarType S = f32, Backend B = CPU>
[[nodiscard]] Tensor<S, B> normal(double mean, double deviation, Sizes const& sizes,
                                  Generator& generator = default_generator()) {
  return normal(mean, full<f64, B>({}, deviation).expand(sizes), generator).template to<S>();
}

/// The waiting times for events that come at these rates.
template <detail::TensorArg X>
[[nodiscard]] auto exponential(X const& rates, Generator& generator = default_generator()) {
  return detail::dispatch(detail::Exponential{{{}, &generator}}, rates);
}

/// The numbers of events that come, at these rates, in a unit of time.
template <detail::TensorArg X> [[nodiscard]] auto poisson(X const& rates, Generator& generator = default_generator()) {
  return detail::dispatch(detail::Poisson{{{}, &generator}}, rates);
}

TENET_USES_UP(bernoulli)
TENET_USES_UP(exponential)
TENET_USES_UP(poisson)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
