// A matrix times a vector. Each element of the matrix is used once, so the only aim is to read it in address order.
// The order of each sum depends on the sizes alone, so threads do not change a result.
#pragma once
#include "gemm.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

template <ScalarType S> struct Matvec {
  using T = element_t<S>;
  using V = Full<S>;

  /// out[i] = dot(row i, x). Rows are dense.
  TENET_NOINLINE static void dots(T* out, Matrix<T> matrix, T const* x, int64_t rows, int64_t columns) {
    constexpr int chains = 4;
    for (int64_t i = 0; i < rows; ++i) {
      T const* const row = matrix.from(i, 0).start;
      V sums[chains] = {0, 0, 0, 0};
      int64_t k = 0;
      for (; k + chains * V::lanes <= columns; k += chains * V::lanes) {
        TENET_UNROLL
        for (int j = 0; j < chains; ++j)
          sums[j] = multiply_add(V::load(row + k + j * V::lanes), V::load(x + k + j * V::lanes), sums[j]);
      }
      for (; k + V::lanes <= columns; k += V::lanes) sums[0] = multiply_add(V::load(row + k), V::load(x + k), sums[0]);
      T total = across_lanes(Partial<SumFold, S, V::lanes>{(sums[0] + sums[1]) + (sums[2] + sums[3]), {}}).value[0];
      for (; k < columns; ++k) total += row[k] * x[k];
      out[i] = total;
    }
  }

  /// out += the sum of x[i] * row i. Rows are dense.
  TENET_NOINLINE static void add_rows(T* out, Matrix<T> matrix, T const* x, int64_t rows, int64_t columns) {
    int64_t i = 0;
    for (; i + rows_at_once <= rows; i += rows_at_once) add_some<rows_at_once>(out, matrix.from(i, 0), x + i, columns);
    for (; i < rows; ++i) add_some<1>(out, matrix.from(i, 0), x + i, columns);
  }

  /// Computes a @ b if that is one matrix with a dense dim and one dense vector, of sizes that suit these loops.
  static bool try_multiply(Layout const& to, Layout const& a, Layout const& b) {
    int64_t const depth = a.sizes.back();
    bool const vector_is_left = to.sizes[to.rank() - 2] == 1;
    // Longer sums are left to a reduction, which adds pairwise.
    if (to.numel != (vector_is_left ? to.sizes.back() : to.sizes[to.rank() - 2]) || to.numel < 32 || depth < 32 ||
        depth > 16384)
      return false;
    Matrix<T> const vector = vector_is_left ? matrix_at<T>(a, 0) : matrix_at<T>(b, 0).transposed(),
                    matrix = vector_is_left ? matrix_at<T>(b, 0) : matrix_at<T>(a, 0).transposed();
    if (vector.column_stride != 1 || (matrix.row_stride != 1 && matrix.column_stride != 1)) return false;
    if (matrix.row_stride == 1) by_dots(to.as<T>(), matrix.transposed(), vector.start, to.numel, depth);
    else by_rows(to.as<T>(), matrix, vector.start, depth, to.numel);
    return true;
  }

 private:
  static constexpr int rows_at_once = 4;

  template <int Rows> TENET_INLINE static void add_some(T* out, Matrix<T> matrix, T const* x, int64_t columns) {
    V factors[std::size_t{Rows}];
    TENET_UNROLL
    for (int i = 0; i < Rows; ++i) factors[i] = x[i];
    int64_t j = 0;
    for (; j + V::lanes <= columns; j += V::lanes) {
      V sum = V::load(out + j);
      TENET_UNROLL
      for (int i = 0; i < Rows; ++i)
        sum = multiply_add(factors[i], V::load(matrix.start + i * matrix.row_stride + j), sum);
      sum.store(out + j);
    }
    for (; j < columns; ++j)
      for (int i = 0; i < Rows; ++i) out[j] += x[i] * matrix.start[i * matrix.row_stride + j];
  }

  static void by_dots(T* out, Matrix<T> matrix, T const* x, int64_t rows, int64_t columns) {
    parallel_ranges(rows, rows * columns * bytes_of<T>, [=](int64_t first, int64_t last) {
      dots(out + first, matrix.from(first, 0), x, last - first, columns);
    });
  }

  /// Threads take bands of whole rows, since a cut between columns would break up every row's stream.
  static void by_rows(T* out, Matrix<T> matrix, T const* x, int64_t rows, int64_t columns) {
    constexpr int64_t band_rows = 64, span = 16384 / bytes_of<T>;  // a span of sums stays in the first-level cache
    int64_t const bands = ceil_div(rows, band_rows), spans = ceil_div(columns, span),
                  pitch = round_up(columns, V::lanes);
    Scratch<T> const scratch{bands * pitch};
    Matrix<T> const partial{scratch.data(), pitch, 1};
    parallel_ranges(bands * spans, rows * columns * bytes_of<T>, [=](int64_t first, int64_t last) {
      for (int64_t task = first; task < last; ++task) {
        int64_t const band = task / spans, row = band * band_rows, column = task % spans * span,
                      width = smaller(span, columns - column);
        std::memset(partial.from(band, column).start, 0, to_size(width) * sizeof(T));
        add_rows(partial.from(band, column).start, matrix.from(row, column), x + row, smaller(band_rows, rows - row),
                 width);
      }
    });
    parallel_ranges(spans, bands * columns * bytes_of<T>, [=](int64_t first, int64_t last) {
      int64_t const column = first * span, width = smaller(last * span, columns) - column;
      T const one = 1;
      std::memcpy(out + column, partial.start + column, to_size(width) * sizeof(T));
      for (int64_t band = 1; band < bands; ++band) add_some<1>(out + column, partial.from(band, column), &one, width);
    });
  }
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
