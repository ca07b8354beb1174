// The loop planner that all backends share: it broadcasts, reorders and merges dims. It is not a template.
#pragma once
#include "../dsl/expr/kernels.hpp"
#include "../dsl/expr/leaves.hpp"

namespace tenet::detail {

/// Nested loops over several operands at once. After `simplify`, dim 0 is the innermost and there is at least one.
class LoopNest {
 public:
  Sizes sizes;
  SmallVector<std::byte*, 8> data;
  SmallVector<int64_t, 8> itemsizes;

  /// Loops over these sizes, given outermost first as a tensor's are.
  TENET_ROUTINE LoopNest(Sizes const& shape, int64_t operands)
      : operands_{operands}, strides_(shape.ssize() * operands, 0) {
    for (int64_t d = shape.ssize(); d-- > 0;) sizes.push_back(shape[d]);
  }

  /// Adds the next operand, which broadcasts to the loops' sizes. Its strides count elements.
  TENET_ROUTINE void add(void* start, int64_t item_bytes, Sizes const& own_sizes, Sizes const& own_strides) {
    for (int64_t d = 0, own = own_sizes.ssize() - 1; own >= 0; ++d, --own)
      if (own_sizes[own] != 1) strides_[d * operands_ + data.ssize()] = own_strides[own] * item_bytes;
    data.push_back(static_cast<std::byte*>(start));
    itemsizes.push_back(item_bytes);
  }
  void add(Layout const& tensor) { add(tensor.data, itemsize(tensor.dtype), tensor.sizes, tensor.strides); }

  [[nodiscard]] int64_t rank() const { return sizes.ssize(); }
  [[nodiscard]] int64_t operands() const { return operands_; }
  /// In bytes.
  [[nodiscard]] int64_t stride(int64_t dim, int64_t operand) const { return strides_[dim * operands_ + operand]; }

  /// Those of all the operands.
  [[nodiscard]] int64_t const* strides(int64_t dim) const { return &strides_[dim * operands_]; }

  /// Puts small strides innermost, with the operands heard in turn from `first`, and merges what then lies evenly.
  TENET_ROUTINE void simplify(int64_t first = 0) {
    for (int64_t d = rank(); d-- > 0;)
      if (sizes[d] == 1) erase(d);
    for (int64_t d = 1; d < rank(); ++d) {
      for (int64_t moving = d, inner = d - 1; inner >= 0; --inner) {
        int const order = compare(moving, inner, first);
        if (order > 0) break;
        if (order < 0) move(std::exchange(moving, inner), inner);
      }
    }
    for (int64_t d = rank() - 1; d > 0; --d) {
      if (!continues(d)) continue;
      sizes[d - 1] *= sizes[d];
      erase(d);
    }
    if (rank() == 0) insert_unit(0);
  }

  /// Moves a dim inwards, keeping the order of the others.
  TENET_ROUTINE void move(int64_t from, int64_t to) {
    for (; from > to; --from) {
      std::swap(sizes[from], sizes[from - 1]);
      for (int64_t k = 0; k < operands_; ++k)
        std::swap(strides_[from * operands_ + k], strides_[(from - 1) * operands_ + k]);
    }
  }

  /// Makes each `count` steps along dim 1 into one longer run of dim 0, and returns the loops over the steps left over.
  LoopNest string_rows(int64_t count) {
    LoopNest rest = *this;
    rest.sizes[1] %= count;
    sizes[0] *= count;
    sizes[1] /= count;
    for (int64_t k = 0; k < operands_; ++k) {
      strides_[operands_ + k] *= count;
      rest.data[k] += sizes[1] * stride(1, k);
    }
    return rest;
  }

  TENET_ROUTINE void insert_unit(int64_t dim) {
    sizes.insert(dim, 1);
    for (int64_t k = 0; k < operands_; ++k) strides_.insert(dim * operands_, 0);
  }

 private:
  /// Negative if dim `a` belongs inside dim `b`, positive if outside, and zero if no operand minds.
  [[nodiscard]] int compare(int64_t a, int64_t b, int64_t first) const {
    for (int64_t turn = 0; turn < operands_; ++turn) {
      int64_t const k = (first + turn) % operands_, left = std::abs(stride(a, k)), right = std::abs(stride(b, k));
      if (left != 0 && right != 0 && left != right) return left < right ? -1 : 1;
    }
    return 0;
  }

  [[nodiscard]] bool continues(int64_t dim) const {
    for (int64_t k = 0; k < operands_; ++k)
      if (stride(dim, k) != stride(dim - 1, k) * sizes[dim - 1]) return false;
    return true;
  }

  TENET_ROUTINE void erase(int64_t dim) {
    sizes.erase(dim);
    for (int64_t i = (dim + 1) * operands_; i < strides_.ssize(); ++i) strides_[i - operands_] = strides_[i];
    strides_.resize_uninitialized(rank() * operands_);
  }

  int64_t operands_;
  SmallVector<int64_t, 48> strides_;  // [dim][operand]
};

/// The loops of a pointwise kernel: operand 0 is the destination, and the leaves follow.
TENET_ROUTINE LoopNest plan_map(Layout const& to, Leaves leaves) {
  LoopNest nest{to.sizes, 1 + std::ssize(leaves)};
  nest.add(to);
  for (Leaf const& leaf : leaves) nest.add(*leaf.handle);
  nest.simplify();
  return nest;
}

/// The loops of a reduction. Operand 0 counts result elements, so its stride is 0 exactly in the reduced dims. The
/// leaves follow. The last operand counts positions within the reduced dims, if those are wanted. Neither has memory.
TENET_ROUTINE LoopNest plan_fold(Reduction const& shape, Leaves leaves, bool locates) {
  LoopNest nest{shape.input, 2 + std::ssize(leaves)};
  nest.add(nullptr, 1, shape.kept, contiguous_strides(shape.kept));
  for (Leaf const& leaf : leaves) nest.add(*leaf.handle);
  Sizes reduced = shape.input;
  for (int64_t d = 0; d < reduced.ssize(); ++d)
    if (!locates || shape.kept[d] != 1) reduced[d] = 1;
  nest.add(nullptr, 1, reduced, contiguous_strides(reduced));
  nest.simplify(1);
  return nest;
}

/// The loops of a gather or scatter: operand 0 is the dense side, 1 the base of the picks, and 2 their index.
TENET_ROUTINE LoopNest plan_picks(Layout const& dense, Picks const& picks) {
  LoopNest nest{picks.base->sizes, 3};
  nest.add(dense);
  nest.add(*picks.base);
  nest.add(*picks.index);
  nest.simplify();
  return nest;
}

}  // namespace tenet::detail
