// Copies that repeat, mirror or turn a tensor's parts.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../../support/choice.hpp"
#include "../order/searching.hpp"
#include "../reduce/extremes.hpp"
#include "rearrange.hpp"

namespace tenet::detail {

struct PadMode {
  static constexpr std::string_view operation = "pad", words[]{"constant", "reflect", "replicate", "circular"};
  enum class Value : std::uint8_t { constant, reflect, replicate, circular };
};

constexpr int64_t shortest_to_pad(PadMode::Value mode, int64_t width) {
  return mode == PadMode::Value::reflect ? width + 1 : mode == PadMode::Value::circular ? width : 1;
}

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

/// Pads the last dims with their own elements, by widths that are not negative.
struct OwnBorders : Rearrangement<OwnBorders> {
  static constexpr std::string_view name = "pad";

  template <Backend B> Handle run(Handle const& x, Sizes const& widths, PadMode::Value mode) const {
    Sizes sizes = x->sizes;
    for (int64_t at = 0; at < widths.ssize(); ++at) {
      int64_t const dim = x->rank() - 1 - at / 2, size = x->sizes[dim], width = widths[at];
      if (width > 0 && size < shortest_to_pad(mode, width))
        fail<ShapeError>(name, {"dim ", dim, " of size ", size, " is too short to ",
                                PadMode::words[static_cast<int>(mode)], " pad by ", width});
      checked_numel(name, {width});
      sizes[dim] += width;
    }
    Handle result = Kernels<B>::allocate(x->dtype, sizes, x->device);
    copy_blocks<B>(result, x, widths, mode);
    return result;
  }

  /// Fills the middle of a padded tensor, and then each of its edges and corners.
  template <Backend B>
  static void copy_blocks(Handle const& padded, Handle const& x, Sizes const& widths, PadMode::Value mode,
                          int64_t pair = 0) {
    if (pair == widths.ssize()) return Kernels<B>::copy(padded, x);
    int64_t const dim = x->rank() - 1 - pair / 2, size = x->sizes[dim], before = widths[pair], after = widths[pair + 1];
    int64_t const step = mode == PadMode::Value::reflect ? -1 : mode == PadMode::Value::circular ? 1 : 0;
    auto const block = [&](int64_t start, int64_t length, int64_t source, int64_t direction) {
      if (length == 0) return;
      restride::Draft from{x};
      from.slice(dim, source, length, direction);
      copy_blocks<B>(restride::narrow(padded, dim, start, length), from.on(x), widths, mode, pair + 2);
    };
    block(before, size, 0, 1);
    block(0, before, step < 0 ? before : step * (size - before), step);
    block(before + size, after, step > 0 ? 0 : size - 1 + step, step);
  }
};

struct PadWithOwn : Composed<PadWithOwn> {
  static constexpr std::string_view name = "pad";
  static constexpr bool is_dtype_blind = true;

  template <class T> T compose(T x, Sizes const& widths, PadMode::Value mode) const {
    if (mode == PadMode::Value::constant || widths.empty() || widths.size() % 2 != 0 || widths.ssize() > 2 * x.dim())
      return pad(x, widths);
    Sizes crops = widths, margins = widths;
    for (int64_t& width : crops) width = smaller(width, 0);
    for (int64_t& width : margins) width = larger(width, 0);
    if (margins == widths) return OwnBorders{}(x, widths, mode);
    if (mode == PadMode::Value::circular) return OwnBorders{}(pad(x, crops), margins, mode);
    return pad(OwnBorders{}(x, margins, mode), crops);
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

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

TENET_USES_UP(tile)
TENET_USES_UP(repeat_interleave)
TENET_USES_UP(rot90)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {
template <class Self> struct RepeatMembers {
  TENET_BRACED_MEMBER(tile, Sizes const&)
  TENET_MEMBER(repeat_interleave)
  [[nodiscard]] TENET_TAGGED auto rot90(int64_t k = 1, Sizes const& dims = {0, 1}) const {
    return ::tenet::rot90(static_cast<Self const&>(*this), k, dims);
  }
  TENET_MEMBER_USES_UP(rot90)
};
}  // namespace tenet::detail::base
