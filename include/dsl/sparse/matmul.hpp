// The product of a sparse matrix and a dense one.
#pragma once
#include "entries.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// One element of the product, for backends without a kernel of their own.
template <ScalarType S> struct SparseDot {
  static constexpr ScalarType carried = carry_dtype(S);
  SparseProduct<element_t<S>> of;

  TENET_LANE void operator()(int64_t i) const {
    int64_t const row = i / of.width, column = i - row * of.width;
    Lanes<carried, 1> total = 0;
    for (int64_t k = of.first_of_row(row); k < of.entries && of.rows[k] == row; ++k)
      total = total + convert_lanes<carried>(Lanes<S, 1>::load(of.values + k) *
                                             Lanes<S, 1>::load(of.dense + of.columns[k] * of.width + column));
    convert_lanes<S>(total).store(of.out + i);
  }
};

/// Takes the values and indices of a matrix as dense tensors, so that it is recorded like any other op.
struct SparseMatmul : Operation<SparseMatmul> {
  static constexpr std::string_view name = "matmul";
  static constexpr Linearity linearity = Linearity::in_each;
  static constexpr Signature signature{.roles = {Role::value, Role::value, Role::index}};
  std::shared_ptr<CompressedRows> compressed;
  bool is_coalesced, is_transposed;

  template <ScalarType S, Backend B>
  Handle run(Handle const& given, Handle const& right, Handle const& positions, int64_t height) const {
    constexpr ScalarType C = compute_dtype(S);
    check_same_device(name, *given, *right);
    Handle const values = contiguous<B>(converted<C, S, B>(given)), dense = contiguous<B>(converted<C, S, B>(right)),
                 indices = contiguous<B>(positions);
    Handle const result = Kernels<B>::allocate(C, {height, dense->sizes[1]}, dense->device);
    using T = element_t<C>;
    SparseProduct<T> const of{result->as<T>(),
                              values->as<T>(),
                              dense->as<T>(),
                              indices->as<int64_t>() + (is_transposed ? values->numel : 0),
                              indices->as<int64_t>() + (is_transposed ? 0 : values->numel),
                              values->numel,
                              height,
                              dense->sizes[1]};
    [[maybe_unused]] CompressedRows* const index =
        of.width == 1 && larger(larger(of.entries, height), dense->numel) <= lane::highest<std::uint32_t>
            ? compressed.get()
            : nullptr;
    if constexpr (MultipliesSparse<B> && category(S) >= Category::floating) {
      if (!is_coalesced || is_transposed) {
        Handle const totals = filled<B>(carry_dtype(C), result->sizes, result->device, 0);
        Kernels<B>::template unsorted_matmul<C>(of, index, dense->sizes[0], totals->as<element_t<carry_dtype(C)>>());
        return converted<S, carry_dtype(C), B>(totals);
      }
    }
    if constexpr (MultipliesSparse<B>) Kernels<B>::template sparse_matmul<C>(of, index);
    else Kernels<B>::for_each(result->numel, SparseDot<C>{of}, {result}, {values, dense, indices});
    return converted<S, C, B>(result);
  }
};

template <class Values> Entries<Values> transposed(Entries<Values> x, int64_t first, int64_t second) {
  int64_t const rank = x.sizes.ssize(), sparse = x.sparse_dim();
  first = wrap_dim("transpose", first, rank);
  second = wrap_dim("transpose", second, rank);
  if (first == second) return x;
  if ((first < sparse) != (second < sparse))
    fail<ValueError>("transpose", {"of dims ", first, " and ", second, " only one is sparse; call to_dense() first"});
  std::swap(x.sizes[first], x.sizes[second]);
  if (first >= sparse) return with_values(x, x.values.transpose(first - sparse + 1, second - sparse + 1));
  auto const swapped = empty_like(x.indices);
  for (int64_t d = 0; d < sparse; ++d) swapped[d] = x.indices[d == first ? second : d == second ? first : d];
  return {swapped, x.values, x.sizes, false};
}

/// `left @ right`, or the same for the transpose of `left`, where `right` is a matrix or a vector.
template <class Values, class Dense>
auto sparse_times_dense(Entries<Values> const& left, Dense const& right, bool is_transposed = false) {
  if (left.sizes.size() != 2 || left.sparse_dim() != 2 || right.dim() < 1 || right.dim() > 2 ||
      right.size(0) != left.sizes[is_transposed ? 0 : 1])
    fail<ShapeError>("matmul",
                     {"needs a matrix with two sparse dims and a dense matrix or vector that fits it, not the shapes ",
                      left.sizes, " and ", is_transposed ? right.transpose(0, -1).sizes() : right.sizes()});
  // For a few columns, sorting would cost more than it saves.
  bool const scatters = MultipliesSparse<Values::backend()> && category(Values::dtype()) >= Category::floating &&
                        (right.dim() == 1 || right.size(1) <= 8);
  Entries<Values> const matrix = scatters ? left : coalesced(is_transposed ? transposed(left, 0, 1) : left);
  auto const result =
      dispatch(SparseMatmul{{}, matrix.compressed, matrix.is_coalesced, scatters && is_transposed}, matrix.values,
               right.dim() == 1 ? right.unsqueeze(1) : right, matrix.indices, left.sizes[is_transposed ? 1 : 0]);
  return right.dim() == 1 ? result.select(1, 0) : result;
}

void derive(SparseMatmul const& op, auto& tape, auto const& values, auto const& dense, auto const& indices,
            int64_t height) {
  tape.flow(
      values,
      [rows = op.is_transposed ? 1 : 0](auto const& grad, auto const& right, auto const& at) {
        return sum(index_select(grad, 0, at[rows]) * index_select(right, 0, at[1 - rows]), 1);
      },
      dense, tape.template as<i64>(indices));
  tape.flow(
      dense,
      [op, sizes = op.is_transposed ? Sizes{dense.size(0), height} : Sizes{height, dense.size(0)}](
          auto const& grad, auto const& left, auto const& at) {
        auto matrix = make_entries(at, left, sizes, op.is_coalesced);
        matrix.compressed = op.compressed;
        return sparse_times_dense(matrix, grad, !op.is_transposed);
      },
      values, tape.template as<i64>(indices));
}

}  // namespace tenet::detail::inline TENET_TARGET
