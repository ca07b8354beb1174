// The planner's loops, in a form that can be cut up for a grid. None of this depends on an expression's type.
#pragma once
#include <algorithm>
#include <bit>
#include <vector>

#include "../../planner.hpp"
#include "access.hpp"

namespace tenet::detail::inline TENET_TARGET::gpu {

using PerOperand = SmallVector<int64_t, 8>;

inline PerOperand per_operand(std::initializer_list<int64_t> values) {
  PerOperand result;
  for (int64_t const value : values) result.push_back(value);
  return result;
}

inline int64_t power_of_two_above(int64_t count) { return static_cast<int64_t>(std::bit_ceil(to_size(count))); }

struct Axis {
  int64_t size;
  PerOperand strides;

  /// The axis that steps over `length` of this one's positions at a time.
  [[nodiscard]] Axis in_groups_of(int64_t length) const {
    Axis result{size / length, strides};
    for (int64_t& stride : result.strides) stride *= length;
    return result;
  }
};

struct Loops {
  PerOperand starts;
  std::vector<Axis> axes;  // innermost first

  static Loops of(LoopNest const& nest) {
    Loops loops;
    for (std::byte const* const data : nest.data) loops.starts.push_back(address_of(data));
    for (int64_t d = 0; d < nest.rank(); ++d) {
      loops.axes.push_back({nest.sizes[d], {}});
      for (int64_t k = 0; k < nest.operands(); ++k) loops.axes.back().strides.push_back(nest.stride(d, k));
    }
    return loops;
  }

  [[nodiscard]] int64_t count() const {
    int64_t total = 1;
    for (Axis const& axis : axes) total *= axis.size;
    return total;
  }

  /// The low bits of every address at which a run along the innermost axis starts.
  [[nodiscard]] int64_t run_bits(int64_t operand) const {
    int64_t bits = starts[operand];
    for (std::size_t d = 1; d < axes.size(); ++d) bits |= axes[d].strides[operand];
    return bits;
  }

  /// Whether an operand lies along the innermost axis in aligned packs.
  [[nodiscard]] bool lies_in_packs(int64_t operand, int64_t item_size, int64_t width) const {
    return axes[0].strides[operand] == item_size && run_bits(operand) % (item_size * width) == 0;
  }

  /// Whether each leaf does so, or stays on one element. The leaves are the operands from 1 on.
  [[nodiscard]] bool reads_in_packs(Leaves leaves, int64_t width) const {
    int64_t operand = 0;
    for (Leaf const& leaf : leaves) {
      ++operand;
      if (axes[0].strides[operand] != 0 && !lies_in_packs(operand, itemsize(leaf.handle->dtype), width)) return false;
    }
    return width > 1 && axes[0].size >= width;
  }

  /// Makes the innermost axis count whole packs, and returns the loops over what is left of it.
  Loops split_into_packs(int64_t width) {
    Loops rest = *this;
    axes[0] = axes[0].in_groups_of(width);
    rest.axes[0].size %= width;
    for (int64_t k = 0; k < starts.ssize(); ++k) rest.starts[k] += axes[0].size * axes[0].strides[k];
    return rest;
  }

  /// If an operand lies across the innermost axis, goes in square tiles, so that a block uses up its cache lines.
  void tile_transposed_operand() {
    constexpr int64_t side = 16;
    if (axes[0].size % side != 0) return;
    for (std::size_t d = 1; d < axes.size(); ++d) {
      if (axes[d].size % side != 0 || !lies_closer(axes[d], axes[0])) continue;
      Axis const along{side, axes[0].strides}, across{side, axes[d].strides};
      axes[0] = axes[0].in_groups_of(side);
      axes[d] = axes[d].in_groups_of(side);
      axes.insert(axes.begin(), {along, across});
      return;
    }
  }

 private:
  static bool lies_closer(Axis const& outer, Axis const& inner) {
    for (int64_t k = 0; k < outer.strides.ssize(); ++k) {
      int64_t const stride = std::abs(outer.strides[k]);
      if (stride != 0 && stride <= widest_word && stride < std::abs(inner.strides[k])) return true;
    }
    return false;
  }
};

}  // namespace tenet::detail::inline TENET_TARGET::gpu
