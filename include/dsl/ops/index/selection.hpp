// From a list of subscripts to the elements that it selects, by PyTorch's rules.
#pragma once
#include "slicing.hpp"
#include "totals.hpp"

namespace tenet::detail {

/// Elements of a tensor, found and checked but not yet read. Once it is `kept`, it holds readers.
struct Selection {
  Reading source;  // the view that the subscripts other than tensors give
  Reading index;   // that of the picks; has no handle if there were no other subscripts
  Picks picks;
  Handle values{};  // of a few that were read at once; there are then no readers, and the picks are made for a write

  [[nodiscard]] Layout const& layout() const { return values ? *values : index ? *picks.base : *source; }

  /// The same places, to be written to.
  [[nodiscard]] TENET_ROUTINE Selection as_target() && {
    Selection const own = std::move(*this);
    Selection target{Reading::plain(own.source), {}, own.picks};
    if (own.values)
      target.picks = {own.source.view(own.values->sizes, {0}), {}, own.source->strides[0], own.source->sizes[0]};
    if (own.index) target.index = Reading::plain(target.picks.index = own.index.values());
    return target;
  }
};

inline int64_t dims_consumed(Subscript const& subscript) {
  using enum Subscript::Kind;
  if (subscript.kind == ellipsis || subscript.kind == newaxis) return 0;
  return subscript.tensor && subscript.tensor->dtype == boolean ? subscript.tensor->rank() : 1;
}

/// Applies subscripts to a view one by one, leaving to its user those that are tensors.
class Slicer {
 public:
  restride::Draft view;
  int64_t dim = 0;         // the view's next dim
  int64_t source_dim = 0;  // the same dim in the tensor, for messages

  Slicer(Handle const& x, std::span<Index const> subscripts) : view{x}, spare_{x->rank()} {
    int ellipses = 0;
    for (Subscript const& subscript : subscripts) {
      spare_ -= dims_consumed(subscript);
      ellipses += subscript.kind == Subscript::Kind::ellipsis ? 1 : 0;
    }
    if (spare_ < 0 || ellipses > 1) fail_subscripts(*x, x->rank() - spare_, ellipses);
  }

  void apply(Subscript const& subscript) {
    using enum Subscript::Kind;
    if (subscript.kind == integer) pick(subscript.integer);
    if (subscript.kind == slice) cut(subscript.slice);
    if (subscript.kind == ellipsis) skip(spare_);
    if (subscript.kind == newaxis) view.insert_unit(dim++);
  }
  void pick(int64_t position) { view.select(dim, wrap_index("index", position, source_dim++, view.sizes[dim])); }
  void skip(int64_t count) {
    dim += count;
    source_dim += count;
  }

 private:
  void cut(Slice const& range) {
    auto const [start, length] = places_of(range, view.sizes[dim]);
    view.slice(dim, start, length, range.step);
    skip(1);
  }

