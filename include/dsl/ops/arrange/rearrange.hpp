// Copies that move, repeat, add or blank elements.
#pragma once
#include "../create/ranges.hpp"
#include "../pointwise/comparison.hpp"
#include "../pointwise/selection.hpp"
#include "../reduce/reduction.hpp"
#include "join.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct Flip : Rearrangement<Flip> {
  static constexpr std::string_view name = "flip";
  static constexpr Signature signature = Signature{}.with_dims_at(1);
  template <class X, class Dims> using Shaped = Known<shape_of<X>>;
  template <Backend B> Handle run(Handle const& x, Sizes const& dims) const {
    return clone<B>(restride::reversed(x, DimSet::of(name, dims, x->rank())));
  }
};

struct Roll : Rearrangement<Roll> {
  static constexpr std::string_view name = "roll";
  static constexpr Signature signature = Signature{}.with_dims_at(2);
  template <class X, class... Rest> using Shaped = Known<shape_of<X>>;

  template <Backend B> Handle run(Handle x, Sizes const& shifts, Sizes const& dims) const {
    if (shifts.ssize() != larger(dims.ssize(), 1))
      fail<ShapeError>(name, {"the shifts ", shifts, " do not match the dims ", dims});
    if (dims.empty()) return reshaped<B>(run<B>(reshaped<B>(x, {x->numel}), shifts, {0}), x->sizes);
    for (int64_t i = 0; i < dims.ssize(); ++i) x = rolled<B>(x, existing_dim(name, dims[i], x->rank()), shifts[i]);
    return x;
  }

 private:
  template <Backend B> static Handle rolled(Handle const& x, int64_t dim, int64_t shift) {
    Handle result = Kernels<B>::allocate(x->dtype, x->sizes, x->device);
    if (x->numel == 0) return result;
    int64_t const size = x->sizes[dim], moved = (shift % size + size) % size;
    auto const copy = [&](int64_t to, int64_t from, int64_t length) {
      if (length > 0)
        Kernels<B>::copy(restride::narrow(result, dim, to, length), restride::narrow(x, dim, from, length));
    };
    bool const forwards = 2 * moved <= size;
    int64_t const steps = forwards ? moved : size - moved, offset = steps * result->strides[dim];
    // A slight shift is one long copy, after which the few elements that have crossed into another row are mended.
    if (Sizes const count{x->numel - offset}; x->contiguous && 8 * steps <= size)
      Kernels<B>::copy(result.view(count, {1}, forwards ? offset : 0), x.view(count, {1}, forwards ? 0 : offset));
    else copy(forwards ? steps : 0, forwards ? 0 : steps, size - steps);
    copy(forwards ? 0 : size - steps, forwards ? size - steps : 0, steps);
    return result;
  }
};

struct Repeat : Rearrangement<Repeat> {
  static constexpr std::string_view name = "repeat";
  template <Backend B> Handle run(Handle const& x, Sizes const& counts) const {
    int64_t const added = counts.ssize() - x->rank();
    if (added < 0) fail<ShapeError>(name, {"the counts ", counts, " are fewer than the dims of shape ", x->sizes});
    checked_numel(name, counts);
    restride::Draft tiles;
    Sizes sizes;
    for (int64_t d = 0; d < counts.ssize(); ++d) {
      if (counts[d] != 1) tiles.push(counts[d], 0);
      if (d >= added && x->sizes[d - added] != 1) tiles.push(x->sizes[d - added], x->strides[d - added]);
      checked_numel(name, tiles.sizes);
      sizes.push_back(counts[d] * (d < added ? 1 : x->sizes[d - added]));
    }
    return reshaped<B>(clone<B>(tiles.on(x)), sizes);
  }
};

struct Pad : Rearrangement<Pad> {
  static constexpr std::string_view name = "pad";
  template <Backend B> Handle run(Handle const& x, Sizes const& widths, Scalar const& value) const {
    if (widths.size() % 2 != 0 || widths.ssize() > 2 * x->rank())
      fail<ShapeError>(name,
                       {"the widths ", widths, " are not one pair for each of the last dims of shape ", x->sizes});
    check_fits(name, value, x->dtype);
    restride::Draft kept{x};
    Sizes sizes = x->sizes, starts(x->rank(), 0);
    for (int64_t pair = 0, d = x->rank() - 1; pair < widths.ssize(); pair += 2, --d) {
      int64_t const before = widths[pair], after = widths[pair + 1],
                    left = sizes[d] + smaller(before, 0) + smaller(after, 0);
      if (left < 0) fail<ShapeError>(name, {"the widths ", widths, " crop more than shape ", x->sizes, " has"});
      kept.slice(d, larger(-before, 0), left);
      starts[d] = larger(before, 0);
      sizes[d] += before + after;
    }
    Handle result = filled<B>(x->dtype, sizes, x->device, value);
    restride::Draft middle{result};
    for (int64_t d = 0; d < x->rank(); ++d) middle.slice(d, starts[d], kept.sizes[d]);
    Kernels<B>::copy(middle.on(result), kept.on(x));
    return result;
  }
};

