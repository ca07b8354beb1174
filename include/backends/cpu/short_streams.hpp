// Operands so small that planning tiles would take longer than the work. Each becomes one dense row.
#pragma once
#include "tiles.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// A shape of at most two dims, for a mover. A single column counts as a row.
struct Plane {
  int64_t columns, rows;
  bool is_column;

  TENET_INLINE explicit Plane(Sizes const& sizes)
      : columns{sizes.empty() ? 1 : sizes.back()}, rows{sizes.size() == 2 ? sizes[0] : 1}, is_column{columns == 1} {
    if (is_column) std::swap(columns, rows);
  }

  /// Of an operand that broadcasts to it.
  [[nodiscard]] TENET_INLINE Strided side(std::byte* start, int64_t size, Sizes const& sizes,
                                          Sizes const& strides) const {
    auto const along = [&](int64_t d) TENET_INLINE_LAMBDA { return d < 0 || sizes[d] == 1 ? 0 : strides[d] * size; };
    Strided const result{start, along(sizes.ssize() - 1), along(sizes.ssize() - 2)};
    return is_column ? turned(result) : result;
  }
  [[nodiscard]] TENET_INLINE Strided side(Layout const& x) const {
    return side(x.data, itemsize(x.dtype), x.sizes, x.strides);
  }
};

/// Moves a row of elements to their places in a tensor of at most two dims.
TENET_INLINE void unpack(Layout const& to, std::byte* row, Mover mover) {
  int64_t const size = itemsize(to.dtype);
  Plane const plane{to.sizes};
  mover(plane.side(to), {row, size, plane.columns * size}, plane.columns, plane.rows);
}

/// Their streams: the result's, if there is one, and then the leaves'.
class ShortStreams {
 public:
  static constexpr std::size_t most_leaves = 23;

  TENET_INLINE ShortStreams(Layout const* to, Leaves leaves, int64_t numel, int64_t lanes)
      : leaves_{leaves}, lanes_{lanes}, shift_{std::countr_zero(to_size(lanes))}, numel_{numel} {
    std::size_t count = 0;
    std::uint32_t scattered = 0;
    int64_t item_bytes = 0;
    auto const add = [&, shift = shift_](Layout const& x) TENET_INLINE_LAMBDA {
      int64_t const size = itemsize(x.dtype);
      if (!x.contiguous || x.numel != numel) {
        scattered |= 1U << count;
        item_bytes += size;
      }
      streams_[count++] = {x.data, size << shift, 0};
    };
    if (to != nullptr) add(*to);
    for (Leaf const& leaf : leaves) add(*leaf.handle);
    count_ = count;
    scattered_ = scattered;
    scattered_bytes_ = item_bytes;
  }

  [[nodiscard]] bool are_dense() const { return scattered_ == 0; }

  /// Gives the others a buffer, and copies those that are leaves to it. `movers` has the result's first, in any case.
  TENET_INLINE bool try_pack(Sizes const& sizes, Mover const* movers) {
    int64_t const count = numel_, room = round_up(count, 16);
    if (sizes.size() > 2 || room * scattered_bytes_ > std::ssize(packed_)) return false;
    std::size_t const first_leaf = count_ - leaves_.size();
    Plane const plane{sizes};
    std::byte* to = packed_;
    for (std::uint32_t left = scattered_; left != 0; left &= left - 1) {
      auto const k = to_size(std::countr_zero(left));
      int64_t const size = streams_[k].step >> shift_;
      streams_[k].start = to;
      if (k >= first_leaf)
        movers[k + 1 - first_leaf]({to, size, plane.columns * size}, plane.side(*leaves_[k - first_leaf].handle),
                                   plane.columns, plane.rows);
      to += room * size;
    }
    return true;
  }

  [[nodiscard]] Stream const* streams() const { return streams_; }
  [[nodiscard]] int64_t vectors() const { return numel_ >> shift_; }
  [[nodiscard]] int64_t leftover() const { return numel_ & (lanes_ - 1); }

  void shorten(int64_t numel) { numel_ = numel; }

  /// Moves the streams on to the vector that ends with the last element.
  void overlap_tail() {
    for (Stream& stream : std::span{streams_, count_}) stream.start += (numel_ - lanes_) * (stream.step >> shift_);
  }

  /// Moves them on to copies of the leftover elements. The spare lanes repeat one of those, so they cannot fail.
  TENET_INLINE void pad_tail() {
    for (std::size_t k = 0; k < count_; ++k) {
      int64_t const size = streams_[k].step >> shift_;
      std::byte const* const from = std::exchange(streams_[k].start, padded_[k]) + vectors() * streams_[k].step;
      if (size == 4) pad<4>(padded_[k], from);
      else if (size == 8) pad<8>(padded_[k], from);
      else if (size == 1) pad<1>(padded_[k], from);
      else if (size == 2) pad<2>(padded_[k], from);
      else pad<16>(padded_[k], from);
    }
  }

 private:
  template <std::size_t Bytes> TENET_INLINE void pad(std::byte* to, std::byte const* from) const {
    for (std::size_t i = 0, last = to_size(leftover() - 1), end = to_size(lanes_); i < end; ++i)
      std::memcpy(to + i * Bytes, from + (i < last ? i : last) * Bytes, Bytes);
  }

  Leaves leaves_;
  int64_t lanes_, shift_, numel_, scattered_bytes_;
  std::size_t count_;
  std::uint32_t scattered_;  // a bit for each operand that is not dense
  Stream streams_[most_leaves + 1];
  alignas(16) std::byte padded_[most_leaves + 1][2 * TENET_REGISTER_BYTES];  // complex lanes take two registers
  alignas(64) std::byte packed_[12 * 1024];
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
