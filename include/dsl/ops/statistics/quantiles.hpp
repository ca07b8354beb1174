// Quantiles, which lie between the elements of two ranks.
#pragma once
#include "../../support/choice.hpp"
#include "ranks.hpp"

namespace tenet::detail {

struct Interpolation {
  static constexpr std::string_view operation = "quantile", words[]{"linear", "lower", "higher", "midpoint", "nearest"};
  enum class Value : std::uint8_t { linear, lower, higher, midpoint, nearest };
};

/// The shares of a braced list.
struct ListedShares {
  std::vector<double> values;
  ListedShares(std::initializer_list<double> each) : values{each} {}
};

template <class Q>
concept SharesArg = TensorOrReal<Q> || std::is_same_v<Q, ListedShares>;

inline namespace TENET_TARGET {

/// The two ranks around each quantile, and how far it lies from the first.
struct QuantileRanks {
  Sizes ranks;
  std::vector<double> weights;

  /// As in PyTorch, a position is rounded to its dtype, unless that is too narrow for a rank.
  template <class Real> void add(Real share, int64_t last_rank, Interpolation::Value how) {
    using enum Interpolation::Value;
    double position = double{share} * static_cast<double>(last_rank);
    if (last_rank < 1 << 24) position = static_cast<Real>(position);
    if (how == lower) position = std::floor(position);
    if (how == higher) position = std::ceil(position);
    if (how == nearest) position = std::nearbyint(position);
    ranks.push_back(static_cast<int64_t>(position));
    ranks.push_back(static_cast<int64_t>(std::ceil(position)));
    weights.push_back(how == midpoint ? 0.5 : position - std::floor(position));
  }
};

template <bool SkipsNan> struct Quantile : Composed<Quantile<SkipsNan>> {
  static constexpr std::string_view name = SkipsNan ? "nanquantile" : "quantile";
  static constexpr Signature signature = Signature{.domain = domain::floating}.with_dims_at(2);
  using Rule = rules::Along;
  template <class X, class Q, class Dims, class Keep, class How>
  using Shaped = std::conditional_t<std::is_same_v<shape_of<Q>, Shape<>> && !std::is_same_v<Q, ListedShares>,
                                    InferReduced<shape_of<X>, Dims, Keep>, Known<AnyShape>>;

  template <class T> T compose(T const& x, double q, Sizes const& dims, bool keep, Interpolation::Value how) const {
    return compose(x, T{x.new_full({}, q)}, dims, keep, how);
  }
  template <class T>
  T compose(T const& x, ListedShares const& q, Sizes const& dims, bool keep, Interpolation::Value how) const {
    return compose(x, T{listed<T::dtype(), T::backend()>(q.values, x.device())}, dims, keep, how);
  }

  template <class T> T compose(T const& x, T const& q, Sizes const& dims, bool keep, Interpolation::Value how) const {
    constexpr ScalarType S = T::dtype();
    constexpr Backend B = T::backend();
    Reduction const shape = plan_reduction(name, Access::lazy(plain(x)).leaves, dims, keep);
    check_not_empty(name, shape);
    if (q.dim() > 1) fail<ShapeError>(name, {"q must be a number or a vector, not of shape ", q.sizes()});
    auto const shares = q.to_vector();
    for (auto const share : shares)
      if (!(share >= 0 && share <= 1)) fail<ValueError>(name, {"q must lie in [0, 1], not ", share});

    T const lines = (dims.empty() ? x : x.movedim(dims[0], -1)).reshape({product(shape.kept), shape.count});
    std::vector<int64_t> lasts{shape.count - 1};  // for all lines, or for each
    if constexpr (SkipsNan)
      if (any(isnan(plain(lines))).item()) lasts = last_ranks(plain(lines), 1).to_vector();
    int64_t const rows = std::ssize(lasts);
    QuantileRanks wanted;
    for (int64_t const last : lasts)
      for (auto const share : shares) wanted.add(share, last, how);

    T const ends = gather(lines, 1, places_of(plain(lines), wanted.ranks, rows)).reshape({lines.size(0), q.numel(), 2});
    T weights = listed<S, B>(wanted.weights, x.device()).reshape({rows, q.numel()});
    if constexpr (RecordedKind<T>)
      weights = weights + (q - q.detach()) * (listed<S, B>(lasts, x.device()).unsqueeze(1) *
                                              (how == Interpolation::Value::linear ? 1 : 0));
    T const low = ends.select(2, 0), high = ends.select(2, 1);
    // Between equal infinities the difference is NaN.
    T const between = where(isinf(low) & (low == high), low, lerp(low, high, weights));
    return between.t().contiguous().reshape(joined(q.sizes(), shape.result));
  }

 private:
  /// Where the elements of these ranks lie. They come in one row for all lines, or in one for each.
  template <ScalarType S, Backend B>
  static Tensor<i64, B> places_of(Tensor<S, B> const& lines, Sizes const& ranks, [[maybe_unused]] int64_t rows) {
    if constexpr (!SkipsNan) return typed<i64, B>(ranked_unless_nan<S, B>(Access::handle(lines), 1, ranks));
    else if (rows == 1) return typed<i64, B>(ranked<S, B>(Access::handle(lines), 1, ranks));
    else
      return gather(argsort(lines, 1), 1, listed<i64, B>(ranks, lines.device()).reshape({rows, ranks.ssize() / rows}));
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail

#define TENET_QUANTILE(function, SkipsNan)                                                                           \
  template <auto... Dim, detail::TensorArg X, detail::SharesArg Q = detail::ListedShares>                            \
    requires(sizeof...(Dim) <= 1)                                                                                    \
  [[nodiscard]] auto function(X const& x, Q const& q,                                                                \
                              detail::Choice<detail::Interpolation> interpolation = "linear") {                      \
    return detail::dispatch(detail::Quantile<SkipsNan>{}, x, q, detail::static_dims<X, Dim...>(), std::false_type{}, \
                            interpolation.value);                                                                    \
  }                                                                                                                  \
  template <detail::TensorArg X, detail::SharesArg Q = detail::ListedShares>                                         \
  [[nodiscard]] auto function(X const& x, Q const& q, Keepdim keep,                                                  \
                              detail::Choice<detail::Interpolation> interpolation = "linear") {                      \
    return detail::dispatch(detail::Quantile<SkipsNan>{}, x, q, detail::AllDims{}, keep, interpolation.value);       \
  }                                                                                                                  \
  template <detail::TensorArg X, detail::SharesArg Q = detail::ListedShares, detail::Integer Dim,                    \
            detail::KeepFlag Keep = bool>                                                                            \
  [[nodiscard]] auto function(X const& x, Q const& q, Dim dim, Keep keep = {},                                       \
                              detail::Choice<detail::Interpolation> interpolation = "linear") {                      \
    return detail::dispatch(detail::Quantile<SkipsNan>{}, x, q, Sizes{dim}, bool{keep}, interpolation.value);        \
  }                                                                                                                  \
  TENET_USES_UP(function)

#define TENET_QUANTILE_MEMBER(member)                                                                        \
  template <auto... Dim, class Q = ListedShares>                                                             \
  [[nodiscard]] TENET_TAGGED auto member(Q const& q, Choice<Interpolation> interpolation = "linear") const { \
    return ::tenet::member<Dim...>(static_cast<Self const&>(*this), q, interpolation);                       \
  }                                                                                                          \
  template <class Q = ListedShares>                                                                          \
  [[nodiscard]] TENET_TAGGED auto member(Q const& q, Integer auto dim, bool keep = false,                    \
                                         Choice<Interpolation> interpolation = "linear") const {             \
    return ::tenet::member(static_cast<Self const&>(*this), q, dim, keep, interpolation);                    \
  }                                                                                                          \
  TENET_MEMBER_USES_UP(member)

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The value below which a share q of all elements lie, or of those along a dim; several shares add a first dim.
TENET_QUANTILE(quantile, false)
/// The same of the elements that are not NaN.
TENET_QUANTILE(nanquantile, true)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {
template <class Self> struct QuantileMembers {
  TENET_QUANTILE_MEMBER(quantile)
  TENET_QUANTILE_MEMBER(nanquantile)
};
}  // namespace tenet::detail::base

#undef TENET_QUANTILE
#undef TENET_QUANTILE_MEMBER
