// Chooses how to multiply two stacks of matrices.
#pragma once
#include "../../product_terms.hpp"
#include "../folds/reduce.hpp"
#include "complex_gemm.hpp"
#include "short_dot.hpp"
#include "small_products.hpp"
#include "streamed.hpp"
#include "symmetric.hpp"
#include "turned.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

template <ScalarType S> bool is_worth_streaming(StreamedProduct<S> const& product) {
  auto const& [out, x, weight, rows, depth, columns, bias] = product;
  // For one row the other way is a reduction, which takes longer over each short line.
  int64_t const shortest = rows == 1 ? larger(2 * Full<S>::lanes, 8) : 32;
  // Dots need no whole vectors of rows, and so serve more of them while those stay in cache.
  bool const takes_more = weight.row_stride == 1 && rows < 32 && rows * depth * bytes_of<element_t<S>> <= 1 << 19;
  if ((rows > most_streamed_rows && !takes_more) || smaller(depth, columns) < smaller(shortest, 32)) return false;
  // A longer sum is left to a reduction, which adds pairwise.
  if (rows == 1 && depth > 16384 && weight.widen == nullptr) return false;
  // Short dots spend their time in adding up lanes.
  if (weight.row_stride == 1) return depth >= 8 * rows;
  // The microkernel reads such a weight where it lies too, and faster while it is in cache.
  constexpr int64_t cached_bytes = int64_t{1} << 20;
  return weight.column_stride == 1 &&
         (rows == 1 || weight.widen != nullptr || depth * columns * weight.bytes > cached_bytes);
}

/// `a @ b` if these are small vectors or matrices that fit, for which making views would cost the most; or no handle.
template <ScalarType S> Handle try_small_product(Handle const& a, Handle const& b) {
  if (a->rank() < 1 || a->rank() > 2 || b->rank() < 1 || b->rank() > 2 || a->sizes.back() != b->sizes[0] ||
      a->numel == 0 || b->numel == 0)
    return {};
  if (a->rank() == 1 && b->rank() == 1) return try_short_dot<S>(*a, *b);
  Sizes sizes;
  if (a->rank() == 2) sizes.push_back(a->sizes[0]);
  if (b->rank() == 2) sizes.push_back(b->sizes[1]);
  int64_t const rows = a->rank() == 2 ? sizes[0] : 1, columns = b->rank() == 2 ? sizes.back() : 1;
  if (rows > 256 || !SmallProduct<S>::suits(rows, b->sizes[0], columns)) return {};
  Handle to = Handle::with_inline_elements(S, sizes, rows * columns);
  multiply_small<S>(*to, *a, *b, rows, columns);
  return to;
}

/// `to = a @ b + bias`, for operands that are stored in dtypes A and B. The bias is absent, or one dense row.
template <ScalarType S, ScalarType A, ScalarType B>
void multiply(Handle const& to, Handle const& a, Handle const& b, Handle const& bias) {
  using T = element_t<S>;
  int64_t const rows = to->sizes[to->rank() - 2], depth = a->sizes.back(), columns = to->sizes.back();
  auto const left = factor<S, A>(matrix_at<element_t<A>>(*a, 0)), right = factor<S, B>(matrix_at<element_t<B>>(*b, 0));
  T const* const added = bias ? bias->as<T>() : nullptr;
  Matrix<T> const out{to->as<T>(), columns, 1};
  auto const add_bias = [&] {
    if (bias) add_to_rows<S>(out, added, to->numel / columns, columns);
  };
  if (A == S && B == S && SmallProduct<S>::suits(rows, depth, columns)) {
    multiply_small<S>(*to, *a, *b, rows, columns);
    return add_bias();
  }
  if constexpr (is_floating_point(S)) {
    if (to->numel == rows * columns) {
      StreamedProduct<S> const direct{out, left, right, rows, depth, columns, added},
          mirrored{out.transposed(), right.transposed(), left.transposed(), columns, depth, rows, nullptr};
      if (is_worth_streaming(direct)) return direct.template run<B>();
      // With more columns the microkernel fills its lanes, and it streams the left operand anyway.
      if (columns <= larger(Full<S>::lanes / 4, 1) && is_worth_streaming(mirrored)) {
        mirrored.template run<A>();
        return add_bias();
      }
    }
  }
  if (A == B && !bias && to->numel == rows * columns && is_worth_mirroring(left, right, rows, depth, columns))
    return multiply_symmetric<S>(out, left, rows, depth);
  if constexpr (is_floating_point(S))
    if (to->numel == rows * columns && is_worth_turning(right, rows, depth, columns))
      return multiply_turned<S>(out, left, right, rows, depth, columns, added);
  if (rows > 1 && columns > 1) return multiply_stacks<S>(*to, *a, *b, left, right, added);
  // With a vector on either side each element is used once, so there is nothing to pack: it is a fused reduction.
  ProductTerms<S, A, B> const terms{to, a, b};
  reduce(fold_kernel<SumFold>(terms.node), terms.leaves, terms.shape, to->data, nullptr);
  add_bias();
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
