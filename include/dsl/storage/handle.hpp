// The untyped tensor under every typed and erased one.
#pragma once
#include <utility>

#include "spare_records.hpp"

namespace tenet::detail {

class Reading;
class Subview;

/// One counted pointer to a layout and its storage, so that expressions are cheap to build and to move.
class Handle {
 public:
  static constexpr int64_t alignment = SpareRecords::alignment;

  Handle() = default;
  Handle(Handle const& other) noexcept : record_{other.record_} {
    if (record_ != nullptr) record_->references.fetch_add(TensorRecord::per_handle, std::memory_order_relaxed);
  }
  Handle(Handle&& other) noexcept : record_{std::exchange(other.record_, nullptr)} {}
  Handle(Reading&& other) = delete;  // it would go on counting as a reader
  Handle& operator=(Handle other) noexcept {
    std::swap(record_, other.record_);
    return *this;
  }
  TENET_INLINE ~Handle() {
    if (record_ != nullptr) release(record_);
  }

  /// A row-major host tensor whose elements share one allocation with its record. `numel` is already checked.
  TENET_ROUTINE static Handle with_inline_elements(ScalarType dtype, Sizes const& sizes, int64_t numel) {
    return with_inline_elements(dtype, sizes, numel, shape_key(sizes, CPU));
  }
  TENET_INLINE static Handle with_inline_elements(ScalarType dtype, Sizes const& sizes, int64_t numel,
                                                  std::uint64_t key) {
    int64_t const rank = sizes.ssize(), bytes = numel * itemsize(dtype);
    Handle handle = make(dtype, CPU, larger(bytes, 1));
    TensorRecord& record = *handle.record_;
    auto* const end = reinterpret_cast<std::byte*>(&record + 1);
    record.data = end + (-reinterpret_cast<std::uintptr_t>(end) % alignment);
    record.contiguous = true;
    record.read_only = record.pinned = false;
    record.numel = numel;
    record.key = key;
    record.addresses = numel == 0 ? Addresses{} : Addresses{address_of(record), address_of(record) + to_size(bytes)};
    record.sizes.resize_uninitialized(rank);
    record.strides.resize_uninitialized(rank);
    for (int64_t d = rank, stride = 1; d-- > 0; stride *= larger(record.sizes[d] = sizes[d], 1))
      record.strides[d] = stride;
    return handle;
  }

  /// A tensor on memory that `owner` frees, or that is borrowed if there is none.
  TENET_ROUTINE static Handle on_memory(void* data, ScalarType dtype, Device device, Sizes const& sizes,
                                        Sizes const& strides, std::unique_ptr<Owner> owner) {
    checked_numel("tensor", sizes);
    Handle handle = laid_out(static_cast<std::byte*>(data), dtype, device, sizes, strides);
    TensorRecord& record = *handle.record_;
    record.spare_kind = TensorRecord::single_use;
    record.read_only = owner && owner->is_read_only();
    record.pinned = owner && owner->is_pinned();
    record.owner = std::move(owner);
    return handle;
  }

  /// Another layout on the same storage, `offset` elements further on.
  [[nodiscard]] Handle view(Sizes const& sizes, Sizes const& strides, int64_t offset = 0) const {
    return view_as(record_->dtype, sizes, strides, offset);
  }
  [[nodiscard]] TENET_ROUTINE Handle view_as(ScalarType dtype, Sizes const& sizes, Sizes const& strides,
                                             int64_t offset = 0) const {
    int64_t const shift = checked_numel("tensor", sizes) > 0 ? offset * itemsize(dtype) : 0;
    Handle handle = laid_out(record_->data + shift, dtype, record_->device, sizes, strides);
    handle.attach_to(record_->root);
    return handle;
  }

  explicit operator bool() const noexcept { return record_ != nullptr; }
  Layout const* operator->() const noexcept { return record_; }
  Layout const& operator*() const noexcept { return *record_; }
  [[nodiscard]] TENET_INLINE Addresses addresses() const noexcept { return record_->addresses; }

  [[nodiscard]] Owner* owner() const noexcept {
    TensorRecord const& root = *record_->root;
    return (root.lender != nullptr ? *root.lender : root).owner.get();
  }

  [[nodiscard]] TENET_INLINE bool is_borrowed() const noexcept { return record_->root->lender != nullptr; }
  /// For a new root; see borrowed.hpp.
  void borrow_from(Handle const& lender) {
    record_->lender = lender.record_;
    record_->read_only = lender->read_only;
    record_->read_views = lender.record_->read_views = &process::borrowed_views;
  }

