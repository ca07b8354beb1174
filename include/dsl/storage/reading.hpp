// The handles of readers, which record.hpp describes.
#pragma once
#include "handle.hpp"
#include "in_use.hpp"

namespace tenet::detail {

/// A handle that may be a reader. As a Handle it is the tensor as it is now, which serves for its sizes and device.
class Reading : public Handle {
 public:
  Reading() = default;
  /// No reader: for elements that are read at once, or that nobody else can reach.
  TENET_INLINE static Reading plain(Handle const& tensor) noexcept {
    if (tensor) tensor.record_->references.fetch_add(TensorRecord::per_handle, std::memory_order_relaxed);
    return {tensor.record_, TensorRecord::per_handle};
  }
  TENET_INLINE static Reading plain(Handle&& temporary) noexcept {
    return {std::exchange(temporary.record_, nullptr), TensorRecord::per_handle};
  }
  /// Not even a handle: for the length of a call, whose caller holds the tensor.
  TENET_INLINE static Reading lent(Handle const& tensor) noexcept { return {tensor.record_, 0}; }
  /// A reader of the values that the tensor has now.
  TENET_INLINE Reading(Handle const& tensor, Copier const& copier) : weight_{TensorRecord::per_reader} {
    record_ = join(tensor.record_, &copier);
  }
  /// The same from a temporary, whose reference it takes over.
  TENET_INLINE Reading(Handle&& tensor, Copier const& copier) : weight_{TensorRecord::per_reader} {
    record_ = take_over(std::exchange(tensor.record_, nullptr), &copier);
  }
  /// A reader with a record to itself, for which `excerpt_of(view)` gives the Excerpt.
  template <class ExcerptOf> static Reading in_part(Handle const& tensor, ExcerptOf const& excerpt_of) {
    Handle const own = alias_of(tensor.record_);
    own.record_->spare_kind = TensorRecord::single_use;
    own.record_->excerpt = excerpt_of(own);
    return {join(own.record_, nullptr), TensorRecord::per_reader};
  }

  TENET_INLINE Reading(Reading const& other) noexcept : Reading{other.record_, other.weight_} {
    if (record_ != nullptr && weight_ != 0) record_->references.fetch_add(weight_, std::memory_order_relaxed);
  }
  TENET_INLINE Reading(Reading&& other) noexcept : Reading{std::exchange(other.record_, nullptr), other.weight_} {}
  Reading& operator=(Reading other) noexcept {
    std::swap(record_, other.record_);
    std::swap(weight_, other.weight_);
    return *this;
  }
  TENET_INLINE ~Reading() {
    if (TensorRecord* const record = std::exchange(record_, nullptr); record != nullptr && weight_ != 0)
      drop(record, weight_);
  }

  /// As its destructor, with no call.
  TENET_INLINE void clear() noexcept { let_go(std::exchange(record_, nullptr), weight_); }

  [[nodiscard]] TENET_INLINE bool is_reader() const { return weight_ == TensorRecord::per_reader; }
  /// Whether a write has come since, or a hand-out of the elements that may be one.
  [[nodiscard]] TENET_INLINE bool is_copied() const {
    return is_reader() && (record_->references.load() & TensorRecord::copied) != 0;
  }

  /// Whether this reader is the only way to its elements.
  [[nodiscard]] bool is_alone() const {
    return record_->references.load() == TensorRecord::per_reader && record_->root == record_;
  }

  TENET_INLINE void add_to(InUse& use) const {
    if (is_reader() && !is_copied()) use.add(record_);
  }
  /// Where its values are. Unless it is in use, another thread may overwrite them.
  [[nodiscard]] TENET_ROUTINE Handle values() const {
    if (!is_copied()) return *this;
    if (record_->snapshot == nullptr) throw std::bad_alloc{};  // see borrowed.hpp
    return another(record_->snapshot);
  }
  [[nodiscard]] Handle values(InUse& use) const {
    add_to(use);
    use.announce();
    return values();
  }

  /// Another reader, of `view_of(values)`.
  template <class ViewOf> [[nodiscard]] Reading viewed(Copier const& copier, ViewOf const& view_of) const {
    for (;;) {
      InUse use;  // the view may be a copy
      bool const was_copied = is_copied();
      Reading result{view_of(values(use)), copier};
      if (is_copied() == was_copied) return result;  // or else a writer may have missed it
    }
  }

  /// For the statement that is about to overwrite these elements, reading each first. A snapshot stays.
  void stop_reading() noexcept {
    if (!is_reader()) return;
    for (int64_t word = record_->references.load(); (word & TensorRecord::copied) == 0 && is_reader();)
      if (record_->references.compare_exchange_weak(word, word - TensorRecord::as_reader))
        weight_ = TensorRecord::per_handle;
  }

 private:
  friend class Overwritten;
  friend class PlainStore;

