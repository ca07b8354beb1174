// Copies that repeat, mirror or turn a tensor's parts.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../../support/choice.hpp"
#include "../extremes.hpp"
#include "../rearrange.hpp"
#include "../sorting.hpp"

namespace tenet::detail {

struct PadMode {
  static constexpr std::string_view operation = "pad", words[]{"constant", "reflect", "replicate", "circular"};
  enum class Value : std::uint8_t { constant, reflect, replicate, circular };
};

inline namespace TENET_TARGET {

struct Tiled : Composed<Tiled> {
  static constexpr std::string_view name = "tile";
  static constexpr bool is_dtype_blind = true;
  template <class T> T compose(T const& x, Sizes const& counts) const {
    return x.repeat(joined(Sizes(larger(x.dim() - counts.ssize(), 0), 1), counts));
  }
};

/// Each index of a vector, as often as the vector says.
struct RepeatedIndices : Operation<RepeatedIndices> {
  static constexpr std::string_view name = "repeat_interleave";
  static constexpr int differentiable_results = 0;
  static constexpr Signature signature = OneHot::signature;

  template <ScalarType S, Backend B> HandleOf<i64> run(Handle const& given) const {
    if (given->rank() != 1) fail<ShapeError>(name, {"the repeats must be a vector, not of shape ", given->sizes});
    Tensor<i64, B> const counts = typed<i64, B>(given);
    if (!all(counts >= 0).item() || sum(counts.template to<f64>()).item() > 0x1p58)
      fail<ValueError>(name, {"the repeats must not be negative, nor overflow the element count"});
    auto const places = typed<i64, B>(counting<B>(sum(counts).item(), given->device));
    return {Access::handle(searchsorted(cumsum(counts, 0), places, {.right = true}))};
  }
};

struct RepeatInterleave : Composed<RepeatInterleave> {
  static constexpr std::string_view name = "repeat_interleave";
  static constexpr Signature signature{.roles = {Role::value, Role::index, Role::dims}};
  static constexpr bool is_dtype_blind = true;

  template <class T> T compose(T const& x, auto const& repeats) const { return compose(x.flatten(), repeats, 0); }

  template <class T> T compose(T const& x, Integer auto repeats, int64_t dim) const {
    dim = existing_dim(name, dim, x.dim());
    int64_t const count = AnyInteger{repeats};
    if (count < 0) fail<ValueError>(name, {"the repeats must not be negative, but are ", count});
    T const copies = x.unsqueeze(dim + 1).expand(replaced(Sizes(x.dim() + 1, -1), dim + 1, count)).clone();
    return copies.flatten(dim, dim + 1);
  }

  template <class T> T compose(T const& x, TensorKind auto const& repeats, int64_t dim) const {
    int64_t const size = x.size(existing_dim(name, dim, x.dim()));
    if (repeats.dim() > 1 || (repeats.numel() != 1 && repeats.numel() != size))
      fail<ShapeError>(name, {"repeats of shape ", repeats.sizes(), " do not fit dim ", dim, " of shape ", x.sizes()});
    return index_select(x, dim, RepeatedIndices{}(repeats.expand({size})));
  }
};

struct Rot90 : Composed<Rot90> {
  static constexpr std::string_view name = "rot90";
  static constexpr Signature signature = Signature{}.with_dims_at(2);
  static constexpr bool is_dtype_blind = true;

  template <class T> T compose(T const& x, int64_t turns, Sizes const& dims) const {
    if (dims.size() != 2 || x.dim() < 2)
      fail<ShapeError>(name, {"the dims ", dims, " are no plane of shape ", x.sizes()});
    DimSet::of(name, dims, x.dim());
    turns = (turns % 4 + 4) % 4;
    if (turns % 2 == 0) return flip(x, turns == 0 ? Sizes{} : dims);
    return flip(x.transpose(dims[0], dims[1]), dims[turns / 2]);
  }
};

struct PadWithOwn : Composed<PadWithOwn> {
  static constexpr std::string_view name = "pad";
  static constexpr bool is_dtype_blind = true;

  template <class T> T compose(T x, Sizes const& widths, PadMode::Value mode) const {
    if (mode == PadMode::Value::constant || widths.empty() || widths.size() % 2 != 0 || widths.ssize() > 2 * x.dim())
      return pad(x, widths);
    Sizes crops = widths;
    for (int64_t& width : crops) width = smaller(width, 0);
    bool const is_cropped = crops != Sizes(crops.ssize(), 0), wraps = mode == PadMode::Value::circular;
    if (is_cropped && wraps) x = pad(x, crops);
    for (int64_t pair = 0; pair < widths.ssize(); pair += 2) {
      int64_t const dim = x.dim() - 1 - pair / 2;
      x = cat({border(x, dim, larger(widths[pair], 0), mode, true), x,
               border(x, dim, larger(widths[pair + 1], 0), mode, false)},
              dim);
    }
    return is_cropped && !wraps ? pad(x, crops) : x;
  }

 private:
  template <class T> static T border(T const& x, int64_t dim, int64_t width, PadMode::Value mode, bool is_before) {
    using enum PadMode::Value;
    int64_t const size = x.size(dim), needed = width == 0         ? 0
                                               : mode == reflect  ? width + 1
                                               : mode == circular ? width
                                                                  : 1;
    if (size < needed)
      fail<ShapeError>(name, {"dim ", dim, " of size ", size, " is too short to ",
                              PadMode::words[static_cast<int>(mode)], " pad by ", width});
    if (width == 0 || mode == circular) return x.narrow(dim, is_before ? size - width : 0, width);
    if (mode == reflect) return flip(x.narrow(dim, is_before ? 1 : size - 1 - width, width), dim);
    return x.narrow(dim, is_before ? 0 : -1, 1).expand(replaced(x.sizes(), dim, width));
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::inline TENET_TARGET {

/// As `repeat`, but the first dims need no count.
template <detail::TensorArg X> [[nodiscard]] auto tile(X const& x, Sizes const& counts) {
  return detail::dispatch(detail::Tiled{}, x, counts);
}

/// Each slice along a dim, or each element, repeated in place: all alike, or as often as a vector says.
template <detail::TensorArg X, detail::TensorOrCount Repeats>
[[nodiscard]] auto repeat_interleave(X const& x, Repeats const& repeats, std::int64_t dim) {
  return detail::dispatch(detail::RepeatInterleave{}, x, repeats, dim);
}
template <detail::TensorArg X, detail::TensorOrCount Repeats>
[[nodiscard]] auto repeat_interleave(X const& x, Repeats const& repeats) {
  return detail::dispatch(detail::RepeatInterleave{}, x, repeats);
}

/// A copy turned by k quarter turns, from the first of two dims towards the second.
template <detail::TensorArg X> [[nodiscard]] auto rot90(X const& x, std::int64_t k = 1, Sizes const& dims = {0, 1}) {
  return detail::dispatch(detail::Rot90{}, x, k, dims);
}

/// As `pad`, with x's own elements: "reflect", "replicate" or "circular".
template <detail::TensorArg X>
[[nodiscard]] auto pad(X&& x, Sizes const& widths, detail::Choice<detail::PadMode> mode) {
  return detail::dispatch(detail::PadWithOwn{}, x, widths, mode.value);
}

}  // namespace tenet::inline TENET_TARGET

namespace tenet::detail::base {
template <class Self> struct RepeatMembers {
  TENET_BRACED_MEMBER(tile, Sizes const&)
  TENET_MEMBER(repeat_interleave)
  [[nodiscard]] TENET_TAGGED auto rot90(int64_t k = 1, Sizes const& dims = {0, 1}) const {
    return ::tenet::rot90(static_cast<Self const&>(*this), k, dims);
  }
};
}  // namespace tenet::detail::base
