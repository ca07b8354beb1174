// Matrix products: strided stacks described as BLAS wants them, and a fused reduction for integers.
#pragma once
#include <array>

#include "../../product_terms.hpp"
#include "moves.hpp"
#include "reduce.hpp"

namespace tenet::detail::inline TENET_TARGET::gpu {

/// Evenly spaced matrices. Each is row-major with rows `leading` elements apart, or is the transpose of such a one.
struct Matrices {
  Address start;
  int64_t leading, spacing;
  bool is_transposed;
};

/// `to = left @ right` for each of `batch` matrices, or `to += ...` if it accumulates.
struct MatrixProduct {
  ScalarType operand_dtype, result_dtype;
  int64_t batch, rows, columns, depth;
  Matrices to, left, right;
  bool accumulates;
};

/// Nothing, if BLAS cannot read the stack where it lies.
inline std::optional<Matrices> as_matrices(Layout const& x) {
  int64_t const last = x.rank() - 1, rows = x.sizes[last - 1], columns = x.sizes[last];
  int64_t const down = x.strides[last - 1], across = x.strides[last];
  Address const start = address_of(x.data);
  if (start % itemsize(x.dtype) != 0 || std::ranges::min(x.strides) < 0) return {};
  if ((across == 1 || columns == 1) && (down >= columns || rows == 1))
    return Matrices{start, rows == 1 ? columns : down, 0, false};
  if ((down == 1 || rows == 1) && (across >= rows || columns == 1))
    return Matrices{start, columns == 1 ? rows : across, 0, true};
  return {};
}

/// The stack itself if BLAS can read it, or else a copy, in which broadcast matrices are still held once.
template <class Gpu> Handle readable_by_blas(Handle const& x) {
  if (as_matrices(*x)) return x;
  Sizes distinct = x->sizes;
  for (int64_t d = 0; d < x->rank() - 2; ++d)
    if (x->strides[d] == 0) distinct[d] = 1;
  Handle const result = Gpu::allocate(x->dtype, distinct, x->device);
  copy<Gpu>(result, x.view(distinct, x->strides));
  return restride::expand(result, x->sizes);
}

/// Multiplies floating stacks with the same batch dims. The rows of `to` are contiguous.
template <class Gpu> void multiply(Handle const& to, Handle const& a, Handle const& b, bool accumulates = false) {
  std::array const stacks{to, readable_by_blas<Gpu>(as_factor(a)), readable_by_blas<Gpu>(as_factor(b))};
  int64_t const batch_rank = to->rank() - 2;
  LoopNest nest{part(to->sizes, 0, batch_rank), 3};
  for (Handle const& x : stacks) nest.add(x->data, itemsize(x->dtype), part(x->sizes, 0, batch_rank), x->strides);
  nest.simplify();
  // One call covers the longest batch axis, and the host steps through any others.
  Loops outer = Loops::of(nest);
  auto const longest = std::ranges::max_element(outer.axes, {}, &Axis::size);
  Axis const batch = std::move(*longest);
  outer.axes.erase(longest);

  for (int64_t call = 0; call < outer.count(); ++call) {
    auto const matrices = [&](std::size_t operand) {
      Matrices result = as_matrices(*stacks[operand]).value();
      result.spacing = batch.strides[operand] / itemsize(stacks[operand]->dtype);
      int64_t rest = call;
      for (Axis const& axis : outer.axes) {
        result.start += rest % axis.size * axis.strides[operand];
        rest /= axis.size;
      }
      return result;
    };
    Gpu::multiply(MatrixProduct{stacks[1]->dtype, to->dtype, batch.size, to->sizes[batch_rank], to->sizes.back(),
                                a->sizes.back(), matrices(0), matrices(1), matrices(2), accumulates},
                  {{to}, {stacks[1], stacks[2]}});
  }
}

template <class Gpu, ScalarType S> void matmul(Handle const& to, Handle const& a, Handle const& b) {
  if constexpr (category(S) >= Category::floating) {
    multiply<Gpu>(to, a, b);
  } else {
    ProductTerms<S> const terms{to, a, b};
    reduce<Gpu, SumFold>(terms.node, terms.leaves, terms.shape, to);
  }
}

}  // namespace tenet::detail::inline TENET_TARGET::gpu
