// What comes before each write: the readers that it would spoil get their snapshots.
#pragma once
#include "intersection.hpp"
#include "reading.hpp"
#include "snapshots.hpp"

namespace tenet::detail {

/// The elements that are about to change, or to go.
class Overwritten {
 public:
  using Meets = bool (*)(void const* context, TensorRecord const& view);

  /// All lie within `addresses`, and `meets` says whether a view has one of them.
  Overwritten(Handle const& tensor, Addresses addresses, Meets meets, void const* context)
      : root_{*tensor.record_->root}, addresses_{addresses}, meets_{meets}, context_{context} {}

  [[nodiscard]] TENET_INLINE static bool may_have_readers(Handle const& tensor, Addresses addresses) {
    TensorRecord const& root = *tensor.record_->root;
    return root.is_read() || root.read_views->may_meet(addresses);
  }

  /// If they are going, a reader for which there is no memory fails when it is read.
  TENET_ROUTINE void spare_readers(bool are_going = false) const {
    if (!root_.is_read() && !root_.read_views->may_meet(addresses_)) return;
    std::vector<Reading> met;
    {
      std::lock_guard const lock{root_.read_views->lock()};
      find(met);
      if (met.empty()) return;
      try {
        copy_for(met);
      } catch (std::exception const&) {
        if (!are_going) throw;
      }
      for (Reading const& each : met) each.record_->references.fetch_or(TensorRecord::copied);
    }
    detach(met);
  }

 private:
  /// The writer counts as a reader of each record that it finds, which keeps that and its snapshot alive.
  static void hold(TensorRecord& record, std::vector<Reading>& met) {
    Reading& held = met.emplace_back();
    for (int64_t word = record.references.load(); word >= TensorRecord::per_reader;) {
      if (!record.references.compare_exchange_weak(word, word + TensorRecord::per_reader)) continue;
      held = Reading{&record, TensorRecord::per_reader};
      return;
    }
    met.pop_back();
  }

  void find(std::vector<Reading>& met) const {
    if (root_.is_read()) hold(root_, met);
    Addresses hull;
    for (TensorRecord* next = root_.read_views->first; next != nullptr;) {
      TensorRecord& view = *std::exchange(next, next->next);
      if (view.unlist_if_unread()) continue;
      Addresses const own = view.addresses;
      hull = hull.with(own);
      // A view is copied too once the tests on it have cost what that does, so that n writes beside n readers take
      // linear time however they interleave.
      bool const is_near = own.meet(addresses_);
      int64_t const spent = view.spent.load(std::memory_order_relaxed) + (is_near ? 256 : 16);
      view.spent.store(spent, std::memory_order_relaxed);
      if (spent > 4096 + smaller(byte_count(view), own.bytes()) || (is_near && meets_(context_, view))) hold(view, met);
    }
    root_.read_views->set_hull(hull);
  }

  [[gnu::cold]] TENET_ROUTINE static void copy_for(std::vector<Reading> const& met) {
    auto const give = [](Handle const& reader, Handle&& copy) {
      reader.record_->snapshot = std::exchange(copy.record_, nullptr);
      reader.record_->references.fetch_or(TensorRecord::copied);
    };
    std::vector<Snapshot> whole;
    for (Reading const& each : met) {
      if (each.is_copied()) continue;
      if (Excerpt const* const excerpt = each.record_->excerpt.get()) give(each, excerpt->take().counted_as_snapshot());
      else whole.push_back({each, each.record_->copier.load(std::memory_order_relaxed)});
    }
    take_snapshots(whole);
    for (Snapshot& each : whole) give(each.source, std::move(each.copy));
  }

  /// Until this is done, other writers find the same records and wait as well.
  [[gnu::cold]] TENET_ROUTINE void detach(std::vector<Reading> const& met) const {
    for (Reading const& each : met) wait_until_unused(each.record_);
    std::lock_guard const lock{root_.read_views->lock()};
    for (Reading const& each : met) {
      each.record_->references.fetch_or(TensorRecord::detached);
      each.record_->unlist();
    }
  }

  TensorRecord& root_;
  Addresses addresses_;
  Meets meets_;
  void const* context_;
};

inline bool meets_layout(void const* written, TensorRecord const& view) {
  return intersect(*static_cast<Layout const*>(written), view);
}

/// Comes before the caller gets a way to write to some of these elements: those for which `meets` holds, or all.
TENET_ROUTINE void before_hand_out(Handle const& x, Overwritten::Meets meets = nullptr, void const* context = nullptr) {
  if (x->numel == 0 || x->read_only) return;
  if (x->pinned) x.owner()->wait_until_idle();  // an upload may still be reading it
  if (!Overwritten::may_have_readers(x, x.addresses())) return;
  Overwritten{x, x.addresses(), meets != nullptr ? meets : &meets_layout, meets != nullptr ? context : &*x}
      .spare_readers();
}

/// Comes before an operation writes to them.
TENET_INLINE void before_write(Handle const& x, Overwritten::Meets meets = nullptr, void const* context = nullptr) {
  x.note_write();
  before_hand_out(x, meets, context);
}

TENET_ROUTINE void spare_readers_of_element(Handle const& x, void* element) {
  if (x->read_only) return;
  if (x->pinned) x.owner()->wait_until_idle();
  Layout one;
  one.data = static_cast<std::byte*>(element);
  one.dtype = x->dtype;
  one.numel = 1;
  Overwritten{x, addresses_of(one), &meets_layout, &one}.spare_readers();
}

/// An element of a host tensor that may or may not be written to.
template <class T> [[nodiscard]] TENET_INLINE T& handed_out(Handle const& x, T& element) {
  auto const address = reinterpret_cast<std::uintptr_t>(&element);
  if (x->pinned || Overwritten::may_have_readers(x, {address, address + sizeof element})) [[unlikely]]
    spare_readers_of_element(x, &element);
  return element;
}

}  // namespace tenet::detail
