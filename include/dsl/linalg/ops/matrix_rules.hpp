// What solvers and factorisations do to static shapes.
#pragma once
#include "../../dispatch/operands.hpp"
#include "../../shape/rules.hpp"

namespace tenet::detail::rules {

// For a Fixed, which is one matrix. These check the operands, and give the shape of the last.

struct Matrix {
  static constexpr Extents apply(Extents const& a) { return a.rank == 2 ? a : Extents::failed(Fault::matrix); }
};

/// A square matrix, and perhaps the right side of its system.
struct Square {
  static constexpr Extents apply(Extents const& a) {
    return a.rank == 2 && a.at[0] == a.at[1] ? a : Extents::failed(Fault::square);
  }
  static constexpr Extents apply(Extents const& a, Extents const& b) {
    if (!apply(a).ranked()) return apply(a);
    return (b.rank == 1 || b.rank == 2) && b.at[0] == a.at[0] ? b : Extents::failed(Fault::right_side);
  }
};

// For tensors, which may hold a batch of matrices.

enum class Side : std::uint8_t { rows, columns, least, any };

/// The batch dims, followed by these sides of a matrix.
template <bool IsSquare, Side... Sides> struct Matrices {
  static constexpr Extents apply(Extents a) {
    if (!a.ranked()) return a;
    if (a.rank < 2) return Extents::failed(Fault::matrices);
    int64_t columns = a.at[--a.rank], rows = a.at[--a.rank];
    if (IsSquare && rows >= 0 && columns >= 0 && rows != columns) return Extents::failed(Fault::square_matrices);
    if (IsSquare && rows == unknown) rows = columns;
    if (IsSquare && columns == unknown) columns = rows;
    int64_t const number = larger(larger(rows, columns), unknown);
    [[maybe_unused]] int64_t const sides[]{rows, columns, IsSquare && rows != columns ? number : least(rows, columns),
                                           unknown};
    (a.push(sides[static_cast<int>(Sides)]), ...);
    return a;
  }
};

/// The x for which `matmul(a, x)` is b. Unless it is OnLeft, the side on which a stands is not known.
template <bool IsSquare, bool OnLeft = true> struct System {
  static constexpr Extents apply(Extents const& a, Extents const& b) {
    Extents const transposed = Matrices<IsSquare, Side::columns, Side::rows>::apply(a);
    if (transposed.fault != Fault::none) return transposed;
    if (b.rank == 0) return Extents::failed(Fault::right_side);
    // A batch of vectors is told from a matrix by its sizes.
    if (!a.ranked() || !b.ranked() || (b.rank > 1 && b.rank == a.rank - 1)) return Extents::any();
    if (!OnLeft && b.rank > 1) return Broadcast::pair(Matrices<true>::apply(a).with(1).with(1), b);
    if (!OnLeft) return Matrices<true>::apply(a).with(b.at[0] >= 0 ? b.at[0] : unknown);
    Extents const x = Matmul::apply(transposed, b);
    return x.fault == Fault::inner_sizes ? Extents::failed(Fault::right_side) : x;
  }
};

struct Cross {
  static constexpr Extents apply(Extents const& a, Extents const& b) {
    auto const fits = [](Extents const& x) {
      return !x.ranked() || (x.rank > 0 && (x.at[x.rank - 1] == 3 || x.at[x.rank - 1] < 0));
    };
    return fits(a) && fits(b) ? Broadcast::pair(a, b) : Extents::failed(Fault::three_vectors);
  }
};

}  // namespace tenet::detail::rules

namespace tenet::detail {

/// The shapes of a result's fields, by one rule each for the same operands.
template <class Shapes, class First, class... Rules> struct InferFields;
template <class... Sh, class First, class... Rules> struct InferFields<std::tuple<Sh...>, First, Rules...> {
  static constexpr Fault fault = Infer<First, Sh...>::fault;
  template <class Rule> using ShapeBy = typename Infer<Rule, Sh...>::type;
  using type = std::conditional_t<sizeof...(Rules) == 0, ShapeBy<First>, Types<ShapeBy<First>, ShapeBy<Rules>...>>;
};

}  // namespace tenet::detail
