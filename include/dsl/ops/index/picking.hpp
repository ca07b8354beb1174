// Reading and writing the elements that an index tensor picks. All indexing ops come down to this.
#pragma once
#include "../reduce/reduction.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Throws unless every index lies in [-size, size), or in [0, size) if none may be negative.
template <Backend B>
void check_indices(std::string_view operation, Handle const& index, int64_t dim, int64_t size, bool allows_negative) {
  if (index->numel == 0) return;
  int64_t const low = allows_negative ? -size : 0;
  // Read as unsigned, an index below the range is above it, so one pass checks both ends.
  auto const distances = cast<u64>(load<i64>(index) - low);
  Handle const furthest =
      on_host<B>(fold<MaxFold, B>(distances, plan_reduction(operation, distances.leaves, {}, false)));
  std::uint64_t const distance = *furthest->as<std::uint64_t>();
  if (distance >= static_cast<std::uint64_t>(size - low))
    fail_index(operation, static_cast<int64_t>(distance + static_cast<std::uint64_t>(low)), dim, size);
}

/// Indices that a kernel may follow. If a device defers the check, they are a copy in which a bad one is 0.
template <Backend B>
Handle usable_indices(std::string_view operation, Handle const& index, int64_t dim, int64_t size,
                      bool allows_negative) {
  if constexpr (!is_host<B>)
    if (index->numel > 0 && size > 0)
      if (Handle safe = Kernels<B>::indices_checked_later(operation, index, dim, allows_negative ? -size : 0, size))
        return safe;
  check_indices<B>(operation, index, dim, size, allows_negative);
  return index;
}

/// Picks along one dim of x. The index broadcasts to `sizes`, which are x's in every other dim, or less.
inline Picks picks_along(Handle const& x, int64_t dim, Handle const& index, Sizes const& sizes) {
  return {x.view(sizes, replaced(x->strides, dim, 0)), index, x->strides[dim], x->sizes[dim]};
}

/// Picks whole slices along one dim of x, by a list of indices.
TENET_DRIVER Picks picks_slices(Handle const& x, int64_t dim, Handle const& list) {
  restride::Draft index{restride::at_least_1d(list)};
  while (index.sizes.ssize() < x->rank() - dim) index.push(1, 0);
  return picks_along(x, dim, index.on(list), replaced(x->sizes, dim, list->numel));
}

template <Backend B> Handle gathered(Picks const& picks) {
  Layout const& base = *picks.base;
  Handle result = Kernels<B>::allocate(base.dtype, base.sizes, base.device);
  if (base.numel > 0) Kernels<B>::gather(result, picks);
  return result;
}

/// Whether some picked element is one of a view's. Only the host's indices can be looked at.
TENET_DRIVER bool picks_meet(Picks const& picks, Layout const& view) {
  if (view.device != CPU) return true;
  Handle const index = restride::expand(picks.index, picks.base->sizes);
  Layout slice = *picks.base;  // what one index picks
  Sizes counts(slice.rank(), 1);
  for (int64_t d = 0; d < slice.rank(); ++d)
    if (index->strides[d] != 0) std::swap(counts[d], slice.sizes[d]);
  Intersection const with_view{slice, view};
  for (int64_t number = product(counts); number-- > 0;) {
    int64_t offset = 0, place = 0;
    for (int64_t d = 0, rest = number; d < slice.rank(); rest /= counts[d++]) {
      offset += rest % counts[d] * slice.strides[d];
      place += rest % counts[d] * index->strides[d];
    }
    int64_t const given = index->as<int64_t>()[place];
    if (with_view.exists((offset + (given < 0 ? given + picks.wrap : given) * picks.scale) * itemsize(slice.dtype)))
      return true;
  }
  return false;
}

/// Checks a write to picked elements of `target`, and copies whatever it would change before reading it.
template <Backend B>
void prepare_write(std::string_view operation, Handle const& target, Picks& picks, Handle& values) {
  check_broadcasts_to(operation, values->sizes, picks.base->sizes);
  check_writable(operation, *target);
  if (may_overlap(*target, *values)) values = clone<B>(values);
  if (may_overlap(*target, *picks.index)) picks.index = clone<B>(picks.index);
  auto const meets = [](void const* picked, TensorRecord const& view) {
    auto const& [within, which] = *static_cast<std::pair<Layout const*, Picks const*> const*>(picked);
    return intersect(*within, view) && picks_meet(*which, view);
  };
  std::pair<Layout const*, Picks const*> const picked{&*target, &picks};
  if (picks.base->numel > 0) before_write(target, meets, &picked);
}

template <Backend B> void put(std::string_view operation, Handle const& target, Picks picks, Handle values) {
  prepare_write<B>(operation, target, picks, values);
  if (picks.base->numel > 0) Kernels<B>::scatter(picks, values);
}

/// A value to store, as a tensor like `target`.
template <Backend B> Handle as_values(std::string_view operation, Layout const& target, Scalar const& value) {
  check_fits(operation, value, target.dtype);
  return filled<B>(target.dtype, {}, target.device, value);
}
template <Backend B> Handle as_values(std::string_view /*operation*/, Layout const& /*target*/, Handle const& values) {
  return values;
}

struct Unravel {
  int64_t const* flat;
  int64_t* out;
  int64_t rank;
  int64_t sizes[max_rank];

  TENET_LANE void operator()(int64_t i) const {
    int64_t rest = flat[i];
    for (int64_t d = rank - 1; d > 0; rest /= sizes[d--]) out[i * rank + d] = rest % sizes[d];
    out[i * rank] = rest;
  }
};

/// The coordinates at which a mask is true, one row each.
template <Backend B> Handle true_coordinates(Handle const& mask) {
  Handle const flat = Kernels<B>::true_positions(contiguous<B>(mask));
  if (mask->rank() == 1) return restride::unsqueeze(flat, 1);
  Handle result = Kernels<B>::allocate(i64, {flat->numel, mask->rank()}, mask->device);
  Unravel unravel{flat->as<int64_t>(), result->as<int64_t>(), mask->rank(), {}};
  for (int64_t d = 0; d < mask->rank(); ++d) unravel.sizes[d] = mask->sizes[d];
  if (result->numel > 0) Kernels<B>::for_each(flat->numel, unravel, {result}, {flat});
  return result;
}

}  // namespace tenet::detail::inline TENET_TARGET