  int64_t spare_;
};

/// A few elements of a host vector are sooner read than kept for later. Has no values for other operands, or a bad
/// index.
TENET_ROUTINE Selection try_read_at_once(Handle const& x, Layout const& index) {
  constexpr int64_t few = 64;
  Selection result;
  if (x->rank() != 1 || index.rank() != 1 || index.numel > few) return result;
  int64_t const count = index.numel, step = index.strides[0], length = x->numel, size = itemsize(x->dtype),
                stride = x->strides[0] * size;
  Handle values = Handle::with_inline_elements(x->dtype, index.sizes, count, index.key),
         places = Handle::with_inline_elements(i64, index.sizes, count, index.key);
  auto const* const given = index.as<int64_t const>();
  auto* const kept = places->as<int64_t>();
  std::byte const* const from = x->data;
  std::byte* const to = values->data;
  for (int64_t i = 0; i < count; ++i) {
    int64_t const place = kept[i] = given[i * step] + (given[i * step] < 0 ? length : 0);
    if (to_size(place) >= to_size(length)) return result;
    if (size == 8) std::memcpy(to + i * 8, from + place * stride, 8);
    else if (size == 4) std::memcpy(to + i * 4, from + place * stride, 4);
    else std::memcpy(to + i * size, from + place * stride, to_size(size));
  }
  result.source = Reading::plain(x);
  result.index = Reading::plain(std::move(places));
  result.values = std::move(values);
  return result;
}

inline namespace TENET_TARGET {

/// Adds the element offset of one more index to those of the indices before it.
struct AddOffset : Pointwise<AddOffset> {
  static constexpr std::string_view name = "index";
  int64_t size, stride;
  template <class V> TENET_LANE V apply(V offset, V index) const {
    return offset + blend(index < 0, index + size, index) * stride;
  }
};

template <Backend B> class Selector {
 public:
  static Selection select(Handle const& x, std::span<Index const> subscripts) {
    Selector selector{x, subscripts};
    for (Subscript const& subscript : subscripts) {
      if (!subscript.tensor) selector.slicer_.apply(subscript);
      else selector.take(subscript);
    }
    return selector.finish();
  }

 private:
  struct Indexer {
    Handle index;
    int64_t dim, source_dim;
    bool trusted;
  };

  Selector(Handle const& x, std::span<Index const> subscripts) : x_{x}, slicer_{x, subscripts} {}

  void take(Subscript const& subscript) {
    Handle tensor = subscript.tensor;
    if (subscript.kind == Subscript::Kind::list) tensor = on_device<B>(tensor, x_->device);
    check_same_device("index", *x_, *tensor);
    if (tensor->dtype == boolean) return take_mask(tensor);
    if (tensor->dtype == i32) tensor = converted<i64, i32, B>(tensor);
    if (tensor->dtype != i64)
      fail<DtypeError>("index", {"a subscript must be int32, int64 or bool, not ", tensor->dtype});
    if (tensor->rank() == 0) slicer_.pick(*on_host<B>(tensor)->template as<int64_t>());
    else push(tensor, false);
  }

  void take_mask(Handle mask) {
    restride::Draft& view = slicer_.view;
    int64_t const first = slicer_.dim;
    if (mask->rank() == 0) {
      view.insert_unit(first);
      --slicer_.source_dim;
      mask = restride::at_least_1d(mask);
    }
    int64_t const last = first + mask->rank() - 1;
    if (Sizes const covered = part(view.sizes, first, last + 1); covered != mask->sizes)
      fail<IndexError>("index",
                       {"a mask of shape ", mask->sizes, " does not fit the dims ", covered, " of shape ", x_->sizes});
    // Dims that lie evenly in memory can be indexed as one, which saves working out coordinates.
    if (Handle const merged = restride::try_reshape(view.on(x_), restride::flattened_sizes(view.sizes, first, last))) {
      view.sizes = merged->sizes;
      view.strides = merged->strides;
      slicer_.source_dim += last - first;
      mask = reshaped<B>(mask, {mask->numel});
    }
    Handle const coordinates = true_coordinates<B>(mask);
    for (int64_t d = 0; d < mask->rank(); ++d) push(restride::select(coordinates, 1, d), true);
  }

  void push(Handle const& index, bool trusted) {
    indexers_.push_back({index, slicer_.dim, slicer_.source_dim, trusted});
    slicer_.skip(1);
  }

  Selection finish() {
    Handle const source = slicer_.view.on(x_);
    if (indexers_.empty()) return {Reading::plain(source), {}, {}};
    Sizes picked;
    for (Indexer const& each : indexers_) picked = broadcast("index", picked, each.index->sizes);
    for (Indexer& each : indexers_)
      if (!each.trusted && product(picked) > 0)
        each.index = usable_indices<B>("index", each.index, each.source_dim, source->sizes[each.dim], true);

    // The picked dims replace the indexed ones where those are neighbours, and otherwise come first.
    int64_t const first = indexers_.front().dim;
    int64_t const place = indexers_.back().dim - first + 1 == std::ssize(indexers_) ? first : 0;
    restride::Draft base{source};
    for (auto each = indexers_.rbegin(); each != indexers_.rend(); ++each) base.erase(each->dim);
    for (int64_t d = picked.ssize(); d-- > 0;) base.insert(place, picked[d], 0);

    Picks picks = indexers_.size() == 1 ? Picks{{}, indexers_[0].index, source->strides[first], source->sizes[first]}
                                        : Picks{{}, offsets(*source)};
    restride::Draft index{picks.index};
    while (index.sizes.ssize() < base.sizes.ssize() - place) index.push(1, 0);
    picks.base = base.on(source);
    picks.index = index.on(picks.index);
    return {Reading::plain(source), Reading::plain(picks.index), picks};
  }

  [[nodiscard]] Handle offsets(Layout const& source) const {
    Handle total = filled<B>(i64, {}, source.device, 0);
    for (Indexer const& each : indexers_)
      total = evaluate<B>(lazily(AddOffset{{}, source.sizes[each.dim], source.strides[each.dim]}, load<i64>(total),
                                 load<i64>(each.index)));
    return total;
  }

  Handle x_;
  Slicer slicer_;
  std::vector<Indexer> indexers_;
};

template <Backend B> Selection selected(Handle const& x, std::span<Index const> subscripts) {
  return Selector<B>::select(x, subscripts);
}

/// A write to the source of a selection leaves its readers only the elements that they pick.
template <Backend B> struct Picked final : Excerpt {
  Picks picks;
  Reading index;

  explicit Picked(Selection const& selection) : picks{selection.picks}, index{selection.index} {}
  [[nodiscard]] Handle take() const override {
    InUse use;
    return gathered<B>({picks.base, index.values(use), picks.scale, picks.wrap});
  }
};

/// The same selection, keeping the values that its elements and its index have now.
template <Backend B> Selection kept(Selection x) {
  if (!x.index) return {{x.source, copier<B>}, {}, {}};
  x.picks.index = {};
  if (!x.index.is_unshared()) x.index = {x.index, copier<B>};
  x.picks.index = x.index;
  x.source = Reading::in_part(x.source, [&x](Handle const& source) {
    x.picks.base = source.view(x.picks.base->sizes, x.picks.base->strides);
    return std::make_unique<Picked<B>>(x);
  });
  return x;
}

/// The elements of a kept selection, as a new tensor.
template <Backend B> Handle read(Selection const& selection) {
  if (selection.values) return clone<B>(selection.values);
  InUse use;
  selection.source.add_to(use);
  use.announce();
  if (!selection.index || selection.source.is_copied()) return clone<B>(selection.source.values());
  Picks const& picks = selection.picks;
  return gathered<B>({picks.base, selection.index.values(use), picks.scale, picks.wrap});
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail
