// Taking a part of a tensor dim by dim, straight into the record of the view.
#pragma once
#include "handle.hpp"

namespace tenet::detail {

/// Each call deals with the tensor's next dim.
class Subview {
 public:
  /// `view` comes from `blank`.
  TENET_INLINE Subview(Layout const& x, Handle const& view)
      : record_{*view.record_},
        data_{x.data},
        sizes_{x.sizes.data()},
        strides_{x.strides.data()},
        new_sizes_{record_.sizes.data()},
        new_strides_{record_.strides.data()},
        source_rank_{x.rank()} {}

  /// A view of x with this rank, whose layout is still to be set.
  TENET_INLINE static Handle blank(Handle const& x, int64_t rank) {
    TensorRecord const& source = *x.record_;
    Handle view = Handle::make(source.dtype, source.device);
    view.record_->sizes.resize_uninitialized(rank);
    view.record_->strides.resize_uninitialized(rank);
    view.attach_to(source.root);
    return view;
  }

  /// The whole of a view with one dim.
  TENET_INLINE static Handle line(Handle const& x, int64_t offset, int64_t length, int64_t stride) {
    TensorRecord const& source = *x.record_;
    Handle view = Handle::make(source.dtype, source.device);
    TensorRecord& record = *view.record_;
    int64_t const size = itemsize(source.dtype), span = (length - 1) * stride * size;
    record.sizes.assign_one(length);
    record.strides.assign_one(stride);
    record.numel = length;
    record.contiguous = length <= 1 || stride == 1;
    record.key = shape_key(&length, 1, source.device);
    record.data = source.data + (length > 0 ? offset * size : 0);
    std::uintptr_t const start = address_of(record);
    record.addresses = length > 0
                           ? Addresses{start + to_size(smaller(span, 0)), start + to_size(larger(span, 0) + size)}
                           : Addresses{};
    view.attach_to(source.root);
    return view;
  }

  [[nodiscard]] TENET_INLINE int64_t dim() const { return dim_; }
  [[nodiscard]] TENET_INLINE int64_t size() const { return sizes_[dim_]; }

  TENET_INLINE void select(int64_t index) { offset_ += index * strides_[dim_++]; }
  TENET_INLINE void slice(int64_t start, int64_t length, int64_t step) {
    push(length, strides_[dim_] * (length > 1 ? step : 1));
    select(start);
  }
  TENET_INLINE void keep(int64_t dims) {
    for (; dims > 0; --dims, ++dim_) push(size(), strides_[dim_]);
  }
  TENET_INLINE void add_unit() { push(1, dim_ < source_rank_ ? size() * strides_[dim_] : 1); }

  /// Keeps the dims that are left.
  TENET_INLINE void finish() {
    keep(source_rank_ - dim_);
    // An empty view stays at the start, for its offset may lie outside the memory.
    record_.data = data_ + (is_empty_ ? 0 : offset_ * itemsize(record_.dtype));
    measure(record_);
  }

 private:
  TENET_ROUTINE static void measure(TensorRecord& view) {
    if (view.rank() == 2) view.measure(2);
    else view.measure(view.rank());
  }

  TENET_INLINE void push(int64_t size, int64_t stride) {
    is_empty_ |= size == 0;
    *new_sizes_++ = size;
    *new_strides_++ = stride;
  }

  TensorRecord& record_;
  std::byte* data_;
  int64_t const *sizes_, *strides_;
  int64_t *new_sizes_, *new_strides_;
  int64_t source_rank_, dim_ = 0, offset_ = 0;
  bool is_empty_ = false;
};

}  // namespace tenet::detail