template <bool Lower> struct Triangle : Operation<Triangle<Lower>> {
  static constexpr std::string_view name = Lower ? "tril" : "triu";
  static constexpr Linearity linearity = Linearity::in_all;
  template <class X, class Offset> using Shaped = Known<shape_of<X>>;

  template <ScalarType S, Backend B> Handle run(Handle const& x, int64_t diagonal) const {
    if (x->rank() < 2) fail<ShapeError>(name, {"the shape ", x->sizes, " has no matrix"});
    int64_t const rows = x->sizes[x->rank() - 2], columns = x->sizes.back();
    // One flag for each diagonal, of which each row sees a stretch.
    Handle const flags = evaluate<B>(lazily(std::conditional_t<Lower, Le, Ge>{},
                                            load<i64>(counting<B>(rows + columns, x->device)) - rows, diagonal));
    Handle const inside = flags.view({rows, columns}, {-1, 1}, rows);
    return evaluate<B>(Where{}.run<S>(load<boolean>(inside), load<S>(x), 0));
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// A copy that runs backwards along the given dims, or along all.
template <detail::TensorArg X> [[nodiscard]] auto flip(X&& x) {
  Sizes dims;
  if constexpr (requires { x.dim(); })
    while (dims.ssize() < x.dim()) dims.push_back(dims.ssize());
  return detail::dispatch(detail::Flip{}, TENET_FORWARD(x), dims);
}
template <detail::TensorArg X> [[nodiscard]] auto flip(X&& x, Sizes const& dims) {
  return detail::dispatch(detail::Flip{}, TENET_FORWARD(x), dims);
}
template <detail::TensorArg X, detail::Integer Dim> [[nodiscard]] auto flip(X&& x, Dim dim) {
  return detail::dispatch(detail::Flip{}, TENET_FORWARD(x), Sizes{dim});
}

/// A copy shifted around along the given dims; without dims, as if flattened.
template <detail::TensorArg X> [[nodiscard]] auto roll(X&& x, Sizes const& shifts, Sizes const& dims = {}) {
  return detail::dispatch(detail::Roll{}, TENET_FORWARD(x), shifts, dims);
}
template <detail::TensorArg X, detail::Integer Shift, detail::Integer... Dim>
[[nodiscard]] auto roll(X&& x, Shift shift, Dim... dim) {
  return detail::dispatch(detail::Roll{}, TENET_FORWARD(x), Sizes{shift}, Sizes{dim...});
}

/// Tiles x the given number of times along each dim.
template <detail::TensorArg X> [[nodiscard]] auto repeat(X&& x, Sizes const& counts) {
  return detail::dispatch(detail::Repeat{}, TENET_FORWARD(x), counts);
}

/// Surrounds x with a value, by (before, after) widths from the last dim on; a negative width crops.
template <detail::TensorArg X> [[nodiscard]] auto pad(X&& x, Sizes const& widths, Scalar const& value = 0) {
  return detail::dispatch(detail::Pad{}, TENET_FORWARD(x), widths, value);
}

/// Each matrix with zeros above a diagonal.
template <detail::TensorArg X> [[nodiscard]] auto tril(X&& x, std::int64_t diagonal = 0) {
  return detail::dispatch(detail::Triangle<true>{}, TENET_FORWARD(x), diagonal);
}
/// Each matrix with zeros below a diagonal.
template <detail::TensorArg X> [[nodiscard]] auto triu(X&& x, std::int64_t diagonal = 0) {
  return detail::dispatch(detail::Triangle<false>{}, TENET_FORWARD(x), diagonal);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {

template <class Self> struct RearrangeMembers {
  TENET_MEMBER(flip)
  TENET_BRACED_MEMBER(flip, Sizes const&)
  TENET_MEMBER(roll)
  [[nodiscard]] TENET_TAGGED auto roll(Sizes const& shifts, Sizes const& dims = {}) const {
    return ::tenet::roll(static_cast<Self const&>(*this), shifts, dims);
  }
  TENET_BRACED_MEMBER(repeat, Sizes const&)
  TENET_MEMBER(tril)
  TENET_MEMBER(triu)
};

}  // namespace tenet::detail::base
