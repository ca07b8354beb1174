// A complex product as a real one of twice the depth and columns, so that the microkernel shuffles nothing. The left
// operand and the result are read as pairs of reals, and each row of the right operand is followed by i times itself.
#pragma once
#include "gemm.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

template <ScalarType S>
  requires(is_complex(S))
class Gemm<S> {
 public:
  using T = element_t<S>;
  using Real = Gemm<real_dtype(S)>;
  static constexpr int64_t tile_rows = Real::tile_rows, tile_columns = Real::tile_columns / 2;

  Gemm(int64_t depth, int64_t columns)
      : real_{2 * depth, 2 * columns}, doubled_{2 * smaller(depth, block_depth) * pitch_for(columns)} {}

  struct Extras {
    T const* bias = nullptr;
  };

  TENET_NOINLINE void operator()(Matrix<T> c, Factor<S> a, Factor<S> b, int64_t rows, int64_t depth, int64_t columns,
                                 Extras extras) const {
    Scratch<T> const dense{a.is_plain() ? 0 : rows * smaller(depth, block_depth)};
    for (int64_t k = 0; k < depth; k += block_depth) {
      int64_t const slab = smaller(block_depth, depth - k);
      Matrix<T> const left = a.is_plain() ? a.from(0, k).stored() : Matrix<T>{dense.data(), slab, 1};
      if (!a.is_plain()) a.from(0, k).copy_to(left, rows, slab);
      for (int64_t column = 0; column < columns; column += block_columns) {
        int64_t const width = smaller(block_columns, columns - column);
        real_(parts_of(c.from(0, column)), factor<real_dtype(S)>(parts_of(left)),
              factor<real_dtype(S)>(parts_of(doubled(b.from(k, column), slab, width))), rows, 2 * slab, 2 * width,
              {.adds = k > 0});
      }
    }
    if (extras.bias != nullptr) add_to_rows<S>(c, extras.bias, rows, columns);
  }

 private:
  using V = Full<S>;
  static constexpr int64_t block_depth = Real::block_depth / 2, block_columns = Real::block_columns / 2;

  static int64_t pitch_for(int64_t columns) { return round_up(smaller(columns, block_columns), V::lanes); }
  static Matrix<real_t<S>> parts_of(Matrix<T> z) {
    return {reinterpret_cast<real_t<S>*>(z.start), 2 * z.row_stride, 1};
  }

  [[nodiscard]] Matrix<T> doubled(Factor<S> b, int64_t depth, int64_t columns) const {
    int64_t const pitch = pitch_for(columns);
    b.copy_to({doubled_.data(), 2 * pitch, 1}, depth, columns);
    for (T *row = doubled_.data(), *const end = row + 2 * depth * pitch; row != end; row += 2 * pitch) {
      for (int64_t j = 0; j < columns; j += V::lanes) {
        V const z = V::load(row + j);
        V{-z.im, z.re}.store(row + pitch + j);
      }
    }
    return {doubled_.data(), pitch, 1};
  }

  Real real_;
  Scratch<T> doubled_;
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
