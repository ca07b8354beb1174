// A host tensor's elements as a standard range.
#pragma once
#include <compare>
#include <iterator>

#include "../dispatch/operands.hpp"
#include "../storage/restride.hpp"

namespace tenet::detail {

template <class T> class ElementIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  ElementIterator() = default;
  ElementIterator(Handle const& tensor, difference_type place)
      : first_{tensor->as<T>()},
        layout_{tensor->rank() == 1 ? Handle{} : tensor},
        step_{tensor->strides.back()},
        place_{place} {}

  T& operator*() const {
    if (!layout_) return first_[place_ * step_];
    int64_t offset = 0;
    for (int64_t d = layout_->rank(), rest = place_; d-- > 0; rest /= layout_->sizes[d])
      offset += rest % layout_->sizes[d] * layout_->strides[d];
    return first_[offset];
  }
  T* operator->() const { return &**this; }
  T& operator[](difference_type distance) const { return *(*this + distance); }

  ElementIterator& operator+=(difference_type distance) {
    place_ += distance;
    return *this;
  }
  ElementIterator& operator-=(difference_type distance) { return *this += -distance; }
  ElementIterator& operator++() { return *this += 1; }
  ElementIterator& operator--() { return *this -= 1; }
  ElementIterator operator++(int) { return std::exchange(*this, *this + 1); }
  ElementIterator operator--(int) { return std::exchange(*this, *this - 1); }
  friend ElementIterator operator+(ElementIterator at, difference_type distance) { return at += distance; }
  friend ElementIterator operator+(difference_type distance, ElementIterator at) { return at += distance; }
  friend ElementIterator operator-(ElementIterator at, difference_type distance) { return at -= distance; }
  friend difference_type operator-(ElementIterator const& a, ElementIterator const& b) { return a.place_ - b.place_; }
  friend bool operator==(ElementIterator const& a, ElementIterator const& b) { return a.place_ == b.place_; }
  friend auto operator<=>(ElementIterator const& a, ElementIterator const& b) { return a.place_ <=> b.place_; }

 private:
  T* first_ = nullptr;
  Handle layout_;  // held so that the iterator can outlive its range; absent if the elements lie evenly
  int64_t step_ = 0;
  difference_type place_ = 0;
};

/// The elements in row-major order, which it keeps alive.
template <class T> class Elements {
 public:
  explicit Elements(Handle const& tensor) : tensor_{restride::try_reshape(tensor, {tensor->numel})} {
    if (!tensor_) tensor_ = tensor;
  }

  [[nodiscard]] ElementIterator<T> begin() const { return {tensor_, 0}; }
  [[nodiscard]] ElementIterator<T> end() const { return {tensor_, tensor_->numel}; }
  [[nodiscard]] std::size_t size() const { return to_size(tensor_->numel); }
  [[nodiscard]] bool empty() const { return tensor_->numel == 0; }
  T& operator[](std::ptrdiff_t place) const { return begin()[place]; }

 private:
  Handle tensor_;
};

}  // namespace tenet::detail
