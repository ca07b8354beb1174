// The matrix of cells that the solvers work in. They choose by `blend`, so that each lane has its own answer.
#pragma once
#include "../../fixed/products.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

template <class V, int Rows, int Columns> struct Grid {
  V at[std::size_t{Rows}][std::size_t{Columns}];

  template <class F> TENET_INLINE static constexpr Grid of(F const& f) {
    Grid grid;
    repeat<Rows, Columns * work_of<V>>([&](int i) TENET_INLINE_LAMBDA {
      by_runs<V, Columns>([&](auto run) TENET_INLINE_LAMBDA {
        grid.write(i, run, run.read([&](int j) TENET_INLINE_LAMBDA { return V{f(i, j)}; }));
      });
    });
    return grid;
  }
  template <SmallKind X> TENET_INLINE static constexpr Grid of(X const& x) {
    return of([&](int i, int j) TENET_INLINE_LAMBDA { return cell<V>(x, i * Columns + j); });
  }
  TENET_INLINE static constexpr Grid identity() {
    return of([](int i, int j) TENET_INLINE_LAMBDA { return i == j ? 1 : 0; });
  }

  template <ScalarType S, class Sh = Shape<Rows, Columns>> [[nodiscard]] TENET_INLINE constexpr auto result() const {
    return tabulate<S, Sh>([&](int i) TENET_INLINE_LAMBDA { return at[i / Columns][i % Columns]; });
  }
  [[nodiscard]] TENET_INLINE constexpr auto transposed() const {
    Grid<V, Columns, Rows> turned;
    transpose_cells<V, Rows, Columns>([&](int i, int j) TENET_INLINE_LAMBDA { return at[i][j]; },
                                      [&](int j, int i, V const& value)
                                          TENET_INLINE_LAMBDA { turned.at[j][i] = value; });
    return turned;
  }

  [[nodiscard]] TENET_INLINE constexpr auto read(int row, auto run) const {
    return run.read([&](int j) TENET_INLINE_LAMBDA { return at[row][j]; });
  }
  TENET_INLINE constexpr void write(int row, auto run, auto const& values) {
    run.write(values, [&](int j, V const& value) TENET_INLINE_LAMBDA { at[row][j] = value; });
  }

  /// Makes the compiler load whole rows and shuffle those, where it would gather their elements one by one.
  TENET_INLINE constexpr void keep_rows_whole() {
    repeat<Rows>([&](int i) TENET_INLINE_LAMBDA {
      by_runs<V, Columns>([&](auto run) TENET_INLINE_LAMBDA {
        if constexpr (!std::is_same_v<decltype(read(i, run)), V>) write(i, run, lane::rounded(read(i, run).raw));
      });
    });
  }

  /// Adds a multiple of one row to another. The columns before `first` may be changed or not.
  TENET_INLINE constexpr void add_multiple(int to, V const& factor, int from, int first = 0) {
    by_runs<V, Columns>([&]<class Run>(Run run) TENET_INLINE_LAMBDA {
      if (run.end() > first) write(to, run, multiply_add(typename Run::Value{factor}, read(from, run), read(to, run)));
    });
  }
  TENET_INLINE constexpr void scale(int row, V const& factor) {
    by_runs<V, Columns>([&]<class Run>(Run run)
                            TENET_INLINE_LAMBDA { write(row, run, read(row, run) * typename Run::Value{factor}); });
  }
  TENET_INLINE constexpr void swap(int one, int other, int first = 0) {
    by_runs<V, Columns>([&](auto run) TENET_INLINE_LAMBDA {
      if (run.end() <= first) return;
      auto const held = read(one, run);
      write(one, run, read(other, run));
      write(other, run, held);
    });
  }
  TENET_INLINE constexpr void swap_where(Mask<V::lanes> mask, int one, int other, int first = 0) {
    repeat_from<Columns, work_of<V>>(first, [&](int j) TENET_INLINE_LAMBDA {
      V const held = at[one][j];
      at[one][j] = blend(mask, at[other][j], held);
      at[other][j] = blend(mask, held, at[other][j]);
    });
  }
  /// Turns two rows by the angle of this cosine and sine.
  TENET_INLINE constexpr void rotate(int one, int other, V const& cosine, V const& sine) {
    by_runs<V, Columns>([&]<class Run>(Run run) TENET_INLINE_LAMBDA {
      typename Run::Value const x = read(one, run), y = read(other, run), c{cosine}, s{sine};
      write(one, run, multiply_add(c, x, -(s * y)));
      write(other, run, multiply_add(c, y, s * x));
    });
  }

  [[nodiscard]] TENET_INLINE constexpr V dot(int one, int other) const {
    return inner_product<Columns>([&](int j) TENET_INLINE_LAMBDA { return at[one][j]; },
                                  [&](int j) TENET_INLINE_LAMBDA { return at[other][j]; });
  }
  [[nodiscard]] TENET_INLINE constexpr auto row(int i) const {
    return Line<V, Columns>::of([&](int j) TENET_INLINE_LAMBDA { return at[i][j]; });
  }

  /// About how many instructions a step on each of its rows takes.
  static constexpr int work = Rows * pack_count<V>(Columns) * work_of<V>;
};

template <class V, int Rows, int Depth, int Columns>
TENET_INLINE constexpr auto operator*(Grid<V, Rows, Depth> const& a, Grid<V, Depth, Columns> const& b) {
  Grid<V, Rows, Columns> product;
  multiply<V, Rows, Depth, Columns>([&](int i, int k) TENET_INLINE_LAMBDA { return a.at[i][k]; },
                                    [&](int k, int j) TENET_INLINE_LAMBDA { return b.at[k][j]; },
                                    [&](int i, int j, V const& total)
                                        TENET_INLINE_LAMBDA { product.at[i][j] = total; });
  return product;
}

template <class V, int Rows, int Columns>
TENET_INLINE constexpr auto chosen(Mask<V::lanes> mask, Grid<V, Rows, Columns> const& yes,
                                   Grid<V, Rows, Columns> const& no) {
  return Grid<V, Rows, Columns>::of([&](int i, int j)
                                        TENET_INLINE_LAMBDA { return blend(mask, yes.at[i][j], no.at[i][j]); });
}

/// The grid of a matrix, or of a vector as a column.
template <class V, class X>
using GridFor = Grid<V, extent_of<shape_of<X>, 0>, count_of<shape_of<X>> / extent_of<shape_of<X>, 0>>;

}  // namespace tenet::detail::inline TENET_TARGET::fixed
