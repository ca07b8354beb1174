// Vectors brought to unit length, and the cosines between them.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../../ops/pointwise/comparison.hpp"
#include "../../ops/pointwise/selection.hpp"
#include "../../ops/reduce/sums.hpp"
#include "../../ops/statistics/spread.hpp"

namespace tenet::detail {

struct NormalizeOptions {
  double p = 2;
  std::int64_t dim = 1;
  double eps = 1e-12;
};
struct CosineSimilarityOptions {
  std::int64_t dim = 1;
  double eps = 1e-8;
};

}  // namespace tenet::detail

namespace tenet::detail::inline TENET_TARGET {

struct Normalize : Composed<Normalize> {
  static constexpr std::string_view name = "normalize";
  static constexpr Signature signature{.domain = domain::floating};
  template <class X, class Options> using Shaped = Known<shape_of<X>>;

  template <class T> T compose(T const& x, NormalizeOptions const& options) const {
    return x / clamp(vector_norm(x, wrap_dim(name, options.dim, x.dim()), {.ord = options.p}, true), options.eps);
  }
};

struct CosineSimilarity : Composed<CosineSimilarity> {
  static constexpr std::string_view name = "cosine_similarity";
  static constexpr Signature signature{.domain = domain::floating, .promotes = true};
  template <class A, class C, class Options> struct Shaped : Known<AnyShape> {
    static constexpr Fault fault = InferBroadcast<shape_of<A>, shape_of<C>>::fault;
  };

  template <class T> T compose(T const& a, T const& b, CosineSimilarityOptions const& options) const {
    if (!(options.eps >= 0)) fail<ValueError>(name, {"eps must not be negative, but is ", options.eps});
    Sizes const sizes = broadcast(name, a.sizes(), b.sizes());
    int64_t const dim = wrap_dim(name, options.dim, sizes.ssize());
    // Each is stretched only along the dim, so that all pairs of two sets cost no more norms than the sets.
    auto const unit = [&](T const& x) {
      Sizes own = joined(Sizes(sizes.ssize() - x.dim(), 1), x.sizes());
      if (!own.empty()) own[dim] = sizes[dim];
      T const whole = x.expand(own), length = vector_norm(whole, dim, true);
      // As in PyTorch, a length that is raised to eps keeps its gradient.
      return T{whole / T{length + where(plain(length) < options.eps, options.eps - plain(length), 0)}};
    };
    return sum(unit(a) * unit(b), dim);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Divides each vector along a dim by its p-norm, or by eps if that is more.
template <detail::TensorArg X> [[nodiscard]] auto normalize(X const& x, detail::NormalizeOptions const& options = {}) {
  return detail::dispatch(detail::Normalize{}, x, options);
}

/// The cosine of the angle between vectors along a dim.
template <detail::TensorArg A, detail::TensorArg B>
[[nodiscard]] auto cosine_similarity(A const& a, B const& b, detail::CosineSimilarityOptions const& options = {}) {
  return detail::dispatch(detail::CosineSimilarity{}, a, b, options);
}

TENET_USES_UP(normalize)
TENET_USES_UP(cosine_similarity)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
