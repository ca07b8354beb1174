// Matrices as the kernels of products see them.
#pragma once
#include "../../../dsl/storage/layout.hpp"
#include "../strided_copy.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

template <class T> struct Matrix {
  T* start;
  int64_t row_stride, column_stride;  // elements

  [[nodiscard]] Matrix from(int64_t row, int64_t column) const {
    return {start + row * row_stride + column * column_stride, row_stride, column_stride};
  }
  [[nodiscard]] Matrix transposed() const { return {start, column_stride, row_stride}; }
  [[nodiscard]] Strided strided() const {
    return {reinterpret_cast<std::byte*>(start), column_stride * bytes_of<T>, row_stride * bytes_of<T>};
  }
};

/// The matrix at a flat position in the batch dims of a stack.
template <class T> Matrix<T> matrix_at(Layout const& stack, int64_t position) {
  T* start = stack.as<T>();
  for (int64_t d = stack.rank() - 3; d >= 0; position /= stack.sizes[d--])
    start += position % stack.sizes[d] * stack.strides[d];
  return {start, stack.strides[stack.rank() - 2], stack.strides.back()};
}

template <ScalarType S, ScalarType From, int N = Full<S>::lanes>
TENET_INLINE Lanes<S, N> load_widened(element_t<From> const* from) {
  return convert_lanes<S>(Lanes<From, N>::load(from));
}

/// A Mover from elements of dtype From to dense rows of dtype S.
template <ScalarType S, ScalarType From> void widen_items(Strided to, Strided from, int64_t columns, int64_t rows) {
  using T = element_t<S>;
  using Narrow = element_t<From>;
  if (from.column_stride != bytes_of<Narrow> && from.row_stride == bytes_of<Narrow> && rows > 1) {
    // Some columns at a time are widened as they lie, and turned while they are in the first-level cache.
    constexpr int64_t across = 16, down = 256;
    alignas(64) T held[across * down];
    Matrix<T> const buffer{held, 1, down};
    for (int64_t column = 0; column < columns; column += across)
      for (int64_t row = 0; row < rows; row += down) {
        auto const here = [=](Strided all) {
          return Strided{all.start + row * all.row_stride + column * all.column_stride, all.column_stride,
                         all.row_stride};
        };
        int64_t const width = smaller(across, columns - column), height = smaller(down, rows - row);
        widen_items<S, From>(turned(buffer.strided()), turned(here(from)), height, width);
        mover_of<S>(here(to), buffer.strided(), width, height);
      }
    return;
  }
  int64_t const step = from.column_stride / bytes_of<Narrow>;
  for (; rows > 0; --rows, to.start += to.row_stride, from.start += from.row_stride) {
    auto* const out = reinterpret_cast<T*>(to.start);
    auto const* const in = reinterpret_cast<Narrow const*>(from.start);
    int64_t i = 0;
    for (; step == 1 && i + Full<S>::lanes <= columns; i += Full<S>::lanes)
      load_widened<S, From>(in + i).store(out + i);
    for (; i < columns; ++i) load_widened<S, From, 1>(in + i * step).store(out + i);
  }
}

/// A matrix that is read in dtype S, and may be stored in a narrower one.
template <ScalarType S> struct Factor {
  using T = element_t<S>;
  std::byte* start;
  int64_t row_stride, column_stride;  // elements
  int64_t bytes = bytes_of<T>;
  Mover widen = nullptr;

  /// The same as `matrix_at`, where this is the stack's first matrix.
  [[nodiscard]] Factor at(Layout const& stack, int64_t position) const {
    Factor result = *this;
    result.start += (matrix_at<std::byte>(stack, position).start - stack.data) * bytes;
    return result;
  }

  [[nodiscard]] Factor from(int64_t row, int64_t column) const {
    return {start + (row * row_stride + column * column_stride) * bytes, row_stride, column_stride, bytes, widen};
  }
  [[nodiscard]] Factor transposed() const { return {start, column_stride, row_stride, bytes, widen}; }
  template <class Stored = T> [[nodiscard]] Matrix<Stored> stored() const {
    return {reinterpret_cast<Stored*>(start), row_stride, column_stride};
  }
  /// Whether its rows can be read as vectors of T where they lie.
  [[nodiscard]] bool is_plain() const { return column_stride == 1 && widen == nullptr; }

  /// The rows of `to` are dense.
  void copy_to(Matrix<T> to, int64_t rows, int64_t columns) const {
    (widen != nullptr ? widen : mover_of<S>)(to.strided(), {start, column_stride * bytes, row_stride * bytes}, columns,
                                             rows);
  }
};

template <ScalarType S, ScalarType From = S> Factor<S> factor(Matrix<element_t<From>> stored) {
  Factor<S> result{reinterpret_cast<std::byte*>(stored.start), stored.row_stride, stored.column_stride, itemsize(From)};
  if constexpr (From != S) result.widen = &widen_items<S, From>;
  return result;
}

/// Adds a vector to each of some dense rows.
template <ScalarType S>
void add_to_rows(Matrix<element_t<S>> to, element_t<S> const* added, int64_t rows, int64_t columns) {
  using V = Full<S>;
  using One = Lanes<S, 1>;
  for (; rows > 0; --rows, to.start += to.row_stride) {
    int64_t j = 0;
    for (; j + V::lanes <= columns; j += V::lanes) (V::load(to.start + j) + V::load(added + j)).store(to.start + j);
    for (; j < columns; ++j) (One::load(to.start + j) + One::load(added + j)).store(to.start + j);
  }
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
