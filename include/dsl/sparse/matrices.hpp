// Sparse matrices from their diagonals, and to and from compressed rows.
#pragma once
#include "create.hpp"

namespace tenet::detail {

/// What `to_csr` gives.
template <class Indices, class Values> struct CompressedParts {
  Indices crow_indices, col_indices;
  Values values;
};

inline namespace TENET_TARGET {

/// `diagonal(i)` gives one number or a vector for each offset.
template <class Diagonal>
auto from_diagonals(Diagonal const& diagonal, int64_t count, Sizes const& offsets, Sizes const& sizes) {
  constexpr std::string_view name = "sparse_diags";
  if (count != offsets.ssize() || count == 0 || sizes.size() != 2 || sizes[0] < 0 || sizes[1] < 0)
    fail<ShapeError>(name, {"needs a diagonal for each of the offsets ", offsets, " and a matrix's sizes, not ", count,
                            " and ", sizes});
  using Values = decltype(as_stored(diagonal(0)));
  std::vector<typename Entries<Values>::Indices> indices;
  std::vector<Values> values;
  for (int64_t i = 0; i < count; ++i) {
    Values const given = diagonal(i);
    int64_t const offset = offsets[i], length = diagonal_length(sizes, offset);
    if (length < 0 || std::count(offsets.begin(), offsets.end(), offset) > 1)
      fail<ValueError>(name, {"the offset ", offset, " is repeated, or lies outside the sizes ", sizes});
    if (given.dim() > 1 || (given.numel() != 1 && given.numel() < length))
      fail<ShapeError>(name, {"the diagonal at offset ", offset, " has ", length, " elements, which the shape ",
                              given.sizes(), " cannot fill"});
    auto const along = counting_beside(given, length);
    indices.push_back(stack(std::tuple{along + larger(-offset, 0), along + larger(offset, 0)}));
    values.push_back(given.numel() == 1 ? given.flatten().expand({length}) : given.narrow(0, 0, length));
  }
  return with_sparse_face(coalesced(make_entries(cat(indices, 1), cat(values), sizes, count == 1)));
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// A sparse matrix with these diagonals, each a number or a vector, at these offsets above the main one.
template <detail::TypedDense X>
[[nodiscard]] auto sparse_diags(X const& diagonals, Sizes const& offsets, Sizes const& sizes) {
  auto const all = detail::as_stored(diagonals);
  bool const is_one = all.dim() == 0 || (all.dim() == 1 && offsets.size() == 1);
  return detail::from_diagonals([&](std::int64_t i) { return is_one ? all : all[i]; }, is_one ? 1 : all.size(0),
                                offsets, sizes);
}
template <detail::TypedDense X>
[[nodiscard]] auto sparse_diags(std::vector<X> const& diagonals, Sizes const& offsets, Sizes const& sizes) {
  return detail::from_diagonals([&](std::int64_t i) { return diagonals[detail::to_size(i)]; }, std::ssize(diagonals),
                                offsets, sizes);
}
template <detail::TypedDense X>
[[nodiscard]] auto sparse_diags(std::initializer_list<X> diagonals, Sizes const& offsets, Sizes const& sizes) {
  return sparse_diags(std::vector<X>{diagonals}, offsets, sizes);
}
/// The square one with this main diagonal.
template <detail::TypedDense X> [[nodiscard]] auto sparse_diags(X const& diagonal) {
  return sparse_diags(diagonal, {0}, {diagonal.numel(), diagonal.numel()});
}

/// A sparse matrix with ones on its diagonal.
template <ScalarType S = f32, Backend B = CPU>
[[nodiscard]] SparseTensor<S, B> sparse_eye(std::int64_t rows, std::optional<std::int64_t> columns = {}) {
  return sparse_diags(ones<S, B>({}), {0}, {rows, columns.value_or(rows)});
}

/// The sparse matrix whose row i has the entries from `crow_indices[i]` to before `crow_indices[i + 1]`.
template <detail::TensorKind Starts, detail::TensorKind Columns, detail::TypedDense Values>
[[nodiscard]] auto sparse_csr_tensor(Starts const& crow_indices, Columns const& col_indices, Values const& values,
                                     Sizes const& sizes) {
  using Indices = Tensor<i64, Values::backend()>;
  Indices const starts = detail::indices_on<Values::backend()>(values.device(), crow_indices),
                columns = detail::indices_on<Values::backend()>(values.device(), col_indices);
  if (sizes.size() != 2 || sizes[0] < 0 || starts.dim() != 1 || starts.numel() - 1 != sizes[0] || columns.dim() != 1 ||
      columns.sizes() != values.sizes())
    detail::fail<ShapeError>(
        "sparse_csr_tensor",
        {"the size ", sizes, " needs a start for each row and an end, and a column for each value, not the shapes ",
         starts.sizes(), ", ", columns.sizes(), " and ", values.sizes()});
  Indices const counts = starts[Slice{1}] - starts[Slice{0, -1}];
  if (starts.item(0) != 0 || starts.item(-1) != columns.numel() || any((counts < 0) | (starts[Slice{1}] < 0)).item())
    detail::fail<ValueError>("sparse_csr_tensor", {"crow_indices must rise from 0 to ", columns.numel()});
  Indices const rows = repeat_interleave(detail::counting_beside(starts, sizes[0]), counts);
  auto entries = detail::checked_entries(stack({rows, columns}), detail::as_stored(values), sizes);
  entries.is_coalesced = detail::is_ascending(entries.indices);
  return detail::with_sparse_face(entries);
}

/// The three parts of a sparse matrix in that form, with its duplicates added up.
template <detail::SparseKind X> [[nodiscard]] auto to_csr(X const& matrix) {
  auto const x = detail::coalesced(detail::Access::entries(matrix));
  detail::check_matrix("to_csr", x);
  using Indices = decltype(x.indices);
  return detail::CompressedParts<Indices, decltype(x.values)>{
      searchsorted(x.indices[0], detail::counting_beside(x.indices, x.sizes[0] + 1)), x.indices[1].clone(), x.values};
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
