// Work that treats each plane of an image alone, with a plane in each lane. A patch of the planes is turned so that a
// pixel becomes one vector, and then any stride or width costs the same.
#pragma once
#include "../../../dsl/expr/kernels.hpp"
#include "../memory.hpp"
#include "../products/matrices.hpp"
#include "../threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// A part of a plane, which may reach past its edges.
struct Rectangle {
  int64_t top, left, rows, columns;

  /// The pixels that these outputs see.
  [[nodiscard]] Rectangle seen_through(Window const& window) const {
    return {window.pixel(0, top, 0), window.pixel(1, left, 0), window.span(0, rows), window.span(1, columns)};
  }
  [[nodiscard]] int64_t area() const { return rows * columns; }
};

/// How a window's outputs are cut into rectangles whose pixels stay in cache.
class Patches {
 public:
  explicit Patches(Window const& window) : window_{window} {
    constexpr int64_t pixels = 1024;
    int64_t const most_columns = larger(pixels / 4, 2 * window.span(1, 1)) / window.stride[1];
    columns_ = ceil_div(window.output[1], ceil_div(window.output[1], larger(most_columns, 1)));
    int64_t const most_rows = larger(pixels / window.span(1, columns_), 3 * window.span(0, 1)) / window.stride[0];
    rows_ = ceil_div(window.output[0], ceil_div(window.output[0], larger(most_rows, 1)));
  }

  [[nodiscard]] int64_t count() const { return across() * ceil_div(window_.output[0], rows_); }

  /// The first is the largest.
  [[nodiscard]] Rectangle operator[](int64_t number) const {
    int64_t const top = number / across() * rows_, left = number % across() * columns_;
    return {top, left, smaller(rows_, window_.output[0] - top), smaller(columns_, window_.output[1] - left)};
  }

 private:
  [[nodiscard]] int64_t across() const { return ceil_div(window_.output[1], columns_); }

  Window window_;
  int64_t rows_, columns_;
};

/// A rectangle of N planes of a contiguous [images, channels, H, W], as a row-major array of vectors.
template <ScalarType S, int N> class Patch {
 public:
  using T = element_t<S>;

  /// With room for so many vectors.
  explicit Patch(int64_t room) : held_{room * N} { std::memset(held_.data(), 0, to_size(room * N) * sizeof(T)); }

  [[nodiscard]] T* at(int64_t place) const { return held_.data() + place * N; }

  /// From the planes that start at `first`, with zeros outside them.
  TENET_NOINLINE void load(Layout const& planes, int64_t first, Rectangle const& part) const {
    Rectangle const in = inside(planes, part);
    auto const clear = [&](int64_t from, int64_t until) {
      for (; from < until; ++from) Lanes<S, N>{0}.store(at(from));
    };
    int64_t done = 0;
    for (int64_t row = in.top; row < in.top + in.rows; ++row) {
      clear(done, row * part.columns + in.left);
      done = row * part.columns + in.left + in.columns;
    }
    clear(done, part.area());
    by_runs(planes, first, part, [](Matrix<T> lanes, Matrix<T> pixels, int64_t count, int64_t length) {
      mover_of<S>(lanes.strided(), pixels.transposed().strided(), count, length);
    });
  }

  TENET_NOINLINE void store(Layout const& planes, int64_t first, Rectangle const& part) const {
    by_runs(planes, first, part, [](Matrix<T> lanes, Matrix<T> pixels, int64_t count, int64_t length) {
      mover_of<S>(pixels.strided(), lanes.transposed().strided(), length, count);
    });
  }

  /// What of a rectangle lies within the planes, counted from its own corner.
  static Rectangle inside(Layout const& planes, Rectangle const& part) {
    int64_t const top = larger(-part.top, 0), left = larger(-part.left, 0);
    int64_t const rows = smaller(part.rows, planes.sizes[2] - part.top) - top,
                  columns = smaller(part.columns, planes.sizes[3] - part.left) - left;
    return rows > 0 && columns > 0 ? Rectangle{top, left, rows, columns} : Rectangle{};
  }

 private:
  template <class F> void by_runs(Layout const& planes, int64_t first, Rectangle const& part, F const& f) const {
    Rectangle const in = inside(planes, part);
    int64_t const width = planes.sizes[3], area = planes.sizes[2] * width;
    int64_t const rows = in.columns == width && part.columns == width ? in.rows : 1;
    for (int64_t row = in.top; row < in.top + in.rows; row += rows)
      f({at(row * part.columns + in.left), N, 1},
        {planes.as<T>() + first * area + (part.top + row) * width + part.left + in.left, area, 1},
        smaller(N, planes.numel / area - first), rows * in.columns);
  }

  Scratch<T> held_;
};

}  // namespace tenet::detail::inline TENET_TARGET::cpu
