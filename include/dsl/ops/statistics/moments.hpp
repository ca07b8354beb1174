// Means that skip NaN, covariances and correlations.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../pointwise/complex.hpp"
#include "../products/matmul.hpp"
#include "spread.hpp"

namespace tenet::detail::rules {
/// One row and one column for each variable; a single variable gives a number.
struct Covariance {
  static constexpr Extents apply(Extents const& x) {
    if (x.rank > 2) return Extents::failed(Fault::variables);
    if (!x.ranked() || (x.rank == 2 && x.at[0] < 0)) return Extents::any();
    return x.rank < 2 || x.at[0] == 1 ? Extents{} : Extents{.rank = 2, .at = {x.at[0], x.at[0]}};
  }
};
}  // namespace tenet::detail::rules

namespace tenet::detail::inline TENET_TARGET {

struct Nanmean : Composed<Nanmean> {
  static constexpr std::string_view name = "nanmean";
  static constexpr Signature signature = Signature{.domain = domain::floating}.with_dims_at(1);
  using Rule = rules::Along;
  template <class X, class Dims, class Keep> using Shaped = InferReduced<shape_of<X>, Dims, Keep>;

  template <class T> auto compose(T const& x, Sizes const& dims, bool keep) const {
    plan_reduction(name, Access::lazy(plain(x)).leaves, dims, keep);
    return (nansum(x.template to<f64>(), dims, keep) / sum(~isnan(plain(x)), dims, keep)).template to<T::dtype()>();
  }
};

/// Each variable as a row, less its mean. Far from zero a second pass finds what the mean's rounding missed.
template <class T> T centred_variables(std::string_view operation, T const& x) {
  if (x.dim() > 2)
    fail<ShapeError>(operation, {"needs a vector, or a matrix with a variable in each row, not the shape ", x.sizes()});
  T const rows = x.dim() == 2 ? x : x.reshape({1, x.numel()});
  // A result is row-major, so variables that lie in columns are centred there.
  int64_t const dim = rows.stride(0) < rows.stride(1) ? 0 : 1;
  T const stored = rows.transpose(1, dim);
  T centred = stored - mean(stored, dim, true);
  centred -= mean(centred, dim, true);
  return centred.transpose(1, dim);
}

struct Covariance : Composed<Covariance> {
  static constexpr std::string_view name = "cov";
  static constexpr Signature signature{.domain = domain::numeric, .lift = Lift::to_floating};
  template <class X, class Options> using Shaped = Infer<rules::Covariance, shape_of<X>>;

  template <class T> T compose(T const& x, VarianceOptions options) const {
    T const rows = centred_variables(name, x);
    return (matmul(rows, conjugated(rows).t()) / std::fmax(0, static_cast<double>(rows.size(1)) - options.correction))
        .eval()
        .squeeze();
  }
};

struct Correlation : Composed<Correlation> {
  static constexpr std::string_view name = "corrcoef";
  static constexpr Signature signature{.domain = domain::real_numeric, .lift = Lift::to_floating};
  template <class X> using Shaped = Infer<rules::Covariance, shape_of<X>>;

  template <class T> T compose(T const& x) const {
    T const rows = centred_variables(name, x), units = rows / vector_norm(rows, 1, true),
            cosines = matmul(units, units.t());
    // Only rounding takes a cosine past 1, which is no reason to drop its gradient.
    return (cosines - (plain(cosines) - clamp(plain(cosines), -1, 1))).eval().squeeze();
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The mean of the elements that are not NaN.
TENET_REDUCTION(nanmean, Nanmean)
/// The covariances between the rows of a matrix, whose columns are observations.
template <detail::TensorArg X> [[nodiscard]] auto cov(X const& x, VarianceOptions options = {}) {
  return detail::dispatch(detail::Covariance{}, x, options);
}
/// Pearson's correlations between those rows.
template <detail::TensorArg X> [[nodiscard]] auto corrcoef(X const& x) {
  return detail::dispatch(detail::Correlation{}, x);
}

TENET_USES_UP(cov)
TENET_USES_UP(corrcoef)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {
template <class Self> struct MomentMembers {
  TENET_REDUCTION_MEMBER(nanmean)
};
}  // namespace tenet::detail::base