  TENET_INLINE Reading(TensorRecord* counted, int64_t weight) noexcept : weight_{weight} { record_ = counted; }

  /// The same elements under a new record, which does not count as a tensor that borrows them.
  TENET_ROUTINE static Handle alias_of(TensorRecord* record) {
    Handle result = make(record->dtype, record->device);
    static_cast<Layout&>(*result.record_) = *record;
    result.record_->addresses = record->addresses;
    result.attach_to(record->root->lender != nullptr ? record->root->lender : record->root);
    return result;
  }

  TENET_ROUTINE static TensorRecord* add_stand_in(TensorRecord* borrower) {
    Handle made = alias_of(borrower);
    TensorRecord* earlier = nullptr;
    return borrower->stand_in.compare_exchange_strong(earlier, made.record_) ? std::exchange(made.record_, nullptr)
                                                                             : earlier;
  }

  /// Counts a reader in this record or, if that serves readers of earlier values, in an alias.
  TENET_ROUTINE static TensorRecord* join(TensorRecord* record, Copier const* copier) {
    if (record->root->lender != nullptr) {
      TensorRecord* const stand_in = record->stand_in.load(std::memory_order_acquire);
      record = stand_in != nullptr ? stand_in : add_stand_in(record);
    }
    if (record->copier.load(std::memory_order_relaxed) != copier)
      record->copier.store(copier, std::memory_order_relaxed);
    int64_t const word = record->references.fetch_add(TensorRecord::per_reader);
    if ((word & TensorRecord::copied) != 0) [[unlikely]]
      return join_alias(record, copier);
    if (record->root == record) return record;
    if (word < TensorRecord::per_reader) record->spent.store(0, std::memory_order_relaxed);
    if (!record->is_listed.load()) record->enlist();
    return record;
  }

  /// As `join`, and uses up a handle. If that was the only one, no other thread can be counting.
  TENET_ROUTINE static TensorRecord* take_over(TensorRecord* record, Copier const* copier) {
    if (record->references.load(std::memory_order_acquire) != TensorRecord::per_handle || record->is_linked() ||
        record->root->lender != nullptr) [[unlikely]]
      return join_and_release(record, copier);
    record->copier.store(copier, std::memory_order_relaxed);
    record->references.store(TensorRecord::per_reader, std::memory_order_relaxed);
    record->spent.store(0, std::memory_order_relaxed);
    if (record->root != record) record->enlist();
    return record;
  }

  TENET_ROUTINE static TensorRecord* join_and_release(TensorRecord* record, Copier const* copier) {
    Reading const given{record, TensorRecord::per_handle};
    return join(record, copier);
  }

  [[gnu::cold]] TENET_ROUTINE static TensorRecord* join_alias(TensorRecord* joined, Copier const* copier) {
    Reading const mistaken{joined, TensorRecord::per_reader};
    return join(alias_of(joined).record_, copier);
  }

  TENET_ROUTINE static void drop(TensorRecord* record, int64_t weight) noexcept { let_go(record, weight); }

  TENET_INLINE static void let_go(TensorRecord* record, int64_t weight) noexcept {
    if (record == nullptr || weight == 0) return;
    if (weight == TensorRecord::per_handle) return release(record);
    int64_t word = record->references.load(std::memory_order_acquire);
    if (word == TensorRecord::per_reader && (record->root == record || record->unlist_at(word))) return dispose(record);
    do {
      if ((word & TensorRecord::copied) != 0) return leave_snapshot(record);
    } while (!record->references.compare_exchange_weak(word, word - TensorRecord::per_reader));
    if (word == TensorRecord::per_reader) destroy(record);
  }

  /// The last reader frees the snapshot, and so lets the record take new ones.
  [[gnu::cold]] TENET_ROUTINE static void leave_snapshot(TensorRecord* record) noexcept {
    Handle tensor, snapshot;  // are released after the lock
    tensor.record_ = record;
    std::lock_guard const lock{record->root->read_views->lock()};
    int64_t word = record->references.load();
    auto const is_last = [&] { return TensorRecord::readers_in(word) == 1; };
    while (!record->references.compare_exchange_weak(
        word, is_last() ? word & (TensorRecord::as_reader - 1) : word - TensorRecord::as_reader))
      continue;
    if (is_last()) snapshot.record_ = std::exchange(record->snapshot, nullptr);
  }

  int64_t weight_ = TensorRecord::per_handle;
};

/// Knows whether some elements may have been written to, and keeps none of them.
class Watched {
 public:
  explicit Watched(Handle const& tensor)
      : reading_{Reading::in_part(tensor, [](Handle const& /*view*/) { return std::make_unique<Nothing>(); })} {}

  [[nodiscard]] bool is_touched() const { return reading_.is_copied(); }

 private:
  struct Nothing final : Excerpt {
    [[nodiscard]] Handle take() const override { return {}; }
  };

  Reading reading_;
};

}  // namespace tenet::detail
