// Matrices from their diagonals, and back.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../views.hpp"

namespace tenet::detail::rules {

struct DiagEmbed {
  static constexpr Extents apply(Extents x) {
    if (x.rank > 0) x.push(x.at[x.rank - 1]);
    return x.rank == 0 ? Extents::failed(Fault::dim_range) : x;
  }
};

struct Diag {
  static constexpr Extents apply(Extents const& x) {
    if (x.rank == 0 || x.rank > 2) return Extents::failed(Fault::vector_or_matrix);
    return x.rank == 2 ? Extents{.rank = 1, .at = {least(x.at[0], x.at[1])}} : DiagEmbed::apply(x);
  }
};

}  // namespace tenet::detail::rules

namespace tenet::detail::inline TENET_TARGET {

/// The shape by a rule for the first argument, if no other is given.
template <class Rule, class X, class... Rest>
using InferAlone = std::conditional_t<sizeof...(Rest) == 0, Infer<Rule, shape_of<X>>, Known<AnyShape>>;

struct DiagEmbed : Composed<DiagEmbed> {
  static constexpr std::string_view name = "diag_embed";
  static constexpr Signature signature = Signature{}.with_dims_at(2, 3);
  static constexpr bool is_dtype_blind = true;
  template <class X, class... Rest> using Shaped = InferAlone<rules::DiagEmbed, X, Rest...>;

  template <class T> T compose(T const& x, int64_t offset = 0, int64_t first = -2, int64_t second = -1) const {
    Sizes sizes = part(x.sizes(), 0, existing_dim(name, -1, x.dim()));
    DimSet const added = DimSet::of(name, {first, second}, x.dim() + 1);
    for (int64_t d = 0; d <= x.dim(); ++d)
      if (added.has(d)) sizes.insert(d, x.size(-1) + std::abs(clamped(offset, -(int64_t{1} << 60), int64_t{1} << 60)));
    T result = x.new_zeros(sizes);
    result.diagonal(offset, first, second) = x;
    return result;
  }
};

struct Diag : Composed<Diag> {
  static constexpr std::string_view name = "diag";
  static constexpr bool is_dtype_blind = true;
  template <class X, class... Rest> using Shaped = InferAlone<rules::Diag, X, Rest...>;

  template <class T> T compose(T const& x, int64_t offset = 0) const {
    if (x.dim() != 1 && x.dim() != 2) fail<ShapeError>(name, {"needs a vector or a matrix, not the shape ", x.sizes()});
    return x.dim() == 1 ? DiagEmbed{}.compose(x, offset) : x.diagonal(offset).clone();
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The matrix that has a vector on a diagonal, or a copy of that diagonal of a matrix.
template <detail::TensorArg X> [[nodiscard]] constexpr auto diag(X const& x) {
  return detail::dispatch(detail::Diag{}, x);
}
template <detail::TensorArg X> [[nodiscard]] auto diag(X const& x, std::int64_t offset) {
  return detail::dispatch(detail::Diag{}, x, offset);
}
/// Matrices, along two new dims, that have the last dim on a diagonal.
template <detail::TensorArg X> [[nodiscard]] auto diag_embed(X const& x) {
  return detail::dispatch(detail::DiagEmbed{}, x);
}
template <detail::TensorArg X>
[[nodiscard]] auto diag_embed(X const& x, std::int64_t offset, std::int64_t first = -2, std::int64_t second = -1) {
  return detail::dispatch(detail::DiagEmbed{}, x, offset, first, second);
}

TENET_USES_UP(diag)
TENET_USES_UP(diag_embed)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {
template <class Self> struct DiagonalMembers {
  TENET_MEMBER(diag)
  TENET_MEMBER(diag_embed)
};
}  // namespace tenet::detail::base
