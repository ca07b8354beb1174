#pragma once
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>

#include "integers.hpp"

namespace tenet::detail {

/// A vector of trivial values that allocates only when it outgrows `Inline` of them. Its loops stay out
/// of line, or they would be most of what the ops take to compile.
template <class T, int Inline> class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  SmallVector() noexcept {}  // NOLINT(modernize-use-equals-default): `= default` would zero the buffer under braces
  TENET_NOINLINE SmallVector(int64_t count, T value) {
    resize_uninitialized(count);
    for (T& each : *this) each = value;
  }
  SmallVector(SmallVector const& other) { copy_from(other); }
  SmallVector& operator=(SmallVector const& other) {
    if (this != &other) copy_from(other);
    return *this;
  }
  ~SmallVector() { release(); }

  [[nodiscard]] std::size_t size() const noexcept { return static_cast<std::size_t>(count_); }
  [[nodiscard]] int64_t ssize() const noexcept { return count_; }
  [[nodiscard]] bool empty() const noexcept { return count_ == 0; }
  [[nodiscard]] T* data() noexcept { return data_; }
  [[nodiscard]] T const* data() const noexcept { return data_; }
  [[nodiscard]] T* begin() noexcept { return data_; }
  [[nodiscard]] T* end() noexcept { return data_ + count_; }
  [[nodiscard]] T const* begin() const noexcept { return data_; }
  [[nodiscard]] T const* end() const noexcept { return data_ + count_; }
  template <class Integer> T& operator[](Integer at) noexcept { return data_[at]; }
  template <class Integer> T const& operator[](Integer at) const noexcept { return data_[at]; }
  [[nodiscard]] T& back() noexcept { return data_[count_ - 1]; }
  [[nodiscard]] T const& back() const noexcept { return data_[count_ - 1]; }

  void resize_uninitialized(int64_t count) {
    if (count > capacity_) grow(count);
    count_ = count;
  }
  TENET_INLINE void assign_one(T value) noexcept {
    data_[0] = value;
    count_ = 1;
  }
  void push_back(T value) {
    if (count_ == capacity_) grow(2 * capacity_);
    data_[count_++] = value;
  }
  TENET_NOINLINE void insert(int64_t at, T value) {
    push_back(value);
    for (int64_t i = count_ - 1; i > at; --i) data_[i] = data_[i - 1];
    data_[at] = value;
  }
  TENET_NOINLINE void erase(int64_t at) noexcept {
    for (int64_t i = at + 1; i < count_; ++i) data_[i - 1] = data_[i];
    --count_;
  }

  friend bool operator==(SmallVector const& a, SmallVector const& b) noexcept {
    if (a.count_ != b.count_) return false;
    for (int64_t i = 0; i < a.count_; ++i)
      if (a.data_[i] != b.data_[i]) return false;
    return true;
  }

 private:
  TENET_NOINLINE void copy_from(SmallVector const& other) {
    resize_uninitialized(other.count_);
    for (int64_t i = 0; i < count_; ++i) data_[i] = other.data_[i];
  }
  TENET_NOINLINE void grow(int64_t capacity) {
    auto* const grown =
        static_cast<T*>(::operator new(static_cast<std::size_t>(capacity) * sizeof(T), std::align_val_t{alignof(T)}));
    std::memcpy(static_cast<void*>(grown), static_cast<void const*>(data_), size() * sizeof(T));
    release();
    data_ = grown;
    capacity_ = capacity;
  }
  void release() noexcept {
    if (data_ != inline_) ::operator delete(static_cast<void*>(data_), std::align_val_t{alignof(T)});
  }

  T* data_ = inline_;
  int64_t count_ = 0;
  int64_t capacity_ = Inline;
  T inline_[static_cast<std::size_t>(Inline)];
};

}  // namespace tenet::detail
