// Views, as arithmetic on sizes and strides. Nothing here touches an element.
#pragma once
#include <optional>

#include "handle.hpp"

namespace tenet::detail::restride {

/// Sizes and strides while they are being changed.
struct Draft {
  Sizes sizes, strides;
  int64_t offset = 0;

  Draft() = default;
  explicit Draft(Handle const& x) : sizes{x->sizes}, strides{x->strides} {}

  void push(int64_t size, int64_t stride) { insert(sizes.ssize(), size, stride); }
  void insert(int64_t dim, int64_t size, int64_t stride) {
    sizes.insert(dim, size);
    strides.insert(dim, stride);
  }
  void insert_unit(int64_t dim) { insert(dim, 1, dim < sizes.ssize() ? sizes[dim] * strides[dim] : 1); }
  void erase(int64_t dim) {
    sizes.erase(dim);
    strides.erase(dim);
  }
  void select(int64_t dim, int64_t index) {
    offset += index * strides[dim];
    erase(dim);
  }
  void slice(int64_t dim, int64_t start, int64_t length, int64_t step = 1) {
    offset += start * strides[dim];
    sizes[dim] = length;
    if (length > 1) strides[dim] *= step;
  }
  [[nodiscard]] Handle on(Handle const& x) const { return x.view(sizes, strides, offset); }
};

TENET_ROUTINE Handle expand(Handle const& x, Sizes sizes) {
  int64_t const added = sizes.ssize() - x->rank();
  if (added < 0) fail<ShapeError>("expand", {"the shape ", x->sizes, " has more dims than ", sizes});
  Sizes strides(sizes.ssize(), 0);
  for (int64_t d = 0; d < x->rank(); ++d) {
    int64_t& size = sizes[added + d];
    if (size == -1) size = x->sizes[d];
    if (size == x->sizes[d]) strides[added + d] = x->strides[d];
    else if (x->sizes[d] != 1) fail<ShapeError>("expand", {"the shape ", x->sizes, " does not expand to ", sizes});
  }
  checked_numel("expand", sizes);
  return x.view(sizes, strides);
}

/// Fills in the -1 of a target shape.
TENET_ROUTINE Sizes inferred_sizes(std::string_view operation, Layout const& x, Sizes const& wanted) {
  Sizes sizes = wanted;
  int64_t open = -1;
  for (int64_t d = 0; d < sizes.ssize() && open < 0; ++d)
    if (sizes[d] == -1) sizes[open = d] = 1;
  int64_t const count = checked_numel(operation, sizes);
  if (open < 0 ? count != x.numel : count == 0 || x.numel % count != 0)
    fail<ShapeError>(operation, {"the ", x.numel, " elements of shape ", x.sizes, " do not make the shape ", wanted});
  if (open >= 0) sizes[open] = x.numel / count;
  return sizes;
}

/// The same elements under new sizes, or no handle if that takes a copy.
TENET_ROUTINE Handle try_reshape(Handle const& x, Sizes const& sizes) {
  Sizes strides = contiguous_strides(sizes);
  if (x->contiguous) return x.view(sizes, strides);
  // Each new dim takes its elements from a run of old dims that lie evenly in memory.
  int64_t old = x->rank(), left = 1, stride = 1;
  for (int64_t d = sizes.ssize(); d-- > 0;) {
    while (left % sizes[d] != 0) {
      if (x->sizes[--old] == 1) continue;
      if (left == 1) stride = x->strides[old];
      else if (x->strides[old] != stride * left) return {};
      left *= x->sizes[old];
    }
    strides[d] = stride;
    stride *= sizes[d];
    left /= sizes[d];
  }
  return x.view(sizes, strides);
}

TENET_ROUTINE Handle permute(Handle const& x, Sizes const& dims) {
  if (dims.ssize() != x->rank())
    fail<ShapeError>("permute", {"the dims ", dims, " do not name each dim of shape ", x->sizes});
  DimSet::of("permute", dims, x->rank());
  Draft draft;
  for (int64_t const given : dims) {
    int64_t const dim = wrap_dim("permute", given, x->rank());
    draft.push(x->sizes[dim], x->strides[dim]);
  }
  return draft.on(x);
}

TENET_ROUTINE Handle transpose(Handle const& x, int64_t first, int64_t second) {
  first = wrap_dim("transpose", first, x->rank());
  second = wrap_dim("transpose", second, x->rank());
  if (first == second) return x;
  Draft draft{x};
  std::swap(draft.sizes[first], draft.sizes[second]);
  std::swap(draft.strides[first], draft.strides[second]);
  return draft.on(x);
}

TENET_ROUTINE Handle movedim(Handle const& x, Sizes const& from, Sizes const& to) {
  if (from.size() != to.size()) fail<ShapeError>("movedim", {"the dims ", from, " and ", to, " differ in number"});
  DimSet const moved = DimSet::of("movedim", from, x->rank()), taken = DimSet::of("movedim", to, x->rank());
  if (x->rank() == 0) return x;
  Sizes order(x->rank(), 0);
  for (int64_t i = 0; i < from.ssize(); ++i) order[wrap_dim("movedim", to[i], x->rank())] = from[i];
  for (int64_t d = 0, next = 0; d < x->rank(); ++d) {
    if (taken.has(d)) continue;
    while (moved.has(next)) ++next;
    order[d] = next++;
  }
  return permute(x, order);
}

TENET_ROUTINE Handle squeeze(Handle const& x, DimSet dims) {
  Draft draft{x};
  for (int64_t d = x->rank(); d-- > 0;)
    if (dims.has(d) && x->sizes[d] == 1) draft.erase(d);
  return draft.on(x);
}

TENET_ROUTINE Handle unsqueeze(Handle const& x, int64_t dim) {
  Draft draft{x};
  draft.insert_unit(wrap_dim("unsqueeze", dim, x->rank() + 1));
  return draft.on(x);
}

inline Handle at_least_1d(Handle const& x) { return x->rank() == 0 ? unsqueeze(x, 0) : x; }

TENET_ROUTINE Sizes flattened_sizes(Sizes const& sizes, int64_t first, int64_t last) {
  first = wrap_dim("flatten", first, sizes.ssize());
  last = wrap_dim("flatten", last, sizes.ssize());
  if (first > last) fail<ValueError>("flatten", {"the first dim, ", first, ", comes after the last, ", last});
  if (sizes.empty()) return {1};
  return joined(joined(part(sizes, 0, first), {product(sizes, first, last + 1)}), part(sizes, last + 1, sizes.ssize()));
}

TENET_ROUTINE Handle narrow(Handle const& x, int64_t dim, int64_t start, int64_t length) {
  dim = existing_dim("narrow", dim, x->rank());
  int64_t const size = x->sizes[dim];
  if (start != size) start = wrap_index("narrow", start, dim, size);
  if (length < 0 || length > size - start)
    fail<ShapeError>("narrow", {length, " elements from ", start, " do not fit dim ", dim, " of size ", size});
  Draft draft{x};
  draft.slice(dim, start, length);
  return draft.on(x);
}

TENET_ROUTINE Handle select(Handle const& x, int64_t dim, int64_t index) {
  dim = existing_dim("select", dim, x->rank());
  Draft draft{x};
  draft.select(dim, wrap_index("select", index, dim, x->sizes[dim]));
  return draft.on(x);
}

TENET_ROUTINE Handle diagonal(Handle const& x, int64_t offset, int64_t first, int64_t second) {
  first = wrap_dim("diagonal", first, x->rank());
  second = wrap_dim("diagonal", second, x->rank());
  if (first == second) fail<ValueError>("diagonal", {"both dims are ", first, " of shape ", x->sizes});
  offset = clamped(offset, -x->sizes[first], x->sizes[second]);
  int64_t const row = larger(-offset, 0), column = larger(offset, 0);
  Draft draft{x};
  draft.offset = row * x->strides[first] + column * x->strides[second];
  draft.erase(larger(first, second));
  draft.erase(smaller(first, second));
  draft.push(smaller(x->sizes[first] - row, x->sizes[second] - column), x->strides[first] + x->strides[second]);
  return draft.on(x);
}

/// Windows of `size` elements, `dilation` apart, that start every `step` along a dim; they form a new last dim.
TENET_ROUTINE Handle unfold(Handle const& x, int64_t dim, int64_t size, int64_t step, int64_t dilation = 1) {
  dim = wrap_dim("unfold", dim, x->rank());
  int64_t const length = x->rank() == 0 ? 1 : x->sizes[dim];
  if (step <= 0) fail<ValueError>("unfold", {"the step must be positive, not ", step});
  if (size < 0 || size > length)
    fail<ShapeError>("unfold", {"a window of ", size, " does not fit a dim of size ", length});
  Draft draft{x};
  draft.push(size, x->rank() == 0 ? 1 : x->strides[dim] * dilation);
  if (x->rank() > 0) draft.slice(dim, 0, (length - (size - 1) * dilation - 1) / step + 1, step);
  return draft.on(x);
}

TENET_ROUTINE Handle as_strided(Handle const& x, Sizes const& sizes, Sizes const& strides, int64_t offset) {
  bool fits = strides.size() == sizes.size();
  if (fits && checked_numel("as_strided", sizes) > 0) {
    auto const [low, high] = reach(*x);
    auto first = static_cast<double>(offset), last = first;
    for (int64_t d = 0; d < sizes.ssize(); ++d)
      (strides[d] < 0 ? first : last) += static_cast<double>(sizes[d] - 1) * static_cast<double>(strides[d]);
    fits = x->numel > 0 && first >= static_cast<double>(low) && last < static_cast<double>(high);
  }
  if (!fits)
    fail<ShapeError>("as_strided", {"sizes ", sizes, " with strides ", strides, " from offset ", offset,
                                    " do not stay within shape ", x->sizes});
  return x.view(sizes, strides, offset);
}

/// A complex tensor's parts, along a new last dim.
TENET_ROUTINE Handle as_real(Handle const& x) {
  Draft draft{x};
  for (int64_t& stride : draft.strides) stride *= 2;
  draft.push(2, 1);
  return x.view_as(real_dtype(x->dtype), draft.sizes, draft.strides);
}

/// A view that runs backwards along some dims.
TENET_ROUTINE Handle reversed(Handle const& x, DimSet dims) {
  Draft draft{x};
  for (int64_t d = 0; d < x->rank(); ++d)
    if (dims.has(d)) draft.slice(d, x->sizes[d] - 1, x->sizes[d], -1);
  return draft.on(x);
}

}  // namespace tenet::detail::restride
