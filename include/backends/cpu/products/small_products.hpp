// Products of matrices with short rows, for which packing and tiling would take longer than the arithmetic.
#pragma once
#include "../threads.hpp"
#include "matrices.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Makes each row of a contiguous result as a sum of the right operand's rows, in the microkernel's order.
template <ScalarType S> class SmallProduct {
 public:
  using T = element_t<S>;
  using V = Full<S>;
  static constexpr int64_t longest = 16;

  static bool suits(int64_t rows, int64_t depth, int64_t columns) {
    if (depth > longest || columns > longest) return false;
    return rows * depth * ceil_div(columns, V::lanes) <= 160 || (columns > 1 && columns < V::lanes && depth <= 8);
  }

  /// Whole vectors are stored wherever they stay short of `end`, and later rows write over the excess.
  SmallProduct(int64_t depth, int64_t columns, T const* end) : depth_{depth}, columns_{columns}, end_{end} {}

  /// Vectors may be read from b up to `readable`, if that is given.
  TENET_INLINE void take_right(Matrix<T> b, T const* readable) {
    right_ = b;
    if ((b.column_stride == 1 || columns_ == 1) && readable != nullptr &&
        readable - b.start >= (depth_ - 1) * b.row_stride + round_up(columns_, V::lanes))
      return;
    auto* const padded = reinterpret_cast<T*>(padded_);
    int64_t const depth = depth_, columns = columns_;
    right_ = {padded, columns, 1};
    V{0}.store(padded + depth * columns);
    if (b.column_stride == 1 && b.row_stride == columns)
      return copy_bytes(padded_, reinterpret_cast<std::byte const*>(b.start), depth * columns * bytes_of<T>);
    for (int64_t k = 0; k < depth; ++k)
      for (int64_t j = 0; j < columns; ++j) padded[k * columns + j] = *b.from(k, j).start;
  }

  void multiply(T* out, Matrix<T> a, int64_t rows) const {
    switch (depth_) {
      case 2: return multiply(out, a, rows, std::integral_constant<int64_t, 2>{});
      case 3: return multiply(out, a, rows, std::integral_constant<int64_t, 3>{});
      case 4: return multiply(out, a, rows, std::integral_constant<int64_t, 4>{});
      default: return multiply(out, a, rows, depth_);
    }
  }

 private:
  TENET_INLINE void multiply(T* out, Matrix<T> a, int64_t rows, auto depth) const {
    Matrix<T> const b = right_;
    int64_t const columns = columns_;
    T const* const end = end_;
    for (; rows > 0; --rows, a.start += a.row_stride, out += columns) {
      for (int64_t j = 0; j < columns; j += V::lanes) {
        V sum = 0;
        for (int64_t k = 0; k < depth; ++k)
          sum = multiply_add(splat<V>(a.start[k * a.column_stride]), V::load(b.start + k * b.row_stride + j), sum);
        if (end - (out + j) >= V::lanes) [[likely]]
          sum.store(out + j);
        else store_some(sum, out + j, smaller(columns - j, V::lanes));
      }
    }
  }

  TENET_NOINLINE static void store_some(V values, T* to, int64_t count) {
    alignas(T) std::byte all[sizeof(T) * V::lanes];
    values.store(reinterpret_cast<T*>(all));
    for (int64_t i = 0; i < count; ++i) std::memcpy(static_cast<void*>(to + i), all + i * bytes_of<T>, sizeof(T));
  }

  int64_t depth_, columns_;
  T const* end_;
  Matrix<T> right_{};
  alignas(
      T) std::byte padded_[sizeof(T) * std::size_t{longest * longest + V::lanes}];  // complex elements would be zeroed
};

/// `a @ b` for stacks of matrices with the same batch dims, or for a vector or matrix on each side.
template <ScalarType S>
TENET_NOINLINE void multiply_small(Layout const& to, Layout const& a, Layout const& b, int64_t rows, int64_t columns) {
  using T = element_t<S>;
  int64_t const depth = a.sizes.back(), row_work = (depth + 4) * 16;
  // Only a contiguous operand is known to own what lies between its elements.
  T const* const readable = b.contiguous ? b.as<T>() + b.numel : nullptr;
  if (a.rank() <= 2) {
    Matrix<T> const left = a.rank() == 1 ? Matrix<T>{a.as<T>(), 0, a.strides[0]} : matrix_at<T>(a, 0),
                    right = b.rank() == 1 ? Matrix<T>{b.as<T>(), b.strides[0], 1} : matrix_at<T>(b, 0);
    return parallel_ranges(rows, rows * row_work, [&](int64_t first, int64_t last) {
      SmallProduct<S> product{depth, columns, to.as<T>() + last * columns};
      product.take_right(right, readable);
      product.multiply(to.as<T>() + first * columns, left.from(first, 0), last - first);
    });
  }
  // Along the last batch dim the matrices lie evenly, so only the first of each run is looked up.
  int64_t const dim = a.rank() - 3, run = a.sizes[dim], a_step = a.strides[dim], b_step = b.strides[dim],
                area = rows * columns;
  parallel_ranges(to.numel / area, to.numel / columns * row_work, [&](int64_t at, int64_t last) {
    SmallProduct<S> product{depth, columns, to.as<T>() + last * area};
    while (at < last) {
      Matrix<T> left = matrix_at<T>(a, at), right = matrix_at<T>(b, at);
      for (int64_t const start = at, stop = smaller(last, (at / run + 1) * run); at < stop;
           ++at, left.start += a_step, right.start += b_step) {
        if (at == start || b_step != 0) product.take_right(right, readable);
        product.multiply(to.as<T>() + at * area, left, rows);
      }
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
