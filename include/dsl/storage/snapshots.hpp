// Copying tensors in as little memory as their elements take: a column without its matrix, an expanded view once, and
// views that share elements together.
#pragma once
#include <algorithm>
#include <span>

#include "restride.hpp"

namespace tenet::detail {

struct Snapshot {
  Handle source;
  Copier const* copier;
  Handle copy{};

  /// Where the source lies. Views can share a copy only if they are of one `kind`.
  Addresses addresses = source.addresses();
  std::uintptr_t kind =
      static_cast<std::uintptr_t>(source->dtype) * 16 + addresses.begin % to_size(itemsize(source->dtype));
  Snapshot const* same_as = nullptr;  // an earlier one of the same layout
};

/// A layout's dims from the narrowest stride to the widest, without those that do not move.
inline Sizes moving_dims(Layout const& x) {
  Sizes dims;
  for (int64_t d = x.rank(); d-- > 0;) {
    int64_t place = dims.ssize();
    while (place > 0 && std::abs(x.strides[dims[place - 1]]) > std::abs(x.strides[d])) --place;
    if (x.sizes[d] > 1 && x.strides[d] != 0) dims.insert(place, d);
  }
  return dims;
}

inline int64_t unexpanded_count(Layout const& x) {
  int64_t count = 1;
  for (int64_t const d : moving_dims(x)) count *= x.sizes[d];
  return count;
}

/// The memory under a view, each element once. Windows that overlap become one stretch.
[[gnu::cold]] TENET_ROUTINE restride::Draft footprint(Handle const& x) {
  auto const [low, high] = reach(*x);
  restride::Draft draft;
  draft.offset = low;
  for (int64_t const d : moving_dims(*x)) {
    int64_t const stride = std::abs(x->strides[d]);
    if (!draft.sizes.empty() && stride % draft.strides[0] == 0 && stride / draft.strides[0] <= draft.sizes[0])
      draft.sizes[0] += (x->sizes[d] - 1) * (stride / draft.strides[0]);
    else draft.insert(0, x->sizes[d], stride);
  }
  if (strides_nest(*draft.on(x))) return draft;
  draft.sizes = {high - low};
  draft.strides = {1};
  return draft;
}

/// Without gaps, and with the dims in the order that they have in memory.
[[gnu::cold]] TENET_ROUTINE void copy_alone(Snapshot& one) {
  Handle const& x = one.source;
  Sizes sizes(x->rank(), 1), strides(x->rank(), 0);
  int64_t count = 1;
  for (int64_t const d : moving_dims(*x)) {
    strides[d] = count;
    count *= sizes[d] = x->sizes[d];
  }
  Handle const memory = one.copier->allocate(x->dtype, {count}, x->device).counted_as_snapshot();
  one.copier->copy(memory.view(sizes, strides), x.view(sizes, x->strides));
  one.copy = memory.view(x->sizes, x->contiguous ? x->strides : strides);
}

/// The gaps between the views are not read, since another thread may be writing there.
[[gnu::cold]] TENET_ROUTINE void copy_cluster(std::span<Snapshot> cluster, Addresses hull) {
  int64_t apart = 0;
  for (std::size_t i = 0; i < cluster.size(); ++i) {
    Snapshot& one = cluster[i];
    for (std::size_t j = i; one.same_as == nullptr && j-- > 0 && cluster[j].addresses == one.addresses;)
      if (is_same_view(*cluster[j].source, *one.source)) one.same_as = &cluster[j];
    if (one.same_as == nullptr) apart += unexpanded_count(*one.source);
  }
  Layout const& first = *cluster.front().source;
  int64_t const size = itemsize(first.dtype), together = hull.bytes() / size;
  Handle memory;
  if (together < apart)
    memory = cluster.front().copier->allocate(first.dtype, {together}, first.device).counted_as_snapshot();
  for (Snapshot& one : cluster) {
    Handle const& x = one.source;
    if (one.same_as != nullptr) {
      one.copy = one.same_as->copy;
    } else if (memory) {
      one.copy = memory.view(x->sizes, x->strides, static_cast<int64_t>(address_of(*x) - hull.begin) / size);
      restride::Draft const part = footprint(x);
      one.copier->copy(part.on(one.copy), part.on(x));
    } else {
      copy_alone(one);
    }
  }
}

/// Sorts them, and gives each its `copy`. None may be empty.
[[gnu::cold]] TENET_ROUTINE void take_snapshots(std::span<Snapshot> all) {
  std::sort(all.begin(), all.end(), [](Snapshot const& a, Snapshot const& b) {
    return a.kind != b.kind ? a.kind < b.kind : a.addresses < b.addresses;
  });
  while (!all.empty()) {
    Addresses hull = all[0].addresses;
    std::size_t count = 1;
    for (; count < all.size() && all[count].kind == all[0].kind && all[count].addresses.begin < hull.end; ++count)
      hull = hull.with(all[count].addresses);
    copy_cluster(all.first(count), hull);
    all = all.subspan(count);
  }
}

}  // namespace tenet::detail

namespace tenet {

/// The bytes, on all devices, of the copies that expressions and graphs keep of what has been written to since.
[[nodiscard]] inline std::int64_t snapshot_memory() { return detail::process::snapshot_bytes.load(); }

}  // namespace tenet