  /// Makes a new root, if there is one, count in `snapshot_memory()`.
  [[nodiscard]] Handle counted_as_snapshot() && {
    if (record_ != nullptr) {
      record_->is_snapshot = true;
      record_->spare_kind = TensorRecord::single_use;
      process::snapshot_bytes += byte_count(*record_);
      ++process::snapshots_taken;
    }
    return std::move(*this);
  }

  /// Whether an operation has written to its storage.
  [[nodiscard]] bool is_written() const { return record_->root->is_written.load(std::memory_order_relaxed); }
  TENET_INLINE void note_write() const {
    if (!is_written()) record_->root->is_written.store(true, std::memory_order_relaxed);
  }

  /// The first element, for code that tenet does not see.
  [[nodiscard]] void* exposed_data() const {
    if (record_->device != CPU && owner() != nullptr) owner()->hand_to_caller(record_->device);
    return record_->data;
  }

  /// The same for all handles to one storage.
  [[nodiscard]] void const* storage() const noexcept { return record_->root; }

  // For a result that nobody has seen yet.
  void make_read_only() const noexcept { record_->read_only = true; }
  void mark_as_ordering() const noexcept { record_->is_ordering = true; }
  [[nodiscard]] bool is_ordering() const noexcept { return record_->is_ordering; }

  /// Whether this is the only way to its storage.
  [[nodiscard]] bool is_unshared() const noexcept {
    return record_->references.load(std::memory_order_acquire) == 1 &&
           record_->root->references.load(std::memory_order_acquire) == 1 && record_->root->lender == nullptr;
  }

  /// Whether it also covers all of that, in row-major order.
  [[nodiscard]] bool is_sole_owner() const noexcept {
    return is_unshared() && record_->contiguous && record_->numel == record_->root->numel;
  }

 private:
  friend Reading;
  friend Subview;
  friend class Overwritten;
  friend class PlainStore;

  static Handle another(TensorRecord* record) noexcept {
    Handle handle;
    handle.record_ = record;
    record->references.fetch_add(TensorRecord::per_handle, std::memory_order_relaxed);
    return handle;
  }

  /// Makes a new record a view of this root.
  TENET_INLINE void attach_to(TensorRecord* root) noexcept {
    record_->read_only = root->read_only;
    record_->pinned = root->pinned;
    record_->root = root;
    root->references.fetch_add(TensorRecord::per_handle, std::memory_order_relaxed);
  }

  /// A root with room for so many bytes, whose layout is still to be set.
  TENET_INLINE static Handle make(ScalarType dtype, Device device, int64_t bytes = 0) {
    TensorRecord* const record = SpareRecords::take(bytes);
    record->references.store(TensorRecord::per_handle, std::memory_order_relaxed);
    record->is_written.store(false, std::memory_order_relaxed);
    record->is_ordering = false;
    record->root = record;
    record->dtype = dtype;
    record->device = device;
    Handle handle;
    handle.record_ = record;
    return handle;
  }

  TENET_INLINE static Handle laid_out(std::byte* data, ScalarType dtype, Device device, Sizes const& sizes,
                                      Sizes const& strides) {
    Handle handle = make(dtype, device);
    TensorRecord& record = *handle.record_;
    record.data = data;
    record.sizes = sizes;
    record.strides = strides;
    record.measure(sizes.ssize());
    return handle;
  }

  /// A sole owner has nobody to race with, and skips the locked instruction.
  TENET_ROUTINE static void release(TensorRecord* record) noexcept {
    if (record->references.load(std::memory_order_acquire) != TensorRecord::per_handle &&
        record->references.fetch_sub(TensorRecord::per_handle, std::memory_order_acq_rel) != TensorRecord::per_handle)
      return;
    if (record->is_linked()) destroy(record);
    else dispose(record);
  }

  /// For one that nothing refers to, not even a list. All that takes a call is left to `destroy`.
  TENET_INLINE static void dispose(TensorRecord* record) noexcept {
    TensorRecord* const root = record->root;
    if (!record->is_reusable() || !SpareRecords::try_keep(record)) [[unlikely]]
      return destroy(record);
    if (root != record &&
        root->references.fetch_sub(TensorRecord::per_handle, std::memory_order_acq_rel) == TensorRecord::per_handle)
      destroy(root);
  }

  TENET_ROUTINE static void destroy(TensorRecord* record) noexcept {
    TensorRecord* const root = record->root == record ? nullptr : record->root;
    if (TensorRecord* const stand_in = record->stand_in.load(std::memory_order_relaxed)) release(stand_in);
    record->leave_list();
    SpareRecords::give_back(record);
    if (root != nullptr) release(root);
  }

  TensorRecord* record_ = nullptr;
};

}  // namespace tenet::detail
