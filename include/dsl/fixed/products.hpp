// Matrix products and einsum on a Fixed.
#pragma once
#include "../ops/arrange/diagonals.hpp"
#include "../ops/products/contractions.hpp"
#include "../ops/products/einsum.hpp"
#include "../ops/products/matmul.hpp"
#include "lines.hpp"
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

/// Calls `set(i, j, total)` with each element of the product of the matrices `a(i, k)` and `b(k, j)`.
template <class V, int Rows, int Depth, int Columns>
TENET_INLINE constexpr void multiply(auto const& a, auto const& b, auto const& set) {
  if constexpr (Columns == 1 && pack_width<V>(Rows) > 1) {
    // Transposed, the results lie side by side.
    Line<V, Depth * Rows> turned;
    transpose_cells<V, Rows, Depth>(
        a, [&](int k, int i, V const& value) TENET_INLINE_LAMBDA { turned.at[k * Rows + i] = value; });
    multiply<V, 1, Depth, Rows>([&](int /*j*/, int k) TENET_INLINE_LAMBDA { return b(k, 0); },
                                [&](int k, int i) TENET_INLINE_LAMBDA { return turned.at[k * Rows + i]; },
                                [&](int /*j*/, int i, V const& total) TENET_INLINE_LAMBDA { set(i, 0, total); });
  } else {
    repeat<Rows, Depth * pack_count<V>(Columns) * work_of<V>>([&](int i) TENET_INLINE_LAMBDA {
      by_runs<V, Columns, Depth>([&]<class Run>(Run run) TENET_INLINE_LAMBDA {
        run.write(inner_product<Depth>([&](int k) TENET_INLINE_LAMBDA { return typename Run::Value{a(i, k)}; },
                                       [&](int k) TENET_INLINE_LAMBDA {
                                         return run.read([&](int j) TENET_INLINE_LAMBDA { return b(k, j); });
                                       }),
                  [&](int j, V const& total) TENET_INLINE_LAMBDA { set(i, j, total); });
      });
    });
  }
}

template <OneOf<Matmul, Dot> Op, ScalarType S, FixedShape Sh, class A, class B>
TENET_INLINE constexpr auto compute(Op /*op*/, Outcome<S, Sh> /*outcome*/, A const& a, B const& b) {
  using V = CellFor<S, A, B>;
  constexpr int has_rows = A::dim() > 1 ? 1 : 0, has_columns = B::dim() > 1 ? 1 : 0, depth = extent_of<shape_of<A>, -1>;
  constexpr int rows = has_rows == 1 ? extent_of<shape_of<A>, -1 - has_rows> : 1,
                columns = has_columns == 1 ? extent_of<shape_of<B>, -1> : 1;
  using Left = Places<Stretched<1 + has_rows, has_rows + has_columns>, shape_of<A>, Sh>;
  using Right = Places<Stretched<1 + has_columns, has_rows + has_columns>, shape_of<B>, Sh>;
  SmallOf<S, V, Sh> result{base::Unset{}};
  repeat<Left::count, rows * depth * columns>([&](int batch) TENET_INLINE_LAMBDA {
    multiply<V, rows, depth, columns>(
        [&](int i, int k) TENET_INLINE_LAMBDA { return cell<V>(a, Left::at(batch) + i * depth + k); },
        [&](int k, int j) TENET_INLINE_LAMBDA { return cell<V>(b, Right::at(batch) + k * columns + j); },
        [&](int i, int j, V const& total)
            TENET_INLINE_LAMBDA { set_cell(result, (batch * rows + i) * columns + j, total); });
  });
  return result;
}

template <ScalarType S, FixedShape Sh>
TENET_INLINE constexpr auto compute(Outer /*op*/, Outcome<S, Sh> /*outcome*/, auto const& a, auto const& b) {
  return ::tenet::unsqueeze<1>(a) * b;
}

template <ScalarType S, FixedShape Sh>
TENET_INLINE constexpr auto compute(MatrixTrace /*op*/, Outcome<S, Sh> /*outcome*/, auto const& a) {
  return ::tenet::sum(::tenet::diag(a));
}

/// Over an einsum's output and then over the labels that it sums, in one of its operands.
template <int Operand, char... Text> struct ByLabels {
  template <class... Shapes> static constexpr Walk walk(Shapes const&... given) {
    char const text[]{Text..., '\0'};
    Extents const shapes[]{given...};
    int const ranks[]{given.rank...};
    subscripts::Equation const equation{{text, sizeof...(Text)}, ranks, sizeof...(given)};
    int64_t extents[subscripts::label_count]{}, strides[subscripts::label_count]{};
    for (int operand = 0; operand < int{sizeof...(given)}; ++operand) {
      subscripts::Labels const labels = equation.input(operand);
      for (int d = 0; d < labels.count; ++d) {
        extents[labels.at[d]] = larger(extents[labels.at[d]], shapes[operand].at[d]);
        if (operand == Operand && shapes[operand].at[d] > 1) strides[labels.at[d]] += stride_of(shapes[operand], d);
      }
    }
    Walk result;
    for (int d = 0; d < equation.output.count; ++d)
      result.push(std::exchange(extents[equation.output.at[d]], 0), strides[equation.output.at[d]]);
    for (int label = 0; label < subscripts::label_count; ++label)
      if (extents[label] > 0) result.push(extents[label], strides[label]);
    return result;
  }
};

template <char... Text, ScalarType S, FixedShape Sh, class... X>
TENET_INLINE constexpr auto compute(Einsum<Text...> /*op*/, Outcome<S, Sh> /*outcome*/,
                                    std::tuple<X const&...> const& operands, auto /*equation*/) {
  constexpr int terms = Places<ByLabels<0, Text...>, shape_of<X>...>::count / count_of<Sh>;
  using V = CellFor<S, X...>;
  auto const term = [&]<int... At>(int step, std::integer_sequence<int, At...>) TENET_INLINE_LAMBDA {
    return (... * cell<V>(std::get<At>(operands), Places<ByLabels<At, Text...>, shape_of<X>...>::at(step)));
  };
  return tabulate<S, Sh, terms* int{sizeof...(X)}>([&](int i) TENET_INLINE_LAMBDA {
    return folded<SumFold>(Line<V, terms>::of([&](int k) TENET_INLINE_LAMBDA {
      return term(i * terms + k, std::make_integer_sequence<int, sizeof...(X)>{});
    }));
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed
